"""Compares two accesses that divide an address differently between its register and its offset.

LDS adds the two modulo 2 to the 32, and a 64-bit address modulo 2 to the 64: LLVM folds any constant there.
A 32-bit offset from an SGPR base or into a buffer must come to the same sum without wrapping. Then the
buffer's range check, which sees only that sum, is the same too.
"""

import re
from collections.abc import Hashable

from shadowfill.oracle.checker.ordering import Event
from shadowfill.oracle.semantics.terms import Term, concat, constant, integer
from shadowfill.oracle.semantics.uninterpreted import Signature

_HAS_OFFSET = re.compile(r"ds_(read|write)(?!_addtid)\w+|(global|buffer)_(load|store)(?!_lds|_format)\w+")


def displaced_inputs(old: Event, new: Event) -> list[tuple[Term, Term]] | None:
    """What must be equal for the two to do the same. None unless they differ in their offsets alone."""
    theirs, ours = (event.effects for event in (old, new))
    if theirs.opcode != ours.opcode or not _HAS_OFFSET.fullmatch(ours.opcode) or len(ours.accesses) != 1:
        return None
    ranges = [one.accesses[0].ranges or () for one in (theirs, ours)]
    distances = {mine[0] - other[0] for other, mine in zip(*ranges, strict=False)}
    if len(distances) != 1 or 0 in distances or _but_offsets(old.action) != _but_offsets(new.action):
        return None
    is_buffer = ours.opcode.startswith("buffer")
    if is_buffer and ours.instruction.modifiers.keys() & {"offen", "idxen"} != {"offen"}:
        return None
    operand = int(is_buffer or "load" in ours.opcode or "read" in ours.opcode)
    first = sum(len(field.reads) for field in ours.fields if field.operand < operand)
    last = first + len(ours.instruction.operands[operand].registers)
    if first == last:
        return None
    wide = [constant(0)] * (last - first == 1 and not ours.opcode.startswith("ds"))
    before, after = (concat(*event.inputs[first:last], *wide) for event in (old, new))
    pairs = list(zip(old.inputs, new.inputs, strict=True))
    pairs[first:last] = [(before, integer("add", after, constant(distances.pop(), after.bits)))]
    return pairs


def _but_offsets(action: Hashable) -> Hashable:
    match action:
        case (opcode, Signature() as signature, _):
            others = (item for item in signature.modifiers if not item[0].startswith("offset"))
            return opcode, signature._replace(modifiers=(*others,))
    return action
