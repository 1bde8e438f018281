"""Stops llc where its pipeliner would run, and has it finish the code from there."""

import re
from collections.abc import Sequence
from contextlib import suppress

from shadowfill.ir.mir.code import MirBlock, MirFile
from shadowfill.ir.mir.writer import write_mir
from shadowfill.targets.cpu.loops import CYCLE_MARK
from shadowfill.targets.cpu.table import Family
from shadowfill.toolchain.listing import DUMP_FLAG, Listing
from shadowfill.toolchain.llc import Llc, why_failed
from shadowfill.toolchain.programs import ToolError

_CYCLE_MARK = re.compile(r"^\.Lshadowfill_\d+_\d+_cycle_(\d+):", re.M)
_ORDER_MARK = re.compile(r"^\.Lshadowfill_\d+_\d+_cycle_\d+_\d+:.*\n", re.M)
_DOUBLED_BRANCH = re.compile(r"^( +(?:t2Bcc|tBcc|Bcc|t2LoopEnd) .*\n)\1", re.M)
_COMMENT = re.compile(r"(?:^|\s)(?://|@|;)(?: .*|$)", re.M)
_LOCAL_LABEL = re.compile(r"(?<![\w.])\.?L(?:BB|tmp|CPI|JTI|PC)\w+")
_FINISH = ("-start-after=pipeliner", "-verify-machineinstrs")
_NO_PIPELINER = "-enable-pipeliner=false"


def stop_at_pipeliner(llc: Llc, ir: str, path: str) -> str:
    """llc cannot read `!mmra` back; without it, atomics are only more strictly ordered."""
    return re.sub(r", mmra !\d+", "", llc.read(ir, path, "-stop-before=pipeliner"))


def run_pipeliner(llc: Llc, file: MirFile, spared: Sequence[MirBlock]) -> str:
    """LLVM's pipeliner passes a loop by that has its conditional branch twice."""
    code = ((e for e in block.instructions if e.opcode != "PHI") for block in spared)
    branches = [next(e for e in each if any(o.block is not None for o in e.operands)) for each in code]
    mir = write_mir(file, {each: (each, each) for each in branches})
    done = llc.run(mir, "-start-before=pipeliner", "-stop-after=pipeliner", mir=True).stdout
    return _DOUBLED_BRANCH.sub(r"\1", done)


def finish(llc: Llc, mir: str) -> str:
    """Raises ToolError unless LLVM's verifier accepts the code after every pass."""
    return llc.run(mir, *_FINISH, *llc.finishing_flags, mir=True).stdout


def finish_listed(llc: Llc, mir: str, family: Family) -> Listing:
    return _listed(llc, mir, True, family, *_FINISH)


def _listed(llc: Llc, text: str, mir: bool, family: Family, *flags: str) -> Listing:
    done = llc.run(text, *flags, *llc.finishing_flags, DUMP_FLAG[family], mir=mir)
    return Listing(done.stdout, done.stderr)


def compile_default(llc: Llc, text: str, mir: bool, family: Family) -> Listing:
    """What plain `llc -O3` writes. On ARM that runs LLVM's pipeliner, if the CPU asks for it."""
    is_past_it = mir and (CYCLE_MARK in text or "-start-after=pipeliner" in text)
    if family == "arm" and not is_past_it:
        with suppress(ToolError):  # the pipeliner crashes on some loops
            return _listed(llc, text, mir, family, *["-start-before=pipeliner"] * mir)
    return _listed(llc, text, mir, family, "-start-after=pipeliner" if mir else _NO_PIPELINER)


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


def with_cycle_comments(assembly: str, family: Family) -> str:
    """The labels that parted a kernel's cycles have done their work."""
    comment = "//" if family == "aarch64" else "@"
    return _CYCLE_MARK.sub(rf"\t{comment} cycle \1", _ORDER_MARK.sub("", assembly))
