"""Which LDS accesses of a kernel never meet, from the ranges of their addresses.

An access is *open* from its issue to the first barrier behind its completion. No rewrite moves an access or
its completion past a barrier, so only an open access can be passed by a later one. Buffers rotate, so the
trips of a loop are told apart by their number modulo 12.
"""

import heapq
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from shadowfill.ir.instruction import Instruction, Register
from shadowfill.ir.loops import innermost_loops
from shadowfill.oracle.checker.conditions import is_vector
from shadowfill.oracle.checker.dataflow import Facts, fixed_point, on_some_path
from shadowfill.oracle.checker.launch import OffLanes
from shadowfill.oracle.checker.segments import Side
from shadowfill.oracle.semantics.amdgpu import results
from shadowfill.oracle.semantics.definitions import exact
from shadowfill.oracle.semantics.ranges import Range, anything, between, ranges_of, with_bits
from shadowfill.oracle.semantics.terms import Term, cone, symbol
from shadowfill.targets.amdgpu.decode import waits_for
from shadowfill.targets.amdgpu.effects import Effects, Trait

_PERIOD = 12  # for 2, 3, 4 and 6 buffers
_RUNS_BEFORE_WIDENING, _MOST_STEPS = 2, 300_000
_MOST_YOUNGER, _COMPLETE = 63, -1
_LANES, _ID_BITS = 64, 10
_LDS_BYTES = {"gfx950": 160 << 10}  # others have 64 KiB, and take 16 bits of M0
_PLAIN_DS = re.compile(r"ds_(read|write)(2|2st64)?_[biu]\d+(_d16(_hi)?|_tr_b\d+)?")
_ON_FLOATS = re.compile(r".*_(b?f\d+|fp\d|bf\d)(_.*)?")
_ANY = anything(32)


class _Open(NamedTuple):
    """It touches bytes from `start` up to `end`, and has at least so many `younger` loads behind it."""

    access: Effects
    start: int
    end: int
    younger: int


class _State(NamedTuple):
    """A VGPR's range holds in the lanes of the launch. A register that is absent may hold anything."""

    registers: dict[Register, Range]
    open: frozenset[_Open]


class LdsBuffers:
    """Of one function. Nothing is apart unless it is a kernel with only known code and one entry."""

    def __init__(self, side: Side, isa: str):
        self._side, self._size = side, _LDS_BYTES.get(isa, 64 << 10)
        self._meeting: dict[Instruction, set[Instruction]] = {}
        accesses = [one for one in side.code if _is_plain(one)]
        function = side.function
        is_known = side.is_kernel and not (
            side.indexed or any(function.entries.values()) or function.has_aliases
        )
        is_known &= not any(Trait.OPAQUE in one.traits for one in side.code)
        if function.descriptor and is_known and any(one.accesses[-1].writes for one in accesses):
            self._lanes, self._feeding = OffLanes(side, ()), _feeding_addresses(side)
            self._needed = {"v0", *(register for one in self._feeding for register in one.writes)}
            if not self._run():
                self._meeting = {}

    def are_apart(self, earlier: Instruction, later: Instruction) -> bool:
        """Whether `later` touches no byte of any run of `earlier` that is open, if either writes."""
        return earlier in self._meeting and later in self._meeting and later not in self._meeting[earlier]

    def meeting(self, earlier: Instruction) -> frozenset[Instruction] | None:
        return frozenset(self._meeting[earlier]) if earlier in self._meeting else None

    def _run(self) -> bool:
        """False if it gave up."""
        side, function = self._side, self._side.function
        header = {block: loop.blocks[0] for loop in innermost_loops(function) for block in loop.blocks}
        code = [[*filter(self._matters, block)] for block in side.blocks]
        entry = _State({"v0": _work_item_ids(side)}, frozenset())
        # A place is the block, or its loop; the trip; and the block. So a loop settles before what follows.
        states = {(header.get(at, at), 0, at): entry for at in {0, function.preload_entry or 0}}
        stale, runs, steps = sorted(states), Counter[tuple[int, int, int]](), 0
        while stale:
            loop, trip, index = place = heapq.heappop(stale)
            runs[place], steps = runs[place] + 1, steps + 1 + len(code[index]) + len(states[place].open)
            if steps > _MOST_STEPS:
                return False
            state = self._after(code[index], states[place])
            for to in function.blocks[index].successors:
                onward = 0 if header.get(to) != loop else trip % _PERIOD + 1 if to == loop else trip
                old = states.get(target := (header.get(to, to), onward, to))
                widens = to <= index and runs[target] >= _RUNS_BEFORE_WIDENING
                if (new := _joined(old, state, widens=widens) if old else state) != old:
                    states[target] = new
                    if target not in stale:
                        heapq.heappush(stale, target)
        return True

    def _matters(self, effects: Effects) -> bool:
        is_event = _is_plain(effects) or _is_vector_load(effects)
        is_event |= not effects.traits.isdisjoint((Trait.BARRIER, Trait.WAITCNT))
        return is_event or not self._needed.isdisjoint(effects.writes)

    def _after(self, code: Sequence[Effects], state: _State) -> _State:
        registers, pending = dict(state.registers), state.open
        for effects in code:
            if Trait.BARRIER in effects.traits:
                pending = frozenset(one for one in pending if one.younger != _COMPLETE)
            elif Trait.WAITCNT in effects.traits:
                pending = frozenset(_waited(one, waits_for(effects)) for one in pending)
            elif _is_vector_load(effects):
                pending = frozenset(map(_older, pending))
            if _is_plain(effects):
                pending |= self._opened(effects, registers, pending)
            if effects in self._feeding:
                self._write(effects, registers)
            else:
                for register in effects.writes:
                    registers.pop(register, None)
        return _State(registers, pending)

    def _opened(
        self, effects: Effects, registers: Mapping[Register, Range], pending: frozenset[_Open]
    ) -> frozenset[_Open]:
        start, end = _extent(effects, registers)
        if end > self._size or effects in self._lanes.woken:
            start, end = 0, self._size
        self._meeting.setdefault(effects.instruction, set())
        for one in pending:
            if one.start < end and start < one.end:
                self._meeting[one.access.instruction].add(effects.instruction)
        return frozenset([_Open(effects, start, end, 0)])

    def _write(self, effects: Effects, registers: dict[Register, Range]) -> None:
        is_masked = effects in self._lanes.masked
        # A lane that the launch left off may hold anything, and one may be read where EXEC is another.
        reads_first_lane = effects.opcode == "v_readfirstlane_b32" and not is_masked
        found: dict[Register, Range] = {}
        if reads_first_lane or not effects.reaches_off_lanes:
            found = _results(effects, (*(registers.get(name, _ANY) for name in effects.reads),))
        for register in effects.writes:
            new = found.get(register, _ANY)
            if is_masked and is_vector(register):
                new = new.joined(registers.get(register, _ANY))
            if new == _ANY or (
                Trait.VALU in effects.traits and not (is_vector(register) or reads_first_lane)
            ):
                registers.pop(register, None)
            else:
                registers[register] = new


