"""`tune`: solves the kernel of one Triton launch, and keeps the candidate that is fastest on the GPU.

The candidates run in a process of their own, on copies of the tensors.
"""

import inspect
import subprocess
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import triton

from shadowfill import triton_hook
from shadowfill.flows.kernel_cache import SolvedKernel
from shadowfill.flows.options import Options
from shadowfill.gpu.comparison import CANDIDATES, GpuMeasurement, measured_files
from shadowfill.gpu.element_types import TYPES, Bytes, size_of_type, to_bytes
from shadowfill.gpu.hip import HipRuntime
from shadowfill.gpu.isolation import run_files
from shadowfill.gpu.plan import BufferAddress, GpuBuffer, GpuLaunch, GpuSettings
from shadowfill.ir.errors import InputError

_TYPE_NAMES = {"fp16": "f16", "fp32": "f32", "fp64": "f64", "i1": "u8", "u1": "u8"}
_TYPE_NAMES |= {"fp8e4nv": "e4m3", "fp8e4b8": "e4m3fnuz", "fp8e5": "e5m2", "fp8e5b16": "e5m2fnuz"}
_SCRATCH_POINTERS = [bytes(8)] * 2  # Triton's launcher adds them: global scratch, and the profiler's


def tune(kernel: Any, grid: Any, /, *args: Any, **meta: Any) -> GpuMeasurement | None:
    """Measures `kernel[grid](*args, **meta)`. Later launches get the winner. The tensors stay as they are.

    `shadowfill={...}` among `meta` gives options of `solve`. The result is None if nothing was measured: the
    cache has the winner, or the solver found no other schedule. Raises InputError.
    """
    options = _options(meta.pop("shadowfill", {}))
    library = _hip_library()
    settings = GpuSettings(
        seed=options.seed,
        inexact=options.fp_contract == "fast",
        library=library,
        device=triton.runtime.driver.active.get_current_device(),
    )
    hip = HipRuntime(library, settings.device)
    compiled, bound = _compiled(kernel, grid, args, meta, hip)
    triton_hook.serve_tuned(compiled.name, options)
    if triton_hook.measured(compiled, options):
        return None
    launch = _launch(compiled, grid(bound) if callable(grid) else grid, bound, hip)
    given = SolvedKernel(compiled.asm["amdgcn"], [])
    try:
        found = [one for one in triton_hook.candidates(compiled, options) if one.assembly != given.assembly]
        objects = [compiled.asm["hsaco"], *(_code_object(compiled, one.assembly) for one in found)]
    except (RuntimeError, subprocess.TimeoutExpired) as error:
        _warn(f"shadowfill cannot tune {compiled.name}: {error}")
        return None
    if not found:
        triton_hook.keep_measured(compiled, options, *given)
        return None
    runs = run_files(launch, objects, settings)
    if failure := runs.files[0].failure:
        hint = "a tensor that holds addresses of others cannot be copied"
        raise InputError(f"{compiled.name} fails on copies of its tensors: {failure}", hint=hint)
    names = [compiled.name, *(f"candidate {number}" for number in range(1, len(objects)))]
    measurement = GpuMeasurement(runs.device, compiled.name, settings.rounds, [*measured_files(names, runs)])
    for file in measurement.files[1:]:
        if file.outputs not in ("identical", "close"):
            cause = file.failure or f"its outputs are {file.outputs}"
            _warn(f"shadowfill rejects {file.path} of {compiled.name}: {cause}")
    triton_hook.keep_measured(compiled, options, *[given, *found][measurement.winner])
    return measurement


def _warn(message: str) -> None:
    warnings.warn(message, triton_hook.KernelKept, stacklevel=3)


def _options(given: Mapping[str, Any]) -> Options:
    """Those of `enable`, as far as no others are given."""
    chosen = triton_hook.chosen_options(given)
    options = replace(
        triton_hook.enabled_options() or chosen, **{name: getattr(chosen, name) for name in given}
    )
    return replace(options, candidates=given.get("candidates", CANDIDATES))


def _hip_library() -> str:
    """The one that Triton has loaded, in which the tensors live."""
    if triton.runtime.driver.active.get_current_target().backend != "hip":
        raise InputError("no AMD GPU can be used: Triton's driver is not HIP's")
    from triton.backends.amd.driver import _get_path_to_hip_runtime_dylib

    return str(_get_path_to_hip_runtime_dylib())


