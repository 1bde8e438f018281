"""Every form of every opcode, put to llvm-mc and to llc's machine verifier."""

import random
import re
from functools import cache

import pytest
from opcode_examples import examples, registers, spelled

from shadowfill.ir.amdgpu.syntax import parse_instruction
from shadowfill.targets.amdgpu.chip import CHIPS
from shadowfill.targets.amdgpu.decode import decode
from shadowfill.targets.amdgpu.effects import Trait
from shadowfill.targets.amdgpu.encoding import encoding_faults
from shadowfill.targets.amdgpu.spelling import with_registers
from shadowfill.toolchain.assembler import printed_forms
from shadowfill.toolchain.programs import find, run

MIR_NAMES = {
    "exec_lo": "exec",
    "vcc_lo": "vcc",
    "flat_scratch_lo": "flat_scr",
    "m0": "m0",
    "scc": "scc",
    "mode": "mode",
}
# These have no pseudo instruction of their own name, or one with other operands than the assembler's.
NO_MIR = re.compile(r"image_.*|v_accvgpr_mov_b32|v_mfma_ld_scale_b32|v_mul_lo_i32|v_cmpx?_class_..._sdwa")
WIDE_SCALAR_LOAD = re.compile(r"\bS_\w*LOAD_DWORDX\w+")
# The conversions have the mark since llvm-project 188809, and the MFMA has it in its unscaled form.
STRICTER_THAN_LLVM = (
    "v_cvt_scalef32_2xpk16_bf6_f32",
    "v_cvt_scalef32_2xpk16_fp6_f32",
    "v_mfma_scale_f32_32x32x64_f8f6f4",
)
SELECTORS = ("dst_sel:WORD_1", "op_sel_hi:[0,1]", "op_sel_hi:[1,0,0]")
SELECTORS += ("op_sel:[1,0]", "op_sel:[0,0,1]", "op_sel:[0,0,0,1]")


@cache
def decoded(isa):
    return [decode(parse_instruction(spelled(*parts)), isa) for _, _, parts in examples(isa)]


@cache
def machine_instructions(isa):
    return listed(decoded(isa), isa)


def listed(code, isa):
    """LLVM's opcode and operands for each instruction."""
    source = "".join(f"{effects.instruction.text}\n" for effects in code)
    output = run([find("llvm-mc"), "-triple=amdgcn-amd-amdhsa", f"-mcpu={isa}", "-show-inst"], source).stdout
    parts = (part.split(None, 1) for part in re.split(r"<MCInst #\d+ ", output.replace(">\n", " >\n"))[1:])
    return [(opcode, re.findall(r"<MCOperand (\w+):([^\s>]+)", rest)) for opcode, rest in parts]


def register_names(name):
    """`VGPR4_VGPR5` is v4 and v5."""
    return tuple(f"{file.lower()}{number}" for file, number in re.findall(r"([VAS])GPR(\d+)", name))


@pytest.mark.parametrize("isa", CHIPS)
def test_every_form_is_understood_and_encodable(isa):
    assert len(decoded(isa)) == len(machine_instructions(isa)) > 2000
    for effects in decoded(isa):
        assert Trait.UNKNOWN not in effects.traits, effects.instruction
        assert encoding_faults(effects, isa) == []


@pytest.mark.parametrize("isa", CHIPS)
def test_a_result_that_llvm_ties_to_a_source_is_read(isa):
    tied, unread = 0, []
    for effects, (_, operands) in zip(decoded(isa), machine_instructions(isa), strict=True):
        named = [register_names(value) for kind, value in operands if kind == "Reg"]
        for field in effects.fields:
            if field.writes and named.count(effects.instruction.operands[field.operand].registers) > 1:
                tied += 1
                unread += [effects.instruction.text] * (not field.reads)
    assert unread == []
    assert tied > 100


