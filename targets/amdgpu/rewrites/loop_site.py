"""A whole loop in its function: the lanes that run its parts, and what is known as it starts and ends."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from shadowfill.ir.instruction import Register
from shadowfill.targets.amdgpu.effects import Effects, Trait
from shadowfill.targets.amdgpu.lowering.dataflow import ControlFlow, track_covering
from shadowfill.targets.amdgpu.lowering.liveness import EVERY_REGISTER, live_after
from shadowfill.targets.amdgpu.lowering.site import EXEC, Site

_STATUS = frozenset({"vcc_lo", "vcc_hi", "scc", "m0"})


@dataclass(frozen=True, eq=False)
class LoopSite(Site):
    """Its `trip` is all blocks of the loop, the header first and each before its successors."""

    @property
    def entries(self) -> list[int]:
        return [index for index in self.function.predecessors[self.index] if index not in self.trip]

    @property
    def exits(self) -> list[int]:
        successors = {to for index in self.trip for to in self.function.blocks[index].successors}
        return sorted(successors.difference(self.trip))

    def leaves_from(self, index: int) -> bool:
        block = self.function.blocks[index]
        return block.falls_off or not set(self.trip).issuperset(block.successors)

    @cached_property
    def flow(self) -> ControlFlow:
        return ControlFlow(self.function, self.blocks)

    @cached_property
    def in_all_lanes(self) -> frozenset[Effects] | None:
        """The instructions that run in just the lanes that entered the loop. None if these do not stay."""
        starts, found = {self.index: set(EXEC)}, set()
        for index in self.trip:
            covering = set(starts[index])
            for effects in self.blocks[index]:
                if _may_wake_lanes(effects):
                    return None
                if covering >= EXEC:
                    found.add(effects)
                track_covering(covering, effects)
            successors = self.function.blocks[index].successors
            if not covering >= EXEC and (self.index in successors or self.leaves_from(index)):
                return None
            for to in successors:
                starts[to] = covering & starts.get(to, covering)
        return frozenset(found)

    def live_on_leaving(self, index: int) -> frozenset[Register]:
        """The loop, from this block of it."""
        if not self.leaves_from(index):
            return frozenset()
        if self.is_open_ended(index):
            return EVERY_REGISTER | _STATUS
        is_unseen = self.flow.has_unseen_code or any(map(self.is_open_ended, self.flow.graph))
        exits = [to for to in self.function.blocks[index].successors if to not in self.trip]
        return live_after(self, exits) | (_STATUS if is_unseen else frozenset())

    @cached_property
    def jumps_in(self) -> list[Effects]:
        return self.jumps(self.entries, self.index)

    def jumps(self, sources: Iterable[int], target: int) -> list[Effects]:
        """The branches of some blocks that name a label of another."""
        labels = self.function.blocks[target].labels
        last = (self.blocks[index][-1] for index in sources if self.blocks[index])
        branches = (one for one in last if Trait.BRANCH in one.traits and one.instruction.operands)
        return [one for one in branches if one.instruction.operands[-1].text in labels]

    @property
    def only_jump_in(self) -> Effects | None:
        is_alone = len(self.entries) == 1 and [one.opcode for one in self.jumps_in] == ["s_branch"]
        return self.jumps_in[0] if is_alone else None

    @property
    def has_room_before(self) -> bool:
        """Whether code can be put where it runs each time that the loop is entered, and only then."""
        labels = self.function.blocks[self.index].labels
        if not {self.function.name, *self.function.entries}.isdisjoint(labels):
            return False
        last = [self.blocks[index][-1] for index in self.entries if self.blocks[index]]
        if any(one.opcode.startswith("s_setpc") for one in last):
            return False
        above = self.index - 1
        latch_falls_in = above in self.trip and self.index in self.function.blocks[above].successors
        return self.only_jump_in is not None or not latch_falls_in

    @property
    def has_room_after(self) -> bool:
        """Whether code can be put on each way out of the loop, and only there."""
        labels = (label for index in self.exits for label in self.function.blocks[index].labels)
        is_named = not any(label.isdigit() or label in self.function.entries for label in labels)
        is_direct = not any(one.opcode.startswith("s_setpc") for one in self.code)
        has_code = all(self.blocks[index] for index in self.exits) and 0 not in self.exits
        return is_named and is_direct and has_code and not any(map(self.is_open_ended, self.trip))


def moved_constant(effects: Effects) -> int | None:
    """What a plain move of 32 bits leaves in its register."""
    if effects.opcode not in ("v_mov_b32", "s_mov_b32", "s_movk_i32") or not is_plain(effects):
        return None
    value = effects.instruction.operands[1].constant
    if not isinstance(value, int):
        return None
    return (((value & 0xFFFF) ^ 0x8000) - 0x8000 if effects.opcode == "s_movk_i32" else value) & 0xFFFFFFFF


def is_plain(effects: Effects) -> bool:
    """It has no modifier of any kind."""
    instruction = effects.instruction
    is_marked = any(one.neg or one.abs or one.sext for one in instruction.operands)
    return not (instruction.modifiers or is_marked or Trait.FENCE in effects.traits)


def split_at_masks(code: Sequence[Effects]) -> Iterator[list[Effects]]:
    """Each part ends with a write of EXEC, or with the code."""
    part: list[Effects] = []
    for effects in code:
        part.append(effects)
        if not EXEC.isdisjoint(effects.writes):
            yield part
            part = []
    if part or not code:
        yield part


def _may_wake_lanes(effects: Effects) -> bool:
    operands = effects.instruction.operands
    return not EXEC.isdisjoint(effects.writes) and any(one.constant is not None for one in operands)
