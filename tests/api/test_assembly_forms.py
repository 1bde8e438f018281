"""`solve` gives a file the same code however it was saved, and one message if it cannot be used."""

import re
from functools import cache
from pathlib import Path

import pytest
from saved_forms import SAVED_AS

import shadowfill
from shadowfill.flows import amdgpu
from shadowfill.flows.options import Options
from shadowfill.ir.amdgpu.reader import read_program
from shadowfill.ir.budget import Budget
from shadowfill.ir.errors import InputError
from shadowfill.toolchain.assembler import assemble
from shadowfill.toolchain.programs import find, run

DATA = Path(__file__).parents[1] / "data"
# The loop is entered by a branch too, which a prologue must take over.
KERNEL = (DATA / "unusual/nested.gfx942.s").read_text().replace(".LBB0_6:", "\ts_branch .LBB0_6\n.LBB0_6:")
MACRO = ".macro step sum, by\n\tv_fmac_f32_e32 \\sum, \\by, v2\n.endm\n\t.text"
WRITTEN_AS = {
    "symbols": lambda text: (
        "at = 6\n.set n, at - 5\n" + text.replace("v[6:7]", "v[at:at+n]").replace("v1,", "v[n],")
    ),
    "numeric labels": lambda text: (
        text.replace(".LBB0_6:", "6:").replace("0 .LBB0_6", "0 6b").replace(".LBB0_6", "6f")
    ),
    "a wait as a number": lambda text: text.replace("vmcnt(0) lgkmcnt(0)", "0x70"),
    "a wait with &": lambda text: text.replace("vmcnt(0) lgkmcnt(0)", "lgkmcnt(0) & vmcnt(0)"),
    "a macro": lambda text: text.replace("v_fmac_f32_e32 v1, s16, v2", "step v1, s16").replace(
        "\t.text", MACRO, 1
    ),
    "no suffixes": lambda text: text.replace("_e32", ""),
    "call frames": lambda text: text.replace("; @nested", "\n.cfi_startproc").replace(
        "s_endpgm", "s_endpgm\n.cfi_endproc"
    ),
    "mixed line ends": lambda text: text.replace("\n", "\r\n", 20),
}


@cache
def solved(text, objective="unit"):
    return amdgpu.solve("in.s", text, Options(scheduler="ims", objective=objective), Budget.of(600), ".s")


def machine_code(text):
    """The reader's own view stands in where the assembler takes no such text."""
    (function,) = read_program(text).functions
    return [
        (
            one.mnemonic.removesuffix("_e32"),
            [(op.registers, op.constant) for op in one.operands],
            one.modifiers,
        )
        for one in function.instructions()
        if not one.mnemonic.startswith(".")
    ]


@pytest.mark.parametrize("way", [*SAVED_AS, *WRITTEN_AS])
def test_the_same_code_is_written(way):
    text = (SAVED_AS | WRITTEN_AS)[way](KERNEL)
    clean, result = solved(KERNEL), solved(text)
    assert text != KERNEL
    assert clean.loops[0].stages > 1
    assert (result.loops[0].cycles, result.findings) == (clean.loops[0].cycles, ())
    assert machine_code(result.text) == machine_code(clean.text)
    assert set(re.findall("\r\n?|\n", result.text)) == set(re.findall("\r\n?|\n", text))
    assert result.text.count("\ufeff") == result.text.startswith("\ufeff") == text.startswith("\ufeff")
    if way in WRITTEN_AS:
        assemble(result.text, "gfx942")


def test_the_host_part_of_a_bundle_stays_as_it_is():
    flags = (
        "-nogpulib",
        "-nogpuinc",
        "-O2",
        "-S",
        "--offload-arch=gfx942",
        "--gpu-bundle-output",
        "--offload-device-only",
    )
    text = run([find("clang"), *flags, str(DATA / "two_kernels.hip"), "-o", "-"]).stdout
    result = solved(text, objective="wave")
    assert result.text != text
    assert result.text.splitlines()[-3:] == text.splitlines()[-3:]


BAD = {
    "cut off": (KERNEL[: KERNEL.index("s_cbranch_scc0")], 58, "ends inside a function"),
    "cut off in the metadata": (KERNEL[:-100], 138, "has no .end_amdgpu_metadata"),
    "unsupported chip": (KERNEL.replace("gfx942", "gfx1100"), 1, "gfx1100"),
    "unnamed chip": ("top: v_add_f32 v0, v0, v1\ns_cbranch_scc1 top\n", 1, "chip"),
}


@pytest.mark.parametrize("kind", BAD)
def test_bad_input_gets_file_line_and_cause(kind, tmp_path):
    text, line, cause = BAD[kind]
    (tmp_path / "in.s").write_text(text)
    with pytest.raises(InputError, match=f"in.s:{line}: error: .*{cause}"):
        shadowfill.solve(tmp_path / "in.s", tmp_path / "out.s")
    assert not (tmp_path / "out.s").exists()
