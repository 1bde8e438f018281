"""`solve` supplies the waits and wait states that its input lacks, and the checker passes the output."""

import re
from pathlib import Path

import pytest
from snippets import kernel_text

import shadowfill
from shadowfill.cli.summary import summary
from shadowfill.flows.kernel_cache import why_kept
from shadowfill.toolchain.hazard_judge import complaints

CASES = Path(__file__).parents[1] / "data" / "findings"
MFMA = "v_mfma_f32_16x16x16_f16 v[0:3], v[20:21], v[22:23], v[0:3]"
LOOP = "top: | s_add_i32 s0, s0, -1 | s_cmp_lg_u32 s0, 0 | s_cbranch_scc1 top"


def solved(folder, text, mcpu="gfx942", **options):
    given, out = folder / "k.s", folder / "out.s"
    given.write_bytes(text.replace(" | ", "\n").encode())
    assert shadowfill.analyze(given, mcpu=mcpu).exit_status == 1
    result = shadowfill.solve(given, out, mcpu=mcpu, scheduler="list", time_limit=600, **options)
    assert (result.exit_status, shadowfill.analyze(out, mcpu=mcpu).exit_status) == (0, 0)
    assert shadowfill.verify(given, out, mcpu=mcpu).verdict == "ok"
    return result


def test_an_mfma_in_inline_assembly(tmp_path):
    result = solved(tmp_path, (CASES / "inline_mfma.s").read_text(), "gfx950")
    assert [(one["line"], one["severity"]) for one in result.to_json()["supplied"]] == [(5, "error")]
    assert "`s_nop 7` was supplied before it" in "\n".join(summary(result, is_solved=True))
    assert why_kept(result.to_json(), result.exit_status, "unit") is None
    assert complaints(result.text, "gfx950") == []


@pytest.mark.parametrize(
    ("code", "cure"),
    [
        (f"{LOOP} | {MFMA} | v_add_f32 v9, v0, v0 | v_add_f32 v8, v1, v1", "s_nop 6"),
        (
            f"{LOOP} | ds_read_b32 v1, v0 | s_cbranch_vccz a | s_nop 0 | a: v_not_b32 v2, v1",
            "s_waitcnt lgkmcnt(0)",
        ),
        (f"{LOOP} | buffer_wbl2 sc1 | global_store_dword v0, v1, s[2:3] sc1", "s_waitcnt vmcnt(0)"),
        (f"{LOOP} | .long 0xd86c0000, 0x01000000 | .long 0x7e045701", "s_waitcnt lgkmcnt(0)"),
    ],
)
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_outside_loops_only_the_cure_is_added(code, cure, end, tmp_path):
    result = solved(tmp_path, f"{code} | s_endpgm | ".replace(" | ", end))
    assert re.findall(rf"(s_\w+ \S+) ; shadowfill: supplied{end}", result.text) == [cure]


def test_a_warning_that_the_cure_touches_is_cured_too(tmp_path):
    code = (
        "v_cmpx_gt_u32 vcc, 32, v9 | v_exp_f32 v5, v9 | v_not_b32 v6, v5 | global_load_dword v7, v9, s[2:3]"
    )
    assert solved(tmp_path, f"{code} | {LOOP} | s_endpgm").findings == ()


def test_results_name_the_lines_of_the_input(tmp_path):
    call = "top: | s_swappc_b64 s[30:31], s[4:5] | s_cbranch_scc1 top"
    mask = "v_cmp_lt_u32 vcc, 7, v9 | v_cndmask_b32 v8, v9, v9, vcc"
    result = solved(tmp_path, f"{MFMA} | v_not_b32 v9, v0 | {call} | {mask} | s_endpgm")
    assert "called on line 4 " in result.loops[0].reason
    assert [(one.line, re.findall(r"line \d+", one.message)) for one in result.findings] == [(7, ["line 6"])]


def test_a_kernel_without_any_padding(tmp_path):
    bare = re.sub(r"(?m)^\s*s_(nop|waitcnt)\b.*$", "", kernel_text("stencil5_dpp.gfx942"))
    assert {one.kind for one in solved(tmp_path, bare, max_stages=1).supplied} >= {"waitcnt"}


def test_code_that_may_not_move_keeps_its_error(tmp_path):
    code = f"s_getpc_b64 s[4:5] | {MFMA} | v_not_b32 v9, v0 | {LOOP} | s_setpc_b64 s[4:5]".replace(
        " | ", "\n"
    )
    (tmp_path / "k.s").write_text(code)
    result = shadowfill.solve(tmp_path / "k.s", mcpu="gfx942", scheduler="list")
    assert (result.exit_status, result.text, result.supplied) == (1, code, ())


def test_a_loop_that_is_rewritten_keeps_the_rules_of_warnings(tmp_path):
    given = CASES / "m0_then_lds_dma.s"
    result = shadowfill.solve(given, tmp_path / "out.s", scheduler="ims", objective="wave", time_limit=600)
    assert result.text != given.read_text()
    assert result.findings == shadowfill.analyze(tmp_path / "out.s").findings == ()
