import random
import re

import pytest
from snippets import KERNELS, as_functions, findings, kernel_text

from shadowfill.ir.amdgpu.reader import read_program
from shadowfill.ir.errors import Finding
from shadowfill.oracle.lint import lint
from shadowfill.targets.amdgpu.machine import load_machine
from shadowfill.toolchain.hazard_judge import complaints

MFMA = "v_mfma_f32_32x32x8_f16 v[0:15], v[20:21], v[22:23], v[0:15]"
USE = "v_max_f32 v30, v1, v31"


def places(cpu, *lines):
    return [(found.kind, found.line) for found in findings(cpu, "\n".join(lines))]


@pytest.mark.parametrize("name", sorted(path.stem for path in KERNELS.glob("*.s")))
def test_compiled_kernels_raise_no_false_alarm(name):
    # LLVM 22 counts global_load_lds on lgkmcnt, so two of this kernel's waits are one too weak.
    expected = [("waitcnt", 182), ("waitcnt", 186)] if name == "mfma_lds_hints.gfx950" else []
    assert places(name.rpartition(".")[2], kernel_text(name)) == expected


def test_messages_name_both_instructions_and_the_cure():
    message = "v_max_f32 reads v1 after 9 wait states; v_mfma_f32_32x32x8_f16 on line 1 needs 11"
    assert findings("gfx942", f"{MFMA}\ns_nop 8\n{USE}") == [
        Finding("hazard", 3, message, "add `s_nop 1` before it", rule="xdl_result_read")
    ]
    message = "v_max_f32 reads v1 while ds_read_b32 on line 1 may still be loading it"
    assert findings("gfx942", f"ds_read_b32 v1, v0\nds_write_b32 v0, v2\n{USE}") == [
        Finding("waitcnt", 3, message, "add `s_waitcnt lgkmcnt(1)` before it", rule="missing_wait")
    ]


def test_wait_states_count_round_the_back_edge_and_on_the_shortest_path():
    assert places("gfx942", "top:", USE, "s_nop 1", MFMA, "s_nop 8", "s_cbranch_scc1 top") == [("hazard", 2)]
    assert places("gfx942", "top:", USE, "s_nop 1", MFMA, "s_nop 9", "s_cbranch_scc1 top") == []
    assert places("gfx942", MFMA, "s_cbranch_scc1 join", "s_nop 15", "join:", USE) == [("hazard", 5)]
    assert places("gfx942", MFMA, "s_branch end", "other:", USE, "end:", "s_endpgm") == []


def test_a_comment_is_no_wait_state():
    assert places("gfx942", MFMA, "s_nop 9", "; sched_barrier mask(0x00000000)", USE) == [("hazard", 4)]


def test_a_dgemm_bridges_a_hazard_on_gfx90a():
    write, store = "v_mov_b32 v1, 0", "global_store_dword v[2:3], v1, off"
    dgemm = "v_mfma_f64_4x4x4f64 v[10:11], v[12:13], v[14:15], v[10:11]"
    assert places("gfx90a", write, dgemm, store) == [("hazard", 3)]
    assert places("gfx90a", write, "s_mov_b32 s0, 0", store) == []
    assert places("gfx90a", write, dgemm, "s_nop 0", store) == []


def test_soft_clauses_matter_unless_xnack_is_off():
    run = ["global_load_dword v0, v[2:3], off", "global_load_dword v2, v[4:5], off"]
    assert places("gfx942", *run) == [("hazard", 2)]
    assert places("gfx942", '.amdgcn_target "amdgcn-amd-amdhsa--gfx942:xnack-"', *run) == []


def test_a_shift_amount_needs_the_next_vgpr():
    shift = "v_lshlrev_b64 v[0:1], v7, v[2:3]"
    assert places("gfx90a", shift) == places("gfx942", shift) == [("hazard", 1)]
    assert places("gfx90a", shift, "v_mov_b32 v8, 0") == []


def test_waits_hold_on_every_path_and_round_the_back_edge():
    load, other = "global_load_dword v1, v[2:3], off", "global_load_dword v4, v[2:3], off"
    skipping = [load, "s_cbranch_scc1 join", other, "join:"]
    assert places("gfx942", *skipping, "s_waitcnt vmcnt(1)", USE) == [("waitcnt", 6)]
    assert places("gfx942", *skipping, "s_waitcnt vmcnt(0)", USE) == []
    assert places("gfx942", "top:", USE, load, "s_cbranch_scc1 top") == [("waitcnt", 2)]


