"""What each access of a function may have been in the source (docs/memory-model.md, "Kinds of access")."""

import re
from functools import cached_property

from shadowfill.oracle.checker.barriers import idle_barriers, quiet_barriers
from shadowfill.oracle.checker.lds_buffers import LdsBuffers
from shadowfill.oracle.checker.segments import Side
from shadowfill.oracle.checker.uniformity import Uniformity
from shadowfill.oracle.checker.value_flow import Uses, payload_stores
from shadowfill.targets.amdgpu.effects import Access, Effects, Space, Trait

_NEVER_ATOMIC = re.compile(r"s_.*|.*_tr_?\d*_.*|.*format.*|image.*")
_WIDEST_ATOMIC = 8
_SHARED: frozenset[Space] = frozenset({"global", "lds"})


def spaces(access: Access) -> frozenset[Space]:
    """Scalar loads read global memory."""
    return access.spaces | {"global"} if "constant" in access.spaces else access.spaces


def is_private(effects: Effects) -> bool:
    return bool(effects.accesses) and all(_SHARED.isdisjoint(spaces(access)) for access in effects.accesses)


def _is_narrow(effects: Effects) -> bool:
    if len(effects.accesses) != 1 or is_private(effects) or _NEVER_ATOMIC.fullmatch(effects.opcode):
        return False
    ranges = effects.accesses[0].ranges
    return ranges is None or (len(ranges) == 1 and ranges[0][1] <= _WIDEST_ATOMIC)


class Kinds:
    """Each analysis runs only once a rule asks for it."""

    def __init__(self, side: Side, isa: str):
        self.side, self._isa = side, isa
        # Where an atomic of workgroup scope has no scope bits.
        self._unmarked: frozenset[Space] = _SHARED if isa == "gfx90a" else frozenset({"lds"})
        self._has_unseen = side.is_called or any(Trait.OPAQUE in one.traits for one in side.code)
        is_whole = side.is_kernel or side.is_called or any(one.opcode == "s_endpgm" for one in side.code)
        self._is_snippet = not is_whole and any(block.falls_off for block in side.function.blocks)
        self._narrow = [
            one
            for one in side.code
            if _is_narrow(one) and Trait.SYNCHRONISING not in one.traits and one not in side.plain
        ]

    @cached_property
    def _uniformity(self) -> Uniformity:
        return Uniformity(self.side)

    @cached_property
    def buffers(self) -> LdsBuffers:
        return LdsBuffers(self.side, self._isa)

    @cached_property
    def constant_loads(self) -> frozenset[Effects]:
        if not any(Trait.SMEM in one.traits for one in self.side.code):
            return self.side.invariant
        loads = (one for one in self._uniformity.argument_loads if Trait.SYNCHRONISING not in one.traits)
        return self.side.invariant.union(loads)

    @cached_property
    def quiet_barriers(self) -> set[Effects]:
        return quiet_barriers(self.side, self._uniformity)

    @cached_property
    def idle_barriers(self) -> set[Effects]:
        return idle_barriers(self.side, self._uniformity)

    @cached_property
    def acquires(self) -> frozenset[Effects]:
        loads = [one for one in self._narrow if not one.accesses[0].writes]
        if not loads:
            return frozenset()
        uses = Uses(self.side, self._uniformity.narrowed)
        written = (access.spaces for one in self.side.code for access in one.accesses if access.writes)
        flagged = self._unmarked & self._anywhere(*written)
        return frozenset(
            load
            for load in loads
            if uses.steers(load) or (uses.is_used(load) and not flagged.isdisjoint(load.accesses[0].spaces))
        )

    @cached_property
    def releases(self) -> frozenset[Effects]:
        stores = [one for one in self._narrow if one.accesses[0].writes]
        if not stores:
            return frozenset()
        payload = payload_stores(self.side)
        readers = (one for one in self.side.code if one in self.acquires or Trait.SYNCHRONISING in one.traits)
        watched = self._anywhere(
            self._unmarked - {"lds"}, *(spaces(a) for one in readers for a in one.accesses)
        )
        return frozenset(
            store
            for store in stores
            if store not in payload or not watched.isdisjoint(store.accesses[0].spaces)
        )

    def _anywhere(self, *seen: frozenset[Space]) -> frozenset[Space]:
        """Where the whole kernel may do something, given where this code does."""
        if self._is_snippet:
            return frozenset()
        return _SHARED if self._has_unseen else _SHARED & frozenset[Space]().union(*seen)
