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
        """The products that go if they are fused into all these users."""
        users = defaultdict(list)
        for product, user in self.pairs:
            users[product].append(user)
        return {product: ops for product, ops in users.items() if len(ops) == len(self.readers[product])}

    def pairs_of(self, fusions: Iterable[Fusion]) -> list[Pair]:
        return [(each.product, user) for each in fusions for user in self.removable[each.product]]


def offer_of(lowered: Lowered, permission: Permission) -> Offer:
    site, nodes = lowered.site, lowered.nodes
    pairs: dict[Pair, MultiplyAdd] = {}
    readers: dict[int, set[int | None]] = defaultdict(set)
    writers: dict[Cell, int] = {}
    fence = -1
    for index, node in enumerate(nodes):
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

    A fused product is a mark at the time of its first user. Whatever rests on which registers a product
    or a user has is left out. A user of a product that has other readers may pass it by while it stays,
    so it waits only for the factors.
    """
    if not offer.pairs:
        return problem
    products, users = ({pair[end] for pair in offer.pairs} for end in (0, 1))
    edges = list(_edges_that_stand(problem, offer, products, users))
    factors = {product: [edge for edge in edges if edge.target == product] for product in products}
    for product, user in offer.pairs:
        if len(offer.readers[product]) > 1:
            edges = [
                edge for edge in edges if (edge.source, edge.target, edge.distance) != (product, user, 0)
            ]
            edges += [replace(edge, target=user, value=None) for edge in factors[product]]
        else:
            edges.append(Edge(product, user, 0, kind="order"))
    ops = list(problem.ops)
    for (product, user), made in offer.pairs.items():
        ops[product] = replace(ops[product], head=0, tail=0)
        ops[user] = _either_way(ops[user], offer.lowered.nodes[user], made, offer.lowered)
    return replace(
        problem,
        ops=tuple(ops),
        edges=tuple(edges),
        fusions=tuple(_fusions(offer, edges, factors)),
        waits=tuple(_waits_that_stand(problem.waits, factors)),
    )


def _edges_that_stand(problem: Problem, offer: Offer, products: set[int], users: set[int]) -> Iterator[Edge]:
    for edge in problem.edges:
        ends = edge.source, edge.target
        if edge.kind in _FROM_REGISTERS and not (products.isdisjoint(ends) and users.isdisjoint(ends)):
            continue
        if edge.kind != "data" and not products.isdisjoint(ends):
            continue
        # The wait state behind a packed op depends on the selectors of its first source.
        is_packed = edge.source in users and "_pk_" in offer.lowered.nodes[edge.source].effects.opcode
        yield replace(edge, latency=min(edge.latency, 1)) if is_packed else edge


def _either_way(op: Op, node: Node, made: MultiplyAdd, lowered: Lowered) -> Op:
    """With other sources, a packed op that could not be split may come to be."""
    held = lowered.site.machine.uses(made.effects)
    uses = (use for use in op.uses if use in held and not (use.after_drain and node.has(Trait.PACKED_F32)))
    return replace(op, uses=tuple(uses), head=0, tail=0)


def _fusions(offer: Offer, edges: Sequence[Edge], factors: Mapping[int, list[Edge]]) -> Iterator[Fusion]:
    nodes = offer.lowered.nodes
    for product, users in offer.removable.items():
        adds = [replace(edge, target=user) for edge in factors[product] for user in users]
        adds += [Edge(product, user, 0, kind="order") for user in users]
        drops = (index for index, edge in enumerate(edges) if edge.source == product and edge.kind == "data")
        # A user that stays packed takes both halves of a product, which therefore are no rivals.
        has_twin = nodes[product].position == nodes[product - 1].position and product > 0
        rivals = [user for user in users if not (has_twin and _takes_both(offer, product, user))]
        yield Fusion(product, tuple(rivals or [product]), tuple(adds), tuple(drops))


def _takes_both(offer: Offer, product: int, user: int) -> bool:
    return (product - 1, user) in offer.pairs and offer.lowered.nodes[user].has(Trait.PACKED_F32)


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
