"""Asks the real llc whether AMDGPU assembly lacks wait states or waits. No hazard rule lives here.

Whatever llc's two passes would add to the code is a complaint. They know nothing of values or memory
order, and they sometimes object to correct code, so a rewrite is compared with its original.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile

from shadowfill.toolchain.lifting import NUMBER, CannotJudge, Lifted, ParsedInstruction, lift

__all__ = ["CannotJudge", "Complaint", "complaints", "new_complaints"]


@dataclass(frozen=True)
class Complaint:
    """llc `wants` an instruction added `at` another."""

    wants: str
    at: ParsedInstruction

    def __str__(self) -> str:
        return f"{self.at.label}+{self.at.offset}: llc wants `{self.wants}` at `{self.at.text}`"


def new_complaints(before_text: str, after_text: str, cpu: str) -> list[str]:
    """Complaints about the rewrite beyond those about the original, whose registers and order may differ."""
    after = complaints(after_text, cpu)
    known = Counter(map(_gist, complaints(before_text, cpu) if after else ()))
    new = []
    for complaint in after:
        known[_gist(complaint)] -= 1
        if known[_gist(complaint)] < 0:
            new.append(str(complaint))
    return new


def complaints(text: str, cpu: str) -> list[Complaint]:
    lifted = lift(text, cpu)
    return [*_added_by(lifted, "post-RA-hazard-rec"), *_added_by(lifted, "si-insert-waitcnts")]


def _gist(complaint: Complaint) -> tuple[str, str, str]:
    return complaint.at.function, complaint.wants, complaint.at.opcode


def _added_by(lifted: Lifted, llc_pass: str) -> Iterator[Complaint]:
    for index, line, is_new in _instructions(lifted.through(f"-run-pass={llc_pass}")):
        at = lifted.statements[index]
        if wait := re.match(r"S_WAITCNT (-?\d+)", line):
            # llc folds a wait into the first of its neighbours, which may then seem tightened.
            later = () if is_new else lifted.statements[index:]
            present = takewhile(lambda statement: statement.opcode.startswith("S_WAITCNT"), later)
            has = [_counts(-1), *(_counts(int(statement.operands[0][1])) for statement in present)]
            wanted = _counts(int(wait[1])).items()
            tighter = [f"{name}({count})" for name, count in wanted if all(count < old[name] for old in has)]
            if tighter:
                yield Complaint(f"s_waitcnt {' '.join(tighter)}", at)
        elif is_new:
            yield Complaint(line.lower(), at)


def _instructions(mir: str) -> Iterator[tuple[int, str, bool]]:
    """Each instruction and whether it is new. A new one goes by the next in its block, or else the last."""
    index = 0
    for body in re.findall(r"^body: +\|\n(.*?)^\.\.\.", mir, re.M | re.S):
        added: list[str] = []
        for line in [*map(str.strip, body.splitlines()), "bb.end"]:
            number = NUMBER.search(line)
            if number or line.startswith("bb."):
                index = int(number[1]) - 1 if number else index
                yield from ((index, new, True) for new in added)
                added = []
                if number:
                    yield index, line[: number.start()], False
            elif line and not line.startswith(("successors", "liveins", ";")):
                added.append(line)


def _counts(immediate: int) -> dict[str, int]:
    vmcnt = immediate & 15 | (immediate >> 14 & 3) << 4
    return {"vmcnt": vmcnt, "expcnt": immediate >> 4 & 7, "lgkmcnt": immediate >> 8 & 15}