def pseudo_name(opcode, effects):
    if matrix := re.match(r"(.*)_gfx9(?:0a|40)_[av]cd$", opcode):
        return f"{matrix[1]}_vgprcd_e64"
    name = re.sub(r"_(vi|gfx9|gfx90a|gfx940|gfx950)$|_LEGACY(?=_.16)", "", opcode)
    name = re.sub(r"^V_(ADDC|SUBB|SUBBREV)_CO_U32", r"V_\1_U32", name)
    name = re.sub(r"^(SCRATCH_\w+)_VE$", r"\1", name)
    if name.startswith("DS_") and not re.search(
        "ADDTID|APPEND|CONSUME|PERMUTE|SWIZZLE|NOP|_TR_|D16|PK_|ADD.*F64", name
    ):
        return f"{name}_gfx9"  # the form that does not read M0
    is_bare = re.search(r"_(e32|e64|sdwa|dpp)$|^V_(PK_|DOT|FMA_MIX|MAD.K|FMA.K|SWAP|\w+LANE_B32)", name)
    return f"{name}_e64" if name[0] == "V" and not is_bare else name


def as_mir(effects, opcode, operands):
    """The instruction with just the results and implicit operands that `effects` claims."""
    words = [
        "$" + re.sub(r"_(gfxpre11|vi|gfx9plus)\b", "", value).lower() if kind == "Reg" else value
        for kind, value in operands
    ]
    if opcode.startswith("BUFFER_ATOMIC"):  # the assembler adds an operand here, and omits a tied one below
        words.pop()
    elif re.match(r"BUFFER_LOAD_\w*(BYTE|SHORT)_D16", opcode):
        words.append(words[0])
    elif re.match(r"(GLOBAL|FLAT|SCRATCH)_LOAD.*D16|S_BITSET", opcode):
        words[-1] = words[0]
    results = [field for field in effects.fields if field.writes and field.files]
    fixed = {one for field in effects.fields if field.files for one in (*field.reads, *field.writes)}
    implicit = [
        f"{word} ${MIR_NAMES[one]}"
        for word, touched in (("implicit-def", effects.writes), ("implicit", effects.reads))
        for one in touched
        if one in MIR_NAMES and one not in fixed
    ]
    written = ", ".join(words[: len(results)]) + " = " * bool(results)
    return f"{written}{pseudo_name(opcode, effects)} {', '.join(words[len(results) :] + implicit)}"


def through_llc(lines, isa, name="none"):
    body = "".join(f"    {line}\n" for line in lines)
    command = [
        find("llc"),
        "-mtriple=amdgcn-amd-amdhsa",
        f"-mcpu={isa}",
        "-x=mir",
        f"-run-pass={name}",
        "-o=-",
    ]
    return run(command, f"---\nname: f\nbody: |\n  bb.0:\n{body}...\n").stdout


def lifted(isa):
    """Branches and opaque instructions aside, which never move."""
    return [
        (effects, as_mir(effects, *instruction))
        for effects, instruction in zip(decoded(isa), machine_instructions(isa), strict=True)
        if effects.traits.isdisjoint((Trait.BRANCH, Trait.OPAQUE, Trait.INDEXING))
        and not NO_MIR.fullmatch(effects.instruction.mnemonic)
    ]


@pytest.mark.parametrize("isa", CHIPS)
def test_llc_finds_no_result_or_implicit_operand_missing(isa):
    claims = lifted(isa)
    printed = through_llc([line for _, line in claims], isa).partition("bb.0:\n")[2].splitlines()
    assert len(claims) > 0.95 * len(decoded(isa))
    assert sum("=" in line for line in printed[: len(claims)]) == sum(" = " in line for _, line in claims)


@pytest.mark.parametrize("isa", CHIPS)
def test_results_keep_clear_of_their_sources_just_where_llvm_says_so(isa):
    """llc's MIR printer takes the mark from the opcode's description. Scalar loads have it in a twin."""
    claims = [(effects, WIDE_SCALAR_LOAD.sub(r"\g<0>_ec", line)) for effects, line in lifted(isa)]
    printed = through_llc([line for _, line in claims], isa).partition("bb.0:\n")[2].splitlines()
    differing = {
        effects.opcode: "early-clobber" in line
        for (effects, _), line in zip(claims, printed, strict=False)
        if line.count("early-clobber") != sum(field.early_clobber for field in effects.fields)
    }
    assert differing == dict.fromkeys(STRICTER_THAN_LLVM if isa == "gfx950" else (), False)
    assert sum("early-clobber" in line for line in printed) > 20


