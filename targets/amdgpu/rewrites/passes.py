"""Which rewrites apply to a loop, in which order, and what its instructions are taken to cost."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

from shadowfill.ir.instruction import Register
from shadowfill.targets.amdgpu.effects import Effects, Trait
from shadowfill.targets.amdgpu.forms import VCC
from shadowfill.targets.amdgpu.rewrites.addresses import folded, regrouped
from shadowfill.targets.amdgpu.rewrites.clusters import Clusters
from shadowfill.targets.amdgpu.rewrites.copies import coalesced, repeated, reselected, unpacked
from shadowfill.targets.amdgpu.rewrites.entry_values import Value, values_at_entry
from shadowfill.targets.amdgpu.rewrites.invariants import hoisted
from shadowfill.targets.amdgpu.rewrites.lane_masks import out_of_vcc
from shadowfill.targets.amdgpu.rewrites.loop_site import LoopSite
from shadowfill.targets.amdgpu.rewrites.recomputation import recomputed, released
from shadowfill.targets.amdgpu.rewrites.relocation import loosened, movable_registers, parkable
from shadowfill.targets.amdgpu.rewrites.rounding import unshifted
from shadowfill.targets.amdgpu.rewrites.shared_counters import with_shared_counters
from shadowfill.targets.amdgpu.rewrites.slots import Spill, spills_of
from shadowfill.targets.amdgpu.rewrites.spills import Promotion
from shadowfill.targets.amdgpu.rewrites.ssa import Edit, SsaLoop, joined

# In instructions.
_PACKED_BESIDE_MATRIX = 1.5  # where it may have to be split anyway
_IN_SCRATCH, _IN_A_LANE = 4, 1.5  # a spill or a reload; the latter brings wait states

_Edits = Callable[[SsaLoop], Iterable[Edit]]


@dataclass(frozen=True)
class Pass:
    """`prepare` changes the loop so that more edits are possible. It is undone unless that pays."""

    kind: str
    edits: _Edits
    prepare: Callable[[SsaLoop], Edit] | None = None
    finish: _Edits | None = None
    needs_preparation: bool = False

    def applied(self, loop: SsaLoop, edits: Sequence[Edit]) -> SsaLoop:
        loop = loop.edited(edits)
        return loop.edited(self.finish(loop)) if self.finish else loop


class Passes:
    def __init__(self, site: LoopSite, sizes: Mapping[str, int], kinds: Collection[str], *, renames: bool):
        self._site, self._sizes, self._kinds, self._renames = site, sizes, kinds, renames
        has_matrix = any(Trait.MATRIX in effects.traits for effects in site.code)
        self._packed = _PACKED_BESIDE_MATRIX if has_matrix and site.machine.isa != "gfx90a" else 1

    @cached_property
    def spills(self) -> Mapping[Effects, Spill]:
        found = spills_of(self._site)
        return found if any(map(found.__contains__, self._site.code)) else {}

    @cached_property
    def plain(self) -> list[Pass]:
        """For a loop with registers for everything."""
        return [each for each in self._all(under_pressure=False) if each.kind in self._kinds]

    @property
    def under_pressure(self) -> list[Pass]:
        """With the rewrites that only make room."""
        return [each for each in self._all(under_pressure=True) if each.kind in self._kinds]

    @property
    def ends_in_hoisting(self) -> bool:
        return any(each.kind == "invariants" for each in self.plain[-1:])

    def parking(self, loop: SsaLoop) -> Edit | None:
        """Puts in AGPRs all that can wait there."""
        edit = parkable(loop, self._site.machine, self._movable(loop), "a") if self._may_park else Edit()
        return edit if edit.before else None

    @property
    def _may_park(self) -> bool:
        return self._renames and self._sizes["a"] > 0 and "carried" in self._kinds

    def work(self, loop: SsaLoop) -> float:
        def cost(effects: Effects) -> float:
            if effects in self.spills:
                return _IN_SCRATCH if effects.accesses else _IN_A_LANE
            return self._packed if Trait.PACKED_F32 in effects.traits else 1

        return sum(cost(each.effects) for each in loop.body)

    def count(self, kind: str, loop: SsaLoop) -> int:
        """The instructions of a kind that can give way to others."""
        if kind == "vcc":
            return sum(word.home == VCC[0] for word in loop.maker)
        if kind in ("spills", "reloads"):
            return sum(each.effects in self.spills for each in loop.body)
        return sum(bool(each.copied) for each in loop.body) if kind == "copies" else 0

    def _all(self, *, under_pressure: bool) -> Iterator[Pass]:
        site, machine = self._site, self._site.machine
        coalescing = self._with_clusters(coalesced)
        may_park = under_pressure and self._may_park
        park = (lambda loop: parkable(loop, machine, self._movable(loop), "va")) if may_park else None
        yield Pass("copies", coalescing)
        yield Pass("repeats", self._with_clusters(repeated))
        if self._renames:
            worth = 2.01 - self._packed
            for change in (reselected, partial(unpacked, worth=worth)):
                prepare = partial(change, machine=machine)
                yield Pass("copies", coalescing, prepare, needs_preparation=True)
            yield from self._on_addresses()
            yield from self._on_spills(park, under_pressure=under_pressure)
            binding = self._with_clusters(partial(coalesced, outside=True))
            yield Pass("carried", coalescing, self._loosened, binding, needs_preparation=True)
        if park:
            yield Pass("carried", coalescing, park, needs_preparation=True)
        if site.has_room_before:
            if self._renames and any(effects.opcode == "v_perm_b32" for effects in site.code):
                yield Pass("shifts", lambda loop: unshifted(loop, machine, self._at_entry))
            yield Pass("invariants", self._with_clusters(partial(hoisted, vectors=False)))
        if self._renames:
            yield Pass("vcc", partial(out_of_vcc, machine=machine))
        if site.has_room_before:
            yield Pass("invariants", self._with_clusters(partial(hoisted, vectors=True)), park)

    def _on_addresses(self) -> Iterator[Pass]:
        site, machine = self._site, self._site.machine
        if any(Trait.DS in effects.traits for effects in site.code):
            yield Pass(
                "addresses", self._with_clusters(partial(folded, machine=machine, at_entry=self._at_entry))
            )
        if site.has_room_before and site.code[0] in site.flow.unmasked:
            yield Pass(
                "addresses",
                partial(regrouped, machine=machine),
                partial(with_shared_counters, machine=machine),
            )

    def _on_spills(self, park: Callable[[SsaLoop], Edit] | None, *, under_pressure: bool) -> Iterator[Pass]:
        if not self.spills:
            return
        site, coalescing = self._site, self._with_clusters(coalesced)
        promotion = Promotion(site, self.spills, self._at_entry)

        def in_released_registers(loop: SsaLoop) -> Iterator[Edit]:
            pairs = zip(released(loop, site, self._at_entry), promotion.edits(loop, "v"), strict=False)
            return map(joined, pairs)

        again = Pass("reloads", partial(recomputed, site=site, spills=self.spills, at_entry=self._at_entry))
        yield Pass("spills", partial(promotion.edits, file="s"), finish=coalescing)
        yield Pass("spills", partial(promotion.edits, file="v"), park, coalescing)
        yield again
        if under_pressure and "spills" in self._kinds:
            yield Pass("reloads", in_released_registers, finish=coalescing)
            yield again

    @cached_property
    def _at_entry(self) -> Mapping[str, Value]:
        return values_at_entry(self._site, self.spills)

    def _movable(self, loop: SsaLoop) -> list[Register]:
        return movable_registers(self._site, loop, self._sizes)

    def _loosened(self, loop: SsaLoop) -> Edit:
        has_copies = any(each.copied and not loop.invariant.issuperset(each.sources) for each in loop.body)
        return loosened(loop, self._site.machine, self._movable(loop)) if has_copies else Edit()

    def _with_clusters(self, edits: Callable[[SsaLoop, Clusters], Iterable[Edit]]) -> _Edits:
        def of_loop(loop: SsaLoop) -> Iterable[Edit]:
            clusters = Clusters(loop, self._sizes)
            return edits(loop, clusters) if clusters.is_possible else ()

        return of_loop
