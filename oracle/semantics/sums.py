"""Terms as sums of multiples of others, modulo 2 to their width. The tests have Z3 prove the rules."""

from collections import Counter
from collections.abc import Container

from shadowfill.oracle.semantics.terms import Term, is_commutative

_MOST_PARTS = 256


def difference(one: Term, other: Term, closed: Container[str] = ()) -> dict[Term | None, int]:
    """The factor of each part, and under None the constant. Ops that are `closed` count as parts."""
    found: Counter[Term | None] = Counter()
    pending, parts = [(one, 1), (other, -1)], 0
    while pending:
        (term, factor), parts = pending.pop(), parts + 1
        op = term.op if parts < _MOST_PARTS and term.op not in closed else ""
        if term.value is not None:
            found[None] += factor * term.value
        elif op in ("add", "sub"):
            pending += (term.args[0], factor), (term.args[1], factor if op == "add" else -factor)
        elif op == "shl" and term.args[1].value is not None:
            pending.append((term.args[0], factor << min(term.args[1].value, term.bits)))
        else:
            found[term] += factor
    return {term: rest for term, factor in found.items() if (rest := factor % (1 << one.bits))}


def are_regrouped(one: Term, other: Term, depth: int = 4) -> bool:
    """Whether the two differ only in how sums near their top are put together."""
    if one is other or (one.bits == other.bits and not difference(one, other)):
        return True
    is_alike = (one.op, one.bits, one.detail, len(one.args)) == (
        other.op,
        other.bits,
        other.detail,
        len(other.args),
    )
    if not (depth and is_alike and one.args):
        return False
    orders = [other.args, (*other.args[1::-1], *other.args[2:])][: 1 + is_commutative(one)]
    return any(all(map(are_regrouped, one.args, args, [depth - 1] * len(args))) for args in orders)
