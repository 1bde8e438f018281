"""How the assembler spells an instruction of MIR after register allocation.

MIR lists operands in a fixed order for each encoding. Every one of them must be accounted for here,
or there is no spelling: a dropped operand would make two different instructions look alike.
"""

import re
import struct
from collections.abc import Sequence

from shadowfill.ir.instruction import Register
from shadowfill.ir.mir.code import MirInstruction, MirOperand
from shadowfill.targets.amdgpu.forms import Form, forms_of
from shadowfill.targets.amdgpu.spelling import spell_registers

_NUMBERED = re.compile(r"([vsa])gpr(\d+)|(ttmp\d+)")
_SPECIAL = re.compile(r"(vcc|exec|flat_scr|xnack_mask)(_lo|_hi)?|m0|scc|mode")
_VARIANT = re.compile(r"_(gfx9|gfx90a|vi|exact|mac|vgprcd|ec|mode|term|soft|f[468]_f[468])(?=_[a-z]|$)")
_ADDRESSING = re.compile(r"_(OFFEN|IDXEN|BOTHEN|OFFSET|SADDR|SVS|ST|RTN|IMM|SGPR)(?=_|$)")
_INLINE_FLOATS = (0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0)
_DOUBLES = {struct.unpack("q", struct.pack("d", value))[0]: str(value) for value in _INLINE_FLOATS}
_CACHE_BITS = {"gfx90a": {1: "glc", 2: "slc", 16: "scc"}, "": {1: "sc0", 2: "nt", 16: "sc1"}}
_SELECTS = ("BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD")
_UNUSED = ("UNUSED_PAD", "UNUSED_SEXT", "UNUSED_PRESERVE")
_OUTPUT_MODIFIERS = ("", "mul:2", "mul:4", "div:2")
_DPP_ROWS = {0x10: "row_shl", 0x11: "row_shr", 0x12: "row_ror", 0x15: "row_newbcast"}
_DPP_CONTROLS = {
    **{0x130 + 4 * index: f"wave_{name}:1" for index, name in enumerate(("shl", "rol", "shr", "ror"))},
    **{0x140: "row_mirror", 0x141: "row_half_mirror", 0x142: "row_bcast:15", 0x143: "row_bcast:31"},
}
# The bits of a source's modifiers. In packed ops ABS negates the high half.
_NEG, _ABS, _OP_SEL, _OP_SEL_HI, _SEXT = 1, 2, 4, 8, 16

_Spelling = tuple[list[str], list[str]]


def mir_registers(operand: MirOperand) -> tuple[Register, ...]:
    """The 32-bit registers of a physical operand; none for any other."""
    name = (operand.register or "").removeprefix("$")
    if special := _SPECIAL.fullmatch(name):
        name = name.replace("flat_scr", "flat_scratch")
        return (f"{name}_lo", f"{name}_hi") if special[1] and not special[2] else (name,)
    parts = [_NUMBERED.fullmatch(part) for part in name.split("_")]
    return tuple(part[3] or part[1] + part[2] for part in parts if part) if all(parts) else ()


def spelled(instruction: MirInstruction, isa: str) -> str | None:
    """None for a pseudo-instruction, and for a form that is not understood."""
    name = _VARIANT.sub("", instruction.opcode)
    is_memory = name.startswith(("BUFFER_", "GLOBAL_", "FLAT_", "SCRATCH_", "S_LOAD", "S_BUFFER_LOAD"))
    mnemonic = (_ADDRESSING.sub("", name) if is_memory else name).lower()
    mnemonic = re.sub(r"^v_(addc|subb|subbrev)_u32", r"v_\1_co_u32", mnemonic)
    if mnemonic.startswith("buffer_load"):
        mnemonic = mnemonic.removesuffix("_lds")
    if not forms_of(mnemonic, isa)[1]:
        mnemonic = mnemonic.removesuffix("_e64")
    forms = forms_of(mnemonic, isa)[1]
    try:
        if is_memory:
            operands, modifiers = _memory(instruction, name, isa)
        elif name.startswith("DS_"):
            operands, modifiers = _local(instruction, name)
        elif forms[0].is_valu:
            operands, modifiers = _vector(instruction, mnemonic, forms[0])
        else:
            operands, modifiers = _scalar(instruction, mnemonic, forms[0])
    except (ValueError, LookupError):
        return None
    return " ".join(filter(None, (mnemonic, ", ".join(operands), *modifiers)))


