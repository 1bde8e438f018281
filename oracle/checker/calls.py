"""Calls whose callee is in the file and calls nothing itself, so that its text says what it sees."""

import re
from collections.abc import Callable, Sequence

from shadowfill.ir.instruction import Instruction, Register
from shadowfill.ir.program import Function
from shadowfill.oracle.checker.dataflow import Facts, assign, fixed_point, on_every_path
from shadowfill.oracle.checker.footprints import Footprint, footprint
from shadowfill.oracle.checker.launch import OffLanes
from shadowfill.oracle.checker.segments import Side, begins_with_wait
from shadowfill.targets.amdgpu.effects import Effects, Trait

_ADDRESS = re.compile(
    r"s_getpc_b64 s\[(\d+):(\d+)\] "
    r"s_add_u32 s\1, s\1, ([\w.$]+)@rel32@lo\+4 s_addc_u32 s\2, s\2, \3@rel32@hi\+12"
)


def known_calls(
    side: Side, functions: Sequence[Function], decode: Callable[[Instruction], Effects]
) -> dict[Effects, Footprint]:
    if not any(effects.opcode == "s_swappc_b64" for effects in side.code):
        return {}
    found = {}
    for call, callee in _callees(side, functions).items():
        link, target = (operand.registers for operand in call.instruction.operands)
        if seen := _footprint(Side(callee, decode, is_kernel=False), link):
            seen.needed = seen.needed.difference(link).union(target)
            seen.changed.update(link)
            found[call] = seen
    return found


def _callees(side: Side, functions: Sequence[Function]) -> dict[Effects, Function]:
    """Two bits for each function stand for the halves of its address."""
    numbers = {function.name: number for number, function in enumerate(functions)}
    found: dict[Effects, Function] = {}

    def run(index: int, facts: Facts) -> None:
        code = [effects for effects in side.blocks[index] if Trait.MARK not in effects.traits]
        for at, effects in enumerate(code):
            operands = effects.instruction.operands
            held = [facts.get(register, 0) for operand in operands[1:] for register in operand.registers]
            if effects.opcode == "s_swappc_b64":
                found.pop(effects, None)
                number = held[0].bit_length() // 2 if held else 0
                if held == [1 << 2 * number, 2 << 2 * number]:
                    found[effects] = functions[number]
            if Trait.OPAQUE in effects.traits or effects in side.indexed:
                facts.clear()
            assign(facts, effects.writes, 0)
            if effects.opcode in ("s_mov_b32", "s_mov_b64"):
                facts |= {
                    register: bits for register, bits in zip(effects.writes, held, strict=False) if bits
                }
            elif effects.opcode == "s_addc_u32":
                words = (
                    word for one in code[max(at - 2, 0) : at + 1] for word in one.instruction.text.split()
                )
                if (made := _ADDRESS.fullmatch(" ".join(words))) and made[3] in numbers:
                    facts |= {f"s{made[1 + half]}": 1 << 2 * numbers[made[3]] + half for half in (0, 1)}

    fixed_point([block.successors for block in side.function.blocks], {0: {}}, run, on_every_path)
    return found


def _footprint(callee: Side, link: tuple[Register, ...]) -> Footprint | None:
    """None unless it waits for its caller's loads, returns by `link`, and has only known effects."""
    blocks = callee.function.blocks
    is_open = (
        not begins_with_wait(callee.blocks[0]) or callee.indexed or any(block.falls_off for block in blocks)
    )
    if is_open or any(Trait.OPAQUE in one.traits and one not in callee.returns for one in callee.code):
        return None
    if any(one.instruction.operands[0].registers != link for one in callee.returns):
        return None
    edges = [block.successors for block in blocks]
    found = footprint(callee.blocks, edges, OffLanes(callee, ()), callee.registers)
    return found if found.changed.isdisjoint(link) else None
