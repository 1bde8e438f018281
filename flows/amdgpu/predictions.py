"""The model's speed-up from one file to another, for a reader who has only the two."""

from shadowfill.flows.amdgpu.hotness import hotness
from shadowfill.flows.amdgpu.regions import Region, read_source, regions_of
from shadowfill.flows.amdgpu.scores import Scores
from shadowfill.flows.options import Options
from shadowfill.targets.amdgpu.effects import Trait

_KEPT_BY_REWRITES = (Trait.MATRIX, Trait.BARRIER, Trait.DS, Trait.VMEM)


def model_speedup(before: str, after: str, kernel: str, options: Options) -> float | None:
    """Of the kernel's hottest loop. None if the loops do not pair up, or the model cannot time them."""
    old, new = (_loops(text, kernel, options) for text in (before, after))
    if not old or len(old) != len(new):
        return None
    heat = hotness(old, None)
    given, other = max(zip(old, new, strict=True), key=lambda pair: heat[pair[0]])
    baseline, scores = Scores(given, options), Scores(other, options, _copies(given, other))
    return scores.speedup(baseline) if baseline.has_unit and scores.has_unit else None


def _loops(text: str, kernel: str, options: Options) -> list[Region]:
    program, machine = read_source(kernel, text, options)
    return [one for one in regions_of(machine, program, None) if one.loop and one.function.name == kernel]


def _copies(given: Region, other: Region) -> int:
    """How many iterations of the one loop the body of the other holds."""
    counts = (
        [sum(trait in one.traits for one in each.code) for each in (given, other)]
        for trait in _KEPT_BY_REWRITES
    )
    old, new = next((pair for pair in counts if pair[0]), (given.instructions, other.instructions))
    return max(1, round(new / old))
