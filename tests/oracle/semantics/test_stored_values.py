"""Rewrites whose results are seen only through a store."""

import pytest
from verdicts import verified

STORE = " | global_store_dword v[8:9], v4, off"
SELECT = " | s_nop 1 | v_cndmask_b32_e32 v4, v5, v6, vcc" + STORE
SUBTRACT = "v_cvt_f32_f16_e32 v3, v2 | v_sub_f32_e32 v4, v1, v3" + STORE
SHORT, BYTE = "global_store_short v[8:9], {}, off", "ds_write_b8 v8, {}"
HIGH_HALF = "buffer_store_short_d16_hi v1, v8, s[0:3], 0 offen"


@pytest.mark.parametrize(
    ("before", "after", "verdict"),
    [
        ("v_cmp_eq_u32_e32 vcc, v1, v2" + SELECT, "v_cmp_eq_u32_e32 vcc, v2, v1" + SELECT, "ok"),
        ("v_cmp_lt_u32_e32 vcc, v1, v2" + SELECT, "v_cmp_lt_u32_e32 vcc, v2, v1" + SELECT, "wrong"),
        (SUBTRACT, "v_fma_mix_f32 v4, v2, -1.0, v1 op_sel_hi:[1,1,0]" + STORE, "ok"),
        ("v_and_b32_e32 v4, 0xffff, v1 | " + SHORT.format("v4"), SHORT.format("v1"), "ok"),
        ("v_and_b32_e32 v4, 0x7fff, v1 | " + SHORT.format("v4"), SHORT.format("v1"), "wrong"),
        ("v_bfe_i32 v4, v1, 0, 8 | " + BYTE.format("v4"), BYTE.format("v1"), "ok"),
        ("v_bfe_i32 v4, v1, 0, 7 | " + BYTE.format("v4"), BYTE.format("v1"), "wrong"),
        ("v_lshrrev_b32 v4, 16, v1 | buffer_store_short v4, v8, s[0:3], 0 offen", HIGH_HALF, "ok"),
        ("buffer_store_short v1, v8, s[0:3], 0 offen", HIGH_HALF, "wrong"),
        ("v_and_b32 v8, 0xffff, v8 | " + SHORT.format("v1"), SHORT.format("v1"), "wrong"),
    ],
)
def test_verdict(before, after, verdict):
    assert verified(before + " | s_endpgm", after + " | s_endpgm", mcpu="gfx950").verdict == verdict
