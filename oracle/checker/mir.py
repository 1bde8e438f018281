"""The same check on MIR after register allocation, where the flags of operands must be true as well."""

from collections.abc import Iterator
from dataclasses import replace

from shadowfill.ir.budget import Budget
from shadowfill.ir.errors import Finding, InputError
from shadowfill.ir.instruction import Register
from shadowfill.ir.mir.code import MirBlock, MirFile, MirFunction, MirInstruction, MirOperand
from shadowfill.ir.program import Program
from shadowfill.oracle.checker.comparison import compare, new_faults
from shadowfill.oracle.checker.segments import Side
from shadowfill.oracle.checker.surroundings import function_pairs
from shadowfill.oracle.checker.verdict import Rules, Verdict, combined
from shadowfill.oracle.lint import lint
from shadowfill.oracle.write_backs import WRITE_BACK
from shadowfill.targets.amdgpu.machine import Machine
from shadowfill.targets.amdgpu.mir_code import MirCode, mir_code
from shadowfill.targets.amdgpu.mir_spelling import mir_registers

# LLVM tracks no liveness of these.
_RESERVED = ("exec", "mode", "m0", "flat_scratch", "xnack_mask", "ttmp")
_FRAME_REGISTERS = ("stackPtrOffsetReg", "frameOffsetReg", "scratchRSrcReg")
_PADDING = {"waitcnt": "s_waitcnt", "hazard": "s_nop"}


def check_mir(before: MirFile, after: MirFile, machine: Machine, rules: Rules, budget: Budget) -> Verdict:
    return combined(
        _check((old, before.path), (new, after.path), machine, rules, budget)
        for old, new in function_pairs(before, after, before.functions, after.functions)
    )


def check_mir_function(
    before: MirFunction, after: MirFunction, machine: Machine, rules: Rules, budget: Budget
) -> Verdict:
    return _check((before, "<before>"), (after, "<after>"), machine, rules, budget)


def _check(
    before: tuple[MirFunction, str],
    after: tuple[MirFunction, str],
    machine: Machine,
    rules: Rules,
    budget: Budget,
) -> Verdict:
    old, new = _code(*before, machine), _code(*after, machine)
    if old.function.descriptor != new.function.descriptor:
        cause = Finding("value", after[0].lines.start, "the two functions have different float modes")
        return Verdict("unknown", (cause,))
    # llc adds waits and wait states late, so they are owed only if the original has its own already.
    old_faults = _faults(before[0], old, machine)
    opcodes = {effects.opcode for effects in old.effects.values()}
    write_backs = {one.instruction.line for one in old.effects.values() if one.opcode == WRITE_BACK}
    unpadded = {fault.kind for fault in old_faults if fault.line not in write_backs}
    to_come = {kind for kind, opcode in _PADDING.items() if opcode not in opcodes or kind in unpadded}
    faults = [fault for fault in _faults(after[0], new, machine) if fault.kind not in to_come]
    faults = new_faults(old_faults, old.function, faults, new.function)
    info = before[0].properties.get("machineFunctionInfo") or {}
    verdict = _compare(old, new, machine, rules, budget, is_kernel=info.get("isEntryFunction") == "true")
    return combined([Verdict("wrong", (*faults,)), verdict]) if faults else verdict


def _compare(
    old: MirCode, new: MirCode, machine: Machine, rules: Rules, budget: Budget, *, is_kernel: bool
) -> Verdict:
    """BEFORE's `undef` may stand for what the register holds, so AFTER may drop the flag but not add it."""

    def keeping_undef_on(kept: frozenset[Register]) -> Verdict:
        before, after = (
            Side(
                code.function,
                code.effects.__getitem__,
                {effects: registers & kept for effects, registers in code.undefined.items()},
                is_kernel=is_kernel,
                plain=code.plain,
                invariant=code.invariant,
            )
            for code in (old, new)
        )
        return compare(before, after, machine, rules, budget)

    was, now = (frozenset[Register]().union(*code.undefined.values()) for code in (old, new))
    verdict = keeping_undef_on(was | now)
    if verdict.verdict != "ok" and was - now and (refined := keeping_undef_on(now)).verdict == "ok":
        return refined
    if verdict.verdict == "ok" or not now or keeping_undef_on(frozenset()).verdict != "ok":
        return verdict
    added = [
        Finding(
            "liveness",
            effects.instruction.line,
            f"{effects.opcode} marks {min(registers - was)} `undef`, but the original relies on its value",
        )
        for effects, registers in new.undefined.items()
        if registers - was
    ]
    if added and keeping_undef_on(was & now).verdict == "ok":
        return Verdict("wrong", (*added,))
    message = "the values are the original's only if the `undef` flags, which differ, are ignored"
    return Verdict("unknown", (Finding("liveness", verdict.findings[0].line, message),))


def _code(function: MirFunction, path: str, machine: Machine) -> MirCode:
    try:
        return mir_code(function, machine)
    except InputError as error:
        raise error.in_file(path) from None


def _faults(function: MirFunction, code: MirCode, machine: Machine) -> list[Finding]:
    real = (
        replace(block, instructions=(*(one for one in block.instructions if one.text),))
        for block in code.function.blocks
    )
    bare = replace(code.function, blocks=(*real,), descriptor={})
    faults = lint(machine, Program("", (), (bare,)), bare)
    if function.properties.get("tracksRegLiveness") == "true":
        faults += (fault for block in function.blocks for fault in _false_flags(function, block))
    return faults


def _false_flags(function: MirFunction, block: MirBlock) -> Iterator[Finding]:
    """As for LLVM's verifier, a tuple may be read if any part of it is live."""
    info = function.properties.get("machineFunctionInfo") or {}
    frame = {one for key in _FRAME_REGISTERS for one in _registers(info.get(key, ""))}
    live = {one for name in block.live_ins for one in _registers(name)}
    ended: dict[Register, str] = {}

    def why_dead(registers: tuple[Register, ...]) -> str | None:
        if not registers or any(
            one in live or one in frame or one.startswith(_RESERVED) for one in registers
        ):
            return None
        return next((ended[one] for one in registers if one in ended), "nothing gives it a value")

    for instruction in filter(_has_flags, block.instructions):
        for use in instruction.uses:
            if "undef" not in use.flags and (why := why_dead(mir_registers(use))):
                message = f"{instruction.opcode} reads {use.text}, but {why}"
                yield Finding(
                    "liveness", instruction.line, message, "move the flag, or mark the operand `undef`"
                )
        for operand in (*instruction.uses, *instruction.defs):
            registers = mir_registers(operand)
            if flag := next((flag for flag in ("killed", "dead") if flag in operand.flags), None):
                live.difference_update(registers)
                ended |= dict.fromkeys(registers, f"it is marked `{flag}` on line {instruction.line}")
        live.update(
            one for result in instruction.defs if "dead" not in result.flags for one in mir_registers(result)
        )
        if any(operand.text.startswith(("csr_", "CustomRegMask")) for operand in instruction.operands):
            live.update(ended)  # what a call keeps is not modelled
    for successor in map(function.block, block.successors):
        for name in successor.live_ins:
            registers = _registers(name)
            if not ended.keys().isdisjoint(registers) and (why := why_dead(registers)):
                yield Finding("liveness", successor.line, f"{name} is live into {successor.label}, but {why}")


def _has_flags(instruction: MirInstruction) -> bool:
    return instruction.opcode != "BUNDLE" and not instruction.opcode.startswith("DBG_")


def _registers(name: str) -> tuple[Register, ...]:
    return mir_registers(MirOperand(name, register=name.partition(":")[0]))
