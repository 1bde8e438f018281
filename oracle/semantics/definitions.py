"""Opens the uninterpreted opcodes of a term into what they mean, and brings the result to normal form."""

from contextlib import suppress

from shadowfill.oracle.semantics.amdgpu import first_result
from shadowfill.oracle.semantics.approximations import APPROXIMATE
from shadowfill.oracle.semantics.arithmetic import fadd, fmul, fneg, rebuild, signed_factor
from shadowfill.oracle.semantics.bits import zext
from shadowfill.oracle.semantics.calls import Call
from shadowfill.oracle.semantics.float_functions import FLOAT
from shadowfill.oracle.semantics.floats import DOWNWARD, FORMATS, IEEE
from shadowfill.oracle.semantics.integer_opcodes import INTEGER
from shadowfill.oracle.semantics.lane_opcodes import ACROSS_LANES, DPP, SDWA, with_dpp, with_sdwa
from shadowfill.oracle.semantics.operands import NotModelled
from shadowfill.oracle.semantics.scalar_opcodes import SCALAR
from shadowfill.oracle.semantics.terms import Term, compute, constant, extract, is_call, is_free
from shadowfill.oracle.semantics.uninterpreted import STORED_BITS, Signature


def exact(term: Term) -> Term:
    """The same value, in which only what has no definition is left uninterpreted."""
    pending = [term]
    while pending:
        last = pending.pop()
        if last.opened is not False:
            continue
        if missing := [arg for arg in last.args if arg.opened is False]:
            pending += [last, *missing]
        else:
            opened = simplified(_defined(last, tuple(map(_opened, last.args))))
            last.opened = True if opened is last else opened  # a term that named itself would never be freed
    return _opened(term)


def _opened(term: Term) -> Term:
    return term.opened if isinstance(term.opened, Term) else term


def _defined(term: Term, args: tuple[Term, ...]) -> Term:
    if is_call(term, STORED_BITS):
        return zext(extract(args[0], *term.detail[1]), 32)
    if term.op == "apply" and isinstance(term.detail[1], Signature):
        with suppress(NotModelled):
            value = _result(Call.of(term.detail[0], term.detail[1], args))
            if value.bits == term.bits:
                return value
    return rebuild(term, args)


def _result(call: Call) -> Term:
    if len(call.modifiers.keys() & DPP.keys()) == 1:
        return with_dpp(call, _result)
    if not SDWA.isdisjoint(call.modifiers):
        return with_sdwa(call, _result)
    for table in (SCALAR, INTEGER, FLOAT, ACROSS_LANES, APPROXIMATE):
        if value := table.result(call):
            return value
    return first_result(call.opcode, call.instruction, call.read)


def simplified(term: Term) -> Term:
    """Folds constants, and uses the identities of floats for which Z3 would need minutes."""
    values = [arg.detail for arg in term.args if arg.op == "constant"]
    if term.args and len(values) == len(term.args) and not is_free(term):
        return constant(compute(term, values), term.bits)
    if term.op == "fconvert" and term.bits > term.args[0].bits and (x := term.args[0].value) is not None:
        form = FORMATS[term.args[0].bits]
        is_normal = 0 < x & form.infinity < form.infinity or not x & ~form.sign
        return constant(compute(term, [x, IEEE]), term.bits) if is_normal else term
    return _without_neutral(term) if term.op in ("fma", "fmul") else term


def _without_neutral(term: Term) -> Term:
    """x * 1 + z is x + z; and x * y + -0 is x * y, unless rounding goes downward, where +0 + -0 is -0."""
    form, control = FORMATS[term.bits], term.args[-1]
    minus_zero = constant(form.sign, term.bits)
    is_neutral = extract(control, 0, 2).value not in (None, DOWNWARD)
    addend = term.args[2] if term.op == "fma" else minus_zero if is_neutral else None
    for factor, other in (term.args[:2], term.args[1::-1]):
        if factor.value == form.one and addend:
            return fadd(signed_factor(term, other), addend, control)
        if factor.value == form.encode(2.0) and term.op == "fmul":
            twice = fneg(other) if term.detail.negated else other
            return fadd(twice, twice, control)
    if term.op == "fma" and addend is minus_zero and is_neutral:
        return simplified(fmul(signed_factor(term, term.args[0]), term.args[1], control))
    return term
