"""Writes targets/data/opcodes.tsv: `python -m shadowfill.toolchain.opcode_table > FILE`.

LLVM's disassembler gives an example of each opcode in each encoding. Its assembler is then asked
which other operands and modifiers the example would take.
"""

import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import combinations, product

from shadowfill.ir.amdgpu.syntax import parse_instruction
from shadowfill.targets.amdgpu.chip import CHIPS
from shadowfill.toolchain.assembler import disassemble, printed_forms

_HEADER = """\
# Generated from LLVM's assembler by `python -m shadowfill.toolchain.opcode_table`; docs/assembly.md
# explains the columns. opcode_rules.toml says what the opcodes do.
chips\tencoding\toperands\tneeds\tmodifiers\topcodes"""
_SUFFIX = re.compile(r"_(e32|e64|sdwa|dpp)$")
_ALIASES = ("v_accvgpr_read", "v_accvgpr_write")
_FREE_WIDTHS = {"image_": (0, 1), "_f8f6f4": (1, 2)}  # dmask, cbsz and blgp decide them
_MATRIX = "cbsz:1 abid:1 blgp:1 neg:[1,0,0]"
_VOP3 = "clamp mul:2 div:2 op_sel:[0,0] op_sel_hi:[0,0] neg_lo:[0,0] neg_hi:[0,0] bitop3:1 bound_ctrl:1 fi:1"
_CACHE = "glc slc scc sc0 sc1 nt"
_CANDIDATES = {
    "sdwa": "clamp mul:2 div:2",
    "dpp": "row_shl:1 row_shr:1 row_ror:1 wave_shl:1 wave_shr:1 wave_rol:1 wave_ror:1 row_mirror "
    "row_half_mirror row_bcast:15 row_newbcast:1 quad_perm:[0,1,2,3] bound_ctrl:1",
    "e64": f"{_VOP3} {_MATRIX}",
    "smem": "offset:4 glc",
    "ds": "offset:4 offset0:1 offset1:1 gds",
    "flat": f"offset:4 {_CACHE}",
    "buffer": f"offset:4 format:1 dfmt:1 nfmt:1 {_CACHE}",
    "image": f"dmask:1 unorm da a16 d16 lwe {_CACHE}",
}

Accepts = Callable[["Example"], bool]


@dataclass(frozen=True)
class Example:
    encoding: str
    mnemonic: str
    operands: tuple[str, ...]
    modifiers: tuple[str, ...]

    @property
    def text(self) -> str:
        return " ".join((self.mnemonic, ", ".join(self.operands), *self.modifiers))

    def with_operands(self, changes: dict[int, str]) -> "Example":
        operands = (changes.get(index, operand) for index, operand in enumerate(self.operands))
        return replace(self, operands=tuple(filter(None, operands)))

    def without(self, unwanted: str) -> "Example":
        return replace(self, modifiers=tuple(word for word in self.modifiers if not re.match(unwanted, word)))


# Spellings that the disassembler does not print.
_UNLISTED = (
    Example("salu", "s_waitcnt", ("0",), ()),
    Example("salu", "s_waitcnt", (), ("vmcnt(0)", "expcnt(0)", "lgkmcnt(0)")),
    Example("salu", "s_endpgm", ("1",), ()),
    Example("e64", "v_mul_lo_i32", ("v32", "v64", "v96"), ()),
)


def _words(base: int, shift: int, count: int, *variants: Iterable[int]) -> Iterator[int]:
    for opcode, *bits in product(range(count), *variants):
        yield base | opcode << shift | sum(bits)


