"""Writes a loop with its new registers into its file, and finds the wait states that it then lacks."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count

from shadowfill.ir.amdgpu.lines import label_names, with_code
from shadowfill.ir.amdgpu.syntax import parse_instruction
from shadowfill.ir.amdgpu.writer import BYTE_ORDER_MARK, Frame, Statement, rewrite_block
from shadowfill.ir.instruction import Instruction
from shadowfill.ir.program import Block, Line, Program
from shadowfill.targets.amdgpu.effects import Effects
from shadowfill.targets.amdgpu.emission.descriptor import with_register_use
from shadowfill.targets.amdgpu.emission.nops import Entry, Padder
from shadowfill.targets.amdgpu.emission.steps import Step
from shadowfill.targets.amdgpu.emission.text import code_of
from shadowfill.targets.amdgpu.machine import Machine
from shadowfill.targets.amdgpu.rewrites.clusters import register_at
from shadowfill.targets.amdgpu.rewrites.lifting import VECTOR_MOVES, is_vector_move
from shadowfill.targets.amdgpu.rewrites.loop_site import LoopSite
from shadowfill.targets.amdgpu.rewrites.ssa import Operation, Word
from shadowfill.targets.amdgpu.spelling import with_registers


def spelled(
    machine: Machine, operations: Sequence[Operation], places: Mapping[Word, int]
) -> Iterator[Effects]:
    """A copy into the register that it reads is left out."""
    for operation in operations:
        effects, changes = operation.effects, dict[int, tuple[str, ...]]()
        if operation.stays_in_place(places):
            continue
        for port in operation.ports:
            if port.files and port.operand is not None:
                sides = (port.reads, port.writes)
                first = next(places[word] - at for side in sides for at, word in enumerate(side) if word)
                registers = tuple(map(register_at, range(first, first + len(port.registers))))
                changes |= {port.operand: registers} if registers != port.registers else {}
        instruction = with_registers(effects.instruction, changes) if changes else effects.instruction
        if changes and is_vector_move(effects):
            result, source = (operand.text for operand in instruction.operands)
            move = VECTOR_MOVES[result[0], source[0]]
            instruction = parse_instruction(f"{move} {result}, {source}", instruction.line)
        yield machine.decode(instruction) if changes else effects


def written(
    program: Program,
    site: LoopSite,
    before: Sequence[Effects],
    blocks: Mapping[int, Sequence[Effects]],
    after: Sequence[Effects],
) -> str:
    """From the last block to the first, so that the lines above each are still the program's own."""
    lines = list(program.lines)
    index_of = {line.number: index for index, line in enumerate(lines)}
    inserted = _entry_lines(program, site, before) if before else {}
    blocks, exits = _with_exits(program, site, after, blocks)
    for index in sorted(blocks, reverse=True):
        block = site.function.blocks[index]
        if list(blocks[index]) == site.blocks[index]:
            continue
        last = index_of[block.instructions[-1].line]
        above = max(
            (one.line for each in site.function.blocks[:index] for one in each.instructions), default=0
        )
        first = index_of.get(above, -1) + 1
        body = [Statement(each.instruction.text, each.instruction) for each in blocks[index]]
        text = rewrite_block(replace(program, lines=(*lines[: last + 1],)), block, body, Frame())
        old = [line.text for line in lines[: last + 1]]
        while first < last and text.startswith("".join(old[: first + 1])) and not lines[first].code:
            first += 1
        lines[first : last + 1] = [
            Line(lines[first].number, text[len("".join(old[:first])) :], "", ""),
            *(Line(0, "", "", "") for _ in range(first, last)),
        ]
    texts = (inserted.get(line.number, "{}").replace("{}", line.text, 1) for line in lines)
    text = "".join(exits.get(line.number, "") + own for line, own in zip(lines, texts, strict=True))
    code = (*before, *after, *(effects for each in blocks.values() for effects in each))
    return with_register_use(_mark_first(text), program, site.function, code)


def _entry_lines(program: Program, site: LoopSite, before: Sequence[Effects]) -> dict[int, str]:
    """New text by line number, in which `{}` stands for the line as it is."""
    by_number = {line.number: line for line in program.lines}
    statements = ["; shadowfill: hoisted", *(each.instruction.text for each in before)]
    if jump := site.only_jump_in:
        line = by_number[jump.instruction.line]
        return {line.number: _in_front(line, statements)}
    header, label = _first_line(program, site.function.blocks[site.index]), next(_labels(program, "entry"))
    end = _line_end(header)
    texts = {header.number: f"{label}:{end}" * bool(site.jumps_in) + _indented(statements, end) + "{}"}
    for jump in site.jumps_in:
        line = by_number[jump.instruction.line]
        texts[line.number] = line.labels + with_code(line, f"{jump.instruction.mnemonic} {label}")
    return texts


