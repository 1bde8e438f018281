"""What two files must share, outside their instructions, for those to mean the same."""

import re
from collections.abc import Iterator, Sequence
from typing import TypeVar

from shadowfill.ir.errors import Finding, InputError
from shadowfill.ir.mir.code import MirFile, MirFunction
from shadowfill.ir.program import Function, Line, Program

# Whether these cover the registers that the code names is the lint's to judge.
_REGISTER_COUNTS = re.compile(r"\.amdhsa_(next_free_[vs]gpr|accum_offset|reserve_vcc)\b")
# The keys of the metadata by which the runtime passes arguments and sizes a launch.
_LAUNCH = re.compile(
    r"[\s-]*\.(offset|size|value_kind|symbol|max_flat_workgroup_size|wavefront_size|uses_dynamic_stack"
    r"|kernarg_segment_\w+|\w+_segment_fixed_size):"
)
_DATA = re.compile(
    r"\.(byte|short|hword|word|int|long|quad|octa|[248]byte|float|double|asci[iz]|string|zero|fill|space)\b"
)
_ASSIGNMENT = re.compile(r"(?:\.(?:set|equ|equiv)\s+([\w.$]+)\s*,|([\w.$]+)\s*=)")
_SECTION = re.compile(r"\.(section\s+\S+|text|data|bss|rodata)")
_TOOLS_ONLY = re.compile(r"\.(debug|AMDGPU\.|note|comment)")

_Function = TypeVar("_Function", Function, MirFunction)


def function_pairs(
    before: Program | MirFile, after: Program | MirFile, *functions: Sequence[_Function]
) -> list[tuple[_Function, _Function]]:
    """`functions` are those of each of the two files."""
    if before.cpu and after.cpu and before.cpu != after.cpu:
        line = after.cpu_line if isinstance(after, Program) else None
        raise InputError(
            f"it is for {after.cpu}, but {before.path} is for {before.cpu}", path=after.path, line=line
        )
    old, new = (sorted(side, key=lambda one: one.name) for side in functions)
    if [one.name for one in old] != [one.name for one in new]:
        theirs, ours = (", ".join(one.name or "code without a name" for one in side) for side in (old, new))
        raise InputError(f"it holds {ours}, but {before.path} holds {theirs}", path=after.path, line=1)
    return list(zip(old, new, strict=True))


def other_differences(before: Program, after: Program) -> list[Finding]:
    """The first difference in data, in symbols that code uses, or in how a kernel is launched."""
    old, new = list(_settings(before)), list(_settings(after))
    for index in range(max(len(old), len(new))):
        theirs, ours = (_words(side[index]) if side[index:] else "" for side in (old, new))
        if theirs != ours:
            line = new[index].number if ours else after.lines[-1].number
            message = f"only code is compared, but the original has `{theirs}` where this has `{ours}`"
            return [Finding("value", line, message.replace("``", "nothing"))]
    return []


def _words(line: Line) -> str:
    """A key of the metadata reads as a label."""
    return " ".join((line.text if _LAUNCH.match(line.text) else line.code).split())


def _settings(program: Program) -> Iterator[Line]:
    texts = (one.text for function in program.functions for one in function.instructions())
    used = {word for text in texts if not _ASSIGNMENT.match(text) for word in re.findall(r"[\w.$]+", text)}
    assignments = {
        line: match[1] or match[2] for line in program.lines if (match := _ASSIGNMENT.match(line.code))
    }
    uses_symbols = not used.isdisjoint(assignments.values())
    is_loaded = True
    for line in program.lines:
        if _SECTION.match(line.code):
            is_loaded = not _TOOLS_ONLY.search(line.code)
        elif line.code.startswith(".amdhsa_"):
            if not _REGISTER_COUNTS.match(line.code):
                yield line
        elif (
            _LAUNCH.match(line.text)
            or (is_loaded and _DATA.match(line.code))
            or (uses_symbols and line in assignments)
        ):
            yield line
