"""Terms in Z3's theories of bit vectors and floats. Import this module only when it is needed.

An uninterpreted function becomes a free variable, not a Z3 function: it may read other lanes, so
arguments that agree in this lane alone say nothing of its results.
"""

import operator
from collections.abc import Callable, Container, Hashable, Mapping, Sequence
from typing import Any

import z3

from shadowfill.oracle.semantics.floats import (
    FORMATS,
    IEEE,
    KEEP_INPUTS,
    KEEP_RESULT,
    ROUNDING,
    SATURATE,
    Format,
    from_integer,
)
from shadowfill.oracle.semantics.masks import BALLOT
from shadowfill.oracle.semantics.terms import LANE, Term, cone, is_call, is_free
from shadowfill.oracle.semantics.z3_context import check, context

Expression = Any

_INTEGER: dict[str, Callable[[Expression, Expression], Expression]] = {
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "shl": operator.lshift,
    "ashr": operator.rshift,
    "lshr": z3.LShR,
    "umin": lambda x, y: z3.If(z3.ULT(x, y), x, y),
    "umax": lambda x, y: z3.If(z3.ULT(x, y), y, x),
    "eq": lambda x, y: _bit(x == y),
    "ult": lambda x, y: _bit(z3.ULT(x, y)),
    "slt": lambda x, y: _bit(x < y),
    "concat": lambda low, high: z3.Concat(high, low),
}
_ROUNDED = {"fadd": z3.fpAdd, "fmul": z3.fpMul, "fma": z3.fpFMA}

_PROVED: set[Hashable] = set()


def differ(before: Term, after: Term, seconds: float, cut: Container[Term] = ()) -> Mapping[Term, int] | bool:
    """False if the two are equal, else inputs that tell them apart, or True if time ran out.

    Terms in `cut` count as inputs. A proof is remembered by its shape, whatever its inputs are.
    """
    terms = cone((before, after), cut, into_functions=False)
    ballots = [term for term in terms if is_call(term, BALLOT) and term not in cut]
    if ballots:  # of each, this lane's bit is known
        terms = cone((before, after, LANE, *(term.args[0] for term in ballots)), cut, into_functions=False)
    inputs = {term: None for term in terms if is_free(term) or (term in cut and term.value is None)}
    place = {term: index for index, term in enumerate(terms)}
    shape = (
        place[before],
        place[after],
        (*((place[term], place[term.args[0]], place[LANE]) for term in ballots),),
        *(
            term.bits if term in inputs else (term.op, term.bits, term.detail, *map(place.get, term.args))
            for term in terms
        ),
    )
    if shape in _PROVED:
        return False
    meaning: dict[Term, Expression] = {}
    for term in terms:
        meaning[term] = (
            z3.BitVec(f"x{place[term]}", term.bits, context())
            if term in inputs
            else express(term, [meaning[arg] for arg in term.args])
        )
    solver = z3.Solver(ctx=context())
    solver.add(z3.simplify(meaning[before] != meaning[after]))
    for term in ballots:
        solver.add(
            z3.Extract(0, 0, z3.LShR(meaning[term], z3.ZeroExt(58, meaning[LANE]))) == meaning[term.args[0]]
        )
    answer = check(solver, seconds)
    if answer == z3.sat:
        model = solver.model()
        return {term: model.eval(meaning[term], model_completion=True).as_long() for term in inputs}
    if answer == z3.unsat:
        _PROVED.add(shape)
    return bool(answer != z3.unsat)


def express(term: Term, args: Sequence[Expression]) -> Expression:
    """An interpreted term as a bit vector, given those of its arguments."""
    sign = 1 << term.bits - 1
    match term.op:
        case "constant":
            return z3.BitVecVal(term.detail, term.bits, context())
        case "extract":
            return z3.Extract(term.detail + term.bits - 1, term.detail, args[0])
        case "select":
            return z3.If(args[0] == 1, args[1], args[2])
        case "fneg":
            return args[0] ^ sign
        case "fabs":
            return args[0] & sign - 1
        case "fclamp":
            return _clamp(FORMATS[term.bits], *args)
        case "fadd" | "fmul" | "fma" | "fconvert":
            return _rounded(term, args[:-1], args[-1])
        case "fflush":
            return _flushed(*args)
        case "fquiet":
            form = FORMATS[term.bits]
            nan = z3.BitVecVal(form.nan, term.bits, context())
            return z3.If(z3.UGT(args[0] & sign - 1, form.infinity), nan, args[0])
        case "fround":
            whole = z3.fpRoundToIntegral(_roundings()[term.detail], _number(args[0]), context())
            return _pattern(FORMATS[term.bits], whole)
        case "tofloat":
            form, (number, control) = FORMATS[term.bits], args
            result = z3.fpSignedToFP(_rounding(control), number, _sort(form), context())
            pattern = _pattern(form, result)
            return z3.If(z3.And(control & SATURATE != 0, z3.fpIsInf(result, context())), pattern - 1, pattern)
        case "toint":
            return _to_integer(args[0], term.bits)
    return _INTEGER[term.op](*args)


