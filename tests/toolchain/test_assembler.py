from functools import cache
from pathlib import Path

import pytest

from shadowfill.ir.errors import InputError
from shadowfill.ir.loops import innermost_loops
from shadowfill.toolchain.assembler import assemble, read_assembly
from shadowfill.toolchain.programs import ToolError, find, run

ROOT = Path(__file__).parents[2]
HIP = ROOT / "tests/data/two_kernels.hip"
MACROS = """\
.macro accumulate sum, term
  v_add_f32 v[\\sum], v[\\sum], v[\\term]
.endm
.set i, 0
top:
.rept 3
  .if i != 1
    accumulate i, 8+i
  .endif
  .set i, i + 1
.endr
  ; sched_barrier mask(0x00000000)
  s_cbranch_scc1 top
"""


@cache
def compiled(*flags):
    return run([find("clang"), "-nogpulib", "-nogpuinc", "-O2", "-S", *flags, str(HIP), "-o", "-"]).stdout


def listing(text, cpu, folder, *flags):
    (folder / "code.o").write_bytes(assemble(text, cpu))
    return run([find("llvm-objdump"), "-d", *flags, str(folder / "code.o")]).stdout


def outline(program):
    """Each function's loops, by their opcodes."""
    return {
        function.name: [
            [
                one.mnemonic.removesuffix("_e32")
                for one in function.blocks[index].instructions
                if one.text[0] != ";"
            ]
            for loop in innermost_loops(function)
            for index in loop.blocks
        ]
        for function in program.functions
    }


def test_a_bundle_of_host_and_device_code_is_read_for_the_device():
    text = compiled("--offload-arch=gfx942")
    program = read_assembly(text, "both.s")
    assert (program.cpu, program.text) == ("gfx942", text)
    assert {name: len(loops) for name, loops in outline(program).items()} == {
        "square": 1,
        "_Z5twicef": 0,
        "call": 0,
    }
    assert [function.workgroup_size for function in program.functions] == [1024, None, 1024]
    with pytest.raises(InputError, match="ends inside a part"):
        read_assembly(text[: text.index("# __CLANG_OFFLOAD_BUNDLE____END")], "both.s")


def test_a_bundle_for_two_chips_needs_one_named():
    text = compiled("--offload-arch=gfx942", "--offload-arch=gfx90a")
    assert [read_assembly(text, "two.s", cpu).cpu for cpu in ("gfx90a", "gfx942")] == ["gfx90a", "gfx942"]
    with pytest.raises(InputError, match="code for gfx90a, gfx942"):
        read_assembly(text, "two.s")


def test_the_host_file_of_save_temps_is_named_as_such():
    with pytest.raises(InputError, match="no AMDGPU instructions"):
        read_assembly(compiled("--offload-arch=gfx942", "--offload-host-only"), "host.s")


@pytest.mark.parametrize("flags", [(), ("--symbolize-operands",), ("-r", "-t", "-l"), ("--no-leading-addr",)])
def test_a_listing_has_the_functions_and_loops_of_its_source(flags, tmp_path):
    source = compiled("--offload-arch=gfx942", "--offload-device-only", "-g")
    program = read_assembly(listing(source, "gfx942", tmp_path, *flags), "code.txt")
    assert program.is_listing
    assert not read_assembly(source, "code.s").is_listing
    assert outline(program) == outline(read_assembly(source, "code.s"))


def test_a_listing_of_raw_triton_output_has_its_loop(tmp_path):
    source = (ROOT / "tests/data/triton_raw/attn_fwd_d64.gfx942.s").read_text()
    text = listing(source, "gfx942", tmp_path)
    assert outline(read_assembly(text, "code.txt")) == outline(read_assembly(source, "code.s"))
    with pytest.raises(InputError, match="cut off"):
        read_assembly(text[: len(text) // 2], "code.txt")


def test_a_label_of_handwritten_code_starts_no_function_in_a_listing(tmp_path):
    source = "kernel: s_branch test\nbody: s_nop 1\ntest: s_cbranch_scc1 body\ndone: s_endpgm\n"
    (function,) = read_assembly(listing(source, "gfx90a", tmp_path), "code.txt").functions
    assert [block.successors for block in function.blocks] == [(2,), (2,), (1, 3), ()]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_macros_are_expanded_to_the_same_code(line_end):
    program = read_assembly("\ufeff" + MACROS.replace("\n", line_end), "macros.s", "gfx942")
    code = [one.text for one in program.functions[0].blocks[1].instructions]
    assert program.is_expanded
    assert code[:2] == ["v_add_f32_e32 v0, v0, v8", "v_add_f32_e32 v2, v2, v10"]
    assert code[2:] == ["; sched_barrier mask(0x00000000)", "s_cbranch_scc1 top"]
    assert {line.text[len(line.text.rstrip("\r\n")) :] for line in program.lines} == {line_end}
    assert assemble(program.text, "gfx942") == assemble(MACROS, "gfx942")


def test_a_whole_kernel_keeps_its_descriptor_through_expansion(tmp_path):
    plain = (ROOT / "tests/data/triton_raw/gemm_f16_32x32x64_m16.gfx950.s").read_text()
    (tmp_path / "common.inc").write_text(".set unused, 1\n")
    (before,) = read_assembly(plain, "k.s").functions
    (after,) = read_assembly(plain + '.include "common.inc"\n', str(tmp_path / "k.s")).functions
    assert before.descriptor.items() <= after.descriptor.items()
    assert (len(before.blocks), before.workgroup_size) == (len(after.blocks), after.workgroup_size)


@pytest.mark.parametrize(
    ("text", "mcpu", "line", "cause"),
    [
        (MACROS, None, 1, "names no chip"),
        (MACROS + "accumulate 1, 999\n", "gfx942", 14, "out of range"),
        ("s_nop 0\n.rept 2\ns_nop 0\n", "gfx942", 2, "no matching '.endr'"),
        (f'.rept 400\n.ident "{"x" * 100_000}"\n.endr\n', "gfx942", 1, "past a limit"),
    ],
    ids=["no chip", "fault in a macro", "cut off", "huge"],
)
def test_what_cannot_be_expanded_is_refused_with_line_and_cause(text, mcpu, line, cause):
    with pytest.raises(InputError, match=cause) as error:
        read_assembly(text, "macros.s", mcpu)
    assert (error.value.path, error.value.line) == ("macros.s", line)


def test_only_macros_need_llvm(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert len(read_assembly(".set r, 2\nv_mov_b32 v[r], 0\n", "plain.s").functions) == 1
    with pytest.raises(InputError, match=r"\.macro must be expanded by llvm-mc, which is not on PATH"):
        read_assembly(MACROS, "macros.s", "gfx942")


def test_the_assembler_refuses_what_the_chip_lacks():
    with pytest.raises(ToolError, match="not supported"):
        assemble("v_mad_f32 v0, v1, v2, v3\n", "gfx942")
