"""Finds the splits that a pass made, and what is wrong with each."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher

from shadowfill.auditors.auditor import PassFailed, Setup
from shadowfill.auditors.findings import AuditFinding
from shadowfill.auditors.mir_subject import MirSubject
from shadowfill.ir.mir.code import MirBlock, MirFile, MirFunction, MirInstruction
from shadowfill.ir.mir.writer import function_text
from shadowfill.oracle.checker import Rules
from shadowfill.oracle.checker.mir import check_mir_function
from shadowfill.targets.amdgpu.machine import Machine
from shadowfill.targets.amdgpu.mir_spelling import mir_registers
from shadowfill.toolchain.programs import ToolError

PACKED = ("V_PK_ADD_F32", "V_PK_MUL_F32", "V_PK_FMA_F32")
_SELECTORS = 4 | 8  # op_sel and op_sel_hi, among a source's modifiers
_LIVENESS = {"killed", "dead", "undef"}
_AT_ONCE = 30  # functions; llc reads all that it is given before it verifies the first
_COMPLAINT = re.compile(
    r"\*\*\* Bad machine code: (.*) \*\*\*\n- function: +(.*)\n(?:- basic block.*\n- instruction: (.*))?"
)
# The pass also tidies branches and the switching of indexed mode, which this audit leaves alone.
_INVITES_OTHER_WORK = ("S_CBRANCH_VCC", "S_CBRANCH_EXECZ", "S_SET_GPR_IDX")
_OTHER_WORK = re.compile(
    r"S_(C?BRANCH|SET_GPR_IDX)|BUNDLE|(\w+ )*\$vcc(_lo)? = S_(AND|ANDN2|MOV)_B|.* = S_MOV_B\d+ (0|-1)\b"
)


@dataclass(frozen=True)
class Replacement:
    """In a block, `new` stands where `old` stood."""

    old: tuple[MirInstruction, ...]
    new: tuple[MirInstruction, ...]

    @property
    def is_split(self) -> bool:
        return len(self.old) == 1 and self.old[0].opcode in PACKED and len(self.new) == 2


def changes(before: MirFunction, after: MirFunction) -> Iterator[Replacement]:
    blocks = {block.number: block.instructions for block in after.blocks}
    for block in before.blocks:
        old, new = block.instructions, blocks.get(block.number, ())
        if any(each.opcode.startswith(_INVITES_OTHER_WORK) for each in old):
            old, new = _compared(old), _compared(new)
        paired = _in_place(old, new)
        if paired is None:
            matcher = SequenceMatcher(
                None, [each.text for each in old], [each.text for each in new], autojunk=False
            )
            runs = [(old[a:b], new[c:d]) for tag, a, b, c, d in matcher.get_opcodes() if tag != "equal"]
            paired = [change for run in runs for change in _in_place(*run) or [Replacement(*run)]]
        yield from paired


def _compared(code: Sequence[MirInstruction]) -> tuple[MirInstruction, ...]:
    return tuple(each for each in code if not _OTHER_WORK.match(each.text))


def _in_place(old: Sequence[MirInstruction], new: Sequence[MirInstruction]) -> list[Replacement] | None:
    """The splits, if nothing else has happened than that packed ops gave way to two instructions each."""
    found, at = [], 0
    for instruction in old:
        if at < len(new) and new[at].text == instruction.text:
            at += 1
        elif instruction.opcode in PACKED:
            found.append(Replacement((instruction,), tuple(new[at : at + 2])))
            at += 2
        else:
            return None
    return found if at == len(new) else None


@dataclass(frozen=True)
class VerifierComplaint:
    """What LLVM's machine verifier says of an instruction."""

    text: str
    instruction: str


def complaints(subject: MirSubject, after: MirFile, setup: Setup) -> Mapping[str, list[VerifierComplaint]]:
    """By function. The verifier stops at the first bad one, so it is run again on those that follow."""
    found: dict[str, list[VerifierComplaint]] = {}
    command, waiting = subject.command("-run-pass=none"), list(after.functions)
    module = "".join(after.lines[: waiting[0].lines.start - 2]) if waiting else ""
    while waiting:
        text = module + "".join(f"---\n{function_text(after, each)}...\n" for each in waiting[:_AT_ONCE])
        try:
            setup.attempt(command, text)
            waiting = waiting[_AT_ONCE:]
        except ToolError as error:
            said, names = _COMPLAINT.findall(error.stderr), [each.name for each in waiting]
            if not said or said[0][1] not in names:
                raise PassFailed(setup.failure(command, error)) from None
            found[said[0][1]] = [VerifierComplaint(text, instruction) for text, _, instruction in said]
            waiting = waiting[names.index(said[0][1]) + 1 :]
    return found


