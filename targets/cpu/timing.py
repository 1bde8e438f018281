"""What a CPU's table says about one instruction, be it MIR or assembly read as MIR."""

from shadowfill.ir.mir.code import MirInstruction
from shadowfill.ir.problem import ISSUE, Use
from shadowfill.targets.cpu.table import CpuTable, SchedulingClass
from shadowfill.targets.predicates import PREDICATED, OperandKey, View

_ALWAYS = 14  # ARM's condition code of an instruction that is not predicated

# These name parts of registers; the allocator nearly always makes them vanish.
TRANSIENT = frozenset(
    {"COPY", "INSERT_SUBREG", "EXTRACT_SUBREG", "SUBREG_TO_REG", "REG_SEQUENCE", "IMPLICIT_DEF", "KILL"}
)


def view(table: CpuTable, instruction: MirInstruction) -> View:
    described = table.opcode[instruction.opcode]
    operands: dict[OperandKey, int | str] = {}
    for index, operand in enumerate(instruction.explicit):
        if (value := operand.register or operand.immediate) is not None:
            operands[index] = value
    is_predicated = described.condition is not None and operands.get(described.condition) != _ALWAYS
    return View(instruction.opcode, frozenset({*described.flags, *[PREDICATED] * is_predicated}), operands)


def class_name(table: CpuTable, instruction: MirInstruction) -> str | None:
    """None if the CPU's model says nothing of the instruction."""
    described = table.opcode[instruction.opcode]
    if not described.variants:
        return described.timing
    seen = view(table, instruction)
    return next((each.timing for each in described.variants if each.when.holds(seen)), described.timing)


def class_of(table: CpuTable, instruction: MirInstruction) -> SchedulingClass:
    """An instruction without a class takes one issue slot and has the default latency."""
    name = class_name(table, instruction)
    return table.classes[name] if name else SchedulingClass(micro_ops=1)


def uses_of(timing: SchedulingClass, from_issue: bool = False) -> tuple[Use, ...]:
    """Micro-ops issue in consecutive cycles. LLVM's pipeliner holds every resource `from_issue`."""
    spans = [(ISSUE, 0, timing.micro_ops), *timing.uses]
    spans = [(name, 0 if from_issue else start, end) for name, start, end in spans]
    return tuple(Use(name, start, end - start) for name, start, end in spans if end > start)


def operand_latency(
    table: CpuTable, writer: MirInstruction, written: int, reader: MirInstruction, read: int
) -> int:
    """Cycles from the writer's issue until the reader may issue; both operands are given by position."""
    writes = class_of(table, writer).writes
    result = sum(operand.is_def for operand in writer.operands[:written])
    if result >= len(writes):
        if writer.opcode in TRANSIENT:
            return 0
        return table.load_latency if "load" in table.opcode[writer.opcode].flags else 1
    cycles, kind = writes[result]
    earlier = (each for each in reader.operands[:read] if each.register and "undef" not in each.flags)
    source = sum(not operand.is_def for operand in earlier)
    advances = class_of(table, reader).advances
    return max(0, cycles - next((n for at, of, n in advances if at == source and of in (0, kind)), 0))
