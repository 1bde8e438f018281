"""A user's IR or MIR for a CPU, as the MIR that the pipeliner would see."""

import re
import shlex
from dataclasses import dataclass, replace
from pathlib import Path

from shadowfill.ir.errors import InputError
from shadowfill.ir.mir.code import MirFile
from shadowfill.ir.mir.code_generation import relocation_models, shared_features, stated_flags
from shadowfill.ir.mir.module import stated_cpu, stated_triple
from shadowfill.ir.mir.reader import read_mir
from shadowfill.targets.cpu.catalog import load_table
from shadowfill.targets.cpu.mending import mended
from shadowfill.targets.cpu.table import CpuTable, family_of
from shadowfill.toolchain.handback import compile_plain, stop_at_pipeliner
from shadowfill.toolchain.llc import Llc, pipeliner_flags, target_flags


@dataclass(frozen=True)
class CpuSource:
    """`llc` carries the flags of the target. `text` is the user's, and `file` the MIR in it or made of it.

    `relocation_models` are those that the text allows; `llc` is given the first.
    """

    text: str
    is_mir: bool
    file: MirFile
    table: CpuTable
    llc: Llc
    relocation_models: tuple[str, ...]


def read_source(
    path: str,
    text: str,
    is_mir: bool,
    mcpu: str | None,
    target: Path | None,
    llc: Llc,
    llc_flags: str | None = None,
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
    given = split_flags(llc_flags or "")
    is_stated = any(flag.lstrip("-").startswith("relocation-model") for flag in given)
    models = () if is_stated else relocation_models(text, table.family == "arm")
    features = ",".join(shared_features(text))
    flags = (*target_flags(triple, cpu or table.name), *pipeliner_flags(triple), *stated_flags(text))
    # Code that leaves r9 alone links with RWPI code, which keeps its data's address there, and others.
    flags += ("-mattr=+reserve-r9",) * (len(models) > 1 and any("rwpi" in model for model in models))
    flags += tuple(f"-relocation-model={model}" for model in models[:1])
    llc = Llc((*flags, *given), llc.chosen, llc.seconds, (f"-mattr={features}",) * bool(features))
    file = read_mir(text if is_mir else stop_at_pipeliner(llc, text, path), path)
    mir = mended(file, table, upgrade=is_mir and not llc.chosen)
    file = file if mir == file.text else read_mir(mir, path)
    return CpuSource(mir if is_mir else text, is_mir, file, table, llc, models)


def split_flags(flags: str) -> list[str]:
    try:
        return shlex.split(flags)
    except ValueError as error:
        raise InputError(f"--llc-flags: {str(error).lower()}") from None


def refuse_open_relocation_model(source: CpuSource) -> None:
    """Where the text leaves the model open, all that it allows must give the same code."""
    if len(source.relocation_models) < 2:
        return
    outputs = set()
    for model in source.relocation_models:
        llc = replace(source.llc, flags=(*source.llc.flags, f"-relocation-model={model}"))
        plain = compile_plain(llc, source.text, source.file.path, source.is_mir)
        outputs.add(re.sub(r"\t\.eabi_attribute.*\n", "", plain))
    if len(outputs) > 1:
        cause = (
            "clang does not record -fropi or -frwpi in its IR, and this code's addressing depends on which "
            f"it was compiled for: {', '.join(source.relocation_models)}"
        )
        hint = "give --llc-flags=-relocation-model=NAME, or compile with -frecord-command-line"
        raise InputError(cause, path=source.file.path, hint=hint)
