"""A loop of many blocks, or one that changes EXEC, as one body for the scheduler."""

from collections.abc import Collection, Mapping, Set
from dataclasses import dataclass, field, fields, replace
from functools import cached_property

from shadowfill.ir.instruction import Register
from shadowfill.targets.amdgpu.effects import Effects, Trait
from shadowfill.targets.amdgpu.lowering.exec_values import (
    PAIRS_NEEDED,
    Pair,
    StaysInExec,
    live_at,
    with_masks_as_values,
)
from shadowfill.targets.amdgpu.lowering.liveness import EVERY_REGISTER, live_after
from shadowfill.targets.amdgpu.lowering.masks import Masks, Reach, masks_on_entry
from shadowfill.targets.amdgpu.lowering.site import EXEC, Site
from shadowfill.targets.amdgpu.lowering.skips import without_skips
from shadowfill.targets.amdgpu.lowering.trace import LoopTrace, trace_of, without_idle_latches


@dataclass(frozen=True, eq=False, kw_only=True)
class PathSite(Site):
    """`trip` has all the loop's blocks, and `live` what is read after each block to which it exits.

    Where EXEC is a value, the registers `home` hold what it was on entry or, if the loop `diverges`, at the
    start of each iteration. It is none if the loop `lacks_sgprs`, if an instruction `ties_exec`, or if one
    `widens` it to lanes that may have been off on entry. `timed` are the blocks of the way that is timed.
    """

    trace: LoopTrace
    reach: Reach
    live: Mapping[int | None, Set[Register]] = field(default_factory=dict)
    home: Pair = ()
    diverges: bool = False
    lacks_sgprs: bool = False
    ties_exec: Effects | None = None
    widens: Effects | None = None
    timed: tuple[int, ...] = ()

    @cached_property
    def code(self) -> list[Effects]:
        return [op.effects for op in self.trace.ops]

    @property
    def is_loop(self) -> bool:
        return True

    @property
    def is_path(self) -> bool:
        return True

    @property
    def exits(self) -> list[int]:
        successors = (to for index in self.trip for to in self.function.blocks[index].successors)
        return [index for index in dict.fromkeys(successors) if index not in self.trip]

    @cached_property
    def way(self) -> dict[int, bool]:
        """The positions on the way that is timed, each with whether it is a branch that jumps."""
        ranks = [rank for rank, index in enumerate(self.trip) if index in self.timed] + [len(self.trip)]
        way, position = {}, 0
        while position < len(self.code):
            op = self.trace.ops[position]
            onward = next((rank for rank in ranks if rank > op.rank), None)
            way[position] = op.jump is not None and (op.jump == onward or op.effects.opcode == "s_branch")
            position = self.trace.targets[position] if way[position] else position + 1
        return way

    @property
    def jumps(self) -> list[bool]:
        """For each conditional branch that stays within the loop on the way that is timed."""
        inner = (at for at in self.way if at in self.trace.targets and self.code[at].opcode != "s_branch")
        return [self.way[at] for at in inner]

    @property
    def optional_blocks(self) -> set[int]:
        """Those that a branch which was kept may pass by."""
        passed = (range(op.rank + 1, op.jump) for op in self.trace.ops if op.jump is not None)
        return {self.trip[rank] for ranks in passed for rank in ranks}

    @property
    def conditional(self) -> Collection[int]:
        return self.trace.region_of

    @cached_property
    def live_at(self) -> dict[int, Set[Register]]:
        return live_at(self.trace, self.live)


def changes_exec(site: Site) -> bool:
    return any(not EXEC.isdisjoint(effects.writes) for effects in site.code)


def straightened(loop: Site, timed: tuple[int, ...], sgprs: int, overlaps: bool = True) -> PathSite:
    """`loop.trip` has all its blocks, each before its successors. Masks may go in the first `sgprs` SGPRs.

    Where lanes leave the loop one by one, that pays only if the scheduler `overlaps` its loads.
    """
    loop = replace(loop, trip=without_idle_latches(loop))
    trace, known = trace_of(loop), masks_on_entry(loop)
    if not (masks := Masks(trace, known)).comes_home:
        known, masks = frozenset(), Masks(trace)
    live: dict[int | None, Set[Register]] = {
        op.exit: live_after(loop, [op.exit], masks.comes_home)
        if op.exit < len(loop.blocks)
        else EVERY_REGISTER
        for op in trace.ops
        if op.exit is not None
    }
    masks = Masks(without_skips(masks, live_at(trace, live)), known)
    wider = (at for at, mask in enumerate(masks.exec_at) if not masks.is_within(mask, masks.home))
    site = PathSite(
        **{each.name: getattr(loop, each.name) for each in fields(Site)},
        trace=masks.trace,
        reach=masks.reach,
        live=live,
        timed=timed,
        widens=next((masks.trace.ops[at - 1].effects for at in wider), None),
    )
    pays = masks.comes_home or (overlaps and any(Trait.LOAD in effects.traits for effects in site.code))
    if not changes_exec(site) or site.widens or not pays:
        return site
    pairs = _free_pairs(site, sgprs)[:PAIRS_NEEDED]
    if len(pairs) < PAIRS_NEEDED:
        return replace(site, lacks_sgprs=True)
    live = live if masks.comes_home else {block: {*registers, *pairs[0]} for block, registers in live.items()}
    try:
        trace, reach = with_masks_as_values(site.machine, masks, live, pairs)
    except StaysInExec as stay:
        return replace(site, ties_exec=site.code[stay.args[0]])
    return replace(site, trace=trace, reach=reach, live=live, home=pairs[0], diverges=not masks.comes_home)


def _free_pairs(site: PathSite, sgprs: int) -> list[Pair]:
    operands = (operand for effects in site.code for operand in effects.instruction.operands)
    taken = {register for operand in operands for register in operand.registers}.union(*site.live.values())
    pairs = ((f"s{number}", f"s{number + 1}") for number in range(0, sgprs - 1, 2))
    return [pair for pair in pairs if taken.isdisjoint(pair)]
