"""Takes address arithmetic out of a loop: into offsets, in front of it, or into a shared counter."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain

from shadowfill.ir.amdgpu.syntax import parse_instruction
from shadowfill.ir.instruction import Register
from shadowfill.targets.amdgpu.lowering.dataflow import is_vector
from shadowfill.targets.amdgpu.machine import Machine
from shadowfill.targets.amdgpu.rewrites.clusters import Clusters, span
from shadowfill.targets.amdgpu.rewrites.entry_values import Value, values_of
from shadowfill.targets.amdgpu.rewrites.lifting import lift_text, making
from shadowfill.targets.amdgpu.rewrites.ssa import Edit, Operation, SsaLoop, Stretch, Word, joined
from shadowfill.targets.amdgpu.rewrites.sums import ALL_BITS, ONE, EntrySums, Sum, added_up, summands

_LDS_ACCESS = re.compile(r"ds_(read|write)(2(?:st64)?)?_(?!addtid)\w+")
_OFFSET = re.compile(r"\s+offset[01]?:\S+")


def folded(
    loop: SsaLoop, clusters: Clusters, machine: Machine, at_entry: Mapping[str, Value]
) -> Iterator[Edit]:
    """An LDS address that is an earlier one plus a constant gives way to that one, with another offset.

    LDS adds the two modulo 2 to the 32, as the arithmetic did.
    """
    values, entry = values_of(loop, at_entry), EntrySums()

    @cache
    def whole(word: Word) -> Sum:
        maker = loop.maker.get(word)
        if maker and maker.is_pure and word is maker.results[0] and (factors := summands(maker.effects)):
            return added_up(maker.effects, factors, lambda at: whole(_source(maker, at)))
        return entry.of(values[word]) if word in values else {word: 1}

    for stretch in loop.inner:
        bases: dict[Hashable, list[Word]] = defaultdict(list)
        for word in (each.results[0] for each in stretch.operations if _is_sum(each)):
            alike = bases[frozenset(item for item in whole(word).items() if item[0] is not ONE)]
            for base in alike:
                distance = (whole(word).get(ONE, 0) - whole(base).get(ONE, 0) + 2**31 & ALL_BITS) - 2**31
                users = {one: _displaced(machine, one, word, distance) for one in loop.users[word] if one}
                start = (clusters.lives[base] & -clusters.lives[base]).bit_length() - 1
                life = span(start, clusters.lives[word].bit_length() - 1)
                if None not in (*loop.users[word], *users.values()) and clusters.prolong(base, life):
                    yield Edit({word: base}, {old: [new] for old, new in users.items() if new})
                    break
            else:
                alike += [word] * any(one and one.effects.accesses for one in loop.users[word])


def regrouped(loop: SsaLoop, machine: Machine) -> Iterator[Edit]:
    """A chain of sums becomes one instruction, once its invariant parts are added up in front of the loop."""
    chained: set[Operation] = set()

    def opened(operation: Operation, links: list[Operation]) -> Sum:
        links.append(operation)

        def of_operand(at: int) -> Sum:
            word = _source(operation, at)
            maker = loop.maker.get(word) if word not in loop.invariant else None
            is_link = maker and _is_sum(maker) and loop.users[word] == [operation]
            return opened(maker, links) if maker and is_link else {word: 1}

        return added_up(operation.effects, summands(operation.effects), of_operand)

    for last in reversed(loop.body):
        if last in chained or not _is_sum(last) or not _only_addresses(loop, last.results[0]):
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


def with_shared_counters(loop: SsaLoop, machine: Machine) -> Edit:
    """Of VGPRs that advance by one step, one goes on. The others are it plus their distance on entry.

    Only for those that one sum reads, into which `regrouped` can take that distance.
    """
    edits = []
    for stretch in loop.inner:
        counters: dict[Hashable, dict[Register, Operation]] = defaultdict(dict)
        for register, word in stretch.end.items():
            if (step := _step(loop, stretch, register)) is not None:
                counters[step][register] = loop.maker[word]
        for group in (each for each in counters.values() if len(each) > 1):
            choices = [[*_following(loop, machine, stretch, leader, group)] for leader in group]
            edits.append(max(choices, key=len))
    return joined(chain(*edits))


def _step(loop: SsaLoop, stretch: Stretch, register: Register) -> Hashable:
    """What the loop adds to a VGPR, if it does so in this stretch and nowhere else."""
    old, advance = stretch.start.get(register), loop.maker.get(stretch.end[register])
    others = (each for each in loop.inner if each is not stretch)
    if not old or not advance or not _is_sum(advance) or advance.effects.opcode != "v_add_u32":
        return None
    if register not in loop.stretches[0].end or any(
        e.end.get(register) is not e.start.get(register) for e in others
    ):
        return None
    parts = dict(added_up(advance.effects, summands(advance.effects), lambda at: {_source(advance, at): 1}))
    is_steady = parts.pop(old, 0) == 1 and all(one is ONE or one in loop.invariant for one in parts)
    return frozenset(parts.items()) if is_steady and advance.effects.writes == (register,) else None


def _following(
    loop: SsaLoop, machine: Machine, stretch: Stretch, leader: Register, group: Mapping[Register, Operation]
) -> Iterator[Edit]:
    place, taken = {each: at for at, each in enumerate(stretch.operations)}, set[Operation]()
    for register, advance in group.items():
        passed = (each.start[register] for each in loop.inner if register in each.start)
        reads = [(word, one) for word in (*passed, advance.results[0]) for one in loop.users[word]]
        reads = [(word, one) for word, one in reads if one and one is not advance]
        if register == leader or register in loop.stretches[-1].start or len(reads) != 1:
            continue
        ((word, user),) = reads
        if not user or user not in place or user in taken or not _is_sum(user):
            continue
        is_new = word is advance.results[0]
        if is_new != (place[user] > place[group[leader]]) or not _only_addresses(loop, user.results[0]):
            continue
        at_entry = {name: loop.stretches[0].end[name] for name in (register, leader)}
        distance = lift_text(machine, f"v_sub_u32_e32 {register}, {register}, {leader}", at_entry)
        held = {"v0": (stretch.end if is_new else stretch.start)[leader], "v1": distance.results[0]}
        value = lift_text(machine, "v_add_u32_e32 v0, v0, v1", held)
        gone = {(number, register): None for number in range(loop.exit)}
        taken.add(user)
        yield Edit(
            replaced={user: [value, user.reading({word: value.results[0]})]},
            before=[distance],
            starts={place: None for place in gone if place[0]},
            ends=gone,
        )


def _is_sum(operation: Operation) -> bool:
    """Of vectors, and free to use any registers."""
    is_free = operation.is_pure and not operation.copied and all(port.files for port in operation.ports)
    return is_free and bool(summands(operation.effects)) and is_vector(operation.results[0].home)


def _source(operation: Operation, at: int) -> Word:
    word = operation.source(at)
    assert word
    return word


def _is_address(access: Operation, word: Word) -> bool:
    """And no data."""
    ports = [port for port in access.ports if word in port.reads]
    bases = (register for each in access.effects.accesses for register in each.base)
    return len(ports) == 1 and ports[0].registers[0] in bases and len(ports[0].registers) == 1


def _only_addresses(loop: SsaLoop, word: Word) -> bool:
    """Sums that are grouped anew stay out of what the loop carries, where the checker would lose them."""

    def is_passed_on(user: Operation) -> bool:
        is_choice = user.effects.opcode == "v_cndmask_b32" and user.is_pure
        return (is_choice or _is_sum(user)) and _only_addresses(loop, user.results[0])

    return all(user and (_is_address(user, word) or is_passed_on(user)) for user in loop.users[word])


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
    if distance % unit or not all(0 <= offset < (256 if kind[2] else 65536) for offset in offsets):
        return None
    names = ("offset0", "offset1") if kind[2] else ("offset",)
    text = _OFFSET.sub("", instruction.text) + "".join(map(" {}:{}".format, names, offsets))
    is_known = instruction.modifiers.keys() <= {*names}
    return (
        replace(access, effects=machine.decode(parse_instruction(text, instruction.line)))
        if is_known
        else None
    )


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