def _encodings() -> Iterator[tuple[str, int, Iterable[int]]]:
    """(encoding, bytes, words). Unused fields must be zero, so each field is tried both ways."""
    result, first, second, third = 32, 256 + 64, 256 + 96, 256 + 128
    yield "salu", 4, _words(0xBF800000, 16, 128)
    yield "salu", 4, _words(0xBF000000, 16, 128)
    yield "salu", 4, _words(0xBE800000, 8, 256)
    yield "salu", 4, _words(0x80000000, 23, 125)
    yield "salu", 8, [0xBA000000]
    yield "smem", 8, _words(0xC0000000, 18, 256, (0, 1 << 17))
    for base, shift, count in (
        (0x7E << 24 | result << 17, 9, 256),
        (0x7C << 24, 17, 256),
        (32 << 17, 25, 62),
    ):
        yield "e32", 4, _words(base, shift, count, (first, 0))
        yield "e32", 8, _words(base, shift, count, (first,))
        yield "sdwa", 8, _words(base, shift, count, (0xF9 | 0x060600 << 32, 0xF9 | 0x06060000 << 32))
        yield "dpp", 8, _words(base, shift, count, (0xFA | 0xFF015100 << 32,))
    yield "e32", 4, _words(0x7E << 24, 9, 256)
    sources = [(first | second << 9 | third << 18) << 32, (first | second << 9) << 32, first << 32, 0]
    yield "e64", 8, _words(0xD0000000, 16, 1024, (result, 0), sources, (0, 1 << 14, 3 << 59 | 1 << 14))
    scales = 0xD3AC0000 | (first | second << 9) << 32
    yield "e64", 16, (scales | word << 64 for word in _words(0xD3800800 | result, 16, 128, sources[:1]))
    yield "ds", 8, _words(0xD8000000, 17, 256, (0, 1 << 16))
    yield (
        "flat",
        8,
        _words(0xDC000000, 18, 128, (0, 1 << 14, 2 << 14), (0, 1 << 13), (0, 1 << 16), (0, 127 << 48)),
    )
    yield "buffer", 8, _words(0xE0000000, 18, 128, range(0, 4 << 12, 1 << 12), (0, 1 << 16), (0, 1 << 14))
    yield "buffer", 8, _words(0xE8080000, 15, 16, range(0, 4 << 12, 1 << 12))
    yield "image", 8, _words(0xF0000000, 18, 128, (1 << 8, 3 << 8, 15 << 8))


def _examples(chip: str) -> list[Example]:
    """For each way in which an opcode is written, the first example that assembles again."""
    found: list[Example] = []
    for encoding, size, words in _encodings():
        for text in disassemble([word.to_bytes(size, "little") for word in words], chip):
            if "/*" in text:  # the disassembler's remark on an invalid operand
                continue
            parsed = parse_instruction(text)
            modifiers = [word for word in text.split() if word.split(":")[0] in parsed.modifiers]
            found.append(
                Example(encoding, parsed.mnemonic, tuple(o.text for o in parsed.operands), (*modifiers,))
            )
    chosen: dict[object, Example] = {}
    for example, printed in zip(found, printed_forms([e.text for e in found], chip), strict=True):
        if printed:
            shape = tuple(_width(word) for word in example.operands)
            flags = tuple(flag for flag in example.modifiers if flag in ("offen", "idxen", "lds"))
            is_memory = example.encoding in ("flat", "buffer")
            chosen.setdefault((example.mnemonic, is_memory and (shape, flags)), example)
    unlisted = {example.mnemonic for example in _UNLISTED}
    return [*(example for example in chosen.values() if example.mnemonic not in unlisted), *_UNLISTED]


def _width(word: str) -> int:
    return len(parse_instruction(f"s_any {word}").operands[0].registers)


def _registers(file: str, first: int, width: int) -> str:
    return f"{file}[{first}:{first + width - 1}]"


def _file_swaps(example: Example, accepts: Accepts) -> list[set[int]]:
    """The sets of operands that may change between VGPRs and AGPRs together."""
    vectors = {
        i: "av"[word[0] == "a"] + word[1:]
        for i, word in enumerate(example.operands)
        if re.match(r"[va][\d\[]", word)
    }
    subsets = (subset for size in range(1, len(vectors) + 1) for subset in combinations(vectors, size))
    return [set(s) for s in subsets if accepts(example.with_operands({i: vectors[i] for i in s}))]


