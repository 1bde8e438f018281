"""Cuts a function's statements into blocks, by its branches and the labels that they name."""

import re
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate

from shadowfill.ir.amdgpu.lines import CUT_OFF
from shadowfill.ir.errors import InputError
from shadowfill.ir.instruction import Instruction
from shadowfill.ir.program import Block

MAX_BLOCK = 100_000
MAX_LOOP = 32_768  # a branch reaches no more words than this
MAX_NESTING = 128

BRANCHES = ("s_branch", "s_cbranch")
NEVER_FALLS_THROUGH = ("s_branch", "s_endpgm", "s_setpc", "s_rfe")


@dataclass(frozen=True)
class Label:
    name: str
    line: int


def build_blocks(
    body: Sequence[Label | Instruction],
    taken: Container[str],
    jumps: Mapping[Instruction, str],
    entry: Instruction | None,
) -> tuple[Block, ...]:
    """A label starts a block if an instruction names it or its address is `taken`, and so does `entry`.

    `jumps` give the label to which an `s_setpc_b64` goes.
    """
    code = [item for item in body if isinstance(item, Instruction)]
    if not any(is_opcode(instruction) for instruction in code):
        return ()
    named = {
        name
        for instruction in code
        for operand in instruction.operands
        if not operand.registers
        for name in (operand.text, *re.findall(r"[\w.$]+", operand.text))
    }
    named |= {item.name for item in body if isinstance(item, Label) and item.name in taken}
    _check_labels(body)
    labels: list[list[str]] = [[]]
    contents: list[list[Instruction]] = [[]]
    for item in body:
        is_closed = bool(contents[-1]) and _ends_block(contents[-1][-1])
        is_entered = item.name in named if isinstance(item, Label) else item is entry
        if is_closed or (is_entered and contents[-1]):
            labels.append([])
            contents.append([])
        if isinstance(item, Instruction):
            contents[-1].append(item)
        elif not contents[-1]:
            labels[-1].append(item.name)
    # What follows the last instruction is padding and symbols, which no path reaches.
    while not any(map(is_opcode, contents[-1])) and named.isdisjoint(labels[-1]):
        del labels[-1], contents[-1]
    index_of = {name: index for index, names in enumerate(labels) for name in names}
    blocks: list[Block] = []
    for index, instructions in enumerate(contents):
        targets = [index_of[name] for name in _targets(instructions, index_of, jumps)]
        continues = not instructions or not instructions[-1].mnemonic.startswith(NEVER_FALLS_THROUGH)
        # Alignment behind an unconditional branch is never run, so it leads nowhere.
        if blocks and index not in blocks[-1].successors and named.isdisjoint(labels[index]):
            continues &= any(map(is_opcode, instructions))
        is_last = index == len(contents) - 1
        successors = dict.fromkeys(targets + [index + 1] * (continues and not is_last))
        names = sorted(labels[index], key=lambda name: name not in named)
        blocks.append(Block(tuple(names), tuple(instructions), tuple(successors), continues and is_last))
    _check_limits(blocks)
    return tuple(blocks)


def _check_labels(body: Sequence[Label | Instruction]) -> None:
    first: dict[str, Label] = {}
    for label in body:
        if isinstance(label, Label) and first.setdefault(label.name, label) is not label:
            cause = f"the label `{label.name[:60]}` is already defined on line {first[label.name].line}"
            raise InputError(cause, line=label.line)


def _check_limits(blocks: Sequence[Block]) -> None:
    """Here a loop is all that lies between a label and the last branch back to it."""
    starts = [0, *accumulate(sum(map(is_opcode, block.instructions)) for block in blocks)]
    latches = {to: index for index, block in enumerate(blocks) for to in block.successors if to <= index}
    opened = [0] * (len(blocks) + 1)
    for header, latch in latches.items():
        branch, length = blocks[latch].instructions[-1], starts[latch + 1] - starts[header]
        if length > MAX_LOOP and branch.mnemonic.startswith(BRANCHES):
            raise InputError(
                f"this loop has {length:,} instructions; the limit is {MAX_LOOP:,}", line=branch.line
            )
        opened[header] += 1
        opened[latch + 1] -= 1
    for block, depth in zip(blocks, accumulate(opened), strict=False):
        if (length := len(block.instructions)) > MAX_BLOCK:
            cause = f"this block has {length:,} instructions; the limit is {MAX_BLOCK:,}"
            raise InputError(cause, line=block.instructions[0].line)
        if length and depth > MAX_NESTING:
            cause = f"loops are nested deeper than the limit of {MAX_NESTING} here"
            raise InputError(cause, line=block.instructions[0].line)


def is_opcode(instruction: Instruction) -> bool:
    return instruction.mnemonic[0] not in ".;"


def _ends_block(instruction: Instruction) -> bool:
    return instruction.mnemonic.startswith(BRANCHES + NEVER_FALLS_THROUGH)


def _targets(
    code: Sequence[Instruction], known: Container[str], jumps: Mapping[Instruction, str]
) -> list[str]:
    if not code:
        return []
    last = code[-1]
    if last in jumps:
        return [jumps[last]]
    if not last.mnemonic.startswith(BRANCHES):
        return []
    target = last.operands[-1].text if last.operands else ""
    if target not in known:
        is_offset = any(operand.constant is not None for operand in last.operands)
        cause = f"`{last.text[:80]}` goes to no label of this function"
        raise InputError(cause, line=last.line, hint="name its target by a label" if is_offset else CUT_OFF)
    return [target]