def _text(operand: MirOperand) -> str:
    if operand.immediate is not None:
        return _DOUBLES.get(operand.immediate, str(operand.immediate))
    if operand.text.startswith("$src_"):
        return operand.text[1:]
    if registers := mir_registers(operand):
        return spell_registers(registers)
    raise ValueError(operand.text)


def _number(operand: MirOperand) -> int:
    if operand.immediate is None:
        raise ValueError(operand.text)
    return operand.immediate


def _numbers(instruction: MirInstruction, rest: Sequence[MirOperand]) -> list[int]:
    """What follows the sources, without the inputs that are tied to a result."""
    results = {operand.text for operand in instruction.explicit if operand.is_def}
    return [_number(operand) for operand in rest if operand.text not in results]


def _named(names: Sequence[str], values: Sequence[int]) -> list[str]:
    if any(values[len(names) :]):
        raise ValueError(values)
    return [f"{name}:{value}" for name, value in zip(names, values, strict=False) if value]


def _scalar(instruction: MirInstruction, mnemonic: str, form: Form) -> _Spelling:
    operands = list(instruction.explicit)
    if re.match(r"s_(addk|mulk)_", mnemonic):
        _named((), _numbers(instruction, [operands.pop(1)]))
    count = len(form.slots) if mnemonic != "s_waitcnt" else 1
    _named((), _numbers(instruction, operands[count:]))
    texts = [*map(_text, operands[:count])]
    return texts[::-1] if mnemonic.startswith("s_setreg") else texts, []


def _local(instruction: MirInstruction, name: str) -> _Spelling:
    operands = instruction.explicit
    count = next(index for index, operand in enumerate(operands) if operand.immediate is not None)
    offsets = ("offset0", "offset1") if re.match(r"DS_(READ|WRITE|WRXCHG)2", name) else ("offset",)
    return [*map(_text, operands[:count])], _named(offsets, _numbers(instruction, operands[count:]))


def _memory(instruction: MirInstruction, name: str, isa: str) -> _Spelling:
    operands = list(instruction.explicit)
    modifiers = []
    if name.startswith("S_"):
        has_both = name.endswith("SGPR_IMM")
        texts, numbers = (
            [*map(_text, operands[:3])],
            [0] * (not has_both) + _numbers(instruction, operands[3:]),
        )
        isa = "gfx90a"  # scalar loads say `glc` on every chip
    elif name.startswith("BUFFER_"):
        if "_RTN" in name:
            _named((), _numbers(instruction, [operands.pop(1)]))
        count = 2 + next(at for at, one in enumerate(operands) if one.text.startswith(("$sgpr", "$ttmp")))
        texts, numbers = [*map(_text, operands[:count])], _numbers(instruction, operands[count:])
        modifiers = ["idxen"] * bool(re.search("_(IDX|BOTH)EN", name))
        modifiers += ["offen"] * bool(re.search("_(OFF|BOTH)EN", name))
        if not modifiers:
            texts.insert(-2, "off")
        modifiers += ["lds"] * ("_LDS" in name)
    else:
        count = next(index for index, operand in enumerate(operands) if operand.immediate is not None)
        texts, numbers = _flat_operands(name, operands[:count]), _numbers(instruction, operands[count:])
    offset, cache, *rest = numbers
    bits = _CACHE_BITS.get(isa, _CACHE_BITS[""])
    modifiers += _named(("offset",), [offset, cache & ~sum(bits), *rest])
    return texts, modifiers + [flag for bit, flag in bits.items() if cache & bit]


