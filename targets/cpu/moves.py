"""Puts the copies that a kernel needs into its loop, so that they are scheduled and llc adds none.

They are real instructions, since llc would coalesce a COPY away and put another where it stalls.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import networkx as nx

from shadowfill.ir.mir.syntax import parse_instruction
from shadowfill.targets.cpu.loops import MirLoop
from shadowfill.targets.cpu.table import CpuTable
from shadowfill.targets.cpu.timing import TRANSIENT

_MOVES = {
    "aarch64": {
        "gpr32 gpr32common": "ORRWrs $wzr, {0}, 0",
        "gpr64 gpr64common": "ORRXrs $xzr, {0}, 0",
        "gpr64sp": "ADDXri {0}, 0, 0",
        "fpr32": "FMOVSr {0}",
        "fpr64": "FMOVDr {0}",
        "fpr128 fpr128_lo": "ORRv16i8 {0}, {0}",
    },
    "thumb": {
        "gpr gprnopc rgpr tgpr tgpreven tgprodd": "tMOVr {0}, 14, $noreg",
        "spr": "VMOVS {0}, 14, $noreg",
        "dpr": "VMOVD {0}, 14, $noreg",
        "mqpr": "MVE_VORR {0}, {0}, 0, $noreg, $noreg, undef {0}",
    },
    "arm": {
        "spr": "VMOVS {0}, 14, $noreg",
        "dpr": "VMOVD {0}, 14, $noreg",
        "qpr": "VORRq {0}, {0}, 14, $noreg",
    },
}


@dataclass(frozen=True, order=True)
class RegisterRead:
    """An operand of an op of the body, which reads what was written `distance` iterations earlier."""

    distance: int
    op: int
    operand: int


def reads_of(loop: MirLoop) -> dict[str, list[RegisterRead]]:
    """By the register in which the value has its origin."""
    reads = defaultdict(list)
    for op, each in enumerate(loop.body):
        for index, operand in enumerate(each.operands):
            if operand.is_virtual and not operand.is_def and "undef" not in operand.flags:
                source, distance = loop.origin(operand.text)
                reads[source].append(RegisterRead(distance, op, index))
    return dict(reads)


def ties(loop: MirLoop, table: CpuTable) -> Iterator[tuple[str, RegisterRead, str]]:
    """Each value whose register an op overwrites, that op's read of it, and the op's result."""
    for op, each in enumerate(loop.body):
        for result, index in table.opcode[each.opcode].tied:
            operand = each.operands[index]
            source, distance = loop.origin(operand.text)
            writer = loop.function.definitions.get(source)
            is_defined = "undef" not in operand.flags and not (writer and writer.opcode == "IMPLICIT_DEF")
            if operand.is_virtual and is_defined:
                yield source, RegisterRead(distance, op, index), each.operands[result].text


def with_move(loop: MirLoop, table: CpuTable, reads: Sequence[RegisterRead]) -> MirLoop | None:
    """`reads`, of one value at one distance, take it from a move that stands just before the first of them.

    None if no move is known for its class.
    """
    first = min(reads)
    operands = [loop.body[read.op].operands[read.operand] for read in reads]
    source = loop.body[first.op].operands[first.operand].text
    class_ = loop.classes[source]
    is_thumb = loop.body[-1].opcode.startswith("t")
    forms = _MOVES["thumb" if is_thumb else table.family]
    form = next((form for classes, form in forms.items() if class_ in classes.split()), None)
    if not form or any(loop.classes[each.text] != class_ for each in operands):
        return None
    if class_.startswith("fpr128") and "aarch64_pstate_sm" in str(loop.function.attributes):
        return None  # NEON traps in streaming mode
    if any(loop.body[read.op].opcode in TRANSIENT for read in reads):
        return None
    name, body = f"%move{len(loop.body)}", list(loop.body)
    for read, operand in zip(reads, operands, strict=True):
        changed = list(body[read.op].operands)
        changed[read.operand] = replace(operand, text=name, register=name)
        body[read.op] = replace(body[read.op], operands=tuple(changed))
    body.insert(first.op, parse_instruction(f"{name}:{class_} = {form.format(source)}"))
    return replace(loop, body=tuple(body))


def with_tied_moves(loop: MirLoop, table: CpuTable, order: "nx.DiGraph[int]") -> MirLoop:
    """An op that overwrites a value gets a copy of it, unless all other readers can go first.

    `order` has an edge for each dependence within an iteration, and gains those of the other readers.
    """
    reads, overwritten, needed = reads_of(loop), set(), []
    for source, tied, _ in sorted(ties(loop, table), key=lambda tie: tie[1], reverse=True):
        others = [read for read in reads[source] if (read.distance, read.op) != (tied.distance, tied.op)]
        rivals = [read.op for read in others if read.distance == tied.distance]
        if (
            source in overwritten
            or not (source in loop.writers or source in loop.forwards)
            or any(read.distance > tied.distance for read in others)
            or any(op == len(loop.body) - 1 or nx.has_path(order, tied.op, op) for op in rivals)
        ):
            needed.append(tied)
        else:
            overwritten.add(source)
            order.add_edges_from((op, tied.op) for op in rivals)
    # From the last op back, a move shifts only the op that it serves.
    shifts = defaultdict[int, int](int)
    for tied in sorted(needed, key=lambda read: -read.op):
        if moved := with_move(loop, table, [replace(tied, op=tied.op + shifts[tied.op])]):
            loop = moved
            shifts[tied.op] += 1
    return loop


def with_lap_moves(
    loop: MirLoop, table: CpuTable, places: Sequence[float], count: int
) -> tuple[MirLoop, list[float]]:
    """Moves each value out of its register just before the next iteration needs that, if it is still wanted.

    `places` are the ops' in a kernel of `count`; those of the moves are added to them.
    """
    times = list(places)
    for _ in range(count):
        for late, deadline in _late_reads(loop, table, times, count):
            if moved := with_move(loop, table, late):
                loop = moved
                times.insert(min(late).op, deadline)
                break
        else:
            break
    return loop, times


def _late_reads(
    loop: MirLoop, table: CpuTable, times: Sequence[float], count: int
) -> Iterator[tuple[list[RegisterRead], float]]:
    """Reads that come after a web's first writer has run again, and the last place for their move."""
    reads, successors = reads_of(loop), {source: (tied, result) for source, tied, result in ties(loop, table)}
    continued = {result for source, (_, result) in successors.items() if source in loop.writers}
    for name in (name for name in loop.writers if name not in continued):
        deadline = times[loop.writers[name][0]] + count
        for _ in loop.body:
            late = [read for read in reads.get(name, ()) if times[read.op] + read.distance * count > deadline]
            if late:
                nearest = min(late).distance
                place = deadline - nearest * count - 1 / 1024
                if place > -0.5:
                    yield [read for read in late if read.distance == nearest], place
            if late or name not in successors:
                break
            tied, name = successors[name]
            deadline -= tied.distance * count
