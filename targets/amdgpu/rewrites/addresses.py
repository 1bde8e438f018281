"""Takes address arithmetic out of a loop: into offsets, or in front of it."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from shadowfill.ir.amdgpu.syntax import parse_instruction
from shadowfill.ir.instruction import Register
from shadowfill.targets.amdgpu.lowering.dataflow import is_vector
from shadowfill.targets.amdgpu.machine import Machine
from shadowfill.targets.amdgpu.rewrites.clusters import Clusters, span
from shadowfill.targets.amdgpu.rewrites.entry_values import Value, values_of
from shadowfill.targets.amdgpu.rewrites.lifting import lift_text, making
from shadowfill.targets.amdgpu.rewrites.ssa import Edit, Operation, SsaLoop, Word
from shadowfill.targets.amdgpu.rewrites.sums import ALL_BITS, ONE, EntrySums, Sum, added_up, summands

_LDS_ACCESS = re.compile(r"ds_(read|write)(2(?:st64)?)?_(?!addtid)\w+")
_MOST_PARTS, _MOST_BASES = 16, 4  # far more than an address has; they keep long chains of sums quick
_OFFSET = re.compile(r"\s+offset[01]?:\S+")


def folded(
    loop: SsaLoop, clusters: Clusters, machine: Machine, at_entry: Mapping[str, Value]
) -> Iterator[Edit]:
    """An LDS address that is an earlier one plus a constant gives way to that one, with another offset.

    LDS adds the two modulo 2 to the 32, as the arithmetic did.
    """
    whole = _sums(loop, at_entry)
    for stretch in loop.inner:
        bases: dict[Hashable, list[Word]] = defaultdict(list)
        for word in (each.results[0] for each in stretch.operations if is_sum(each)):
            alike = bases[frozenset(item for item in whole[word].items() if item[0] is not ONE)]
            for base in alike[-_MOST_BASES:]:
                distance = (whole[word].get(ONE, 0) - whole[base].get(ONE, 0) + 2**31 & ALL_BITS) - 2**31
                users = {one: _displaced(machine, one, word, distance) for one in loop.users[word] if one}
                start = (clusters.lives[base] & -clusters.lives[base]).bit_length() - 1
                life = span(start, clusters.lives[word].bit_length() - 1)
                if None not in (*loop.users[word], *users.values()) and clusters.prolong(base, life):
                    yield Edit({word: base}, {old: [new] for old, new in users.items() if new})
                    break
            else:
                alike += [word] * any(one and one.effects.accesses for one in loop.users[word])


def _sums(loop: SsaLoop, at_entry: Mapping[str, Value]) -> dict[Word, Sum]:
    entry, values, found = EntrySums(), values_of(loop, at_entry), dict[Word, Sum]()

    def of_operand(operation: Operation, at: int) -> Sum:
        word = source_of(operation, at)
        return found.get(word, entry.of(values[word]) if word in values else {word: 1})

    for each in loop.operations:
        if each.is_pure and (factors := summands(each.effects)):
            parts = added_up(each.effects, factors, partial(of_operand, each))
            found[each.results[0]] = parts if len(parts) <= _MOST_PARTS else {each.results[0]: 1}
    return found


def regrouped(loop: SsaLoop, machine: Machine) -> Iterator[Edit]:
    """A chain of sums becomes one instruction, once its invariant parts are added up in front of the loop."""
    chained, addresses = set[Operation](), only_addresses(loop)

    def opened(operation: Operation, links: list[Operation]) -> Sum:
        links.append(operation)

        def of_operand(at: int) -> Sum:
            word = source_of(operation, at)
            maker = loop.maker.get(word) if word not in loop.invariant else None
            is_link = maker and is_sum(maker) and loop.users[word] == [operation]
            return opened(maker, links) if maker and is_link and len(links) < _MOST_PARTS else {word: 1}

        return added_up(operation.effects, summands(operation.effects), of_operand)

    for last in reversed(loop.body):
        if last in chained or last not in addresses or not is_sum(last):
            continue
        links: list[Operation] = []
        parts = opened(last, links)
        changing = {one: parts[one] for one in parts if isinstance(one, Word) and one not in loop.invariant}
        before = _adding(machine, {one: parts[one] for one in parts if one not in changing})
        held = (source for each in links for source in each.sources)
        if links[1:] and before and not _is_overwritten(loop, changing.keys() & held, last):
            line, rest = last.effects.instruction.line, before[-1].results[0]
            if new := _adding_to(machine, rest, changing, line):
                chained.update(links)
                yield Edit(replaced={last: [making(new, last.results[0])]}, before=before)


def is_sum(operation: Operation) -> bool:
    """Of vectors, and free to use any registers."""
    is_free = operation.is_pure and not operation.copied and all(port.files for port in operation.ports)
    return is_free and bool(summands(operation.effects)) and is_vector(operation.results[0].home)


def source_of(operation: Operation, at: int) -> Word:
    word = operation.source(at)
    assert word
    return word


def _is_address(access: Operation, word: Word) -> bool:
    """And no data."""
    ports = [port for port in access.ports if word in port.reads]
    bases = (register for each in access.effects.accesses for register in each.base)
    return len(ports) == 1 and ports[0].registers[0] in bases and len(ports[0].registers) == 1


def only_addresses(loop: SsaLoop) -> set[Operation]:
    """The sums and selects whose results end in addresses alone.

    Sums that are grouped anew stay out of what the loop carries, where the checker would lose them.
    """
    found: set[Operation] = set()
    for each in reversed(loop.body):
        if is_sum(each) or (each.effects.opcode == "v_cndmask_b32" and each.is_pure):
            word = each.results[0]
            if all(user and (user in found or _is_address(user, word)) for user in loop.users[word]):
                found.add(each)
    return found


def _is_overwritten(loop: SsaLoop, words: set[Word], reader: Operation) -> bool:
    """Whether one of them is carried in a register that has its next value by then."""
    stretch = next(each for each in loop.inner if reader in each.operations)
    made = {word for each in stretch.operations[: stretch.operations.index(reader)] for word in each.results}
    return any(
        word in words and stretch.end.get(register) in made for register, word in stretch.start.items()
    )


def _displaced(machine: Machine, access: Operation, address: Word, distance: int) -> Operation | None:
    """The same LDS access, `distance` bytes further from its address."""
    effects, instruction = access.effects, access.effects.instruction
    kind = _LDS_ACCESS.fullmatch(effects.opcode)
    if not kind or not _is_address(access, address) or not (ranges := effects.accesses[0].ranges):
        return None
    unit = ranges[0][1] * (64 if "st64" in kind[2] else 1) if kind[2] else 1
    offsets = [(start + distance) // unit for start, _ in ranges]
    names, limit = (("offset0", "offset1"), 256) if kind[2] else (("offset",), 65536)
    if (
        distance % unit
        or instruction.modifiers.keys() - names
        or not all(0 <= one < limit for one in offsets)
    ):
        return None
    text = _OFFSET.sub("", instruction.text) + "".join(map(" {}:{}".format, names, offsets))
    return replace(access, effects=machine.decode(parse_instruction(text, instruction.line)))


def _name(word: Word, number: int) -> Register:
    return f"{'v' if is_vector(word.home) else 's'}{number}"


def _adding(machine: Machine, parts: Sum) -> Sequence[Operation]:
    """Code that leaves a sum of invariants in a VGPR. There is none unless its factors are powers of 2."""
    code = [lift_text(machine, f"v_mov_b32_e32 v0, {parts.get(ONE, 0):#x}", {})]
    for word, factor in parts.items():
        if isinstance(word, Word):
            if not (step := _adding_to(machine, code[-1].results[0], {word: factor}, 0)):
                return []
            code.append(step)
    return code


def _adding_to(machine: Machine, rest: Word, parts: Mapping[Word, int], line: int) -> Operation | None:
    """One instruction, which can read one SGPR."""
    held = {_name(word, number): word for number, word in enumerate(parts, 1)}
    match [*parts.values()], [*held]:
        case [1], [name]:
            text = f"v_add_u32_e32 v0, {name}, v0"
        case [factor], [name] if factor.bit_count() == 1:
            text = f"v_lshl_add_u32 v0, {name}, {factor.bit_length() - 1}, v0"
        case [1, 1], [first, second] if "v" in (first[0], second[0]):
            text = f"v_add3_u32 v0, {first}, {second}, v0"
        case _:
            return None
    return lift_text(machine, text, {**held, "v0": rest}, line)