@pytest.mark.parametrize("unordered", ["s_load_dword s0, s[2:3], 0", "flat_store_dword v[2:3], v4"])
def test_only_a_wait_for_0_counts_beside_an_unordered_op(unordered):
    loads = [unordered, "ds_read_b32 v1, v0", "ds_read_b32 v5, v0"]
    assert places("gfx942", *loads, "s_waitcnt lgkmcnt(1)", USE) == [("waitcnt", 5)]
    assert places("gfx942", *loads, "s_waitcnt lgkmcnt(0)", USE) == []


def test_a_callee_drains_the_counters():
    assert places("gfx942", "ds_read_b32 v1, v0", "s_swappc_b64 s[30:31], s[4:5]", USE) == []


def test_unknown_and_unencodable_instructions():
    lines = "v_frobnicate_b32 v0, v1", "v_fma_f32 v0, s1, s2, v3", "v_mad_f32 v0, v1, v2, v3"
    assert places("gfx942", *lines) == [("unknown_opcode", 1), ("encoding", 2), ("encoding", 3)]


@pytest.mark.parametrize(("field", "noun"), [("next_free_vgpr", "VGPRs"), ("next_free_sgpr", "SGPRs")])
def test_registers_past_the_descriptor(field, noun):
    text = re.sub(rf"(\.amdhsa_{field}) \d+", r"\1 8", kernel_text("mfma_pk_mix.gfx942"))
    found = findings("gfx942", text)
    assert found
    assert all(each.kind == "encoding" and each.message.endswith(f"given 8 {noun}") for each in found)


def mended(cpu, text):
    """The text with the lint's hints followed."""
    lines = text.splitlines()
    for found in reversed(findings(cpu, text)):
        lines[found.line - 1 : found.line - 1] = re.findall(r"`(.*?)`", found.hint)
    return "\n".join(lines) + "\n"


@pytest.mark.parametrize("name", ["attn_fwd_d64.gfx942", "stencil5_dpp.gfx942"])
def test_hints_put_back_enough_padding_for_llc(name):
    bare = re.sub(r"(?m)^\s*s_(nop|waitcnt)\b.*$", "", kernel_text(name))
    assert complaints(bare, "gfx942")
    assert complaints(mended("gfx942", bare), "gfx942") == []
    assert findings("gfx942", mended("gfx942", bare)) == []


def random_line(rng):
    v, w, s = rng.randrange(6), rng.randrange(6), rng.randrange(3)
    return rng.choice(
        [
            *[f"global_load_dword v{v}, v[8:9], off", f"ds_read_b32 v{v}, v{w}"] * 2,
            f"global_store_dword v[8:9], v{v}, off",
            f"ds_write_b32 v8, v{v}",
            f"s_load_dword s{s}, s[8:9], 0",
            f"flat_load_dword v{v}, v[8:9]",
            f"v_add_f32 v{v}, s{s}, v{w}",
            f"v_exp_f32 v{v}, v{w}",
            f"v_readfirstlane_b32 s{s}, v{v}",
            "v_mfma_f32_16x16x16_f16 v[0:3], v[4:5], v[10:11], v[0:3]",
        ]
    )


def mutant(rng, number):
    """Random code, padded by the lint's hints, in which one wait or nop may then be weakened."""
    lines = [random_line(rng) for _ in range(8)]
    lines.insert(rng.randrange(9), f".L{number}:")
    lines.insert(rng.randrange(lines.index(f".L{number}:") + 1), f"s_cbranch_scc1 .L{number}")
    lines = mended("gfx942", "\n".join([*lines, "s_endpgm"])).splitlines()[:-1]
    padding = [index for index, line in enumerate(lines) if line.startswith(("s_nop", "s_waitcnt"))]
    if padding and rng.random() < 0.7:
        index = rng.choice(padding)
        step = -1 if "nop" in lines[index] else 1
        lines[index] = re.sub(r"\d+", lambda count: str(int(count[0]) + step), lines[index])
    return [line for line in lines if line != "s_nop -1"]


def test_verdicts_on_mutants_are_llcs():
    rng = random.Random(1)
    bodies = [mutant(rng, number) for number in range(400)]
    text = as_functions(bodies)
    program = read_program(text)
    ours = {each.name for each in program.functions if lint(load_machine("gfx942"), program, each)}
    llcs = {complaint.at.function for complaint in complaints(text, "gfx942")}
    assert 100 < len(llcs) < 300
    assert ["; ".join(bodies[int(name[1:])]) for name in sorted(llcs - ours)] == []
    # While a flat access is outstanding, llc accepts a count above 0 that it would never write.
    stricter = ["; ".join(bodies[int(name[1:])]) for name in sorted(ours - llcs)]
    assert [body for body in stricter if "flat_" not in body] == []
