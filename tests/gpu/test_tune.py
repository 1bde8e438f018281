"""`tune` with the real Triton, whose own driver launches on the stand-in GPU."""

import re
import sys
from functools import partial
from itertools import count
from types import SimpleNamespace

import numpy as np
import pytest
import triton
import triton.language as tl
from triton.backends.amd.driver import HIPDriver, _get_path_to_hip_runtime_dylib

import shadowfill
from shadowfill import triton_hook, triton_tuning
from shadowfill.gpu.hip import HipRuntime
from shadowfill.gpu.plan import GpuSettings

TIMES = count(0, -1)
QUICK = {"scheduler": "ims", "objective": "wave", "time_limit": 900}

pytestmark = pytest.mark.filterwarnings("error::shadowfill.triton.KernelKept")


class View:
    """As much of a tensor of PyTorch as Triton and `tune` ask for."""

    dtype = "float32"

    def __init__(self, storage, offset=0):
        self.storage, self.offset = storage, offset

    def data_ptr(self):
        return self.storage.data_ptr() + 4 * self.offset

    def untyped_storage(self):
        return self.storage


@pytest.fixture
def hip(stand_in_library, tmp_path, monkeypatch):
    """Triton's driver asks PyTorch only for the device and the stream."""
    monkeypatch.setenv("TRITON_LIBHIP_PATH", str(stand_in_library))
    monkeypatch.setenv("TRITON_DEFAULT_FP_FUSION", "1")
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path))
    stream = SimpleNamespace(cuda_stream=0)
    cuda = SimpleNamespace(current_device=lambda: 0, current_stream=lambda device: stream)
    cuda.get_device_capability = cuda.set_device = None
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "torch", SimpleNamespace(cuda=cuda))
        monkeypatch.setattr(triton.runtime.driver, "_active", HIPDriver())
    monkeypatch.setattr(triton_tuning, "GpuSettings", partial(GpuSettings, rounds=6))
    yield HipRuntime(str(stand_in_library))
    shadowfill.triton.disable()
    _get_path_to_hip_runtime_dylib.cache_clear()


def ever_quicker(launch, quantiles):
    launch()
    return [next(TIMES)] * 3


@triton.autotune(
    [triton.Config({"BLOCK": size}, num_warps=1) for size in (64, 128)], [], do_bench=ever_quicker
)
@triton.jit
def scan(x, y, n, gain, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    total = tl.load(y + at)
    for k in range(n):
        total = total * gain + tl.exp2(tl.load(x + 128 * k + at))
    tl.store(y + at, total)


def test_later_launches_get_the_winner_and_the_tensors_are_kept(hip, monkeypatch):
    monkeypatch.setenv("STAND_IN_FAVOURS", "1")
    given = np.random.default_rng(0).normal(size=(4, 128)).astype(np.float32)
    address = hip.allocate(given.nbytes)
    hip.upload(address, given)
    storage = SimpleNamespace(data_ptr=lambda: address, nbytes=lambda: given.nbytes)
    arguments = View(storage, 128), View(storage), 3, 0.5

    def grid(meta):
        return (128 // meta["BLOCK"],)

    def contents():
        return hip.download(address, given.nbytes).view(np.float32).reshape(4, 128)

    measurement = shadowfill.triton.tune(scan, grid, *arguments, shadowfill=QUICK)
    assert (measurement.winner, measurement.files[1].outputs) == (1, "identical")
    assert scan.best_config.kwargs == {"BLOCK": 128} and np.array_equal(contents(), given)

    shadowfill.triton.disable()
    monkeypatch.setattr(triton_hook, "candidates", None)
    assert shadowfill.triton.tune(scan, grid, *arguments) is None
    launched = scan[grid](*arguments)
    with triton_hook.untouched():
        plain = scan.fn.run(*arguments, BLOCK=128, num_warps=1, grid=grid, warmup=True)
    assert launched.asm["hsaco"] != plain.asm["hsaco"] and launched.metadata.shadowfill
    assert np.allclose(contents()[0], given[0] / 8 + [0.25, 0.5, 1] @ np.exp2(given[1:]), atol=1e-5)


@triton.jit
def fill(pair, unused, flag, other):
    tl.store(pair[0] + tl.arange(0, 64), tl.where(flag, pair[1], other))


def test_arguments_are_passed_as_tritons_launcher_passes_them(hip, monkeypatch):
    address = hip.allocate(512)
    view = View(SimpleNamespace(data_ptr=lambda: address, nbytes=lambda: 512), 64)
    arguments = (view, 2.5), None, True, 7
    monkeypatch.setattr(triton_hook, "candidates", lambda compiled, options: [])
    launches, launch = [], triton_tuning._launch
    monkeypatch.setattr(triton_tuning, "_launch", lambda *given: launches.append(launch(*given)))
    assert shadowfill.triton.tune(fill, (1,), *arguments, num_warps=1) is None
    pointer, *numbers = launches[0].arguments
    assert (pointer.offset, pointer.buffer.type, pointer.buffer.count) == (256, "f32", 128)
    assert numbers == [b"\0\0 @", b"\1", b"\7\0\0\0", bytes(8), bytes(8)]
    sizes = re.findall(
        r"\.size: +(\d+)\s+\.value_kind: +[bg]", fill[(1,)](*arguments, num_warps=1).asm["amdgcn"]
    )
    assert [*map(int, sizes)] == [8, *map(len, numbers)]
