"""Bounds from the work that each resource must do in an iteration: ResMII and shadow capacity."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate

from shadowfill.ir.problem import ISSUE, Bound, Fusion, Merge, Problem, Use
from shadowfill.solver.bounds.wording import list_ops, name_resource, plural


def work(uses: Iterable[Use], resource: str) -> int:
    return sum(use.cycles for use in uses if use.resource == resource)


def certain_uses(problem: Problem) -> list[tuple[Use, ...]]:
    """For each op, what it holds whichever merges and fusions are made."""
    uses = [op.uses for op in problem.ops]
    for fusion in problem.fusions:
        uses[fusion.product] = ()
    for merge in problem.merges:
        first, second = merge.parts
        uses[first], uses[second] = tuple((Counter(uses[first]) & Counter(merge.uses)).elements()), ()
    return uses


def forced_drain(problem: Problem, resource: str) -> int:
    """The cycles that a resource of one unit stands idle in a loop once any use is `after_drain`.

    Going back from such a use, the first use that is not `after_drain` must have drained.
    """
    if not problem.cyclic or problem.resources[resource] != 1:
        return 0

    def drains(groups: Iterable[Sequence[Use]]) -> list[int]:
        uses = (use for group in groups for use in group if use.resource == resource and use.cycles)
        return [use.drain for use in uses if not use.after_drain]

    possible = drains([*(op.uses for op in problem.ops), *(merge.uses for merge in problem.merges)])
    return min(possible, default=0) if any(possible) and drains(certain_uses(problem)) else 0


def waits_for_drain(uses: Iterable[Use], resource: str) -> bool:
    return any(use.after_drain and use.cycles and use.resource == resource for use in uses)


def load_bounds(problem: Problem, wait_slots: int) -> Iterator[Bound]:
    """`wait_slots` is the fewest slots of the issue port that the waits can share."""
    loads = {name: _loads_by_merges(problem, name, wait_slots) for name in problem.resources}
    cycles = {name: [-(-load // max(1, problem.resources[name])) for load in loads[name]] for name in loads}
    for name in problem.resources:
        if min(loads[name]):
            yield _resource_bound(problem, name, min(cycles[name]), min(loads[name]), wait_slots)
    if problem.merges and cycles:
        yield from _shadow_bound(problem, cycles)


def _loads_by_merges(problem: Problem, resource: str, wait_slots: int) -> list[int]:
    """The least work for the resource with no merge made, with one, and so on."""
    fusions = [fusion for fusion in problem.fusions if problem.ops[fusion.product].uses]
    products = {fusion.product for fusion in fusions}
    own = [work(op.uses, resource) for op in problem.ops]
    kept = [0 if index in products else cycles for index, cycles in enumerate(own)]
    unfused = sorted(own[product] for product in products)[: len(products) - _most_fusions(fusions)]
    split = sum(kept) + (0 if products & problem.merge_of.keys() else sum(unfused))
    split += wait_slots if resource == ISSUE else 0

    def change(merge: Merge) -> int:
        return work(merge.uses, resource) - sum(kept[part] for part in merge.parts)

    loads = accumulate(sorted(map(change, problem.merges)), initial=split)
    drain = forced_drain(problem, resource)
    if drain and any(waits_for_drain(uses, resource) for uses in certain_uses(problem)):
        return [load + drain for load in loads]
    undelayed = sum(not waits_for_drain(merge.uses, resource) for merge in problem.merges)
    return [load + (drain if merges > undelayed else 0) for merges, load in enumerate(loads)]


def _most_fusions(fusions: Sequence[Fusion]) -> int:
    """No user is in two fusions, so no more products can go than there are first users."""
    return min(len({fusion.product for fusion in fusions}), len({fusion.users[0] for fusion in fusions}))


def _resource_bound(problem: Problem, resource: str, cycles: int, load: int, wait_slots: int) -> Bound:
    users = tuple(index for index, op in enumerate(problem.ops) if work(op.uses, resource))
    holders = list_ops(problem, users) if users else "the merged ops"
    if resource == ISSUE and wait_slots:
        holders += f", with {plural(wait_slots, 'wait')},"
    units = problem.resources[resource]
    shared = f" on {units} units" if units > 1 else ""
    reason = f"{name_resource(resource)} is saturated: {holders} put {plural(load, 'cycle')} of work{shared}"
    return Bound(cycles, "resource", reason if shared else f"{reason} on it", users)


def _shadow_bound(problem: Problem, cycles: dict[str, list[int]]) -> Iterator[Bound]:
    """Merging relieves one resource and burdens another, so take the best number of merges."""
    needed = [max(column) for column in zip(*cycles.values(), strict=True)]
    best = min(needed)
    if best <= max(min(column) for column in cycles.values()):
        return
    made = needed.index(best)
    fewer, more = (max(cycles, key=lambda name: cycles[name][end]) for end in (0, -1))
    parts = tuple(merge.parts[0] for merge in problem.merges)
    reason = (
        f"the shadows are full: split, {list_ops(problem, parts)} overload {name_resource(fewer)}, and "
        f"packed, {name_resource(more)}; the best balance keeps {made} of {len(parts)} packed"
    )
    yield Bound(best, "shadow", reason, parts)
