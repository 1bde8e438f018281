"""Each ALU opcode that both know, on the same registers. The emulator shares no code with the semantics."""

import random
import re

import numpy as np
from opcode_examples import examples, spelled

from shadowfill.emulator.operands import OperandList
from shadowfill.emulator.record import NotEmulated, RunRecord
from shadowfill.emulator.scalar import scalar_action
from shadowfill.emulator.vector import vector_action
from shadowfill.emulator.wavefront import EXEC, VCC, VGPRS, Wavefront, WaveSetting
from shadowfill.ir.amdgpu.syntax import parse_instruction
from shadowfill.oracle.semantics.amdgpu import results
from shadowfill.oracle.semantics.definitions import exact
from shadowfill.oracle.semantics.floats import FORMATS
from shadowfill.oracle.semantics.mode import entry_mode
from shadowfill.oracle.semantics.replay import WaveRun
from shadowfill.oracle.semantics.samples import edge_values
from shadowfill.oracle.semantics.terms import cone, symbol
from shadowfill.targets.amdgpu.machine import load_machine

PLACES = {"vcc_lo": VCC, "vcc_hi": VCC + 1, "exec_lo": EXEC, "exec_hi": EXEC + 1}
APPROXIMATE = r"v_(exp|log|rcp|rsq|sqrt|sin|cos|dot2c?_f32|s?mfma)"
ELSEWHERE = r"v_accvgpr|v_div_|v_(add|sub)_i16|s_(c?branch|mov_?rel|set|get|call|swap|rfe)"
ACROSS_LANES = r"_dpp|lane|mbcnt|cndmask|_co_"
CONTROLS = (
    "quad_perm:[2,0,3,3]", "row_shl:3", "row_shr:5", "row_ror:7", "wave_shl:1", "wave_shr:1", "wave_rol:1",
    "wave_ror:1", "row_mirror", "row_half_mirror", "row_bcast:15 row_mask:0xa", "row_bcast:31 row_mask:0xc",
    "row_shr:1 bank_mask:0x6", "row_shr:2 bound_ctrl:1",
)  # fmt: skip
FORMS = [
    *(f"v_sub_u32_dpp v1, v2, v3 {control}" for control in CONTROLS),
    *(
        f"v_sub_u32_sdwa v1, sext(v2), v3 dst_sel:{part} dst_unused:UNUSED_{rest} "
        f"src0_sel:{part} src1_sel:BYTE_2"
        for part in ("BYTE_1", "WORD_0", "WORD_1")
        for rest in ("PAD", "SEXT", "PRESERVE")
    ),
    *(f"v_bitop3_b32 v1, v2, v3, v4 bitop3:{table}" for table in (0x6C, 0xCA, 0x1B)),
    "v_mul_f16_sdwa v1, -v2, |v3| dst_sel:WORD_1 dst_unused:UNUSED_PAD src0_sel:WORD_1 src1_sel:DWORD",
    "v_pk_max_i16 v1, v2, v3 op_sel:[1,0] op_sel_hi:[0,1]",
    "v_pk_min_f16 v1, v2, v3 op_sel:[0,1] neg_lo:[1,0] neg_hi:[0,1]",
    "v_fma_mixhi_f16 v1, -v2, v3, v4 op_sel:[1,0,0] op_sel_hi:[1,0,1]",
    "v_max_f32_e64 v1, -v2, |v3| clamp",
    "v_cndmask_b32_e64 v1, -v2, |v3|, s[0:1]",
]


def draw(rng, text):
    form = FORMATS[int(rng.choice(re.findall(r"_f(16|32|64)", text) or ["32"]))]
    number = rng.choice((rng.choice(edge_values(form)), form.encode(rng.uniform(-300, 300)), form.one))
    dword = {16: number * 0x10001 ^ rng.getrandbits(1) << 31, 32: number, 64: number >> 32}[form.bits]
    small = rng.randrange(-2, 40) % 2**32 ^ rng.choice((0, rng.randrange(20) << 16))
    value = rng.choice((dword, dword if "_f" in text else small, small, rng.getrandbits(32)))
    # The emulator does not order NaNs as the hardware does. The constant folder judges that.
    has_nan = any(half & 0x7C00 == 0x7C00 for half in divmod(value, 1 << 16))
    return draw(rng, text) if has_nan and re.search(r"(min|max|med)\w*_f", text) else value


