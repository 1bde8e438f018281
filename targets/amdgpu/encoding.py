"""Whether an instruction's operands can be encoded, and run as they are written."""

import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from shadowfill.ir.amdgpu.syntax import COUNT_MAXIMA, register_file
from shadowfill.ir.instruction import Instruction, Operand, Spelled
from shadowfill.targets.amdgpu.chip import CHIPS
from shadowfill.targets.amdgpu.effects import Effects, Trait
from shadowfill.targets.amdgpu.forms import VCC, Fit, Slot, fits, forms_of, is_status_bit, operand_file
from shadowfill.targets.amdgpu.rules import rules_of

_INLINE_FLOATS = (0.0, 0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0, 0.15915494309189532)
_FLOAT_FORMATS = {16: "<e", 32: "<f", 64: "<d"}
_FILE_NAMES = {"v": "a VGPR", "a": "an AGPR", "s": "a scalar register"}
_DPP_OPTIONS = {"row_mask", "bank_mask", "bound_ctrl"}
_F8F6F4_WIDTHS = {0: 8, 1: 8, 2: 6, 3: 6, 4: 4}
_RANGES = {
    "ds": {"offset": range(2**16), "offset0": range(256), "offset1": range(256)},
    "buffer": {"offset": range(4096)},
    "flat": {"offset": range(4096)},
    "global": {"offset": range(-4096, 4096)},
    "salu": {counter: range(most + 1) for counter, most in COUNT_MAXIMA.items()},
}
_UNALIGNED_RESULT = "ds_read_b96_tr_b6"
_ACCUMULATOR = 3
_SMALL_RESULT = 4  # a matrix op reads all its sources before it writes so few registers


def encoding_faults(effects: Effects, isa: str) -> list[str]:
    """An opcode that none of the chips has is unknown, not faulty."""
    return list(_faults(Spelled(effects.instruction), effects.opcode, isa))


@lru_cache(maxsize=1 << 15)
def _faults(spelled: Spelled, opcode: str, isa: str) -> Sequence[str]:
    instruction = spelled.instruction
    if fit := best_fit(instruction, isa):
        return list(_Encoding(instruction, opcode, fit).faults())
    if forms_of(instruction.mnemonic, isa)[1]:
        return [f"{instruction.mnemonic} does not take these operands or modifiers on {isa}"]
    if any(forms_of(instruction.mnemonic, other)[1] for other in CHIPS):
        return [f"{isa} has no {instruction.mnemonic}"]
    return []


def cautions(effects: Effects) -> dict[str, str]:
    """The faults that only LLVM's compiler avoids, while its assembler and the chip take them; with rules."""
    instruction, name = effects.instruction, effects.instruction.mnemonic
    if effects.opcode == "s_nop" and instruction.operands:
        return {f"{name} {_long_nop(instruction)}": "long_nop"}
    if Trait.MATRIX not in effects.traits:
        return {}
    sources = overwritten_sources(instruction, effects.opcode)
    factors = () if _ACCUMULATOR in sources else sources.values()
    return {f"{name} {_overlap(instruction, source)}": "mfma_result_over_source" for source in factors}


def _long_nop(nop: Instruction) -> str:
    return f"takes 0 to 15, not {nop.operands[0].text}"


def _overlap(instruction: Instruction, source: Operand) -> str:
    return f"writes {instruction.operands[0].text} while it still reads {source.text}"


def best_fit(instruction: Instruction, isa: str) -> Fit | None:
    """The form that the assembler would choose; failing that, the one with the fewest faults."""
    candidates = list(fits(instruction, isa))
    if len(candidates) < 2:
        return candidates[0] if candidates else None
    opcode = forms_of(instruction.mnemonic, isa)[0]
    return min(candidates, key=lambda fit: len(list(_Encoding(instruction, opcode, fit).faults())))


