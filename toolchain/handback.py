"""Stops llc where its pipeliner would run, and has it finish the code from there."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from shadowfill.targets.cpu.table import Family
from shadowfill.toolchain.llc import Llc, why_failed
from shadowfill.toolchain.programs import ToolError

_BLOCK = re.compile(r"^(?=\.?LBB\d+_\d+:|(?://|@|;) %bb\.\d+:|\.?Lfunc_end)", re.M)
_CYCLE_MARK = re.compile(r"^\.Lshadowfill_\d+_\d+_cycle_(\d+):", re.M)
_COMMENT = re.compile(r"(?:^|\s)(?://|@|;)(?: .*|$)", re.M)
_LOCAL_LABEL = re.compile(r"(?<![\w.])\.?L(?:BB|tmp|CPI|JTI|PC)\w+")
_NO_PIPELINER = "-enable-pipeliner=false"


@dataclass(frozen=True)
class FinishedLoop:
    """An innermost loop of llc's assembly, as its comments mark it."""

    text: str

    @property
    def spills(self) -> int:
        """Spills and reloads."""
        return len(re.findall(r"-byte (?:Folded )?(?:Spill|Reload)\b", self.text))

    @property
    def instructions(self) -> int:
        return len(re.findall(r"^\t[a-z]", self.text, re.M))


def stop_at_pipeliner(llc: Llc, ir: str, path: str) -> str:
    """llc cannot read `!mmra` back; without it, atomics are only more strictly ordered."""
    return re.sub(r", mmra !\d+", "", llc.read(ir, path, "-stop-before=pipeliner"))


def finish(llc: Llc, mir: str) -> str:
    """Raises ToolError unless LLVM's verifier accepts the code after every pass."""
    flags = ("-start-after=pipeliner", "-verify-machineinstrs", *llc.finishing_flags)
    return llc.run(mir, *flags, mir=True).stdout


def compile_plain(llc: Llc, text: str, path: str, mir: bool) -> str:
    """Assembly in which no loop is pipelined."""
    start = "-start-after=pipeliner" if mir else _NO_PIPELINER
    return llc.read(text, path, start, *llc.finishing_flags, mir=mir)


def lost_in_mir(llc: Llc, mir: str, plain: str) -> str | None:
    """Why llc cannot go on from this MIR as it would have from the IR that gave `plain`, if it cannot.

    MIR as text leaves some of a function's state out, such as its exception tables and ARM's area for
    variadic arguments, and llc then writes wrong code without a word.
    """
    try:
        again = finish(llc, mir)
    except ToolError as error:
        return f"llc cannot go on from its own MIR of this file: {why_failed(error)}"
    ours, theirs = _statements(again), _statements(plain)
    if ours == theirs:
        return None
    same = next((n for n, (a, b) in enumerate(zip(ours, theirs, strict=False)) if a != b), len(theirs))
    labels = [line[:-1] for line in theirs[:same] if re.fullmatch(r"(?!\.L|GCC_|<)\S+:", line)]
    where = f"`{labels[-1]}`" if labels else "this file"
    return f"llc's MIR loses part of {where}; move the loop's function to a file of its own"


def _statements(assembly: str) -> Sequence[str]:
    """Local labels are numbered as they appear, since reading MIR renumbers the blocks."""
    numbers: dict[str, int] = {}
    code = _LOCAL_LABEL.sub(
        lambda m: f"<{numbers.setdefault(m[0], len(numbers))}>", _COMMENT.sub("", assembly)
    )
    return [line.strip() for line in code.splitlines() if line.strip()]


def finished_loops(assembly: str) -> list[FinishedLoop]:
    blocks = defaultdict(list)
    innermost = []
    function = 0
    for block in _BLOCK.split(assembly):
        function += block.startswith((".Lfunc_end", "Lfunc_end"))
        if member := re.search(r"in Loop: Header=BB\d+_(\d+)", block):
            blocks[function, member[1]].append(block)
        elif "This Inner Loop Header" in block:
            innermost.append((function, re.findall(r"(\d+):", block)[0]))
            blocks[innermost[-1]].append(block)
    return [FinishedLoop("".join(blocks[header])) for header in innermost]


def with_cycle_comments(assembly: str, family: Family) -> str:
    """The labels that parted a kernel's cycles have done their work."""
    comment = "//" if family == "aarch64" else "@"
    return _CYCLE_MARK.sub(rf"\t{comment} cycle \1", assembly)
