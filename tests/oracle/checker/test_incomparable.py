"""Files that cannot be compared get an error or `unknown`, with the cause."""

import json

import pytest
from snippets import KERNELS, kernel_text
from typer.testing import CliRunner
from verdicts import verified

import shadowfill
from shadowfill.cli.main import app
from shadowfill.ir.errors import InputError

NAME = "iir_biquad.gfx90a"
KERNEL = kernel_text(NAME)


def edited(old, new):
    assert old in KERNEL
    return KERNEL.replace(old, new)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [("gfx90a", "gfx942", "it is for gfx942, but before.s is for gfx90a"), ("iir_", "fir_", "it holds fir_")],
)
def test_other_chips_and_functions_are_bad_input(old, new, cause):
    with pytest.raises(InputError, match=cause):
        verified(KERNEL, edited(old, new))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (".amdhsa_float_denorm_mode_32 3", ".amdhsa_float_denorm_mode_32 0"),
        (".amdhsa_group_segment_fixed_size 0", ".amdhsa_group_segment_fixed_size 64"),
        (".offset:         28", ".offset: 32"),
        (".max_flat_workgroup_size: 1024", ".max_flat_workgroup_size: 256"),
    ],
)
def test_another_launch_is_unknown(old, new):
    result = verified(KERNEL, edited(old, new))
    assert result.verdict == "unknown"
    assert new in result.findings[0].message


def test_register_counts_may_change_while_they_cover_the_code():
    assert verified(KERNEL, edited("next_free_sgpr 28", "next_free_sgpr 64")).verdict == "ok"
    assert verified(KERNEL, edited("next_free_sgpr 28", "next_free_sgpr 8")).verdict == "wrong"


@pytest.mark.parametrize(
    ("before", "after", "cause"),
    [
        ("s_nop 0 | s_endpgm", "s_nop 0 | top: | s_cbranch_scc1 top | s_endpgm", "control flow differs"),
        ("top: | s_nop 0 | s_branch top", "top: | s_nop 1 | s_branch top", "no branch leads out"),
        ("v_mov_b32 v0, 1 | v_novel v1, v0", "v_novel v1, v0 | v_mov_b32 v0, 1", "v_novel"),
        (
            "s_endpgm | .section .rodata | .long 1",
            "s_endpgm | .section .rodata | .long 2",
            "only code is compared",
        ),
    ],
)
def test_what_is_not_understood_is_unknown(before, after, cause):
    result = verified(before, after)
    assert result.verdict == "unknown"
    assert cause in result.findings[0].message


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("k.s", KERNEL[: len(KERNEL) // 4], "ends inside a function"),
        ("k.s", "", "holds no instructions"),
        ("k.mir", "---\n", "assembly and MIR cannot be compared"),
        ("k.ll", "; IR\n", "LLVM IR cannot be compared"),
    ],
    ids=["cut off", "empty", "MIR", "IR"],
)
def test_a_file_that_is_no_counterpart_is_named(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        shadowfill.verify(KERNELS / f"{NAME}.s", tmp_path / name)


@pytest.mark.parametrize(
    ("verdict", "status", "old", "new"),
    [("ok", 0, "\t", "  "), ("wrong", 1, "v_mul_f32", "v_add_f32"), ("unknown", 3, "_32 3", "_32 0")],
)
def test_the_command(tmp_path, verdict, status, old, new):
    (tmp_path / "k.s").write_text(edited(old, new))
    command = ["verify", str(KERNELS / f"{NAME}.s"), str(tmp_path / "k.s")]
    run = CliRunner().invoke(app, command)
    assert run.exit_code == status
    assert run.stdout.splitlines()[-1].startswith(f"{verdict}: ")
    document = json.loads(CliRunner().invoke(app, [*command, "--json"]).stdout)
    assert (document["version"], document["verdict"]) == (1, verdict)
    assert bool(document["findings"]) == bool(status)


def test_a_source_line_in_a_file_that_is_not_named_yet_does_not_pass():
    named, code = '.file 1 "k.py"\n', ".loc 1 7 0\ns_nop 0\n"
    assert verified(f"{named}{code}s_endpgm\n", f"{named}s_nop 0\n{code}s_endpgm\n").verdict == "ok"
    result = verified(f"{named}{code}s_endpgm\n", f"{code}{named}s_endpgm\n")
    assert (result.verdict, result.findings[0].line) == ("unknown", 1)
    assert "does not assemble" in result.findings[0].message
