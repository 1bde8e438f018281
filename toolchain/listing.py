"""Finds the loops of MIR again in the assembly that llc makes of them."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from shadowfill.targets.cpu.table import Family

_BLOCK = re.compile(r"^(?=\.?LBB\d+_\d+:|(?://|@|;) %bb\.\d+:|\.?Lfunc_end|.*-- Begin function )", re.M)
_NUMBER = re.compile(r"(?:\.?LBB\d+_|\S+ %bb\.)(\d+):")
_INSTRUCTION = re.compile(r"^\t([a-z].*?)(?:\s+(?://|@|;) .*)?$", re.M)
_TARGET = re.compile(r"LBB\d+_(\d+)")
_DUMPED = re.compile(
    r'^# Machine code for function (.*?): \w|^bb\.(\d+)(?:\.([^\s:(]+)| \(%ir-block\.("[^"]*"|[^\s,)]+))',
    re.M,
)
# The last passes that number blocks.
DUMP_FLAG: Mapping[Family, str] = {
    "arm": "-print-after=arm-low-overhead-loops",
    "aarch64": "-print-after=branch-relaxation",
}


@dataclass(frozen=True)
class FinishedLoop:
    """An innermost loop of llc's assembly, as its comments mark it. `blocks` are in layout order."""

    function: str
    blocks: Mapping[int, str]

    @property
    def text(self) -> str:
        return "".join(self.blocks.values())

    @property
    def spills(self) -> int:
        """Spills and reloads."""
        return len(re.findall(r"-byte (?:Folded )?(?:Spill|Reload)\b", self.text))

    @property
    def code(self) -> tuple[str, ...]:
        """The instructions in the order in which they run, if the blocks form one path."""
        layout, code, following = list(self.blocks), {}, {}
        for number, below in zip(layout, [*layout[1:], layout[0]], strict=True):
            lines = _INSTRUCTION.findall(self.blocks[number])
            targets = ((at, int(n)) for at, line in enumerate(lines) for n in _TARGET.findall(line))
            # What stands below a branch to a block of the loop runs only on the way out.
            end, following[number] = next((it for it in targets if it[1] in self.blocks), (len(lines), below))
            code[number] = lines[: end + 1]
        path = layout[:1]
        for _ in layout[1:]:
            path.append(following[path[-1]])
        if set(path) != set(layout):
            return tuple(_INSTRUCTION.findall(self.text))
        return tuple(line for number in path for line in code[number])


def finished_loops(assembly: str) -> list[FinishedLoop]:
    blocks: dict[tuple[str, int], dict[int, str]] = defaultdict(dict)
    innermost = []
    function = ""
    for block in _BLOCK.split(assembly):
        if begin := re.match(r".*-- Begin function (.*)", block):
            function = begin[1]
        elif not (number := _NUMBER.match(block)):
            continue
        elif member := re.search(r"in Loop: Header=BB\d+_(\d+)", block):
            blocks[function, int(member[1])][int(number[1])] = block
        elif "This Inner Loop Header" in block:
            innermost.append((function, int(number[1])))
            blocks[innermost[-1]][int(number[1])] = block
    return [FinishedLoop(function, blocks[function, header]) for function, header in innermost]


class Listing:
    """`dump` is what llc printed for DUMP_FLAG. It says from which IR block each final block comes."""

    def __init__(self, assembly: str, dump: str):
        self.assembly = assembly
        self._loops: dict[str, list[FinishedLoop]] = defaultdict(list)
        for loop in finished_loops(assembly):
            self._loops[loop.function].append(loop)
        self._origins: dict[tuple[str, int], str] = {}
        function = ""
        for name, number, named, numbered in _DUMPED.findall(dump):
            function = name.removeprefix("\x01") or function
            if number:
                self._origins[function, int(number)] = named or numbered

    def loop(self, function: str, ir_block: str | None) -> FinishedLoop | None:
        """None unless it is certain which loop that is."""
        function = function.removeprefix("\x01")
        loops: Sequence[FinishedLoop] = self._loops[function]
        if ir_block is not None:
            loops = [
                each
                for each in loops
                if any(self._origins.get((function, n)) == ir_block for n in each.blocks)
            ]
        return loops[0] if len(loops) == 1 else None
