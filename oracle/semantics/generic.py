"""What an instruction of generic MIR computes. A vector is its elements side by side, the first lowest."""

import re
from collections.abc import Callable, Sequence

from shadowfill.ir.mir.code import MirInstruction
from shadowfill.oracle.semantics import bits as b
from shadowfill.oracle.semantics.arithmetic import fabs, fadd, fconvert, fma, fmul, fneg, mad
from shadowfill.oracle.semantics.floats import FORMATS
from shadowfill.oracle.semantics.mode import control
from shadowfill.oracle.semantics.terms import (
    Term,
    apply,
    concat,
    constant,
    extract,
    integer,
    select,
    uncertain,
)
from shadowfill.targets.amdgpu.generic_mir import Type

_REGROUPS = re.compile(r"COPY|G_(BITCAST|(UN)?MERGE_VALUES|BUILD_VECTOR|CONCAT_VECTORS)")
_INTEGER = {"G_ADD": "add", "G_SUB": "sub", "G_MUL": "mul", "G_AND": "and", "G_OR": "or", "G_XOR": "xor"}
_SHIFTS = {"G_SHL": "shl", "G_LSHR": "lshr", "G_ASHR": "ashr"}
_OF_VECTORS = ("G_SHUFFLE_VECTOR", "G_EXTRACT_VECTOR_ELT", "G_INSERT_VECTOR_ELT")
UNDEFINED_BYTE = uncertain("what G_IMPLICIT_DEF holds", (), 8)
_FLOAT_CONSTANT = re.compile(
    r"half 0xH([\dA-F]{4})|(?:float|double) (?:0x([\dA-F]{16})|(-?\d+\.\d*(?:e[-+]?\d+)?))"
)
_INTEGER_CONSTANT = re.compile(r"i\d+ (-?\d+)")


def generic_results(
    instruction: MirInstruction, types: Sequence[Type], sources: Sequence[Term], mode: Term
) -> list[Term]:
    """A term for each result, given the results' `types` and a term for each register that it reads."""
    bits = sum(kind.bits for kind in types)
    whole = _exact(instruction, types[0], bits, sources, mode)
    if whole is None or whole.bits != bits:
        whole = generic_operation(instruction, sources, (mode,), bits, tuple(types))
    return [extract(whole, sum(kind.bits for kind in types[:at]), types[at].bits) for at in range(len(types))]


def generic_operation(
    instruction: MirInstruction, sources: Sequence[Term], context: Sequence[Term], bits: int, types: object
) -> Term:
    """The instruction as an uninterpreted function, whatever its virtual registers are called."""
    words = tuple(
        (each.is_def, "" if each.is_virtual else each.text, each.subregister) for each in instruction.operands
    )
    accesses = tuple(
        (each.size, each.address_space, each.is_ordered and each.text) for each in instruction.memory
    )
    return apply(instruction.opcode, (*sources, *context), bits, (words, accesses, types))