def _bit(condition: Expression) -> Expression:
    return z3.If(condition, z3.BitVecVal(1, 1, context()), z3.BitVecVal(0, 1, context()))


def _roundings() -> list[Expression]:
    return [mode(context()) for mode in (z3.RNE, z3.RTP, z3.RTN, z3.RTZ)]


def _rounding(control: Expression) -> Expression:
    *others, rounding = _roundings()
    for code, mode in enumerate(others):
        rounding = z3.If(control & ROUNDING == code, mode, rounding)
    return rounding


def _pattern(form: Format, number: Expression) -> Expression:
    ctx = context()
    return z3.If(z3.fpIsNaN(number, ctx), z3.BitVecVal(form.nan, form.bits, ctx), z3.fpToIEEEBV(number, ctx))


def _to_integer(pattern: Expression, bits: int) -> Expression:
    ctx, form, limit = context(), FORMATS[pattern.size()], 1 << bits - 1
    number, size = _number(pattern), pattern & form.sign - 1
    zero, lowest, highest = (z3.BitVecVal(value, bits, ctx) for value in (0, limit, limit - 1))
    within = z3.fpToSBV(z3.RTZ(ctx), number, z3.BitVecSort(bits, ctx), ctx)
    is_beyond = z3.UGE(size, from_integer(form, limit, IEEE))
    beyond = z3.If(z3.UGT(size, form.infinity), zero, z3.If(pattern < 0, lowest, highest))
    return z3.If(is_beyond, beyond, within)


def _number(pattern: Expression) -> Expression:
    return z3.fpBVToFP(pattern, _sort(FORMATS[pattern.size()]), context())


def _sort(form: Format) -> Expression:
    return z3.FPSort(form.bits - form.fraction - 1, form.fraction + 1, context())


def _flushed(pattern: Expression, keep: Expression) -> Expression:
    form = FORMATS[pattern.size()]
    return z3.If(z3.And(keep == 0, pattern & form.infinity == 0), pattern & form.sign, pattern)


def _rounded(term: Term, patterns: Sequence[Expression], control: Expression) -> Expression:
    form, ctx = FORMATS[term.bits], context()
    numbers = [_number(_flushed(x, control & KEEP_INPUTS)) for x in patterns]
    rounding = _rounding(control)
    if term.op == "fconvert":
        result = z3.fpFPToFP(rounding, numbers[0], _sort(form), ctx)
    else:
        first = z3.fpNeg(numbers[0], ctx) if term.detail.negated else numbers[0]
        result = _ROUNDED[term.op](rounding, first, *numbers[1:], ctx)
    pattern = z3.fpToIEEEBV(result, ctx)
    overflowed = z3.And(z3.fpIsInf(result, ctx), *(z3.Not(z3.fpIsInf(number, ctx)) for number in numbers))
    pattern = z3.If(z3.And(control & SATURATE != 0, overflowed), pattern - 1, pattern)
    return z3.If(
        z3.fpIsNaN(result, ctx),
        z3.BitVecVal(form.nan, form.bits, ctx),
        _flushed(pattern, control & KEEP_RESULT),
    )


def _clamp(form: Format, pattern: Expression, nan_to_zero: Expression) -> Expression:
    zero, one, nan = (z3.BitVecVal(value, form.bits, context()) for value in (0, form.one, form.nan))
    number = _number(pattern)
    within = z3.If(number < 0, zero, z3.If(number > 1, one, pattern))
    return z3.If(z3.fpIsNaN(number, context()), z3.If(nan_to_zero == 1, zero, nan), within)
