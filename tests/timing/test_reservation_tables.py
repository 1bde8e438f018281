"""What the solvers are told of one wave is what the simulator does, and never more."""

from collections import defaultdict

import pytest
from random_code import random_code

from shadowfill.ir.problem import Op, Problem, Schedule
from shadowfill.oracle.schedule import check_schedule
from shadowfill.targets.amdgpu.decode import waits_for
from shadowfill.targets.amdgpu.machine import CHIPS, load_machine
from shadowfill.timing import simulator as core
from shadowfill.timing.one_wave import steady_state, straight_line


def slots_by_the_tables(machine, code):
    """Each op as early as its uses and the latencies allow, in order. Every branch is taken."""
    free, drained, ends = defaultdict(int), defaultdict(int), defaultdict(list)
    now, slots = 0, []
    for effects in code:
        uses = machine.uses(effects, taken="branch" in effects.traits)
        now = max(now, *((drained if use.after_drain else free)[use.resource] - use.start for use in uses))
        slots.append(now)
        for use in uses:
            free[use.resource] = now + use.start + use.cycles
            drained[use.resource] = max(drained[use.resource], free[use.resource] + use.drain)
        for count in machine.counts(effects):
            ends[count.counter].append(now + count.latency)
        for counter, left in waits_for(effects).items():
            now = max(now, *sorted(ends[counter], reverse=True)[left : left + 1], 0)
    return slots


def is_queued(timeline):
    """Whether an access completed later than its latency says, or an MFMA started late."""
    rows, trace = timeline.rows[timeline.trace[:, core.ROW]], timeline.trace
    is_late = trace[:, core.COMPLETED] > trace[:, core.ISSUED] + rows[:, core.LATENCY]
    return bool((is_late & (rows[:, core.COUNTS] > 0)).any() or rows[:, core.STARTS_LATE].any())


@pytest.mark.parametrize("chip", CHIPS)
@pytest.mark.parametrize("is_loop", [False, True])
def test_the_tables_give_the_simulators_slots_unless_a_queue_backs_up(chip, is_loop):
    machine, exact = load_machine(chip), 0
    for seed in range(100):
        code = random_code(machine, seed, is_loop)
        timeline = (steady_state if is_loop else straight_line)(machine, code)
        simulated = timeline.trace[:, core.ISSUED].tolist()[: 12 * len(code)]
        tabled = slots_by_the_tables(machine, code * (len(simulated) // len(code)))
        assert all(least <= slot for least, slot in zip(tabled, simulated, strict=True)), seed
        if not is_queued(timeline):
            assert tabled == simulated, seed
            exact += any(map(machine.counts, code))
    assert exact >= 10


@pytest.mark.parametrize("chip", CHIPS)
def test_a_steady_state_is_a_modulo_schedule_of_the_tables(chip):
    machine, checked = load_machine(chip), 0
    for seed in range(40):
        code = random_code(machine, seed, is_loop=True)
        timeline = steady_state(machine, code)
        laps = timeline.trace[:, core.ISSUED].reshape(-1, len(code))
        if set(laps[-1] - laps[-2]) == {timeline.cycles}:
            ops = (Op(each.opcode, machine.uses(each, taken=each is code[-1])) for each in code)
            problem = Problem(machine.resources, tuple(ops), (), max_stages=2)
            assert not list(check_schedule(problem, Schedule(timeline.cycles, timeline.slots))), seed
            checked += 1
    assert checked >= 20
