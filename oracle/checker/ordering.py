"""Events, which are all that an instruction does outside registers, and which of them commute."""

import itertools
from collections.abc import Container, Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property

from shadowfill.oracle.checker.segments import Side
from shadowfill.oracle.checker.verdict import Rules
from shadowfill.oracle.semantics.terms import Term, extract, signed
from shadowfill.targets.amdgpu.effects import Access, Effects, Space, Trait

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


def is_plain_load(effects: Effects) -> bool:
    return (
        len(effects.accesses) == 1
        and not effects.accesses[0].writes
        and Trait.SYNCHRONISING not in effects.traits
        and not is_fence(effects)
    )


class Ordering:
    """The memory rules for one function. `assumed` gathers the pairs of lines that needed the option."""

    def __init__(self, before: Side, rules: Rules):
        self._before, self._rules = before, rules
        self._has_scalar_writes = any(Trait.SCALAR_CACHE in effects.traits for effects in before.code)
        self.assumed: set[tuple[int, int]] = set()

    def is_constant_load(self, effects: Effects) -> bool:
        return is_plain_load(effects) and self._spaces(effects.accesses[0]) == {"constant"}

    def may_meet(self, first: Effects, second: Effects) -> bool:
        """Whether one of the two writes an address space that the other touches."""
        return any(self._clash(one, other) for one in first.accesses for other in second.accesses)

    def objection(self, earlier: Event, later: Event, uniform: Container[Term]) -> str | None:
        """Why `later` must stay behind `earlier`, if it must."""
        first, second = earlier.effects, later.effects
        if is_fence(first) or is_fence(second):
            return "nothing crosses a fence"
        if self.is_constant_load(first) or self.is_constant_load(second):
            return None
        if Trait.BARRIER in first.traits or Trait.BARRIER in second.traits:
            return None if second in self._free_to_rise else "the barrier orders it against other waves"
        if Trait.SYNCHRONISING in first.traits or Trait.SYNCHRONISING in second.traits:
            return "an atomic or coherent access keeps its place"
        for one, other in itertools.product(earlier.places, later.places):
            if not self._clash(one.access, other.access):
                continue
            overlap = _overlap(one, other)
            if overlap:
                return "the two touch the same bytes"
            if overlap is False and all(term.value is not None or term in uniform for term in one.bases):
                continue
            if not self.assumes_apart(first, [second]):
                return "the two may touch the same bytes (--assume-no-alias says that they do not)"
        return None

    def assumes_apart(self, access: Effects, others: Iterable[Effects]) -> bool:
        if self._rules.assume_no_alias:
            self.assumed.update((access.instruction.line, other.instruction.line) for other in others)
        return self._rules.assume_no_alias

    def excuses_at_barrier(self, access: Effects, barrier: Effects) -> bool:
        """Whether a global load may be in flight at a barrier at which BEFORE had completed it.

        The option alone would excuse nearly any access, since waves pass data through different bases.
        So it is taken only where no write to that space can run before the next barrier.
        """
        if not is_plain_load(access) or "lds" in access.accesses[0].spaces:
            return False
        following = self._before.up_to_next_barrier(barrier)
        if following is None or any(self.may_meet(access, other) for other in following):
            return False
        return self.assumes_apart(
            access, (other for other in self._before.code if self.may_meet(access, other))
        )

    def _clash(self, one: Access, other: Access) -> bool:
        return (one.writes or other.writes) and not self._spaces(one).isdisjoint(self._spaces(other))

    def _spaces(self, access: Access) -> frozenset[Space]:
        is_global = self._has_scalar_writes and "constant" in access.spaces
        return access.spaces | {"global"} if is_global else access.spaces

    @cached_property
    def _free_to_rise(self) -> frozenset[Effects]:
        """Plain global loads before which no global write can run: a barrier orders nothing for them."""
        function, blocks = self._before.function, self._before.blocks
        if any(effects.opcode.startswith("s_setpc") for effects in self._before.code):
            return frozenset()  # its caller may have written

        def may_write(effects: Effects) -> bool:
            written = (access.spaces for access in effects.accesses if access.writes)
            return Trait.OPAQUE in effects.traits or any("global" in spaces for spaces in written)

        behind_write: set[int] = set()
        sources = [index for index, block in enumerate(blocks) if any(map(may_write, block))]
        while sources:
            reached = set(function.blocks[sources.pop()].successors) - behind_write
            behind_write |= reached
            sources += reached
        free = set()
        for index in set(range(len(blocks))) - behind_write:
            for effects in blocks[index]:
                if may_write(effects):
                    break
                if is_plain_load(effects) and "lds" not in effects.accesses[0].spaces:
                    free.add(effects)
        return frozenset(free)
