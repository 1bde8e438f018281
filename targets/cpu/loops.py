"""Finds the loops of an SSA MIR function, and says which cannot be pipelined and why."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from shadowfill.ir.loops import innermost_loops
from shadowfill.ir.mir.code import MirBlock, MirFile, MirFunction, MirInstruction
from shadowfill.ir.program import Block, Function
from shadowfill.targets.cpu.hardware_loops import DECREMENT, END, start_of
from shadowfill.targets.cpu.table import CpuTable

FLAGS = frozenset({"$nzcv", "$cpsr", "$fpscr_nzcv"})
ZERO_REGISTERS = frozenset({"$wzr", "$xzr"})
CYCLE_MARK = "ANNOTATION_LABEL"


@dataclass(frozen=True)
class Skipped:
    function: MirFunction
    block: MirBlock
    instructions: int
    reason: str


@dataclass(frozen=True)
class MirLoop:
    """One block that branches to itself. `body` is what is scheduled, and ends in that branch.

    `forwards` holds each register that only passes another on, with the iterations between them: 1 for
    a PHI, and 0 for a copy that the allocator can coalesce.
    """

    function: MirFunction
    block: MirBlock
    body: tuple[MirInstruction, ...]
    forwards: Mapping[str, tuple[str, int]]

    @property
    def exit(self) -> int:
        return next(number for number in self.block.successors if number != self.block.number)

    @property
    def is_hardware_loop(self) -> bool:
        return self.body[-1].opcode == END

    @property
    def is_tail_predicated(self) -> bool:
        return self.is_hardware_loop and any(each.opcode.startswith("MVE_VCTP") for each in self.body)

    @cached_property
    def classes(self) -> Mapping[str, str]:
        """Of the function's registers, and of those that were added to the body."""
        own = {o.text: o.register_class for each in self.body for o in each.defs if o.register_class}
        return {**own, **self.function.register_classes}

    @cached_property
    def writers(self) -> Mapping[str, tuple[int, int]]:
        """The place in the body, and the operand, that writes each virtual register."""
        return {
            operand.text: (index, position)
            for index, each in enumerate(self.body)
            for position, operand in enumerate(each.operands)
            if operand.is_def and operand.is_virtual
        }

    def origin(self, register: str) -> tuple[str, int]:
        """Where a value comes from, and how many iterations ago. One that nothing computes is its own."""
        source, distance, seen = register, 0, set()
        while source in self.forwards and source not in seen:
            seen.add(source)
            source, step = self.forwards[source]
            distance += step
        return (source, distance) if source in self.writers or not distance else (register, 0)


def find_loops(
    file: MirFile, function: MirFunction, table: CpuTable, keep_copies: bool = False
) -> Iterator[MirLoop | Skipped]:
    place = {block.number: index for index, block in enumerate(function.blocks)}
    outline = (
        Block((b.label,), (), tuple(place[number] for number in b.successors)) for b in function.blocks
    )
    for found in innermost_loops(Function(function.name, tuple(outline), {})):
        block = function.blocks[found.blocks[0]]
        code = [each for index in found.blocks for each in _code(function.blocks[index])]
        if len(found.blocks) > 1:
            reason: str | None = f"it has {len(found.blocks)} blocks, and only loops of one are pipelined"
        else:
            reason = next(_obstacles(file, function, block, table), None)
        yield (
            Skipped(function, block, len(code), reason)
            if reason
            else loop_at(function, block, table, keep_copies)
        )


def loop_at(function: MirFunction, block: MirBlock, table: CpuTable, keep_copies: bool = False) -> MirLoop:
    forwards, body = {}, []
    for each in block.instructions:
        if each.opcode == "PHI":
            pairs = zip(each.operands[1::2], each.operands[2::2], strict=True)
            forwards[each.operands[0].text] = next((v.text, 1) for v, at in pairs if at.block == block.number)
    for each in _code(block):
        if (
            not keep_copies
            and _is_plain_copy(each)
            and len(copy_banks(each, function.register_classes, table)) == 1
        ):
            forwards[each.operands[0].text] = each.operands[1].text, 0
        elif "jump" not in table.opcode[each.opcode].flags:
            body.append(each)
    return MirLoop(function, block, tuple(body), forwards)


