"""Lifts AMDGPU assembly to MIR that llc's late passes accept, with LLVM's programs as the only authority.

`llvm-mc -show-inst` lists operands in MIR's order. How many are results, and which are implicit, is
learned from llc's complaints. The MIR is lowered again and compared with the input.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from shadowfill.toolchain.programs import ToolError, find, run

NUMBER = re.compile(r",? debug-instr-number (\d+)")

_TRIPLE = "amdgcn-amd-amdhsa"
_SYMBOL = str(0x12345678)  # stands in for a relocated literal
_BRANCH = re.compile(r"S_C?BRANCH")
_ENDS_BLOCK = re.compile(r"S_(C?BRANCH|ENDPGM|SETPC)")
_SIGNED_16 = re.compile(r"S_(SETREG|(C?MOVK|ADDK|MULK|CMPK_\w\w)_I32)")
_NOT_CODE = re.compile(
    r"^[ \t]*\.(?:(amdhsa_kernel|amdgpu_metadata)\b(?s:.*?)\.end_\1"
    r"|(?:amdgcn_target|loc|file|cfi_\w+|no_dead_strip)\b.*)",
    re.M,
)


class CannotJudge(Exception):
    """The code is beyond what can be put to llc."""


@dataclass(frozen=True)
class ParsedInstruction:
    """An instruction as llvm-mc sees it, `offset` instructions behind `label`."""

    text: str
    opcode: str
    operands: tuple[tuple[str, str], ...]
    function: str
    label: str
    offset: int


@dataclass(frozen=True)
class Lifted:
    """Each instruction of `mir` carries its place in `statements`, from 1, as its debug number."""

    statements: tuple[ParsedInstruction, ...]
    mir: str
    llc: tuple[str, ...]

    def through(self, *flags: str) -> str:
        try:
            return run([*self.llc, *flags], self.mir).stdout
        except ToolError as error:
            raise CannotJudge(f"llc refuses the lifted code: {error}") from None


@dataclass
class _Function:
    name: str
    is_kernel: bool
    blocks: list[list[ParsedInstruction]] = field(default_factory=lambda: [[]])
    labels: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class _Form:
    """An opcode's spelling in MIR; the first of `names` is in use, and the others are yet to be tried."""

    names: tuple[str, ...]
    results: int
    implicit: tuple[str, ...] = ()


_learned: defaultdict[str, dict[str, _Form]] = defaultdict(dict)


def lift(text: str, cpu: str) -> Lifted:
    xnack = re.search(r'\.amdgcn_target\s+"[^"]*xnack([+-])', text)
    features = [f"-mattr={xnack[1]}xnack"] if xnack else []
    llc = (find("llc"), f"-mtriple={_TRIPLE}", f"-mcpu={cpu}", *features, "-x=mir", "-o=-")
    functions = _parse(text, cpu)
    statements = _statements(functions)
    if not statements:
        raise CannotJudge("there are no instructions")
    _learn(statements, _learned[cpu], llc)
    lifted = Lifted(statements, _module(functions, _learned[cpu]), llc)
    lowered = _statements(_parse(lifted.through("-start-after=branch-relaxation"), cpu))
    for index, statement in enumerate(statements):
        if index >= len(lowered) or _meaning(statement) != _meaning(lowered[index]):
            raise CannotJudge(f"`{statement.text}` does not come back from MIR as it went in")
    return lifted


def _statements(functions: Sequence[_Function]) -> tuple[ParsedInstruction, ...]:
    return tuple(statement for function in functions for block in function.blocks for statement in block)


def _meaning(statement: ParsedInstruction) -> tuple[object, ...]:
    operands = () if _BRANCH.match(statement.opcode) else statement.operands
    values = (
        value if kind == "Reg" else int(value if kind == "Imm" else _SYMBOL) % 2**32
        for kind, value in operands
    )
    return statement.opcode, *values


