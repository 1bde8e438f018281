"""Runs LLVM's MachinePipeliner on one loop, and reads what it decided."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from shadowfill.ir.mir.code import MirInstruction
from shadowfill.ir.mir.reader import read_mir
from shadowfill.ir.mir.writer import write_mir
from shadowfill.ir.problem import Schedule
from shadowfill.targets.cpu.loops import MirLoop, Skipped
from shadowfill.toolchain.cpu_source import CpuSource
from shadowfill.toolchain.programs import ToolError

# The limits on II and stages are lifted. With the copy-to-PHI edges, most loops fail at any II.
TUNED = (
    "-pipeliner-max-mii=-1",
    "-pipeliner-max-stages=-1",
    "-pipeliner-ii-search-range=200",
    "-pipeliner-enable-copytophi=0",
)
DETECTOR = "-pipeliner-register-pressure"
OFF = "-enable-pipeliner=false"
REMARKS = "-pass-remarks-analysis=pipeliner"

_ANNOTATION = re.compile(r"Stage-(\d+)_Cycle-(-?\d+)")
_REFUSALS = {
    "too large": "the MII is above its limit",
    "Unable to find": "it finds no schedule",
    "no overlapped": "its schedule has one stage",
    "Too many stages": "its schedule has too many stages",
    "Invalid Minimal": "it finds an MII of 0",
}


@dataclass(frozen=True)
class Decision:
    """The schedule that the pipeliner goes on to expand, with the branch last, or else its `refusal`."""

    schedule: Schedule | None
    refusal: str = ""


class Pipeliner:
    """`loop` keeps its copies, as the pipeliner does. Raises ToolError if llc crashes or hangs.

    Remarks do not say which loop they speak of. So where a file has several, llc starts from MIR in which
    the others have a second conditional branch, which changes nothing but makes the pipeliner pass them by.
    """

    def __init__(self, source: CpuSource, loop: MirLoop | Skipped):
        self.llc, self.loop = source.llc, loop
        blocks = (block for function in source.file.functions for block in function.blocks)
        others = [block for block in blocks if block.number in block.successors and block is not loop.block]
        branches = [next(filter(_is_branch, block.instructions), None) for block in others]
        doubled = {
            each: (each.text.replace("killed ", ""), each)
            for each in branches
            if each and not each.opcode.startswith("t2LoopEnd")
        }
        self.is_mir = source.is_mir or bool(doubled)
        self.text = write_mir(source.file, doubled) if self.is_mir else source.text

    def _run(self, *flags: str) -> tuple[str, str]:
        start = ["-start-before=pipeliner"] * self.is_mir
        done = self.llc.run(self.text, *start, *flags, mir=self.is_mir)
        return done.stdout, done.stderr

    def mii(self) -> int | None:
        """It is printed only when a loop is refused for it."""
        _, remarks = self._run("-stop-after=pipeliner", REMARKS, "-pipeliner-max-mii=0", "-window-sched=off")
        found = re.search(r"too large: (\d+)", remarks)
        return int(found[1]) if found else None

    def decide(self, flags: Sequence[str]) -> Decision:
        mir, remarks = self._run("-stop-after=pipeliner", "-pipeliner-annotate-for-testing", REMARKS, *flags)
        found = re.search(r"Initiation Interval: (\d+), MaxStageCount", remarks)
        block = read_mir(mir).function(self.loop.function.name).block(self._place()) if found else None
        marks = [(each, _ANNOTATION.search(each.text)) for each in block.instructions] if block else []
        if not found or not any(mark for _, mark in marks):
            why = (reason for words, reason in _REFUSALS.items() if words in remarks)
            return Decision(None, next(why, "it does not take this loop or CPU"))
        ii, first = int(found[1]), min(int(mark[2]) for _, mark in marks if mark)
        times = [int(m[1]) * ii + int(m[2]) - first for each, m in marks if m and each.opcode != "PHI"]
        if isinstance(self.loop, Skipped) or len(times) != len(self.loop.body) - 1:
            return Decision(None, "its schedule does not cover each instruction once")
        return Decision(Schedule(ii, (*times, ii - 1)))

    def assembly(self, flags: Sequence[str]) -> str:
        """Checked by LLVM's verifier: after each pass if the plain code bears that, else after this one."""
        if self._verified_plain:
            return self._verified_plain if OFF in flags else self._run("-verify-machineinstrs", *flags)[0]
        self.mir(flags)
        return self._run(*flags)[0]

    @cached_property
    def _verified_plain(self) -> str | None:
        try:
            return self._run("-verify-machineinstrs", OFF)[0]
        except ToolError as error:
            if "Bad machine code" not in error.stderr:
                raise
            return None

    def mir(self, flags: Sequence[str]) -> str:
        """Right behind the pass, and checked by LLVM's verifier."""
        return self._run("-stop-after=pipeliner", "-verify-machineinstrs", *flags)[0]

    def _place(self) -> int:
        """Reading MIR numbers the blocks in order."""
        return self.loop.function.blocks.index(self.loop.block) if self.is_mir else self.loop.block.number


def _is_branch(each: MirInstruction) -> bool:
    return each.opcode != "PHI" and any(operand.block is not None for operand in each.operands)
