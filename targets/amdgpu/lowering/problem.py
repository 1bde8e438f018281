"""Puts a block's ops, edges, values and waits together into a problem."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate

from shadowfill.ir.amdgpu.syntax import register_file
from shadowfill.ir.instruction import Register
from shadowfill.ir.problem import Clause, Edge, Merge, Op, Problem, Value
from shadowfill.targets.amdgpu.effects import Effects, Trait
from shadowfill.targets.amdgpu.lowering.cells import FILES, Cell, Cells, lift, read_before_written
from shadowfill.targets.amdgpu.lowering.dependences import Dependences, Read, wait_states
from shadowfill.targets.amdgpu.lowering.freedom import Freedom
from shadowfill.targets.amdgpu.lowering.guarded import Collapsed
from shadowfill.targets.amdgpu.lowering.inflight import InFlight, in_flight_at_entry
from shadowfill.targets.amdgpu.lowering.liveness import live_after
from shadowfill.targets.amdgpu.lowering.nodes import Node, SplitProver, build_nodes
from shadowfill.targets.amdgpu.lowering.paths import PathSite
from shadowfill.targets.amdgpu.lowering.pressure import SETS
from shadowfill.targets.amdgpu.lowering.site import Site, is_opaque
from shadowfill.targets.amdgpu.lowering.waits import WaitFinder, Waits, edges_of_kept_waits, waits_to_keep
from shadowfill.targets.amdgpu.lowering.webs import Webs
from shadowfill.targets.amdgpu.lowering.whole_wave import spoilt_registers, whole_wave_registers
from shadowfill.targets.amdgpu.occupancy import registers_named


@dataclass(frozen=True, eq=False)
class Lowered:
    """Op i is node i. A block without a branch may have one more op, a mark that costs `extra_cycles`."""

    site: Site
    freedom: Freedom
    cells: Cells
    nodes: Sequence[Node]
    problem: Problem
    in_flight: InFlight
    inherited: Mapping[int, Effects]
    live_in: frozenset[Register]
    live_out: frozenset[Register]
    awaited: Mapping[int, int] = field(
        default_factory=dict
    )  # by wait, the position of its source in a region

    @property
    def is_framed(self) -> bool:
        return self.freedom.is_framed or self.site.is_path

    @property
    def extra_cycles(self) -> int:
        return len(self.problem.ops) - len(self.nodes)


def lower(site: Site, freedom: Freedom, prove: SplitProver) -> Lowered:
    if isinstance(site, PathSite):
        return _lower_path(site, freedom, prove)
    is_in_place = not freedom.is_framed and len(site.trip) == 1
    at_entry = in_flight_at_entry(site) if len(site.trip) == 1 else {}
    in_flight = at_entry if is_in_place else {}  # a frame waits for these outside the kernel
    live_out, inputs = live_after(site), read_before_written(site.code)
    written = {register for effects in site.code for register in effects.writes}
    loading = {
        register for effects, _ in in_flight if Trait.LOAD in effects.traits for register in effects.writes
    }
    live_in = inputs | loading | ((live_out | spoilt_registers(site)) - written)
    at_end = live_out | inputs if site.is_loop else live_out
    cells = (
        lift(site.code, at_end, whole_wave_registers(site), freedom.use_agprs) if freedom.rename else Cells()
    )

    kept_waits = waits_to_keep(site, in_flight)
    nodes = build_nodes(site, cells, kept_waits, prove)
    dependences = Dependences(site, nodes, freedom)
    ops = [_op(site, node, is_in_place and not freedom.rename) for node in nodes]
    last = len(nodes) - 1 if nodes[-1].has(Trait.BRANCH) else None
    if any(Trait.UNKNOWN in effects.traits for effects in (*site.code, *(key[0] for key in in_flight))):
        found = Waits([], {}, list(edges_of_kept_waits(site, nodes)))
    else:
        end = len(nodes) if last is None else last
        found = WaitFinder(site, nodes, dependences, end if is_in_place else None).find(in_flight)
    values, edges = _values(
        site, cells, nodes, dependences.reads, list(dependences.edges()), live_in - written
    )
    edges += [*found.edges, *_spacing_of_opaque_ops(site, nodes)]
    if nodes[-1].has(Trait.MARK) or any(need.op == len(nodes) for wait in found.waits for need in wait.needs):
        edges += [Edge(index, len(ops), _cycles_held(op), kind="order") for index, op in enumerate(ops)]
        ops.append(Op("the end of the block"))
    problem = Problem(
        resources=site.machine.resources,
        ops=tuple(ops),
        edges=tuple(edges),
        values=tuple(values),
        limits=freedom.limits,
        merges=tuple(_merges(site, nodes)),
        waits=tuple(found.waits),
        counters=site.machine.counters,
        clauses=tuple(_clauses(site, nodes)) if site.xnack else (),
        last=last,
        cyclic=site.is_loop,
        max_stages=freedom.max_stages,
    )
    return Lowered(site, freedom, cells, nodes, problem, at_entry, found.inherited, live_in, live_out)


def _lower_path(site: PathSite, freedom: Freedom, prove: SplitProver) -> Lowered:
    """It always has a frame. Setting EXEC is free here, since the order decides how often it is needed."""
    webs = Webs(site, freedom)
    flat = webs.nodes(prove)
    dependences = Dependences(site, flat, freedom)
    collapsed = Collapsed(site, flat, WaitFinder(site, flat, dependences, None).find({}).waits)
    nodes, written = collapsed.nodes, {register for effects in site.code for register in effects.writes}
    live_out = frozenset().union(*site.live.values())
    reads, given = collapsed.reads(dependences.reads), collapsed.edges(dependences.edges())
    values, edges = _values(site, webs.cells, nodes, reads, given, webs.inputs - written)
    problem = Problem(
        resources=site.machine.resources,
        ops=tuple(collapsed.op(node, _op(site, node, minds_neighbours=False)) for node in nodes),
        edges=tuple(edges),
        values=tuple(values),
        limits=freedom.limits,
        merges=tuple(_merges(site, nodes)),
        waits=tuple(collapsed.waits),
        counters=site.machine.counters,
        clauses=tuple(_clauses(site, nodes)) if site.xnack else (),
        last=len(nodes) - 1,
        max_stages=freedom.max_stages,
    )
    in_flight = in_flight_at_entry(site)
    return Lowered(
        site, freedom, webs.cells, nodes, problem, in_flight, {}, webs.inputs, live_out, collapsed.awaited
    )


def reuse_edges(lowered: Lowered, unroll: int) -> Iterator[Edge]:
    """A renamed cell is free again before the iteration `unroll` later writes it."""
    first_writer: dict[Cell, int] = {}
    last_users: dict[Cell, list[int]] = defaultdict(list)
    for index, node in enumerate(lowered.nodes):
        for cell in node.reads:
            last_users[cell].append(index)
        for cell in node.writes:
            first_writer.setdefault(cell, index)
            last_users[cell] = [index]
    pairs = {
        (user, writer)
        for cell, writer in first_writer.items()
        if cell.group is not None
        for user in last_users[cell]
    }
    for user, writer in sorted(pairs):
        first, second = lowered.nodes[user], lowered.nodes[writer]
        latency = wait_states(lowered.site.machine, first.whole, first, second) + 1
        yield Edge(user, writer, latency, unroll, "anti", cautious=True)


def _cycles_held(op: Op) -> int:
    return max([op.tail + 1, *(use.start + use.cycles for use in op.uses)]) if op.uses else 0


def _op(site: Site, node: Node, minds_neighbours: bool) -> Op:
    machine, effects = site.machine, node.effects
    head = tail = 0
    if minds_neighbours:
        for path in site.paths_before:
            between = 0
            for earlier in reversed(path):
                head = max(head, machine.wait_states(earlier, effects) - between)
                between += machine.spacing(earlier)
        for path in site.paths_after if machine.reach(effects) else ():
            between = 0
            for later in path:
                tail = max(tail, machine.wait_states(effects, later) - between)
                between += machine.spacing(later)
    half = "" if node.merge is None else f" ({effects.writes[0]})"
    name = f"{node.whole.instruction.mnemonic}{half} on line {site.line_of(node.whole)}"
    closes_loop = site.is_loop and node.has(Trait.BRANCH) and node.position == len(site.code) - 1
    return Op(name, machine.uses(effects, taken=closes_loop), machine.counts(effects), head, tail)


def _merges(site: Site, nodes: Sequence[Node]) -> Iterator[Merge]:
    for index in range(1, len(nodes)):
        if nodes[index].merge is not None and nodes[index].merge == nodes[index - 1].merge:
            yield Merge((index - 1, index), site.machine.uses(nodes[index].whole))


def _values(
    site: Site,
    cells: Cells,
    nodes: Sequence[Node],
    reads: Sequence[Read],
    given: Sequence[Edge],
    untouched: frozenset[Register],
) -> tuple[list[Value], list[Edge]]:
    """The registers that one op writes for the same readers are one value, and data edges name it."""
    readers: dict[tuple[int, Cell], set[tuple[int, int]]] = defaultdict(set)
    for read in reads:
        readers[read.writer, read.cell].add((read.reader, read.distance))
    alike: dict[tuple[int, frozenset[tuple[int, int]]], list[Cell]] = defaultdict(list)
    for writer, node in enumerate(nodes):
        for cell in node.writes:
            if register_file(cell.register) in FILES:
                alike[writer, frozenset(readers[writer, cell])].append(cell)

    def weights(members: Sequence[Cell]) -> dict[str, int]:
        return dict(Counter(name for cell in members for name in _sets_of(cells, cell)))

    data = {(edge.source, edge.target, edge.distance): edge for edge in given if edge.kind == "data"}
    files = site.machine.chip.registers
    sizes = {"v": files.vgpr, "a": files.agpr, "s": files.sgpr}
    named = registers_named(site.function)
    constant = [Cell(name) for name in untouched & named if register_file(name) in sizes]
    values, edges, carrying = [Value("values live throughout", None, weights(constant))], [], set()
    for (writer, uses), members in alike.items():
        for reader, distance in sorted(uses):
            edges.append(replace(data[writer, reader, distance], value=len(values)))
            carrying.add(id(data[writer, reader, distance]))
        name = f"{members[0].register} from line {site.line_of(nodes[writer].whole)}"
        values.append(Value(name, writer, weights(members)))
    return values, edges + [edge for edge in given if id(edge) not in carrying]


def _sets_of(cells: Cells, cell: Cell) -> tuple[str, ...]:
    """A value that may live in either vector file counts only in their sum."""
    if cell.group is not None and len(cells.groups[cell.group].files) > 1:
        return ("vector",)
    return SETS[register_file(cell.register)]


def _clauses(site: Site, nodes: Sequence[Node]) -> Iterator[Clause]:
    """Two renamed registers can be kept apart when they are assigned, so only shared cells conflict."""
    machine = site.machine
    members: dict[str, list[int]] = defaultdict(list)
    for index, node in enumerate(nodes):
        if kind := machine.clause_kind(node.effects):
            members[kind].append(index)

    def conflict(first: Node, second: Node) -> bool:
        if not machine.breaks_clause(first.effects, second.effects):
            return False
        stores = second.has(Trait.STORE, Trait.ATOMIC, Trait.LDS_DMA) and bool(first.writes)
        return stores or not {*first.writes, *second.writes}.isdisjoint((*first.reads, *second.reads))

    for ops in members.values():
        pairs = ((one, other) for one in ops for other in ops if one != other)
        if conflicts := frozenset(pair for pair in pairs if conflict(nodes[pair[0]], nodes[pair[1]])):
            yield Clause(frozenset(ops), conflicts)


def _spacing_of_opaque_ops(site: Site, nodes: Sequence[Node]) -> Iterator[Edge]:
    """Their hazards are not known, so nothing comes closer to them than it stood in the input."""
    machine = site.machine
    starts = [0, *accumulate(map(machine.slots, site.code))]
    for opaque, node in enumerate(nodes):
        if not is_opaque(node.effects):
            continue
        for other, neighbour in enumerate(nodes):
            pairs = (
                (other, opaque, machine.reach(neighbour.whole)),
                (opaque, other, machine.max_wait_states),
            )
            for first, second, reach in pairs:
                wraps = first >= second
                gap = starts[nodes[second].position] - starts[nodes[first].position] + wraps * starts[-1]
                if min(gap, reach + 1) > 1 and (site.is_loop or not wraps):
                    yield Edge(first, second, min(gap, reach + 1), int(wraps), "hazard", cautious=True)
