"""What is the same in all waves of a workgroup, and what follows for EXEC, branches and pointers."""

import re
from functools import reduce
from operator import and_

from shadowfill.ir.amdgpu.syntax import register_file
from shadowfill.ir.instruction import Operand
from shadowfill.oracle.checker.conditions import EXEC
from shadowfill.oracle.checker.dataflow import (
    Facts,
    assign,
    fixed_point,
    on_every_path,
    post_dominators,
    reached,
)
from shadowfill.oracle.checker.segments import Side
from shadowfill.targets.amdgpu.effects import Effects, Trait

# The same value in all waves, and in all their launched lanes.
_SAME = 1
# As a lane mask: the launched lanes of the workgroup all have one bit; no other lane is set; all of them are.
_AGREES, _INSIDE, _FULL = 2, 4, 8
# A half of a pointer into the kernel's arguments or its dispatch packet.
_ARGUMENTS = 16
_LAUNCH_MASK = _AGREES | _INSIDE | _FULL
_MASK_CONSTANTS = {0: _AGREES | _INSIDE, -1: _AGREES | _FULL}

# The SGPRs that a launch fills, in their order (AMDGPUUsage, "Initial Kernel Execution State").
_POINTERS = (
    ("private_segment_buffer", 4, 0),
    ("dispatch_ptr", 2, _ARGUMENTS),
    ("queue_ptr", 2, 0),
    ("kernarg_segment_ptr", 2, _ARGUMENTS),
)
_OTHER_USER_SGPRS = {
    "dispatch_id": 2,
    "flat_scratch_init": 2,
    "private_segment_size": 1,
    "kernarg_preload_length": 1,
}
_MASK_OP = re.compile(r"s_(and|andn2|or|xor)(_saveexec)?_b64")
_TESTED = {"s_cbranch_scc": ("scc",), "s_cbranch_vcc": ("vcc_lo", "vcc_hi"), "s_cbranch_exec": EXEC}


class Uniformity:
    """`divergent` are the blocks that some waves may run more often than others.

    `narrowed` instructions may run with lanes off that were on at entry.
    `argument_loads` read constant memory.
    """

    def __init__(self, side: Side):
        self._side = side
        self._edges = [block.successors for block in side.function.blocks]
        self.divergent: set[int] = set()
        self.narrowed: set[Effects] = set()
        self.argument_loads: set[Effects] = set()
        self._splits: set[int] = set()
        joins = post_dominators(side.function)
        settled: set[int] = set()
        while True:
            fixed_point(self._edges, {0: self._entry()}, self._run, on_every_path)
            if self._splits == settled:
                return
            for split in sorted(self._splits - settled):
                if split not in self.divergent:  # else all that it decides is there already
                    self.divergent |= reached(self._edges, [split], stop=joins.get(split))
            settled |= self._splits

    def _entry(self) -> Facts:
        facts = dict.fromkeys(EXEC, _LAUNCH_MASK) | {"mode": _SAME}
        fields = self._side.function.descriptor
        if not any(name.startswith("user_sgpr") for name in fields):
            return facts
        given = [
            bits for name, size, bits in _POINTERS for _ in range(size * fields.get(f"user_sgpr_{name}", 0))
        ]
        others = sum(size * fields.get(f"user_sgpr_{name}", 0) for name, size in _OTHER_USER_SGPRS.items())
        ids = sum(fields.get(f"system_sgpr_workgroup_id_{axis}", int(axis == "x")) for axis in "xyz")
        given += [0] * (fields.get("user_sgpr_count", len(given) + others) + ids - len(given))
        return facts | {f"s{number}": _SAME | bits for number, bits in enumerate(given)}

    def _run(self, index: int, facts: Facts) -> None:
        for effects in self._side.blocks[index]:
            if not _common(facts, EXEC) & _FULL:
                self.narrowed.add(effects)
            if Trait.SMEM in effects.traits and effects.opcode.startswith("s_load"):
                self.argument_loads.discard(effects)
                if any(_common(facts, access.base[:2]) & _ARGUMENTS for access in effects.accesses):
                    self.argument_loads.add(effects)
            if len(self._edges[index]) + self._side.function.blocks[index].falls_off > 1 and (
                Trait.BRANCH in effects.traits and not _goes_one_way(effects, facts)
            ):
                self._splits.add(index)
            if Trait.OPAQUE in effects.traits or effects in self._side.indexed:
                facts.clear()
            elif effects.writes:
                _compute(effects, facts)
                for register in effects.writes if index in self.divergent else ():
                    bits = facts.get(register, 0) & ~(_SAME | _AGREES)
                    assign(facts, [register], bits | _AGREES * bool(bits & _FULL))