def _exact(
    instruction: MirInstruction, kind: Type, bits: int, sources: Sequence[Term], mode: Term
) -> Term | None:
    if any(operand.subregister for operand in instruction.operands):
        return None
    if not sources:
        return _constant(instruction, bits)
    if _REGROUPS.fullmatch(instruction.opcode):
        return concat(*sources)
    if instruction.opcode in _OF_VECTORS:
        return _picked(instruction, kind, sources)
    if any(source.bits % kind.count for source in sources):
        return None
    meaning = _element_meaning(instruction, kind.element, sources[0].bits // kind.count, mode)
    if meaning is None:
        return None
    elements = [
        [extract(source, at * (source.bits // kind.count), source.bits // kind.count) for source in sources]
        for at in range(kind.count)
    ]
    return concat(*(meaning(*each) for each in elements))


def _element_meaning(
    instruction: MirInstruction, bits: int, source_bits: int, mode: Term
) -> Callable[..., Term] | None:
    opcode, contract, reassoc = (
        instruction.opcode,
        *(flag in instruction.flags for flag in ("contract", "reassoc")),
    )
    if opcode in _INTEGER and len(instruction.uses) == 2 and bits == source_bits:
        return lambda x, y: integer(_INTEGER[opcode], x, y)
    if meaning := _integer_meaning(instruction, bits, source_bits):
        return meaning
    if opcode == "G_TRUNC" and bits < source_bits:
        return lambda x: extract(x, 0, bits)
    if opcode == "G_ZEXT" and bits > source_bits:
        return lambda x: concat(x, constant(0, bits - source_bits))
    if opcode == "G_ANYEXT" and bits > source_bits:
        return lambda x: concat(x, uncertain("what G_ANYEXT leaves in the high bits", (), bits - source_bits))
    if bits not in FORMATS or source_bits not in FORMATS:
        return None
    word = control(mode, bits, source_bits)
    meanings: dict[str, Callable[..., Term]] = {
        "G_FNEG": fneg,
        "G_FABS": fabs,
        "G_FADD": lambda x, y: fadd(x, y, word, contract=contract, reassoc=reassoc),
        "G_FSUB": lambda x, y: fadd(x, fneg(y), word, contract=contract, reassoc=reassoc),
        "G_FMUL": lambda x, y: fmul(x, y, word, contract=contract),
        "G_FMA": lambda x, y, z: fma(x, y, z, word),
        "G_FMAD": lambda x, y, z: mad(x, y, z, word),
        **dict.fromkeys(("G_FPEXT", "G_FPTRUNC"), lambda x: fconvert(x, bits, word)),
    }
    return meanings.get(opcode)


def _integer_meaning(instruction: MirInstruction, bits: int, source_bits: int) -> Callable[..., Term] | None:
    """A shift by the width or more is poison, so that what it gives is left open."""
    opcode = instruction.opcode

    def shifted(x: Term, amount: Term) -> Term:
        value = integer(_SHIFTS[opcode], x, b.zext(amount, bits))
        if amount.value is not None and amount.value < bits:
            return value
        is_within = b.less(b.zext(amount, 64), constant(bits, 64))
        return select(
            is_within, value, uncertain(f"what {opcode} gives for so long a shift", (x, amount), bits)
        )

    if opcode in _SHIFTS:
        return shifted
    if extreme := re.fullmatch(r"G_([SU])(MIN|MAX|MULH)", opcode):
        function = {"MIN": b.minimum, "MAX": b.maximum, "MULH": b.high_product}[extreme[2]]
        return lambda x, y: function(x, y, extreme[1] == "S")
    if opcode == "G_ICMP" and (
        relation := re.fullmatch(r"intpred\(([su]?)(\w\w)\)", instruction.operands[1].text)
    ):
        return (lambda x, y: b.compared(relation[2], x, y, relation[1] == "s")) if bits == 1 else None
    if opcode == "G_SELECT" and source_bits == 1:
        return select
    if opcode == "G_SEXT_INREG" and (width := instruction.operands[2].immediate):
        return lambda x: b.sext(extract(x, 0, width), bits)
    return (lambda x: b.sext(x, bits)) if opcode == "G_SEXT" else None


def undefined(bits: int) -> Term:
    """Byte by byte, so that it is the same term however it is regrouped."""
    return extract(concat(*[UNDEFINED_BYTE] * ((bits + 7) // 8)), 0, bits)


def _picked(instruction: MirInstruction, kind: Type, sources: Sequence[Term]) -> Term | None:
    """Elements by their constant indices."""
    if instruction.opcode == "G_SHUFFLE_VECTOR":
        elements = [each for source in sources for each in b.pieces(source, kind.element)]
        picks = re.findall(r"undef|-?\d+", instruction.operands[-1].text)
        return concat(*(elements[int(pick)] if pick.isdigit() else undefined(kind.element) for pick in picks))
    elements, index = b.pieces(sources[0], kind.element), sources[-1].value
    if index is None or index >= len(elements):
        return None
    if instruction.opcode == "G_EXTRACT_VECTOR_ELT":
        return elements[index]
    return concat(*elements[:index], sources[1], *elements[index + 1 :])


def _constant(instruction: MirInstruction, bits: int) -> Term | None:
    text = instruction.operands[-1].text
    if instruction.opcode == "G_IMPLICIT_DEF":
        return undefined(bits)
    if instruction.opcode == "G_CONSTANT" and (match := _INTEGER_CONSTANT.fullmatch(text)):
        return constant(int(match[1]), bits)
    if (
        instruction.opcode != "G_FCONSTANT"
        or bits not in FORMATS
        or not (match := _FLOAT_CONSTANT.fullmatch(text))
    ):
        return None
    if match[1]:
        return constant(int(match[1], 16), 16)
    # A float is spelled as the double of the same value.
    number = FORMATS[64].decode(int(match[2], 16)) if match[2] else float(match[3])
    try:
        return constant(FORMATS[bits].encode(number), bits)
    except OverflowError:
        return None
