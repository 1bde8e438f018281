"""Applies the rewrites one after another, each as far as the registers allow."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from shadowfill.ir.amdgpu.syntax import parse_instruction
from shadowfill.ir.budget import Budget
from shadowfill.targets.amdgpu.effects import Effects, Trait
from shadowfill.targets.amdgpu.lowering.dataflow import is_vector
from shadowfill.targets.amdgpu.lowering.site import is_opaque
from shadowfill.targets.amdgpu.rewrites.clusters import Clusters
from shadowfill.targets.amdgpu.rewrites.copies import coalesced, repeated, reselected, unpacked
from shadowfill.targets.amdgpu.rewrites.invariants import hoisted, wait_for
from shadowfill.targets.amdgpu.rewrites.lifting import lift_loop
from shadowfill.targets.amdgpu.rewrites.loop_site import LoopSite
from shadowfill.targets.amdgpu.rewrites.placing import Placed, placed
from shadowfill.targets.amdgpu.rewrites.rounding import unshifted
from shadowfill.targets.amdgpu.rewrites.spills import (
    has_spills,
    recounted,
    slots_of,
    unspilled,
    with_reload_waits,
    without_dead_stores,
)
from shadowfill.targets.amdgpu.rewrites.ssa import Edit, SsaLoop
from shadowfill.targets.amdgpu.rewrites.wide_moves import with_wide_copies, with_wide_zeros
from shadowfill.targets.amdgpu.rewrites.writing import spelled

_PACKED_BESIDE_MATRIX = 1.5  # instructions that a packed op is worth where it may have to be split anyway


@dataclass(frozen=True)
class Lean:
    """A loop's new `blocks` without `s_nop`s, others whose waits change, and the code to run `before` it.

    `removed` counts instructions by kind. `withheld` more would go if there were registers for it.
    `held` are the vector registers that hoisted values take.
    """

    before: Sequence[Effects]
    blocks: Mapping[int, Sequence[Effects]]
    removed: Mapping[str, int]
    withheld: int
    held: int


@dataclass(frozen=True)
class _Pass:
    """`prepare` changes the loop so that more edits are possible. It is undone unless that pays."""

    kind: str
    edits: Callable[[SsaLoop, Clusters], Iterable[Edit]]
    prepare: Callable[[SsaLoop], Edit] | None = None
    finish: Callable[[SsaLoop], SsaLoop] | None = None

    def applied(self, loop: SsaLoop, edits: Sequence[Edit]) -> SsaLoop:
        loop = loop.edited(edits) if edits else loop
        return self.finish(loop) if self.finish else loop


def can_be_lightened(site: LoopSite) -> bool:
    is_known = not any(is_opaque(each) or "mode" in each.write_set for each in site.code)
    is_movable = not site.function.has_aliases and all(Trait.PC_RELATIVE not in e.traits for e in site.code)
    return is_known and is_movable and site.in_all_lanes is not None


class Lightening:
    """For one loop. `sizes` are the registers of each file that may be used."""

    def __init__(self, site: LoopSite, sizes: Mapping[str, int], kinds: Collection[str], *, renames: bool):
        self._site, self._sizes, self._kinds, self._renames = site, sizes, kinds, renames
        self._has_spills = has_spills(site)
        has_matrix = any(Trait.MATRIX in effects.traits for effects in site.code)
        self._packed = _PACKED_BESIDE_MATRIX if has_matrix and site.machine.isa != "gfx90a" else 1

    def alternatives(self, budget: Budget) -> list[Lean]:
        """The leanest first; then, if it holds more vector registers, one that hoists no vector."""
        site, removed = self._site, Counter[str]()
        given = {index: site.blocks[index] for index in site.trip}
        loop = lift_loop(site, given, renames=self._renames)
        if "repeats" in self._kinds:
            loop = self._counted(loop, loop.edited(()), "repeats", removed)
        if "copies" in self._kinds and (widened := with_wide_zeros(site)) != given:
            wide = lift_loop(site, widened, renames=self._renames).edited(())
            loop = self._counted(loop, wide, "copies", removed) if len(wide.body) < len(loop.body) else loop
        passes = [each for each in self._passes() if each.kind in self._kinds]
        steps = [(loop, removed)]
        for each in passes:
            steps.append(self._after(each, *steps[-1]))
        fewest = len(steps[-1][0].body)
        if not (last := placed(steps[-1][0], self._sizes)):
            steps, last = steps[:1], placed(loop, self._sizes)
            for each in passes if last else ():
                step, last = self._as_far_as_fits(each, *steps[-1], budget) or (steps[-1], last)
                steps.append(step)
        if not last:
            return []
        found = [self._lean(last, steps[-1][1], fewest)]
        may_differ = passes and passes[-1].kind == "invariants" and found[0].held
        if may_differ and steps[-2][0] is not steps[-1][0] and (frugal := placed(steps[-2][0], self._sizes)):
            found.append(self._lean(frugal, steps[-2][1], fewest))
        return found

    def _passes(self) -> Iterator[_Pass]:
        site, machine = self._site, self._site.machine
        yield _Pass("copies", coalesced)
        yield _Pass("repeats", repeated)
        if self._renames:
            yield _Pass("copies", coalesced, partial(reselected, machine=machine))
            yield _Pass("copies", coalesced, partial(unpacked, machine=machine, worth=2.01 - self._packed))
        if self._has_spills:
            yield _Pass(
                "spills", partial(unspilled, site=site), finish=partial(without_dead_stores, site=site)
            )
        if site.has_room_before:
            if self._renames and any(effects.opcode == "v_perm_b32" for effects in site.code):
                yield _Pass("shifts", lambda loop, _: unshifted(loop, machine, site.constants_at_entry))
            yield _Pass("invariants", partial(hoisted, vectors=False))
            yield _Pass("invariants", partial(hoisted, vectors=True))

    def _proposed(self, step: _Pass, loop: SsaLoop) -> tuple[SsaLoop, list[Edit]]:
        if step.prepare:
            if not (edit := step.prepare(loop)).replaced:
                return loop, []
            loop = loop.edited([edit])
        clusters = Clusters(loop, self._sizes)
        return loop, list(step.edits(loop, clusters)) if clusters.is_possible else []

    def _after(self, step: _Pass, loop: SsaLoop, removed: Counter[str]) -> tuple[SsaLoop, Counter[str]]:
        prepared, edits = self._proposed(step, loop)
        if self._work(new := step.applied(prepared, edits)) >= self._work(loop):
            return loop, removed
        removed = removed.copy()
        return self._counted(loop, new, step.kind, removed), removed

    def _as_far_as_fits(
        self, step: _Pass, loop: SsaLoop, removed: Counter[str], budget: Budget
    ) -> tuple[tuple[SsaLoop, Counter[str]], Placed] | None:
        """Bisects the number of edits, to within an eighth: a placing that fails is slow."""
        prepared, edits = self._proposed(step, loop) if not budget.is_spent else (loop, [])
        best, fits, fails = None, 0, len(edits) + 1
        while fits + max(1, len(edits) // 8) < fails and not budget.is_spent:
            number = len(edits) if fails > len(edits) else (fits + fails) // 2
            new = step.applied(prepared, edits[:number])
            if found := placed(new, self._sizes):
                best, fits = (new, found), number
            else:
                fails = number
        if not best or self._work(best[0]) >= self._work(loop):
            return None
        removed = removed.copy()
        return (self._counted(loop, best[0], step.kind, removed), removed), best[1]

    def _work(self, loop: SsaLoop) -> float:
        return sum(self._packed if Trait.PACKED_F32 in each.effects.traits else 1 for each in loop.body)

    @staticmethod
    def _counted(old: SsaLoop, new: SsaLoop, kind: str, removed: Counter[str]) -> SsaLoop:
        """A copy counts as gone even where a packed op was split for it."""
        copies = [sum(bool(each.copied) for each in loop.body) for loop in (old, new)]
        removed[kind] += max(len(old.body) - len(new.body), (copies[0] - copies[1]) * (kind == "copies"))
        return new

    def _lean(self, found: Placed, removed: Counter[str], fewest: int) -> Lean:
        site, machine, (first, *rest) = self._site, self._site.machine, found.loop.stretches
        blocks: dict[int, list[Effects]] = {index: [] for index in site.trip}
        for stretch in rest:
            assert stretch.block is not None
            code = [*spelled(machine, stretch.operations, found.places)]
            blocks[stretch.block] += with_wide_copies(machine, code) if "copies" in self._kinds else code
        removed = removed + Counter(copies=len(found.loop.body) - sum(map(len, blocks.values())))
        before = [*with_reload_waits(site, [*spelled(machine, first.operations, found.places)])]
        needed = frozenset(register for effects in before for register in effects.reads + effects.writes)
        waits = wait_for(site, needed) if needed else []
        if "waits" in self._kinds and site.has_room_before:
            code = [effects for each in blocks.values() for effects in each]
            unchanged = {one for e in code for one in e.reads}.difference(*(e.writes for e in code))
            if (stronger := wait_for(site, needed | unchanged)) != waits:
                waits, removed["waits"] = stronger, 1
        before[:0] = (machine.decode(parse_instruction(wait)) for wait in waits)
        if removed["spills"]:
            left = {each.effects for each in found.loop.body}
            blocks = recounted(site, blocks, {each for each in site.code if slots_of(each)} - left)
        lasting = {word for each in found.loop.body for word in each.sources} & found.loop.invariant
        held = sum(is_vector(word.home) for word in lasting if word in found.loop.maker)
        return Lean(before, blocks, dict(sorted(removed.items())), len(found.loop.body) - fewest, held)
