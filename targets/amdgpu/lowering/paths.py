"""A loop of many blocks, or one that changes EXEC, as one body for the scheduler."""

from collections.abc import Collection, Mapping, Set
from dataclasses import dataclass, field, fields, replace
from functools import cached_property

from shadowfill.ir.instruction import Register
from shadowfill.targets.amdgpu.effects import Effects
from shadowfill.targets.amdgpu.lowering.exec_values import PAIRS_NEEDED, Pair, live_at, with_masks_as_values
from shadowfill.targets.amdgpu.lowering.liveness import EVERY_REGISTER, live_after
from shadowfill.targets.amdgpu.lowering.masks import Masks, Reach
from shadowfill.targets.amdgpu.lowering.site import EXEC, Site
from shadowfill.targets.amdgpu.lowering.skips import without_skips
from shadowfill.targets.amdgpu.lowering.trace import LoopTrace, trace_of, without_idle_latches


@dataclass(frozen=True, eq=False, kw_only=True)
class PathSite(Site):
    """`trip` has all the loop's blocks, and `live` what is read after each block to which it exits.

    Where EXEC is a value, the registers `home` hold what it was on entry. `widens` is an instruction that
    may switch on lanes which were off then. `timed` are the blocks of the way round that is timed.
    """

    trace: LoopTrace
    reach: Reach
    live: Mapping[int | None, Set[Register]] = field(default_factory=dict)
    home: Pair = ()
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


def straightened(loop: Site, timed: tuple[int, ...], sgprs: int) -> PathSite:
    """`loop.trip` has all its blocks, each before its successors. Masks may go in the first `sgprs` SGPRs."""
    loop = replace(loop, trip=without_idle_latches(loop))
    trace = trace_of(loop)
    comes_home = Masks(trace).comes_home
    live: dict[int | None, Set[Register]] = {
        op.exit: live_after(loop, [op.exit], comes_home) if op.exit < len(loop.blocks) else EVERY_REGISTER
        for op in trace.ops
        if op.exit is not None
    }
    masks = Masks(without_skips(trace, live_at(trace, live)))
    wider = (at for at, mask in enumerate(masks.exec_at) if not masks.is_within(mask, masks.home))
    site = PathSite(
        **{each.name: getattr(loop, each.name) for each in fields(Site)},
        trace=masks.trace,
        reach=masks.reach,
        live=live,
        timed=timed,
        widens=next((masks.trace.ops[at - 1].effects for at in wider), None),
    )
    pairs = _free_pairs(site, sgprs)[:PAIRS_NEEDED]
    if not changes_exec(site) or not masks.comes_home or site.widens or len(pairs) < PAIRS_NEEDED:
        return site
    found = with_masks_as_values(site.machine, masks, live, pairs)
    return replace(site, trace=found[0], reach=found[1], home=pairs[0]) if found else site


def _free_pairs(site: PathSite, sgprs: int) -> list[Pair]:
    operands = (operand for effects in site.code for operand in effects.instruction.operands)
    taken = {register for operand in operands for register in operand.registers}.union(*site.live.values())
    pairs = ((f"s{number}", f"s{number + 1}") for number in range(0, sgprs - 1, 2))
    return [pair for pair in pairs if taken.isdisjoint(pair)]
