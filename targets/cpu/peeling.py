"""Takes the last iteration out of a tail-predicated MVE loop, so that the others need no predicate.

`letp` predicates a whole pass by one iteration's count, so it cannot run a kernel that mixes iterations.
"""

import re
from collections.abc import Iterator
from dataclasses import replace

from shadowfill.ir.mir.code import MirFile, MirInstruction, MirOperand
from shadowfill.ir.mir.syntax import format_instruction, parse_operand
from shadowfill.targets.cpu.expansion import replace_loop
from shadowfill.targets.cpu.hardware_loops import DECREMENT, start_of
from shadowfill.targets.cpu.loops import MirLoop

_PREDICATE = re.compile(r"MVE_VCTP(8|16|32|64)")
_THEN, _SHIFT_LEFT = 1, 2
_JUMP = "t2B %bb.{}, 14, $noreg"


def peeled(file: MirFile, loop: MirLoop) -> str | None:
    """The file with a loop of the same number that has one trip fewer. None if the predicate is needed.

    That loop's registers are named after the old ones, which the last iteration keeps.
    """
    predicates = [each for each in loop.body if _PREDICATE.fullmatch(each.opcode)]
    phis = {each.operands[0].text: each for each in loop.block.instructions if each.opcode == "PHI"}
    decrement = next(each for each in loop.body if each.opcode == DECREMENT)
    if (
        len(predicates) != 1
        or not {predicates[0].operands[1].text, decrement.operands[1].text} <= phis.keys()
    ):
        return None
    mask, elements = (operand.text for operand in predicates[0].operands[:2])
    counter, number = decrement.operands[1].text, loop.block.number
    code = [each for each in loop.block.instructions if each in loop.body[:-1] or each.opcode == "COPY"]
    stepping = _dependents(code, elements, predicates[0])
    counting = _dependents(code, counter)
    full = [_unpredicated(each, mask) for each in code if each not in (*stepping, predicates[0])]
    own = {*phis, *(o.text for each in code for o in each.defs if o.is_virtual)}
    lost = {mask, *(each.operands[0].text for each in stepping)}
    if any(o.text in lost for each in full for o in each.uses) or any(each.memory for each in stepping):
        return None
    if any(loop.forwards[name][0] in lost for name in phis if name != elements):
        return None

    def renamed(operand: MirOperand) -> MirOperand:
        if operand.text not in own:
            return operand
        name = _early(operand.text)
        class_ = loop.classes[operand.text] if operand.is_def else None
        return replace(operand, text=name, register=name, register_class=class_)

    def start(name: str) -> str:
        operands = phis[name].operands
        return operands[1].text if operands[2].block != number else operands[3].text

    guard, before, tail = (max(block.number for block in loop.function.blocks) + n for n in (1, 2, 3))
    trips, started, left = (f"%peeled_{number}_{what}" for what in ("trips", "start", "elements"))
    shift = (128 // int(predicates[0].opcode.removeprefix("MVE_VCTP"))).bit_length() - 1
    carried = [name for name in phis if name not in (elements, counter)]
    starts = {name: start(name) for name in carried}

    def lines() -> Iterator[str]:
        yield from (f"bb.{guard}:", f"  successors: %bb.{tail}(0x10000000), %bb.{before}(0x70000000)")
        yield f"  {trips}_all:rgpr = COPY {start(counter)}"
        yield f"  {trips}:rgpr = t2SUBri {trips}_all, 1, 14, $noreg, $noreg"
        yield f"  {left}_all:rgpr = COPY {start(elements)}"
        yield f"  {left}:rgpr = t2SUBrs {left}_all, {trips}, {shift << 3 | _SHIFT_LEFT}, 14, $noreg, $noreg"
        yield f"  t2CMPri {trips}, 0, 14, $noreg, implicit-def $cpsr"
        yield from (f"  t2Bcc %bb.{tail}, 0, $cpsr", f"  {_JUMP.format(before)}", "")
        yield from (f"bb.{before}:", f"  successors: %bb.{number}")
        yield from (f"  {started}:gprlr = t2DoLoopStart {trips}", f"  {_JUMP.format(number)}", "")
        yield file.lines[loop.block.line - 1].strip()
        yield f"  successors: %bb.{number}(0x7c000000), %bb.{tail}(0x04000000)"
        for name, first in (*starts.items(), (counter, started)):
            later = renamed(parse_operand(loop.forwards[name][0])).text
            yield f"  {_early(name)}:{loop.classes[name]} = PHI {first}, %bb.{before}, {later}, %bb.{number}"
        for each in (*full, loop.body[-1]):
            yield f"  {format_instruction(replace(each, operands=tuple(map(renamed, each.operands))))}"
        yield from (f"  {_JUMP.format(tail)}", "", f"bb.{tail}:", f"  successors: %bb.{loop.exit}")
        for name, first in starts.items():
            later = renamed(parse_operand(loop.forwards[name][0])).text
            yield f"  {name}:{loop.classes[name]} = PHI {first}, %bb.{guard}, {later}, %bb.{number}"
        yield f"  {elements}:{loop.classes[elements]} = COPY {left}"
        yield from (f"  {format_instruction(each)}" for each in code if each not in counting)
        yield from (f"  {_JUMP.format(loop.exit)}", "")

    return replace_loop(file, loop, list(lines()), guard, tail, start_of(loop.function, loop.block))


def _early(name: str) -> str:
    return f"%early_{name[1:]}"


def _dependents(
    code: list[MirInstruction], name: str, but: MirInstruction | None = None
) -> list[MirInstruction]:
    names, found = {name}, []
    for each in code:
        if each is not but and any(operand.text in names for operand in each.uses):
            names |= {operand.text for operand in each.defs}
            found.append(each)
    return found


def _unpredicated(each: MirInstruction, mask: str) -> MirInstruction:
    operands = list(each.operands)
    for index, operand in enumerate(each.operands):
        if operand.text == mask and operands[index - 1].immediate == _THEN:
            operands[index - 1 : index + 1] = parse_operand("0"), parse_operand("$noreg")
    return replace(each, operands=tuple(operands))
