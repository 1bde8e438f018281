"""A function's decoded blocks, and the fixed points that the analyses of its values share."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import networkx as nx

from shadowfill.ir.amdgpu.syntax import register_file
from shadowfill.ir.instruction import Register
from shadowfill.ir.program import Function
from shadowfill.targets.amdgpu.effects import Effects, Trait
from shadowfill.targets.amdgpu.lowering.site import EXEC, is_opaque, leaves_function

Fact = TypeVar("Fact", bound=Hashable)
# Updates a set of facts, in place, for an instruction of the block with that index.
Transfer = Callable[[set[Fact], Effects, int], None]


@dataclass(frozen=True, eq=False)
class ControlFlow:
    function: Function
    blocks: Sequence[Sequence[Effects]]

    @cached_property
    def graph(self) -> "nx.DiGraph[int]":
        successors: dict[int, Iterable[int]] = dict(enumerate(one.successors for one in self.function.blocks))
        return nx.DiGraph(successors)

    @cached_property
    def code(self) -> list[Effects]:
        return [effects for block in self.blocks for effects in block]

    def returns(self, index: int) -> bool:
        return not self.function.blocks[index].successors and any(map(leaves_function, self.blocks[index]))

    @cached_property
    def has_unseen_code(self) -> bool:
        return any(map(is_opaque, self.code)) or any(map(self.returns, self.graph))

    @property
    def is_snippet(self) -> bool:
        falls_off = any(block.falls_off for block in self.function.blocks)
        return falls_off and not self.function.descriptor and not self.has_unseen_code

    @cached_property
    def unmasked(self) -> frozenset[Effects]:
        """The instructions that run in all the lanes in which the function started."""
        facts = self.facts({0: EXEC}, lambda covering, effects, _: track_covering(covering, effects))
        return frozenset(effects for effects, covering in facts if covering >= EXEC)

    def settle(
        self, starts: Mapping[int, Iterable[Fact]], transfer: Transfer[Fact]
    ) -> dict[int, frozenset[Fact]]:
        """What holds on every path into each block that can be reached from `starts`."""
        states = {index: frozenset(facts) for index, facts in starts.items()}
        changed = set(states)
        while changed:
            index = min(changed)
            changed.remove(index)
            facts = set(states[index])
            for effects in self.blocks[index]:
                transfer(facts, effects, index)
            for successor in self.function.blocks[index].successors:
                joined = frozenset(facts.intersection(states.get(successor, facts)))
                if joined != states.get(successor):
                    states[successor] = joined
                    changed.add(successor)
        return states

    def facts(
        self, starts: Mapping[int, Iterable[Fact]], transfer: Transfer[Fact]
    ) -> Iterator[tuple[Effects, set[Fact]]]:
        """Each instruction with what holds before it, in a set that is valid until the next one."""
        for index, state in self.settle(starts, transfer).items():
            facts = set(state)
            for effects in self.blocks[index]:
                yield effects, facts
                transfer(facts, effects, index)


def is_vector(register: Register) -> bool:
    return register_file(register) in ("v", "a")


def may_add_lanes(effects: Effects) -> bool:
    only_narrows = effects.opcode == "s_and_saveexec_b64" or effects.opcode.startswith("v_cmpx")
    return not EXEC.isdisjoint(effects.writes) and not only_narrows


def is_float_arithmetic(effects: Effects) -> bool:
    """A conversion is none: it may only change how a counter is written."""
    is_float = Trait.VALU in effects.traits and "mode" in effects.read_set
    return is_float and not effects.opcode.startswith(("v_cvt", "v_cmp"))


def track_covering(covering: set[Register], effects: Effects) -> None:
    """Follows the scalar registers, EXEC among them, whose halves of a mask have all the first lanes set."""
    operands = effects.instruction.operands
    keeps = False
    if effects.opcode.endswith("saveexec_b64"):
        keeps = covering >= EXEC
    elif effects.opcode in ("s_mov_b64", "s_or_b64"):
        keeps = any(
            source.constant == -1 or (source.registers and covering.issuperset(source.registers))
            for source in operands[1:]
        )
    covering.difference_update(effects.writes)
    if keeps:
        covering.update(operands[0].registers)
