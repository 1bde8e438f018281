"""SLOTHY as a peer: its reading of a NEON loop as a loop graph, and its own schedule for it.

Its Cortex-A72 model is used, since that one has no rules beyond latencies, units and the issue rate.
"""

import logging
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from slothy.core.config import Config
from slothy.core.core import SlothyBase
from slothy.core.dataflow import Config as FlowConfig
from slothy.core.dataflow import DataFlowGraph
from slothy.helper import SourceLine
from slothy.targets.aarch64 import aarch64_neon as neon
from slothy.targets.aarch64 import cortex_a72_frontend as a72

from shadowfill.ir.problem import ISSUE, Edge, Op, Problem, Schedule, Use, Value

_STAGES = 2  # by default SLOTHY moves an instruction one iteration ahead, and none behind
_FIRST_STALLS = 64  # it minimises stalls up to a ceiling, which doubles if that proves too low
_LOGGER = logging.getLogger("shadowfill.slothy")
_LOGGER.setLevel(logging.CRITICAL)

Result = tuple[int, bool, int]  # the op, whether the operand is also read, and the operand's number


@dataclass(frozen=True)
class PeerRun:
    schedule: Schedule | None
    is_proved: bool
    seconds: float


def _body(text: str) -> list[Any]:
    """The loop `loop` without its counter and branch, which SLOTHY leaves out."""
    lines = neon.Loop.extract(neon, SourceLine.read_multiline(text), "loop")[1]
    return list(SourceLine.reduce_source(lines))


def _config(body: list[Any]) -> Any:
    """Only the II is optimised: no second objective, no prologue or epilogue, no emulation."""
    config = Config(neon, a72, _LOGGER)
    config.sw_pipelining.enabled, config.sw_pipelining.minimize_overlapping = True, False
    config.inputs_are_outputs, config.variable_size, config.selftest = True, True, False
    config.outputs = DataFlowGraph(body, _LOGGER, FlowConfig(config)).outputs
    return config


def loop_problem(text: str) -> Problem:
    """Read from SLOTHY's own data-flow graph of two iterations."""
    body = _body(text)
    config = _config(body)
    flow = DataFlowGraph(body + body, _LOGGER, FlowConfig(config))
    first, second = flow.nodes[: len(body)], flow.nodes[len(body) :]
    resources, uses = _reservations([node.inst for node in first])
    ops = [Op(f"{index}: {line.text.strip()}", uses[index]) for index, line in enumerate(body)]
    results = {
        (index, is_tied, place): kind
        for index, node in enumerate(first)
        for is_tied, kinds in ((False, node.inst.arg_types_out), (True, node.inst.arg_types_in_out))
        for place, kind in enumerate(kinds)
    }
    values = [
        Value(f"result {n} of {key[0]}", key[0], {results[key].name: 1}) for n, key in enumerate(results)
    ]
    sources = [source for node in second for source in (*node.src_in, *node.src_in_out)]
    constants = {source.src.inst.orig_reg: source.get_type() for source in sources if source.src.is_virtual}
    values += [Value(register, None, {kind.name: 1}) for register, kind in constants.items()]
    limits = {
        kind.name: len(set(neon.RegisterType.list_registers(kind, only_normal=True)) - config.reserved_regs)
        for kind in (neon.RegisterType.NEON, neon.RegisterType.GPR)
    }
    reads = list(_reads(second, {key: number for number, key in enumerate(results)}))
    edges = (*(edge for edge, _ in reads), *_register_reuse(reads))
    return Problem(resources, tuple(ops), edges, tuple(values), limits, max_stages=_STAGES)


def _reservations(instructions: list[Any]) -> tuple[dict[str, int], list[tuple[Use, ...]]]:
    """An instruction may take any of a set of units, so it counts against every set that holds its own."""
    choices = [frozenset(unit.name for unit in a72.get_units(each)) for each in instructions]
    groups = {"|".join(sorted(units)): units for units in choices}
    uses = [
        tuple(Use(name, cycles=a72.get_inverse_throughput(each)) for name in groups if units <= groups[name])
        for each, units in zip(instructions, choices, strict=True)
    ]
    resources = {ISSUE: a72.issue_rate} | {name: len(units) for name, units in groups.items()}
    return resources, [(Use(ISSUE), *held) for held in uses]


def _reads(second: list[Any], numbers: dict[Result, int]) -> Iterator[tuple[Edge, int | None]]:
    """Each data edge, with the value that its reader writes into the same register, if any."""
    size = len(second)
    for reader, node in enumerate(second):
        tied = [(source, numbers[reader, True, place]) for place, source in enumerate(node.src_in_out)]
        for source, heir in [*((source, None) for source in node.src_in), *tied]:
            if not source.src.is_virtual:
                iteration, writer = divmod(source.src.id, size)
                value = numbers[writer, type(source).__name__ == "InstructionInOut", source.idx]
                latency = a72.get_latency(source.src.inst, source.idx, node.inst)
                yield Edge(writer, reader, latency, 1 - iteration, value=value), heir


def _register_reuse(reads: list[tuple[Edge, int | None]]) -> Iterator[Edge]:
    """SLOTHY neither copies nor unrolls, so a value must be read before its register is written again.

    That write is an instruction that updates it in place, or else the next iteration's first writer.
    """
    updates = {edge.value: edge for edge, heir in reads if heir is not None}
    origins: dict[int | None, Edge] = {heir: edge for edge, heir in reads if heir is not None}
    for read, _ in reads:
        if update := updates.get(read.value):
            writer, distance = update.target, update.distance - read.distance
        else:
            first, distance = read, 1 - read.distance
            while first.value in origins:
                first = origins[first.value]
                distance -= first.distance
            writer = first.source
        if writer != read.target:
            yield Edge(read.target, writer, 0, distance, kind="anti")


class _Core(SlothyBase):  # type: ignore[misc]
    """SLOTHY has no option for the solver's threads, and does not return its bound."""

    workers = 0

    def _init_external_model_and_solver(self) -> None:
        super()._init_external_model_and_solver()
        self._model.cp_solver.parameters.num_workers = self.workers

    def has_proof(self) -> bool:
        solver = self._model.cp_solver
        return bool(solver.best_objective_bound >= solver.objective_value)


def run_slothy(text: str, seconds: float, workers: int) -> PeerRun:
    started, body, stalls = time.monotonic(), _body(text), _FIRST_STALLS
    while (left := started + seconds - time.monotonic()) > 0:
        config = _config(body)
        config.constraints.stalls_allowed, config.timeout = stalls, left
        core = _Core(neon, a72, logger=_LOGGER, config=config)
        core.workers = workers
        if core.optimize(body):
            return PeerRun(_schedule(core.result, len(body)), core.has_proof(), time.monotonic() - started)
        stalls *= 2
    return PeerRun(None, False, time.monotonic() - started)


def _schedule(result: Any, size: int) -> Schedule:
    """Instructions that SLOTHY calls early form stage 0, and all others stage 1."""
    ii, positions = result.cycles, result.periodic_reordering_with_bubbles
    times = [positions[op] // a72.issue_rate + (0 if result.is_pre(op) else ii) for op in range(size)]
    return Schedule(ii, tuple(time - min(times) // ii * ii for time in times))
