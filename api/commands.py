"""`solve`, `analyze` and `verify`: read the files, run the flow for their kind, and write what it gives."""

import threading
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from shadowfill.flows.choice import flow_for, flow_name
from shadowfill.flows.options import Options
from shadowfill.flows.outputs import input_files, refuse_unusable, write_outputs
from shadowfill.flows.results import Result
from shadowfill.ir.budget import Budget
from shadowfill.ir.errors import InputError
from shadowfill.ir.files import OBJECT_SUFFIXES, read_code, write_text
from shadowfill.ir.imports import load
from shadowfill.session import Listener, make_budget, make_options, until_interrupted

if TYPE_CHECKING:
    from shadowfill.flows.measuring import LaunchedFile
    from shadowfill.flows.verification import Verification

File = str | PathLike[str]

_ASSEMBLY_SUFFIXES = (".s", ".asm", ".amdgcn")


def solve(
    file: File,
    output: File | None = None,
    *,
    emit_graph: File | None = None,
    launch: File | None = None,
    stop: threading.Event | None = None,
    listener: Listener | None = None,
    **options: Any,
) -> Result:
    """Schedules the innermost loops of `file`, and writes the checked result to `output` if one is given.

    `options` are the command's, with `_` for `-`. The time limit, Ctrl-C or setting `stop` ends the search
    with the best result so far. `listener` hears of each better schedule or bound. With a `launch` file, the
    result is what measures fastest on the GPU. Raises InputError.
    """
    chosen = make_options(options)
    budget = make_budget(chosen, stop, listener)
    source, out, graph = Path(file), _path(output), _path(emit_graph)
    content = read_code(source)
    launched = None if launch is None else _launched(source, content, Path(launch), chosen)
    inputs = [*input_files([source], chosen), *(launched.inputs if launched else ())]
    refuse_unusable(inputs, [out, graph])
    if launched:
        launched.try_out()
        chosen = launched.search_options(chosen)
        budget = make_budget(chosen, stop, listener)
    suffix = out.suffix.lower() if out else ""
    result = until_interrupted(lambda: _solved(str(file), content, chosen, budget, suffix), budget)
    if launched:
        result = launched.keep_fastest(result, chosen)
    write_outputs(result, inputs, out, graph)
    return result


def _launched(source: Path, content: str | bytes, launch: Path, options: Options) -> "LaunchedFile":
    if isinstance(content, str) and flow_name(source.suffix.lower(), content, options) != "amdgpu":
        raise InputError("--launch takes AMDGPU assembly or a code object", path=str(source))
    return cast(
        "LaunchedFile", load("flows.measuring").LaunchedFile.read(str(source), content, launch, options.mcpu)
    )


def _solved(path: str, content: str | bytes, options: Options, budget: Budget, suffix: str) -> Result:
    if isinstance(content, bytes):
        links = suffix not in _ASSEMBLY_SUFFIXES
        return cast(Result, load("flows.code_objects").solve(path, content, options, budget, links=links))
    flow = flow_for(Path(path), content, options)
    if suffix not in OBJECT_SUFFIXES:
        return flow.solve(path, content, options, budget, suffix)
    if flow_name(Path(path).suffix.lower(), content, options) != "amdgpu":
        raise InputError("only AMDGPU assembly can be written as a code object", path=path)
    return cast(Result, load("flows.code_objects").solve_and_link(path, content, options, budget))


def analyze(file: File, *, emit_graph: File | None = None, **options: Any) -> Result:
    """The cycles, lower bound and faults of each loop of `file` as it stands. Raises InputError."""
    chosen = make_options(options)
    source, graph = Path(file), _path(emit_graph)
    content = read_code(source)
    inputs = input_files([source], chosen)
    refuse_unusable(inputs, [graph])
    if isinstance(content, bytes):
        result: Result = load("flows.code_objects").analyze(str(file), content, chosen)
    else:
        result = flow_for(source, content, chosen).analyze(str(file), content, chosen)
    write_outputs(result, inputs, None, graph)
    return result


def verify(
    before: File, after: File, *, stop: threading.Event | None = None, **options: Any
) -> "Verification":
    """Whether `after` is a legal replacement for `before`. Raises InputError."""
    chosen = make_options(options)
    budget = make_budget(chosen, stop, None)
    old, new = read_code(Path(before)), read_code(Path(after))
    verification = load("flows.code_objects" if bytes in (type(old), type(new)) else "flows.verification")
    verdict: Verification = until_interrupted(
        lambda: verification.verify(str(before), old, str(after), new, chosen, budget), budget
    )
    return verdict


def disassemble(file: File, output: File | None = None, *, mcpu: str | None = None) -> str:
    """The assembly of a code object, whose lines the other commands name. Raises InputError."""
    source, out = Path(file), _path(output)
    content = read_code(source)
    if isinstance(content, str):
        raise InputError("this is neither a code object nor an offload bundle", path=str(file))
    refuse_unusable([source], [out])
    text: str = load("flows.code_objects").open_object(str(file), content, mcpu).text
    if out:
        write_text(out, text)
    return text


def _path(file: File | None) -> Path | None:
    return None if file is None else Path(file)