def _operand(example: Example, index: int, swaps: list[set[int]], accepts: Accepts) -> str:
    word = example.operands[index]
    if word == "off":
        return word

    def takes(other: str) -> bool:
        return accepts(example.with_operands({index: other}))

    width = _width(word) or 1
    probes = {"v": _registers("v", 160, width), "s": _registers("s", 0, width), "i": "1", "k": "0x1234"}
    kinds = {kind for kind, probe in probes.items() if takes(probe)}
    wrappers = {"neg": f"-{word}", "abs": f"|{word}|", "sext": f"sext({word})"}
    extras = [name for name, probe in wrappers.items() if takes(probe)] if _width(word) else []
    if example.encoding in ("salu", "smem") or word == "vcc":
        extras += ["optional"] * (takes("") and (word == "vcc" or index == len(example.operands) - 1))
    if example.encoding == "smem" and not _width(word) and index == 2:
        kinds.add("s")
    if not _width(word) and not (example.encoding == "smem" and "s" in kinds):
        return "+".join(["number", *extras])
    if word == "vcc" and "s" not in kinds:
        return "+".join(["vcc", *extras])
    partners = [swap for swap in swaps if index in swap]
    kinds |= {"v", "a"} if partners else {"a"} if word[0] == "a" else set()
    extras += ["together"] * bool(partners and len(set.intersection(*partners)) > 1)
    is_free = any(part in example.mnemonic and index in free for part, free in _FREE_WIDTHS.items())
    return "+".join(
        ["".join(kind for kind in "vasik" if kind in kinds) + ("" if is_free else str(width)), *extras]
    )


def _modifiers(example: Example, accepts: Accepts) -> set[str]:
    names = {re.split("[:(]", word)[0] for word in example.modifiers}
    for candidate in _CANDIDATES.get(example.encoding, "").split():
        name = candidate.split(":")[0]
        is_control = example.encoding == "dpp" and name != "bound_ctrl"
        others = (example.without("row_newbcast") if is_control else example).modifiers
        trials = (
            replace(example, modifiers=(*others[:at], candidate, *others[at:]))
            for at in range(len(others) + 1)
        )
        if sum(map(accepts, trials)):
            names.add(name)
    return names


def _describe(example: Example, accepts: Accepts) -> tuple[str, ...]:
    swaps = _file_swaps(example, accepts)
    operands = [_operand(example, index, swaps, accepts) for index in range(len(example.operands))]
    needs = [flag for flag in example.modifiers if flag.isalnum() and not accepts(example.without(flag))]
    needs += [flag for flag in ("idxen", "offen", "lds") if flag in example.modifiers and flag not in needs]
    columns = (operands, sorted(needs), sorted(_modifiers(example, accepts) - {*needs}))
    return example.encoding, *(" ".join(column) or "-" for column in columns)


def _descriptions(examples: list[Example], chip: str) -> Iterator[tuple[str, tuple[str, ...]]]:
    """A first pass collects the questions, so that the assembler runs once."""
    asked: dict[str, None] = {}
    for example in examples:
        _describe(example, lambda trial: bool(asked.setdefault(trial.text)))
    answers = dict(zip(asked, printed_forms(list(asked), chip), strict=True))
    for example in examples:

        def accepts(trial: Example) -> bool:
            printed = answers[trial.text] or ""
            return printed.split(" ")[0] == trial.mnemonic and "/*" not in printed

        yield _SUFFIX.sub("", example.mnemonic), _describe(example, accepts)


def _aliases(examples: dict[str, list[Example]], chip: str) -> Iterator[str]:
    """Names that the assembler takes but prints otherwise: mostly those of an older chip."""
    own = {example.mnemonic for example in examples[chip]}
    trials = [example for other in CHIPS for example in examples[other] if example.mnemonic not in own]
    for alias, example in product(_ALIASES, examples[chip]):
        if example.mnemonic.startswith(alias):
            trials.append(replace(example, mnemonic=alias))
    for trial, printed in zip(trials, printed_forms([trial.text for trial in trials], chip), strict=True):
        names = [_SUFFIX.sub("", name) for name in (trial.mnemonic, (printed or trial.mnemonic).split()[0])]
        if names[0] != names[1]:
            yield "=".join(names)


def opcode_table() -> str:
    examples = {chip: _examples(chip) for chip in CHIPS}
    chips_of: dict[tuple[str, tuple[str, ...]], dict[str, None]] = defaultdict(dict)
    for chip in CHIPS:
        for entry in _descriptions(examples[chip], chip):
            chips_of[entry][chip] = None
        for alias in _aliases(examples, chip):
            chips_of[alias, ("alias", "-", "-", "-")][chip] = None
    rows: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for (opcode, description), chips in chips_of.items():
        key = " ".join(chips), *description
        rows[key].append(opcode)
    ordered = sorted(rows.items(), key=lambda row: (row[0][1:], row[0][0]))
    return "\n".join([_HEADER, *("\t".join((*key, " ".join(sorted(names)))) for key, names in ordered), ""])


if __name__ == "__main__":
    sys.stdout.write(opcode_table())
