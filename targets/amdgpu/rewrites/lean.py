"""Applies the rewrites one after another, each as far as the registers allow."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from shadowfill.ir.amdgpu.syntax import parse_instruction
from shadowfill.ir.budget import Budget
from shadowfill.targets.amdgpu.effects import Effects, Trait
from shadowfill.targets.amdgpu.lowering.dataflow import is_vector
from shadowfill.targets.amdgpu.lowering.site import is_opaque
from shadowfill.targets.amdgpu.rewrites.invariants import wait_for
from shadowfill.targets.amdgpu.rewrites.lifting import lift_loop
from shadowfill.targets.amdgpu.rewrites.loop_site import LoopSite
from shadowfill.targets.amdgpu.rewrites.passes import Pass, Passes
from shadowfill.targets.amdgpu.rewrites.placing import Placed, placed
from shadowfill.targets.amdgpu.rewrites.recounting import recounted, with_reload_waits
from shadowfill.targets.amdgpu.rewrites.recurrences import decoupled
from shadowfill.targets.amdgpu.rewrites.ssa import Edit, SsaLoop
from shadowfill.targets.amdgpu.rewrites.wide_moves import with_wide_copies, with_wide_zeros
from shadowfill.targets.amdgpu.rewrites.writing import spelled

_SHARE_OF_A_PASS = 0.4  # of the time that is left


@dataclass(frozen=True)
class Lean:
    """A loop's new `blocks` without `s_nop`s, others whose waits change, and code `before` and `after` it.

    `removed` counts instructions by kind. `withheld` more would go if there were registers for it.
    `held` are the vector registers that hoisted values take.
    """

    before: Sequence[Effects]
    blocks: Mapping[int, Sequence[Effects]]
    after: Sequence[Effects]
    removed: Mapping[str, int]
    withheld: int
    held: int


@dataclass(frozen=True)
class _Step:
    loop: SsaLoop
    removed: Counter[str]


def can_be_lightened(site: LoopSite) -> bool:
    is_known = not any(is_opaque(each) or "mode" in each.write_set for each in site.code)
    is_movable = not site.function.has_aliases and all(Trait.PC_RELATIVE not in e.traits for e in site.code)
    return is_known and is_movable and site.in_all_lanes is not None


class Lightening:
    """For one loop. `sizes` are the registers of each file that may be used.

    The code in front of the loop and behind it must have paid off after so many `trips`.
    """

    def __init__(
        self, site: LoopSite, sizes: Mapping[str, int], kinds: Collection[str], trips: int, *, renames: bool
    ):
        self._site, self._sizes, self._kinds, self._trips = site, sizes, kinds, trips
        self._passes = Passes(site, sizes, kinds, renames=renames)
        self._given = lift_loop(site, {index: site.blocks[index] for index in site.trip}, renames=renames)
        self._renames = renames
        self._leanest: tuple[_Step, int] | None = None

    def alternatives(self, budget: Budget, *, is_crowded: bool = False) -> list[Lean]:
        """The leanest first; then, if it holds more vector registers, one that hoists no vector.

        If the loop `is_crowded` in its VGPRs, the last one has all in AGPRs that can wait there.
        """
        steps = [self._first_step()]
        for each in self._passes.plain:
            steps.append(self._after(each, steps[-1]))
        fewest = len(steps[-1].loop.body)
        if not (last := self._placed(steps[-1].loop)):
            steps, last = steps[:1], self._placed(steps[0].loop)
            for each in self._passes.under_pressure if last else ():
                step, last = self._as_far_as_fits(each, steps[-1], budget.part(_SHARE_OF_A_PASS)) or (
                    steps[-1],
                    last,
                )
                steps.append(step)
        if not last:
            return []
        self._leanest = _Step(last.loop, steps[-1].removed), fewest
        step, found = steps[-1], [self._lean(last, steps[-1].removed, fewest)]
        may_differ = self._passes.ends_in_hoisting and found[0].held and steps[-2] is not steps[-1]
        if may_differ and (frugal := self._placed(steps[-2].loop)):
            step = steps[-2]
            found.append(self._lean(frugal, step.removed, fewest))
        if (
            is_crowded
            and (edit := self._passes.parking(step.loop))
            and (roomy := self._placed(step.loop.edited([edit])))
        ):
            found[-1] = self._lean(roomy, step.removed, fewest)
        return found

    def with_copies(self) -> Lean | None:
        """The leanest of the `alternatives`, with as many copies that break recurrences as fit."""
        if not (self._leanest and "recurrences" in self._kinds and self._renames):
            return None
        step, fewest = self._leanest
        for number, loop in reversed([*enumerate(decoupled(step.loop, self._site.machine), 1)]):
            if found := placed(loop, self._sizes):
                return self._lean(found, step.removed + Counter(recurrences=number), fewest + number)
        return None

    def _first_step(self) -> _Step:
        site, step = self._site, _Step(self._given, Counter())
        if "repeats" in self._kinds:
            step = self._counted(step, step.loop.edited(()), "repeats")
        widened = with_wide_zeros(site) if "copies" in self._kinds else {}
        if any(code != site.blocks[index] for index, code in widened.items()):
            wide = lift_loop(site, widened, renames=self._renames).edited(())
            step = self._counted(step, wide, "copies") if len(wide.body) < len(step.loop.body) else step
        return step

    def _placed(self, loop: SsaLoop) -> Placed | None:
        found = placed(loop, self._sizes)
        if found:
            frame = sum(not one.stays_in_place(found.places) for one in loop.frame)
            if frame > self._trips * (self._passes.work(self._given) - self._passes.work(loop)):
                return None
        return found

    def _proposed(self, step: Pass, loop: SsaLoop) -> tuple[SsaLoop, list[Edit]]:
        if step.prepare and (edit := step.prepare(loop)) != Edit():
            loop = loop.edited([edit])
        elif step.needs_preparation:
            return loop, []
        return loop, list(step.edits(loop))

    def _after(self, each: Pass, step: _Step) -> _Step:
        prepared, edits = self._proposed(each, step.loop)
        new = each.applied(prepared, edits) if edits else step.loop
        return self._counted(step, new, each.kind) if self._pays(each, step.loop, new) else step

    def _as_far_as_fits(self, each: Pass, step: _Step, budget: Budget) -> tuple[_Step, Placed] | None:
        """Bisects the number of edits, to within a sixth: a placing that fails is slow."""
        prepared, edits = self._proposed(each, step.loop) if not budget.is_spent else (step.loop, [])
        best, fits, fails = None, 0, len(edits) + 1
        while fits + max(1, fails // 6) < fails and not budget.is_spent:
            number = len(edits) if fails > len(edits) else (fits + fails) // 2
            new = each.applied(prepared, edits[:number])
            if not self._pays(each, step.loop, new):
                fits = number
            elif found := self._placed(new):
                best, fits = (self._counted(step, new, each.kind), found), number
            else:
                fails = number
        return best

    def _pays(self, each: Pass, old: SsaLoop, new: SsaLoop) -> bool:
        return self._passes.work(new) < self._passes.work(old) or (each.kind == "vcc" and new is not old)

    def _counted(self, step: _Step, new: SsaLoop, kind: str) -> _Step:
        """A copy counts as gone even where a packed op was split for it, and so does a spill for a copy."""
        gone = self._passes.count(kind, step.loop) - self._passes.count(kind, new)
        return _Step(new, step.removed + Counter({kind: max(len(step.loop.body) - len(new.body), gone)}))

    def _lean(self, found: Placed, removed: Counter[str], fewest: int) -> Lean:
        site, machine, loop = self._site, self._site.machine, found.loop
        blocks: dict[int, list[Effects]] = {index: [] for index in site.trip}
        for stretch in loop.inner:
            assert stretch.block is not None
            code = [*spelled(machine, stretch.operations, found.places)]
            blocks[stretch.block] += with_wide_copies(machine, code) if "copies" in self._kinds else code
        removed = removed + Counter(copies=len(loop.body) - sum(map(len, blocks.values())))
        first, after = ([*spelled(machine, loop.stretches[at].operations, found.places)] for at in (0, -1))
        before = [*with_reload_waits(site, first)]
        needed = frozenset(register for effects in before for register in effects.reads + effects.writes)
        waits = wait_for(site, needed) if needed else []
        if "waits" in self._kinds and site.has_room_before:
            code = [effects for each in blocks.values() for effects in each]
            unchanged = {one for e in code for one in e.reads}.difference(*(e.writes for e in code))
            if (stronger := wait_for(site, needed | unchanged)) != waits:
                waits, removed["waits"] = stronger, 1
        before[:0] = (machine.decode(parse_instruction(wait)) for wait in waits)
        left = {each.effects for each in loop.body}
        if gone := {each for each in site.code if each.accesses and each in self._passes.spills} - left:
            blocks = recounted(site, blocks, gone)
        read = {word for each in loop.body for word in each.sources} & loop.invariant
        parked = {word for each in loop.frame for word, source in each.copied if word.home == source.home}
        held = sum(is_vector(word.home) for word in read & loop.maker.keys() - parked)
        withheld = max(0, len(loop.body) - fewest)
        return Lean(before, blocks, after, dict(sorted(removed.items())), withheld, held)
