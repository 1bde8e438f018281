"""Instructions as the simulator's rows. A row says nothing of its place, so rows can be permuted."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from math import ceil

import numpy as np

from shadowfill.ir.amdgpu.syntax import register_file
from shadowfill.targets.amdgpu.costs import DWORD_BYTES, Cost, Port, bank_slots
from shadowfill.targets.amdgpu.decode import waits_for
from shadowfill.targets.amdgpu.effects import Effects, Trait
from shadowfill.targets.amdgpu.lowering.site import Site
from shadowfill.targets.amdgpu.machine import Machine
from shadowfill.timing import simulator as core
from shadowfill.timing.simulator import Rows

_PORTS: dict[Port, int] = {
    "none": core.NONE,
    "barrier": core.BARRIER,
    "branch": core.BRANCH,
    "scalar": core.SCALAR,
    "valu": core.VECTOR,
    "packed": core.PACKED,
    "matrix": core.MATRIX,
    "lds": core.LDS,
    "vmem": core.VMEM,
}
_COUNTERS = {"vmcnt": core.ON_VMCNT, "lgkmcnt": core.ON_LGKMCNT}


@dataclass(frozen=True)
class AccessSpread:
    """What is known of an access beyond its text.

    `conflict` is how many times as long the LDS banks take as without conflicts, and `lines` how many
    cache lines a VMEM access touches.
    """

    conflict: int = 1
    lines: int = 0


_NOTHING_KNOWN = AccessSpread()


def row_of(
    machine: Machine, effects: Effects, taken: bool = False, spread: AccessSpread = _NOTHING_KNOWN
) -> Rows:
    cost, timing = machine.cost(effects, taken), machine.timing(effects)
    row = _row(cost)
    row[core.IS_NOP] = Trait.NOP in effects.traits
    if not cost.hold:
        return row
    if cost.port == "valu" and cost.valu == 1 and machine.chip.issue.paired_valu:
        row[core.PORT], row[core.IS_SIMPLE] = core.PAIRED, _is_simple(machine, effects)
    if timing.counters:
        row[core.COUNTS] = sum({_COUNTERS[name] for name in timing.counters})
        row[core.COUNTS] |= core.OUT_OF_ORDER * (not timing.in_order)
    if waits := waits_for(effects):
        row[core.VMCNT], row[core.LGKMCNT] = (waits.get(name, core.UNSET) for name in _COUNTERS)
    if effects.opcode == "s_setprio" and isinstance(level := effects.instruction.operands[0].constant, int):
        row[core.PRIORITY] = level % 4
    service = cost.service
    if cost.port == "lds":
        service = max(service, bank_slots(machine.chip, cost.dwords, spread.conflict))
    elif cost.port == "vmem":
        service = max(service, ceil(spread.lines / machine.chip.vmem_cache.lines_per_slot))
    row[core.LATENCY] += service - cost.service
    row[core.SERVICE] = service
    return row


def wait_row(vmcnt: int = core.UNSET, lgkmcnt: int = core.UNSET) -> Rows:
    row = _row(Cost())
    row[core.VMCNT], row[core.LGKMCNT] = vmcnt, lgkmcnt
    return row


def nop_row(slots: int) -> Rows:
    """`s_nop N` takes N + 1 slots."""
    row = _row(Cost(hold=slots))
    row[core.IS_NOP] = True
    return row


def encode(
    machine: Machine,
    code: Sequence[Effects],
    taken: Collection[int] = (),
    spreads: Mapping[int, AccessSpread] | None = None,
) -> Rows:
    """`taken` and `spreads` go by place in `code`."""
    rows = np.empty((len(code), core.COLUMNS), np.int32)
    for index, effects in enumerate(code):
        rows[index] = row_of(machine, effects, index in taken, (spreads or {}).get(index, _NOTHING_KNOWN))
    return rows


def encode_loop(
    machine: Machine,
    code: Sequence[Effects],
    taken: Collection[int] | None = None,
    spreads: Mapping[int, AccessSpread] | None = None,
) -> Rows:
    """Unless `taken` says which branches jump, every `s_branch` does, and the last branch.

    An iteration pays for one branch at its end: an `s_branch` behind a conditional one stands for both.
    """
    branches = [index for index, effects in enumerate(code) if Trait.BRANCH in effects.traits]
    if taken is None:
        taken = {*branches[-1:], *(index for index in branches if code[index].opcode == "s_branch")}
    rows = encode(machine, code, taken, spreads)
    if ends_in_two_branches(code):
        rows[branches[-2:], core.HOLD] = rows[branches[-1], core.HOLD], 0
    return rows


def ends_in_two_branches(code: Sequence[Effects]) -> bool:
    last = [effects for effects in code if Trait.MARK not in effects.traits][-2:]
    return len(last) == 2 and Trait.BRANCH in last[0].traits and last[1].opcode == "s_branch"


def taken_branches(site: Site) -> frozenset[int]:
    """The places in a loop's code of the branches that jump on its way round."""
    taken, end = set(), 0
    for block, following in zip(site.trip, (*site.trip[1:], site.index), strict=True):
        code = site.blocks[block]
        end += len(code)
        if (
            code
            and Trait.BRANCH in code[-1].traits
            and (following != block + 1 or code[-1].opcode == "s_branch")
        ):
            taken.add(end - 1)
    return frozenset(taken)


def _is_simple(machine: Machine, effects: Effects) -> bool:
    named = (each for operand in effects.instruction.operands for each in operand.registers)
    return (
        re.fullmatch(machine.chip.issue.simple_valu, effects.opcode) is not None
        and not effects.instruction.mnemonic.endswith(("_dpp", "_sdwa"))
        and all(register_file(each) == "v" for each in named)
    )


def _row(cost: Cost) -> Rows:
    row = np.zeros(core.COLUMNS, np.int32)
    row[core.PORT], row[core.HOLD], row[core.VALU] = _PORTS[cost.port], cost.hold, cost.valu
    row[core.PASSES], row[core.DRAIN], row[core.STARTS_LATE] = cost.passes, cost.drain, cost.starts_late
    row[core.MEMORY_GAP], row[core.SCALAR_GAP] = cost.memory_gap, cost.scalar_gap
    row[core.SALU_GAP], row[core.BYTES] = cost.salu_gap, cost.dwords * DWORD_BYTES
    row[core.SERVICE], row[core.LATENCY], row[core.STREAMED] = cost.service, cost.latency, cost.streamed
    row[core.VMCNT] = row[core.LGKMCNT] = row[core.PRIORITY] = core.UNSET
    return row
