"""Runs a function to its end, and compares the runs of two texts."""

from dataclasses import dataclass
from itertools import cycle

from shadowfill.benchmarks.emulator.memory import Memory, Record
from shadowfill.benchmarks.emulator.registers import Registers
from shadowfill.ir.amdgpu.reader import read_program
from shadowfill.ir.program import Function
from shadowfill.targets.amdgpu.effects import Effects, Trait
from shadowfill.targets.amdgpu.machine import Machine

_TESTED = {"scc": ("scc",), "vcc": ("vcc_lo", "vcc_hi"), "exe": ("exec_lo", "exec_hi")}
# From a few trips of a loop that counts by one, to a few of one that counts by tiles.
_LARGEST_ARGUMENTS = (5, 300, 12, 700, 150, 2000)
_INPUTS_TRIED, _INPUTS_KEPT, _MOST_TRIPS = 48, 6, 10


@dataclass(frozen=True)
class Opinion:
    """`difference` is empty if no run shows one. `lines` are those that the runs reached."""

    difference: str
    lines: frozenset[int]


class Judge:
    """Holds other texts against one kernel, on inputs that give it runs of different lengths."""

    def __init__(self, text: str, machine: Machine):
        self._machine = machine
        kernel = self._kernel(text)
        self._most_steps = _MOST_TRIPS * sum(map(len, kernel.blocks))
        runs: dict[int, tuple[tuple[int, int], Record]] = {}
        for inputs in zip(range(_INPUTS_TRIED), cycle(_LARGEST_ARGUMENTS)):
            if len(runs) < _INPUTS_KEPT and (record := kernel.run(*inputs, self._most_steps)):
                runs.setdefault(record.steps, (inputs, record))
        self._runs = [runs[steps] for steps in sorted(runs)]

    def opinion(self, text: str) -> Opinion:
        kernel = self._kernel(text)
        lines: frozenset[int] = frozenset()
        for inputs, expected in self._runs:
            record = kernel.run(*inputs, 3 * self._most_steps)
            if record is None:
                return Opinion("it does not end", lines)
            lines |= record.lines
            if (record.stores, record.contents) != (expected.stores, expected.contents):
                return Opinion("it stores something else", lines)
            if liberties := record.liberties - expected.liberties:
                return Opinion(min(f"it {liberty[0]}" for liberty in liberties), lines)
        return Opinion("", lines)

    def _kernel(self, text: str) -> "_Kernel":
        (function,) = read_program(text).functions
        return _Kernel(function, [[*map(self._machine.decode, one.instructions)] for one in function.blocks])


@dataclass(frozen=True)
class _Kernel:
    function: Function
    blocks: list[list[Effects]]

    def run(self, seed: int, largest: int, most_steps: int) -> Record | None:
        """None if it takes more steps."""
        record, registers = Record(), Registers(seed, largest)
        memory = Memory(registers, record)
        index = 0
        while index < len(self.blocks):
            following = index + 1
            for effects in self.blocks[index]:
                record.lines.add(effects.instruction.line)
                memory.note_haste(effects)
                if effects.opcode == "s_endpgm":
                    following = len(self.blocks)
                elif Trait.BRANCH not in effects.traits:
                    _execute(effects, registers, memory)
                elif _is_taken(effects.opcode, registers):
                    following = self.function.blocks[index].successors[0]
            record.steps += len(self.blocks[index])
            if record.steps > most_steps:
                return None
            index = following
        record.contents = memory.contents()
        return record


def _is_taken(opcode: str, registers: Registers) -> bool:
    if opcode == "s_branch":
        return True
    test = opcode.removeprefix("s_cbranch_")
    return bool(registers.number(_TESTED[test[:3]])) == test.endswith(("1", "nz"))


def _execute(effects: Effects, registers: Registers, memory: Memory) -> None:
    if Trait.WAITCNT in effects.traits:
        for counter, count in effects.instruction.modifiers.items():
            if isinstance(count, int):
                memory.wait(counter, count)
    elif Trait.BARRIER in effects.traits:
        memory.barrier()
    elif not effects.traits.isdisjoint((Trait.SMEM, Trait.DS, Trait.VMEM)):
        memory.perform(effects)
    elif effects.writes:
        registers.compute(effects)