def _compiled(
    kernel: Any, grid: Any, args: Sequence[Any], meta: Mapping[str, Any], hip: HipRuntime
) -> tuple[Any, dict[str, Any]]:
    """Triton's own compile, and the arguments by name, with those that autotuners and heuristics add.

    An autotuner chooses only in a real launch, after which the tensors are put back.
    """
    layers, calls = [kernel], []
    while not isinstance(layers[-1], triton.JITFunction):
        if not hasattr(layers[-1], "fn"):
            raise InputError("`tune` takes a kernel of `triton.jit`")
        layers.append(layers[-1].fn)
    must_run = any(isinstance(one, triton.runtime.Autotuner) for one in layers)
    saved = _contents([*args, *meta.values()], hip) if must_run else {}
    function = layers[-1]
    function.add_pre_run_hook(lambda *last, **keywords: calls.append((last, keywords)))
    try:
        with triton_hook.untouched():
            compiled = kernel.run(*args, grid=grid, warmup=not must_run, **meta)
    finally:
        function.pre_run_hooks.pop()
        hip.synchronize()
        for address, data in saved.items():
            hip.upload(address, data)
    last, keywords = calls[-1]
    named = {name: value for name, value in keywords.items() if name in function.arg_names}
    bound = inspect.signature(function.fn).bind(*last, **named)
    bound.apply_defaults()
    return compiled, dict(bound.arguments)


def _storage(tensor: Any) -> Any:
    """`triton.reinterpret` and a tensor descriptor keep their tensor in `base`."""
    whole = tensor if hasattr(tensor, "untyped_storage") else getattr(tensor, "base", tensor)
    return whole.untyped_storage() if hasattr(whole, "untyped_storage") else None


def _contents(values: Sequence[Any], hip: HipRuntime) -> dict[int, Bytes]:
    """Whole storages, by address: a kernel may reach past a view, and views may overlap."""
    hip.synchronize()
    sizes = {one.data_ptr(): one.nbytes() for one in map(_storage, _flat(values)) if one is not None}
    return {address: hip.download(address, size) for address, size in sizes.items() if size}


def _flat(values: Sequence[Any]) -> Iterator[Any]:
    for value in values:
        yield from _flat(value) if isinstance(value, tuple | list) else [value]


def _passed(name: str, kind: Any, value: Any) -> Iterator[tuple[str, str, Any]]:
    """What reaches the kernel, as Triton's launcher flattens it."""
    if isinstance(kind, tuple):
        for index, pair in enumerate(zip(kind, value, strict=True)):
            yield from _passed(f"{name}[{index}]", *pair)
    elif kind != "constexpr":
        yield name, kind, value


def _launch(compiled: Any, grid: Sequence[int], bound: Mapping[str, Any], hip: HipRuntime) -> GpuLaunch:
    about = compiled.metadata
    needs = ("launch_cooperative_grid", "global_scratch_size", "profile_scratch_size")
    if need := next((name for name in needs if getattr(about, name, 0)), None):
        raise InputError(f"`tune` cannot launch {compiled.name}, which has `{need}`")
    if not all(grid):
        raise InputError(f"the grid {tuple(grid)} is empty")
    passed = [
        one for name, kind in compiled.src.signature.items() for one in _passed(name, kind, bound[name])
    ]
    contents = _contents([value for _, _, value in passed], hip)
    buffers: dict[int, GpuBuffer] = {}
    arguments: list[bytes | BufferAddress] = []
    for name, kind, value in passed:
        element = kind.removeprefix("*").removeprefix("k")  # `k` marks a pointer to constants
        element, storage = _TYPE_NAMES.get(element, element), _storage(value)
        if kind[0] != "*" and element in TYPES:
            arguments.append(to_bytes(element, [value]).tobytes())
        elif kind[0] != "*" or storage is None:
            raise InputError(f"`tune` takes tensors and numbers, but `{name}` is a {type(value).__name__}")
        elif (data := contents.get(storage.data_ptr())) is None:
            arguments.append(bytes(8))
        else:
            element = element if element in TYPES and not len(data) % size_of_type(element) else "u8"
            own = GpuBuffer(name, element, len(data) // size_of_type(element), data)
            arguments.append(
                BufferAddress(
                    buffers.setdefault(storage.data_ptr(), own), value.data_ptr() - storage.data_ptr()
                )
            )
    workgroup = (about.num_warps * about.warp_size,)
    return GpuLaunch(
        compiled.name, tuple(map(int, grid)), workgroup, about.shared, [*arguments, *_SCRATCH_POINTERS]
    )


def _code_object(compiled: Any, assembly: str) -> bytes:
    """As Triton will build it."""
    backend = triton.compiler.make_backend(compiled.metadata.target)
    return bytes(backend.make_hsaco(assembly, compiled.metadata._asdict(), compiled.metadata))