def emulated(action, sample, anchor):
    setting = WaveSetting(RunRecord(is_strict=True), None, None, None, None, "exact")
    wave = Wavefront(setting, "wave", 0, np.zeros((VGPRS, 64), np.uint32), None)
    for name, value in sample.items():
        if name == "scc":
            wave.scc = bool(value)
        elif name[0] == "v" and name not in PLACES:
            wave.vgprs[int(name[1:])] = value ^ (0 if anchor is None else (np.arange(64) ^ anchor) * 0x20001)
        else:
            wave.set_scalar(PLACES.get(name) or int(name[1:]), 1, value)
    with np.errstate(all="ignore"):
        action(wave)
    return wave


def held(wave, name, lane):
    if name == "scc":
        return int(wave.scc)
    is_vector = name[0] == "v" and name not in PLACES
    return int(
        wave.vgprs[int(name[1:])][lane] if is_vector else wave.sgprs[PLACES.get(name) or int(name[1:])]
    )


def differences(text, machine):
    """None if either side does not know the instruction."""
    instruction, rng = parse_instruction(text), random.Random(text)
    effects, operands = machine.decode(instruction), OperandList(instruction, 256)
    try:
        action = (vector_action if text[0] == "v" else scalar_action)(instruction.mnemonic, operands)
    except NotEmulated:
        return None
    written = results(effects, lambda name: entry_mode({}) if name == "mode" else symbol(name))
    written = {name: exact(term) for name, term in written.items()}
    terms, found, compared = cone(written.values()), [], 0
    anchor = 0 if re.search(ACROSS_LANES, text) else None
    for trial in range(16 if anchor is None else 3):
        sample = {name: draw(rng, text) for name in effects.reads if name != "mode"}
        masks = (rng.getrandbits(32) | 1 if trial % 2 else 2**32 - 1 for _ in range(2))
        sample |= {"scc": rng.getrandbits(1), "exec_lo": next(masks), "exec_hi": next(masks)}
        ours = WaveRun({symbol(name): value for name, value in sample.items()}, anchor=anchor).of(terms)
        active = [lane for lane in range(64) if (sample["exec_hi"] << 32 | sample["exec_lo"]) >> lane & 1]
        wave = emulated(action, sample, anchor)
        for name, term in written.items():
            for lane in active[: 1 if anchor is None else 64]:
                value = ours[term][lane] if isinstance(ours[term], tuple) else ours[term]
                compared += isinstance(value, int)
                if isinstance(value, int) and not are_alike(
                    text, value, held(wave, name, lane), written, name
                ):
                    inputs = {key: hex(each) for key, each in sample.items() if key in effects.reads[:4]}
                    found.append(
                        f"{text}: {name} {value:#x}, {held(wave, name, lane):#x} in lane {lane} of {inputs}"
                    )
    return found[:1] if compared else None


def are_alike(text, ours, theirs, written, name):
    """All NaNs are alike."""
    result = re.search(r"_b?[fiu](\d+)", text)
    if ours == theirs or not (result and result[0].startswith("_f")) or "cmp" in text:
        return ours == theirs
    form = FORMATS[int(result[1])]
    if form.bits == 64:
        return (
            ours == 0
            if name == next(iter(written))
            else form.is_nan(ours << 32) and form.is_nan(theirs << 32 | 1)
        )
    pairs = (
        ((ours >> low) % 2**form.bits, (theirs >> low) % 2**form.bits) for low in range(0, 32, form.bits)
    )
    return all(x == y or (form.is_nan(x) and form.is_nan(y)) for x, y in pairs)


def test_the_emulator_gives_the_same_results():
    machine = load_machine("gfx950")
    plain = {
        opcode: spelled(*parts)
        for opcode, form, parts in examples(machine.isa)
        if (form.is_valu or form.encoding == "salu") and form.encoding not in ("dpp", "sdwa")
        if not re.match(f"{APPROXIMATE}|{ELSEWHERE}", opcode)
    }
    found = [each for text in (*plain.values(), *FORMS) if (each := differences(text, machine)) is not None]
    assert [line for each in found for line in each] == []
    assert len(found) > 440
