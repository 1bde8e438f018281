"""One MIR instruction, from text and back."""

import re

from shadowfill.ir.errors import InputError
from shadowfill.ir.mir.code import MemoryOperand, MirInstruction, MirOperand

_STRING = r'"(?:[^"\\]|\\.)*"'
_COMMENT = re.compile(rf"({_STRING})|/\*.*?\*/|;.*")
_NESTING = re.compile(rf"{_STRING}|[(<\[{{]|[)>\]}}]|,|::|=")
_REGISTER_FLAG = "implicit-def|implicit|def|dead|killed|undef|internal|early-clobber|debug-use|renamable"
_NOT_A_REGISTER = r"(?:bb|stack|fixed-stack|const|jump-table|ir|ir-block|subreg)\."
_REGISTER = re.compile(
    rf"(?P<flags>(?:(?:{_REGISTER_FLAG})\s+)*)(?P<name>\$\w+|_|%(?!{_NOT_A_REGISTER})[\w-]+)"
    r"(?:\.(?P<sub>\w+))?(?:\s*:\s*(?P<class>\w+))?"
    r"(?:\s*\(tied-def\s+(?P<tied>\d+)\))?(?:\s*\((?P<type>[^()]+)\))?"
)
_INSTRUCTION_FLAG = (
    "frame-setup|frame-destroy|nnan|ninf|nsz|arcp|contract|afn|reassoc|nuw|nsw|nusw|exact|nofpexcept|nomerge"
    "|unpredictable|noconvergent|nneg|disjoint|samesign|inbounds"
)
_OPCODE = re.compile(rf"((?:(?:{_INSTRUCTION_FLAG})\s+)*)([A-Za-z_]\w*)(?:\s+(.*))?")
_TRAILER = re.compile(
    r"(?:(?:pre|post)-instr-symbol|heap-alloc-marker|pcsections|mmra|cfi-type|deactivation-symbol"
    r"|debug-instr-number|debug-location)\s"
)
_ACCESS = re.compile(
    r"\((?P<before>.*?)\b(?P<kind>load store|load|store)\b(?P<order>(?:\s+(?:syncscope\(.*?\)|[a-z_]+))*?)\s+"
    r"(?:\((?P<type>[^()]*)\)|(?P<bytes>\d+)|unknown-size)"
    rf"(?:\s+(?:from|into|on)\s+(?P<base>`[^`]*`|(?:{_STRING}|[^\s,)])+)(?:\s+(?P<offset>[+-]\s*\d+))?)?"
)


def without_comments(line: str) -> str:
    return _COMMENT.sub(lambda match: match[1] or "", line).strip()


def split_outside_brackets(text: str, separator: str) -> list[str]:
    parts, start, depth = [], 0, 0
    for token in _NESTING.finditer(text):
        if token[0] == separator and depth == 0:
            parts.append(text[start : token.start()].strip())
            start = token.end()
        depth += (token[0] in "(<[{") - (token[0] in ")>]}")
    if depth:
        raise InputError(f"brackets do not match in `{text}`")
    return [*parts, text[start:].strip()] if parts or text.strip() else []


def parse_instruction(text: str, line: int = 0, in_bundle: bool = False) -> MirInstruction:
    """`text` is one instruction, without comments or the braces of a bundle."""
    code, *accesses = split_outside_brackets(text, "::")
    *results, call = split_outside_brackets(code, "=") or [""]
    match = _OPCODE.fullmatch(call)
    if not match or len(results) > 1:
        raise InputError(f"`{text}` is not a MIR instruction")
    defs = [parse_operand(part, is_result=True) for side in results for part in _listed(side)]
    rest = _listed(match[3] or "")
    return MirInstruction(
        opcode=match[2],
        operands=(*defs, *(parse_operand(part) for part in rest if not _TRAILER.match(part))),
        flags=tuple(match[1].split()),
        memory=tuple(_parse_access(part) for side in accesses for part in _listed(side)),
        trailers=tuple(part for part in rest if _TRAILER.match(part)),
        in_bundle=in_bundle,
        text=text,
        line=line,
    )


def _listed(text: str) -> list[str]:
    return [part for part in split_outside_brackets(text, ",") if part]


def parse_operand(text: str, is_result: bool = False) -> MirOperand:
    if match := _REGISTER.fullmatch(text):
        flags = tuple(match["flags"].split())
        name = "$noreg" if match["name"] == "_" else match["name"]
        return MirOperand(
            text=name,
            register=name,
            is_def=is_result or "def" in flags or "implicit-def" in flags,
            flags=flags,
            subregister=match["sub"],
            register_class=match["class"],
            type=match["type"],
            tied_to=int(match["tied"]) if match["tied"] else None,
        )
    if is_result:
        raise InputError(f"`{text}` stands left of the `=` but is not a register")
    if text.startswith("%bb.") and not re.fullmatch(r"%bb\.\d{1,9}(\..*)?", text):
        raise InputError(f"`{text}` does not name a block")
    return MirOperand(text, immediate=int(text) if re.fullmatch(r"-?\d{1,40}", text) else None)


def _parse_access(text: str) -> MemoryOperand:
    match = _ACCESS.match(text)
    if not match:
        raise InputError(f"`{text}` is not a memory operand")
    space = re.search(r", addrspace (\d+)", text)
    return MemoryOperand(
        text=text,
        loads="load" in match["kind"],
        stores="store" in match["kind"],
        size=int(match["bytes"]) if match["bytes"] else _size_of(match["type"] or ""),
        base=None if match["base"] == "unknown-address" else match["base"],
        offset=int(match["offset"].replace(" ", "")) if match["offset"] else 0,
        address_space=int(space[1]) if space else 0,
        is_ordered="volatile" in match["before"].split() or bool(match["order"]),
        is_invariant="invariant" in match["before"].split(),
    )


def _size_of(type_: str) -> int | None:
    """In bytes. That of a pointer or a scalable vector is not in the text."""
    match = re.fullmatch(r"(?:<(\d+) x )?[sif](\d+)>?", type_)
    return -(-int(match[1] or 1) * int(match[2]) // 8) if match else None


def format_operand(operand: MirOperand) -> str:
    parts = [
        *(f"{flag} " for flag in operand.flags),
        operand.text,
        f".{operand.subregister}" if operand.subregister else "",
        f":{operand.register_class}" if operand.register_class else "",
        f"(tied-def {operand.tied_to})" if operand.tied_to is not None else "",
        f"({operand.type})" if operand.type else "",
    ]
    return "".join(parts)


def format_instruction(instruction: MirInstruction) -> str:
    """From its parts, whatever its `text` says."""
    results: list[str] = []
    arguments: list[str] = []
    for operand in instruction.operands:
        is_result = operand.is_def and not {"def", "implicit-def"} & set(operand.flags)
        (results if is_result else arguments).append(format_operand(operand))
    words = [f"{', '.join(results)} ="] if results else []
    words += [*instruction.flags, instruction.opcode, ", ".join([*arguments, *instruction.trailers])]
    if instruction.memory:
        words += ["::", ", ".join(access.text for access in instruction.memory)]
    return " ".join(word for word in words if word)
