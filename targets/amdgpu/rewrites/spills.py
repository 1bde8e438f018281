"""Holds in a register what the loop spills and reloads. Stores that nothing reads go with that."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import networkx as nx
from networkx.utils import UnionFind

from shadowfill.targets.amdgpu.effects import Effects, Trait
from shadowfill.targets.amdgpu.rewrites.entry_values import Value, values_of
from shadowfill.targets.amdgpu.rewrites.lifting import copy_of, lift_text
from shadowfill.targets.amdgpu.rewrites.loop_site import LoopSite
from shadowfill.targets.amdgpu.rewrites.slots import Spill, store_text
from shadowfill.targets.amdgpu.rewrites.ssa import Edit, Operation, SsaLoop, Word, joined
from shadowfill.targets.amdgpu.rewrites.variables import Variable

_Access = tuple[int, Operation, Spill]  # with the number of its stretch


class Promotion:
    """A slot becomes a variable and its accesses copies, which coalescing then removes where it can."""

    def __init__(self, site: LoopSite, spills: Mapping[Effects, Spill], at_entry: Mapping[str, Value]):
        self._site, self._spills, self._at_entry = site, spills, at_entry
        later = {index for start in site.exits for index in nx.dfs_preorder_nodes(site.flow.graph, start)}
        self._is_entered_again = site.index in later
        self._read_later = self._reloaded([e for at in later.difference(site.trip) for e in site.blocks[at]])

    def edits(self, loop: SsaLoop, file: str) -> Iterator[Edit]:
        """For the slots of `v`ector or `s`calar registers: first those that need no register for long."""
        groups = [each for each in self._groups(loop) if _is_in_lanes(each[0][1]) == (file == "s")]
        reloads = self._reloaded([operation.effects for each in groups for _, operation, _ in each])
        values = (self._at_entry[slot] for slot in reloads if slot in self._at_entry)
        derived = Counter(source for value in values for source in value.sources.values())
        known = {
            value: word for word, value in values_of(loop, self._at_entry).items() if word in loop.lasting
        }

        def rank(accesses: Sequence[_Access], edit: Edit) -> tuple[bool, float]:
            slots = {slot for _, _, spill in accesses for slot in spill.slots}
            served = len(accesses) + sum(derived[self._at_entry[s]] for s in slots if s in self._at_entry)
            return bool(edit.before), -served / len(slots)

        found = [(each, edit) for each in groups if (edit := self._promoted(loop, each, known))]
        return (edit for _, edit in sorted(found, key=lambda pair: rank(*pair)))

    def _reloaded(self, code: Sequence[Effects]) -> set[str]:
        spills = filter(None, map(self._spills.get, code))
        return {slot for spill in spills if not spill.is_store for slot in spill.slots}

    def _groups(self, loop: SsaLoop) -> Iterator[list[_Access]]:
        """The accesses of slots that go together, since a wide one has several."""
        accesses = [
            (number, operation, self._spills[operation.effects])
            for number, stretch in enumerate(loop.inner, 1)
            for operation in stretch.operations
            if operation.effects in self._spills
        ]
        together: UnionFind[str] = UnionFind()
        groups: dict[str, list[_Access]] = {}
        for _, _, spill in accesses:
            together.union(*spill.slots)
        for access in accesses:
            groups.setdefault(together[next(iter(access[2].slots))], []).append(access)
        whole = self._site.in_all_lanes or ()
        return (each for each in groups.values() if all(one.effects in whole for _, one, _ in each))

    def _promoted(self, loop: SsaLoop, accesses: list[_Access], known: Mapping[Value, Word]) -> Edit | None:
        copies: dict[Operation, list[Operation]] = {operation: [] for _, operation, _ in accesses}
        # A lane's VGPR stays as it was.
        stores = (one for _, one, spill in accesses if spill.is_store and _is_in_lanes(one))
        edits = [Edit({one.results[0]: one.word_in(one.effects.writes[0])}) for one in stores]
        for slot in dict.fromkeys(slot for _, _, spill in accesses for slot in spill.slots):
            own = [access for access in accesses if slot in access[2].slots]
            if not (edit := self._restored(loop, slot, own) or self._held(loop, slot, own, known, copies)):
                return None
            edits.append(edit)
        return joined((*edits, Edit(replaced=copies)))

    def _restored(self, loop: SsaLoop, slot: str, accesses: list[_Access]) -> Edit | None:
        """The loop's one reload only gives a register back the value that it had on entry."""
        number, reload, spill = accesses[0]
        register, stretch = spill.slots[slot], loop.stretches[number]
        word, first = stretch.end.get(register), loop.stretches[0].end.get(register)
        if accesses[1:] or spill.is_store or not first or not word or word not in reload.results:
            return None
        others = (each for each in loop.inner if each is not stretch)
        is_passed_on = all(each.end.get(register) is each.start.get(register, first) for each in others)
        is_same = self._at_entry.get(slot, Value()) is self._at_entry.get(register)
        return Edit({word: first}) if is_passed_on and is_same else None

    def _held(
        self,
        loop: SsaLoop,
        slot: str,
        accesses: list[_Access],
        known: Mapping[Value, Word],
        copies: Mapping[Operation, list[Operation]],
    ) -> Edit | None:
        """Adds to the `copies` that stand in for each access."""
        site, machine, first = self._site, self._site.machine, loop.stretches[0]
        home, uses = accesses[0][2].slots[slot], [(number, spill.is_store) for number, _, spill in accesses]
        changes = any(writes for _, writes in uses)
        variable = Variable(loop, slot, home, uses)
        is_put_back = changes and (
            slot in self._read_later or (self._is_entered_again and variable.is_live_at_entry)
        )
        if is_put_back:
            variable = Variable(loop, slot, home, [*uses, (loop.exit, False)])
        before, after = list[Operation](), list[Operation]()
        if variable.is_live_at_entry:
            if changes or not (word := known.get(self._at_entry.get(slot, Value()))):
                before.append(replace(lift_text(machine, slot.format(home), first.start), slot=slot))
                word = before[0].results[0]
            variable.held[0] = word
        if is_put_back and site.has_room_after and not _is_in_lanes(accesses[0][1]):
            after.append(
                lift_text(machine, store_text(slot, home), {**first.start, home: variable.held[loop.exit]})
            )
        if (before and not site.has_room_before) or (is_put_back and not after):
            return None
        for number, operation, spill in accesses:
            register, line = spill.slots[slot], operation.effects.instruction.line
            if spill.is_store:
                copies[operation].append(copy_of(machine, operation.word_in(register), line=line))
                variable.held[number] = copies[operation][-1].results[0]
            else:
                result = next(word for word in operation.results if word.home == register)
                copies[operation].append(copy_of(machine, variable.held[number], result, line))
        return replace(variable.passing(), before=before, after=after)


def _is_in_lanes(access: Operation) -> bool:
    return Trait.VALU in access.effects.traits
