"""Which accesses of a loop must keep their order, and over how many iterations."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, product

from shadowfill.ir.mir.addresses import AddressAnalysis, pointer_of, reads_constant
from shadowfill.ir.mir.code import MemoryOperand, MirInstruction
from shadowfill.ir.problem import Edge
from shadowfill.targets.cpu.loops import MirLoop
from shadowfill.targets.cpu.table import CpuTable

_DEEPEST = 100  # a value computed through more steps than this stays a symbol


@dataclass(frozen=True)
class _Affine:
    """The sum of `symbols`, a constant, and `stride` for each iteration. The stride is None if unknown."""

    symbols: frozenset[tuple[str, int]]
    constant: int
    stride: int | None


class MemoryOrder:
    """Distances are sought up to `horizon`; an edge of that length holds in every shorter pipeline.

    Scoped no-alias and type metadata are not used, since they need not hold between iterations.
    """

    def __init__(
        self, loop: MirLoop, table: CpuTable, addresses: AddressAnalysis, horizon: int, assume: bool
    ):
        self.loop, self.table, self.addresses = loop, table, addresses
        self.horizon, self.assume = horizon, assume
        self.assumed: set[tuple[str, str]] = set()
        self.sums: dict[str, Counter[str]] = {}

    def edges(self) -> Iterator[Edge]:
        roles = {i: role for i, each in enumerate(self.loop.body[:-1]) if (role := self._role(each))}
        for early, late in combinations(roles, 2):
            pair = {roles[early], roles[late]}
            if "barrier" in pair:
                yield Edge(early, late, 0, 0, "barrier")
                yield Edge(late, early, 0, 1, "barrier")
            elif "store" in pair and "trap" not in pair:
                for source, target, nearest in ((early, late, 0), (late, early, 1)):
                    distance = self._distance(self.loop.body[source], self.loop.body[target], nearest)
                    if distance is not None:
                        latency = int(roles[source] == "store" and roles[target] == "load")
                        yield Edge(source, target, latency, distance, "memory")

    def _role(self, each: MirInstruction) -> str | None:
        """An op that may raise a floating-point exception stays between barriers."""
        flags = self.table.opcode[each.opcode].flags
        is_undescribed = bool(flags & {"load", "store"}) and not each.memory
        if "side_effects" in flags or is_undescribed or any(access.is_ordered for access in each.memory):
            return "barrier"
        if "store" in flags:
            return "store"
        if "load" in flags:
            return None if all(map(reads_constant, each.memory)) else "load"
        return "trap" if "fp_exception" in flags and "nofpexcept" not in each.flags else None

    def _distance(self, source: MirInstruction, target: MirInstruction, nearest: int) -> int | None:
        found = (self._first_overlap(*pair, nearest) for pair in product(source.memory, target.memory))
        return min((distance for distance in found if distance is not None), default=None)

    def _first_overlap(self, source: MemoryOperand, target: MemoryOperand, nearest: int) -> int | None:
        """The fewest iterations, from `nearest` on, after which `target` may touch what `source` did."""
        one, other = pointer_of(source), pointer_of(target)
        if one is None or other is None:
            return nearest
        if self._are_separate(one, other):
            return None
        first, second = self._affine(one), self._affine(other)
        if (
            not source.size
            or not target.size
            or (first.symbols, first.stride) != (second.symbols, second.stride)
        ):
            return nearest
        gap = second.constant + target.offset - first.constant - source.offset
        for distance in range(nearest, self.horizon):
            if distance and first.stride is None:
                return distance
            ahead = (gap + distance * (first.stride or 0) + target.size) % (1 << self.addresses.pointer_bits)
            if 0 < ahead < source.size + target.size:
                return distance
        return None

    def _are_separate(self, one: str, other: str) -> bool:
        known = self.addresses
        named = known.private | known.arguments | known.variables
        pairs = [(a, b) for a in self._objects(one) for b in self._objects(other)]
        if not pairs or any(a == b for a, b in pairs):
            return False
        doubtful = [
            (min(pair), max(pair))
            for pair in pairs
            if not (
                named.issuperset(pair) and (known.private & set(pair) or known.variables.issuperset(pair))
            )
        ]
        if self.assume:
            self.assumed.update(doubtful)
        return self.assume or not doubtful

    def _objects(self, pointer: str) -> set[str]:
        seen, objects, waiting = {pointer}, set(), [pointer]
        while waiting:
            definition = self.addresses.definitions.get(name := waiting.pop())
            if definition is None or not definition.parents:
                objects.add(name)
                continue
            waiting += set(definition.parents) - seen
            seen.update(definition.parents)
        return objects

    def _sum(self, operand: str, depth: int = 0) -> Counter[str]:
        """Factors by symbol; that of the empty name is the constant."""
        if operand[0] not in "%@":
            return Counter({"": int(operand)})
        if operand not in self.sums:
            definition = self.addresses.definitions.get(operand)
            terms = definition.terms if definition and depth < _DEEPEST else ()
            total = Counter[str]() if terms else Counter({operand: 1})
            for factor, part in terms:
                total.update({name: factor * n for name, n in self._sum(part, depth + 1).items()})
            self.sums[operand] = total
        return self.sums[operand]

    def _affine(self, pointer: str) -> _Affine:
        """Each induction variable gives way to its start and step, unless something else varies too."""
        plain = self._sum(pointer)
        total, stride = Counter[str](), 0
        for name, factor in plain.items():
            induction = self._induction(name)
            if induction is None:
                return _affine(plain, None)
            total.update({symbol: factor * n for symbol, n in induction[0].items()})
            stride += factor * induction[1]
        return _affine(total, stride)

    def _induction(self, name: str) -> tuple[Counter[str], int] | None:
        """The value in the first iteration, and what each iteration adds."""
        definition, block = self.addresses.definitions.get(name), self.loop.block.name
        if definition is None:
            return Counter({name: 1}), 0
        if block not in self.addresses.loops:
            return None
        if definition.block != block:
            return Counter({name: 1}), 0
        starts = {value for value, source in definition.incoming if source != block}
        steps = [_affine(self._sum(value), 0) for value, source in definition.incoming if source == block]
        if len(steps) != 1 or steps[0].symbols != {(name, 1)}:
            return None
        return self._sum(starts.pop()) if len(starts) == 1 else Counter({name: 1}), steps[0].constant


def _affine(total: Counter[str], stride: int | None) -> _Affine:
    return _Affine(frozenset((name, n) for name, n in total.items() if name and n), total[""], stride)
