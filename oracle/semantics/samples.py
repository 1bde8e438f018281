"""Concrete runs of terms, on inputs chosen to expose the ways in which rewrites go wrong."""

import random
from collections.abc import Callable, Iterable, Mapping
from functools import cache, lru_cache
from zlib import crc32

from shadowfill.oracle.semantics.floats import FORMATS, Format
from shadowfill.oracle.semantics.masks import BALLOT
from shadowfill.oracle.semantics.terms import (
    LANE,
    Term,
    compute,
    is_call,
    is_commutative,
    is_free,
    routine_of,
)

Values = dict[Term, int]
_Draw = Callable[[random.Random, Format], int]


@cache
def edge_values(form: Format) -> tuple[int, ...]:
    """Zeros, denormals, the ends of the range, neighbours of one, infinities and a NaN."""
    tiny, one = form.smallest_normal, form.one
    top = form.infinity
    magnitudes = (0, 1, tiny - 1, tiny, tiny + 1, one - tiny, one - 1, one, one + 1, one + tiny, top - 1, top)
    return (*(sign | magnitude for magnitude in magnitudes for sign in (0, form.sign)), form.nan)


def _round_number(rng: random.Random, form: Format) -> int:
    return form.encode(rng.choice((-1, 1, 1)) * rng.randint(1, 24) / 2)


def _near_one(rng: random.Random, form: Format) -> int:
    """With all bits in use, so that each rounding shows, and with no overflow in long chains."""
    return rng.choice((0, form.sign)) | form.one - rng.getrandbits(form.fraction + 2)


def _edge(rng: random.Random, form: Format) -> int:
    return rng.choice(edge_values(form))


def _zero(rng: random.Random, form: Format) -> int:
    return rng.choice((0, form.sign))


def _small_integer(rng: random.Random, form: Format) -> int:
    return rng.randrange(40)


def _any_bits(rng: random.Random, form: Format) -> int:
    return rng.getrandbits(form.bits)


def _mixed(rng: random.Random, form: Format) -> int:
    return rng.choice((_round_number, _near_one, _edge, _zero, _small_integer, _any_bits))(rng, form)


# The most readable come first.
_DRAWS = (_round_number, _near_one, _edge, _small_integer, _zero, _any_bits, _edge, _mixed)
_POOL = 509


@lru_cache(maxsize=64)
def _pool(draw: _Draw, bits: int) -> tuple[int, ...]:
    """Dwords that hold two f16, an f32, or the high half of an f64."""
    rng, form = random.Random(bits), FORMATS[bits]
    if bits == 16:
        return tuple(draw(rng, form) << 16 | draw(rng, form) for _ in range(_POOL))
    return tuple(draw(rng, form) >> bits - 32 for _ in range(_POOL))


def is_input(term: Term) -> bool:
    """Whether it may have any value: a symbol, an undefined register, or what a load reads."""
    if term.op != "apply":
        return term.op == "symbol"
    return term.detail[0] == "G_LOAD" or (not term.args and term.detail[1] == ())


class Sampler:
    """Runs terms, listed arguments first, in one lane. What that cannot tell is a hash of its inputs."""

    def __init__(self, terms: Iterable[Term]):
        self.terms = list(terms)
        self._seeds = {term: crc32(repr(term.detail).encode()) for term in self.terms if is_free(term)}
        widths = {arg.bits for term in self.terms if term.op.startswith("f") for arg in term.args}
        self._widths = sorted(widths & FORMATS.keys()) or [32]

    def run(self, trial: int, fixed: Mapping[Term, int] | None = None) -> Values:
        """`fixed` gives the values of some symbols."""
        turn, draw = divmod(trial, len(_DRAWS))
        width = self._widths[turn % len(self._widths)]
        pool = _pool(_DRAWS[draw], width)
        values: Values = {}
        for term in self.terms:
            arguments = [values[arg] for arg in term.args]
            if term not in self._seeds:
                values[term] = compute(term, arguments)
            elif fixed and term.op == "symbol" and term in fixed:
                values[term] = fixed[term]
            elif is_call(term, BALLOT):
                values[term] = -arguments[0] & (1 << term.bits) - 1
            elif (routine := routine_of(term)) and (result := routine.run(0, *arguments)) is not None:
                values[term] = result
            else:
                if is_commutative(term):
                    arguments[:2] = sorted(arguments[:2])
                seed = hash((self._seeds[term], trial, *arguments))
                values[term] = _pick(term, seed, pool, width, trial)
        return values


def _pick(term: Term, seed: int, pool: tuple[int, ...], width: int, trial: int) -> int:
    everything = (1 << term.bits) - 1
    if term is LANE:
        return 0 if trial < len(_DRAWS) else seed & everything
    if term.op == "symbol" and term.detail.startswith("exec") and trial % 3 < 2:
        return everything
    if term.bits < 16:
        return seed & everything
    dwords = [pool[hash((seed, index)) % _POOL] for index in range((term.bits + 31) // 32)]
    if width == 64 and trial % 2 == 0 and (term.bits == 64 or seed & 1):
        dwords[0] = 0  # the low half of an f64 that is a zero, an infinity or a round number
    return sum(dword << 32 * index for index, dword in enumerate(dwords)) & everything
