"""`solve`, `analyze` and `verify`: read the files, run the flow for their kind, and write what it gives."""

import threading
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from shadowfill.flows.choice import flow_for
from shadowfill.flows.outputs import input_files, refuse_unusable, write_outputs
from shadowfill.flows.results import Result
from shadowfill.ir.files import read_text
from shadowfill.ir.imports import load
from shadowfill.session import Listener, make_budget, make_options, until_interrupted

if TYPE_CHECKING:
    from shadowfill.flows.verification import Verification

File = str | PathLike[str]


def solve(
    file: File,
    output: File | None = None,
    *,
    emit_graph: File | None = None,
    stop: threading.Event | None = None,
    listener: Listener | None = None,
    **options: Any,
) -> Result:
    """Schedules the innermost loops of `file`, and writes the checked result to `output` if one is given.

    `options` are the command's, with `_` for `-`. The time limit, Ctrl-C or setting `stop` ends the search
    with the best result so far. `listener` hears of each better schedule or bound. Raises InputError.
    """
    chosen = make_options(options)
    budget = make_budget(chosen, stop, listener)
    source, out, graph = Path(file), _path(output), _path(emit_graph)
    text = read_text(source)
    inputs = input_files([source], chosen)
    refuse_unusable(inputs, [out, graph])

    def work() -> Result:
        suffix = out.suffix.lower() if out else ""
        return flow_for(source, text, chosen).solve(str(file), text, chosen, budget, suffix)

    result = until_interrupted(work, budget)
    write_outputs(result, inputs, out, graph)
    return result


def analyze(file: File, *, emit_graph: File | None = None, **options: Any) -> Result:
    """The cycles, lower bound and faults of each loop of `file` as it stands. Raises InputError."""
    chosen = make_options(options)
    source, graph = Path(file), _path(emit_graph)
    text = read_text(source)
    inputs = input_files([source], chosen)
    refuse_unusable(inputs, [graph])
    result = flow_for(source, text, chosen).analyze(str(file), text, chosen)
    write_outputs(result, inputs, None, graph)
    return result


def verify(
    before: File, after: File, *, stop: threading.Event | None = None, **options: Any
) -> "Verification":
    """Whether `after` is a legal replacement for `before`. Raises InputError."""
    verification = load("flows.verification")
    chosen = make_options(options)
    budget = make_budget(chosen, stop, None)
    old, new = read_text(Path(before)), read_text(Path(after))
    verdict: Verification = until_interrupted(
        lambda: verification.verify(str(before), old, str(after), new, chosen, budget), budget
    )
    return verdict


def _path(file: File | None) -> Path | None:
    return None if file is None else Path(file)