@lru_cache(maxsize=8192)
def _results(effects: Effects, sources: tuple[Range, ...]) -> dict[Register, Range]:
    written, terms = _meaning(effects)
    known = ranges_of(terms, dict(zip(map(symbol, effects.reads), sources, strict=True)))
    return {register: known[term] for register, term in written.items()}


@lru_cache(maxsize=1024)
def _meaning(effects: Effects) -> tuple[dict[Register, Term], list[Term]]:
    written = {register: exact(term) for register, term in results(effects, symbol).items()}
    return written, cone(written.values())


def _is_plain(effects: Effects) -> bool:
    if Trait.LDS_DMA in effects.traits:
        return Trait.STORE not in effects.traits and isinstance(_offset(effects), int)
    is_ds = _PLAIN_DS.fullmatch(effects.opcode) and "gds" not in effects.instruction.modifiers
    return bool(is_ds and effects.accesses and effects.accesses[0].ranges)


def _is_vector_load(effects: Effects) -> bool:
    """These complete in their order."""
    return Trait.VMEM in effects.traits and "_load_" in effects.opcode and Trait.FLAT not in effects.traits


def _is_integer(effects: Effects) -> bool:
    is_arithmetic = not effects.traits.isdisjoint((Trait.VALU, Trait.SALU))
    return is_arithmetic and Trait.MATRIX not in effects.traits and not _ON_FLOATS.fullmatch(effects.opcode)


def _feeding_addresses(side: Side) -> set[Effects]:
    """The arithmetic whose results may reach an LDS address. Leaving some out only loses ranges."""
    found: set[Effects] = set()

    def run(index: int, wanted: Facts) -> None:
        for effects in reversed(side.blocks[index]):
            if sum(wanted.pop(register, 0) for register in effects.writes) and _is_integer(effects):
                found.add(effects)
                wanted |= dict.fromkeys(effects.reads, 1)
            if _is_plain(effects):
                wanted[effects.accesses[-1].base[0]] = 1

    seeds: dict[int, Facts] = {index: {} for index in range(len(side.blocks))}
    fixed_point(side.function.predecessors, seeds, run, on_some_path, is_backward=True)
    return found


def _offset(copy: Effects) -> object:
    return copy.instruction.modifiers.get("offset", 0)


def _extent(effects: Effects, registers: Mapping[Register, Range]) -> tuple[int, int]:
    """An access may ignore the low bits of an address that is not aligned."""
    base = registers.get(effects.accesses[-1].base[0], _ANY)
    pieces = [*_pieces(effects)]
    start = min((base.low + offset) & -alignment for offset, _, alignment in pieces)
    return (
        (start, max(base.high + offset + size for offset, size, _ in pieces)) if start >= 0 else (0, 1 << 32)
    )


def _pieces(effects: Effects) -> Iterator[tuple[int, int, int]]:
    """Offset, size and alignment. A copy puts its lanes side by side, in a dword each or in four."""
    if Trait.LDS_DMA not in effects.traits:
        for offset, size in effects.accesses[0].ranges or ():
            yield offset, size, 1 << (size - 1).bit_length()
    elif isinstance(start := _offset(effects), int):
        stride = 16 if "dwordx" in effects.opcode else 4
        yield start, _LANES * stride, stride


def _work_item_ids(side: Side) -> Range:
    """v0 holds the ids that the descriptor enables, side by side."""
    most = min(side.function.workgroup_size or 1 << _ID_BITS, 1 << _ID_BITS) - 1
    if not side.function.descriptor.get("system_vgpr_workitem_id"):
        return between(0, most)
    return with_bits(sum(between(0, most).maybe << _ID_BITS * axis for axis in range(3)))


def _older(one: _Open) -> _Open:
    is_counted = Trait.LDS_DMA in one.access.traits and one.younger != _COMPLETE
    return one._replace(younger=min(one.younger + 1, _MOST_YOUNGER)) if is_counted else one


def _waited(one: _Open, counts: Mapping[str, int]) -> _Open:
    count = counts.get("vmcnt" if Trait.LDS_DMA in one.access.traits else "lgkmcnt")
    return one._replace(younger=_COMPLETE) if count is not None and count <= one.younger else one


def _joined(old: _State, new: _State, *, widens: bool) -> _State:
    registers = {
        name: known.widened(new.registers[name], 32) if widens else known.joined(new.registers[name])
        for name, known in old.registers.items()
        if name in new.registers
    }
    return _State(registers, old.open | new.open)
