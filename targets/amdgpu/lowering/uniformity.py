"""What is the same in all waves of a workgroup: the kernel's arguments, and the way to each barrier."""

from collections.abc import Container, Iterable

import networkx as nx

from shadowfill.ir.instruction import Operand, Register
from shadowfill.targets.amdgpu.effects import Effects, Trait
from shadowfill.targets.amdgpu.lowering.dataflow import ControlFlow, is_vector
from shadowfill.targets.amdgpu.lowering.site import EXEC, is_opaque

# The user SGPRs in their order, with their sizes: AMDGPUUsage, "Initial Kernel Execution State".
_USER_SGPRS = {
    "private_segment_buffer": 4,
    "dispatch_ptr": 2,
    "queue_ptr": 2,
    "kernarg_segment_ptr": 2,
    "dispatch_id": 2,
    "flat_scratch_init": 2,
    "private_segment_size": 1,
    "kernarg_preload_length": 1,
}
_MASK_LOGIC = ("s_mov_b64", "s_not_b64", *(f"s_{name}_b64" for name in ("and", "andn2", "or", "orn2", "xor")))
_INVERTING = ("s_not_b64", "s_orn2_b64")
_END = -1


def _user_sgprs(flow: ControlFlow) -> dict[str, int]:
    return {
        key: size * flow.function.descriptor.get(f"user_sgpr_{key}", 0) for key, size in _USER_SGPRS.items()
    }


def argument_loads(flow: ControlFlow) -> set[Effects]:
    """The scalar loads through the pointer to the kernel's arguments, or through a copy of it."""
    sizes = _user_sgprs(flow)
    if not sizes["kernarg_segment_ptr"]:
        return set()
    first = sum(list(sizes.values())[:3])

    def transfer(halves: set[str], effects: Effects, _: int) -> None:
        is_copy = effects.opcode in ("s_mov_b32", "s_mov_b64")
        pairs = zip(effects.writes, effects.reads if is_copy else (), strict=False)
        copies = [f"{half} {to}" for to, source in pairs for half in "01" if f"{half} {source}" in halves]
        halves -= {fact for fact in halves if is_opaque(effects) or fact[2:] in effects.write_set}
        halves.update(copies)

    return {
        effects
        for effects, halves in flow.facts({0: (f"0 s{first}", f"1 s{first + 1}")}, transfer)
        if effects.opcode.startswith("s_load_")
        and all(f"{half} {name}" in halves for half, name in enumerate(effects.accesses[0].base[:2]))
    }


def barriers_are_uniform(flow: ControlFlow, racing: Container[Effects]) -> bool:
    """Whether no branch that waves may take differently decides if a barrier runs.

    What is computed under such a branch differs between waves too, so the two are found together.
    So does what the `racing` loads read.
    """
    onward = flow.graph.copy()
    onward.add_node(_END)
    ends = (
        index for index, block in enumerate(flow.function.blocks) if block.falls_off or not block.successors
    )
    onward.add_edges_from((index, _END) for index in ends)
    joins = nx.immediate_dominators(onward.reverse(), _END)
    last = {block[-1]: index for index, block in enumerate(flow.blocks) if onward.out_degree(index) > 1}
    divergent: set[int] = set()

    def transfer(facts: set[str], effects: Effects, index: int) -> None:
        is_trusted = index not in divergent and effects not in racing
        _track(facts, effects, effects in flow.unmasked, is_trusted)

    while True:
        forks = [
            last.pop(effects)
            for effects, facts in flow.facts({0: _at_launch(flow)}, transfer)
            if effects in last and not _is_uniform_branch(facts, effects, effects in flow.unmasked)
        ]
        for fork in forks:
            region = nx.restricted_view(flow.graph, [joins.get(fork, _END)], [])
            divergent.update(target for _, target in nx.edge_dfs(region, fork))
        if any(Trait.BARRIER in effects.traits for index in divergent for effects in flow.blocks[index]):
            return False
        if not forks:
            return True


def _at_launch(flow: ControlFlow) -> list[Register]:
    descriptor = flow.function.descriptor
    users = descriptor.get("user_sgpr_count", sum(_user_sgprs(flow).values()))
    ids = sum(descriptor.get(f"system_sgpr_workgroup_id_{axis}", 0) for axis in "xyz")
    return ["mode", *(f"s{number}" for number in range(users + ids))]


# The facts are registers that hold one value in the whole workgroup, and two weaker ones about lane masks,
# since a workgroup's last wave may have fewer lanes: all lanes agree, and the bits of absent lanes are 0 too.
def _agreed(registers: Iterable[Register]) -> set[str]:
    return {f"agreed {register}" for register in registers}


def _clean(registers: Iterable[Register]) -> set[str]:
    return {f"clean {register}" for register in registers}


def _is_uniform_branch(facts: set[str], branch: Effects, is_unmasked: bool) -> bool:
    if branch.opcode.startswith("s_cbranch_exec"):
        return is_unmasked
    return bool(branch.reads) and (facts >= branch.read_set or facts >= _clean(branch.reads))


def _track(facts: set[str], effects: Effects, is_unmasked: bool, is_trusted: bool) -> None:
    found = _results(facts, effects, is_unmasked) if effects.writes and is_trusted else set()
    scalars = [register for register in effects.writes if not is_vector(register)]
    facts.difference_update(effects.writes, _agreed(scalars), _clean(scalars))
    facts |= found


def _results(facts: set[str], effects: Effects, is_unmasked: bool) -> set[str]:
    opcode, sources = effects.opcode, effects.instruction.operands[1:]

    def is_mask(operand: Operand, fact: set[str]) -> bool:
        is_exec = is_unmasked and set(operand.registers) == EXEC
        return is_exec or (bool(fact) and facts >= fact) or operand.constant == 0

    def agrees(operand: Operand) -> bool:
        return operand.constant == -1 or is_mask(operand, _agreed(operand.registers))

    if Trait.VALU in effects.traits:
        if opcode == "v_cndmask_b32" and len(sources) == 3:
            is_same = agrees(sources[2]) and all(facts.issuperset(one.registers) for one in sources[:2])
        else:
            is_same = Trait.LANEWISE in effects.traits and facts >= effects.read_set - EXEC
        if not (is_same and is_unmasked):
            return set()
        if opcode.startswith("v_cmp"):
            return _agreed(effects.writes) | _clean(effects.writes)
        return {name for name in effects.writes if is_vector(name) or opcode.startswith("v_read")}
    is_pure = Trait.SALU in effects.traits or opcode.startswith(("s_load_", "s_buffer_load_"))
    if not is_pure or Trait.FENCE in effects.traits or opcode.startswith("s_getreg"):
        return set()
    found = set(effects.writes) - EXEC if facts >= effects.read_set else set()
    is_choice = opcode == "s_cselect_b64" and "scc" in facts
    if (opcode in _MASK_LOGIC or is_choice) and all(map(agrees, sources)):
        result = effects.instruction.operands[0].registers
        clean = [is_mask(one, _clean(one.registers)) for one in sources]
        if opcode == "s_and_b64":
            is_clean = any(clean)
        else:
            is_clean = clean[0] if opcode == "s_andn2_b64" else all(clean) and opcode not in _INVERTING
        found |= _agreed(result) | (_clean(result) | ({"scc"} & effects.write_set) if is_clean else set())
    return found
