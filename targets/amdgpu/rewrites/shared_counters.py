"""Lets counters that advance together share one step."""

from collections import defaultdict
from collections.abc import Container, Hashable, Iterator, Mapping
from itertools import chain

from shadowfill.ir.instruction import Register
from shadowfill.targets.amdgpu.machine import Machine
from shadowfill.targets.amdgpu.rewrites.addresses import is_sum, only_addresses, source_of
from shadowfill.targets.amdgpu.rewrites.lifting import lift_text
from shadowfill.targets.amdgpu.rewrites.ssa import Edit, Operation, SsaLoop, Stretch, joined
from shadowfill.targets.amdgpu.rewrites.sums import ONE, added_up, summands


def with_shared_counters(loop: SsaLoop, machine: Machine) -> Edit:
    """Of VGPRs that advance by one step, one goes on. The others are it plus their distance on entry.

    Only for those that one sum reads, into which `regrouped` can take that distance.
    """
    edits, addresses = [], only_addresses(loop)
    for stretch in loop.inner:
        counters: dict[Hashable, dict[Register, Operation]] = defaultdict(dict)
        for register, word in stretch.end.items():
            if (step := _step(loop, stretch, register)) is not None:
                counters[step][register] = loop.maker[word]
        for group in (each for each in counters.values() if len(each) > 1):
            choices = [[*_following(loop, machine, stretch, leader, group, addresses)] for leader in group]
            edits.append(max(choices, key=len))
    return joined(chain(*edits))


def _step(loop: SsaLoop, stretch: Stretch, register: Register) -> Hashable:
    """What the loop adds to a VGPR, if it does so in this stretch and nowhere else."""
    old, advance = stretch.start.get(register), loop.maker.get(stretch.end[register])
    others = (each for each in loop.inner if each is not stretch)
    if not old or not advance or not is_sum(advance) or advance.effects.opcode != "v_add_u32":
        return None
    is_passed_on = all(each.end.get(register) is each.start.get(register) for each in others)
    if register not in loop.stretches[0].end or not is_passed_on:
        return None
    parts = dict(added_up(advance.effects, summands(advance.effects), lambda at: {source_of(advance, at): 1}))
    is_steady = parts.pop(old, 0) == 1 and all(one is ONE or one in loop.invariant for one in parts)
    return frozenset(parts.items()) if is_steady and advance.effects.writes == (register,) else None


def _following(
    loop: SsaLoop,
    machine: Machine,
    stretch: Stretch,
    leader: Register,
    group: Mapping[Register, Operation],
    addresses: Container[Operation],
) -> Iterator[Edit]:
    place, taken = {each: at for at, each in enumerate(stretch.operations)}, set[Operation]()
    for register, advance in group.items():
        passed = (each.start[register] for each in loop.inner if register in each.start)
        reads = [(word, one) for word in (*passed, advance.results[0]) for one in loop.users[word]]
        reads = [(word, one) for word, one in reads if one and one is not advance]
        if register == leader or register in loop.stretches[-1].start or len(reads) != 1:
            continue
        ((word, user),) = reads
        if not user or user not in place or user in taken or not is_sum(user):
            continue
        is_new = word is advance.results[0]
        if is_new != (place[user] > place[group[leader]]) or user not in addresses:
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
            starts={key: None for key in gone if key[0]},
            ends=gone,
        )
