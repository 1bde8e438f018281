"""A block's instructions with some multiplies and adds contracted, ready to be lowered and scheduled.

A multiply-add reads its factors later than the multiply did. Where one is overwritten in between, the
multiply-add moves up, or else one of the two values moves to a free register. The padding goes stale,
which is harmless: lowering derives it anew.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import NamedTuple

from shadowfill.ir.instruction import Register
from shadowfill.targets.amdgpu.effects import Effects, Trait
from shadowfill.targets.amdgpu.lowering.cells import Cells, lift, read_before_written
from shadowfill.targets.amdgpu.lowering.fusions import Offer, Pair
from shadowfill.targets.amdgpu.lowering.nodes import Node, SplitProver
from shadowfill.targets.amdgpu.lowering.site import EXEC, Site, is_opaque
from shadowfill.targets.amdgpu.lowering.whole_wave import whole_wave_registers
from shadowfill.targets.amdgpu.multiply_add import MultiplyAdd, multiply_add
from shadowfill.targets.amdgpu.packed import halves
from shadowfill.targets.amdgpu.spelling import with_registers

_MOST_RENAMINGS = 4  # for one product: two factors of two registers each


@dataclass(frozen=True, eq=False)
class ContractedSite(Site):
    """`body` stands in for the block's code."""

    body: Sequence[Effects] = field(default=(), kw_only=True)

    @cached_property
    def code(self) -> list[Effects]:
        return list(self.body)


class _Tag(NamedTuple):
    """An instruction of the input, or one half of it."""

    position: int
    half: int | None = None


_Code = dict[_Tag, Effects]
_Wanted = Mapping[_Tag, int | None]  # for each user, the half of the product that it takes


def contracted(offer: Offer, pairs: Iterable[Pair], sizes: Mapping[str, int], prove: SplitProver) -> Site:
    """Leaves out the pairs for which it finds no registers, among the first `sizes` of each file."""
    site, nodes = offer.lowered.site, offer.lowered.nodes
    wanted: dict[int, dict[_Tag, int | None]] = defaultdict(dict)
    for product, user in sorted(pairs):
        wanted[nodes[product].position][_tag(nodes[user])] = _tag(nodes[product]).half
    block = _Block(offer, sizes, prove)
    code = {_Tag(position): effects for position, effects in enumerate(site.code)}
    for position, users in wanted.items():
        code = block.contract(code, _Tag(position), users) or code
    if list(code.values()) == site.code:
        return site
    place = {each.name: getattr(site, each.name) for each in fields(Site)}
    return ContractedSite(**place, body=list(code.values()))


def _tag(node: Node) -> _Tag:
    half = None if node.merge is None else node.whole.writes.index(node.effects.writes[0])
    return _Tag(node.position, half)


