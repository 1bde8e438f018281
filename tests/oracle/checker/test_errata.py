"""Instructions that no padding cures: AFTER may keep those of BEFORE, and add none."""

import pytest
from kernel_text import as_kernel
from snippets import findings
from verdicts import outcome

from shadowfill.targets.amdgpu.chip import CHIPS
from shadowfill.targets.amdgpu.machine import load_machine

HALVES = "v_fma_f32 v{0}, v0, v3, v{0} | v_fma_f32 v{1}, v1, v3, v{1}"
PACKED = "v_pk_fma_f32 v[{0}:{1}], v[0:1], v[2:3], v[{0}:{1}] op_sel:[0,1,0]"


def shift(amount):
    store = "global_store_dwordx2 v1, v[2:3], s[0:1]"
    return f"v_and_b32 {amount}, 31, v0 | v_lshlrev_b64 v[2:3], {amount}, v[2:3] | {store}"


@pytest.mark.parametrize("chip", CHIPS)
@pytest.mark.parametrize(
    ("amount", "vgprs", "expected"),
    [("v7", 8, "wrong hazard"), ("v7", 9, "ok"), ("v15", 16, "wrong hazard"), ("v255", 256, "wrong hazard")],
)
def test_a_shifts_amount_needs_the_next_vgpr_allocated(chip, amount, vgprs, expected):
    assert outcome(as_kernel(shift("v6"), chip, vgprs), as_kernel(shift(amount), chip, vgprs)) == expected


def test_a_smaller_allocation_can_bring_the_shift_erratum_about():
    assert outcome(as_kernel(shift("v7"), vgprs=16), as_kernel(shift("v7"), vgprs=8)) == "wrong hazard"


@pytest.mark.parametrize("opcode", ["v_cvt_scalef32_2xpk16_fp6_f32", "v_cvt_scalef32_2xpk16_bf6_f32"])
def test_a_conversion_of_several_passes_keeps_clear_of_its_sources(opcode):
    def converting(first):
        convert = f"{opcode} v[{first}:{first + 5}], v[0:15], v[16:31], 1.0"
        return as_kernel(f"{convert} | global_store_dword v40, v{first}, s[0:1]", "gfx950")

    assert outcome(converting(32), converting(10)) == "wrong hazard"
    assert outcome(converting(32), converting(42)) == outcome(converting(10), converting(32)) == "ok"


@pytest.mark.parametrize(("chip", "expected"), [("gfx942", "ok"), ("gfx950", "wrong hazard")])
def test_halves_are_not_merged_into_the_broadcasting_fma(chip, expected):
    assert outcome(HALVES.format(4, 5), PACKED.format(4, 5), mcpu=chip) == expected
    assert outcome(PACKED.format(4, 5), HALVES.format(4, 5), mcpu=chip) == "ok"
    assert len(findings(chip, PACKED.format(4, 5))) == (expected != "ok")


@pytest.mark.parametrize("shape", ["{}", "top: | {} | s_cbranch_scc1 top"])
def test_one_erratum_excuses_no_other(shape):
    before = shape.format(f"{PACKED.format(4, 5)} | {HALVES.format(6, 7)}")
    after = shape.format(f"{PACKED.format(4, 5)} | {PACKED.format(6, 7)}")
    assert outcome(before, after, mcpu="gfx950") == "wrong hazard"


def test_an_erratum_of_the_original_may_be_renamed_and_unrolled():
    def trip(low):
        result = f"v[{low}:{low + 1}]"
        fma = f"v_pk_fma_f32 {result}, v[0:1], v[2:3], v[4:5] op_sel:[0,1,0]"
        return f"{fma} | global_store_dwordx2 v0, {result}, s[0:1] | s_add_u32 s2, s2, -1"

    before = f"top: | {trip(6)} | s_cbranch_scc1 top"
    after = f"top: | {trip(8)} | s_cbranch_scc0 end | {trip(10)} | s_cbranch_scc1 top | end:"
    assert outcome(as_kernel(before, "gfx950"), as_kernel(after, "gfx950")) == "ok"


def test_a_target_file_switches_errata_off_and_adds_its_own(tmp_path):
    file = tmp_path / "mine.toml"
    own = '[errata.forms.mine]\nwhen = { opcode = "v_not_b32" }\n'
    file.write_text(f'version = 1\nbase = "gfx950"\n[errata]\nshift_amount = false\n{own}')
    assert load_machine(None, file).chip.errata.forms.keys() > {"mine", "packed_fma_broadcast"}
    before, after = (as_kernel(shift(amount), "gfx950", 8) for amount in ("v6", "v7"))
    assert outcome(before, after, target=file) == "ok"
    assert outcome("v_xor_b32 v0, -1, v1", "v_not_b32 v0, v1", mcpu="gfx950", target=file) == "wrong hazard"


SCALED = "v_mfma_scale_f32_32x32x64_f8f6f4 v[{0}:{1}], v[16:23], v[24:31], 0, v48, v49 | s_nop 15 | s_nop 3"


@pytest.mark.parametrize(
    ("code", "apart", "overlapping"),
    [
        ("s_load_dwordx2 s[{0}:{1}], s[4:5], 0 | s_waitcnt lgkmcnt(0) | v_mov_b32 v1, s{0}", (6, 7), (4, 5)),
        (f"{SCALED} | v_mov_b32 v1, v{{0}}", (32, 47), (16, 31)),
    ],
)
def test_a_doubtful_overlap_is_neither_reported_nor_brought_about(code, apart, overlapping):
    store = "global_store_dword v0, v1, s[0:1]"
    safe, doubtful = (as_kernel(f"{code.format(*at)} | {store}", "gfx950") for at in (apart, overlapping))
    assert findings("gfx950", doubtful) == []
    assert (outcome(safe, doubtful), outcome(doubtful, safe)) == ("unknown hazard", "ok")
