"""Events, which are all that an instruction does outside registers, and which of them commute."""

import itertools
from collections.abc import Container, Hashable
from dataclasses import dataclass
from functools import cached_property

from shadowfill.oracle.checker.barriers import is_cache_control
from shadowfill.oracle.checker.kinds import Kinds, is_private, spaces
from shadowfill.oracle.checker.verdict import Rules
from shadowfill.oracle.semantics.terms import Term, extract, signed
from shadowfill.targets.amdgpu.effects import Access, Effects, Trait

_FENCES = frozenset({Trait.FENCE, Trait.BRANCH})
_EVENTS = _FENCES | {Trait.BARRIER}


@dataclass(frozen=True, eq=False)
class Event:
    """One run of an instruction: `action` is what it does to `inputs`, with register names left out.

    `bases` are the values of the address registers, for each access.
    """

    effects: Effects
    action: Hashable
    inputs: tuple[Term, ...]
    bases: tuple[tuple[Term, ...], ...] = ()
    results: tuple[Term, ...] = ()

    @cached_property
    def places(self) -> tuple["_Place", ...]:
        return (*map(_place, self.effects.accesses, self.bases),)


@dataclass(frozen=True)
class _Place:
    """The low 32 bits of the base address are `offset` past what `roots` make of them."""

    access: Access
    bases: tuple[Term, ...]
    roots: tuple[Term | None, ...]
    offset: int = 0


def _place(access: Access, bases: tuple[Term, ...]) -> _Place:
    operands = access.form.split()[1:]
    widths = [int(operand) for operand in operands if operand.isdigit()]
    if "idxen" in operands or sum(widths) != len(bases):
        return _Place(access, bases, bases)
    roots: list[Term | None] = []
    offset, at = 0, 0
    for width in widths:
        if width > 2:  # a buffer's descriptor, which may swizzle what came before but not what follows
            roots += bases[at:]
            break
        root, constant = _less_constants(bases[at])
        roots.append(root)
        offset, at = offset + constant, at + width
    return _Place(access, bases, (*roots,), offset)


def _overlap(one: _Place, other: _Place) -> bool | None:
    """Whether the two overlap within one lane; None if they have different bases."""
    if one.access.form != other.access.form or one.roots != other.roots:
        return None
    if one.access.ranges is None or other.access.ranges is None:
        return True
    apart = signed((other.offset - one.offset) % (1 << 32), 32)
    return any(
        start < apart + other_start + other_size and apart + other_start < start + size
        for start, size in one.access.ranges
        for other_start, other_size in other.access.ranges
    )


def _less_constants(term: Term) -> tuple[Term | None, int]:
    total = 0
    while term.value is None:
        is_low_half = term.op == "extract" and term.detail == 0
        whole = term.args[0] if is_low_half else term
        if whole.op != "add" or all(arg.value is None for arg in whole.args):
            return term, total
        rest, constant = sorted(whole.args, key=lambda arg: arg.value is not None)
        term, total = extract(rest, 0, 32), total + constant.detail
    return None, total + term.value


def is_event(effects: Effects) -> bool:
    return bool(effects.accesses) or not _EVENTS.isdisjoint(effects.traits)


def is_fence(effects: Effects) -> bool:
    return not _FENCES.isdisjoint(effects.traits)


def _only_loads(effects: Effects) -> bool:
    return len(effects.accesses) == 1 and not effects.accesses[0].writes and not is_fence(effects)


def _loads_global(effects: Effects) -> bool:
    return _only_loads(effects) and "lds" not in effects.accesses[0].spaces


def _clash(one: Access, other: Access) -> bool:
    return (one.writes or other.writes) and not spaces(one).isdisjoint(spaces(other))


def _writes_global(effects: Effects) -> bool:
    return any(access.writes and "global" in access.spaces for access in effects.accesses)


def _queue(effects: Effects) -> Trait:
    return next(one for one in (Trait.FLAT, Trait.VMEM, Trait.DS, Trait.SMEM) if one in effects.traits)


