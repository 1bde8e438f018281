from pathlib import Path

import pytest
from saved_forms import SAVED_AS

from shadowfill.ir.amdgpu.reader import read_program
from shadowfill.ir.errors import InputError
from shadowfill.ir.loops import innermost_loops

ROOT = Path(__file__).parents[2]
KERNEL = (ROOT / "benchmarks/kernels/mfma_pk_mix.gfx942.s").read_text()
LOOP = "top:\n\tv_add_f32 v0, v0, v1\n\ts_cbranch_scc1 top\n\ts_endpgm\n"


def shape(program):
    return [
        (
            function.name,
            function.descriptor,
            function.workgroup_size,
            block.successors,
            *tuple((one.mnemonic, one.operands, one.modifiers) for one in block.instructions),
        )
        for function in program.functions
        for block in function.blocks
    ]


def mnemonics(block):
    return [instruction.mnemonic for instruction in block.instructions]


@pytest.mark.parametrize("way", SAVED_AS)
def test_a_file_means_the_same_however_it_was_saved(way):
    text = SAVED_AS[way](KERNEL)
    program = read_program(text)
    assert text != KERNEL
    assert program.text == text
    assert program.cpu == "gfx942"
    assert shape(program) == shape(read_program(KERNEL))


def test_a_kernel_has_its_descriptor_and_loop():
    (function,) = read_program(KERNEL).functions
    assert (function.name, function.workgroup_size) == ("mfma_pk_mix", 1024)
    assert function.descriptor["float_denorm_mode_32"] == 3
    assert len(innermost_loops(function)) == 1


@pytest.mark.parametrize(
    "path", sorted((ROOT / "tests/data/triton_raw").glob("*.s")), ids=lambda path: path.stem
)
def test_triton_spells_its_target_otherwise(path):
    raw, ported = (read_program(one.read_text()) for one in (path, ROOT / "benchmarks/kernels" / path.name))
    assert (raw.cpu, shape(raw)) == (path.suffixes[0][1:], shape(ported))


def test_a_symbol_has_the_value_that_it_was_last_given():
    text = ".set r, 4\nv_mov_b32 v[r], 0\nr = r + 1\nv_mov_b32 v[r], later\n.equ later, 2\n"
    code = [one for one in read_program(text).functions[0].instructions() if one.operands]
    assert [one.text for one in code] == ["v_mov_b32 v[4], 0", "v_mov_b32 v[5], later"]


def test_descriptor_fields_are_worked_out_where_they_can_be():
    fields = ".amdhsa_accum_offset 4 * n ; 1\n.amdhsa_next_free_sgpr 3 + callee\n; .amdhsa_ieee_mode 0\n"
    (function,) = read_program(
        f"n = 2\nk: s_endpgm\n.amdhsa_kernel k\n{fields}.end_amdhsa_kernel\n"
    ).functions
    assert function.descriptor == {"accum_offset": 8}


def test_numeric_labels_are_the_nearest_in_each_direction():
    text = "1: s_nop 0\ns_cbranch_scc0 1f\ns_cbranch_scc1 1b\n1: s_nop 1\ns_cbranch_vccz 1b\ns_endpgm\n"
    (function,) = read_program(text).functions
    assert [block.successors for block in function.blocks] == [(2, 1), (0, 2), (2, 3), ()]


def test_data_set_aside_is_not_code_but_keeps_its_place():
    aside = '.pushsection .rodata,"a"\n.long 7\n.popsection\n'
    (function,) = read_program(
        f"s_nop 0\n{aside}s_nop 1\n.data\n.long 1\n.previous\ns_endpgm\n.end\n?"
    ).functions
    assert [name for name in mnemonics(function.blocks[0]) if name != ".section"] == [
        "s_nop",
        "s_nop",
        "s_endpgm",
    ]
    assert mnemonics(function.blocks[0])[1:3] == [".section", ".section"]


def test_a_byte_order_mark_does_not_travel_with_the_first_instruction():
    assert read_program("\ufeffs_nop 0\n").lines[0].labels == "\ufeff"


def test_a_loop_of_ten_thousand_instructions_is_read():
    (function,) = read_program(LOOP.replace("\ts_cb", "\tv_mov_b32 v2, v3\n" * 9_998 + "\ts_cb")).functions
    assert len(function.blocks[0].instructions) == 10_000


def nest(depth):
    heads = "".join(f"l{level}: s_nop 0\n" for level in range(depth))
    return heads + "".join(f"s_cbranch_scc1 l{level}\n" for level in reversed(range(depth)))


def test_the_deepest_nest_allowed_has_one_innermost_loop():
    assert [loop.label for loop in innermost_loops(read_program(nest(128)).functions[0])] == ["l127"]


BAD = {
    "empty": (lambda: "", 1, "no instructions"),
    "comments only": (lambda: "; nothing\n\t.text\n", 1, "no instructions"),
    "binary": (lambda: "s_nop 0\n\x7fELF\x02\x01\x00", 2, "binary data"),
    "host code": (lambda: "\t.text\nmain:\n\txorl %eax, %eax\n", 3, "no AMDGPU instructions"),
    "preprocessor": (lambda: "s_nop 0\n#ifdef FAST\n", 2, "C preprocessor"),
    "open comment": (lambda: "s_nop 0\n/* s_nop 1\ns_nop 2\n", 2, "has no `\\*/`"),
    "missing label": (lambda: "s_nop 0\ns_branch done\n", 2, "no label"),
    "missing numeric label": (lambda: "1: s_nop 0\ns_branch 1f\n", 2, "no label"),
    "label twice": (lambda: LOOP + LOOP, 5, "already defined on line 1"),
    "open descriptor": (lambda: "k: s_endpgm\n.amdhsa_kernel k\n", 2, "has no .end_amdhsa_kernel"),
    "unnamed chip": (lambda: '.amdgcn_target "amdgcn"\ns_nop 0\n', 1, "names no chip"),
    "large file": (lambda: "s_nop 0\n" * 4_000_001, 1, "limit of 32 MB"),
    "long loop": (lambda: "top:" + "s_barrier\n" * 32_768 + "s_branch top\n", 32_769, "limit is 32,768"),
    "deep nest": (lambda: nest(129), 129, "limit of 128"),
}


@pytest.mark.parametrize("kind", BAD)
def test_bad_input_is_refused_with_line_and_cause(kind):
    text, line, cause = BAD[kind]
    with pytest.raises(InputError, match=cause) as error:
        read_program(text(), "in.s")
    assert (error.value.path, error.value.line) == ("in.s", line)


def test_compiler_output_that_is_cut_off_anywhere_is_refused():
    for end in range(0, KERNEL.index(".end_amdgpu_metadata"), 97):
        with pytest.raises(InputError):
            read_program(KERNEL[:end])
