"""Writes a modulo schedule out as SSA MIR: prologue, kernel and epilogues, with no trip count.

The exit test lies in stage 0, so each prologue block and the kernel know whether another iteration
exists, and leave through an epilogue that finishes those in flight. Iterations are numbered as in the
kernel's first pass. A label parts the kernel's cycles: llc's later schedulers move nothing across one.

A value that outlives the II must be copied in each pass, unless the kernel is unrolled until no value
outlives it. Each pass of an unrolled kernel has its own exit test and epilogue.

A hardware loop stays one, and cannot be unrolled.
"""

import re
from collections import ChainMap
from collections.abc import Iterator, MutableMapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from zlib import crc32

from shadowfill.ir.mir.code import MemoryOperand, MirFile, MirInstruction, MirOperand
from shadowfill.ir.mir.syntax import format_instruction, format_operand
from shadowfill.ir.mir.writer import function_text, replace_functions
from shadowfill.ir.problem import Problem, Schedule
from shadowfill.targets.cpu.hardware_loops import DECREMENT, in_software, start_of
from shadowfill.targets.cpu.loops import CYCLE_MARK, FLAGS, MirLoop
from shadowfill.targets.cpu.lowering import writes_flags

_JUMPS = {**dict.fromkeys(("t2Bcc", "t2LoopEnd"), "t2B %bb.{}, 14, $noreg"), "tBcc": "tB %bb.{}, 14, $noreg"}
_Instance = tuple[str, int]  # a register of the loop, in one iteration


@dataclass(eq=False)
class _Block:
    """`names` are the registers that hold what has been computed up to here."""

    number: int
    names: MutableMapping[_Instance, str]
    is_steady: bool = False
    successors: str = ""
    phis: list[str] = field(default_factory=list)
    code: list[str] = field(default_factory=list)
    live_flags: set[str] = field(default_factory=set)
    written_flags: set[str] = field(default_factory=set)


def _mark_prefix(loop: MirLoop) -> str:
    """How the labels in this loop's kernel begin; the cycle follows."""
    function = crc32(loop.function.name.encode())
    return f".Lshadowfill_{function}_{loop.block.number}_cycle_"


