"""The multiplies and adds of generic MIR that can be one instruction, and the text of that instruction."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import count
from typing import Literal

from shadowfill.ir.mir.code import MirFunction, MirInstruction
from shadowfill.targets.amdgpu.generic_mir import Type, flushes, sets_mode, type_of

Opcode = Literal["G_FMA", "G_FMAD"]

# By width, the chips that have an unfused multiply-add, as llvm-mc assembles it.
_HAS_MAD = {32: re.compile(r"gfx([678]\d\d|90\w|101\d)"), 16: re.compile(r"gfx[89]\w\w")}


@dataclass(frozen=True)
class Contraction:
    """`user` computes `product` itself, and adds the register `addend` to it."""

    user: MirInstruction
    product: MirInstruction
    addend: str
    negates_product: bool
    negates_addend: bool
    opcode: Opcode = "G_FMA"


def has_mad(cpu: str, kind: Type) -> bool:
    return kind.element in _HAS_MAD and bool(_HAS_MAD[kind.element].fullmatch(cpu))


def is_mad_exact(function: MirFunction, cpu: str, kind: Type) -> bool:
    """A MAD flushes denormals, so it is a multiply and an add only in a function that does so too."""
    return (
        kind.count == 1 and has_mad(cpu, kind) and flushes(function, kind.element) and not sets_mode(function)
    )


def may_contract(contraction: Contraction, *, fast: bool) -> bool:
    return fast or all("contract" in each.flags for each in (contraction.user, contraction.product))


def behind_negations(function: MirFunction, register: str) -> tuple[str, bool]:
    """The register that this one is a negation of, any number of times, and whether that number is odd."""
    is_negated, seen = False, set()
    while (
        (writer := function.definitions.get(register)) and writer.opcode == "G_FNEG" and register not in seen
    ):
        seen.add(register)
        register, is_negated = writer.operands[1].text, not is_negated
    return register, is_negated


def readings(function: MirFunction, user: MirInstruction) -> Iterator[Contraction]:
    """The ways to read an add or subtract as a product plus an addend, left operand first."""
    if user.opcode not in ("G_FADD", "G_FSUB"):
        return
    terms = [(user.operands[1].text, False), (user.operands[2].text, user.opcode == "G_FSUB")]
    for (register, is_subtracted), (addend, negates_addend) in (terms, terms[::-1]):
        source, is_negated = behind_negations(function, register)
        product = function.definitions.get(source)
        if product and product.opcode == "G_FMUL":
            yield Contraction(user, product, addend, is_negated != is_subtracted, negates_addend)


def fused_code(function: MirFunction, contractions: Iterable[Contraction]) -> dict[MirInstruction, list[str]]:
    """What takes each instruction's place: a multiply-add, or nothing if it is no longer read."""
    taken = {*function.register_classes, *function.definitions}
    names = (name for number in count() if (name := f"%neg{number}") not in taken)
    readers = Counter(operand.text for each in function.instructions() for operand in each.uses)
    code: dict[MirInstruction, list[str]] = {}
    dropped = []
    for contraction in contractions:
        code[contraction.user] = list(_spell(function, contraction, names))
        readers.update(operand.text for operand in contraction.product.uses)
        readers[contraction.addend] += 1
        dropped += [operand.text for operand in contraction.user.uses]
    while dropped:
        register = dropped.pop()
        readers[register] -= 1
        writer = function.definitions.get(register)
        if not readers[register] and writer and writer.opcode in ("G_FMUL", "G_FNEG"):
            code[writer] = []
            dropped += [operand.text for operand in writer.uses]
    return code


def _spell(function: MirFunction, contraction: Contraction, names: Iterator[str]) -> Iterator[str]:
    user, product = contraction.user, contraction.product
    result = user.operands[0].text
    declared = f":{function.register_classes.get(result, '_')}({function.register_types[result]})"
    sources = [product.operands[1].text, product.operands[2].text, contraction.addend]
    for index, is_negated in ((0, contraction.negates_product), (2, contraction.negates_addend)):
        if is_negated:
            name = next(names)
            yield f"{name}{declared} = G_FNEG {sources[index]}"
            sources[index] = name
    flags = [flag for flag in user.flags if flag in product.flags]
    yield " ".join(
        [f"{result}{declared} =", *flags, contraction.opcode, ", ".join([*sources, *user.trailers])]
    )


def arithmetic_type(function: MirFunction, instruction: MirInstruction) -> Type:
    """For a function that has passed `require_ssa`."""
    kind = type_of(function, instruction.operands[0])
    assert kind is not None
    return kind
