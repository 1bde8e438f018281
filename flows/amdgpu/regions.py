"""The parts of a file that are scheduled: its innermost loops, or its blocks if it has no loop."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from shadowfill.flows.options import Options
from shadowfill.ir.documents import nearest
from shadowfill.ir.errors import InputError
from shadowfill.ir.instruction import Instruction
from shadowfill.ir.loops import Loop, heaviest_trip, innermost_loops
from shadowfill.ir.program import Function, Program
from shadowfill.targets.amdgpu.effects import Effects, Trait
from shadowfill.targets.amdgpu.lanes.approach import Approach
from shadowfill.targets.amdgpu.lanes.patterns import Pattern, carried_over, has_lane_addresses, patterns
from shadowfill.targets.amdgpu.lowering.site import Site
from shadowfill.targets.amdgpu.machine import Machine, load_machine
from shadowfill.targets.amdgpu.occupancy import workgroup_waves
from shadowfill.timing.drawing import TimedCode
from shadowfill.timing.one_wave import Timeline, steady_state, straight_line
from shadowfill.timing.rows import AccessSpread, encode_loop, taken_branches
from shadowfill.timing.simulator import Rows
from shadowfill.toolchain.assembler import read_assembly

_TRIPS_TIMED = 16


@dataclass(frozen=True, eq=False)
class Region:
    """`place` is the function's number and its own in that function. Rewriting changes neither.

    A region that was rewritten knows the `given` one, as the input had it, and has the `trip` that
    corresponds to the way round which was timed there.
    """

    machine: Machine
    program: Program
    place: tuple[int, int]
    blocks: tuple[int, ...]
    loop: Loop | None = None
    lines_added: int = 0
    given: "Region | None" = None
    trip: tuple[int, ...] = ()

    @property
    def function(self) -> Function:
        return self.program.functions[self.place[0]]

    @property
    def label(self) -> str:
        if self.loop:
            return self.loop.label
        return next(iter(self.function.blocks[self.blocks[0]].labels), f"line {self.first_line}")

    @property
    def first_line(self) -> int:
        return next(effects.instruction.line for index in self.blocks for effects in self.code_of(index))

    @cached_property
    def instructions(self) -> int:
        return sum(Trait.MARK not in effects.traits for effects in self.code)

    @cached_property
    def site(self) -> Site:
        """For a loop of several blocks, the slowest way round it."""
        if self.loop is None or len(self.blocks) == 1 or self.trip:
            return self.site_of(self.trip or self.blocks)
        weights = {index: sum(map(_work, self.code_of(index))) for index in self.blocks}
        heaviest = sorted(self.blocks, key=lambda index: -weights[index])[:_TRIPS_TIMED]
        trips = {(*heaviest_trip(self.function, self.loop, weights.__getitem__, at),) for at in heaviest}
        return max(map(self.site_of, sorted(trips)), key=lambda site: self.timed(site).cycles)

    @cached_property
    def timeline(self) -> Timeline:
        return self.timed(self.site)

    @cached_property
    def patterns(self) -> Mapping[Instruction, Pattern]:
        """Of a loop's accesses whose lane addresses are known. A rewrite keeps those of the `given` loop."""
        if self.given is None:
            return self._own_patterns()
        return carried_over(self.given.patterns, self.given.code, self.code, self._own_patterns)

    def _own_patterns(self) -> dict[Instruction, Pattern]:
        if self.loop is None or not any(map(has_lane_addresses, self.code)):
            return {}
        approach = Approach(self.machine, self.function, workgroup_waves(self.function))
        return patterns(self.machine.isa, approach.arrival(self.blocks[0]).workgroup, self.code)

    def spreads_of(self, code: Sequence[Effects]) -> dict[int, AccessSpread]:
        """By place in `code`, which holds instructions of this region, as a `Site` of it does."""
        found = {place: self.patterns.get(effects.instruction) for place, effects in enumerate(code)}
        return {place: AccessSpread(each.conflict, each.lines) for place, each in found.items() if each}

    @cached_property
    def rows(self) -> Rows:
        """A loop's `site` for the compute unit's simulator."""
        return encode_loop(
            self.machine, self.site.code, taken_branches(self.site), self.spreads_of(self.site.code)
        )

    @cached_property
    def code(self) -> list[Effects]:
        """Of all its blocks."""
        return [effects for index in self.blocks for effects in self.code_of(index)]

    @property
    def drawing(self) -> TimedCode:
        return TimedCode(self.machine, self.site.code, self.loop is not None, self.program, self.site)

    def site_of(self, trip: Sequence[int]) -> Site:
        return Site(self.machine, self.function, tuple(trip), self.program.xnack, self.lines_added)

    def timed(self, site: Site, machine: Machine | None = None) -> Timeline:
        if self.loop:
            return steady_state(machine or self.machine, site.code, taken_branches(site))
        return straight_line(machine or self.machine, site.code)

    def in_program(self, program: Program) -> "Region":
        loop = self.loop and innermost_loops(program.functions[self.place[0]])[self.place[1]]
        moved = Region(self.machine, program, self.place, loop.blocks if loop else self.blocks, loop)
        return replace(
            moved, lines_added=self.lines_added + moved.first_line - self.first_line, given=self.given or self
        )

    def in_text(self, text: str) -> "Region":
        return self.in_program(read_assembly(text, self.program.path, self.machine.isa))

    def along(self, jumps: Iterable[bool]) -> "Region":
        """Timed on the way round on which the conditional branches that stay within the loop go so."""
        blocks, trip, decisions = self.function.blocks, [self.blocks[0]], iter(jumps)
        while True:
            block = blocks[trip[-1]]
            onward = [index for index in block.successors if index in self.blocks]
            if block.instructions[-1].mnemonic.startswith("s_cbranch") and onward == [*block.successors]:
                onward = onward[:1] if next(decisions, True) else onward[-1:]
            if onward[0] == trip[0]:
                return replace(self, trip=tuple(trip))
            trip.append(onward[0])

    def code_of(self, block: int) -> Iterator[Effects]:
        return map(self.machine.decode, self.function.blocks[block].instructions)


