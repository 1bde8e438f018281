import random
import re

import pytest

from shadowfill.ir.amdgpu.expressions import evaluate
from shadowfill.ir.amdgpu.syntax import parse_instruction
from shadowfill.ir.errors import InputError
from shadowfill.toolchain.assembler import printed_forms
from shadowfill.toolchain.programs import find, run

SYMBOLS = {"base": 8, "N": 3, "offset": 16, "acc.first": 32}


def meaning(instruction):
    operands = [(o.registers or o.constant or o.text, o.neg, o.abs, o.sext) for o in instruction.operands]
    return instruction.mnemonic, operands, instruction.modifiers


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ("V_ADD_F32_E32 v0,v1,v2", "v_add_f32_e32 v0, v1, v2"),
        ("v_add_f32 v0 v1 v2", "v_add_f32 v0, v1, v2"),
        ("v_add_f32 v[base], - v [ base + 1 ], | v[N] | clamp", "v_add_f32 v8, -v9, |v3| clamp"),
        ("v_add_f32 v0, neg(abs(v[N*2])), -|v1| mul : N - 1", "v_add_f32 v0, -|v6|, -|v1| mul:2"),
        ("v_add_f32 v0, -N, v1", "v_add_f32 v0, -3, v1"),
        ("s_mov_b32 s0, (base << 2) | N", "s_mov_b32 s0, 35"),
        ("s_mov_b32 s0, base -1", "s_mov_b32 s0, 7"),
        ("s_mov_b32 s[010], 010", "s_mov_b32 s8, 8"),
        ("s_mov_b64 [s2, s3], exec", "s_mov_b64 s[2:3], exec"),
        ("ds_read_b64 v[base+2:base+3], v0 offset:offset * 4", "ds_read_b64 v[10:11], v0 offset:64"),
        ("ds_read_b64 acc[acc.first:acc.first+1], v0, offset:0x10", "ds_read_b64 a[32:33], v0 offset:16"),
        (
            "v_pk_mov_b32 v[0:1], v[2:3], v[4:5] op_sel:[ N-2, 0 ]",
            "v_pk_mov_b32 v[0:1], v[2:3], v[4:5] op_sel:[1,0]",
        ),
        ("s_getreg_b32 s0, hwreg(HW_REG_MODE, N, 2)", "s_getreg_b32 s0, hwreg(HW_REG_MODE,3,2)"),
        ("s_waitcnt vmcnt( N + 1 )&lgkmcnt (0)", "s_waitcnt vmcnt(4) lgkmcnt(0)"),
    ],
)
def test_other_spellings_mean_the_same_and_their_text_needs_no_symbols(written, plain):
    instruction = parse_instruction(written, 1, SYMBOLS)
    assert meaning(instruction) == meaning(parse_instruction(plain))
    assert meaning(parse_instruction(instruction.text)) == meaning(instruction)
    ours, theirs = printed_forms([instruction.text, plain], "gfx942")
    assert ours == theirs is not None


def test_a_relocation_is_one_word():
    instruction = parse_instruction("s_add_u32 s2, s2, table@rel32@lo + 4")
    assert [operand.text for operand in instruction.operands] == ["s2", "s2", "table@rel32@lo+4"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("v_mov_b32 v256, 0", "outside v0 to v255"),
        ("v_mov_b32 v[base-9], 0", "outside v0 to v255"),
        ("v_mov_b64 v[3:2], 0", "outside v0 to v255"),
        ("v_mov_b32 v[later], 0", "set further up"),
        ("v_mov_b64 v[2:3, 0", "brackets"),
        ("v_mov_b32 v0,", "middle of its operands"),
        ("s_mov_b32 s0, " + "(" * 40 + "1" + ")" * 40, "limit of 32"),
        ("s_mov_b32 s0, 1" + "+1" * 40_000, "limit of 65,536"),
        ("{ v0 }", "not an instruction"),
    ],
    ids=lambda text: text[:24],
)
def test_bad_statements_are_refused_with_line_and_cause(text, cause):
    with pytest.raises(InputError, match=cause) as error:
        parse_instruction(text, 7, SYMBOLS)
    assert error.value.line == 7


def test_expressions_have_the_values_that_llvm_mc_gives():
    rng = random.Random(1)

    def expression(depth):
        if depth == 0:
            return rng.choice(["", "-", "~", "!"]) + rng.choice(["0", "3", "017", "0x1f", "0b101", "70"])
        operator = rng.choice(["+", "-", "*", "&", "|", "^", "==", "!=", "<", "<=", ">", ">=", "&&", "||"])
        tail = rng.choice(["", "", " / 3", " % 5", " << 2", " >> 1"])
        return (
            rng.choice(["{}", "({})"]).format(f"{expression(depth - 1)} {operator} {expression(depth - 1)}")
            + tail
        )

    texts = [expression(rng.randrange(4)) for _ in range(400)]
    source = "".join(f".quad {text}\n" for text in texts)
    output = run([find("llvm-mc"), "-triple=amdgcn-amd-amdhsa", "-mcpu=gfx942"], source).stdout
    assert [evaluate(text, {}) for text in texts] == [
        int(value) for value in re.findall(r"\.quad\s+(\S+)", output)
    ]


@pytest.mark.parametrize(
    "text", ["", "1 +", "1 / 0", "(1", "1 2", "unknown", "1.5", "-" * 5000 + "1"], ids=len
)
def test_what_is_not_a_constant_has_no_value(text):
    assert evaluate(text, SYMBOLS) is None


def test_a_word_that_is_a_flag_elsewhere_may_be_a_register_or_label():
    assert parse_instruction("v_accvgpr_read_b32 v1, a16").operands[1].registers == ("a16",)
    assert parse_instruction("s_branch high").operands[0].text == "high"
    image = parse_instruction("image_load a16, v0, s[0:7] dmask:1 a16")
    assert (image.operands[0].registers, image.modifiers) == (("a16",), {"dmask": 1, "a16": True})
