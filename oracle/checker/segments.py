"""Cuts a function at its conditional branches, so that labels and plain jumps do not matter."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from shadowfill.ir.instruction import Instruction, Register
from shadowfill.ir.program import Function
from shadowfill.oracle.checker.dataflow import PAST_THE_END
from shadowfill.oracle.checker.verdict import Mismatch
from shadowfill.targets.amdgpu.decode import waits_for
from shadowfill.targets.amdgpu.effects import Effects, Trait

CALLS = ("s_swappc_b64", "s_call_b64")
_TESTS: dict[str, tuple[tuple[Register, ...], bool]] = {
    "s_cbranch_scc0": (("scc",), False),
    "s_cbranch_scc1": (("scc",), True),
    "s_cbranch_vccz": (("vcc_lo", "vcc_hi"), False),
    "s_cbranch_vccnz": (("vcc_lo", "vcc_hi"), True),
    "s_cbranch_execz": (("exec_lo", "exec_hi"), False),
    "s_cbranch_execnz": (("exec_lo", "exec_hi"), True),
}
# With a fill value, the padding could be any code.
_PADS_WITH_NOPS = re.compile(r"\.(p2|b)?align\s+\w+(\s*,\s*,\s*\w+)?")


@dataclass(frozen=True, eq=False)
class Fork:
    """A branch, and the code up to the block where its ways `join`: for `tested` being zero, and else."""

    branch: Effects
    tested: tuple[Register, ...]
    arms: tuple[tuple["Item", ...], tuple["Item", ...]]
    join: int

    @cached_property
    def code(self) -> tuple[Effects, ...]:
        return flattened((*self.arms[0], *self.arms[1]))

    @cached_property
    def depth(self) -> int:
        return 1 + max((one.depth for arm in self.arms for one in arm if isinstance(one, Fork)), default=0)


Item = Effects | Fork


def flattened(items: Iterable[Item]) -> tuple[Effects, ...]:
    return (*(one for item in items for one in (item.code if isinstance(item, Fork) else (item,))),)


@dataclass(frozen=True)
class Segment:
    """Code with one way out, and how it ends on `line`.

    A `branch` goes to `targets[0]` if the `tested` registers are all zero, else to `targets[1]`.
    Without `targets` the function ends, and then `keeps_registers` unless the wave ends with it.
    """

    items: tuple[Item, ...]
    line: int
    tested: tuple[Register, ...] = ()
    targets: tuple[int, ...] = ()
    keeps_registers: bool = False
    branch: Effects | None = None

    @cached_property
    def code(self) -> tuple[Effects, ...]:
        return flattened(self.items)

    @property
    def ending(self) -> str:
        if self.targets:
            return "branches"
        return "returns" if self.keeps_registers else "ends the program"


def begins_with_wait(code: Iterable[Effects]) -> bool:
    """For all that a caller may have left in flight."""
    first = next((one for one in code if Trait.MARK not in one.traits), None)
    return first is not None and all(waits_for(first).get(name) == 0 for name in ("vmcnt", "lgkmcnt"))


class Side:
    """One of the two functions. `undefined` are the registers whose value an instruction does not rely on.

    MIR can say that an access is `plain`, neither atomic nor volatile, or that its memory is `invariant`.
    """

    def __init__(
        self,
        function: Function,
        decode: Callable[[Instruction], Effects],
        undefined: Mapping[Effects, frozenset[Register]] | None = None,
        *,
        is_kernel: bool,
        plain: frozenset[Effects] = frozenset(),
        invariant: frozenset[Effects] = frozenset(),
    ):
        self.plain, self.invariant = plain, invariant
        self.function, self.undefined, self.is_kernel = function, undefined or {}, is_kernel
        self.blocks = [
            [
                Effects(instruction, instruction.mnemonic, frozenset({Trait.NOP}))
                if _PADS_WITH_NOPS.fullmatch(instruction.text)
                else decode(instruction)
                for instruction in block.instructions
            ]
            for block in function.blocks
        ]
        self.code = [effects for block in self.blocks for effects in block]
        self._decode = decode
        self._segments: dict[int, Segment] = {}
        self._last_line = max((effects.instruction.line for effects in self.code), default=1)

    @cached_property
    def registers(self) -> frozenset[Register]:
        named = (one for e in self.code for operand in e.instruction.operands for one in operand.registers)
        return frozenset(named).union(*(effects.reads + effects.writes for effects in self.code))

    @cached_property
    def indexed(self) -> frozenset[Effects]:
        """The instructions that may reach other registers than they name."""
        found = set()
        for block in self.blocks:
            is_on = False
            for effects in block:
                is_on |= effects.opcode == "s_set_gpr_idx_on"
                if is_on or Trait.INDEXING in effects.traits:
                    found.add(effects)
                is_on &= effects.opcode != "s_set_gpr_idx_off"
            if is_on:
                return frozenset(self.code)
        return frozenset(found)

    @cached_property
    def distances(self) -> dict[Effects, tuple[str, ...]]:
        """For code that uses the PC, what came since the last `s_getpc_b64`: its offset counts them."""
        found = {}
        for block in self.blocks:
            since: list[str] | None = None
            for effects in block:
                if effects.opcode == "s_getpc_b64":
                    since = []
                elif since is not None and Trait.MARK not in effects.traits:
                    if Trait.PC_RELATIVE in effects.traits:
                        found[effects] = (*since,)
                    since.append(effects.instruction.text)
        return found

    @cached_property
    def returns(self) -> frozenset[Effects]:
        """The jumps to code that is not seen. A long branch has a successor, and is none."""
        blocks = zip(self.function.blocks, self.blocks, strict=True)
        last = (one for block, code in blocks if not block.successors for one in code)
        return frozenset(one for one in last if one.opcode.startswith("s_setpc"))

    @cached_property
    def unseen(self) -> frozenset[Effects]:
        """What may wait, load and touch registers in any way: unknown code, and calls by no convention.

        A subroutine within the function is such, and so is a callee that does not begin with LLVM's wait.
        """
        callees = ([*map(self._decode, one.blocks[0].instructions)] for one in self.function.callees)
        is_loose = any(self.function.entries.values()) or not all(map(begins_with_wait, callees))
        return frozenset(
            one for one in self.code if Trait.UNKNOWN in one.traits or (is_loose and one.opcode in CALLS)
        )

    @cached_property
    def is_called(self) -> bool:
        """One that never returns is known by the calling convention's first wait, which no kernel has."""
        first = next((one for one in self.code if Trait.MARK not in one.traits), None)
        return bool(self.returns) or (
            not self.is_kernel and first is not None and "expcnt" in waits_for(first)
        )

    @cached_property
    def stretches(self) -> dict[Effects, tuple[int, int]]:
        """Instructions have the same entry if they are in one block with no wait between them."""
        found = {}
        for index, block in enumerate(self.blocks):
            waits = 0
            for effects in block:
                waits += Trait.WAITCNT in effects.traits
                found[effects] = index, waits
        return found

    def segment(self, start: int) -> Segment:
        if start not in self._segments:
            self._segments[start] = self.up_to(start)
        return self._segments[start]

    def up_to(self, index: int, stop: int | None = None) -> Segment:
        """The segment from that block on. If it comes to the block `stop`, that is its one target."""
        code: list[Effects] = []
        seen = set()
        line = self._last_line
        while index != PAST_THE_END:
            if index == stop:
                return Segment((*code,), line, targets=(index,))
            block, body = self.function.blocks[index], self.blocks[index]
            if index in seen:
                message = "no branch leads out of this loop, so it cannot be compared"
                raise Mismatch(
                    "value", code[-1].instruction.line if code else line, message, is_certain=False
                )
            seen.add(index)
            following = index + 1 if index + 1 < len(self.blocks) else PAST_THE_END
            last = body[-1] if body and Trait.BRANCH in body[-1].traits else None
            if last is None:
                code += body
                index = following
                continue
            code += body[:-1]
            at = last.instruction.line
            if last.opcode in _TESTS:
                tested, is_taken_if_set = _TESTS[last.opcode]
                targets = (following, block.successors[0])
                return Segment((*code,), at, tested, targets[:: 1 if is_taken_if_set else -1], branch=last)
            if last.opcode == "s_endpgm":
                return Segment((*code,), at)
            if last.opcode.startswith("s_cbranch") or len(block.successors) > 1:
                raise Mismatch("value", at, f"where {last.opcode} goes is not known", is_certain=False)
            if last.opcode != "s_branch":
                code.append(last)
            if not block.successors:
                return Segment((*code,), at, keeps_registers=True)
            index = block.successors[0]
        return Segment((*code,), line, keeps_registers=True)
