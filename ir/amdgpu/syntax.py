"""The syntax of one AMDGPU instruction: mnemonic, operands and modifiers."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from types import MappingProxyType

from shadowfill.ir.amdgpu.expressions import MAX_BRACKETS, evaluate, parse_integer
from shadowfill.ir.errors import InputError
from shadowfill.ir.instruction import Instruction, Modifier, Operand, Register

__all__ = [
    "COUNT_MAXIMA",
    "parse_instruction",
    "parse_integer",
    "parse_operand",
    "register_file",
    "replace_operands",
]

MAX_STATEMENT = 65_536
COUNT_MAXIMA = {"vmcnt": 63, "expcnt": 7, "lgkmcnt": 15}  # a count of the maximum waits for nothing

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
    | {"row_mirror", "row_half_mirror"}
)
_IMAGE_FLAGS = frozenset({"unorm", "da", "a16", "d16", "lwe", "r128"})
_OPERATORS = frozenset("+-*/%&|^<>=!~:@")
_NO_SYMBOLS: Mapping[str, int] = MappingProxyType({})

_MNEMONIC = re.compile(r"([A-Za-z_]\w*)(?:\s+(.*))?", re.S)
_PIECE = re.compile(r'"[^"]*"?|[,()\[\]]|\s+|[^\s,()\[\]"]+')
_REGISTERS = re.compile(r"(v|acc|a|s|ttmp)(?:(\d{1,9})|\[(-?\d{1,20})(?::(-?\d{1,20}))?\])", re.A)
_RANGE = re.compile(r"(v|acc|a|s|ttmp)\[(.*)\]", re.S)
_FLOAT = re.compile(r"[-+]?(?:\d+\.\d*|\.\d+|\d+(?=[eE]))(?:[eE][-+]?\d+)?", re.A)
_NAMED_MODIFIER = re.compile(r"([A-Za-z_]\w*):(.+)", re.S)
_COUNT = re.compile(r"(vmcnt|expcnt|lgkmcnt)(?:_sat)?\((.+)\)", re.S)
_BETWEEN_COUNTS = re.compile(r"\)\s*(?:&&?\s*)?(?=(?:vm|exp|lgkm)cnt)")
_CALL = re.compile(r"(\w+)\((.+)\)", re.S)
_WRAPPERS = (
    ("neg", "-", ""),
    ("abs", "|", "|"),
    *((name, f"{name}(", ")") for name in ("neg", "abs", "sext", "lit")),
)


def parse_instruction(text: str, line: int = 0, symbols: Mapping[str, int] = _NO_SYMBOLS) -> Instruction:
    """`text` is one statement, without label or comment.

    Symbols and arithmetic are worked out, in the instruction's text too, so that it is valid anywhere.
    """
    match = _MNEMONIC.fullmatch(text)
    if not match:
        raise InputError(f"`{text[:60]}` is not an instruction, label or directive", line=line)
    if len(text) > MAX_STATEMENT:
        raise InputError(
            f"this statement is longer than the limit of {MAX_STATEMENT:,} characters", line=line
        )
    mnemonic = match[1].lower()
    try:
        written = _words(mnemonic, match[2] or "")
        words = tuple(_worked_out(word, symbols) for word in written)
        operands = tuple(parse_operand(word) for word in words if _is_operand(mnemonic, word))
    except ValueError as error:
        raise InputError(f"{mnemonic[:60]}: {error}", line=line) from None
    modifiers = dict(_modifier(word) for word in words if not _is_operand(mnemonic, word))
    return Instruction(
        mnemonic, operands, modifiers, text if words == written else _joined(mnemonic, words), line
    )


def replace_operands(instruction: Instruction, texts: Mapping[int, str]) -> str:
    """The instruction's text with other operands at these indices, inside the same `-`, `|..|` or `sext`."""
    mnemonic = instruction.mnemonic
    words = list(_words(mnemonic, instruction.text[len(mnemonic) :]))
    places = [place for place, word in enumerate(words) if _is_operand(mnemonic, word)]
    for index, text in texts.items():
        before, _, after = words[places[index]].rpartition(instruction.operands[index].text)
        words[places[index]] = before + text + after
    return _joined(mnemonic, words)


def _joined(mnemonic: str, words: Sequence[str]) -> str:
    rest = "".join((", " if _is_operand(mnemonic, word) else " ") + word for word in words)
    return mnemonic + rest.removeprefix(",")


@lru_cache(maxsize=1 << 15)
def _words(mnemonic: str, text: str) -> tuple[str, ...]:
    """Split at commas outside brackets, and at such spaces as no operator bridges."""
    if text.endswith((",", ":")):
        raise ValueError("the line ends in the middle of its operands")
    if mnemonic == "s_waitcnt":
        text = _BETWEEN_COUNTS.sub(") ", text)
    elif mnemonic.startswith("image_"):
        text = re.sub(r"\A\s*a16\b", "a[16]", text)  # the register, not the flag
    words, depth, is_spaced = [""], 0, False
    for piece in _PIECE.findall(text):
        if depth == 0 and (piece == "," or (is_spaced and _starts_word(words[-1], piece))):
            words.append("")
        is_spaced = depth == 0 and piece.isspace()
        if not is_spaced and (depth or piece != ","):
            words[-1] += piece
        depth += (piece in "([") - (piece in ")]")
        if depth > MAX_BRACKETS:
            raise ValueError(f"brackets are nested deeper than the limit of {MAX_BRACKETS}")
        if depth < 0:
            break
    if depth:
        raise ValueError("the brackets do not match")
    return tuple(filter(None, words))


