"""From a loop of SSA MIR to a Problem. Op n is instruction n of the loop's body.

A PHI is no op: it is the distance of the edges that pass through it.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from shadowfill.ir.mir.addresses import AddressAnalysis, read_addresses
from shadowfill.ir.mir.code import MirFile, MirFunction, MirInstruction
from shadowfill.ir.problem import Edge, Op, Problem, Use, Value
from shadowfill.targets.cpu.hardware_loops import DECREMENT, END
from shadowfill.targets.cpu.loops import FLAGS, MirLoop, copy_banks
from shadowfill.targets.cpu.memory import MemoryOrder
from shadowfill.targets.cpu.table import CpuTable, Pressure
from shadowfill.targets.cpu.timing import TRANSIENT, class_of, operand_latency, uses_of

DEFAULT_STAGES = 4
_HORIZON = 64
_FLAGS_PORT = "flags at the branch"
_LOCAL_FLAGS = "$fpscr_nzcv"  # llc cannot keep these from one block to the next before allocation

# What a copy between the banks becomes, by family and the bank of its result.
_TRANSFERS = {
    ("aarch64", "gpr"): "FMOVDXr",
    ("aarch64", "fpr"): "FMOVXDr",
    ("arm", "gpr"): "VMOVRS",
    ("arm", "fpr"): "VMOVSR",
}


@dataclass(frozen=True)
class Convention:
    """`as_llvm` counts as LLVM's pipeliner does.

    There, a value that passes a PHI is ready after one cycle, a copy has its latency, and the branch is
    free. `llvm_pressure` takes the sets and limits of its pressure detector.
    """

    as_llvm: bool = False
    llvm_pressure: bool = False
    assume_no_alias: bool = False
    max_stages: int = DEFAULT_STAGES


@dataclass(frozen=True)
class LoweredLoop:
    """`assumed` are the pairs of base addresses that were taken not to overlap."""

    problem: Problem
    assumed: tuple[tuple[str, str], ...]


def addresses_of(file: MirFile, function: MirFunction, table: CpuTable) -> AddressAnalysis:
    return read_addresses(file.ir, function.name, 64 if table.family == "aarch64" else 32)


def lower(file: MirFile, loop: MirLoop, table: CpuTable, convention: Convention) -> LoweredLoop:
    body = [as_issued(each, loop, table, convention) for each in loop.body]
    pressure = table.llvm_pressure if convention.llvm_pressure else table.pressure
    values, limits = _register_values(loop, pressure, convention)
    keeps_frame = loop.function.attributes.get("frame-pointer") in ("all", "reserved")
    if keeps_frame and table.family == "arm" and "gpr" in limits:  # AArch64's tables leave it out already
        limits["gpr"] -= 1
    numbers = {value.name: index for index, value in enumerate(values)}
    edges = list(_register_edges(loop, body, table, convention, numbers))
    ops = [_op(each, index == len(body) - 1, table, convention) for index, each in enumerate(body)]
    resources = dict(table.units)
    for flags in sorted(FLAGS):
        writers = [index for index, each in enumerate(body) if any(o.text == flags for o in each.defs)]
        reads = list(_flag_reads(body, flags, table))
        if len(writers) == 1:
            edges += [Edge(e.target, e.source, 0, 1, "anti") for e in reads if e.target < len(body) - 1]
        if writers and flags == _LOCAL_FLAGS:
            writers.append(len(body) - 1)  # as if the branch overwrote them
        if len(writers) <= 1:
            edges += reads
        else:
            # Flags cannot be renamed, so they are a pressure set with room for one value.
            edges += [replace(edge, value=len(values) + writers.index(edge.source)) for edge in reads]
            values += [Value(f"{flags} of {ops[index].name}", index, {flags[1:]: 1}) for index in writers]
            limits[flags[1:]] = 1
            for index in _rivals_of_branch(reads, writers, len(body) - 1):
                ops[index] = replace(ops[index], uses=(*ops[index].uses, Use(_FLAGS_PORT)))
                resources[_FLAGS_PORT] = 1
    horizon = max(_HORIZON, convention.max_stages)
    memory = MemoryOrder(
        loop, table, addresses_of(file, loop.function, table), horizon, convention.assume_no_alias
    )
    edges += memory.edges()
    used = {use.resource for op in ops for use in op.uses}
    problem = Problem(
        resources={name: units for name, units in resources.items() if name in used} or resources,
        ops=tuple(ops),
        edges=tuple(dict.fromkeys(_kept_in_order(edge, body, convention) for edge in edges)),
        values=tuple(values),
        limits=limits,
        last=len(ops) - 1,
        max_stages=convention.max_stages,
    )
    return LoweredLoop(problem, tuple(sorted(memory.assumed)))


def writes_flags(each: MirInstruction) -> bool:
    return any(operand.text in FLAGS for operand in each.defs)


def as_issued(each: MirInstruction, loop: MirLoop, table: CpuTable, convention: Convention) -> MirInstruction:
    if each.opcode != "COPY" or convention.as_llvm:
        return each
    banks = copy_banks(each, loop.classes, table)
    opcode = _TRANSFERS.get((table.family, banks[0])) if len(banks) == 2 else None
    return replace(each, opcode=opcode) if opcode and opcode in table.opcode else each


def _op(each: MirInstruction, is_branch: bool, table: CpuTable, convention: Convention) -> Op:
    results = ", ".join(operand.text for operand in each.defs if operand.is_virtual)
    name = f"{results} = {each.opcode}" if results else f"{each.opcode} (line {each.line})"
    if each.opcode in (*TRANSIENT, DECREMENT, END) or (is_branch and convention.as_llvm):
        return Op(name)
    return Op(name, uses_of(class_of(table, each), from_issue=convention.as_llvm))


def _register_values(
    loop: MirLoop, pressure: Pressure, convention: Convention
) -> tuple[list[Value], dict[str, int]]:
    """Of the sets that hold a class, only the tightest and the bank's own can bind first."""
    read = (loop.origin(o.text)[0] for each in loop.body for o in each.uses if o.is_virtual)
    weights: dict[str, Mapping[str, int]] = {
        name: pressure.weights.get(loop.classes[name], {}) for name in (*loop.writers, *read)
    }
    if convention.llvm_pressure:
        kept = {name for sets in weights.values() for name in sets}
    else:
        tightest = {min(sets, key=lambda name: pressure.limits[name]) for sets in weights.values() if sets}
        kept = {"gpr", "fpr", *tightest}
    values = [
        Value(name, loop.writers.get(name, (None,))[0], {s: n for s, n in sets.items() if s in kept})
        for name, sets in weights.items()
    ]
    return values, {name: limit for name, limit in pressure.limits.items() if name in kept}


