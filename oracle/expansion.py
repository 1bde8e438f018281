"""Checks a pipelined MIR loop against the plain one, from their texts alone.

Both are run on symbols for one trip, two trips and so on. They must test the same conditions, make the
same accesses and leave the same values, and accesses that change places must be shown not to overlap.
A value in the kernel comes through a fixed chain of PHIs, so once there have been more trips than such
chains are long, each further pass repeats an earlier one with the iterations renumbered.
"""

from bisect import bisect, insort
from collections import Counter
from collections.abc import Container, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import networkx as nx

from shadowfill.ir.mir.addresses import AddressAnalysis, pointer_of, reads_constant
from shadowfill.ir.mir.code import MirBlock, MirFunction, MirInstruction, MirOperand
from shadowfill.oracle.expansion_memory import Aliasing
from shadowfill.oracle.expansion_opcodes import moved_operand, spelled_out
from shadowfill.targets.cpu.table import CpuTable

_LIVENESS = frozenset({"killed", "dead"})
_WITHOUT_EFFECT = ("DBG_", "ANNOTATION_LABEL")


class _FaultError(Exception):
    pass


@dataclass
class _Trace:
    """`events` holds each access or side effect in order, with its instruction and the branches before it."""

    registers: dict[str, int] = field(default_factory=dict)
    branches: list[tuple[int, bool]] = field(default_factory=list)
    events: dict[int, tuple[MirInstruction, int]] = field(default_factory=dict)
    repeats: Counter[int] = field(default_factory=Counter)


def check_expansion(
    before: MirFunction,
    after: MirFunction,
    loop: int,
    table: CpuTable,
    addresses: AddressAnalysis,
    assume_no_alias: bool = False,
) -> str | None:
    """The first fault, or None if `after` may replace `before`, whose block `loop` branches to itself."""
    aliasing = Aliasing(addresses, before.block(loop).name, assume_no_alias)
    try:
        _Comparison(spelled_out(before), spelled_out(after), loop, table, aliasing).check()
    except _FaultError as fault:
        return str(fault)
    return None


def changed_surroundings(before: MirFunction, after: MirFunction, loop: int) -> str | None:
    """Blocks outside the loop may differ only in which block of the loop they name."""
    outside = {block.number: block for block in before.blocks if block.number != loop}

    def shape(block: MirBlock, inside: Container[int | None]) -> Hashable:
        def operand(each: MirOperand) -> Hashable:
            return "the loop" if each.block in inside else each

        code = tuple((each.opcode, each.memory, *map(operand, each.operands)) for each in block.instructions)
        return code, tuple("the loop" if number in inside else number for number in block.successors)

    region = {block.number for block in after.blocks} - outside.keys()
    kept = {block.number: shape(block, region) for block in after.blocks if block.number in outside}
    changed = (block for number, block in outside.items() if kept.get(number) != shape(block, {loop}))
    return next((f"{block.label}, outside the loop, has changed" for block in changed), None)


