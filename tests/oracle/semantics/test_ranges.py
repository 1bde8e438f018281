"""A term's range holds every value that it can take."""

from random import Random

from shadowfill.oracle.semantics.bits import equals, zext
from shadowfill.oracle.semantics.ranges import between, exactly, ranges_of, with_bits
from shadowfill.oracle.semantics.terms import (
    compute,
    concat,
    cone,
    constant,
    extract,
    integer,
    select,
    symbol,
)

BITS = 6
OPS = ("and", "or", "xor", "add", "sub", "mul", "umin", "umax", "shl", "lshr", "ashr")


def holds(known, value):
    return known.low <= value <= known.high and value & known.ones == known.ones and not value & ~known.maybe


def random_range(rng):
    x, y = sorted(rng.getrandbits(rng.randint(1, BITS)) for _ in range(2))
    return rng.choice((exactly(y), between(x, y), with_bits(y, x & y), exactly(x).joined(exactly(y))))


def random_term(rng, leaves):
    terms = [*leaves, constant(rng.randrange(BITS + 2), BITS)]
    for _ in range(4):
        x, y, z = rng.choices(terms, k=3)
        low = rng.randrange(1, BITS)
        others = (
            zext(extract(x, low, BITS - low), BITS),
            concat(extract(x, 0, low), extract(y, 0, BITS - low)),
            select(equals(x, y), y, z),
        )
        terms.append(rng.choice((*(integer(op, x, y) for op in OPS), *others)))
    return terms[-4:]


def test_each_value_lies_in_its_range():
    rng, leaves = Random(0), [symbol(name, BITS) for name in "xy"]
    for _ in range(3000):
        given = {leaf: random_range(rng) for leaf in leaves}
        terms = cone(random_term(rng, leaves))
        found = ranges_of(terms, given)
        choices = {
            leaf: [value for value in range(1 << BITS) if holds(given[leaf], value)] for leaf in leaves
        }
        for _ in range(6):
            values = {leaf: rng.choice(choices[leaf]) for leaf in leaves}
            for term in terms:
                values[term] = (
                    values[term] if term in given else compute(term, [values[x] for x in term.args])
                )
                assert holds(found[term], values[term]), term


def test_widening_loses_no_value():
    rng = Random(1)
    for _ in range(500):
        one, other = random_range(rng), random_range(rng)
        wide = one.widened(other, BITS)
        assert all(holds(wide, x) for x in range(1 << BITS) if holds(one, x) or holds(other, x))
