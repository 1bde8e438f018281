"""A kernel, decoded as its instructions are first reached, and the loop that runs a wave."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache, reduce
from operator import or_

from shadowfill.emulator.accesses import lds_access, scalar_load, vector_access
from shadowfill.emulator.matrix import matrix_action
from shadowfill.emulator.operands import OperandList, RegisterSpan
from shadowfill.emulator.record import Endless, KernelFault, NotEmulated
from shadowfill.emulator.scalar import scalar_action
from shadowfill.emulator.vector import vector_action
from shadowfill.emulator.wavefront import EXEC, M0, SGPRS, VCC, VGPRS, Action, Wavefront
from shadowfill.ir.amdgpu.blocks import is_opcode
from shadowfill.ir.amdgpu.reader import read_program
from shadowfill.ir.amdgpu.syntax import parse_instruction
from shadowfill.ir.program import Function
from shadowfill.targets.amdgpu.sizes import size_of

_PACKED_F32 = ("v_pk_add_f32", "v_pk_mul_f32", "v_pk_fma_f32", "v_pk_mov_b32")
_NUMBERED_SGPRS = 102
_WITHOUT_EFFECT = ("s_nop", "v_nop", "s_setprio", "s_sleep", "s_barrier", "s_endpgm")
_CACHE_CONTROL = ("buffer_wb", "buffer_inv")
_CONDITIONS: dict[str, Action] = {
    "s_branch": lambda wave: True,
    "s_cbranch_scc0": lambda wave: not wave.scc,
    "s_cbranch_scc1": lambda wave: wave.scc,
    "s_cbranch_vccz": lambda wave: not wave.scalar(VCC, 2),
    "s_cbranch_vccnz": lambda wave: wave.scalar(VCC, 2),
    "s_cbranch_execz": lambda wave: not wave.scalar(EXEC, 2),
    "s_cbranch_execnz": lambda wave: wave.scalar(EXEC, 2),
}


@dataclass(frozen=True)
class _Decoded:
    """The action of a branch says if it is taken. `overwrites` are the registers of a vector load.

    `named` has those that the text calls VGPRs, which may not reach into the AGPRs.
    """

    action: Action
    uses: int
    overwrites: int
    named: int


class Executable:
    """The kernel of that `name` in a text, or else its only one."""

    def __init__(self, text: str, name: str | None = None):
        self.text = text
        program = read_program(text, size_of=size_of)
        kernels = [one for one in program.functions if one.descriptor] or program.functions
        (self.function,) = [one for one in kernels if name in (None, one.name)]
        self.descriptor, self._chip = self.function.descriptor, program.cpu or ""
        self._accum_offset = self.descriptor.get("accum_offset", VGPRS // 2)
        self._blocks = [[*filter(is_opcode, block.instructions)] for block in self.function.blocks]
        self._absent, self._agprs = _absent_registers(self.function, self._accum_offset)

    def __len__(self) -> int:
        return sum(map(len, self._blocks))

    def run(self, wave: Wavefront, block: int, most_steps: int) -> Iterator[None]:
        """Pauses at each barrier."""
        record, loading = wave.setting.record, wave.loading
        while block < len(self._blocks):
            following = block + 1
            if (most_steps := most_steps - len(self._blocks[block])) < 0:
                raise Endless("it does not end")
            for instruction in self._blocks[block]:
                record.path.append(instruction)
                try:
                    decoded = _decode(instruction.text, self._accum_offset, self._chip)
                    touched = decoded.uses | decoded.overwrites
                    if touched & self._absent or decoded.named & self._agprs:
                        record.note_hazard("names a register that the descriptor does not give")
                    if touched & (loading["vmcnt"] | loading["lgkmcnt"]):
                        wave.note_haste(decoded.uses, decoded.overwrites)
                    if decoded.action(wave):
                        following = self.function.blocks[block].successors[0]
                except NotEmulated as gap:
                    raise NotEmulated(f"line {instruction.line}: `{instruction.text}`: {gap}") from None
                except KernelFault as fault:
                    raise KernelFault(f"line {instruction.line}: `{instruction.text}` {fault}") from None
                if instruction.mnemonic == "s_barrier":
                    yield
                elif instruction.mnemonic == "s_endpgm":
                    return
            block = following


def _absent_registers(function: Function, accum_offset: int) -> tuple[int, int]:
    """Those that the descriptor does not give, and those that only an AGPR's name may reach."""
    vgprs = -(-function.descriptor.get("next_free_vgpr", VGPRS) // 8) * 8
    sgprs = min(function.descriptor.get("next_free_sgpr", SGPRS), _NUMBERED_SGPRS)
    absent = (
        RegisterSpan(True, vgprs, VGPRS - vgprs).mask
        | RegisterSpan(False, sgprs, _NUMBERED_SGPRS - sgprs).mask
    )
    return absent, 0 if function.has_aliases else RegisterSpan(True, accum_offset, VGPRS - accum_offset).mask


@lru_cache(maxsize=1 << 15)
def _decode(text: str, accum_offset: int, chip: str) -> _Decoded:
    instruction = parse_instruction(text)
    opcode, operands = instruction.mnemonic, OperandList(instruction, accum_offset)
    loaded = None
    if opcode in _CONDITIONS:
        action = _CONDITIONS[opcode]
    elif opcode in _WITHOUT_EFFECT or opcode.startswith(_CACHE_CONTROL):
        return _Decoded(lambda wave: None, 0, 0, 0)
    elif opcode == "s_waitcnt":
        action = _wait(operands)
    elif opcode.startswith("s_"):
        action = (scalar_load if "_load_" in opcode else scalar_action)(opcode, operands)
    elif opcode.startswith("v_"):
        action = (
            matrix_action(opcode, operands, chip) if "mfma" in opcode else vector_action(opcode, operands)
        )
    elif opcode.startswith("ds_"):
        action = lds_access(opcode, operands)
    else:
        action, loaded = vector_access(opcode, operands)
    if operands.unread:
        raise NotEmulated(f"the modifier {min(operands.unread)}")
    spans = [(span, one) for span, one in zip(operands.spans, instruction.operands, strict=True) if span]
    uses = [span.mask for span, _ in spans if span is not loaded]
    if opcode in _PACKED_F32:
        uses = [*_selected_halves(OperandList(instruction, accum_offset), opcode)]
    uses += [RegisterSpan(False, VCC, 2).mask] * ("vcc" in opcode or "div_fmas" in opcode)
    uses += [RegisterSpan(False, M0, 1).mask] * ("_lds_" in opcode or "lds" in instruction.modifiers)
    named = [span.mask for span, one in spans if span.is_vector and one.text[0] == "v"]
    return _Decoded(action, reduce(or_, uses, 0), loaded.mask if loaded else 0, reduce(or_, named, 0))


def _wait(operands: OperandList) -> Action:
    """The largest count that a field can hold waits for nothing."""
    operands.number("expcnt")
    vmcnt, lgkmcnt = operands.number("vmcnt", 63), operands.number("lgkmcnt", 15)
    if len(operands):
        word = operands.constant(0, "b32")
        vmcnt, lgkmcnt = word & 15 | word >> 10 & 48, word >> 8 & 15

    def action(wave: Wavefront) -> None:
        if vmcnt < 63:
            wave.wait("vmcnt", vmcnt)
        if lgkmcnt < 15:
            wave.wait("lgkmcnt", lgkmcnt)

    return action


def _selected_halves(operands: OperandList, opcode: str) -> Iterator[int]:
    """With the result. A half that no selector picks may still be loading."""
    selectors = [operands.flags("op_sel"), operands.flags("op_sel_hi", 1)][: 1 if "mov" in opcode else 2]
    yield operands.span(0).mask
    for span, *halves in zip(operands.spans[1:], *selectors, strict=False):
        yield from (RegisterSpan(span.is_vector, span.first + half, 1).mask for half in halves if span)
