"""How much of a run goes into each loop: by a trace if there is one, else by a guess from the text."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import networkx as nx
import numpy as np

from shadowfill.flows.amdgpu.regions import Region
from shadowfill.ir.errors import InputError
from shadowfill.ir.program import Function
from shadowfill.ir.traces import Trace, read_trace, trace_folders
from shadowfill.targets.amdgpu.effects import Trait

_TRIPS = 8  # guessed for each loop round this one
_MFMA = 4  # an MFMA's time in instructions, and how much likelier its loop is to be the kernel's main one
_LEAST_TRACED = 0.001  # for a loop that no traced wave ran
_ENCODING = re.compile(r"_(e32|e64|dpp|sdwa)$")


def hotness(regions: Sequence[Region], trace: Path | None) -> dict[Region, float]:
    """Shares of the time of all traces. Without one every function counts alike, and has a sum of 1."""
    if trace is None:
        guesses = {region: _guess(region) for region in regions}
        totals: Counter[int] = Counter()
        for region, guess in guesses.items():
            totals[region.place[0]] += guess
        return {region: guess / totals[region.place[0]] for region, guess in guesses.items()}
    traces = [read_trace(folder) for folder in trace_folders(trace)]
    clocks = dict.fromkeys(regions, 0.0)
    for each in traces:
        for region, spent in zip(regions, _traced_clocks(each, regions), strict=True):
            clocks[region] += spent
    if regions and not (total := sum(clocks.values())):
        cause = f"no traced wave ran a loop of {regions[0].program.path}"
        raise InputError(cause, path=str(trace), hint="trace the code that this file assembles to")
    return {region: max(_LEAST_TRACED, spent / total) for region, spent in clocks.items()}


def _guess(region: Region) -> int:
    mfmas = sum(Trait.MATRIX in effects.traits for effects in region.code)
    work = (1 + region.instructions + _MFMA * mfmas) * (_MFMA if mfmas else 1)
    return work * int(_TRIPS ** _depth(region.function, region.blocks[0]))


def _depth(function: Function, block: int) -> int:
    """Of the loops that hold the block. Cutting the edges back to a cycle's header leaves those inside it."""
    flow: nx.DiGraph[int] = nx.DiGraph()
    flow.add_node(block)
    flow.add_edges_from((at, to) for at, each in enumerate(function.blocks) for to in each.successors)
    depth = 0
    while True:
        members = nx.descendants(flow, block) & nx.ancestors(flow, block) | {block}
        if len(members) == 1 and not flow.has_edge(block, block):
            return depth
        entered = [at for at in members if at == 0 or set(function.predecessors[at]) - members]
        flow = flow.subgraph(members).copy()
        flow.remove_edges_from(list(flow.in_edges(min(entered or members))))
        depth += 1


def _traced_clocks(trace: Trace, regions: Sequence[Region]) -> Iterator[float]:
    """A block is found in the trace's disassembly by its run of opcodes."""
    clocks = np.zeros(len(trace.code))
    for wave in trace.waves:
        np.add.at(clocks, wave.lines[1:], np.diff(wave.issued))
    listing = _spelled([*line.text.split(), ""][0] for line in trace.code)

    def spent(region: Region, block: int) -> float:
        code = [one.instruction for one in region.code_of(block) if Trait.MARK not in one.traits]
        places = re.finditer(re.escape(_spelled(one.mnemonic for one in code)), listing) if code else ()
        found = [listing.count(" ", 0, place.start()) // 2 for place in places]
        return sum(float(clocks[at : at + len(code)].sum()) for at in found) / max(1, len(found))

    return (sum(spent(region, block) for block in region.blocks) for region in regions)


def _spelled(mnemonics: Iterator[str]) -> str:
    return "".join(f" {_ENCODING.sub('', mnemonic)} " for mnemonic in mnemonics)