def result_count(instruction: Instruction, opcode: str, fit: Fit) -> int:
    """How many of the operands that the text names, from the first on, are written."""
    rules, encoding = rules_of(opcode), fit.form.encoding
    if "no_result" in rules.operands or Trait.STORE in rules.traits or is_lds_dma(instruction, opcode):
        return 0
    if Trait.ATOMIC in rules.traits:
        if encoding == "ds":
            return int("_rtn_" in opcode or opcode in ("ds_append", "ds_consume"))
        return int(encoding == "image" or "glc" in instruction.modifiers or "sc0" in instruction.modifiers)
    if not fit.slots or fit.slots[0].kind == "number":
        return 0
    count = 2 if "two_results" in rules.operands else 1
    return count - (fit.omitted is not None and fit.omitted < count)


def is_lds_dma(instruction: Instruction, opcode: str) -> bool:
    return "_load_" in opcode and ("_lds_" in opcode or "lds" in instruction.modifiers)


def is_early_clobber(instruction: Instruction, opcode: str) -> bool:
    """Whether the result must keep clear of the sources."""
    rules = rules_of(opcode)
    if "may_overlap" in rules.operands and overwritten_sources(instruction, opcode).keys() - {_ACCUMULATOR}:
        return False
    return "early_clobber" in rules.operands or _has_large_result(instruction, opcode)


def _has_large_result(instruction: Instruction, opcode: str) -> bool:
    traits = rules_of(opcode).traits
    is_dense = Trait.MATRIX in traits and Trait.SPARSE not in traits
    return is_dense and len(instruction.operands[0].registers) > _SMALL_RESULT


def overwritten_sources(instruction: Instruction, opcode: str) -> dict[int, Operand]:
    """An accumulator that is the result itself does not count."""
    result, *sources = instruction.operands
    is_matrix = Trait.MATRIX in rules_of(opcode).traits
    return {
        index: source
        for index, source in enumerate(sources, 1)
        if not set(source.registers).isdisjoint(result.registers)
        and not (is_matrix and index == _ACCUMULATOR and source.registers == result.registers)
    }