def _register_edges(
    loop: MirLoop,
    body: list[MirInstruction],
    table: CpuTable,
    convention: Convention,
    values: Mapping[str, int],
) -> Iterator[Edge]:
    for target, reader in enumerate(body):
        for read, operand in enumerate(reader.operands):
            register, distance = loop.origin(operand.text)
            if operand.is_def or register not in loop.writers:
                continue
            source, written = loop.writers[register]
            if convention.as_llvm and distance:
                latency = 1
            elif body[source].opcode in (*TRANSIENT, DECREMENT) and not convention.as_llvm:
                latency = 0
            else:
                latency = operand_latency(table, body[source], written, reader, read)
            yield Edge(source, target, latency, distance, value=values[register])


def _flag_reads(body: list[MirInstruction], flags: str, table: CpuTable) -> Iterator[Edge]:
    last_write = None
    for target, each in enumerate(body):
        for read, operand in enumerate(each.operands):
            if last_write and operand.text == flags and not operand.is_def:
                source, written = last_write
                yield Edge(source, target, operand_latency(table, body[source], written, each, read))
        writes = ((target, at) for at, o in enumerate(each.operands) if o.is_def and o.text == flags)
        last_write = next(writes, last_write)


def _rivals_of_branch(reads: list[Edge], writers: list[int], branch: int) -> list[int]:
    """The branch ends its cycle, so no other writer of the flags that it reads may share that cycle."""
    tested = {edge.source for edge in reads if edge.target == branch}
    return [branch, *(index for index in writers if index not in tested)] if tested else []


def _kept_in_order(edge: Edge, body: list[MirInstruction], convention: Convention) -> Edge:
    """A writer of flags is written last in its cycle, so only the branch can follow it there."""
    if edge.target == len(body) - 1 and not edge.distance:
        return replace(edge, latency=0) if convention.as_llvm else edge
    return replace(edge, latency=max(1, edge.latency)) if writes_flags(body[edge.source]) else edge