def _flat_operands(name: str, operands: Sequence[MirOperand]) -> list[str]:
    scalar = [_text(one) for one in operands if one.text.startswith(("$sgpr", "$vcc"))]
    vector = [text for text in map(_text, operands) if text not in scalar]
    if name.startswith("SCRATCH_"):
        vector += ["off"] * name.endswith(("_SADDR", "_ST"))
        vector = vector[::-1] if "_STORE_" in name else vector
    return vector + (scalar or ["off"] * (not name.startswith("FLAT_")))


def _vector(instruction: MirInstruction, mnemonic: str, form: Form) -> _Spelling:
    results = [_text(operand) for operand in instruction.explicit if operand.is_def]
    rest = [operand for operand in instruction.explicit if not operand.is_def]
    count = sum(slot.kind != "vcc" for slot in form.slots) - len(results)
    if "mfma" in mnemonic:
        sources, modifiers = _matrix(instruction, mnemonic, rest)
    elif form.encoding == "e32":
        sources, modifiers = [*map(_text, rest[:count])], _named((), _numbers(instruction, rest[count:]))
    elif form.encoding == "dpp":
        sources, modifiers = _dpp(instruction, rest, count)
    elif form.encoding == "sdwa":
        sources, modifiers = _sdwa(instruction, rest, count, has_result=not mnemonic.startswith("v_cmp"))
    elif "op_sel_hi" in form.modifiers:
        sources, modifiers = _packed(mnemonic, rest, count)
    else:
        sources, modifiers = _long(instruction, mnemonic, rest, count)
    texts = results + sources
    for index, slot in enumerate(form.slots):
        if slot.kind == "vcc":
            texts.insert(index, "vcc")
    return texts, modifiers


def _modified(operands: Sequence[MirOperand], count: int, allowed: int) -> tuple[list[str], list[int]]:
    """`count` sources that each follow their modifiers: their texts, and those bits."""
    bits = [_number(operand) for operand in operands[: 2 * count : 2]]
    texts = []
    for bit, operand in zip(bits, operands[1 : 2 * count : 2], strict=True):
        if bit & ~allowed:
            raise ValueError(bit)
        text = _text(operand)
        for flag, word in ((_SEXT, "sext"), (_ABS, "abs"), (_NEG, "neg")):
            text = f"{word}({text})" if bit & flag else text
        texts.append(text)
    return texts, bits


def _bit_list(name: str, bits: Sequence[int], flag: int, default: int = 0) -> list[str]:
    values = [int(bool(bit & flag)) for bit in bits]
    return [f"{name}:[{','.join(map(str, values))}]"] if set(values) - {default} else []


def _clamp_and_scale(numbers: Sequence[int]) -> list[str]:
    clamp, scale, *rest = (*numbers, 0, 0)
    return ["clamp"] * bool(clamp) + [_OUTPUT_MODIFIERS[scale]] + _named((), rest)


def _long(instruction: MirInstruction, mnemonic: str, rest: list[MirOperand], count: int) -> _Spelling:
    if "cndmask" in mnemonic or "_class_" in mnemonic:  # the last source has no modifiers
        rest.insert(2 * count - 2, MirOperand("0", immediate=0))
    if len(rest) < 2 * count or re.match(r"v_cvt_(f\d+_[iu]|off)", mnemonic):
        sources, numbers = [*map(_text, rest[:count])], _numbers(instruction, rest[count:])
        return sources, _named(("bitop3",), numbers) if "bitop3" in mnemonic else _clamp_and_scale(numbers)
    sources, bits = _modified(rest, count, _NEG | _ABS | _OP_SEL | _OP_SEL_HI)
    if "mac_" in mnemonic:
        _named((), _numbers(instruction, rest[2 * count : 2 * count + 2]))
        count += 1
    if "bitop3" in mnemonic or any(bit & _OP_SEL_HI for bit in bits[1:]):
        raise ValueError(mnemonic)
    # The first source's OP_SEL_HI bit selects the half of the result.
    halves = _bit_list("op_sel", [*bits, bits[0] >> 1 & _OP_SEL] if bits else [], _OP_SEL)
    return sources, halves + _clamp_and_scale(_numbers(instruction, rest[2 * count :]))


