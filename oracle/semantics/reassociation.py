"""Whether one term is another with sums regrouped under MIR's `reassoc` flag, and products fused.

As in LLVM, an add's flag lets it be regrouped with a multiply-add that it reads, whatever that one's flags.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping

from shadowfill.oracle.semantics.arithmetic import fconvert, fmul, fneg, rebuild, signed_factor
from shadowfill.oracle.semantics.contraction import is_contraction, readings, widened
from shadowfill.oracle.semantics.terms import Term, cone, make

_MOST_ADDENDS = 4096  # a value that is added to itself again and again doubles their number each time


def is_reassociation(before: Term, after: Term, *, contract: bool) -> bool:
    """Multiplies and adds may be fused where both have the flag for it, or anywhere if `contract` is set."""
    if before is after:
        return True
    values = _over_the_reals(cone([before, after]))
    pending, seen = [(before, after)], set()
    while pending:
        pair = old, new = pending.pop()
        if pair in seen or old is new or is_contraction(old, new, anywhere=contract):
            continue
        seen.add(pair)
        if _real(old, values) is not _real(new, values):
            return False
        if old.op == "fadd" and old.detail.reassoc:
            parts = _matched_addends(old, new, values, may_fuse=contract or old.detail.contract)
        else:
            ways = (list(zip(args, new.args, strict=True)) for args in readings(old, new, contract))
            parts = next(
                (way for way in ways if all(_real(x, values) is _real(y, values) for x, y in way)), None
            )
        if parts is None:
            return False
        pending += parts
    return True


def _summands(term: Term) -> tuple[Term, ...]:
    """What it adds up, with signs and widenings moved inside; nothing if it is no sum."""
    if term.op == "fadd":
        return term.args[:2]
    if term.op == "fma":
        x, y, z, control = term.args
        return fmul(signed_factor(term, x), y, control, contract=True), z
    if term.op == "fneg":
        return (*map(fneg, _summands(term.args[0])),)
    if term.op == "fconvert" and term.bits > term.args[0].bits:
        return (*(fconvert(each, term.bits, term.args[1]) for each in _summands(term.args[0])),)
    return ()


def _head(term: Term) -> Term:
    return _head(term.args[0]) if term.op in ("fneg", "fconvert") else term


def _addends(root: Term, opens: Callable[[Term], bool]) -> Iterator[tuple[Term, bool]]:
    """Each with whether it is the product of a multiply-add."""
    pending = [(root, False)]
    for _ in range(_MOST_ADDENDS):
        if not pending:
            return
        term, is_fused = pending.pop()
        parts = _summands(term) if term is root or opens(term) else ()
        pending += ((part, index == 0 and _head(term).op == "fma") for index, part in enumerate(parts))
        if not parts:
            yield term, is_fused
    yield from pending


def _over_the_reals(terms: list[Term]) -> dict[Term, Term]:
    values: dict[Term, Term] = {}
    for term in terms:
        _real(term, values)
    return values


def _real(term: Term, values: dict[Term, Term]) -> Term:
    """A form that is the same however sums are grouped and products are fused."""
    if term not in values:
        if term.op in ("fneg", "fconvert") and _real(term.args[0], values).op == "sum" and _summands(term):
            signed = (rebuild(term, [each, *term.args[1:]]) for each in values[term.args[0]].args)
            values[term] = _sum([widened(each, _head(term).args[-1]) for each in signed], term.bits)
        elif parts := _summands(term):
            reals = [_real(widened(part, _head(term).args[-1]), values) for part in parts]
            flat = [each for real in reals for each in (real.args if real.op == "sum" else (real,))]
            values[term] = _sum(flat if len(flat) <= _MOST_ADDENDS else reals, term.bits)
        elif term.op == "fmul":
            x, y = (_real(factor, values) for factor in term.args[:2])
            values[term] = fmul(signed_factor(term, x), y, term.args[2])
        else:
            values[term] = rebuild(term, [_real(arg, values) for arg in term.args])
    return values[term]


def _sum(addends: list[Term], bits: int) -> Term:
    return make("sum", (*sorted(addends, key=lambda each: each.serial),), bits)


def _matched_addends(
    old: Term, new: Term, values: dict[Term, Term], *, may_fuse: bool
) -> list[tuple[Term, Term]] | None:
    """Pairs each addend that `old` may regroup with one of `new`."""
    control = old.args[2]

    def may_regroup(term: Term) -> bool:
        head = _head(term)
        return head.op == "fma" or (head.op == "fadd" and head.detail.reassoc)

    waiting: Mapping[Term, list[Term]] = defaultdict(list)
    for addend, _ in _addends(old, may_regroup):
        waiting[_real(widened(addend, control), values)].append(addend)
    pairs = []
    for addend, is_fused in _addends(new, lambda term: not waiting[_real(term, values)]):
        twins = waiting[_real(widened(addend, control), values)]
        if not twins:
            return None
        twin = twins.pop()
        if is_fused or (twin.op == "fconvert") != (addend.op == "fconvert"):
            twin, addend = widened(twin, control), widened(addend, control)
            if not may_fuse:
                return None
        pairs.append((twin, addend))
    return None if any(waiting.values()) or _head(new).args[-1:] != (control,) else pairs
