"""Which loads and stores llc is to merge, and how it is kept from merging the others."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace

from shadowfill.ir.mir.code import MemoryOperand, MirInstruction
from shadowfill.targets.cpu.loops import MirLoop
from shadowfill.targets.cpu.table import CpuTable, Family
from shadowfill.targets.cpu.timing import class_of

_PAIRABLE = re.compile(r"(LD|ST)(?:R([SDQWX])ui|UR([SDQWX])i)")
_BYTES = {"S": 4, "W": 4, "D": 8, "X": 8, "Q": 16}
_REACH = range(-64, 64)  # of a pair's offset, in elements


def possible_pairs(loop: MirLoop, table: CpuTable) -> Iterator[tuple[int, int, MirInstruction]]:
    """Neighbours in memory that take fewer micro-ops as one `ldp` or `stp`, and that instruction."""
    runs: dict[tuple[str, tuple[str, int]], dict[int, int]] = defaultdict(dict)
    for op, each in enumerate(loop.body):
        found = _PAIRABLE.fullmatch(each.opcode)
        if not found or not each.memory or any(access.is_ordered for access in each.memory):
            continue
        _, base, offset = each.operands[:3]
        if base.is_virtual and offset.immediate is not None:
            element, rest = divmod(offset.immediate, _BYTES[found[3]] if found[3] else 1)
            if not rest and element in _REACH:
                runs[f"{found[1]}P{found[2] or found[3]}i", loop.origin(base.text)][element] = op
    for (opcode, _), run in runs.items():
        for element in sorted(run):
            if element in run and element + 1 in run:
                low, high = run.pop(element), run.pop(element + 1)
                operands = (
                    loop.body[low].operands[0],
                    loop.body[high].operands[0],
                    *loop.body[low].operands[1:],
                )
                pair = MirInstruction(opcode, operands)
                if class_of(table, pair).micro_ops < 2 * class_of(table, loop.body[low]).micro_ops:
                    yield low, high, pair


def kept_apart(loop: MirLoop, table: CpuTable, pairs: Collection[int]) -> MirLoop:
    """llc merges accesses across labels, which moves them. Only the ops in `pairs` are left open to that."""
    body = (
        each
        if op in pairs
        else replace(each, memory=tuple(_unmergeable(m, table.family) for m in each.memory))
        for op, each in enumerate(loop.body)
    )
    return replace(loop, body=tuple(body))


def _unmergeable(access: MemoryOperand, family: Family) -> MemoryOperand:
    """ARM has no flag for it, but merges only what is known to be aligned."""
    if not (access.base or "").startswith("%ir.") or access.is_ordered:
        return access
    if family == "arm":
        return replace(access, text=re.sub(r", align \d+", "", access.text)[:-1] + ", align 1)")
    flag = '"aarch64-suppress-pair" '
    return replace(access, text=f"({flag}{access.text[1:].replace(flag, '')}")