def _work(effects: Effects) -> int:
    """Neither padding nor splitting changes it, so the same ways round are timed before and after."""
    return 0 if effects.is_padding else 1 + (Trait.PACKED_F32 in effects.traits)


def with_memory_latency(machine: Machine, clocks: int) -> Machine:
    """The same chip with only vector memory changed."""
    chip, factor = machine.chip, clocks / max(1, machine.memory_latency)
    scaled = {
        name: timing.model_copy(update={"latency": max(1, round(timing.latency * factor))})
        for name, timing in chip.classes.items()
        if "vmcnt" in timing.counters
    }
    return Machine(chip.model_copy(update={"classes": chip.classes | scaled}))


def read_source(path: str, text: str, options: Options) -> tuple[Program, Machine]:
    program = read_assembly(text, path, options.mcpu)
    try:
        machine = load_machine(options.mcpu or program.cpu, options.target)
    except InputError as error:
        line = error.line or (None if options.mcpu else program.cpu_line or 1)
        raise (
            error if error.path else InputError(error.cause, path=path, line=line, hint=error.hint)
        ) from None
    return program, with_memory_latency(
        machine, options.memory_latency
    ) if options.memory_latency else machine


def regions_of(machine: Machine, program: Program, label: str | None) -> list[Region]:
    functions = list(enumerate(program.functions))
    regions = [
        Region(machine, program, (number, index), loop.blocks, loop)
        for number, function in functions
        for index, loop in enumerate(innermost_loops(function))
    ]
    if not regions:
        blocks = (
            Region(machine, program, (number, index), (index,))
            for number, function in functions
            for index in range(len(function.blocks))
        )
        regions = [region for region in blocks if _has_work(region)]
    if label is None:
        return regions
    chosen = [region for region in regions if label in _labels(region)]
    if not chosen:
        labels = [region.label for region in regions]
        hint = nearest(label, labels) or f"loops: {', '.join(labels[:20])}"
        raise InputError(f"no innermost loop has the label `{label}`", path=program.path, hint=hint)
    return chosen


def _has_work(region: Region) -> bool:
    code = region.code_of(region.blocks[0])
    return any(not one.is_padding and Trait.MARK not in one.traits for one in code)


def _labels(region: Region) -> set[str]:
    return {
        region.label,
        *(label for index in region.blocks for label in region.function.blocks[index].labels),
    }