def _starts_word(previous: str, piece: str) -> bool:
    closes_abs = previous.startswith(("|", "-|")) and previous.endswith("|") and len(previous) > 2
    return (closes_abs or previous[-1:] not in _OPERATORS) and piece[0] not in _OPERATORS | {"(", "["}


@lru_cache(maxsize=1 << 15)
def _is_operand(mnemonic: str, word: str) -> bool:
    if word in _IMAGE_FLAGS:
        return not mnemonic.startswith("image_")
    if word in _FLAGS:  # `scc` is a register too, and a label may have any name
        return word != "glc" if mnemonic.startswith("s_") else word == "scc" and mnemonic.startswith("v_")
    return not (_NAMED_MODIFIER.fullmatch(word) or _COUNT.fullmatch(word))


def _worked_out(word: str, symbols: Mapping[str, int], depth: int = 0) -> str:
    """The word with a number in place of each expression that has a value."""

    def inner(text: str) -> str:
        return _worked_out(text.strip(), symbols, depth + 1)

    def items(text: str, separator: str) -> str:
        written = text.split(separator)
        worked_out = [inner(item) for item in written]
        return text if worked_out == [item.strip() for item in written] else separator.join(worked_out)

    if _is_plain(word) or depth > MAX_BRACKETS:
        return word
    if (value := evaluate(word, symbols)) is not None:
        return str(value)
    if match := _RANGE.fullmatch(word):
        bounds = [evaluate(bound, symbols) for bound in match[2].split(":")]
        if None in bounds or len(bounds) > 2:
            raise ValueError(f"{word[:60]} is no range of registers: is each symbol in it set further up?")
        return f"{match[1]}[{':'.join(map(str, bounds))}]"
    if match := _NAMED_MODIFIER.fullmatch(word):
        return f"{match[1]}:{inner(match[2])}"
    if match := _CALL.fullmatch(word):
        return f"{match[1]}({items(match[2], ',')})"
    if word.startswith("[") and word.endswith("]"):
        return f"[{items(word[1:-1], ',')}]"
    if word.startswith("-"):
        return "-" + inner(word[1:])
    return f"|{inner(word[1:-1])}|" if len(word) > 2 and word[0] == word[-1] == "|" else word


@lru_cache(maxsize=8192)
def _is_plain(word: str) -> bool:
    is_name = word in _SPECIAL or word in _FLAGS or word == "off"
    return is_name or bool(_REGISTERS.fullmatch(word)) or _constant(word) is not None


def _modifier(word: str) -> tuple[str, Modifier]:
    match = _NAMED_MODIFIER.fullmatch(word) or _COUNT.fullmatch(word)
    if not match:
        return word, True
    name, text = match[1], match[2].strip()
    if text.startswith("[") and text.endswith("]"):
        items = [parse_integer(item.strip()) for item in text[1:-1].split(",")]
        return name, text if None in items else tuple(item or 0 for item in items)
    number = parse_integer(text)
    if number is not None and name in COUNT_MAXIMA and word.startswith(f"{name}_sat"):
        return name, number if 0 <= number < COUNT_MAXIMA[name] else COUNT_MAXIMA[name]
    return name, text if number is None else number


@lru_cache(maxsize=8192)
def parse_operand(word: str) -> Operand:
    flags: set[str] = set()
    for flag, opening, closing in _WRAPPERS:
        inside = word[len(opening) : len(word) - len(closing)]
        if inside and word == opening + inside + closing and flag not in flags and _constant(word) is None:
            flags.add(flag)
            word = inside.strip()
    return Operand(word, _registers(word), _constant(word), "neg" in flags, "abs" in flags, "sext" in flags)


def _constant(word: str) -> int | float | None:
    return float(word) if _FLOAT.fullmatch(word) else parse_integer(word)


def _registers(word: str) -> tuple[Register, ...]:
    if word.startswith("[") and word.endswith("]"):
        return tuple(register for item in word[1:-1].split(",") for register in _range(item.strip()))
    return _range(word)


def _range(word: str) -> tuple[Register, ...]:
    match = _REGISTERS.fullmatch(word)
    if not match:
        return _SPECIAL.get(word, ())
    file = "a" if match[1] == "acc" else match[1]
    first, last = (parse_integer(bound) if bound else None for bound in (match[3], match[4] or match[3]))
    if match[2]:
        first = last = int(match[2])
    if first is None or last is None or not 0 <= first <= last < _FILE_SIZES[file]:
        raise ValueError(f"{word} is outside {file}0 to {file}{_FILE_SIZES[file] - 1}")
    return tuple(f"{file}{number}" for number in range(first, last + 1))


def register_file(register: Register) -> str:
    """`v`, `a` or `s` for a numbered register; any other is a file of its own."""
    return register[0] if register[1:].isdigit() and register != "m0" else register