def _with_exits(
    program: Program, site: LoopSite, after: Sequence[Effects], blocks: Mapping[int, Sequence[Effects]]
) -> tuple[Mapping[int, Sequence[Effects]], dict[int, str]]:
    """The blocks with their jumps out of the loop redirected, and new text for in front of some lines."""
    texts, redirected = {}, dict[Instruction, Effects]()
    for index, label in zip(site.exits if after else (), _labels(program, "exit"), strict=False):
        block, jumps = site.function.blocks[index], site.jumps(site.trip, index)
        line, above = _first_line(program, block), site.blocks[index - 1][-1:]
        falls_in = not any(one.opcode.startswith(("s_branch", "s_endpgm", "s_setpc")) for one in above)
        bypass = [f"s_branch {block.labels[0]}"] if falls_in and index - 1 not in site.trip else []
        code, end = ["; shadowfill: put back", *(one.instruction.text for one in after)], _line_end(line)
        texts[line.number] = _indented(bypass, end) + f"{label}:{end}" * bool(jumps) + _indented(code, end)
        for old in (jump.instruction for jump in jumps):
            redirected[old] = site.machine.decode(parse_instruction(f"{old.mnemonic} {label}", old.line))
    return {at: [redirected.get(one.instruction, one) for one in code] for at, code in blocks.items()}, texts


def _first_line(program: Program, block: Block) -> Line:
    def starts(line: Line) -> bool:
        if not block.labels:
            return line.number == block.instructions[0].line
        return not set(block.labels).isdisjoint(label_names(line))

    return next(filter(starts, program.lines))


def _labels(program: Program, kind: str) -> Iterator[str]:
    return (name for number in count() if (name := f".Lshadowfill_{kind}{number}") not in program.text)


def with_wait_states(program: Program, site: LoopSite, *, has_new_exits: bool) -> str:
    """The file with the `s_nop`s that the loop, the ways into and out of it and the code just behind need."""
    machine, function = site.machine, site.function
    paths = [[Entry(Step(effects), None, True) for effects in block] for block in site.blocks]
    reach, padder = machine.max_wait_states, Padder(site)

    def leads(index: int, slots: int) -> Iterator[tuple[list[Entry], set[int]]]:
        """The ways into a block, as far back as a hazard reaches, each with the blocks that it passes."""
        for source in function.predecessors[index]:
            tail, left = list[Entry](), slots
            for entry in reversed(paths[source]):
                if left > 0 and entry.step.effects:
                    tail.insert(0, entry)
                    left -= machine.spacing(entry.step.effects)
            further = [*leads(source, left)] if left > 0 else []
            for lead, passed in further or [([], set())]:
                yield [*lead, *tail], {*passed, source}

    changed = (*site.entries, *site.trip, *(site.exits if has_new_exits else ()))
    near = set(changed)
    for _ in range(reach):
        short = (index for index in near if index in changed or len(paths[index]) < reach)
        near |= {to for index in short for to in function.blocks[index].successors}
    for index in changed:
        padder.pad(paths[index])
    for index in sorted(near):
        for lead, passed in leads(index, reach):
            if index in changed or not passed.isdisjoint(changed):
                padder.pad([*lead, *paths[index][:reach]])
    nops = {
        step.effects.instruction.line: [each.instruction.text for each in code_of(machine, [step])[:-1]]
        for path in paths
        for step, _, _ in path
        if step.nops and step.effects
    }
    return "".join(
        _in_front(one, nops[one.number]) if one.number in nops else one.text for one in program.lines
    )


def _in_front(line: Line, statements: Sequence[str]) -> str:
    """Behind the line's labels, and before its instruction."""
    end = _line_end(line)
    return (
        (line.labels + end if line.labels else "")
        + _indented(statements, end)
        + line.text[len(line.labels) :]
    )


def _indented(statements: Sequence[str], end: str) -> str:
    return "".join(f"\t{statement}{end}" for statement in statements)


def _line_end(line: Line) -> str:
    return line.end or "\n"


def _mark_first(text: str) -> str:
    return BYTE_ORDER_MARK + text.replace(BYTE_ORDER_MARK, "", 1) if BYTE_ORDER_MARK in text else text