def rejected(
    complaint: VerifierComplaint, made: Sequence[Replacement]
) -> tuple[AuditFinding, Replacement | None]:
    """A finding for what the verifier says, and the change that it speaks of."""
    words = _words(complaint.instruction)
    change = next((each for each in made for new in each.new if _words(new.text) == words), None)
    finding = AuditFinding(
        kind="encoding",
        cause="-".join(re.findall(r"[a-z]+", complaint.text.lower())[:8]),
        message=f"`{_short(complaint.instruction)}` is not valid: {complaint.text}",
        confirmed_by="LLVM's machine verifier",
    )
    if "constant bus" in complaint.text:
        message = f"the half `{_short(complaint.instruction)}` reads two SGPRs over the constant bus"
        return replace(finding, cause="constant-bus", message=message), change
    if "undefined physical register" not in complaint.text:
        return finding, change
    named = {
        "".join(each) for each in re.findall(r"\$([vs])gpr(\d+)", complaint.instruction.partition("=")[2])
    }
    if change and any(
        "undef" in use.flags and named & set(mir_registers(use)) for old in change.old for use in old.uses
    ):
        cause, why = "undef-dropped", "has lost its `undef` flag"
    else:
        cause, why = "early-kill", "is marked `killed` before this"
    message = f"`{_short(complaint.instruction)}` reads a register that {why}"
    return replace(finding, kind="liveness", cause=cause, message=message), change


def _words(instruction: str) -> list[str]:
    return re.findall(r"[$\w]+", _short(instruction))


def _short(instruction: str) -> str:
    return re.split(r", implicit|, debug-|;", instruction)[0]


def value_faults(
    function: MirFunction, change: Replacement, machine: Machine, setup: Setup
) -> Iterator[AuditFinding]:
    """Whether the new instructions leave every register as the old did. Flags are for the verifier."""
    if any(map(_selects_from_constant, change.old)):
        yield AuditFinding(
            kind="uncertain",
            cause="constant-selector",
            message=(
                f"`{_short(change.old[0].text)}` selects the high dword of a constant, "
                "which is not documented; the halves both get the constant"
            ),
        )
        return
    if any(operand.block is not None for each in change.old + change.new for operand in each.operands):
        yield AuditFinding(kind="uncertain", cause="not-proved", message="a branch has changed")
        return
    properties = {"machineFunctionInfo": function.properties.get("machineFunctionInfo")}
    old, new = (
        MirFunction(
            function.name, (MirBlock(0, None, (), (), tuple(map(_without_flags, code)), 0),), properties
        )
        for code in (change.old, change.new)
    )
    verdict = check_mir_function(old, new, machine, Rules(), setup.budget)
    for finding in [each for each in verdict.findings if each.kind != "encoding"][:1]:
        if verdict.verdict == "wrong" and finding.kind == "value" and change.is_split:
            yield AuditFinding(
                kind="value", cause="wrong-value", message=finding.message, confirmed_by="a concrete run"
            )
        else:
            yield AuditFinding(kind="uncertain", cause="not-proved", message=finding.message)


def _without_flags(instruction: MirInstruction) -> MirInstruction:
    operands = (replace(each, flags=tuple(set(each.flags) - _LIVENESS)) for each in instruction.operands)
    return replace(instruction, operands=tuple(operands))


def _selects_from_constant(instruction: MirInstruction) -> bool:
    """Zero is the same in both dwords."""
    if instruction.opcode not in PACKED:
        return False
    operands = instruction.operands[1 : 7 if "FMA" in instruction.opcode else 5]
    pairs = zip(operands[::2], operands[1::2], strict=True)
    return any(source.immediate and (modifiers.immediate or 0) & _SELECTORS for modifiers, source in pairs)
