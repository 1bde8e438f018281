"""`measure`, and the choice among the candidates of `solve` by a measurement."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from math import prod
from pathlib import Path

from shadowfill.flows.options import Options
from shadowfill.flows.results import Result
from shadowfill.gpu.comparison import CANDIDATES, GpuMeasurement, measured_files
from shadowfill.gpu.isolation import run_files
from shadowfill.gpu.launch_file import (
    explicit_arguments,
    kernel_named,
    launch_inputs,
    read_launch_file,
    to_launch,
)
from shadowfill.gpu.plan import GpuLaunch, GpuRuns, GpuSettings
from shadowfill.ir.errors import InputError
from shadowfill.ir.imports import load
from shadowfill.toolchain.code_objects.disassembly import disassembled
from shadowfill.toolchain.code_objects.elf import CodeObject, read_code_object
from shadowfill.toolchain.code_objects.linking import link


@dataclass(frozen=True)
class LoadableFile:
    """`content` is the user's assembly, code object or bundle."""

    path: str
    content: str | bytes
    code_object: CodeObject

    @staticmethod
    def of(path: str, content: str | bytes, mcpu: str | None) -> "LoadableFile":
        data = content if isinstance(content, bytes) else link(content, path, mcpu)
        return LoadableFile(path, content, read_code_object(data, path, mcpu))

    @property
    def text(self) -> str:
        return self.content if isinstance(self.content, str) else disassembled(self.code_object, self.path)


@dataclass(frozen=True)
class LaunchedFile:
    """A file with the launch that it is measured on. `inputs` are the files which that launch comes from."""

    before: LoadableFile
    launch: GpuLaunch
    inputs: Sequence[Path]

    @staticmethod
    def read(path: str, content: str | bytes, launch_path: Path, mcpu: str | None) -> "LaunchedFile":
        file, before = read_launch_file(launch_path), LoadableFile.of(path, content, mcpu)
        kernels = before.code_object.kernels
        name = kernel_named(file.kernel, list(kernels), path)
        launch = to_launch(file, launch_path, name, kernels[name].metadata)
        return LaunchedFile(before, launch, launch_inputs(launch_path))

    def search_options(self, given: Options) -> Options:
        return replace(
            self._options(given), candidates=given.candidates if given.candidates > 1 else CANDIDATES
        )

    def _options(self, given: Options) -> Options:
        """With what the launch says and the user did not."""
        waves = given.group_waves or -(-prod(self.launch.workgroup) // 64)
        return replace(given, lds_bytes=given.lds_bytes or self.launch.lds_bytes, group_waves=waves)

    def measure(
        self, others: Sequence[LoadableFile], options: Options, settings: GpuSettings
    ) -> GpuMeasurement:
        for other in others:
            self._check_takes_the_launch(other)
        runs = self._run(others, settings)
        first, *found = measured_files([one.path for one in (self.before, *others)], runs)
        with_model = (
            replace(one, model_speedup=self._model_speedup(other, options)) if one.speedup else one
            for one, other in zip(found, others, strict=True)
        )
        return GpuMeasurement(runs.device, self.launch.kernel, settings.rounds, [first, *with_model])

    def try_out(self) -> None:
        """So that a missing GPU or a wrong launch does not cost the time of a search."""
        self._run([], GpuSettings(rounds=0))

    def keep_fastest(self, result: Result, options: Options) -> Result:
        """Of the input and the candidates of `result`, the one that is fastest on the GPU."""
        given = self.before.text
        if result.text is None or result.text == given:
            return replace(result, candidates=(), objects=result.objects[:1])
        texts = (result.text, *result.candidates)
        contents: Sequence[str | bytes] = result.objects or texts
        others = [
            LoadableFile.of(f"candidate {number}", content, options.mcpu)
            for number, content in enumerate(contents, 1)
        ]
        settings = GpuSettings(seed=options.seed, inexact=options.fp_contract == "fast")
        measurement = self.measure(others, options, settings)
        at, result = measurement.winner - 1, replace(result, candidates=(), measurement=measurement)
        if at >= 0:
            note = f"the figures are those of candidate 1, but candidate {at + 1} measured faster and is kept"
            loops = tuple(replace(one, notes=(*one.notes, note)) if at else one for one in result.loops)
            return replace(result, loops=loops, text=texts[at], objects=result.objects[at : at + 1])
        content = self.before.content
        data = content if isinstance(content, bytes) else self.before.code_object.data
        return replace(self._as_it_came(result, options), text=given, objects=(data,) * bool(result.objects))

    def _as_it_came(self, result: Result, options: Options) -> Result:
        analysis: Result = load("flows.amdgpu.analysis").analyze(
            self.before.path, self.before.text, replace(options, mcpu=self.before.code_object.cpu)
        )
        reason = "on the GPU no candidate was shown to be faster, with the same outputs"
        loops = tuple(replace(one, reason=one.reason or reason) for one in analysis.loops)
        return replace(result, loops=loops, findings=analysis.findings)

    def _run(self, others: Sequence[LoadableFile], settings: GpuSettings) -> GpuRuns:
        runs = run_files(self.launch, [one.code_object.data for one in (self.before, *others)], settings)
        if failure := runs.files[0].failure:
            hint = f"does {self.inputs[0]} give the sizes that the kernel expects?"
            if "hipModuleLoadData" in failure:
                hint = f"the file is for {self.before.code_object.target}"
            raise InputError(f"it fails on {runs.device}: {failure}", path=self.before.path, hint=hint)
        if not runs.has_output:
            cause = f"with this launch {self.before.path} writes no finite number, so nothing can be compared"
            raise InputError(cause, path=str(self.inputs[0]), hint="check the arguments' types and values")
        return runs

    def _check_takes_the_launch(self, other: LoadableFile) -> None:
        name = self.launch.kernel
        kernel_named(name, list(other.code_object.kernels), other.path)
        old, new = (
            [field[".size"] for field in explicit_arguments(one.code_object.kernels[name].metadata)]
            for one in (self.before, other)
        )
        if old != new:
            raise InputError(
                f"its kernel takes other arguments than that of {self.before.path}", path=other.path
            )

    def _model_speedup(self, other: LoadableFile, options: Options) -> float | None:
        with suppress(InputError):  # a chip or code that the model lacks can still be measured
            chosen = replace(self._options(options), mcpu=self.before.code_object.cpu)
            predictions = load("flows.amdgpu.predictions")
            speedup: float | None = predictions.model_speedup(
                self.before.text, other.text, self.launch.kernel, chosen
            )
            return speedup
        return None
