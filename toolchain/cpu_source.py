"""A user's IR or MIR for a CPU, as the MIR that the pipeliner would see."""

from dataclasses import dataclass
from pathlib import Path

from shadowfill.ir.errors import InputError
from shadowfill.ir.mir.code import MirFile
from shadowfill.ir.mir.module import stated_cpu, stated_triple
from shadowfill.ir.mir.reader import read_mir
from shadowfill.targets.cpu.catalog import load_table
from shadowfill.targets.cpu.mending import mended
from shadowfill.targets.cpu.table import CpuTable, family_of
from shadowfill.toolchain.handback import stop_at_pipeliner
from shadowfill.toolchain.llc import Llc, pipeliner_flags, target_flags


@dataclass(frozen=True)
class CpuSource:
    """`llc` carries the flags of the target. `text` is the user's, and `file` the MIR in it or made of it."""

    text: str
    is_mir: bool
    file: MirFile
    table: CpuTable
    llc: Llc


def read_source(
    path: str, text: str, is_mir: bool, mcpu: str | None, target: Path | None, llc: Llc
) -> CpuSource:
    triple, cpu = stated_triple(text), mcpu or stated_cpu(text)
    if triple and not family_of(triple):
        raise InputError(f"the triple `{triple}` is neither ARM nor AArch64", path=path)
    try:
        table = load_table(cpu, target)
    except InputError as error:
        raise error.in_file(path) from None
    if triple and family_of(triple) != table.family:
        hint = (
            f"`shadowfill targets {table.name} --generate --triple {triple} -o FILE` makes one for --target"
        )
        raise InputError(
            f"this is for {triple}, the table of {table.name} for {table.triple}", path=path, hint=hint
        )
    triple = triple or table.triple
    llc = Llc((*target_flags(triple, cpu or table.name), *pipeliner_flags(triple)), llc.chosen, llc.seconds)
    file = read_mir(text if is_mir else stop_at_pipeliner(llc, text, path), path)
    mir = mended(file, table, upgrade=is_mir and not llc.chosen)
    file = file if mir == file.text else read_mir(mir, path)
    return CpuSource(mir if is_mir else text, is_mir, file, table, llc)
