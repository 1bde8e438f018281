"""The syntax of one AMDGPU instruction: mnemonic, operands and modifiers."""

import re
from collections.abc import Mapping
from functools import lru_cache

from shadowfill.ir.errors import InputError
from shadowfill.ir.instruction import Instruction, Modifier, Operand, Register

_FILE_SIZES = {"v": 256, "a": 256, "s": 102, "ttmp": 16}
_PAIRS = ("vcc", "exec", "flat_scratch", "xnack_mask")
_SPECIAL: dict[str, tuple[Register, ...]] = {
    **{pair: (f"{pair}_lo", f"{pair}_hi") for pair in _PAIRS},
    **{f"{pair}_{half}": (f"{pair}_{half}",) for pair in _PAIRS for half in ("lo", "hi")},
    **{f"{prefix}{pair}z": (f"{pair}_lo", f"{pair}_hi") for pair in _PAIRS[:2] for prefix in ("", "src_")},
    "m0": ("m0",),
    "scc": ("scc",),
    "src_scc": ("scc",),
}
_FLAGS = frozenset(
    {"clamp", "high", "glc", "slc", "scc", "sc0", "sc1", "nt", "lds", "gds", "offen", "idxen", "tfe"}
    | {"row_mirror", "row_half_mirror", "unorm", "da", "a16", "d16", "lwe", "r128"}
)

_MNEMONIC = re.compile(r"([A-Za-z_]\w*)(?:\s+(.*))?", re.S)
_REGISTERS = re.compile(r"(v|acc|a|s|ttmp)(?:(\d+)|\[(\d+)(?::(\d+))?\])")
_INTEGER = re.compile(r"[-+]?(?:0[xX][\da-fA-F]+|0[bB][01]+|0[0-7]*|[1-9]\d*)")
_FLOAT = re.compile(r"[-+]?(?:\d+\.\d*|\.\d+|\d+(?=[eE]))(?:[eE][-+]?\d+)?")
_NAMED_MODIFIER = re.compile(r"([A-Za-z_]\w*):(.+)")
_COUNT = re.compile(r"(\w+?cnt)(_sat)?\((.+?)\)")
_WRAPPED = re.compile(r"(neg|abs|sext|lit)\((.+)\)")
_SPACE_IN_WORD = re.compile(r"\s*([:+*/]|<<|>>)\s*|(?<=[(\[-])\s+|\s+(?=[)\](])|\s+(-)\s+")


def parse_instruction(text: str, line: int = 0) -> Instruction:
    """`text` is one statement, without label or comment."""
    match = _MNEMONIC.fullmatch(text)
    if not match:
        raise InputError(f"`{text[:60]}` is not an instruction, label or directive", line=line)
    mnemonic = match[1].lower()
    try:
        operands, modifiers = _arguments(mnemonic, match[2] or "")
    except ValueError as error:
        raise InputError(f"{mnemonic}: {error}", line=line) from None
    return Instruction(mnemonic, operands, modifiers, text, line)


def _arguments(mnemonic: str, text: str) -> tuple[tuple[Operand, ...], dict[str, Modifier]]:
    operands: list[Operand] = []
    modifiers: dict[str, Modifier] = {}
    for word in _words(text):
        if mnemonic == "s_waitcnt" and (counts := _COUNT.findall(word)):
            modifiers |= {name: _modifier(count) for name, _, count in counts}
        elif named := _NAMED_MODIFIER.fullmatch(word):
            modifiers[named[1]] = _modifier(named[2])
        elif word in _FLAGS and (word != "scc" or not mnemonic.startswith(("v_", "s_"))):
            modifiers[word] = True
        elif not (mnemonic == "s_waitcnt" and word == "&"):
            operands.append(parse_operand(word))
    return tuple(operands), modifiers


def replace_operands(instruction: Instruction, texts: Mapping[int, str]) -> str:
    """The instruction's text with other operands at these indices, inside the same `-`, `|..|` or `sext`."""
    mnemonic, *rest = instruction.text.split(None, 1)
    words, index, previous = [mnemonic], 0, ""
    for word in _words("".join(rest)):
        if _arguments(instruction.mnemonic, word)[0]:
            old = instruction.operands[index].text
            before, _, after = word.rpartition(old)
            words[-1] += "," * bool(previous)
            word = before + texts.get(index, old) + after
            index += 1
        words.append(previous := word)
    return " ".join(words)


def _words(text: str) -> list[str]:
    """Split at commas and spaces that stand outside brackets."""
    if text.endswith((",", ":")):
        raise ValueError("the line ends in the middle of its operands")
    text = _SPACE_IN_WORD.sub(lambda match: match[1] or match[2] or "", text)
    words, start, depth = [], 0, 0
    for mark in re.finditer(r"[\s,()\[\]]", text):
        if mark[0] in "([":
            depth += 1
        elif mark[0] in ")]":
            depth -= 1
        elif depth == 0:
            words.append(text[start : mark.start()])
            start = mark.end()
    if depth:
        raise ValueError("a bracket is not closed")
    return [word for word in (*words, text[start:]) if word]


def parse_integer(text: str) -> int | None:
    """As the assembler reads it: a leading zero means octal."""
    if not _INTEGER.fullmatch(text):
        return None
    return int(text, 8 if text.lstrip("+-").isdigit() and text.lstrip("+-")[0] == "0" else 0)


def _modifier(text: str) -> Modifier:
    if text.startswith("[") and text.endswith("]"):
        items = [parse_integer(item.strip()) for item in text[1:-1].split(",")]
        return text if None in items else tuple(item or 0 for item in items)
    number = parse_integer(text)
    return text if number is None else number


@lru_cache(maxsize=8192)
def parse_operand(word: str) -> Operand:
    flags: set[str] = set()
    while _constant(word) is None:
        if word.startswith("-"):
            flags.add("neg")
            word = word[1:]
        elif len(word) > 2 and word[0] == word[-1] == "|":
            flags.add("abs")
            word = word[1:-1]
        elif wrapped := _WRAPPED.fullmatch(word):
            flags.add(wrapped[1])
            word = wrapped[2]
        else:
            break
    return Operand(word, _registers(word), _constant(word), "neg" in flags, "abs" in flags, "sext" in flags)


def _constant(word: str) -> int | float | None:
    return float(word) if _FLOAT.fullmatch(word) else parse_integer(word)


def _registers(word: str) -> tuple[Register, ...]:
    if word.startswith("[") and word.endswith("]"):
        return tuple(register for item in word[1:-1].split(",") for register in _registers(item.strip()))
    match = _REGISTERS.fullmatch(word)
    if not match:
        return _SPECIAL.get(word, ())
    file = "a" if match[1] == "acc" else match[1]
    first = int(match[2] or match[3])
    last = int(match[4] or first)
    if not first <= last < _FILE_SIZES[file]:
        raise ValueError(f"{word} is outside {file}0 to {file}{_FILE_SIZES[file] - 1}")
    return tuple(f"{file}{number}" for number in range(first, last + 1))


def register_file(register: Register) -> str:
    """`v`, `a` or `s` for a numbered register; any other is a file of its own."""
    return register[0] if register[1:].isdigit() and register != "m0" else register
