"""LDS accesses to different buffers may pass each other, and a read need not wait for a copy into another."""

import pytest
from kernel_text import as_kernel
from verdicts import verified

import shadowfill

ROTATIONS = {
    "three by a compare": "s_add_i32 s5, s4, 1 | s_cmp_lt_i32 s5, 3 | s_cselect_b32 s5, s5, 0",
    "two by xor": "s_xor_b32 s5, s4, 1",
    "two by the counter": "s_add_i32 s5, s9, 1 | s_and_b32 s5, s5, 1",
}
# Trip n reads buffer s4 and fills buffer s5. A buffer has 1,024 bytes.
LOOP = (
    "v_and_b32 v1, 63, v0 | v_lshlrev_b32 v1, 4, v1 | s_mov_b32 s4, 0 | s_mov_b32 s9, 0 | top: | "
    "{rotation} | s_lshl_b32 s6, s4, 10 | s_lshl_b32 s7, s5, 10 | v_add_u32 v2, s6, v1 | "
    "v_add_u32 v3, s7, v1 | s_add_u32 m0, s7, 768 | s_nop 0 | {body} | s_waitcnt vmcnt(0) lgkmcnt(0) | "
    "s_barrier | v_add_f32 v12, v4, v12 | s_mov_b32 s4, s5 | s_add_i32 s9, s9, 1 | s_cmp_lt_i32 s9, s8 | "
    "s_cbranch_scc1 top | global_store_dword v1, v12, s[0:1]"
)
COPY, READ = "buffer_load_dword v1, s[0:3], s9 offen lds", "ds_read_b128 v[4:7], v2"
WRITE = "ds_write_b128 v3, v[8:11]"
CHANGES = {
    "the wait goes": (f"{COPY} | s_waitcnt vmcnt(0) | {READ}", f"{COPY} | {READ}"),
    "the read goes first": (f"{COPY} | s_waitcnt vmcnt(0) | {READ}", f"{READ} | {COPY}"),
    "a write is passed": (f"{WRITE} | {READ}", f"{READ} | {WRITE}"),
}


def kernel(body, rotation="three by a compare", *edit):
    code = LOOP.format(rotation=ROTATIONS[rotation], body=body)
    assert not edit or edit[0] in code
    return as_kernel(code.replace(*edit) if edit else code)


def is_proved(change, *how):
    return verified(*(kernel(body, *how) for body in CHANGES[change])).verdict == "ok"


@pytest.mark.parametrize("rotation", ROTATIONS)
@pytest.mark.parametrize("change", CHANGES)
def test_rotating_buffers_are_told_apart(change, rotation):
    assert is_proved(change, rotation)


@pytest.mark.parametrize(
    "edit",
    [
        ("v1, 63, v0", "v1, 127, v0"),
        ("v[4:7], v2", "v[4:7], v2 offset:784"),
        ("s_mov_b32 s4, 0", "s_nop 0"),
        ("s5, s5, 0", "s5, s5, 2"),
        ("s_cmp_lt_i32 s5, 3", "s_cmp_lt_i32 s5, s10"),
        ("s_barrier", "s_nop 0"),
        ("v_and_b32 v1, 63, v0", "v_and_b32 v1, 63, v0 | s_nop 1 | v_mov_b32_dpp v1, v1 row_shr:1"),
        (
            "v_and_b32 v1, 63, v0",
            "s_and_saveexec_b64 s[10:11], vcc | v_and_b32 v1, 63, v0 | s_mov_b64 exec, s[10:11]",
        ),
    ],
)
@pytest.mark.parametrize("change", CHANGES)
def test_buffers_that_may_meet_are_not(change, edit):
    assert not is_proved(change, "three by a compare", *edit)


def test_a_copy_reaches_as_far_as_its_lanes():
    assert not is_proved("the wait goes", "two by xor", "s7, 768", "s7, 772")


def test_the_copy_is_still_complete_at_the_barrier():
    before = kernel(CHANGES["the wait goes"][0], "two by xor", "vmcnt(0) lgkmcnt(0)", "lgkmcnt(0)")
    assert verified(before, before.replace("s_waitcnt vmcnt(0)", "s_nop 0")).verdict == "wrong"


def test_solve_reads_while_the_copy_is_under_way(tmp_path):
    work = " | ".join(["s_waitcnt lgkmcnt(0)", *["v_fmac_f32 v13, v5, v6"] * 40])
    (path := tmp_path / "k.s").write_text(kernel(f"{CHANGES['the wait goes'][0]} | {work}"))
    free, bound = (
        shadowfill.solve(path, objective="wave", max_stages=1, time_limit=600, no_remove=kinds).loops[0]
        for kinds in ([], ["buffers"])
    )
    assert free.cycles <= bound.cycles - 40
    assert "LDS buffers" in " ".join(free.notes) and "LDS buffers" not in " ".join(bound.notes)
