from pathlib import Path

import pytest

from shadowfill.toolchain.hazard_judge import CannotJudge, complaints, new_complaints

SAFE = """
start:
    ds_read_b32 v4, v5
    v_mfma_f32_16x16x16_f16 v[0:3], v[6:7], v[8:9], v[0:3]
    s_nop 5
    s_waitcnt lgkmcnt(0)
    v_add_f32 v10, v0, v4
"""


@pytest.mark.parametrize(
    ("old", "new", "wanted"),
    [("s_nop 5", "s_nop 3", "s_nop 1"), ("lgkmcnt(0)", "lgkmcnt(1)", "s_waitcnt lgkmcnt(0)")],
)
def test_weakened_padding_is_a_new_complaint(old, new, wanted):
    (complaint,) = new_complaints(SAFE, SAFE.replace(old, new), "gfx942")
    assert complaint.startswith("start+")
    assert f"llc wants `{wanted}`" in complaint


def test_the_originals_complaint_is_not_new_after_renaming():
    faulty = SAFE.replace("s_nop 5", "s_nop 3")
    assert new_complaints(faulty, faulty.replace("v10", "v11"), "gfx942") == []


def test_tritons_raw_output_is_judged():
    raw = Path(__file__).parents[1] / "data" / "triton_raw" / "attn_fwd_d64.gfx942.s"
    assert complaints(raw.read_text(), "gfx942") == []


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no instructions"),
        ("v_frobnicate v0", "llvm-mc refuses"),
        ("s_nop 16", "four bits"),
        ("s_swappc_b64 s[30:31], s[4:5]", "a call"),
        ("s_nop 0\n.long 0", "raw data"),
    ],
)
def test_what_llc_cannot_judge_is_never_passed(text, cause):
    with pytest.raises(CannotJudge, match=cause):
        complaints(text, "gfx942")