class _Block:
    def __init__(self, offer: Offer, sizes: Mapping[str, int], prove: SplitProver):
        site = offer.lowered.site
        self._machine, self._permission = site.machine, offer.permission
        self._sizes, self._prove, self._whole_wave = sizes, prove, whole_wave_registers(site)
        self._splittable = {node.position for node in offer.lowered.nodes if node.merge is not None}
        self._at_end = offer.lowered.live_out | (read_before_written(site.code) if site.is_loop else set())

    def contract(self, code: _Code, product: _Tag, wanted: _Wanted) -> _Code | None:
        """All the wanted users of one multiply, or none."""
        for _ in range(_MOST_RENAMINGS + 1):
            split, made = self._multiply_adds(code, product, wanted)
            if not made:
                return None
            fused = {**split, **{tag: each.effects for tag, each in made.items()}}
            rest = self._rest_of(split, product, made)
            if rest:
                fused[product] = rest
            if arranged := _arranged(fused, product, made, is_kept=rest is not None):
                return arranged
            renamed = self._out_of_the_way(code, product, made, rest)
            if renamed is None:
                return None
            code = renamed
        return None

    def _multiply_adds(
        self, code: _Code, product: _Tag, wanted: _Wanted
    ) -> tuple[_Code, dict[_Tag, MultiplyAdd]]:
        """Also the code, with those users split of which one half alone is contracted."""
        whole, made = code[product], {}
        parts = dict(enumerate(map(self._machine.decode, halves(whole) or ())))
        for user, half in wanted.items():
            unsplit = _Tag(user.position)
            if unsplit in made:
                continue
            is_entire = user == unsplit or {_Tag(user.position, 0), _Tag(user.position, 1)} <= wanted.keys()
            if is_entire and (found := self._entire(code, product, unsplit)):
                made[unsplit] = found
                continue
            code = code if user in code else self._split(code, unsplit)
            part = whole if half is None else parts.get(half)
            if part is None or user not in code:
                return code, {}
            if not (found := multiply_add(part, code[user], self._machine, self._permission)):
                return code, {}
            made[user] = found
        return code, made

    def _entire(self, code: _Code, product: _Tag, user: _Tag) -> MultiplyAdd | None:
        """Of two whole instructions, if no half of the product is overwritten on its way."""
        if user not in code:
            return None
        tags, taken = list(code), code[product].write_set & code[user].read_set
        if any(taken & code[tag].write_set for tag in tags[tags.index(product) + 1 : tags.index(user)]):
            return None
        return multiply_add(code[product], code[user], self._machine, self._permission)

    def _split(self, code: _Code, packed: _Tag) -> _Code:
        orders = self._prove(code[packed], self._machine) if packed in code else ()
        if not orders:
            return code
        parts = enumerate(map(self._machine.decode, halves(code[packed]) or ()))
        pair = [(_Tag(packed.position, half), part) for half, part in parts]
        pair = pair if "low_first" in orders else pair[::-1]
        return dict(entry for item in code.items() for entry in (pair if item[0] == packed else [item]))

    def _rest_of(self, code: _Code, product: _Tag, made: Mapping[_Tag, MultiplyAdd]) -> Effects | None:
        """What is left of the multiply for its other readers."""
        whole, tags = code[product], list(code)
        later = [
            (code[tag], made[tag].addend if tag in made else code[tag].read_set)
            for tag in tags[tags.index(product) + 1 :]
        ]
        live = [index for index, name in enumerate(whole.writes) if self._is_live(name, later)]
        if len(live) == 1 and product.position in self._splittable and (parts := halves(whole)):
            return self._machine.decode(parts[live[0]])
        return whole if live else None

    def _is_live(self, register: Register, later: Iterable[tuple[Effects, frozenset[Register]]]) -> bool:
        """Once EXEC has changed, a write may leave some lanes as they were."""
        has_same_lanes = True
        for effects, reads in later:
            if register in reads or is_opaque(effects):
                return True
            if register in effects.write_set and has_same_lanes:
                return False
            has_same_lanes &= EXEC.isdisjoint(effects.writes)
        return register in self._at_end

    def _out_of_the_way(
        self, code: _Code, product: _Tag, made: Mapping[_Tag, MultiplyAdd], rest: Effects | None
    ) -> _Code | None:
        """The code with an overwritten factor, or the value that overwrites it, in other registers."""
        if not self._sizes:
            return None
        tags, body = list(code), list(code.values())
        cells, start = lift(body, self._at_end, self._whole_wave, use_agprs=False), tags.index(product)
        ends = {tag: tags.index(tag if tag in code else _Tag(tag.position)) for tag in made}
        for user, end in ends.items():
            for at in range(start, end + (user not in code)):
                written = body[at].write_set if at > start else rest.write_set if rest else frozenset()
                for register in sorted(written & made[user].factors):
                    groups = cells.written(at, register).group, cells.read(start, register).group
                    for group in groups if groups[0] != groups[1] else ():
                        if group is not None and (moved := self._moved(body, cells, group, start, end)):
                            return dict(zip(tags, moved, strict=True))
        return None

    def _moved(
        self, body: Sequence[Effects], cells: Cells, index: int, start: int, end: int
    ) -> list[Effects] | None:
        """To the first registers that are free while the group lives, and from `start` to `end`."""
        group = cells.groups[index]
        places = (
            at for table in (cells.of_read, cells.of_write) for (at, _), of in table.items() if of == index
        )
        start, *_, end = sorted({start, end, *places})
        touched = {name for each in body[start : end + 1] for name in each.reads + each.writes}
        later = [(each, each.read_set) for each in body[end + 1 :]]
        for first in range(
            group.first % group.alignment, self._sizes[group.file] - group.size + 1, group.alignment
        ):
            names = [f"{group.file}{number}" for number in range(first, first + group.size)]
            if touched.isdisjoint(names) and not any(self._is_live(name, later) for name in names):
                return list(self._renamed(body, cells, index, first - group.first))
        return None

    def _renamed(self, body: Sequence[Effects], cells: Cells, group: int, shift: int) -> Iterator[Effects]:
        for position, effects in enumerate(body):
            changes = {
                each.operand: [
                    f"{name[0]}{int(name[1:]) + shift}"
                    for name in effects.instruction.operands[each.operand].registers
                ]
                for each in effects.fields
                if cells.group_of(position, each) == group
            }
            yield self._machine.decode(with_registers(effects.instruction, changes)) if changes else effects


def _arranged(code: _Code, product: _Tag, made: Mapping[_Tag, MultiplyAdd], *, is_kept: bool) -> _Code | None:
    """An order in which each multiply-add comes before whatever overwrites its factors."""
    order = list(code)
    start = order.index(product)
    if not is_kept:
        order.remove(product)

    def first_overwrite(user: _Tag) -> int | None:
        places = range(start, order.index(user))
        return next((at for at in places if made[user].factors & code[order[at]].write_set), None)

    for user in made:
        if (first := first_overwrite(user)) is not None:
            end = order.index(user) + 1
            rising = _ancestors(order[first:end], code, made)
            if not all(Trait.VALU in code[tag].traits for tag in rising):
                return None
            order[first:end] = sorted(order[first:end], key=lambda tag: tag not in rising)
    if any(first_overwrite(user) is not None for user in made):
        return None
    return {tag: code[tag] for tag in order}


def _ancestors(window: Sequence[_Tag], code: _Code, made: Mapping[_Tag, MultiplyAdd]) -> set[_Tag]:
    """The last of the window, and all that registers keep before it."""
    found: set[_Tag] = set()
    read: set[Register] = set()
    written: set[Register] = set()
    for tag in reversed(window):
        reads, writes = made[tag].addend if tag in made else code[tag].read_set, code[tag].write_set
        if not found or writes & (read | written) or reads & written:
            found.add(tag)
            read |= reads
            written |= writes
    return found
