import random

import pytest

from shadowfill.benchmarks.split_space import SOURCES, decided_orders, overlaps, packed_forms
from shadowfill.heuristics.unpack import clobbers
from shadowfill.ir.amdgpu.syntax import parse_instruction
from shadowfill.oracle.semantics.lanes import is_safe_without_clobber
from shadowfill.oracle.splits import legal_orders
from shadowfill.targets.amdgpu.machine import load_machine

MACHINE = load_machine("gfx942")
BOTH = {"low_first", "high_first"}


@pytest.mark.parametrize(
    ("text", "orders"),
    [
        ("v_pk_mul_f32 v[0:1], v[0:1], v[2:3] clamp", BOTH),
        ("v_pk_mul_f32 v[0:1], v[0:1], v[2:3] op_sel_hi:[0,1]", {"high_first"}),
        ("v_pk_mul_f32 v[4:5], v[0:1], v[2:3] op_sel_hi:[0,1]", BOTH),
        ("v_pk_mul_f32 v[0:1], v[0:1], v[2:3] op_sel:[1,0]", {"low_first"}),
        ("v_pk_add_f32 v[0:1], v[0:1], v[2:3] op_sel:[1,0] op_sel_hi:[0,1]", set()),
        ("v_pk_add_f32 v[0:1], v[2:3], 0 op_sel_hi:[1,0] neg_lo:[0,1]", BOTH),
        ("v_pk_add_f32 v[0:1], v[2:3], 2.0", set()),
        ("v_pk_mul_f32 v[0:1], s[0:1], v[2:3]", BOTH),
        ("v_pk_fma_f32 v[4:5], v[8:9], s[6:7], s[6:7] op_sel:[0,0,1] op_sel_hi:[1,0,1]", set()),
        ("v_pk_mov_b32 v[0:1], v[2:3], v[4:5]", set()),
        ("v_add_f32 v0, v1, v2", set()),
    ],
)
def test_legal_orders(text, orders):
    assert legal_orders(MACHINE.decode(parse_instruction(text)), MACHINE) == orders


@pytest.mark.parametrize("high_first", [False, True])
@pytest.mark.parametrize("sources", [2, 3])
def test_an_order_is_legal_only_if_no_source_is_clobbered(sources, high_first):
    assert is_safe_without_clobber(sources, high_first=high_first)
    assert not is_safe_without_clobber(sources, high_first=high_first, guarded=sources - 1)


def test_overlaps_are_the_partitions_of_the_operands():
    assert [len(list(overlaps(sources))) for sources in (2, 3)] == [5, 15]


@pytest.mark.parametrize("opcode", SOURCES)
def test_llvms_rule_is_sound_and_misses_high_first(opcode):
    rng, missed = random.Random(opcode), 0
    for text in packed_forms(opcode, lambda count: [tuple(rng.choices((0, 1), k=count))]):
        packed = MACHINE.decode(parse_instruction(text))
        orders = decided_orders(packed, MACHINE)
        assert clobbers(packed) or "low_first" in orders, text
        # Only a sum of a register with itself, such as x - x, can survive being clobbered.
        if len(packed.read_set - {"mode", "exec_lo", "exec_hi"}) > 1 and rng.random() < 0.2:
            assert legal_orders(packed, MACHINE) == orders, text
        missed += orders == {"high_first"}
    assert missed
