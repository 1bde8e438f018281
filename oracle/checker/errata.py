"""An erratum that BEFORE has is not laid to AFTER, which may rename and copy it but not run it more often."""

from collections.abc import Iterator, Set

import networkx as nx

from shadowfill.ir.errors import Finding
from shadowfill.oracle.checker.proof import Cut, Proof
from shadowfill.oracle.checker.segments import Side
from shadowfill.targets.amdgpu.chip import Chip
from shadowfill.targets.amdgpu.effects import Effects
from shadowfill.targets.amdgpu.errata import errata_in


def inherited_errata(chip: Chip, before: Side, after: Side) -> list[Finding]:
    """AFTER's findings of errata that BEFORE has too. These are for `added_errata` to judge."""
    names = {erratum.name for _, erratum in errata_in(chip, before.function, before.code)}
    found = errata_in(chip, after.function, after.code) if names else []
    return [erratum.finding(effects) for effects, erratum in found if erratum.name in names]


def added_errata(chip: Chip, before: Side, after: Side, proof: Proof) -> Iterator[tuple[Finding, bool]]:
    """Each with whether it is certain to be a fault."""
    new = errata_in(chip, after.function, after.code)
    old = errata_in(chip, before.function, before.code) if new else []
    for name in sorted({erratum.name for _, erratum in new}):
        theirs, ours = ({one: found for one, found in side if found.name == name} for side in (old, new))
        if _runs_more(proof, theirs.keys(), ours.keys()):
            texts = {effects.instruction.text for effects in theirs}
            culprit = min(ours, key=lambda effects: effects.instruction.text in texts)
            yield ours[culprit].finding(culprit), ours[culprit].is_certain


def _runs_more(proof: Proof, old: Set[Effects], new: Set[Effects]) -> bool:
    """On some path to the end, or round some loop."""
    paths: nx.DiGraph[Cut | str] = nx.DiGraph()
    for cut, (step, following) in proof.items():
        fewer = sum(one in old for one in step.before.code) - sum(one in new for one in step.after.code)
        # What BEFORE may branch round makes up only for what AFTER may. With no lane on, it is harmless.
        theirs, ours = (
            sum(one in found and any(not guard.mask for guard in guards) for one, guards in side.items())
            for found, side in zip((old, new), step.guards, strict=True)
        )
        fewer -= max(theirs - ours, 0)
        paths.add_weighted_edges_from((cut, successor, fewer) for successor in following or ("end",))
    try:
        return nx.single_source_bellman_ford_path_length(paths, Cut((0, 0))).get("end", 0) < 0
    except nx.NetworkXUnbounded:
        return True