def copy_free_unroll(problem: Problem, schedule: Schedule) -> int:
    """The passes that the longest-lived value spans."""
    ii, times = schedule.ii, schedule.times
    reads = (edge for edge in problem.edges if edge.value is not None)
    longest = max((times[e.target] + ii * e.distance - times[e.source] for e in reads), default=1)
    return max(1, -(-longest // ii))


def expand(
    file: MirFile, loop: MirLoop, schedule: Schedule, unroll: int = 1, issues: Sequence[int] | None = None
) -> str:
    """The file with this loop pipelined. The kernel keeps the loop's number.

    `issues` are the cycles of the schedule's slots, where several slots may share one.
    """
    blocks = _Expansion(file, loop, schedule, issues or range(schedule.ii)).blocks(unroll)
    is_restarted = loop.is_hardware_loop and schedule.stages > 1
    header = file.lines[loop.block.line - 1].strip()
    lines = [line for block in blocks for line in _text(block, header, loop)]
    start = start_of(loop.function, loop.block) if is_restarted else []
    return replace_loop(file, loop, lines, blocks[0].number, blocks[-1].number, start)


def replace_loop(
    file: MirFile,
    loop: MirLoop,
    blocks: Sequence[str],
    first: int,
    last: int,
    reverted: Sequence[MirInstruction],
) -> str:
    """The file with the lines of `blocks` for the loop's, and ordinary instructions for those `reverted`."""
    start = {each.line: each for each in reverted}
    header = file.lines[loop.block.line - 1]
    indent = header[: len(header) - len(header.lstrip())]
    new = [f"{indent}{line}".rstrip() + "\n" for line in blocks]
    old = re.compile(rf"%bb\.{loop.block.number}(?!\d)(?:\.[\w.$-]+)?")
    phis = {each.line for each in loop.function.instructions() if each.opcode == "PHI"}
    lines = []
    for number in loop.function.lines:
        if number == loop.block.line:
            lines += new
        elif not loop.block.line < number <= loop.block.instructions[-1].line:
            line = file.lines[number - 1]
            if number in start:
                line = "".join(f"{indent}  {format_instruction(e)}\n" for e in in_software(start[number]))
            lines.append(old.sub(f"%bb.{last if number in phis else first}", line))
    return replace_functions(file, {loop.function.name: "".join(lines)})


def _text(block: _Block, loop_header: str, loop: MirLoop) -> Iterator[str]:
    yield loop_header if block.number == loop.block.number else f"bb.{block.number}:"
    yield f"  successors: {block.successors}"
    if block.live_flags:
        yield f"  liveins: {', '.join(sorted(block.live_flags))}"
    yield from (f"  {line}" for line in (*block.phis, *block.code))
    yield ""


class _Expansion:
    def __init__(self, file: MirFile, loop: MirLoop, schedule: Schedule, issues: Sequence[int]):
        self.file, self.loop, self.schedule, self.issues = file, loop, schedule, issues
        self.classes = dict(loop.classes)
        self.mark = _mark_prefix(loop)
        numbers = re.findall(r"(?:%|id:\s*)(\d+)", function_text(file, loop.function))
        self.registers = count(max(map(int, numbers), default=0) + 1)
        self.numbers = count(max(block.number for block in loop.function.blocks) + 1)
        self.entry = _Block(next(self.numbers), {})
        self.kernel = _Block(loop.block.number, {}, is_steady=True)
        self.carried: dict[_Instance, str] = {}
        ii, times = schedule.ii, schedule.times
        self.order = sorted(
            range(len(loop.body) - 1),
            key=lambda op: (times[op] % ii, writes_flags(loop.body[op]), -times[op], op),
        )

    def blocks(self, unroll: int) -> list[_Block]:
        """In layout order, from the entry to the block in which all ways out join."""
        last = self.schedule.stages - 1
        self._enter()
        starters: list[_Block] = []
        for step in range(last + unroll):
            block = self.kernel if step == last else self._after(starters[-1] if starters else self.entry)
            starters.append(block)
            self._run(block, step, step)
        self._jump(self.entry, starters[0].number)
        join = _Block(next(self.numbers), {})
        epilogues = []
        path = [self.entry, *starters]
        if last and self.loop.is_hardware_loop:
            path.insert(last + 1, self._restart(starters[last - 1], last - 1))
        for newest, block in enumerate(starters):
            following = [*path, self.kernel][path.index(block) + 1]
            epilogue = self._after(block)
            self._branch(block, newest, following, epilogue)
            for step in range(newest + 1, newest + 1 + last):
                self._run(epilogue, step, newest)
            self._jump(epilogue, join.number)
            epilogues.append(epilogue)
        self._join(join, epilogues)
        before = path[path.index(self.kernel) - 1]
        if self.loop.is_hardware_loop and not last and not self.entry.phis:
            # llc must find no block between the loop and its start, which it makes a terminator.
            (source,) = set(self.loop.function.predecessors(self.loop.block)) - {self.loop.block}
            before.number, path = source.number, path[1:]
        self._carry(before, starters[-1], unroll)
        return [*path, *reversed(epilogues), join]

    def _restart(self, before: _Block, iteration: int) -> _Block:
        """Starts the hardware loop with the count that the prologue has left."""
        block = self._after(before)
        counter = next(each.operands[0].text for each in self.loop.body if each.opcode == DECREMENT)
        name = block.names[counter, iteration] = self._fresh(counter)
        block.code.append(f"{name}:{self.classes[name]} = t2DoLoopStart {before.names[counter, iteration]}")
        self._jump(block, self.kernel.number)
        return block

    def _after(self, block: _Block) -> _Block:
        return _Block(next(self.numbers), ChainMap({}, block.names), block.is_steady)

    def _fresh(self, like: str) -> str:
        name = f"%{next(self.registers)}"
        self.classes[name] = self.classes[like]
        return name

    def _enter(self) -> None:
        entry = self.entry
        for phi in (each for each in self.loop.block.instructions if each.opcode == "PHI"):
            register = phi.operands[0].text
            pairs = zip(phi.operands[1::2], phi.operands[2::2], strict=True)
            incoming = [(format_operand(v), at.block) for v, at in pairs if at.block != self.kernel.number]
            # llc looks for a hardware loop's start and its count of elements through no PHI.
            if self.loop.is_hardware_loop and incoming[0][0] in self.classes:
                entry.names[register, 0] = incoming[0][0]
            else:
                entry.names[register, 0] = self._fresh(register)
                self._phi(entry, entry.names[register, 0], incoming)

    def _phi(self, block: _Block, name: str, incoming: Sequence[tuple[str, int | None]]) -> None:
        pairs = ", ".join(f"{value}, %bb.{source}" for value, source in incoming)
        block.phis.append(f"{name}:{self.classes[name]} = PHI {pairs}")

    def _value(self, block: _Block, register: str, iteration: int) -> str:
        """What the kernel has not computed in this pass comes to it through a PHI."""
        while register in self.loop.forwards and iteration >= self.loop.forwards[register][1]:
            register, distance = self.loop.forwards[register]
            iteration -= distance
        if register not in self.loop.forwards and register not in self.loop.writers:
            return register
        if (register, iteration) in block.names or not block.is_steady:
            return block.names[register, iteration]
        if (register, iteration) not in self.carried:
            self.carried[register, iteration] = self._fresh(register)
        return self.carried[register, iteration]

    def _carry(self, before: _Block, latch: _Block, unroll: int) -> None:
        """Closing one of the kernel's PHIs may ask for another, of a value one pass younger."""
        closed = 0
        while waiting := list(self.carried.items())[closed:]:
            closed += len(waiting)
            for (register, iteration), name in waiting:
                first = self._value(before, register, iteration), before.number
                later = self._value(latch, register, iteration + unroll), latch.number
                self._phi(self.kernel, name, [first, later])

    def _run(self, block: _Block, step: int, newest: int) -> None:
        """One pass of the kernel, with only the iterations up to `newest`."""
        previous = None
        kernel_pass = step + 1 - self.schedule.stages if step == newest else -1
        for op in self.order:
            stage, slot = divmod(self.schedule.times[op], self.schedule.ii)
            if kernel_pass >= 0 and slot != previous:
                label = f"{self.mark}{kernel_pass * (self.issues[-1] + 1) + self.issues[slot]}"
                if previous is not None and self.issues[slot] == self.issues[previous]:
                    label += f"_{slot}"
                block.code.append(f"{CYCLE_MARK} <mcsymbol {label}>")
                previous = slot
            if 0 <= step - stage <= newest:
                self._emit(block, self.loop.body[op], step - stage)

    def _emit(self, block: _Block, each: MirInstruction, iteration: int) -> None:
        for part in [each] if block is self.kernel else in_software(each):
            self._append(block, part, iteration)

    def _append(self, block: _Block, each: MirInstruction, iteration: int) -> None:
        block.live_flags |= ({operand.text for operand in each.uses} & FLAGS) - block.written_flags
        block.written_flags |= {operand.text for operand in each.defs} & FLAGS
        copy = replace(
            each,
            operands=tuple(self._operand(block, operand, iteration) for operand in each.operands),
            memory=tuple(map(_anonymous, each.memory)),
            trailers=tuple(text for text in each.trailers if not text.startswith("debug-instr-number")),
        )
        block.code.append(format_instruction(copy))

    def _operand(self, block: _Block, operand: MirOperand, iteration: int) -> MirOperand:
        stale = ("killed", "dead") if operand.is_virtual else ("killed",)
        operand = replace(operand, flags=tuple(flag for flag in operand.flags if flag not in stale))
        if not operand.is_virtual:
            return operand
        wanted = self.classes[operand.text]
        if operand.is_def:
            name = block.names[operand.text, iteration] = self._fresh(operand.text)
            return replace(operand, text=name, register=name, register_class=wanted)
        name = self._value(block, operand.text, iteration)
        if self.classes[name] != wanted:
            source, name = name, self._fresh(operand.text)
            block.code.append(f"{name}:{wanted} = COPY {source}")
        return replace(operand, text=name, register=name)

    def _jump(self, block: _Block, target: int) -> None:
        block.code.append(_JUMPS.get(self.loop.body[-1].opcode, "B %bb.{}").format(target))
        block.successors = block.successors or f"%bb.{target}"

    def _branch(self, block: _Block, iteration: int, again: _Block, out: _Block) -> None:
        loop, branch = self.loop, self.loop.body[-1]
        ways = {loop.block.number: again.number, loop.exit: out.number}
        head = "".join(self.file.lines[loop.block.line : loop.block.instructions[0].line - 1])
        odds = {int(number): odds for number, odds in re.findall(r"%bb\.(\d+)[^\s,(]*(\(\w+\))", head)}
        block.successors = ", ".join(f"%bb.{new}{odds.get(old, '')}" for old, new in ways.items())
        operands = tuple(
            o if o.block is None else MirOperand(f"%bb.{ways.pop(o.block)}") for o in branch.operands
        )
        self._emit(block, replace(branch, operands=operands), iteration)
        self._jump(block, ways.popitem()[1])

    def _join(self, join: _Block, epilogues: Sequence[_Block]) -> None:
        """What is read after the loop gets its old name back."""
        others = (block for block in self.loop.function.blocks if block is not self.loop.block)
        read = (operand.text for block in others for each in block.instructions for operand in each.uses)
        for name in dict.fromkeys(read):
            if name in self.loop.writers or name in self.loop.forwards:
                self._phi(join, name, [(self._value(b, name, n), b.number) for n, b in enumerate(epilogues)])
        self._jump(join, self.loop.exit)


def _anonymous(access: MemoryOperand) -> MemoryOperand:
    """An IR pointer and its metadata speak of one iteration; later passes must not compare several."""
    text = re.sub(r", ![\w.]+ !\d+", "", access.text)
    if access.base and access.base.startswith("%ir."):
        text = re.sub(rf" (?:from|into|on) {re.escape(access.base)}(?: [+-] \d+)?|, basealign \d+", "", text)
    return replace(access, text=text)
