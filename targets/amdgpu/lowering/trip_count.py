"""How often a loop runs, where constants in the text decide it. Only timing rests on this."""

from collections.abc import Container, Mapping, Sequence

import numpy as np

from shadowfill.ir.instruction import Operand, Register
from shadowfill.targets.amdgpu.effects import Effects, Trait
from shadowfill.targets.amdgpu.lanes.arithmetic import WORD, operation
from shadowfill.targets.amdgpu.lowering.dataflow import ControlFlow
from shadowfill.targets.amdgpu.lowering.site import EXEC, is_opaque

MOST_TRIPS = 256
_ALL_LANES = dict.fromkeys(EXEC, WORD)
_Constants = set[tuple[Register, int]]


def trip_count(flow: ControlFlow, trip: Sequence[int], loop: Container[int] = ()) -> int | None:
    """On the way `trip` through the blocks of its `loop`. `MOST_TRIPS` stands for that many or more."""

    def transfer(constants: _Constants, effects: Effects, _: int) -> None:
        if Trait.SALU in effects.traits or any(
            name[0] == "s" or name[:3] == "vcc" for name in effects.writes
        ):
            results = _results(dict(constants), effects)
            constants -= {one for one in constants if one[0] in effects.write_set or is_opaque(effects)}
            constants.update(results.items())

    def after(index: int, start: frozenset[tuple[Register, int]]) -> frozenset[tuple[Register, int]]:
        constants = set(start)
        for effects in flow.blocks[index]:
            transfer(constants, effects, index)
        return frozenset(constants)

    states = flow.settle({0: ()}, transfer)
    sources = flow.function.predecessors[trip[0]]
    entries = [index for index in sources if index not in trip and index not in loop and index in states]
    if not entries:
        return None
    constants = frozenset.intersection(*(after(index, states[index]) for index in entries))
    for trips in range(1, MOST_TRIPS):
        for index in trip:
            constants, block = after(index, constants), flow.function.blocks[index]
            stays = [to in trip or to in loop for to in block.successors]
            if all(stays) and not block.falls_off and trip[1:]:
                continue
            branch = flow.blocks[index][-1]
            tested = [dict(constants).get(register) for register in branch.reads]
            if not tested or None in tested:
                return None
            if (any(tested) == branch.opcode.endswith(("1", "nz"))) != stays[0]:
                return trips
    return MOST_TRIPS


def _results(constants: Mapping[Register, int], effects: Effects) -> dict[Register, int]:
    """All lanes are taken to be on, so that a test of VCC is decided by its scalar operands."""
    opcode, operands = effects.opcode, effects.instruction.operands
    known = {**constants, **_ALL_LANES}
    is_compare = opcode.startswith("v_cmp_")
    work = operation(opcode) if is_compare or Trait.SALU in effects.traits else None
    if work is None or not EXEC.isdisjoint(effects.writes) or not known.keys() >= effects.read_set:
        return {}
    results = [name for name in effects.writes if name != "scc"]
    sources = operands if opcode.startswith(("s_addk", "s_mulk")) or not results else operands[1:]
    if len(sources) < 1 + is_compare or not all(
        one.registers or isinstance(one.constant, int) for one in sources
    ):
        return {}
    values = [_value(known, one, is_wide=opcode.endswith("64")) for one in sources]
    values += [known["scc"]] if "scc" in effects.read_set else []
    bits = int(work(*(np.array([value], np.int64) for value in values))[0])
    if is_compare:
        return dict.fromkeys(results, WORD * bits)
    found = {name: bits >> 32 * index & WORD for index, name in enumerate(results)}
    if "scc" in effects.write_set and not results:
        found["scc"] = bits
    elif opcode in ("s_add_u32", "s_addc_u32", "s_sub_u32", "s_subb_u32"):
        found["scc"] = int(bits >> 32 != 0)
    elif opcode.startswith(("s_and", "s_or", "s_xor")):
        found["scc"] = int(any(found.values()))
    return found


def _value(known: Mapping[Register, int], operand: Operand, *, is_wide: bool) -> int:
    parts = (known[name] << 32 * index for index, name in enumerate(operand.registers))
    bits = sum(parts) if operand.registers else int(operand.constant or 0)
    return (bits + 2**63) % 2**64 - 2**63 if is_wide else bits & WORD
