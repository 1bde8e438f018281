"""A block of generic MIR as a Problem whose fusions are its legal contractions, and back to code.

No instruction is selected yet, so the machine is the issue port alone, and each value takes VGPRs.
Wiring is no op: its readers read what it reads, and it is written in front of the first of them.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from shadowfill.ir.mir.code import MirBlock, MirFunction, MirInstruction
from shadowfill.ir.problem import ISSUE, Edge, Fusion, Op, Problem, Schedule, Use, Value
from shadowfill.targets.amdgpu.generic_fusion import (
    Contraction,
    arithmetic_type,
    behind_negations,
    is_mad_exact,
    may_contract,
    readings,
)
from shadowfill.targets.amdgpu.generic_mir import (
    PHIS,
    is_pure,
    is_wiring,
    reads_state,
    sets_mode,
    slots,
    type_of,
)

VGPR = "vgpr"
_ENTRY = 0


@dataclass(frozen=True, eq=False)
class GenericBlock:
    """`head` stays at the top and is op 0; `body` holds the other ops. `contractions` are by fusion."""

    block: MirBlock
    head: tuple[MirInstruction, ...]
    body: tuple[MirInstruction, ...]
    problem: Problem
    contractions: tuple[tuple[Contraction, ...], ...]

    def in_order(self, fused: Iterable[int] = ()) -> Schedule:
        """The block as it stands, but for these fusions."""
        fused = frozenset(fused)
        gone = {self.problem.fusions[index].product for index in fused}
        spans = [
            0 if at in gone else sum(use.cycles for use in op.uses) for at, op in enumerate(self.problem.ops)
        ]
        *starts, end = accumulate(spans, initial=0)
        cycles = max(end, 1)
        return Schedule(cycles, tuple(min(start, cycles - 1) for start in starts), fused=fused)

    def first_fit(self) -> Schedule:
        """In order, with each fusion made whose users are still free."""
        taken: set[int] = set()
        fused = []
        for index, fusion in enumerate(self.problem.fusions):
            if taken.isdisjoint(fusion.users):
                taken.update(fusion.users)
                fused.append(index)
        return self.in_order(fused)

    def made(self, schedule: Schedule) -> list[Contraction]:
        return [each for index in sorted(schedule.fused) for each in self.contractions[index]]

    def order(self, schedule: Schedule) -> list[MirInstruction]:
        """All of the block's instructions, as the schedule has them."""
        place = {each: index for index, each in enumerate(self.block.instructions)}
        writers = {result.text: each for each in place for result in each.defs if result.is_virtual}
        times = dict(zip(self.body, schedule.times[1:], strict=True))
        products = {each.product for each in self.made(schedule)}
        ops = sorted((each for each in self.body if each not in products), key=lambda each: times[each])
        last = _terminators(self.body)
        ordered = dict.fromkeys(self.head)
        rest = [each for each in place if each not in times or each in products]
        for wanted in (*(each for each in ops if each not in last), *rest, *last):
            needed, pending = set(), [wanted]
            while pending:
                each = pending.pop()
                if each not in ordered and each not in needed:
                    needed.add(each)
                    pending += [writers[use.text] for use in each.uses if use.text in writers]
            ordered |= dict.fromkeys(sorted(needed, key=place.__getitem__))
        return list(ordered)


def _terminators(body: Sequence[MirInstruction]) -> Sequence[MirInstruction]:
    """What ends the block: the last run of ops with effects. Nothing may follow it."""
    start = len(body)
    while start and not (
        is_pure(body[start - 1]) or reads_state(body[start - 1]) or _has_value(body[start - 1])
    ):
        start -= 1
    branches = (
        at for at, each in enumerate(body) if any(operand.block is not None for operand in each.operands)
    )
    return body[min(start, next(branches, start)) :]


def _has_value(instruction: MirInstruction) -> bool:
    return any(result.is_virtual for result in instruction.defs)