def _parse(text: str, cpu: str) -> list[_Function]:
    kernels = set(re.findall(r"^\s*\.amdhsa_kernel\s+(\S+)", text, re.M))
    command = [find("llvm-mc"), f"-triple={_TRIPLE}", f"-mcpu={cpu}"]
    try:
        # A default that is spelt out shows in the operands, so llvm-mc spells the code first.
        spelt = run(command, _NOT_CODE.sub("", text.removeprefix("\ufeff"))).stdout
        listing = run([*command, "-show-inst"], _NOT_CODE.sub("", spelt)).stdout
    except ToolError as error:
        raise CannotJudge(f"llvm-mc refuses the code: {error.stderr.strip()[:600]}") from None
    names = set(re.findall(r"\.type\s+([^\s,]+),\s*@function", listing))
    functions, in_text, label, offset = [_Function("", True)], True, "", 0
    for line in re.sub(r"\n\s*;\s+(?=<MCOperand)", " ", listing).splitlines():
        function = functions[-1]
        if match := re.match(r"\s*(.*?)\s*; <MCInst #\d+ (\w+)(.*)>$", line):
            operands = _listed_operands(match[2], match[3])
            if function.blocks[-1] and _ENDS_BLOCK.match(function.blocks[-1][-1].opcode):
                function.blocks.append([])
            function.blocks[-1].append(
                ParsedInstruction(match[1], match[2], operands, function.name, label, offset)
            )
            offset += 1
        elif match := re.match(r"\s*(?:\.section\s+)?(\.text|\.data|\.bss)\b|\s*\.section", line):
            in_text = match[1] == ".text"
        elif in_text and (match := re.match(r'([\w.$]+|"[^"]+"):', line)):
            label, offset = match[1], 0
            if label in names:
                functions.append(function := _Function(label, label in kernels or not kernels))
            if function.blocks[-1]:
                function.blocks.append([])
            function.labels[label] = len(function.blocks) - 1
        elif in_text and re.match(r"\s*\.(long|byte|short|quad)\b", line):
            raise CannotJudge(f"there is raw data among the instructions: {line.strip()}")
    return [function for function in functions if any(function.blocks)]


def _listed_operands(opcode: str, listing: str) -> tuple[tuple[str, str], ...]:
    operands = re.findall(r"<MCOperand (\w+):(.*?)>(?= <MCOperand|$)", listing)
    if _SIGNED_16.match(opcode) and operands[-1][0] == "Imm":  # MIR wants these sign-extended
        operands[-1] = "Imm", str((int(operands[-1][1]) + 0x8000) % 0x10000 - 0x8000)
    if opcode.startswith("BUFFER_ATOMIC"):  # llvm-mc adds a `swz`, which atomics do not have in MIR
        del operands[-1]
    return tuple(operands)


def _learn(statements: Sequence[ParsedInstruction], forms: dict[str, _Form], llc: Sequence[str]) -> None:
    """Offers llc one instruction of each new opcode, and mends the one it objects to until it is content."""
    samples = list({each.opcode: each for each in statements if each.opcode not in forms}.values())
    guesses = {sample.opcode: _first_guess(sample) for sample in samples}
    while samples:
        probes = [
            _Function("", False, [[sample], []], {value: 1 for _, value in sample.operands})
            for sample in samples
        ]
        try:
            run([*llc, "-run-pass=none"], _module(probes, guesses))
            break
        except ToolError as error:
            number = NUMBER.search(error.stderr)
            if number is None:
                raise CannotJudge(f"llc refuses the lifted code: {error}") from None
            samples = samples[int(number[1]) - 1 :]
            guesses[samples[0].opcode] = _next_guess(samples[0], guesses[samples[0].opcode], error.stderr)
    forms |= guesses


