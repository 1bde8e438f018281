"""Checks a tail-predicated loop that has lost its predicate and its last iteration against the plain one.

Z3 shows from the code before the loop that there are enough elements to fill every iteration but the last.
Both loops are then run on symbols for a few trips, with that many elements and an unknown rest. They must
make the same accesses in the same order, and leave the same values. As `dlstp` does, this takes it that
the loop is not entered with no elements at all.
"""

from collections.abc import Hashable, Mapping
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from shadowfill.ir.mir.code import MirBlock, MirFunction, MirInstruction, MirOperand
from shadowfill.oracle.expansion import changed_surroundings, phi_depth
from shadowfill.oracle.expansion_opcodes import spelled_out
from shadowfill.targets.cpu.table import CpuTable

if TYPE_CHECKING:
    import z3

_LANES = {"MVE_VCTP8": 16, "MVE_VCTP16": 8, "MVE_VCTP32": 4, "MVE_VCTP64": 2}
_PLAIN = ["14", "$noreg", "$noreg"]  # not conditional, and no flags set
_SHIFT_LEFT, _SHIFT_RIGHT = 2, 3
_ALL_LANES = "all lanes"
_DEEPEST = 24
_EFFORT = 5_000_000


class _Count(NamedTuple):
    """A known number, plus some times the unknown rest of the elements."""

    known: int
    rests: int = 0


def fills_its_lanes(function: MirFunction, loop: int) -> bool:
    """Whether the elements of this hardware loop are shown to fill all its trips but the last."""
    import z3

    if not (found := _starts(function.block(loop))):
        return False
    count, elements = (_bits(function, name, _DEEPEST) for name in found[:2])
    solver = z3.Solver()
    solver.set("rlimit", _EFFORT)
    solver.add(elements != 0, z3.UGT(count - 1, z3.UDiv(elements, z3.BitVecVal(found[2], 32))))
    return bool(solver.check() == z3.unsat)


def _starts(loop: MirBlock) -> tuple[str, str, int] | None:
    """The registers from which the trips and the elements are counted down, and the lanes."""
    starts = {
        phi.operands[0].text: value.text
        for phi in loop.instructions
        if phi.opcode == "PHI" and len(phi.operands) == 5
        for value, source in zip(phi.operands[1::2], phi.operands[2::2], strict=True)
        if source.block != loop.number
    }
    counts = [starts.get(each.operands[1].text) for each in loop.instructions if each.opcode == "t2LoopDec"]
    masks = [
        (starts.get(e.operands[1].text), _LANES[e.opcode]) for e in loop.instructions if e.opcode in _LANES
    ]
    if len(counts) == len(masks) == 1 and counts[0] and masks[0][0] and counts[0] != masks[0][0]:
        return counts[0], masks[0][0], masks[0][1]
    return None


def _bits(function: MirFunction, name: str, depth: int) -> "z3.BitVecRef":
    """What is not understood may have any value."""
    import z3

    each = function.definitions.get(name)
    words = [operand.text for operand in each.explicit] if each else []
    if not each or not depth or words[0] != name or any(operand.subregister for operand in each.operands):
        return z3.BitVec(name, 32)

    def source(index: int) -> "z3.BitVecRef":
        number = each.operands[index].immediate
        return _bits(function, words[index], depth - 1) if number is None else z3.BitVecVal(number, 32)

    if each.opcode in ("COPY", "t2DoLoopStart", "t2WhileLoopSetup") and each.operands[1].is_virtual:
        return source(1)
    if each.opcode == "t2MOVi32imm" or (each.opcode in ("t2MOVi", "t2MOVi16") and words[2] == "14"):
        return source(1)
    operation, form = each.opcode[2:5], each.opcode[5:]
    if form in ("ri", "rr", "ri12") and words[3:4] == ["14"]:
        right = source(2)
    elif form == "rs" and words[4:5] == ["14"] and int(words[3]) >> 3:
        amount, kind = divmod(int(words[3]), 8)
        shifted = {_SHIFT_LEFT: source(2) << amount, _SHIFT_RIGHT: z3.LShR(source(2), amount)}
        if kind not in shifted:
            return z3.BitVec(name, 32)
        right = shifted[kind]
    else:
        return z3.BitVec(name, 32)
    left = source(1)
    results = {"ADD": left + right, "SUB": left - right, "AND": left & right, "BIC": left & ~right}
    if form == "ri":
        results |= {"LSL": left << right, "LSR": z3.LShR(left, right)}
    return results.get(operation, z3.BitVec(name, 32))