def copy_banks(copy: MirInstruction, classes: Mapping[str, str], table: CpuTable) -> tuple[str, ...]:
    """Of the result and then, if it differs, of the source."""
    sets = (table.pressure.weights[classes[each.text]] for each in copy.operands if each.is_virtual)
    return tuple(dict.fromkeys(next((bank for bank in ("gpr", "fpr") if bank in s), "") for s in sets))


def _is_plain_copy(each: MirInstruction) -> bool:
    whole = (o.is_virtual and not o.subregister and "undef" not in o.flags for o in each.operands)
    return each.opcode == "COPY" and len(each.operands) == 2 and all(whole)


def _code(block: MirBlock) -> list[MirInstruction]:
    return [
        each for each in block.instructions if each.opcode != "PHI" and not each.opcode.startswith("DBG_")
    ]


def _obstacles(file: MirFile, function: MirFunction, block: MirBlock, table: CpuTable) -> Iterator[str]:
    """Each test counts on those before it."""
    written = Counter(o.text for each in function.instructions() for o in each.defs if o.is_virtual)
    if not written or max(written.values()) > 1:
        yield "the function is not in SSA form; make the MIR with llc -stop-before=pipeliner"
    for each in block.instructions:
        yield from _instruction_obstacles(each, function, block, table)
    ending = [flags for each in _code(block) if "terminator" in (flags := table.opcode[each.opcode].flags)]
    shape = ["conditional" in flags for flags in ending[:1]] + ["jump" in flags for flags in ending[1:]]
    if len(set(block.successors)) != 2 or shape not in ([True], [True, True]):
        yield "it does not end in one conditional branch with one way out"
    header = file.lines[block.line - 1]
    if block is function.blocks[0] or "address-taken" in header or "landing-pad" in header:
        yield "it is entered other than by a branch"
    yield from _physical_obstacles(function, block, table)


def _instruction_obstacles(
    each: MirInstruction, function: MirFunction, block: MirBlock, table: CpuTable
) -> Iterator[str]:
    if each.opcode not in table.opcode:
        yield f"the opcode {each.opcode} is not in the table of {table.name}, made from {table.source}"
    flags = table.opcode[each.opcode].flags
    if each.opcode == CYCLE_MARK:
        yield "it holds labels, as a loop does that is pipelined already"
    if "call" in flags:
        yield "it holds a call"
    if each.opcode.startswith("INLINEASM") or each.in_bundle:
        yield "it holds inline assembly or a bundle"
    is_counting = each.opcode in (DECREMENT, END) and start_of(function, block)
    if ("unique" in flags and not is_counting) or any("instr-symbol" in text for text in each.trailers):
        yield f"its {each.opcode} cannot be duplicated"
    if "terminator" in flags and each.defs and not is_counting:
        yield f"its branch, {each.opcode}, writes a register"
    if each.opcode == "PHI":
        blocks = [operand.block for operand in each.operands[2::2]]
        if len(each.operands) % 2 == 0 or block.number not in blocks or any(o.subregister for o in each.uses):
            yield f"`{each.text}` does not take one whole register from the loop"
    for operand in each.operands:
        name = function.register_classes.get(operand.text, "none")
        if operand.is_virtual and name not in table.pressure.weights and not each.opcode.startswith("DBG_"):
            yield f"the class of {operand.text}, {name}, is not in the table made from {table.source}"


def _physical_obstacles(function: MirFunction, block: MirBlock, table: CpuTable) -> Iterator[str]:
    """Of the physical registers only flags may be written, and only to be read in the same iteration."""
    code = _code(block)
    written = {o.text for each in code for o in each.defs if o.is_physical} - ZERO_REGISTERS
    if others := sorted(written - FLAGS):
        yield f"it writes the physical register {others[0]}"
    live = (name for number in block.successors for name in function.block(number).live_ins)
    if name := next(live, None):
        yield f"the physical register {name} is live into it or out of it"
    units = {unit for name in written for unit in table.register_units.get(name, ())}
    ready: set[str] = set()
    for each in code:
        for operand in each.uses:
            if operand.text not in ready and not units.isdisjoint(table.register_units.get(operand.text, ())):
                yield f"its {each.opcode} reads {operand.text}, which the loop writes in part or later"
        ready |= {operand.text for operand in each.defs}