def _packed(mnemonic: str, rest: Sequence[MirOperand], count: int) -> _Spelling:
    """The operands behind `clamp` repeat the sources' modifiers, and the encoder does not read them."""
    if len(rest) <= 2 * count:
        return [*map(_text, rest)], []
    sources, bits = _modified(rest, count, _NEG | _ABS | _OP_SEL | _OP_SEL_HI)
    is_mix = "_mix" in mnemonic
    modifiers = _bit_list("op_sel", bits, _OP_SEL) + _bit_list("op_sel_hi", bits, _OP_SEL_HI, int(not is_mix))
    if not is_mix:
        sources = [*map(_text, rest[1 : 2 * count : 2])]
        modifiers += _bit_list("neg_lo", bits, _NEG) + _bit_list("neg_hi", bits, _ABS)
    return sources, modifiers + ["clamp"] * bool(_number(rest[2 * count]))


def _matrix(instruction: MirInstruction, mnemonic: str, rest: Sequence[MirOperand]) -> _Spelling:
    sources = [*map(_text, rest[:3])]
    if "_scale_" not in mnemonic:
        names = ("cbsz", "blgp") if "f8f6f4" in mnemonic else ("cbsz", "abid", "blgp")
        return sources, _named(names, _numbers(instruction, rest[3:]))
    bits = [*map(_number, rest[7:]), 0]
    bytes_picked = _bit_list("op_sel", bits, _OP_SEL) + _bit_list("op_sel_hi", bits, _OP_SEL_HI, default=-1)
    return [*sources, *map(_text, rest[5:7])], bytes_picked + _named(
        ("cbsz", "blgp"), [*map(_number, rest[3:5])]
    )


def _sdwa(
    instruction: MirInstruction, rest: Sequence[MirOperand], count: int, *, has_result: bool
) -> _Spelling:
    sources, _ = _modified(rest, count, _NEG | _ABS | _SEXT)
    numbers = _numbers(instruction, rest[2 * count :])
    fields = [("dst_sel", _SELECTS), ("dst_unused", _UNUSED)] * has_result
    fields += [(f"src{index}_sel", _SELECTS) for index in range(count)]
    picked = zip(fields, numbers[-len(fields) :], strict=True)
    selects = [f"{name}:{words[value]}" for (name, words), value in picked]
    return sources, _clamp_and_scale(numbers[: -len(fields)]) + selects


def _dpp(instruction: MirInstruction, rest: Sequence[MirOperand], count: int) -> _Spelling:
    *inputs, control, rows, banks, is_bound = rest
    if inputs[0].register:  # the old value of the result
        _named((), _numbers(instruction, [inputs.pop(0)]))
    if len(inputs) == count:
        sources = [*map(_text, inputs)]
    else:
        sources, _ = _modified(inputs, count, _NEG | _ABS)
        _named((), _numbers(instruction, inputs[2 * count :]))
    code = _number(control)
    if code < 0x100:
        lanes = f"quad_perm:[{','.join(str(code >> shift & 3) for shift in range(0, 8, 2))}]"
    else:
        lanes = _DPP_CONTROLS.get(code) or f"{_DPP_ROWS[code >> 4]}:{code & 15}"
    masks = [f"row_mask:{_number(rows)}", f"bank_mask:{_number(banks)}"]
    return sources, [lanes, *masks, *["bound_ctrl:1"] * bool(_number(is_bound))]
