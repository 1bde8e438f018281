"""A rewrite leaves each wave the registers that its code, its callees and its launch need."""

import re

import pytest
from snippets import findings
from surroundings import CASES, case, edited, gains, granted, listing, solved
from verdicts import outcome, verified

from shadowfill.ir.errors import InputError
from shadowfill.toolchain.assembler import read_assembly
from shadowfill.toolchain.programs import find, run

LOOP = case("symbolic_count")
CALL = (
    "s_getpc_b64 s[4:5] | s_add_u32 s4, s4, f@rel32@lo+4 | s_addc_u32 s5, s5, f@rel32@hi+12 | "
    "s_swappc_b64 s[30:31], s[4:5]"
)


def fields(text):
    return read_assembly(text, "k.s").functions[-1].descriptor


def highest(text, file):
    return max(
        int(last or only)
        for only, last in re.findall(rf"\b{file}(?:(\d+)|\[\d+:(\d+)\])", "\n".join(listing(text).values()))
    )


@pytest.mark.parametrize("name", ["callee_agprs", "vgpr_is_agpr"])
def test_a_moved_offset_that_changes_the_meaning_is_refused(name):
    assert verified(case(name), case(f"{name}.wrong")).verdict == "wrong"


def test_a_callee_keeps_its_agprs():
    text = case("callee_agprs")
    vgprs, agprs, _ = granted(solved(text).text)
    assert gains(text)
    assert vgprs >= 24 and agprs >= 32


@pytest.mark.parametrize(
    "unseen",
    [CALL, ".quad 0x18000080d3d94007 | s_waitcnt 0 | s_nop 15 | s_nop 15"],
    ids=["external", "raw words"],
)
def test_code_that_is_not_seen_keeps_its_registers(unseen):
    text = edited(LOOP, "k:", f"k: | {unseen}", "vgpr 6", "vgpr 16", "sgpr 3", "sgpr 40")
    assert gains(text)
    assert granted(solved(text).text)[1] >= 8
    for old, new in [("offset 8", "offset 12"), ("vgpr 16", "vgpr 8"), ("sgpr 40", "sgpr 32")]:
        assert outcome(text, edited(text, old, new)) == "unknown encoding"
    assert outcome(text, edited(text, "offset 8", "offset 12", "vgpr 16", "vgpr 20")) == "ok"


@pytest.mark.parametrize("cpu", ["gfx90a", "gfx942"])
def test_what_clang_makes_of_direct_indirect_and_external_calls(cpu):
    command = ["-x", "hip", f"--offload-arch={cpu}", "--offload-device-only", "-nogpulib", "-nogpuinc", "-O2"]
    text = run([find("clang"), *command, "-S", str(CASES / "calls.hip"), "-o", "-"]).stdout
    result = solved(text)
    assert sum(loop.cycles < loop.baseline_cycles for loop in result.loops) >= 3
    for before, after in zip(
        *(read_assembly(one, "k.s").functions for one in (text, result.text)), strict=True
    ):
        if before.descriptor:
            old, new = granted(text, before.name), granted(result.text, before.name)
            assert new[0] >= old[0] and new[1] >= 32 and new[2] >= old[2]
            assert (before.descriptor["accum_offset"], after.descriptor["accum_offset"]) == (old[0], new[0])


@pytest.mark.parametrize("spare", ["v9", "a0"])
def test_a_function_takes_no_register_that_its_callers_have_not_counted(spare):
    move = "v_accvgpr_write_b32 a0, v1" if spare == "a0" else "v_mov_b32 v9, v1"
    before = "f: | s_cbranch_scc1 end | s_setpc_b64 s[30:31] | end: | s_endpgm"
    assert outcome(before, before.replace("end:", f"end: | {move}")) == "unknown encoding"


def test_a_function_keeps_the_registers_that_its_caller_may_hold():
    text = edited(LOOP[: LOOP.index("\t.rodata")], "s_endpgm", "s_setpc_b64 s[30:31]")
    result = solved(text).text
    assert (highest(result, "v"), highest(result, "s")) == (5, 31)
    assert outcome(text, edited(text, "s_setpc", "s_mov_b32 s20, 0 | s_setpc")) == "wrong value"


@pytest.mark.parametrize("name", ["vgpr_is_agpr", "vgpr_past_offset"])
def test_vgprs_past_the_offset_are_no_fault_and_keep_their_gain(name):
    assert not solved(case(name)).findings
    (loop,) = solved(case(name)).loops
    assert 2 * loop.cycles < loop.baseline_cycles


def test_the_offset_stays_where_two_names_share_a_register():
    result = solved(case("vgpr_is_agpr")).text
    offset, agprs, _ = granted(result)
    assert offset == 8 and highest(result, "v") < offset + agprs