class Ordering:
    """The rules of docs/memory-model.md for one function.

    `assumed` gathers the pairs of lines that needed `--assume-no-alias`.
    """

    def __init__(self, kinds: Kinds, rules: Rules):
        self._kinds, self._rules = kinds, rules
        self.assumed: set[tuple[int, int]] = set()
        self._likeness: dict[Effects, int] = {}
        self._likenesses: dict[Hashable, int] = {}
        self._follows_wait: dict[tuple[str, bool], bool] = {}

    def is_plain_load(self, effects: Effects) -> bool:
        """Such loads commute with each other, and one whose value is not needed may be left out."""
        return (
            _only_loads(effects)
            and Trait.SYNCHRONISING not in effects.traits
            and effects not in self._kinds.acquires
        )

    def objection(self, earlier: Event, later: Event, uniform: Container[Term]) -> str | None:
        """Why `later` must stay behind `earlier`, if it must."""
        first, second = earlier.effects, later.effects
        if self._is_arithmetic(first) or self._is_arithmetic(second):
            return "nothing crosses a fence" if is_fence(first) or is_fence(second) else None
        if why := self._synchronisation(first, second) or self._flag(first, second):
            return why
        if self._is_constant(first, second):
            return None
        for one, other in itertools.product(earlier.places, later.places):
            if not _clash(one.access, other.access):
                continue
            overlap = _overlap(one, other)
            if overlap:
                return "the two touch the same bytes"
            if overlap is False and all(term.value is not None or term in uniform for term in one.bases):
                continue
            if not (self._are_apart(first, second) or self._assumes_apart(first, second)):
                promise = " (--assume-no-alias says that they do not)" * (Trait.SMEM not in first.traits)
                return f"the two may touch the same bytes{promise}"
        return None

    def needs_completion(self, first: Effects, second: Effects) -> bool:
        """Whether a wait for `first` that the original has in front of `second` must stay."""
        if self._is_arithmetic(second):
            return False
        if Trait.BARRIER in second.traits and _loads_global(first) and second in self._kinds.idle_barriers:
            return not self.is_plain_load(first)
        if self._synchronisation(first, second) or (_writes_global(first) and _writes_global(second)):
            return True
        if not second.accesses or self._is_constant(first, second):
            return False
        queue = _queue(first)
        is_in_line = queue == _queue(second) and queue != Trait.SMEM
        # A store may overtake on the way to L2, and a flat access may take either queue.
        others_see_order = is_in_line and queue != Trait.FLAT and not _writes_global(second)
        if self._flag(first, second) and not others_see_order:
            return True
        if is_in_line or not any(
            itertools.starmap(_clash, itertools.product(first.accesses, second.accesses))
        ):
            return False
        if self._are_apart(first, second):
            return False
        # A copy to LDS has no base in common with its reader, and a flat access may have one unseen.
        # There the wait is all that shows which write an access is meant to come after.
        is_unseen = Trait.LDS_DMA in first.traits or Trait.FLAT in (queue, _queue(second))
        return is_unseen or not self._assumes_apart(first, second)

    def likeness(self, access: Effects) -> int:
        """Equal for two accesses only if the same events need their completion."""
        if access not in self._likeness:
            kinds = self._kinds
            facts: Hashable = (
                access.traits,
                *((one.spaces, one.writes) for one in access.accesses),
                *(access in found for found in (kinds.constant_loads, kinds.acquires, kinds.releases)),
                self._has_copies and kinds.buffers.meeting(access.instruction),
            )
            self._likeness[access] = self._likenesses.setdefault(
                access if self._rules.assume_no_alias else facts, len(self._likenesses)
            )
        return self._likeness[access]

    def may_follow_wait(self, load: Effects) -> bool:
        """Whether a wait in front of a plain load can be what makes it see its value."""
        key = load.opcode, load in self._kinds.constant_loads
        if key not in self._follows_wait:
            earlier = (one for one in self._kinds.side.code if one.accesses or is_cache_control(one))
            strict = Ordering(self._kinds, Rules())
            self._follows_wait[key] = any(strict.needs_completion(one, load) for one in earlier)
        return self._follows_wait[key]

    @cached_property
    def _has_copies(self) -> bool:
        """Only between a copy to LDS and another LDS access does a wait depend on their buffers."""
        return any(Trait.LDS_DMA in one.traits for one in self._kinds.side.code)

    def _are_apart(self, first: Effects, second: Effects) -> bool:
        is_lds = all(one.accesses[-1].spaces == {"lds"} for one in (first, second))
        return is_lds and self._kinds.buffers.are_apart(first.instruction, second.instruction)

    def _is_arithmetic(self, effects: Effects) -> bool:
        """It is an event only for the exceptions that it raises, which are gathered in any order."""
        return (
            Trait.VALU in effects.traits and not is_fence(effects) and effects not in self._kinds.side.indexed
        )

    def _is_constant(self, first: Effects, second: Effects) -> bool:
        return first in self._kinds.constant_loads or second in self._kinds.constant_loads

    def _synchronisation(self, first: Effects, second: Effects) -> str | None:
        if any(is_fence(one) or not (one.accesses or Trait.BARRIER in one.traits) for one in (first, second)):
            return "nothing crosses a fence"
        if self._is_constant(first, second) or is_private(first) or is_private(second):
            return None
        if Trait.SYNCHRONISING in first.traits or Trait.SYNCHRONISING in second.traits:
            return "an atomic or coherent access keeps its place"
        if Trait.BARRIER not in first.traits and Trait.BARRIER not in second.traits:
            return None
        may_rise = _loads_global(second) and first in self._kinds.quiet_barriers
        return None if may_rise else "the barrier orders it against other waves"

    def _flag(self, first: Effects, second: Effects) -> str | None:
        if not (first.accesses and second.accesses) or is_private(first) or is_private(second):
            return None
        if self._is_constant(first, second):
            return None
        if first in self._kinds.acquires:
            return "that load may acquire a flag"
        if second in self._kinds.releases:
            return "this store may release a flag"
        if first in self._kinds.releases and second in self._kinds.acquires:
            return "the two may be sequentially consistent atomics"
        return None

    def _assumes_apart(self, first: Effects, second: Effects) -> bool:
        """A scalar load and a later store through one pointer spell it differently, so they get no credit."""
        if not self._rules.assume_no_alias or Trait.SMEM in first.traits:
            return False
        self.assumed.add((first.instruction.line, second.instruction.line))
        return True
