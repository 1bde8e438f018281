"""What two files must share, outside their instructions, for those to mean the same."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import zip_longest
from typing import TypeVar

from shadowfill.ir.amdgpu.addresses import ALIGNMENT
from shadowfill.ir.amdgpu.lines import label_names
from shadowfill.ir.amdgpu.reader import UNLOADED
from shadowfill.ir.errors import Finding, InputError
from shadowfill.ir.mir.code import MirFile, MirFunction
from shadowfill.ir.program import Function, Program
from shadowfill.oracle.checker.allocation import COUNTS

# Their values are judged by `allocation`, and by the lint.
_REGISTER_COUNTS = re.compile(r"\.amdhsa_(next_free_[vs]gpr|accum_offset|reserve_vcc)\b")
# The keys of the metadata that only report on the code. The runtime launches by the descriptor's counts.
_REPORTS = re.compile(r"\.([vas]gpr_count|[vs]gpr_spill_count)\s*:\s*\w+")
# These make nothing that a wave runs or reads.
_FOR_TOOLS = re.compile(r"\.(loc|file|cfi_\w+|ident|size|addrsig\w*)\b", re.I)
_ASSIGNMENT = re.compile(r"(?:\.(?:set|equ|equiv)\s+([\w.$]+)\s*,|([\w.$]+)\s*=)", re.I)
_SECTION = re.compile(
    r"\.(?:(?:push)?section\s+\"?([^\s,\"]+)|(text|data|bss|rodata|popsection|previous)\b)", re.I
)
_METADATA = re.compile(r"\.(end_)?(amdgpu_(pal_)?metadata|amd_kernel_code_t)$")
_SOURCE_FILE = re.compile(r"\.(file|loc)\s+(\d+)", re.I)
_WORD = re.compile(r"[\w.$]+")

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
    """The first difference in anything but code: all must be the same that is not known to be harmless."""
    nothing = (after.lines[-1].number, "")
    for (_, theirs), (line, ours) in zip_longest(_settings(before), _settings(after), fillvalue=nothing):
        if theirs != ours:
            message = f"only code is compared, but the original has `{theirs}` where this has `{ours}`"
            return [Finding("value", line, message.replace("``", "nothing"))]
    unnamed = _unnamed_files(before)
    return [
        Finding("encoding", line, f"it does not assemble: no `.file {number}` stands before this `.loc`")
        for number, line in _unnamed_files(after).items()
        if number not in unnamed
    ][:1]


def _unnamed_files(program: Program) -> dict[str, int]:
    """The numbers of source files that are used before they are given, each with its line."""
    first: dict[str, tuple[str, int]] = {}
    for line in program.lines:
        if match := _SOURCE_FILE.match(line.code):
            first.setdefault(match[2], (match[1].lower(), line.number))
    return {number: line for number, (directive, line) in first.items() if directive == "loc"}


@lru_cache(2)
def _settings(program: Program) -> list[tuple[int, str]]:
    """Without the symbols and labels that nothing draws on."""
    found = list(_statements(program))
    code = {one.text for function in program.functions for one in function.instructions()}
    definitions: dict[str, list[str]] = {}
    for _, text, name in found:
        definitions.setdefault(name, []).append(text)
    used = {"", "."}
    texts = [
        *definitions.get("", ()),
        *definitions.get(".", ()),
        " ".join(one for one in code if not (_may_assign(one) and _ASSIGNMENT.match(one))),
    ]
    while words := {word for text in texts for word in _WORD.findall(text)} - used:
        used |= words
        texts = [text for word in words for text in definitions.get(word, ())]
    return [(number, " ".join(text.split())) for number, text, name in found if name in used]


def _may_assign(code: str) -> bool:
    return code.startswith(".") or "=" in code


def _statements(program: Program) -> Iterator[tuple[int, str, str]]:
    """Each with its line, and with the name that it defines, if any."""
    functions = {one.line for function in program.functions for one in function.instructions()}
    in_blocks = {name for function in program.functions for block in function.blocks for name in block.labels}
    kernels = sum(line.code.startswith(".amdhsa_kernel") for line in program.lines)
    is_counted = kernels == sum(one.descriptor.keys() >= {*COUNTS} for one in program.functions)
    is_loaded, is_metadata, section, stated = True, False, ".text", ".text"
    for line in program.lines:
        if not (is_metadata or line.labels or _may_assign(line.code)):
            continue
        if match := _METADATA.match(line.code):
            is_metadata = not match[1]
        elif is_metadata:  # its keys read as labels
            if text := _REPORTS.sub(r".\1", line.labels + " " + line.code).strip():
                yield line.number, text, ""
            continue
        found = [(f"{name}:", name) for name in label_names(line) if is_loaded and name not in in_blocks]
        if match := _SECTION.match(line.code):
            is_loaded, section = not UNLOADED.match(match[1] or ""), line.code
        elif match := _ASSIGNMENT.match(line.code):
            yield line.number, line.code, match[1] or match[2]
        elif line.code.startswith(".") and (is_loaded or line.code.startswith((".amdhsa", ".amdgcn"))):
            is_padding = line.number in functions and ALIGNMENT.match(line.code)
            if not (
                is_padding
                or _FOR_TOOLS.match(line.code)
                or (is_counted and _REGISTER_COUNTS.match(line.code))
            ):
                found += [(section, "")] * (section != stated) + [(line.code, "")]
                stated = section
        yield from ((line.number, text, name) for text, name in found)