def check_peeling(before: MirFunction, after: MirFunction, loop: int, table: CpuTable) -> str | None:
    """The first fault, or None if `after` may replace `before`, whose block `loop` branches to itself."""
    starts = _starts(before.block(loop))
    if not starts or not fills_its_lanes(before, loop):
        return "its elements are not shown to fill every iteration but the last"
    before, after = spelled_out(before), spelled_out(after)
    if fault := changed_surroundings(before, after, loop):
        return fault
    outside = [block for block in before.blocks if block.number != loop]
    read = {operand.text for block in outside for each in block.instructions for operand in each.uses}
    results = read & {o.text for e in before.block(loop).instructions for o in e.defs if o.is_virtual}
    entry = next(block.number for block in outside if loop in block.successors)
    terms: dict[Hashable, int] = {}
    for trips in range(1, 5 + phi_depth([before.block(loop)]) + phi_depth([after.block(loop)])):
        given = {starts[0]: _Count(trips), starts[1]: _Count(starts[2] * (trips - 1), 1)}
        plain, peeled = (_Run(each, outside, table, terms, given) for each in (before, after))
        way_out = plain.leave(entry, trips)
        if way_out is None or way_out != peeled.leave(entry, trips):
            return f"it does not leave as the plain loop does after {trips} trips"
        if plain.events != peeled.events:
            return f"with {trips} trips, an access is lost or changed"
        if name := next((n for n in sorted(results) if plain.values.get(n) != peeled.values.get(n)), None):
            return f"{name} has another value after {trips} trips"
    return None


class _Run:
    def __init__(
        self,
        function: MirFunction,
        outside: list[MirBlock],
        table: CpuTable,
        terms: dict[Hashable, int],
        given: Mapping[str, _Count],
    ):
        self.function, self.table, self.terms = function, table, terms
        self.outside = {block.number for block in outside}
        self.values: dict[str, Hashable] = dict(given)
        self.events: list[int] = []

    def leave(self, source: int, trips: int) -> int | None:
        """The block in which it ends up, or None if its way is not known."""
        number = next(each for each in self.function.block(source).successors if each not in self.outside)
        for _ in range(trips + len(self.function.blocks)):
            source, following = number, self._run(self.function.block(number), source)
            if following is None or following in self.outside:
                return following
            number = following
        return None

    def _read(self, operand: MirOperand) -> Hashable:
        return "undefined" if "undef" in operand.flags else self.values.get(operand.text, operand.text)

    def _run(self, block: MirBlock, source: int) -> int | None:
        self.values |= {
            phi.operands[0].text: self._read(value)
            for phi in block.instructions
            if phi.opcode == "PHI"
            for value, origin in zip(phi.operands[1::2], phi.operands[2::2], strict=True)
            if origin.block == source
        }
        for each in block.instructions:
            if each.opcode == "t2Bcc":
                is_equal, condition = self.values.get("$cpsr"), each.operands[1].immediate
                if is_equal not in ("equal", "unequal") or condition not in (0, 1):
                    return None
                if (is_equal == "equal") == (condition == 0):
                    return each.operands[0].block
            elif each.opcode == "t2B":
                return each.operands[0].block
            elif each.opcode != "PHI" and not each.opcode.startswith("DBG_"):
                self._execute(each)
        blocks = self.function.blocks
        return next((below.number for above, below in pairwise(blocks) if above is block), None)

    def _execute(self, each: MirInstruction) -> None:
        sources = [
            (self._read(o), o.subregister) if o.subregister else self._read(o)
            for o in each.operands
            if not o.is_def
        ]
        if len(each.defs) == 1 and (known := _known(each.opcode, sources)) is not None:
            self.values[each.defs[0].text] = known
            return
        for index in range(1, len(sources)):
            if each.opcode.startswith("MVE_") and sources[index - 1 : index + 1] == ["1", _ALL_LANES]:
                sources[index - 1 : index + 1] = "0", "$noreg"
        flags = self.table.opcode[each.opcode].flags
        may_trap = "fp_exception" in flags and "nofpexcept" not in each.flags
        is_event = may_trap or bool(flags & {"load", "store", "side_effects"})
        accesses = tuple(access.text for access in each.memory)
        parts = each.opcode, each.flags, accesses, tuple(sources), is_event and len(self.events)
        term = self.terms.setdefault(parts, len(self.terms))
        self.events += [term] * is_event
        self.values |= {operand.text: (term, index, "result") for index, operand in enumerate(each.defs)}


def _known(opcode: str, sources: list[Hashable]) -> Hashable | None:
    """The result of a copy, or of what counts trips and elements."""
    first = sources[0] if sources else None
    if opcode == "COPY":
        return first
    if not isinstance(first, _Count):
        return None
    if opcode in _LANES and sources[1:3] == ["0", "$noreg"]:
        return _ALL_LANES if first.known >= _LANES[opcode] and first.rests == 1 else None
    if opcode == "t2CMPri" and not first.rests and sources[2] == "14":
        return "equal" if str(first.known) == sources[1] else "unequal"
    if opcode == "t2SUBri" and sources[2:] == _PLAIN:
        return _Count(first.known - int(str(sources[1])), first.rests)
    if opcode == "t2SUBrs" and sources[3:] == _PLAIN and isinstance(second := sources[1], _Count):
        amount, kind = divmod(int(str(sources[2])), 8)
        if kind == _SHIFT_LEFT and not second.rests:
            return _Count(first.known - (second.known << amount), first.rests)
    return None
