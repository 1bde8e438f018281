"""The values of a file's symbols, some of which are known only at its end."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from shadowfill.ir.amdgpu.expressions import evaluate
from shadowfill.ir.amdgpu.syntax import register_file
from shadowfill.ir.instruction import Instruction

WORD = re.compile(r"[\w.$]+")
# The assembler raises these at each instruction that names a higher register (AMDGPUUsage, "Symbols").
_COUNTERS = {"v": ".amdgcn.next_free_vgpr", "s": ".amdgcn.next_free_sgpr"}
_LONGEST_FORWARD_CHAIN = 64


@dataclass
class Symbols:
    """`values` hold at the line being read. `pending` are the expressions that have no value there."""

    values: dict[str, int] = field(default_factory=lambda: dict.fromkeys(_COUNTERS.values(), 0))
    pending: dict[str, str] = field(default_factory=dict)

    def assign(self, name: str, expression: str) -> None:
        value = evaluate(expression, self.values)
        self.values.pop(name, None)
        self.pending.pop(name, None)
        if value is None:
            self.pending[name] = expression
        else:
            self.values[name] = value

    def count_registers(self, instruction: Instruction) -> None:
        for operand in instruction.operands:
            if operand.registers and (name := _COUNTERS.get(register_file(last := operand.registers[-1]))):
                self.values[name] = max(self.values.get(name, 0), int(last[1:]) + 1)

    def settle(self) -> None:
        """At the end of the file. A compiler defines a kernel's register counts behind its descriptor."""
        for _ in range(_LONGEST_FORWARD_CHAIN):
            waiting = len(self.pending)
            for name, expression in list(self.pending.items()):
                self.assign(name, expression)
            if len(self.pending) == waiting:
                return

    def words_behind(self, text: str) -> set[str]:
        """The words of the text, and of the pending expressions that it draws on."""
        found: set[str] = set()
        words: Iterable[str] = WORD.findall(text)
        while new := set(words) - found:
            found |= new
            words = [word for name in new for word in WORD.findall(self.pending.get(name, ""))]
        return found
