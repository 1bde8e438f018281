"""Whether one term is another with some multiplies and adds fused, and nothing else changed."""

from collections.abc import Iterator

from shadowfill.oracle.semantics.arithmetic import (
    fadd,
    fconvert,
    fmul,
    fneg,
    rebuild,
    signed_factor,
)
from shadowfill.oracle.semantics.terms import Term, is_commutative


def unfused(term: Term) -> Term:
    """The term with each fma opened into a multiply and an add, and without `contract` flags."""
    pending = [term]
    while pending:
        last = pending.pop()
        if last.plain is not False:
            continue
        if missing := [arg for arg in last.args if arg.plain is False]:
            pending += [last, *missing]
        else:
            plain = _open(last, [_plain(arg) for arg in last.args])
            last.plain = True if plain is last else plain  # a term that named itself would never be freed
    return _plain(term)


def _plain(term: Term) -> Term:
    return term.plain if isinstance(term.plain, Term) else term


def _open(term: Term, args: list[Term]) -> Term:
    if term.op == "fadd":
        return fadd(widened(args[0], args[2]), widened(args[1], args[2]), args[2])
    if term.op in ("fmul", "fma"):
        product = fmul(signed_factor(term, args[0]), args[1], args[-1])
        return product if term.op == "fmul" else fadd(product, widened(args[2], args[3]), args[3])
    return rebuild(term, args)


def widened(addend: Term, control: Term) -> Term:
    """A product that is rounded and then widened, as the product of its widened factors: the mix forms."""
    wide = addend.args[0] if addend.op == "fneg" else addend
    if wide.op != "fconvert" or wide.args[0].op != "fmul" or wide.args[0].bits > wide.bits:
        return addend
    narrow, widening = wide.args
    x, y = (fconvert(factor, wide.bits, widening) for factor in narrow.args[:2])
    product = fmul(signed_factor(narrow, x), y, control, contract=narrow.detail.contract)
    return product if wide is addend else fneg(product)


def is_contraction(before: Term, after: Term, *, anywhere: bool) -> bool:
    """Each fma of `before` is still one, and each new one was allowed: `anywhere`, or by two flags."""
    if unfused(before) is not unfused(after):
        return False
    pending, seen = [(before, after)], set()
    while pending:
        pair = old, new = pending.pop()
        if old is new or pair in seen:
            continue
        seen.add(pair)
        for old_args in readings(old, new, anywhere):
            pairs = list(zip(old_args, new.args, strict=True))
            if all(unfused(x) is unfused(y) for x, y in pairs):
                pending += pairs
                break
        else:
            return False
    return True


def readings(old: Term, new: Term, anywhere: bool) -> Iterator[tuple[Term, ...]]:
    """The ways to read `old` as the op that `new` is, each as its arguments."""
    if (
        old.op == new.op
        and _but_for_contract(old) == _but_for_contract(new)
        and len(old.args) == len(new.args)
    ):
        yield old.args
        if is_commutative(old):
            yield old.args[1], old.args[0], *old.args[2:]
    if old.op != "fadd" or not (anywhere or old.detail.contract):
        return
    first, second, control = old.args
    for term, addend in ((first, second), (second, first)):
        product = widened(term, control)
        if (
            product.op != "fmul"
            or product.args[2] is not control
            or not (anywhere or product.detail.contract)
        ):
            continue
        x, y, _ = product.args
        if new.op == "fma" and product.detail.negated == new.detail.negated:
            yield from ((x, y, addend, control), (y, x, addend, control))
        elif new.op == "fadd":
            yield from ((product, addend, control), (addend, product, control))


def _but_for_contract(term: Term) -> object:
    return term.detail.negated if term.op in ("fadd", "fmul", "fma") else term.detail
