from dataclasses import replace
from random import Random

import pytest
from contractions import loop_of, random_loop, relaxed_loop
from snippets import decoded

from shadowfill.flows.amdgpu.bounding import relax
from shadowfill.flows.options import Options
from shadowfill.ir.amdgpu.reader import read_program
from shadowfill.ir.budget import Budget
from shadowfill.oracle.checker import Rules, check
from shadowfill.oracle.splits import legal_orders
from shadowfill.solver.search import search
from shadowfill.targets.amdgpu.lowering.contracted import contracted
from shadowfill.targets.amdgpu.machine import load_machine
from shadowfill.targets.amdgpu.multiply_add import Permission, multiply_add
from shadowfill.toolchain.assembler import printed_forms

FAST = Options(mcpu="gfx942", fp_contract="fast")


def fused(code, cpu="gfx942", **permission):
    machine = load_machine(cpu)
    found = multiply_add(
        *decoded(machine, *code.split("; ")), machine, Permission(**{"fast": True, **permission})
    )
    return found and found.effects.instruction.text


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("v_mul_f32 v0, v1, v2; v_add_f32 v0, v3, v0", "v_fma_f32 v0, v1, v2, v3"),
        ("v_mul_f32 v0, v1, v2; v_sub_f32 v0, v0, v3", "v_fma_f32 v0, v1, v2, -v3"),
        ("v_mul_f32 v0, |v1|, v2; v_subrev_f32 v0, v0, v3 clamp", "v_fma_f32 v0, -|v1|, v2, v3 clamp"),
        ("v_mul_f32 v0, 0x3fb8aa3b, v2; v_sub_f32 v0, v3, v0", "v_fmamk_f32 v0, v2, 0xbfb8aa3b, v3"),
        ("v_mul_f32 v0, v1, v2; v_add_f32 v0, 0x3fb8aa3b, v0", "v_fmaak_f32 v0, v1, v2, 0x3fb8aa3b"),
        ("v_mul_f16 v0, 2.0, v2; v_sub_f16 v0, v3, v0", "v_fma_legacy_f16 v0, -2.0, v2, v3"),
        (
            "v_mul_f64 v[0:1], s[0:1], v[2:3]; v_add_f64 v[0:1], -v[0:1], s[0:1]",
            "v_fma_f64 v[0:1], -s[0:1], v[2:3], s[0:1]",
        ),
        (
            "v_pk_mul_f16 v0, v1, v2 op_sel_hi:[1,0]; v_pk_add_f16 v0, v3, v0 op_sel:[0,1] neg_hi:[0,1]",
            "v_pk_fma_f16 v0, v1, v2, v3 op_sel:[1,0,0] op_sel_hi:[1,0,1] neg_hi:[1,0,0]",
        ),
        ("v_mul_f32 v0, s0, v2; v_add_f32 v0, s1, v0", None),
        ("v_mul_f32 v0, v1, v2 clamp; v_add_f32 v0, v3, v0", None),
        ("v_mul_f32 v0, v1, v2 mul:2; v_add_f32 v0, v3, v0", None),
        ("v_mul_f32 v0, v1, v2; v_add_f32 v0, v0, v0", None),
        ("v_mul_f32 v0, v1, v2; v_add_f32_dpp v0, v0, v3 row_shr:1", None),
        ("v_mul_f16 v0, v1, v2; v_add_f32 v0, v3, v0", None),
        ("v_pk_mul_f32 v[0:1], v[2:3], 2.0; v_pk_add_f32 v[0:1], v[0:1], v[4:5]", None),
    ],
)
def test_a_multiply_and_an_add_as_one_instruction(code, expected):
    assert fused(code) == expected
    assert expected is None or printed_forms([expected], "gfx942") != [None]


def test_what_the_chip_and_the_mode_allow():
    literal = "v_mul_f32 v0, 0x3fb8aa3b, v2; v_add_f32 {}, v3, v0"
    assert fused(literal.format("v3"), "gfx90a") == "v_fmac_f32 v3, 0x3fb8aa3b, v2"
    assert fused(literal.format("v4"), "gfx90a") is None
    code = "v_mul_f32 v0, v1, v2; v_sub_f32 v0, v3, v0"
    assert fused(code, "gfx90a", fast=False) is None
    assert fused(code, "gfx90a", fast=False, flushed=frozenset({32})) == "v_mad_f32 v0, -v1, v2, v3"
    assert fused(code, "gfx942", fast=False, flushed=frozenset({32})) is None
    assert fused(code, directed=True) is None


def with_all_pairs(text, options=FAST):
    _, registers, relaxed = relaxed_loop(text, options)
    sizes = {} if options.keep_registers else registers.sizes
    site = contracted(relaxed.offer, relaxed.offer.pairs, sizes, legal_orders)
    return [effects.instruction.text for effects in site.code[:-2]]


