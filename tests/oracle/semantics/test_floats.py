"""The soft floats against exact rational arithmetic, LLVM's constant folder and Z3's theory."""

import random
import re
from bisect import bisect_left
from fractions import Fraction

import pytest
import z3

from shadowfill.oracle.semantics import floats
from shadowfill.oracle.semantics.arithmetic import Flags
from shadowfill.oracle.semantics.floats import FORMATS, IEEE
from shadowfill.oracle.semantics.samples import edge_values
from shadowfill.oracle.semantics.smt import express
from shadowfill.oracle.semantics.terms import compute, make, symbol
from shadowfill.oracle.semantics.z3_context import context
from shadowfill.toolchain import programs

OPERATIONS = {"fadd": (floats.add, 2), "fmul": (floats.multiply, 2), "fma": (floats.multiply_add, 3)}


def draw(rng, form):
    near_one = form.one - rng.getrandbits(form.fraction + 2) | rng.choice((0, form.sign))
    return rng.choice((rng.choice(edge_values(form)), near_one, near_one, rng.getrandbits(form.bits)))


def rounded(form, exact, control):
    """By searching the format's numbers for the two neighbours of a number that is not zero."""

    def value(pattern):
        return (
            Fraction(form.decode(pattern))
            if pattern < form.infinity
            else 2 * value(pattern - 1) - value(pattern - 2)
        )

    size = abs(exact)
    above = bisect_left(range(form.infinity), size, key=value)
    below = above if above < form.infinity and value(above) == size else above - 1
    if control & 3 == floats.NEAREST:
        pattern = min((below, above), key=lambda each: (abs(value(each) - size), each % 2))
    else:
        pattern = above if control & 3 == (floats.UPWARD if exact > 0 else floats.DOWNWARD) else below
    if pattern == form.infinity and control & floats.SATURATE:
        pattern -= 1
    if pattern < form.smallest_normal and not control & floats.KEEP_RESULT:
        pattern = 0
    return pattern | (form.sign if exact < 0 else 0)


@pytest.mark.parametrize("bits", FORMATS)
@pytest.mark.parametrize("name", OPERATIONS)
def test_finite_results_are_the_rounded_exact_ones(name, bits):
    form, rng, (operation, arity), checked = FORMATS[bits], random.Random(bits), OPERATIONS[name], 0
    for _ in range(600):
        patterns, control = [draw(rng, form) for _ in range(arity)], rng.randrange(32)
        if any(pattern & form.infinity == form.infinity for pattern in patterns):
            continue
        keeps = control & floats.KEEP_INPUTS
        x, y, *z = (Fraction(form.decode(each)) if keeps or each & form.infinity else 0 for each in patterns)
        if exact := (x + y if name == "fadd" else x * y + sum(z)):
            assert operation(form, *patterns, control) == rounded(form, exact, control), (patterns, control)
            checked += 1
    assert checked > 400


@pytest.mark.parametrize(("bits", "kind"), [(16, "half"), (32, "float"), (64, "double")])
def test_results_are_those_of_llvms_constant_folder(bits, kind):
    form, rng, functions, expected = FORMATS[bits], random.Random(bits), [], []
    for index in range(900):
        name = rng.choice(list(OPERATIONS))
        operation, arity = OPERATIONS[name]
        patterns = [rng.choice(edge_values(form)) if index % 2 else draw(rng, form) for _ in range(arity)]
        x, y, *z = (f"bitcast (i{bits} {pattern} to {kind})" for pattern in patterns)
        call = (
            f"call {kind} @llvm.fma({kind} {x}, {kind} {y}, {kind} {z[0]})"
            if z
            else f"{name} {kind} {x}, {y}"
        )
        body = f"%r = {call}\n%b = bitcast {kind} %r to i{bits}\nret i{bits} %b"
        functions.append(
            f"define i{bits} @f{index}() {{\n{body}\n}}\n".replace("llvm.fma", f"llvm.fma.f{bits}")
        )
        expected.append(operation(form, *patterns, IEEE))
    folded = programs.run([programs.find("opt"), "-S", "-passes=instsimplify"], "".join(functions)).stdout
    patterns = [int(number) % 2**bits for number in re.findall(r"ret i\d+ (-?\d+)", folded)]
    assert [form.nan if form.is_nan(each) else each for each in patterns] == expected


def test_z3_and_the_concrete_run_agree_on_every_op():
    rng, control = random.Random(1), symbol("control", 5)
    terms = [make(op, (symbol("x"), symbol("y")), 32) for op in ("and", "or", "xor", "add", "sub", "mul")]
    terms += [make(op, (symbol("x"), symbol("y")), 32) for op in ("umin", "umax", "shl", "lshr", "ashr")]
    terms += [make("concat", (symbol("x", 16), symbol("y")), 48), make("extract", (symbol("x"),), 7, 9)]
    terms += [make("select", (symbol("bit", 1), symbol("x"), symbol("y")), 32)]
    terms += [make(op, (symbol("x"), symbol("y")), 1) for op in ("eq", "ult", "slt")]
    for bits in FORMATS:
        x, y, z = (symbol(name, bits) for name in "xyz")
        terms += [
            make("fneg", (x,), bits),
            make("fabs", (x,), bits),
            make("fflush", (x, symbol("bit", 1)), bits),
            make("fquiet", (x,), bits),
            make("tofloat", (symbol("x", 33), control), bits),
            *(make("toint", (x,), width) for width in (16, 33)),
            *(make("fround", (x,), bits, rounding) for rounding in range(4)),
            make("fclamp", (x, symbol("bit", 1)), bits),
        ]
        terms += [make("fconvert", (x, control), other) for other in FORMATS if other != bits]
        terms += [make("fadd", (x, y, control), bits, Flags())]
        for negated in (False, True):
            terms += [make("fmul", (x, y, control), bits, Flags(negated))]
            terms += [make("fma", (x, y, z, control), bits, Flags(negated))]
    for term in terms:
        variables = [z3.BitVec(f"v{index}", arg.bits, context()) for index, arg in enumerate(term.args)]
        meaning = express(term, variables)
        for _ in range(60):
            values = [
                draw(rng, FORMATS[arg.bits]) if arg.bits in FORMATS else rng.getrandbits(arg.bits)
                for arg in term.args
            ]
            pairs = [
                (each, z3.BitVecVal(value, each.size(), context()))
                for each, value in zip(variables, values, strict=True)
            ]
            assert z3.simplify(z3.substitute(meaning, *pairs)).as_long() == compute(term, values), (
                term,
                values,
            )