def is_inline(constant: int | float | None, bits: int) -> bool:
    """Whether a source of so many bits holds this constant without a literal."""
    if constant is None:
        return False
    inline = [struct.pack(_FLOAT_FORMATS[bits], value) for value in _INLINE_FLOATS]
    try:
        if isinstance(constant, float):
            return struct.pack(_FLOAT_FORMATS[bits], constant) in inline
        pattern = constant.to_bytes(bits // 8, "little", signed=constant < 0)
    except OverflowError:
        return False
    return pattern in inline or -16 <= int.from_bytes(pattern, "little", signed=True) <= 64


@dataclass(frozen=True)
class _Encoding:
    instruction: Instruction
    opcode: str
    fit: Fit

    def faults(self) -> Iterator[str]:
        for rule in (self._operands, self._alignment, self._scalars, self._overlap, self._modifiers):
            for fault in rule():
                yield f"{self.instruction.mnemonic} {fault}"

    @property
    def _placed(self) -> list[tuple[Operand, Slot]]:
        return list(zip(self.instruction.operands, self.fit.slots, strict=True))

    def _is_literal(self, operand: Operand, slot: Slot) -> bool:
        if slot.kind == "number":
            return self.fit.form.is_valu
        if slot.kind == "off" or operand_file(operand):
            return False
        sizes = [64 if slot.width == 2 else 32]
        sizes += [32] * (self.opcode.startswith(("v_pk_", "v_mfma_", "v_cvt_")) and "f64" not in self.opcode)
        sizes += [16] * ("16" in self.opcode)
        return not any(is_inline(operand.constant, bits) for bits in sizes)

    def _operands(self) -> Iterator[str]:
        for position, (operand, slot) in enumerate(self._placed, 1):
            file = operand_file(operand)
            if slot.kind == "vcc":
                if operand.registers != VCC:
                    yield f"needs vcc as operand {position}, not {operand.text}"
            elif file and not slot.takes(file):
                yield f"cannot take {_FILE_NAMES[file]} ({operand.text}) as operand {position}"
            elif (
                self.fit.form.encoding == "smem" and position == 1 and operand.text.startswith(("m0", "exec"))
            ):
                yield f"cannot have {operand.text} as its data"
            elif not file and slot.kind not in ("number", "off") and not slot.takes("k"):
                if not slot.takes("i"):
                    yield f"cannot take a constant ({operand.text}) as operand {position}"
                elif self._is_literal(operand, slot):
                    yield f"cannot take a literal ({operand.text}) as operand {position}"
            wrappers = {"neg": operand.neg, "abs": operand.abs, "sext": operand.sext}
            for name, is_used in wrappers.items():
                if is_used and file and name not in slot.extras:
                    yield f"cannot take `{name}` on operand {position}"
        if len({operand_file(one) for one, slot in self._placed if "together" in slot.extras} - {None}) > 1:
            yield "needs its result and its data both in VGPRs or both in AGPRs"

    def _alignment(self) -> Iterator[str]:
        for index, operand in enumerate(self.instruction.operands):
            first, width = "".join(operand.registers[:1]), len(operand.registers)
            number = first.lstrip("vastmp")
            if width < 2 or not number.isdigit() or (self.opcode, index) == (_UNALIGNED_RESULT, 0):
                continue
            step = 2 if width == 2 or register_file(first) in ("v", "a") else 4
            if int(number) % step:
                yield f"needs {operand.text} to start at a multiple of {step}"

    def _scalars(self) -> Iterator[str]:
        sources = self._placed[result_count(self.instruction, self.opcode, self.fit) :]
        literals = {
            one.text if one.constant is None else one.constant
            for one, slot in sources
            if (slot.takes("k") or slot.kind == "number") and self._is_literal(one, slot)
        }
        if len(literals) > 1:
            yield "can take only one literal"
        elif self.fit.form.is_valu:
            bus = {
                one.text if is_status_bit(one) else one.registers or one.text: one.text
                for one, _ in sources
                if operand_file(one) == "s"
            }
            if self.fit.omitted == len(self.fit.slots) or VCC[0] in rules_of(self.opcode).reads:
                bus[VCC] = "vcc"
            if self.opcode == "v_writelane_b32":
                bus.pop(("m0",), None)
            if len(bus) + len(literals) > 1:
                names = " and ".join([*bus.values(), *["a literal"] * len(literals)])
                yield f"reads {names}, but the constant bus carries one value"

    def _overlap(self) -> Iterator[str]:
        is_strict = is_early_clobber(self.instruction, self.opcode)
        is_large = _has_large_result(self.instruction, self.opcode)
        if is_strict or is_large:
            for index, source in overwritten_sources(self.instruction, self.opcode).items():
                if is_strict or index == _ACCUMULATOR:
                    yield _overlap(self.instruction, source)

    def _modifiers(self) -> Iterator[str]:
        operands, modifiers = self.instruction.operands, self.instruction.modifiers
        if self.fit.form.encoding == "dpp" and len(modifiers.keys() - _DPP_OPTIONS) != 1:
            yield "needs one DPP control, such as quad_perm or row_shr"
        if self.opcode.endswith("f8f6f4"):
            for name, operand in (("cbsz", operands[1]), ("blgp", operands[2])):
                number = modifiers.get(name, 0)
                if not isinstance(number, int) or _F8F6F4_WIDTHS.get(number) != len(operand.registers):
                    yield f"has {name}:{number}, which does not fit the width of {operand.text}"
        family = "global" if self.opcode.startswith(("global", "scratch")) else self.fit.form.encoding
        for name, allowed in _RANGES.get(family, {}).items():
            value = modifiers.get(name)
            if isinstance(value, int) and value not in allowed:
                yield f"takes {name} from {allowed[0]} to {allowed[-1]}, not {value}"
        if self.opcode == "s_nop" and operands[0].constant not in range(16):
            yield _long_nop(self.instruction)
