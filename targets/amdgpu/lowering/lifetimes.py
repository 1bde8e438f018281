"""From a schedule to the problem of assigning registers.

A lifetime is stretched over the slots in which overwriting its register would need padding.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache

from shadowfill.ir.allocation import Allocation, Bundle, Place
from shadowfill.ir.amdgpu.syntax import parse_instruction, register_file
from shadowfill.ir.instruction import Register
from shadowfill.ir.problem import Schedule
from shadowfill.targets.amdgpu.effects import Effects, Trait
from shadowfill.targets.amdgpu.errata import shift_amount, unfit_shift_amounts
from shadowfill.targets.amdgpu.lowering.cells import FILES, Cell, Group
from shadowfill.targets.amdgpu.lowering.paths import PathSite
from shadowfill.targets.amdgpu.lowering.problem import Lowered
from shadowfill.targets.amdgpu.lowering.whole_wave import whole_wave_registers
from shadowfill.targets.amdgpu.machine import Machine

Span = tuple[int, int]
_NEVER = 1 << 30
_OVERWRITE = {"v": "v_mov_b32 {}, 0", "a": "v_accvgpr_write_b32 {}, 0", "s": "s_mov_b32 {}, 0"}


def allocation_for(
    lowered: Lowered, schedule: Schedule, sizes: Mapping[str, int], least_unroll: int = 1
) -> tuple[Allocation, int]:
    """Also the unroll factor. Bundle `copy * groups + group` serves every iteration `copy` modulo that."""
    ii, (spans, windows) = schedule.ii, _spans(lowered, schedule)
    unroll, unfit = max(least_unroll, _unroll(lowered, schedule)), _unfit_places(lowered)

    def mask(cell: Cell, copy: int, period: int) -> int:
        cycles = 0
        for start, end in spans.get(cell, ()):
            cycles |= (1 << min(end - start, period)) - 1 << (start + copy * ii) % period
        return (cycles | cycles >> period) & (1 << period) - 1

    def taken(register: Register) -> int:
        if register in lowered.live_in and Cell(register) not in spans:
            return (1 << unroll * ii) - 1
        return sum(mask(Cell(register), 0, ii) << copy * ii for copy in range(unroll))

    def bundle(index: int, group: Group, copy: int) -> Bundle:
        cells = [Cell(f"{group.file}{group.first + offset}", index) for offset in range(group.size)]
        times = [time for cell in cells for span in spans.get(cell, ()) for time in span]
        start, end = min(times), max(times)
        return Bundle(
            tuple(mask(cell, copy, unroll * ii) for cell in cells),
            tuple(sorted(group.files, key=lambda file: file != group.file)),
            group.alignment,
            group.first % group.alignment,
            frozenset(place for place, (opens, closes) in windows.items() if start < opens or end > closes)
            | unfit.get(index, frozenset()),
        )

    groups = lowered.cells.groups
    bundles = [bundle(index, group, copy) for copy in range(unroll) for index, group in enumerate(groups)]
    files = {file: [taken(f"{file}{number}") for number in range(size)] for file, size in sizes.items()}
    return Allocation(files, bundles), unroll


def _unfit_places(lowered: Lowered) -> dict[int, frozenset[Place]]:
    """By group, the registers that an erratum keeps it out of, or whose lanes that are off are in use."""
    site, unfit = lowered.site, defaultdict[int | None, set[Register]](set)
    amounts: frozenset[Register] = frozenset()
    for node in (part for each in lowered.nodes for part in each.parts):
        if amount := shift_amount(site.machine.chip, node.effects):
            amounts = amounts or unfit_shift_amounts(site.machine.chip, site.function)
            unfit[lowered.cells.read(node.position, amount).group] |= amounts
        if whole := whole_wave_registers(site).get(node.whole):
            for group in {cell.group for cell in node.reads + node.writes} - {None}:
                unfit[group] |= whole
    return {
        group: frozenset(Place(register[0], int(register[1:])) for register in registers)
        for group, registers in unfit.items()
        if group is not None
    }


def _unroll(lowered: Lowered, schedule: Schedule) -> int:
    """A cell that outlives the II needs another register in the next iteration."""
    first: dict[Cell, int] = {}
    longest = 1
    for node, time in zip(lowered.nodes, schedule.times, strict=False):
        for cell, reach in (*((cell, 0) for cell in node.reads), *((cell, 1) for cell in node.writes)):
            if cell.group is not None:
                longest = max(longest, time + reach - first.setdefault(cell, time))
    return -(-longest // schedule.ii)


def _spans(lowered: Lowered, schedule: Schedule) -> tuple[dict[Cell, list[Span]], dict[Place, Span]]:
    """Also, for a pinned register, the part of its own iteration in which another value may borrow it.

    The first iteration finds it full until its last read, and the last must leave it as it wrote it.
    """
    machine, ii = lowered.site.machine, schedule.ii
    spans: dict[Cell, list[Span]] = defaultdict(list)
    born: dict[Cell, int] = {}
    inputs: dict[Cell, int] = {}
    clause_ends = dict(_clause_ends(lowered, schedule))
    for index, (node, time) in enumerate(zip(lowered.nodes, schedule.times, strict=False)):
        form = node.whole if node.merge in schedule.merged else node.effects
        clobbers = (
            bool(node.members)
            or node.has(Trait.MATRIX)
            or any(operand.early_clobber for operand in form.fields)
        )
        read_until = max(time + clobbers, clause_ends.get(index, 0))
        for cell in node.reads:
            end = max(read_until, time + _slots_until_free(machine, form, cell.register, False))
            if cell in born:
                spans[cell].append((born[cell], end))
            else:
                inputs[cell] = max(end, inputs.get(cell, 0))
        for cell in node.writes:
            born[cell] = time
            loading = max((count.latency for count in lowered.problem.ops[index].counts), default=1)
            spans[cell].append(
                (time, time + max(loading, _slots_until_free(machine, form, cell.register, True)))
            )
        for cell in _unread_halves(lowered, node.position) if form is not node.effects else ():
            spans[cell].append((time - 1, time))
    windows, site = {}, lowered.site
    at_side_exits = [site.live_at[at] for at in site.trace.side_exits] if isinstance(site, PathSite) else []
    for cell, time in born.items():
        if cell in inputs and lowered.site.is_loop:
            spans[cell].append((time, inputs[cell] + ii))
        if cell.group is None and (file := register_file(cell.register)) in FILES:
            opens = inputs.get(cell, time if cell.register in lowered.live_in else -_NEVER)
            closes = time if cell.register in lowered.live_out else _NEVER
            if any(cell.register in live for live in at_side_exits):  # an epilogue may start at any time
                opens, closes = _NEVER, -_NEVER
            windows[Place(file, int(cell.register[1:]))] = opens, closes
    # What the block never writes is taken throughout if it is live.
    return {cell: held for cell, held in spans.items() if cell in born or cell.group is not None}, windows


def _unread_halves(lowered: Lowered, position: int) -> Iterator[Cell]:
    """LLVM takes a packed op to read whole pairs, so nothing may be on its way into either half."""
    effects = lowered.site.code[position]
    for operand in effects.fields:
        group = lowered.cells.group_of(position, operand)
        for register in effects.instruction.operands[operand.operand].registers:
            if group is not None and register not in operand.reads + operand.writes:
                yield Cell(register, group)


def _clause_ends(lowered: Lowered, schedule: Schedule) -> Iterator[tuple[int, int]]:
    """A run of memory ops may be replayed, so its sources live until it ends."""
    machine, ii = lowered.site.machine, schedule.ii
    times = zip(lowered.nodes, schedule.times, strict=False)
    kinds = {time % ii: kind for node, time in times if (kind := machine.clause_kind(node.effects))}
    for index, node in enumerate(lowered.nodes if lowered.site.xnack else ()):
        if kind := machine.clause_kind(node.effects):
            time = end = schedule.times[index]
            while kinds.get((end + 1) % ii) == kind and end - time < ii:
                end += 1
            if end > time or kinds.get((time - 1) % ii) == kind:
                yield index, end + 1


def _slots_until_free(machine: Machine, effects: Effects, register: Register, is_written: bool) -> int:
    """Counted from its issue; 0 if the instruction itself may overwrite the register."""
    if register_file(register) not in _OVERWRITE or not machine.reach(effects):
        return 0
    if not is_written and register in effects.write_set and Trait.MATRIX not in effects.traits:
        return 0
    wait_states = machine.wait_states(effects, _overwriter(machine, register))
    return wait_states + 1 if wait_states else 0


@cache
def _overwriter(machine: Machine, register: Register) -> Effects:
    return machine.decode(parse_instruction(_OVERWRITE[register_file(register)].format(register)))
