"""Runs a counterexample in all 64 lanes, with the real meaning of each op, before it is believed.

What is not known to the bit is tried at both ends of its range: the results of approximations, and which
NaN arithmetic makes. The difference must show each time.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from shadowfill.oracle.semantics.floats import FORMATS
from shadowfill.oracle.semantics.masks import BALLOT, GATHER
from shadowfill.oracle.semantics.samples import Values, is_input
from shadowfill.oracle.semantics.terms import LANE, MARK, UNCERTAIN, Term, compute, cone, is_call, routine_of

_LANES = range(64)
_VECTOR_REGISTER = re.compile(r"[va]\d+")
_MAKES_NANS = frozenset({"fadd", "fmul", "fma", "fconvert", "fclamp", "fquiet", "fround"})


@dataclass(frozen=True)
class Unmodelled:
    """Stands for a value that is not known, and says why."""

    reason: str


_One = int | Unmodelled
_Value = _One | tuple[_One, ...]  # a tuple only if the lanes differ


@dataclass(frozen=True)
class Replay:
    """`values` are those of `lane`. If `inputs_vary`, each other lane has other values in its VGPRs."""

    lane: int
    values: Values
    inputs_vary: bool


def replay(
    terms: Sequence[Term], pairs: Sequence[tuple[Term, Term]], sample: Values, *, inputs_vary: bool
) -> Replay | Unmodelled | None:
    """A lane in which each pair differs on the inputs of `sample`; None if there is none."""
    own = sample.get(LANE, 0)
    masks = [term for term in terms if term.op == "symbol" and term.detail.startswith("exec")]
    is_full = all(sample[term] == (1 << term.bits) - 1 for term in masks)
    lanes = [own, *_LANES] if is_full and not inputs_vary else [own]
    runs, doubt = [], None
    for nudge in (0, -1, 1):
        run = WaveRun(sample, nudge, is_full, own if inputs_vary else None).of(terms)
        runs.append(run)
        seen = [_at(run[term], lane) for pair in pairs for term in pair for lane in lanes]
        doubt = doubt or next((each for each in seen if isinstance(each, Unmodelled)), None)
        lanes = [lane for lane in lanes if all(_differ(*pair, run, run, lane) for pair in pairs)]
        if not lanes:
            return doubt or (Unmodelled(_WITHIN_MARGIN) if nudge else None)
    for before, after in pairs:
        if any(map(_is_approximate, set(cone([before])) ^ set(cone([after])))):
            lanes = [lane for lane in lanes if _are_apart(before, after, runs, lane)]
    if not lanes:
        return Unmodelled(_WITHIN_MARGIN)
    values = {term: _at(value, lanes[0]) for term, value in runs[0].items()}
    return Replay(lanes[0], {term: one for term, one in values.items() if isinstance(one, int)}, inputs_vary)


_WITHIN_MARGIN = "the two differ only where the hardware's result is not known to the bit"


def _is_approximate(term: Term) -> bool:
    routine = routine_of(term)
    return bool(routine and not routine.is_exact)


def _at(value: _Value, lane: int) -> _One:
    return value[lane] if isinstance(value, tuple) else value


def _differ(before: Term, after: Term, one: dict[Term, _Value], other: dict[Term, _Value], lane: int) -> bool:
    old, new = _at(one[before], lane), _at(other[after], lane)
    return isinstance(old, int) and isinstance(new, int) and shows_difference(before, after, old, new)


def _are_apart(before: Term, after: Term, runs: Sequence[dict[Term, _Value]], lane: int) -> bool:
    """Whether the ranges of the two, as patterns, do not overlap."""
    old, new = ([x for run in runs if isinstance(x := _at(run[term], lane), int)] for term in (before, after))
    return max(old) < min(new) or max(new) < min(old)


def shows_difference(before: Term, after: Term, old: int, new: int) -> bool:
    form = FORMATS.get(before.bits)
    is_arithmetic = before.op.startswith("f") or after.op.startswith("f")
    return old != new and not (form and is_arithmetic and form.is_nan(old) and form.is_nan(new))


@dataclass(frozen=True)
class WaveRun:
    """With an `anchor`, only that lane's VGPRs hold what the sample says. `is_full`: no lane starts off."""

    sample: Values
    nudge: int = 0
    is_full: bool = True
    anchor: int | None = None

    def of(self, terms: Sequence[Term]) -> dict[Term, _Value]:
        values: dict[Term, _Value] = {}
        for term in terms:
            values[term] = self._value(term, [values[arg] for arg in term.args])
        return values

    def _value(self, term: Term, args: list[_Value]) -> _Value:
        if term is LANE:
            return (*_LANES,)
        if term.op == "symbol":
            value = self.sample[term]
            if self.anchor is None or not _VECTOR_REGISTER.fullmatch(term.detail):
                return value
            return (*(value ^ (lane ^ self.anchor) * 0x20001 for lane in _LANES),)
        if is_call(term, BALLOT):
            bits = [_at(args[0], lane) for lane in _LANES]
            unknown = next((bit for bit in bits if isinstance(bit, Unmodelled)), None)
            return unknown or sum(1 << lane for lane in _LANES if bits[lane])
        routine = routine_of(term)
        if is_call(term, GATHER) or (routine and routine.mixes_lanes):
            if not self.is_full and all(
                routine_of(each) is not MARK for each in cone(term.args[:1], into_functions=False)
            ):
                return Unmodelled("lanes that were off at the start are undefined")
            if not routine:
                return _in_each_lane(
                    lambda lane: _at(args[0], lane) if isinstance(lane, int) else lane, args[1:]
                )
            if any(isinstance(arg, tuple) for arg in args):
                return Unmodelled(f"{term.detail[0]} is run only on lanes that are all alike")
        return _in_each_lane(partial(self._in_one_lane, term), args)

    def _in_one_lane(self, term: Term, *args: _One) -> _One:
        if term.op == "select" and isinstance(args[0], int):
            return args[1 if args[0] else 2]
        if term.op == "and" and 0 in args:
            return 0
        if is_call(term, UNCERTAIN):
            return Unmodelled(f"it is not documented {term.detail[1]}")
        known = [arg for arg in args if isinstance(arg, int)]
        if len(known) < len(args):
            return next(arg for arg in args if isinstance(arg, Unmodelled))
        if routine := routine_of(term):
            result = routine.run(self.nudge, *known)
            return (
                Unmodelled(f"{term.detail[0]} is not modelled on these inputs") if result is None else result
            )
        if is_input(term):
            is_sampled = known == [self.sample[arg] for arg in term.args]
            return self.sample[term] if is_sampled else Unmodelled("memory is not modelled at this address")
        if term.op == "apply":
            return Unmodelled(f"the meaning of {term.detail[0]} is not modelled")
        return self._with_other_nan(term, known, compute(term, known))

    def _with_other_nan(self, term: Term, args: Sequence[int], result: int) -> int:
        """The hardware passes on a NaN that it is given, and its own has the sign set."""
        if not self.nudge or term.op not in _MAKES_NANS or not FORMATS[term.bits].is_nan(result):
            return result
        form = FORMATS[term.bits]
        given = [
            x for arg, x in zip(term.args, args, strict=True) if arg.bits == term.bits and form.is_nan(x)
        ]
        return given[0 if self.nudge < 0 else -1] | form.nan if given else form.nan | form.sign


def _in_each_lane(function: Callable[..., _One], args: Sequence[_Value]) -> _Value:
    if not any(isinstance(arg, tuple) for arg in args):
        return function(*args)
    rows = [(*(_at(arg, lane) for arg in args),) for lane in _LANES]
    results = {row: function(*row) for row in set(rows)}
    return results[rows[0]] if len(set(results.values())) == 1 else (*(results[row] for row in rows),)