def _first_guess(statement: ParsedInstruction) -> _Form:
    opcode = statement.opcode
    names: tuple[str, ...]
    if matrix := re.match(r"(.*)_gfx9(?:0a|40)_([av])cd$", opcode):
        names = (matrix[1] + ("_e64" if matrix[2] == "a" else "_vgprcd_e64"),)
    else:
        base = re.sub(r"_(vi|gfx9|gfx90a|gfx940|gfx950)$", "", opcode)
        base = re.sub(r"^V_(ADDC|SUBB|SUBBREV)_CO_U32", r"V_\1_U32", base)
        base = re.sub(r"^(SCRATCH_\w+)_VE$", r"\1", base)
        # The _gfx9 form of a DS op is the one that does not read M0.
        names = (f"{base}_gfx9", base) if base.startswith("DS_") else (base, f"{base}_e64")
    # Guessing EXEC saves a run of llc for most opcodes; only the scalar unit and single lanes ignore it.
    is_masked = not re.match(r"S_|V_(READ|WRITE)LANE", opcode)
    has_result = bool(statement.operands) and statement.operands[0][0] == "Reg"
    return _Form(names, int(has_result), ("implicit $exec",) * is_masked)


def _next_guess(statement: ParsedInstruction, form: _Form, complaint: str) -> _Form:
    if "unknown machine instruction name" in complaint and form.names[1:]:
        return replace(form, names=form.names[1:])
    missing = re.search(r"missing implicit register operand '(.*?)'", complaint)
    if missing and missing[1] not in form.implicit:
        return replace(form, implicit=(*form.implicit, missing[1]))
    if "Explicit definition marked as use" in complaint and 0 < form.results < len(statement.operands):
        return replace(form, results=form.results + 1)
    if "Explicit operand marked as def" in complaint and form.results == 1:
        return replace(form, results=0)
    causes = re.findall(r"Bad machine code.*|error:.*", complaint)
    raise CannotJudge(f"`{statement.text}` has no form in MIR: {'; '.join(causes[:2])}")


def _module(functions: Sequence[_Function], forms: Mapping[str, _Form]) -> str:
    lines, number = ["--- |"], 0
    for index, function in enumerate(functions):
        lines.append(f"  define {'amdgpu_kernel' * function.is_kernel} void @f{index}() {{ ret void }}")
    lines.append("...")
    for index, function in enumerate(functions):
        entry = f"  isEntryFunction: {str(function.is_kernel).lower()}"
        lines += ["---", f"name: f{index}", "machineFunctionInfo:", entry, "body: |"]
        ends_open = any(_BRANCH.match(statement.opcode) for statement in function.blocks[-1])
        for place, block in enumerate(function.blocks + [[]] * ends_open):
            lines.append(f"  bb.{place}:")
            for statement in block:
                number += 1
                lines.append(f"    {_instruction(statement, forms[statement.opcode], function, number)}")
        lines.append("...")
    return "\n".join(lines) + "\n"


def _instruction(statement: ParsedInstruction, form: _Form, function: _Function, number: int) -> str:
    if re.match(r"S_(SWAPPC|CALL)" + "|S_SETPC" * function.is_kernel, statement.opcode):
        raise CannotJudge(f"`{statement.text}` is a call, or an indirect or long branch")
    if statement.opcode.startswith("S_NOP") and not 0 <= int(statement.operands[0][1]) <= 15:
        raise CannotJudge(f"`{statement.text}` has a count of four bits, and llc would count more")
    operands = list(_operands(statement, function))
    results, sources = operands[: form.results], [*operands[form.results :], *form.implicit]
    if "UNUSED_PRESERVE" in statement.text and results:
        sources.append(f"implicit {results[0]}(tied-def 0)")
    sources.append(f"debug-instr-number {number}")
    return f"{', '.join(results)}{' = ' * bool(results)}{form.names[0]} {', '.join(sources)}"


def _operands(statement: ParsedInstruction, function: _Function) -> Iterator[str]:
    for kind, value in statement.operands:
        if _BRANCH.match(statement.opcode):
            if kind != "Expr" or value not in function.labels:
                raise CannotJudge(f"`{statement.text}` goes to no label of its function")
            yield f"%bb.{function.labels[value]}"
        elif kind == "Reg":
            yield "$" + re.sub(r"_(gfxpre11|vi|gfx9plus)\b", "", value).lower()
        else:
            yield value if kind == "Imm" else _SYMBOL
