"""The kernels that are worth handing to llc for one loop."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from shadowfill.ir.budget import Budget
from shadowfill.ir.issue import KernelOrder
from shadowfill.ir.mir.code import MirFile
from shadowfill.ir.mir.reader import read_mir
from shadowfill.ir.problem import Problem, Schedule
from shadowfill.oracle.peeling import fills_its_lanes
from shadowfill.targets.cpu.expansion import copy_free_unroll
from shadowfill.targets.cpu.issue import IssuedLoop, issued_loop, within_iteration
from shadowfill.targets.cpu.loops import MirLoop, loop_at
from shadowfill.targets.cpu.moves import with_lap_moves, with_tied_moves
from shadowfill.targets.cpu.pairs import kept_apart
from shadowfill.targets.cpu.peeling import peeled
from shadowfill.targets.cpu.table import CpuTable

_MOST_UNROLLED = 8
_MOST_UNROLLED_IN_ORDER = 4
# In cycles: a move that is scheduled, and a copy that llc puts in.
_MOVE_COST, _COPY_COST = 0.7, 2.0


@dataclass(frozen=True)
class KernelPlan:
    """With `issues`, the schedule's slots are positions in an order, and these are their cycles.

    `pairs` are the ops that llc is meant to merge. If it `is_peeled`, the loop is what is left of the
    file's once that has lost its last iteration.
    """

    loop: MirLoop
    schedule: Schedule
    unroll: int = 1
    issues: tuple[int, ...] | None = None
    pairs: frozenset[int] = frozenset()
    is_peeled: bool = False

    def unmerged(self, table: CpuTable) -> "KernelPlan":
        return replace(self, loop=kept_apart(self.loop, table, self.pairs))


def scheduled_kernels(loop: MirLoop, problem: Problem, schedule: Schedule) -> Iterator[KernelPlan]:
    """The modulo schedule as it is, and unrolled until it needs no copies."""
    yield KernelPlan(loop, schedule)
    passes = min(_MOST_UNROLLED, copy_free_unroll(problem, schedule))
    if passes > 1 and _may_unroll(loop, problem):
        yield KernelPlan(loop, schedule, passes)


def after_warm_up(budget: Budget) -> Budget:
    """The one compilation of the search is not counted."""
    from shadowfill.ir.compiled import COMPILING
    from shadowfill.solver.local.kernel_order import warm_up

    before = COMPILING.seconds
    warm_up()
    return replace(budget, deadline=budget.deadline + COMPILING.seconds - before)


def ordered_kernels(
    loop: MirLoop, table: CpuTable, lower: Callable[[MirLoop], Problem], budget: Budget
) -> Iterator[KernelPlan]:
    """Orders of the instructions that llc will write: one with moves, and one unrolled in their place."""
    from shadowfill.solver.local.kernel_order import order_kernel

    loop = with_tied_moves(loop, table, within_iteration(lower(loop)))
    problem = lower(loop)
    issued = issued_loop(loop, problem, table)
    if loop.is_tail_predicated:  # only a kernel of one stage can leave its predicate to the hardware
        flat = replace(issued.ordering, problem=replace(issued.ordering.problem, max_stages=1))
        yield from _plan(loop, issued, order_kernel(flat, budget, 1, _COPY_COST))
        return
    rolled = order_kernel(issued.ordering, budget.part(1 / 3), 1, _MOVE_COST)
    moved, places = with_lap_moves(loop, table, issued.of_body(rolled.places), len(rolled.places))
    if moved is loop:
        yield from _plan(loop, issued, rolled)
    else:
        again = issued_loop(moved, lower(moved), table)
        start = _ranked([places[members[0]] for members in again.members], len(rolled.places))
        is_legal = again.ordering.allows(start)
        found = order_kernel(again.ordering, budget.part(1 / 2), 1, _COPY_COST, start if is_legal else None)
        yield from _plan(moved, again, found)
    if _may_unroll(loop, problem):
        found = order_kernel(issued.ordering, budget, _MOST_UNROLLED_IN_ORDER, _COPY_COST, rolled.places)
        yield from _plan(loop, issued, found, min(found.laps, _MOST_UNROLLED_IN_ORDER))


def peeled_kernels(
    file: MirFile, loop: MirLoop, table: CpuTable, lower: Callable[[MirLoop], Problem], budget: Budget
) -> Iterator[KernelPlan]:
    """For a tail-predicated loop, the orders of all its iterations but the last."""
    if not loop.is_tail_predicated or not fills_its_lanes(loop.function, loop.block.number):
        return
    if text := peeled(file, loop):
        function = read_mir(text, file.path).function(loop.function.name)
        rest = loop_at(function, function.block(loop.block.number), table)
        yield from (replace(plan, is_peeled=True) for plan in ordered_kernels(rest, table, lower, budget))


def _may_unroll(loop: MirLoop, problem: Problem) -> bool:
    """A hardware loop can be left only at its end."""
    return problem.max_stages > 1 and not loop.is_hardware_loop


def _ranked(places: list[float], count: int) -> list[int]:
    """Whole places in a kernel that has grown from `count` ops."""
    split = [divmod(place + 0.5, count) for place in places]
    position = {op: index for index, op in enumerate(sorted(range(len(split)), key=lambda op: split[op][1]))}
    return [int(stage) * len(places) + position[op] for op, (stage, _) in enumerate(split)]


def _plan(loop: MirLoop, issued: IssuedLoop, order: KernelOrder, unroll: int = 1) -> Iterator[KernelPlan]:
    if order.fits:
        schedule = Schedule(len(order.places), tuple(issued.of_body(order.places)))
        pairs = frozenset(op for members in issued.members if len(members) > 1 for op in members)
        yield KernelPlan(loop, schedule, unroll, order.issues, pairs)