def test_a_multiply_add_rises_above_what_overwrites_its_factor():
    text = loop_of("v_mul_f32 v4, v0, v1", "v_mov_b32 v0, v2", "v_add_f32 v2, v4, v3", "v_mov_b32 v3, v0")
    assert with_all_pairs(text)[0] == "v_mul_f32 v4, v0, v1"  # it would overwrite v2 too early
    text = loop_of("v_mul_f32 v4, v0, v1", "v_mov_b32 v0, v3", "v_add_f32 v2, v4, v2")
    assert with_all_pairs(text) == ["v_fma_f32 v2, v0, v1, v2", "v_mov_b32 v0, v3"]


def test_a_factor_that_the_addend_overwrites_needs_another_register():
    body = ["v_mov_b32 v5, v0", "v_mul_f32 v4, v5, v1", "v_mov_b32 v5, v3", "v_add_f32 v2, v4, v5"]
    assert with_all_pairs(loop_of(*body)) == [body[0], "v_mov_b32 v6, v3", "v_fma_f32 v2, v5, v1, v6"]
    assert with_all_pairs(loop_of(*body), replace(FAST, keep_registers=True)) == body


@pytest.mark.parametrize(
    "between", ["s_setprio 1", "s_mov_b64 exec, s[0:1]", "s_setreg_b32 hwreg(1, 0, 2), s0"]
)
def test_nothing_is_contracted_across_a_fence(between):
    text = loop_of("v_mul_f32 v4, v0, v1", between, "v_add_f32 v2, v4, v2")
    assert not relaxed_loop(text, FAST)[2].offer.pairs


def test_a_product_stays_if_some_lanes_may_keep_it():
    narrowed = ["s_and_saveexec_b64 s[0:1], vcc", "v_mov_b32 v0, 0", "s_mov_b64 exec, s[0:1]"]
    code = with_all_pairs(loop_of("v_mul_f32 v0, v4, v5", "v_add_f32 v2, v0, v2", *narrowed))
    assert code[:2] == ["v_mul_f32 v0, v4, v5", "v_fma_f32 v2, v4, v5, v2"]


def some_contractions(seed, options):
    """The loop, its relaxation, and the block under some choices of at most one product for each add."""
    text, rng = random_loop(seed), Random(seed)
    region, registers, relaxed = relaxed_loop(text, options)
    pairs = list(relaxed.offer.pairs)
    picks = [
        {user: (product, user) for product, user in rng.sample(pairs, len(pairs))}.values() for _ in range(2)
    ]
    picks.append([pair for pair in picks[0] if rng.random() < 0.6])
    sizes = {} if options.keep_registers else registers.sizes
    sites = (contracted(relaxed.offer, each, sizes, legal_orders) for each in picks)
    return (
        region,
        registers,
        relaxed,
        list({tuple(e.instruction.text for e in s.code): s for s in sites}.values()),
    )


def faults_of(seed, options):
    """With wait states to spare, so that only the values are judged."""
    region, _, _, sites = some_contractions(seed, options)

    def padded(site):
        lines = region.program.text.splitlines()
        start = lines.index(".L1:") + 1
        body = [f"s_nop 15\n{effects.instruction.text}" for effects in site.code]
        end = start + len(region.site.code)
        return read_program("\n".join([*lines[:start], *body, "s_nop 15", *lines[end:], ""]))

    rules = Rules(fp_contract="fast")
    for site in sites:
        if site is not region.site:
            assert None not in printed_forms([each.instruction.text for each in site.code[:-1]], options.mcpu)
            yield check(padded(region.site), padded(site), region.machine, rules, Budget.of(60)).findings


def test_the_checker_and_the_assembler_accept_random_contractions():
    found = [
        faults
        for seed in range(30)
        for faults in faults_of(seed, replace(FAST, keep_registers=seed % 3 == 0))
    ]
    assert len(found) > 15
    assert not any(found)


def optima(seed, options):
    """Of the relaxation, and of the block under each choice."""
    _, registers, relaxed, sites = some_contractions(seed, options)
    problems = [
        relaxed.problem,
        *(relax(site, registers, replace(options, fp_contract="off")).problem for site in sites),
    ]
    return [search(problem, Budget.of(60), polish=False).bound.cycles for problem in problems]


@pytest.mark.parametrize("seed", range(10))
def test_no_choice_beats_the_relaxation(seed):
    bound, *reached = optima(seed, replace(FAST, max_stages=1 + seed % 2, keep_registers=seed % 3 == 0))
    assert bound <= min(reached)