def test_llc_pads_behind_just_those_results_that_are_marked_as_late():
    texts = [
        spelled(mnemonic, operands, [extra, *modifiers])
        for _, form, (mnemonic, operands, modifiers) in examples("gfx950")
        if form.is_valu and not NO_MIR.fullmatch(mnemonic) and "mfma" not in mnemonic
        for extra in ("", *SELECTORS)
        if not extra or extra.partition(":")[0] in form.modifiers
    ]
    texts = dict.fromkeys(filter(None, printed_forms(texts, "gfx950")))
    code = [decode(parse_instruction(text), "gfx950") for text in texts]
    code = [effects for effects in code if effects.writes[:1] == ("v32",)]
    lines = []
    for effects, instruction in zip(code, listed(code, "gfx950"), strict=True):
        lines += [as_mir(effects, *instruction), "$vgpr0 = V_MOV_B32_e32 $vgpr32, implicit $exec", "S_NOP 15"]
    padded = through_llc(lines, "gfx950", "post-RA-hazard-rec").split("S_NOP 15")
    late = {Trait.PARTIAL_WRITE, Trait.TRANS, Trait.DOT}
    differing = [
        effects.instruction.text
        for effects, part in zip(code, padded, strict=False)
        if ("S_NOP" in part) == late.isdisjoint(effects.traits)
        and effects.opcode != "v_fma_mixhi_f16"  # it writes a high half even where LLVM does not see that
    ]
    assert len(code) > 1000
    assert differing == []


def other_operand(rng, slot):
    width = slot.width or 1
    return rng.choice(
        [
            *(registers(file, rng.choice([8, 9, 10]), width) for file in "vvassa"),
            *(wrapper.format(registers("v", 8, width)) for wrapper in ("-{}", "|{}|")),
            registers("v", 8, width + 1),
            *{1: ["m0", "vcc_lo"], 2: ["vcc"]}.get(width, []) * slot.takes("s"),
            *("7", "0x1234", "0x2345"),
        ]
    )


@pytest.mark.parametrize("isa", CHIPS)
def test_other_operands_have_a_fault_just_if_llvm_mc_refuses_them(isa):
    rng, texts = random.Random(isa), []
    for opcode, form, (mnemonic, operands, modifiers) in examples(isa):
        places = [index for index, slot in enumerate(form.slots) if slot.width]
        if (
            places
            and not opcode.startswith(("image", "ds_gws"))
            and rng.random() < (0.3 if "v_cmp" in opcode else 1)
        ):
            changed = {
                index: other_operand(rng, form.slots[index])
                for index in rng.choices(places, k=rng.choice([1, 2]))
            }
            operands = [changed.get(index, operand) for index, operand in enumerate(operands)]
            texts.append(spelled(rng.choice([mnemonic, opcode]), operands, modifiers))
    accepted = [form is not None and "/*" not in form for form in printed_forms(texts, isa)]
    faults = [encoding_faults(decode(parse_instruction(text), isa), isa) for text in texts]
    differing = [
        (text, found)
        for text, is_accepted, found in zip(texts, accepted, faults, strict=True)
        if is_accepted == bool(found) and "still reads" not in "".join(found)  # llvm-mc checks SrcC alone
        if not re.match(r"v_read\w*lane_b32 m0", text)  # earlier releases write this
    ]
    assert differing == []
    assert 0.1 < sum(accepted) / len(texts) < 0.9


@pytest.mark.parametrize("isa", CHIPS)
def test_operands_may_move_to_any_file_that_their_field_names(isa):
    rng, moved = random.Random(isa), []
    for effects in decoded(isa):
        shared, changes = rng.choice("va"), {}
        for field in effects.fields:
            if field.files:
                file = rng.choice(sorted(field.files)) if field.file_class is None else shared
                width = len(effects.instruction.operands[field.operand].registers)
                first = field.operand * (16 if file == "s" else 36)
                changes[field.operand] = tuple(f"{file}{first + offset}" for offset in range(width))
        instruction = with_registers(effects.instruction, changes)
        assert {index: instruction.operands[index].registers for index in changes} == changes
        moved.append(instruction.text)
    assert [text for text, form in zip(moved, printed_forms(moved, isa), strict=True) if form is None] == []