def aliased(code):
    text = case("vgpr_is_agpr", "vgpr 16", "vgpr 280")
    return text[: text.index("again:")] + code.replace(" | ", "\n") + "\n" + text[text.index("  s_endpgm") :]


@pytest.mark.parametrize(
    ("code", "kind"),
    [
        ("ds_read_b32 a1, v0 | v_mov_b32 v2, v9", "waitcnt"),
        ("v_mfma_f32_16x16x16_f16 a[0:3], v[4:5], v[6:7], 0 | v_mov_b32 v2, v9", "hazard"),
        ("v_mov_b32 v9, 0 | v_accvgpr_write_b32 a255, 0 | v_accvgpr_read_b32 v2, a255", None),
    ],
)
def test_waits_and_wait_states_follow_both_names(code, kind):
    assert [finding.kind for finding in findings("gfx942", aliased(code))] == [kind] * bool(kind)


def test_dependences_follow_both_names():
    write, read, store = "v_mov_b32 v9, 7", "v_accvgpr_read_b32 v2, a1", "global_store_dword v1, v2, s[4:5]"
    before = aliased(f"{write} | {read} | {store}")
    assert outcome(before, aliased(f"{read} | {write} | {store}")) == "wrong value"
    assert outcome(before, aliased(f"v_mov_b32 v2, 7 | {store}")) == "ok"
    assert outcome(before, edited(before, "offset 8", "offset 12")) == "wrong value"


@pytest.mark.parametrize(
    "edits",
    [
        ("vgpr 6", "vgpr NV", "\t.text", ".set NV, 6 | .text"),
        ("vgpr 6", "vgpr .amdgcn.next_free_vgpr", "sgpr 3", "sgpr .amdgcn.next_free_sgpr"),
        (
            "vgpr 6",
            "vgpr totalnumvgprs(0, n)",
            "offset 8",
            "offset alignto(n, 4)",
            ".end_amdhsa_kernel",
            ".end_amdhsa_kernel | n = max(m, 1) | m = 6",
        ),
    ],
    ids=["symbol", "running count", "set further down"],
)
def test_counts_that_are_expressions_are_raised_too(edits):
    text = edited(LOOP, *edits)
    assert gains(text)
    assert listing(solved(text).text) == listing(solved(LOOP).text)
    assert granted(solved(text).text) == granted(solved(LOOP).text)


def test_a_running_count_does_not_raise_the_next_kernel():
    first = edited(LOOP, "vgpr 6", "vgpr .amdgcn.next_free_vgpr")
    second = re.sub(r"\bk\b", "next", first[first.index("\t.text") :])
    text = first + second[: second.index("\ts_load")] + second[second.index("\ts_endpgm") :]
    assert gains(text)
    assert granted(solved(text).text, "next") == granted(text, "next")


def test_sgprs_stay_within_what_eight_waves_leave():
    result = solved(case("sgpr_occupancy"))
    assert result.loops[0].limits["sgpr"] == 74
    assert fields(result.text)["next_free_sgpr"] <= 74


LAUNCHES = {
    "the largest workgroup": ((), 128),
    "a smaller one": (("workgroup_size: 1024", "workgroup_size: 512"), 256),
    "a required one": (("    .sgpr_count", "    .reqd_workgroup_size: [64, 4, 3]\n    .sgpr_count"), 168),
}


@pytest.mark.parametrize("launch", [*LAUNCHES, "no metadata"])
def test_the_workgroup_can_still_be_launched(launch):
    edits, most = LAUNCHES.get(launch, ((), 128))
    text = case("no_room_to_launch", *edits) if launch in LAUNCHES else edited(LOOP, "vgpr 6", "vgpr 8")
    count = f"next_free_vgpr {fields(text)['next_free_vgpr']}"
    assert outcome(text, edited(text, count, f"next_free_vgpr {most}")) == "ok"
    assert outcome(text, edited(text, count, f"next_free_vgpr {most + 1}")) == "wrong encoding"
    with pytest.raises(InputError, match=f"needs {512 // most} waves"):
        solved(text, occupancy=512 // most - 1)


def test_a_limit_does_not_outgrow_the_workgroup():
    assert solved(LOOP, limits=(("vector", 512),)).loops[0].limits["vector"] == 128


def test_a_count_without_a_value_stays_as_it_is():
    text = edited(LOOP, "vgpr 6", "vgpr 6 + .Lloop - .Lloop")
    assert highest(solved(text).text, "v") == 5
    assert verified(text, edited(text, "vgpr 6", "vgpr 5")).verdict == "unknown"