def _common(facts: Facts, registers: tuple[str, ...]) -> int:
    return reduce(and_, (facts.get(register, 0) for register in registers), -1)


def _of(facts: Facts, operand: Operand) -> int:
    if operand.registers:
        return _common(facts, operand.registers)
    if operand.constant is None:
        return 0
    return _SAME | (_MASK_CONSTANTS.get(operand.constant, 0) if isinstance(operand.constant, int) else 0)


def _is_zero_alike(bits: int) -> bool:
    """Whether the value is zero in all waves or in none."""
    return bool(bits & _SAME or (bits & _AGREES and bits & _INSIDE))


def _goes_one_way(branch: Effects, facts: Facts) -> bool:
    tested = next((registers for name, registers in _TESTED.items() if branch.opcode.startswith(name)), None)
    return tested is not None and _is_zero_alike(_common(facts, tested))


def _compute(effects: Effects, facts: Facts) -> None:
    opcode, operands = effects.opcode, effects.instruction.operands
    if match := _MASK_OP.fullmatch(opcode):
        old = _common(facts, EXEC)
        bits = _combined(match[1], _of(facts, operands[1]), old if match[2] else _of(facts, operands[2]))
        assign(facts, operands[0].registers, old if match[2] else bits)
        assign(facts, EXEC if match[2] else (), bits)
        assign(facts, ["scc"], _SAME * _is_zero_alike(bits))
    elif Trait.VALU in effects.traits:
        _compute_lanes(effects, facts)
    elif opcode == "s_mov_b64":
        assign(facts, effects.writes, _of(facts, operands[1]))
    elif opcode == "s_cselect_b64" and facts.get("scc", 0) & _SAME:
        assign(facts, effects.writes, _of(facts, operands[1]) & _of(facts, operands[2]))
    elif Trait.SALU in effects.traits or Trait.SMEM in effects.traits:
        # A fence or a coherent load may give each wave another value: the time, its id, a flag.
        is_function = effects.traits.isdisjoint((Trait.FENCE, Trait.SYNCHRONISING))
        bits = _common(facts, effects.reads) & _SAME * is_function
        sources = [_of(facts, operand) for operand in operands[1:] if operand.constant is None]
        moves_pointer = opcode in ("s_mov_b32", "s_add_u32", "s_addc_u32") and len(sources) == 1
        pointer = sources[0] & _ARGUMENTS if moves_pointer else 0
        assign(facts, effects.writes, bits)
        assign(facts, operands[0].registers if pointer else (), bits | pointer)
    else:
        assign(facts, effects.writes, 0)


def _combined(operation: str, one: int, other: int) -> int:
    bits = one & other & (_SAME | _AGREES | _INSIDE)
    match operation:
        case "and":
            return bits | (one | other) & _INSIDE | one & other & _FULL
        case "andn2":
            return bits | one & _INSIDE
        case "or" if (one | other) & _FULL:
            return bits | _FULL | _AGREES
    return bits


def _compute_lanes(effects: Effects, facts: Facts) -> None:
    mask = _common(facts, EXEC)
    if effects.opcode.startswith("v_cndmask"):
        sources = effects.instruction.operands[1:]
        chooser = _of(facts, sources[2]) if sources[2:] else _common(facts, _TESTED["s_cbranch_vcc"])
        is_same = bool(chooser & _AGREES) and all(_of(facts, one) & _SAME for one in sources[:2])
        is_same &= effects.traits.isdisjoint((Trait.DPP, Trait.PARTIAL_WRITE))
    else:
        is_same = Trait.LANEWISE in effects.traits and all(
            facts.get(register, 0) & _SAME for register in effects.reads if register not in EXEC
        )
    is_same &= not any(
        register in EXEC for one in effects.instruction.operands[1:] for register in one.registers
    )
    for register in effects.writes:
        if register_file(register) in ("v", "a"):
            bits = _SAME * (is_same and bool(mask & _FULL))
        elif effects.opcode.startswith("v_cmp"):
            bits = mask & (_INSIDE | _AGREES * is_same)
        else:
            bits = _SAME * (is_same and effects.opcode == "v_readfirstlane_b32")
        assign(facts, [register], bits)
