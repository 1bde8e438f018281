"""From ARM or AArch64 code on physical registers to a Problem of its results and resources."""

from collections.abc import Iterator, Sequence

from shadowfill.ir.mir.code import MirInstruction
from shadowfill.ir.problem import Edge, Op, Problem
from shadowfill.targets.cpu.loops import ZERO_REGISTERS
from shadowfill.targets.cpu.lowering import DEFAULT_STAGES
from shadowfill.targets.cpu.table import CpuTable
from shadowfill.targets.cpu.timing import class_of, operand_latency, uses_of


def assembly_problem(code: Sequence[MirInstruction], table: CpuTable, is_loop: bool) -> Problem:
    """Memory order and the reuse of registers are left out, so its bounds hold whatever is renamed."""
    return Problem(
        resources=table.units,
        ops=tuple(Op(each.text, uses_of(class_of(table, each))) for each in code),
        edges=tuple(dict.fromkeys(_results(code, table, is_loop))),
        last=len(code) - 1 if is_loop else None,
        cyclic=is_loop,
        max_stages=DEFAULT_STAGES if is_loop else 1,
    )


def _results(code: Sequence[MirInstruction], table: CpuTable, is_loop: bool) -> Iterator[Edge]:
    """A loop is walked twice, so that each read finds the write of the iteration before."""
    last_write: dict[int, tuple[int, int, int]] = {}

    def units(name: str) -> tuple[int, ...]:
        return () if name in ZERO_REGISTERS else table.register_units.get(name, ())

    for lap in range(1 + is_loop):
        for target, reader in enumerate(code):
            for read, operand in enumerate(reader.operands):
                for unit in () if operand.is_def else units(operand.text):
                    if unit in last_write:
                        written_in, source, written = last_write[unit]
                        latency = operand_latency(table, code[source], written, reader, read)
                        yield Edge(source, target, latency, lap - written_in)
            for written, operand in enumerate(reader.operands):
                last_write |= dict.fromkeys(
                    units(operand.text) if operand.is_def else (), (lap, target, written)
                )
