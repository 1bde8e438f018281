"""The multiplies and adds of a block that may be contracted, and the problem that covers every choice."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from shadowfill.ir.problem import Edge, Fusion, Op, Problem, Wait
from shadowfill.targets.amdgpu.effects import Trait
from shadowfill.targets.amdgpu.lowering.cells import Cell, read_before_written
from shadowfill.targets.amdgpu.lowering.nodes import Node
from shadowfill.targets.amdgpu.lowering.problem import Lowered
from shadowfill.targets.amdgpu.lowering.site import EXEC
from shadowfill.targets.amdgpu.multiply_add import MultiplyAdd, Permission, multiply_add, shape_of

# A product and its user, as ops.
Pair = tuple[int, int]

_FROM_REGISTERS = ("anti", "output", "hazard")


@dataclass(frozen=True, eq=False)
class Offer:
    """`readers` has every op that reads a product, and None if later code or a later iteration does."""

    lowered: Lowered
    permission: Permission
    pairs: Mapping[Pair, MultiplyAdd]
    readers: Mapping[int, set[int | None]]

    @cached_property
    def removable(self) -> dict[int, list[int]]:
        """The products that go if they are fused into all these users. A half that nobody reads goes too."""
        users: dict[int, list[int]] = defaultdict(list)
        for product, user in self.pairs:
            users[product].append(user)
        for merge in self.lowered.problem.merges:
            if not users.keys().isdisjoint(merge.parts):
                users |= {part: [] for part in merge.parts if part not in users}
        return {
            product: ops for product, ops in users.items() if len(ops) == len(self.readers.get(product, ()))
        }

    @cached_property
    def bypasses(self) -> list[list[Pair]]:
        """A user may compute a product that stays for its other readers, and so have it sooner."""
        groups = defaultdict(list)
        for product, user in self.pairs:
            groups[self.lowered.nodes[product].position, user].append((product, user))
        return [pairs for pairs in groups.values() if any(len(self.readers[op]) > 1 for op, _ in pairs)]

    def pairs_of(self, fusions: Iterable[int]) -> list[Pair]:
        """For fusions of the problem that `with_fusions` makes."""
        removals = ([(product, user) for user in users] for product, users in self.removable.items())
        choices = [*removals, *self.bypasses]
        return [pair for index in sorted(fusions) for pair in choices[index]]


def offer_of(lowered: Lowered, permission: Permission) -> Offer:
    site, nodes = lowered.site, lowered.nodes
    pairs: dict[Pair, MultiplyAdd] = {}
    readers: dict[int, set[int | None]] = defaultdict(set)
    writers: dict[Cell, int] = {}
    fence = -1
    for index, node in enumerate(() if site.is_path else nodes):  # a path's blocks are contracted beforehand
        for writer in sorted({writers[cell] for cell in node.reads if cell in writers}):
            readers[writer].add(index)
            if writer > fence and (found := _contraction(lowered, writer, index, permission)):
                pairs[writer, index] = found
        writers |= dict.fromkeys(node.writes, index)
        if _separates(node, lowered.freedom.cross_hints):
            fence = index
    at_end = lowered.live_out | (read_before_written(site.code) if site.is_loop else frozenset())
    last_write = {name: at for at, effects in enumerate(site.code) for name in effects.writes}
    for cell, writer in writers.items():
        if cell.register in at_end and last_write[cell.register] == nodes[writer].position:
            readers[writer].add(None)
    return Offer(lowered, permission, pairs, readers)


def _separates(node: Node, cross_hints: bool) -> bool:
    """A wait that is a node is one whose purpose is not known."""
    if node.has(Trait.FENCE, Trait.WAITCNT, Trait.BRANCH) or (node.has(Trait.HINT) and not cross_hints):
        return True
    return not node.effects.write_set.isdisjoint((*EXEC, "mode"))


def _contraction(lowered: Lowered, writer: int, reader: int, permission: Permission) -> MultiplyAdd | None:
    product, user, site = lowered.nodes[writer], lowered.nodes[reader], lowered.site
    if not shape_of(product.whole) or not shape_of(user.whole):
        return None
    if found := multiply_add(product.effects, user.effects, site.machine, permission):
        return found
    taken = product.whole.write_set & user.whole.read_set
    if any(taken & each.write_set for each in site.code[product.position + 1 : user.position]):
        return None
    return multiply_add(product.whole, user.whole, site.machine, permission)


def with_fusions(problem: Problem, offer: Offer) -> Problem:
    """A relaxation: any schedule of the block with some of the pairs contracted is one of this problem.

    A product that goes is a mark at the time of its first user. Whatever rests on which registers a
    product or a user has is left out. A bypass removes nothing, so an added mark stands as its product.
    """
    if not offer.pairs:
        return problem
    products, users = ({pair[end] for pair in offer.pairs} for end in (0, 1))
    products |= offer.removable.keys()
    edges = list(_edges_that_stand(problem, offer, products, users))
    factors = {product: [edge for edge in edges if edge.target == product] for product in products}
    edges += [
        Edge(product, user, 0, kind="order")
        for product, user in offer.pairs
        if len(offer.readers[product]) == 1
    ]
    fusions = [*_removals(offer, edges, factors), *_bypasses(offer, edges, factors, len(problem.ops))]
    ops = [*problem.ops, *[Op("a product that stays")] * bool(offer.bypasses)]
    for product in products:
        ops[product] = replace(ops[product], head=0, tail=0)
    for (_, user), made in offer.pairs.items():
        ops[user] = _either_way(ops[user], offer.lowered.nodes[user], made, offer.lowered)
    return replace(
        problem,
        ops=tuple(ops),
        edges=tuple(edges),
        fusions=tuple(fusions),
        waits=tuple(_waits_that_stand(problem.waits, factors)),
    )


def _edges_that_stand(problem: Problem, offer: Offer, products: set[int], users: set[int]) -> Iterator[Edge]:
    flows = {(edge.source, edge.target, edge.distance) for edge in problem.edges if edge.kind == "data"}
    quicker = {user for product, user in offer.pairs if _may_forward_sooner(offer, product, user)}
    for edge in problem.edges:
        ends = edge.source, edge.target
        if edge.kind == "data" or (edge.when and (*ends, edge.distance) in flows):
            yield replace(edge, latency=min(edge.latency, 1)) if edge.source in quicker else edge
        elif products.isdisjoint(ends) and (edge.kind not in _FROM_REGISTERS or users.isdisjoint(ends)):
            yield edge


def _may_forward_sooner(offer: Offer, product: int, user: int) -> bool:
    """The wait state behind a packed op depends on a selector of its first source."""
    old = [offer.lowered.nodes[op].whole for op in (product, user)]
    new = multiply_add(old[0], old[1], offer.lowered.site.machine, offer.permission)
    may_split = offer.lowered.nodes[user].has(Trait.PACKED_F32)
    return new is not None and (may_split or Trait.PARTIAL_WRITE in old[1].traits - new.effects.traits)


def _either_way(op: Op, node: Node, made: MultiplyAdd, lowered: Lowered) -> Op:
    """With other sources, a packed op that could not be split may come to be."""
    held = lowered.site.machine.uses(made.effects)
    uses = (use for use in op.uses if use in held and not (use.after_drain and node.has(Trait.PACKED_F32)))
    return replace(op, uses=tuple(uses), head=0, tail=0)


def _removals(offer: Offer, edges: Sequence[Edge], factors: Mapping[int, list[Edge]]) -> Iterator[Fusion]:
    nodes = offer.lowered.nodes
    for product, users in offer.removable.items():
        adds = [replace(edge, target=user) for edge in factors[product] for user in users]
        adds += [Edge(product, user, 0, kind="order") for user in users]
        drops = (index for index, edge in enumerate(edges) if edge.source == product and edge.kind == "data")
        # A user that stays packed takes both halves of a product, which therefore are no rivals.
        rivals = [
            user for user in users if nodes[product].merge is None or not nodes[user].has(Trait.PACKED_F32)
        ]
        yield Fusion(product, tuple(rivals or [product]), tuple(adds), tuple(drops))


def _bypasses(
    offer: Offer, edges: Sequence[Edge], factors: Mapping[int, list[Edge]], mark: int
) -> Iterator[Fusion]:
    for pairs in offer.bypasses:
        adds = (replace(edge, target=user) for product, user in pairs for edge in factors[product])
        drops = (
            index
            for index, edge in enumerate(edges)
            if (edge.source, edge.target) in pairs and not edge.distance
        )
        yield Fusion(mark, (pairs[0][1],), tuple(adds), tuple(drops))


def _waits_that_stand(waits: Sequence[Wait], factors: Mapping[int, list[Edge]]) -> Iterator[Wait]:
    """A product that goes no longer waits for a load whose result it only overwrites."""
    for wait in waits:
        needs = tuple(
            need
            for need in wait.needs
            if need.op not in factors or any(edge.source == wait.source for edge in factors[need.op])
        )
        if needs:
            yield replace(wait, needs=needs)
