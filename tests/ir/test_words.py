"""Instructions as `.long` words, and register counts as symbols, are read like any others."""

import re
import struct
from pathlib import Path

import pytest
from snippets import kernel_text

import shadowfill
from shadowfill.ir.amdgpu.words import length_of
from shadowfill.ir.errors import InputError
from shadowfill.toolchain.assembler import assemble, read_assembly
from shadowfill.toolchain.programs import find, run

CASES = Path(__file__).parents[1] / "data" / "findings"
TARGET = '.amdgcn_target "amdgcn-amd-amdhsa--gfx950"\n'


def listed(text, cpu, folder):
    """Each instruction and its words, by llvm-objdump."""
    (folder / "k.o").write_bytes(assemble(text, cpu))
    listing = run([find("llvm-objdump"), "-d", f"--mcpu={cpu}", str(folder / "k.o")]).stdout
    found = re.findall(r"\t(.*?) *// \w+:((?: [0-9A-F]{8})+)", listing)
    return [(text, [int(word, 16) for word in words.split()]) for text, words in found]


def as_words(text, folder, per_line=None):
    """A file of one kernel, with words in place of its code."""
    code = [words for _, words in listed(text, "gfx942", folder)]
    flat = [word for words in code for word in words]
    rows = [flat[at : at + per_line] for at in range(0, len(flat), per_line)] if per_line else code
    body = "".join(f"  .long {', '.join(map(hex, row))}\n" for row in rows)
    return text[: text.index("k:\n") + 3] + body + text[text.index(".rodata") :]


def mnemonics(code):
    program = read_assembly(TARGET + code.replace(" | ", "\n"), "k.s")
    return [one.mnemonic for function in program.functions for one in function.instructions()]


@pytest.mark.parametrize(
    "name", ["gemm_mxfp4_128x128x256.gfx950", "attn_fwd_d64_causal.gfx90a", "rare.gfx942"]
)
def test_lengths_are_llvms(name, tmp_path):
    rare = (
        "s_setreg_imm32_b32 hwreg(HW_REG_MODE), 1 | s_movk_i32 s0, 0xff | s_cmp_eq_u32 s0, 999 | "
        "v_fmaak_f32 v0, v1, v2, 7.0 | v_fmamk_f32 v0, v1, 7.0, v2 | v_madak_f16 v0, v1, v2, 7.0 | "
        "v_mov_b32_dpp v0, v1 row_shr:1 | v_cmp_eq_u32_sdwa vcc, v0, v1 | v_mov_b32 v0, v255 | "
        "s_waitcnt 0xff | s_mov_b32 s0, 999"
    )
    text = rare.replace(" | ", "\n") if name.startswith("rare") else kernel_text(name)
    code = listed(text, name[-6:], tmp_path)
    assert len(code) > 10
    assert [line for line, words in code if length_of(words[0]) != len(words)] == []


@pytest.mark.parametrize("per_line", [None, 1, 3])
def test_a_kernel_of_words_is_solved_as_its_text_is(per_line, tmp_path):
    text = (CASES / "vgpr_past_offset.s").read_text()
    (tmp_path / "words.s").write_text(as_words(text, tmp_path, per_line))
    paths = CASES / "vgpr_past_offset.s", tmp_path / "words.s"
    plain, words = (
        shadowfill.solve(path, scheduler="ims", objective="wave", time_limit=600) for path in paths
    )
    assert words.findings == ()
    assert words.loops[0].cycles == plain.loops[0].cycles < plain.loops[0].baseline_cycles
    ours, theirs = ([code for _, code in listed(one.text, "gfx942", tmp_path)] for one in (words, plain))
    assert ours == theirs


def test_bits_that_the_text_does_not_show_are_kept(tmp_path):
    scaled = "v_mfma_scale_f32_16x16x128_f8f6f4 v[0:3], v[8:15], v[16:23], v[0:3], v24, v25 op_sel_hi:[0,0,0]"
    ((_, words),) = listed(scaled, "gfx950", tmp_path)
    words[0] ^= 1 << 14
    code = f"ds_read_b32 v30, v31 | s_waitcnt lgkmcnt(0) | v_not_b32 v30, v30 | .long {str(words)[1:-1]} | "
    text = TARGET + f"top: | {code} s_cbranch_scc1 top | s_endpgm".replace(" | ", "\n")
    (tmp_path / "k.s").write_text(text)
    result = shadowfill.solve(tmp_path / "k.s", scheduler="ims", keep_registers=True, time_limit=600)
    assert result.text != text and result.findings == ()
    assert struct.pack("<4I", *words) in assemble(result.text, "gfx950")


def test_a_jump_by_tensiles_distance_gets_a_label(tmp_path):
    jump = "s_getpc_b64 s[0:1] | s_add_i32 s2, far, 4 | s_add_u32 s0, s0, s2 | s_addc_u32 s1, s1, 0"
    code = f"k: | {jump} | s_setpc_b64 s[0:1] | {'s_nop 0 | ' * 20}far: | s_endpgm | .rodata"
    text = as_words(TARGET.replace("950", "942") + code.replace(" | ", "\n"), tmp_path)
    program = read_assembly(text, "k.s")
    assert program.addresses.unresolved == ()
    assert program.functions[0].blocks[0].successors == (2,)
    assert listed(program.text, "gfx942", tmp_path) == listed(text, "gfx942", tmp_path)


def test_tables_and_words_that_encode_nothing_stay_data():
    assert mnemonics(".long 0xbf800000 | .long 0xffffffff, 0 | s_endpgm") == ["s_nop", ".long", "s_endpgm"]
    table = "s_mov_b32 s0, table | .long 0xbf810000 | table: | .long 0xbf820100"
    assert mnemonics(table) == ["s_mov_b32", "s_endpgm", ".long"]
    assert mnemonics("s_cbranch_scc1 on | s_endpgm | on: .long 0xbf810000")[-1] == "s_endpgm"


def test_words_need_a_chip():
    with pytest.raises(InputError, match="--mcpu"):
        read_assembly(".long 0xbf810000\n", "k.s")


def test_a_symbolic_register_count_is_as_good_as_a_number():
    paths = (CASES / f"count_as_{form}.s" for form in ("number", "symbol", "builtin"))
    loops = [shadowfill.solve(path, scheduler="ims", time_limit=600).loops[0] for path in paths]
    assert loops[0].cycles == loops[1].cycles == loops[2].cycles < loops[0].baseline_cycles