class _Comparison:
    def __init__(
        self, before: MirFunction, after: MirFunction, loop: int, table: CpuTable, aliasing: Aliasing
    ):
        self.before, self.after, self.table, self.aliasing = before, after, table, aliasing
        self.loop = before.block(loop)
        self.outside = {block.number: block for block in before.blocks if block is not self.loop}
        self.region = {block.number: block for block in after.blocks if block.number not in self.outside}
        blocks = (self.loop, *self.region.values())
        self.written = {o.text for block in blocks for each in block.instructions for o in each.defs}
        self.written -= {"$wzr", "$xzr", "$noreg"}
        self.terms: dict[Hashable, int] = {}
        self.unmoved: dict[int, int] = {}

    def check(self) -> None:
        if fault := changed_surroundings(self.before, self.after, self.loop.number):
            raise _FaultError(fault)
        for each in (each for block in self.region.values() for each in block.instructions):
            if any(
                (pointer_of(access) or "").startswith("%") or "!" in access.text for access in each.memory
            ):
                raise _FaultError(f"`{each.text}` still claims what held within one iteration")
        read = {o.text for block in self.outside.values() for each in block.instructions for o in each.uses}
        results = sorted(name for name in read & self.written if name.startswith("%"))
        kernel = _on_cycles(self.region)
        most_trips = len(self.region) + len(kernel) * (phi_depth([self.loop]) + phi_depth(kernel) + 2)
        swapped: set[tuple[MirInstruction, MirInstruction, int]] = set()
        for source in self.before.predecessors(self.loop):
            for trips in range(1, most_trips + 1) if source is not self.loop else ():
                plain = self._run_plain(source.number, trips)
                piped = self._run_piped(source.number, plain)
                for name in results:
                    if plain.registers.get(name) != piped.registers.get(name):
                        raise _FaultError(f"{name} has another value after {trips} trips")
                swapped.update(_swaps(plain, piped, trips))
        for first, second, distance in sorted(
            swapped, key=lambda swap: (swap[0].line, swap[1].line, swap[2])
        ):
            if self._must_stay_in_order(first, second, distance):
                raise _FaultError(f"`{second.text}`, {distance} iterations on, has passed `{first.text}`")

    def _run_plain(self, source: int, trips: int) -> _Trace:
        trace = _Trace()
        for trip in range(1, trips + 1):
            branch = self._run_block(self.loop, source, trace)
            assert branch
            repeats = any(operand.block == self.loop.number for operand in branch.operands)
            trace.branches.append((self._operation(branch, trace), repeats == (trip < trips)))
            source = self.loop.number
        return trace

    def _run_piped(self, source: int, plain: _Trace) -> _Trace:
        """Each branch goes the way that the same test went in the plain loop."""
        trace, trips = _Trace(), len(plain.branches)
        number = next(each for each in self.after.block(source).successors if each in self.region)
        for _ in range(trips + len(self.region)):
            block = self.region[number]
            branch = self._run_block(block, source, trace)
            way = block.instructions[-1]
            if branch:
                test, taken = plain.branches[min(len(trace.branches), trips - 1)]
                if self._operation(branch, trace) != test:
                    raise _FaultError(f"the exit test of iteration {len(trace.branches)} is another")
                trace.branches.append((test, taken))
                way = branch if taken else way
            source, number = number, next((o.block for o in way.operands if o.block is not None), -1)
            if number not in self.region:
                break
        if len(trace.branches) != trips or number not in set(self.loop.successors) - self.region.keys():
            raise _FaultError(f"it does not leave as the plain loop does after {trips} trips")
        return trace

    def _run_block(self, block: MirBlock, source: int, trace: _Trace) -> MirInstruction | None:
        """Up to its conditional branch, which is returned. PHIs read all at once."""
        trace.registers |= {
            phi.operands[0].text: self._read(value, trace)
            for phi in block.instructions
            if phi.opcode == "PHI"
            for value, origin in zip(phi.operands[1::2], phi.operands[2::2], strict=True)
            if origin.block == source
        }
        for each in block.instructions:
            flags = self.table.opcode[each.opcode].flags
            if "terminator" in flags:
                return each if "conditional" in flags else None
            if each.opcode == "COPY" and not each.operands[1].subregister:
                trace.registers[each.operands[0].text] = self._read(each.operands[1], trace)
            elif moved := moved_operand(each):
                value = self._read(moved, trace)
                value = self.unmoved.get(value, value)
                trace.registers[each.operands[0].text] = self._term("moved", value)
                self.unmoved[self._term("moved", value)] = value
            elif each.opcode != "PHI" and not each.opcode.startswith(_WITHOUT_EFFECT):
                self._execute(each, trace)
        return None

    def _execute(self, each: MirInstruction, trace: _Trace) -> None:
        term = self._operation(each, trace)
        if self.table.opcode[each.opcode].flags & {"load", "store", "side_effects"} or self._may_trap(each):
            trace.repeats[term] += 1
            term = self._term("event", term, trace.repeats[term])
            trace.events[term] = each, len(trace.branches)
        for index, operand in enumerate(each.defs):
            if operand.text in self.written:
                trace.registers[operand.text] = self._term("result", term, index)

    def _operation(self, each: MirInstruction, trace: _Trace) -> int:
        def operand(o: MirOperand) -> Hashable:
            if not o.register:
                return o.text if o.block is None else "a block"
            value = -1 if o.is_def else self._read(o, trace)
            if each.opcode != "SUBREG_TO_REG":  # which counts on a move to have cleared the upper bits
                value = self.unmoved.get(value, value)
            return value, o.subregister, frozenset(o.flags) - _LIVENESS

        accesses = tuple((m.loads, m.stores, m.size, m.is_ordered, m.is_invariant) for m in each.memory)
        return self._term(each.opcode, each.flags, accesses, *map(operand, each.operands))

    def _read(self, operand: MirOperand, trace: _Trace) -> int:
        if "undef" in operand.flags:
            return self._term("undefined")
        if operand.text not in self.written:
            return self._term("input", operand.text)
        if operand.text not in trace.registers:
            raise _FaultError(f"{operand.text} is read before it is written")
        return trace.registers[operand.text]

    def _term(self, *parts: Hashable) -> int:
        return self.terms.setdefault(parts, len(self.terms))

    def _may_trap(self, each: MirInstruction) -> bool:
        return "fp_exception" in self.table.opcode[each.opcode].flags and "nofpexcept" not in each.flags

    def _must_stay_in_order(self, first: MirInstruction, second: MirInstruction, distance: int) -> bool:
        kinds = [self.table.opcode[each.opcode].flags for each in (first, second)]
        for each, flags in zip((first, second), kinds, strict=True):
            is_plain = each.memory and "side_effects" not in flags and "store" not in flags
            if is_plain and all(reads_constant(access) and not access.is_ordered for access in each.memory):
                return False
        for each, flags in zip((first, second), kinds, strict=True):
            if "side_effects" in flags or any(access.is_ordered for access in each.memory):
                return True
            if flags & {"load", "store"} and not each.memory:
                return True
        if "store" not in kinds[0] | kinds[1]:
            return False
        return any(self.aliasing.may_overlap(a, b, distance) for a in first.memory for b in second.memory)


