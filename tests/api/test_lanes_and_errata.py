"""`solve` offers no rewrite that its checker has to refuse, where lanes that are off or errata count."""

import re

import pytest
from kernel_text import as_function, as_kernel
from snippets import findings

import shadowfill
from shadowfill.flows.amdgpu import candidates

LOAD = "global_load_dword v1, v0, s[0:1] | v_add_u32 v0, 0x1000, v0"
COUNT = "s_add_i32 s2, s2, -1 | s_cmp_lg_u32 s2, 0 | s_waitcnt vmcnt(0)"
STORE = "global_store_dwordx2 v0, v[2:3], s[0:1]"


def loop(work, before="s_mov_b32 s2, 64", after=STORE):
    return f"{before} | top: | {LOAD} | {COUNT} | {work} | s_cbranch_scc1 top | {after}"


@pytest.fixture
def solved(tmp_path, monkeypatch):
    check, verdicts = candidates.check, []
    monkeypatch.setattr(candidates, "check", lambda *a, **k: verdicts.append(check(*a, **k)) or verdicts[-1])

    def solve(text, **options):
        (path := tmp_path / "k.s").write_text(text)
        result = shadowfill.solve(path, workers=1, time_limit=600, scheduler="ims", **options)
        assert verdicts and {verdict.verdict for verdict in verdicts} == {"ok"}
        return result

    return solve


def test_the_assigner_keeps_a_shifts_amount_out_of_the_last_vgpr(solved):
    shifting = "v_lshlrev_b64 v[4:5], v1, 1 | v_or_b32 v2, v2, v4 | v_or_b32 v3, v3, v5"
    result = solved(as_kernel(loop(shifting), vgprs=6))
    assert result.loops[0].cycles < result.loops[0].baseline_cycles / 2
    assert findings("gfx942", result.text) == []


@pytest.mark.parametrize(
    "work",
    [
        "v_add_u32 v4, 1, v1 | s_nop 1 | v_readlane_b32 s4, v4, 5 | s_nop 1 | v_add_u32 v2, s4, v2",
        "v_mfma_f32_4x4x1_16b_f32 v[4:7], v1, v1, 0 | s_nop 4 | v_add_u32 v2, v4, v2",
    ],
)
@pytest.mark.parametrize(
    ("wrap", "before"),
    [
        (as_function, "s_mov_b32 s2, 64"),
        (as_kernel, "s_and_saveexec_b64 s[6:7], s[8:9]"),
        (as_kernel, "v_writelane_b32 v4, s8, 5 | v_writelane_b32 v8, s8, 5"),
    ],
)
def test_registers_stay_where_their_lanes_that_are_off_count(solved, work, wrap, before):
    clear = " | ".join(f"v_mov_b32 v{number}, 0" for number in (1, *range(4, 16)))
    text = solved(wrap(loop(work, before, f"{STORE} | {clear}"))).text
    assert set(re.findall(r"v_readlane_b32 s\d+, (v\d+)|v_mfma\w+ (v\S+),", text)) <= {
        ("v4", ""),
        ("", "v[4:7]"),
    }


@pytest.mark.parametrize(("chip", "is_made"), [("gfx942", True), ("gfx950", False)])
def test_contraction_makes_no_broadcasting_fma_on_gfx950(solved, chip, is_made):
    work = "v_pk_mul_f32 v[4:5], v[6:7], v[0:1] op_sel:[0,1] | s_nop 0 | v_pk_add_f32 v[2:3], v[4:5], v[2:3]"
    text = solved(as_kernel(loop(work), chip), fp_contract="fast").text
    assert ("op_sel:[0,1,0]" in text) == is_made


def test_a_wait_for_raw_data_stays(solved):
    raw = ".quad 0x057f0002dc508000 | s_waitcnt vmcnt(0) | v_add_u32 v2, v5, v2"
    slow = "v_exp_f32 v3, v3 | s_nop 15 | s_nop 15 | v_add_f32 v3, v3, v3 | s_nop 15 | s_nop 15"
    text = solved(as_kernel(loop(f"{slow} | {raw} | s_nop 15 | s_nop 15"))).text
    assert re.search(r"\.quad.*\n(\s*s_nop.*\n)*\s*s_waitcnt vmcnt\(0\)", text)
