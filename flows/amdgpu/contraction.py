"""Chooses the multiplies and adds of a block to contract, and gives the block as each choice leaves it."""

from collections.abc import Iterator
from itertools import chain

from shadowfill.flows.amdgpu.bounding import Relaxed
from shadowfill.flows.amdgpu.register_limits import RegisterLimits
from shadowfill.heuristics.combine import greedy_pairs
from shadowfill.ir.budget import Budget
from shadowfill.oracle.splits import legal_orders
from shadowfill.solver.cpsat.fusion import fewest_slots
from shadowfill.solver.search import search
from shadowfill.targets.amdgpu.lowering.contracted import contracted
from shadowfill.targets.amdgpu.lowering.freedom import Freedom
from shadowfill.targets.amdgpu.lowering.fusions import Offer, Pair
from shadowfill.targets.amdgpu.lowering.site import Site
from shadowfill.targets.amdgpu.multiply_add import shape_of

_SMALL = 160  # ops up to which the pairs are also chosen together with a schedule
_SHARE = 0.25  # of the time left, for choosing
_FALLBACK_SHARE = 0.1  # for a large block as it is, in case its contraction finds no registers


def as_llvm_would(site: Site, relaxed: Relaxed, registers: RegisterLimits, freedom: Freedom) -> Site:
    offer = relaxed.offer
    return _with_pairs(offer, _greedy(offer), registers, freedom) if offer.pairs else site


def choices(
    site: Site, relaxed: Relaxed, registers: RegisterLimits, freedom: Freedom, budget: Budget
) -> Iterator[tuple[Site, float]]:
    """Each with its share of the time then left. A choice is worked out only when it is asked for."""
    offer, problem = relaxed.offer, relaxed.problem
    if not offer.pairs:
        yield site, 1
        return
    shortest = _with_pairs(
        offer, offer.pairs_of(fewest_slots(problem, budget.part(_SHARE))), registers, freedom
    )
    if len(problem.ops) > _SMALL:
        if shortest is not site:
            yield site, _FALLBACK_SHARE
        yield shortest, 1
        return
    seen = {_texts(site)}
    others = (_with_pairs(offer, pairs, registers, freedom) for pairs in _other_choices(relaxed, budget))
    for choice in chain([shortest], others):
        if _texts(choice) not in seen:
            seen.add(_texts(choice))
            yield choice, 0.5
    yield site, 1


def _other_choices(relaxed: Relaxed, budget: Budget) -> Iterator[list[Pair]]:
    """With the schedule, where registers and chains count too. Then LLVM's."""
    offer, problem = relaxed.offer, relaxed.problem
    if found := search(problem, budget.part(_SHARE), bound=relaxed.bound, polish=False).schedule:
        yield offer.pairs_of(found.fused)
    yield _greedy(offer)


def _greedy(offer: Offer) -> list[Pair]:
    """LLVM contracts before anything is split, so only where both instructions have one type."""
    nodes = offer.lowered.nodes
    alike = {
        pair: (nodes[pair[0]].position, nodes[pair[1]].position)
        for pair in offer.pairs
        if len({shape.is_packed for op in pair if (shape := shape_of(nodes[op].whole))}) == 1
    }
    readers: dict[int, set[int | None]] = {}
    for product, ops in offer.readers.items():
        positions = (None if op is None else nodes[op].position for op in ops)
        readers.setdefault(nodes[product].position, set()).update(positions)
    taken = greedy_pairs(alike.values(), {product: len(each) for product, each in readers.items()})
    return [pair for pair, positions in alike.items() if positions in taken]


def _with_pairs(offer: Offer, pairs: list[Pair], registers: RegisterLimits, freedom: Freedom) -> Site:
    return contracted(offer, pairs, registers.sizes if freedom.rename else {}, legal_orders)


def _texts(site: Site) -> tuple[str, ...]:
    return tuple(effects.instruction.text for effects in site.code)