def _swaps(plain: _Trace, piped: _Trace, trips: int) -> Iterator[tuple[MirInstruction, MirInstruction, int]]:
    """Pairs of the plain loop's instructions that now run in the other order, and the iterations between."""
    for one, other, how in ((plain, piped, "is lost or changed"), (piped, plain, "is new")):
        if event := next((event for event in one.events if event not in other.events), None):
            raise _FaultError(f"with {trips} trips, `{one.events[event][0].text}` {how}")
    rank = {event: index for index, event in enumerate(plain.events)}
    ranked = list(plain.events.values())
    done: list[int] = []
    for event in piped.events:
        first, iteration = plain.events[event]
        for passed in done[bisect(done, rank[event]) :]:
            yield first, ranked[passed][0], ranked[passed][1] - iteration
        insort(done, rank[event])


def _on_cycles(region: Mapping[int, MirBlock]) -> list[MirBlock]:
    successors: dict[int, Iterable[int]] = {number: block.successors for number, block in region.items()}
    flow = nx.DiGraph(successors)
    return [region[number] for cycle in nx.simple_cycles(flow) for number in cycle]


def phi_depth(loop: Sequence[MirBlock]) -> int:
    """The most PHIs of a loop that a value passes through in a row, with only moves between them."""
    numbers = {block.number for block in loop}
    links = {}
    for each in (each for block in loop for each in block.instructions):
        if source := each.operands[1] if each.opcode == "COPY" else moved_operand(each):
            links[each.operands[0].text] = source.text, 0
        elif each.opcode == "PHI":
            pairs = zip(each.operands[1::2], each.operands[2::2], strict=True)
            carried = next((value.text for value, at in pairs if at.block in numbers), "")
            links[each.operands[0].text] = carried, 1
    longest = 0
    for name in links:
        passed: dict[str, int] = {}
        while name in links and name not in passed:
            passed[name] = links[name][1]
            name = links[name][0]
        longest = max(longest, sum(passed.values()))
    return longest