class Lowering:
    """Lowers the blocks of one function, which has passed `require_ssa`."""

    def __init__(self, function: MirFunction, cpu: str, *, fast: bool):
        self.function, self.cpu, self.fast = function, cpu, fast
        self._is_pinned = sets_mode(function)
        self._readers: dict[str, list[MirInstruction]] = defaultdict(list)
        for each in function.instructions():
            for use in each.uses if each.opcode != "G_FNEG" else ():
                self._readers[behind_negations(function, use.text)[0]].append(each)
        self._live_out = self._liveness()

    def _roots(self, registers: Iterable[str]) -> list[str]:
        """The values that these virtual registers are wired to."""
        seen, pending, roots = set(), list(registers), []
        while pending:
            register = pending.pop()
            writer = self.function.definitions.get(register)
            if writer and register not in seen:
                seen.add(register)
                if is_wiring(writer):
                    pending += [use.text for use in writer.uses]
                else:
                    roots.append(register)
        return roots

    def _reads(self, instruction: MirInstruction) -> list[str]:
        return self._roots(use.text for use in instruction.uses)

    def _liveness(self) -> Mapping[int, set[str]]:
        live_out: dict[int, set[str]] = defaultdict(set)
        homes = {each: block for block in self.function.blocks for each in block.instructions}
        pending: list[tuple[str, int]] = []
        for each, block in homes.items():
            if each.opcode in PHIS:
                for value, source in zip(each.operands[1::2], each.operands[2::2], strict=False):
                    pending += [(root, source.block or 0) for root in self._roots([value.text])]
            elif not is_wiring(each):
                outside = [
                    root for root in self._reads(each) if homes[self.function.definitions[root]] is not block
                ]
                pending += [
                    (root, one.number) for root in outside for one in self.function.predecessors(block)
                ]
        while pending:
            root, number = pending.pop()
            if root not in live_out[number] and homes[self.function.definitions[root]].number != number:
                sources = (block for block in self.function.blocks if number in block.successors)
                pending += [(root, block.number) for block in sources]
            live_out[number].add(root)
        return live_out

    def lower(self, block: MirBlock) -> GenericBlock:
        head, body = _head_and_body(block)
        number = {each: index for index, each in enumerate(body, 1)}
        ops = [Op("entry"), *(self._op(each) for each in body)]
        # A value that is copied to a physical register is an argument or a result, and stays there.
        handed = [root for each in body if each.opcode == "COPY" for root in self._reads(each)]
        kept = sorted({*self._live_out[block.number], *handed})
        results = (result.text for each in body for result in each.defs if result.is_virtual)
        names = list(dict.fromkeys([*results, *(root for each in body for root in self._reads(each)), *kept]))
        values = [
            Value(name, number.get(self.function.definitions[name], _ENTRY), self._size(name))
            for name in names
        ]
        index = {name: at for at, name in enumerate(names)}

        def data(name: str, reader: int, distance: int = 0) -> Edge:
            return Edge(values[index[name]].writer or _ENTRY, reader, 0, distance, value=index[name])

        edges = [data(root, number[each]) for each in body for root in self._reads(each)]
        edges += [data(name, _ENTRY, 1) for name in kept]
        reading = defaultdict(list)
        for at, edge in enumerate(edges):
            reading[edge.source].append(at)
        edges += [Edge(first, second, 0, kind="order") for first, second in self._order(body)]
        choices = [made for each in body if (made := self._contractions(each, number))]
        fusions = [
            Fusion(
                product := number[made[0].product],
                users := tuple(number[each.user] for each in made),
                adds=tuple(data(root, user) for user in users for root in self._reads(made[0].product)),
                drops=tuple(reading[product]),
            )
            for made in choices
        ]
        problem = Problem(
            {ISSUE: 1}, tuple(ops), tuple(edges), tuple(values), fusions=tuple(fusions), cyclic=False
        )
        return GenericBlock(block, head, body, problem, tuple(choices))

    def _op(self, instruction: MirInstruction) -> Op:
        cycles = slots(self.function, instruction, self.cpu)
        return Op(f"{instruction.opcode}@{instruction.line}", (Use(ISSUE, cycles=cycles),) if cycles else ())

    def _size(self, register: str) -> Mapping[str, int]:
        result = next(each for each in self.function.definitions[register].defs if each.text == register)
        kind = type_of(self.function, result)
        return {VGPR: kind.dwords} if kind and kind.bits > 1 else {}

    def _order(self, body: Sequence[MirInstruction]) -> Iterator[tuple[int, int]]:
        """Effects keep their order, and what reads state stays between them."""
        effect, readers = _ENTRY, []
        end = len(body) - len(_terminators(body)) + 1
        for op, each in enumerate(body, 1):
            if is_pure(each) and not self._is_pinned:
                yield _ENTRY, op
            elif reads_state(each) and not self._is_pinned:
                yield effect, op
                readers.append(op)
            else:
                yield from ((earlier, op) for earlier in (effect, *readers))
                effect, readers = op, []
        branch = next(
            (op for op, each in enumerate(body, 1) if op >= end and slots(self.function, each, self.cpu)), 0
        )
        yield from ((op, branch) for op in range(1, min(end, branch)))

    def _contractions(
        self, product: MirInstruction, ops: Mapping[MirInstruction, int]
    ) -> tuple[Contraction, ...]:
        """One for each reader, or none: a multiply that has to stay saves nothing by being fused."""
        if product.opcode != "G_FMUL" or self._is_pinned:
            return ()
        users, kind = self._readers[product.operands[0].text], arithmetic_type(self.function, product)
        made = []
        for user in users:
            ways = [each for each in readings(self.function, user) if each.product is product]
            if len(ways) != 1 or user not in ops or kind.element not in (16, 32, 64):
                return ()
            if may_contract(ways[0], fast=self.fast):
                made.append(ways[0])
            elif is_mad_exact(self.function, self.cpu, kind):
                made.append(replace(ways[0], opcode="G_FMAD"))
            else:
                return ()
        return tuple(made)


def _head_and_body(block: MirBlock) -> tuple[tuple[MirInstruction, ...], tuple[MirInstruction, ...]]:
    """The head is the PHIs, and the copies of registers that the block is entered with."""
    head, body, is_untouched = [], [], True
    for each in block.instructions:
        if each.opcode in PHIS or (is_untouched and each.opcode == "COPY" and reads_state(each)):
            head.append(each)
        elif not is_wiring(each):
            body.append(each)
            is_untouched &= is_pure(each) or reads_state(each)
    return tuple(head), tuple(body)
