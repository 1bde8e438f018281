"""Why a loop comes back unchanged, and what its author can do about it."""

from collections.abc import Iterator, Sequence

import networkx as nx

from shadowfill.flows.amdgpu.bottlenecks import bottleneck
from shadowfill.flows.amdgpu.regions import Region
from shadowfill.flows.amdgpu.register_limits import RegisterLimits
from shadowfill.flows.amdgpu.scores import Scores
from shadowfill.flows.results import LoopResult
from shadowfill.targets.amdgpu.effects import Trait

OUT_OF_TIME = "time ran out before its turn; give a longer --time-limit, or pick it with --loop"

_AT_BOUND = 1.02
_CROWDED = 0.9  # of the vector registers
_LESS_WORK = {
    "matrix pipe": "only fewer or faster MFMAs would help",
    "VALU": "fewer vector instructions would help",
    "scalar ALU": "fewer scalar instructions would help",
    "LDS": "fewer or wider LDS accesses, or fewer bank conflicts, would help",
    "memory queue": "fewer bytes from memory would help, as with larger tiles",
    "issue": "fewer instructions or more waves would help",
    "latency": "more waves or a deeper prefetch in the source would help",
    "barriers": "fewer barriers would help",
}


def why_unchanged(loop: LoopResult, scores: Scores, registers: RegisterLimits, *, is_unfinished: bool) -> str:
    """For a loop of which no better schedule was found. `loop` has its figures and bounds."""
    options = scores.options
    unit = loop.compute_unit if options.objective == "unit" else None
    if unit and unit["clocks"] <= _AT_BOUND * unit["lower_bound"]:
        gap = unit["clocks"] / max(1, unit["lower_bound"]) - 1
        cause = f"no order is more than {gap:.1%} faster, because of {unit['bound_by']}"
        return f"{cause}; {_LESS_WORK[bottleneck(scores).name]}"
    if not unit and loop.status == "optimal":
        return "; ".join(["it is optimal as it stands", *_freedoms(scores, registers)])
    if options.scheduler != "optimal":
        return f"`{options.scheduler}` found nothing faster; the default --scheduler may"
    if is_unfinished:
        return "nothing faster was found in its time; give a longer --time-limit, or pick it with --loop"
    advice = [*_freedoms(scores, registers)]
    if unit:
        name = bottleneck(scores).name
        advice.insert(0, f"it is limited by {'the ' * (name not in ('latency', 'barriers', 'issue'))}{name}")
        advice.append(_LESS_WORK[name])
    return "; ".join(["the search found no order that is faster beyond the simulation's noise", *advice])


def _freedoms(scores: Scores, registers: RegisterLimits) -> Iterator[str]:
    """The options that would allow more for this loop."""
    options, code = scores.options, scores.region.code
    if options.keep_registers:
        yield "--keep-registers forbids renaming"
    elif registers.waves > 1 and scores.pressure["vector"] >= _CROWDED * registers.limits["vector"]:
        yield f"its registers are nearly all taken, and --occupancy {registers.waves - 1} would give it more"
    if options.max_stages == 1 and scores.region.loop:
        yield "--max-stages 1 forbids overlapping iterations"
    if not options.cross_hints and any(Trait.HINT in effects.traits for effects in code):
        yield "--cross-hints would let code pass its s_setprio and sched_barrier"
    accesses = [access for effects in code for access in effects.accesses if "global" in access.spaces]
    if not options.assume_no_alias and len({access.writes for access in accesses}) > 1:
        yield "if its loads and stores never overlap, say so with --assume-no-alias"


def outer_matrix_work(regions: Sequence[Region]) -> Iterator[str]:
    """For one function's regions: a note if all its repeated matrix work is outside its innermost loops."""
    if not regions[0].loop or any(Trait.MATRIX in one.traits for region in regions for one in region.code):
        return
    site = regions[0].site
    flow = nx.DiGraph([(at, to) for at, block in enumerate(site.function.blocks) for to in block.successors])
    repeated = sorted(
        at for cycle in nx.strongly_connected_components(flow) if len(cycle) > 1 for at in cycle
    )
    if found := [one for at in repeated for one in site.blocks[at] if Trait.MATRIX in one.traits]:
        yield (
            f"the matrix work from line {site.line_of(found[0])} on is in an outer loop, and only "
            "innermost loops are rewritten; unroll the loops within it, or move them out"
        )
