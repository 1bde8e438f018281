"""The process that touches the GPU. A fault there ends it, and a hang cannot be undone from inside."""

import os
import pickle
import resource
import sys
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from multiprocessing.connection import Connection
from random import Random

import numpy as np

from shadowfill.gpu.element_types import TOLERANCES, Bytes, distance, writes_a_number
from shadowfill.gpu.hip import HipError, HipRuntime
from shadowfill.gpu.plan import BufferDifference, FileRuns, GpuBuffer, GpuLaunch, GpuRuns, GpuSettings
from shadowfill.ir.errors import InputError

_RUNS_OF_THE_FIRST, _RUNS_OF_OTHERS = 5, 3  # a race or an atomic sum need not show in one
_WARM_UP_SECONDS = 0.3  # for the clocks to rise


class _Bench:
    """`tell` hears which file is `at` work, and when the process is `waiting` for the GPU."""

    def __init__(self, launch: GpuLaunch, settings: GpuSettings, tell: Callable[[str, object], None]):
        self.launch, self.settings, self.tell = launch, settings, tell
        self.hip = hip = HipRuntime(settings.library, settings.device)
        self.addresses = {one: hip.allocate(one.size) for one in launch.buffers}
        self.given = {one: one.first_bytes([settings.seed, at]) for at, one in enumerate(launch.buffers)}
        self.arguments = [
            one if isinstance(one, bytes) else (self.addresses[one.buffer] + one.offset).to_bytes(8, "little")
            for one in launch.arguments
        ]
        self.functions: dict[int, int] = {}
        self.reset(launch.buffers)

    def reset(self, buffers: Iterable[GpuBuffer]) -> None:
        for buffer in buffers:
            self.hip.upload(self.addresses[buffer], self.given[buffer])

    def start(self, file: int) -> None:
        self.hip.launch(self.functions[file], self.launch.sizes, self.arguments)

    def finish(self, launches: int) -> None:
        self.tell("waiting", launches)
        self.hip.synchronize()
        self.tell("waiting", 0)

    def outputs(self, file: int) -> dict[GpuBuffer, Bytes]:
        """The buffers that one run changes. They are put back."""
        self.start(file)
        self.finish(1)
        found = ((one, self.hip.download(address, one.size)) for one, address in self.addresses.items())
        changed = {one: data for one, data in found if not np.array_equal(data, self.given[one])}
        self.reset(changed)
        return changed

    def distances(self, file: int, runs: int, expected: Mapping[GpuBuffer, Bytes]) -> dict[GpuBuffer, float]:
        """Of the buffers that differ in any run."""
        largest: dict[GpuBuffer, float] = {}
        for _ in range(runs):
            found = self.outputs(file)
            for one, given in self.given.items():
                if apart := distance(one.type, expected.get(one, given), found.get(one, given)):
                    largest[one] = max(apart, largest.get(one, 0))
        return largest

    def times(self, files: list[int], written: Iterable[GpuBuffer]) -> dict[int, list[float]]:
        """Each round runs all files in a new order, so that a drift of the clocks favours none."""
        hip, chance = self.hip, Random(self.settings.seed)
        spares = {one: hip.allocate(one.size) for one in written}
        for buffer, spare in spares.items():
            hip.upload(spare, self.given[buffer])
        start, stop = hip.new_event(), hip.new_event()

        def restore() -> None:
            for buffer, spare in spares.items():
                hip.copy(self.addresses[buffer], spare, buffer.size)

        def timed(file: int) -> float:
            self.tell("at", file)
            restore()
            self.start(file)  # keeps the GPU busy while the timed launch is queued
            restore()
            hip.record(start)
            self.start(file)
            hip.record(stop)
            self.finish(2)
            return hip.microseconds(start, stop)

        def one_round() -> dict[int, float]:
            return {file: timed(file) for file in chance.sample(files, len(files))}

        warm = time.monotonic() + _WARM_UP_SECONDS
        while one_round() and time.monotonic() < warm:
            pass
        rounds = [one_round() for _ in range(self.settings.rounds)]
        return {file: [each[file] for each in rounds] for file in files}


def _measured(bench: _Bench, objects: Mapping[int, bytes]) -> GpuRuns:
    launch, differences = bench.launch, {}
    for file, code in objects.items():
        bench.tell("at", file)
        bench.functions[file] = bench.hip.load(code, launch.kernel)
        if file == 0:
            expected = bench.outputs(0)
            unstable = found = bench.distances(0, _RUNS_OF_THE_FIRST - 1, expected)
        else:
            found = bench.distances(file, _RUNS_OF_OTHERS, expected)
        differences[file] = [
            BufferDifference(
                one.name, apart, _tolerance(one, launch) * (bench.settings.inexact or one in unstable)
            )
            for one, apart in found.items()
        ]
    # What gives other results than a first file that repeats its own may do harm, and its time is of no use.
    is_repeatable = all(one.is_allowed for one in differences[0])
    timed = [
        file for file, own in differences.items() if not is_repeatable or all(one.is_allowed for one in own)
    ]
    bench.tell("at", None)
    times = bench.times(timed, {*expected, *unstable}) if bench.settings.rounds else {}
    has_output = any(writes_a_number(one.type, bench.given[one], data) for one, data in expected.items())
    return GpuRuns(
        bench.hip.device_name, [FileRuns(differences[one], times.get(one, ())) for one in objects], has_output
    )


def _tolerance(buffer: GpuBuffer, launch: GpuLaunch) -> float:
    if buffer.type not in TOLERANCES:
        return 0.0
    return TOLERANCES[buffer.type] if launch.tolerance is None else launch.tolerance


def _end_with_parent() -> None:
    os.read(0, 1)
    os._exit(1)


def main() -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    parent = Connection(int(sys.argv[1]), readable=False)
    launch, objects, settings = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    try:
        bench = _Bench(launch, settings, lambda *message: parent.send(message))
        parent.send(("device", bench.hip.device_name))
        parent.send(("done", _measured(bench, objects)))
    except InputError as error:
        parent.send(("refused", (error.cause, error.hint)))
    except HipError as error:
        parent.send(("failed", str(error)))


if __name__ == "__main__":
    main()
