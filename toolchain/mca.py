"""Times loops of finished assembly with llvm-mca."""

import re
from collections.abc import Sequence

from shadowfill.toolchain import programs
from shadowfill.toolchain.llc import Llc

Code = tuple[str, ...]

_ITERATIONS = 100
_TARGET_FLAG = re.compile(r"--?(?:mtriple|mcpu|mattr)=.*")
# A hardware loop goes round without running its end, which llvm-mca refuses or gives 100 cycles.
_LOOP_END = re.compile(r"le(?:tp)?\s")
# Most models have no class for `it`, which the core folds into the instruction before it.
_IF_THEN = re.compile(r"it[te]{0,3}\s")


class Mca:
    """For the CPU that `llc` compiles for. No loop is timed twice."""

    def __init__(self, llc: Llc):
        self._command = [programs.find("llvm-mca"), *filter(_TARGET_FLAG.fullmatch, llc.flags)]
        self._seconds = llc.seconds
        self._known: dict[tuple[str, Code], float | None] = {}

    def cycles(self, loops: Sequence[tuple[str, Code]]) -> list[float | None]:
        """Of one pass in the steady state, or None if llvm-mca cannot time the loop.

        Each loop is its function's target features, and its instructions.
        """
        new = dict.fromkeys(loop for loop in loops if loop not in self._known)
        for features in dict.fromkeys(features for features, _ in new):
            self._time(features, [code for wanted, code in new if wanted == features])
        return [self._known[loop] for loop in loops]

    def _time(self, features: str, loops: Sequence[Code]) -> None:
        """The difference of two runs leaves out the cycles that fill and drain the pipeline."""
        try:
            runs = [
                self._totals(features, loops, iterations) for iterations in (_ITERATIONS, 2 * _ITERATIONS)
            ]
        except programs.ToolError:
            runs = [[], []]
        if len(runs[0]) == len(runs[1]) == len(loops):
            for code, short, long in zip(loops, *runs, strict=True):
                self._known[features, code] = (long - short) / _ITERATIONS if short and long else None
        elif len(loops) == 1:
            self._known[features, loops[0]] = None
        else:
            for code in loops:
                self._time(features, [code])

    def _totals(self, features: str, loops: Sequence[Code], iterations: int) -> list[int | None]:
        """None for a loop of which llvm-mca left an instruction out."""
        bodies = [[line for line in code if not _LOOP_END.match(line)] for code in loops]
        text = "".join("\n".join(["# LLVM-MCA-BEGIN", *body, "# LLVM-MCA-END\n"]) for body in bodies)
        flags = [f"-iterations={iterations}", "-skip-unsupported-instructions=lack-sched"]
        flags += ["-instruction-info=0", "-resource-pressure=0", *[f"-mattr={features}"] * bool(features)]
        report = programs.run([*self._command, *flags], text, self._seconds).stdout
        found = re.findall(r"^Instructions: +(\d+)\nTotal Cycles: +(\d+)", report, re.M)
        needed = (iterations * sum(not _IF_THEN.match(line) for line in body) for body in bodies)
        return [
            int(total) if int(ran) >= least else None
            for (ran, total), least in zip(found, needed, strict=False)
        ]
