"""A block in its function: what runs before it and after it."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from shadowfill.ir.amdgpu.syntax import register_file
from shadowfill.ir.instruction import Register
from shadowfill.ir.program import Function
from shadowfill.targets.amdgpu.effects import Effects, Trait
from shadowfill.targets.amdgpu.machine import Machine

EXEC = frozenset({"exec_lo", "exec_hi"})
_ALIGNMENTS = (".p2align", ".align", ".balign")


def is_alignment(effects: Effects) -> bool:
    return effects.instruction.mnemonic.startswith(_ALIGNMENTS)


def is_opaque(effects: Effects) -> bool:
    """Alignment is filled with `s_nop`, so it hides no effects."""
    return Trait.OPAQUE in effects.traits and not is_alignment(effects)


def is_call(effects: Effects) -> bool:
    return effects.opcode in ("s_swappc_b64", "s_call_b64")


def leaves_function(effects: Effects) -> bool:
    return effects.opcode.startswith(("s_setpc", "s_rfe"))


@dataclass(frozen=True, eq=False)
class Site:
    """`trip` is one block, or the blocks of one way round a loop, to be treated as one body.

    `lines_added` by earlier rewrites stand before it, which the user's file does not have.
    """

    machine: Machine
    function: Function
    trip: tuple[int, ...]
    xnack: bool = True
    lines_added: int = 0

    def line_of(self, effects: Effects) -> int:
        return effects.instruction.line - self.lines_added

    @property
    def index(self) -> int:
        return self.trip[0]

    @cached_property
    def blocks(self) -> list[list[Effects]]:
        return [list(map(self.machine.decode, block.instructions)) for block in self.function.blocks]

    @cached_property
    def code(self) -> list[Effects]:
        return [effects for index in self.trip for effects in self.blocks[index]]

    @property
    def is_loop(self) -> bool:
        return self.index in self.function.blocks[self.trip[-1]].successors

    @property
    def is_path(self) -> bool:
        """Whether `code` is a trace of all the loop's blocks, with its masks and branches accounted for."""
        return False

    @property
    def conditional(self) -> Collection[int]:
        """The positions in `code` that an iteration may pass by."""
        return ()

    @property
    def entries(self) -> list[int]:
        return [index for index in self.function.predecessors[self.index] if index not in self.trip]

    @property
    def exits(self) -> list[int]:
        return [index for index in self.function.blocks[self.trip[-1]].successors if index != self.index]

    def is_open_ended(self, index: int) -> bool:
        """Code that is not in the text follows this block."""
        code = self.blocks[index]
        block = self.function.blocks[index]
        return block.falls_off or (bool(code) and leaves_function(code[-1]) and not block.successors)

    @property
    def falls_off(self) -> bool:
        return any(map(self.is_open_ended, self.trip))

    @cached_property
    def paths_before(self) -> list[list[Effects]]:
        """Every way into the block, as far back as a hazard can reach."""
        paths = self._paths(self.entries, self.function.predecessors.__getitem__, -1)
        return [path[::-1] for path in paths]

    @cached_property
    def paths_after(self) -> list[list[Effects]]:
        return list(self._paths(self.exits, lambda index: self.function.blocks[index].successors, 1))

    def _paths(
        self, starts: Sequence[int], onward: Callable[[int], Sequence[int]], direction: int
    ) -> Iterator[list[Effects]]:
        unfinished: list[tuple[int, list[Effects], int]] = [(index, [], 0) for index in starts]
        while unfinished:
            index, path, slots = unfinished.pop()
            path = list(path)
            for effects in self.blocks[index][::direction]:
                if slots < self.machine.max_wait_states:
                    path.append(effects)
                    slots += self.machine.spacing(effects)
            if slots >= self.machine.max_wait_states or not onward(index):
                yield path
            else:
                unfinished += [(following, path, slots) for following in onward(index)]

    @cached_property
    def uniform_at_entry(self) -> frozenset[Register]:
        """The vector registers that hold one value in all active lanes whenever the block starts."""
        states: dict[int, frozenset[Register]] = {0: frozenset()}
        changed = [0]
        while changed:
            index = changed.pop()
            uniform = set(states[index])
            for effects in self.blocks[index]:
                track_uniform(uniform, effects)
            for successor in self.function.blocks[index].successors:
                joined = frozenset(uniform.intersection(states.get(successor, uniform)))
                if joined != states.get(successor):
                    states[successor] = joined
                    changed.append(successor)
        return states.get(self.index, frozenset())


def is_uniform(uniform: set[Register], registers: Sequence[Register]) -> bool:
    return all(register in uniform or register_file(register) not in "va" for register in registers)


def track_uniform(uniform: set[Register], effects: Effects) -> None:
    if is_opaque(effects) or not EXEC.isdisjoint(effects.writes):
        uniform.clear()
    elif Trait.LANEWISE in effects.traits and is_uniform(uniform, effects.reads):
        uniform.update(effects.writes)
    else:
        uniform.difference_update(effects.writes)
