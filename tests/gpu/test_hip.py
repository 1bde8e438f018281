"""The bindings against HIP's own headers and library: Debian's HIP 5, and the headers of HIP 7 in Triton."""

import ctypes
import subprocess
import sys
from ctypes.util import find_library
from pathlib import Path

import pytest

import shadowfill
from shadowfill.gpu import hip

NUMBERS = {ctypes.c_int: "int", ctypes.c_uint: "unsigned", ctypes.c_size_t: "size_t", ctypes.c_float: "float"}
# Each parameter is reduced to what ctypes can tell apart.
PLAIN = """
#define __HIP_PLATFORM_AMD__
#include <hip/hip_runtime_api.h>
template <class T> struct Plain { using type = T; };
template <class T> struct Plain<T *> { using type = void *; };
template <class T> struct Plain<T **> { using type = void **; };
template <> struct Plain<int *> { using type = int *; };
template <> struct Plain<float *> { using type = float *; };
template <class... T> auto plain(hipError_t (*)(T...)) -> void (*)(typename Plain<T>::type...);
static_assert(sizeof(hipError_t) == sizeof(int) && hipSuccess == 0);
const char *(*name)(hipError_t) = hipGetErrorName;
"""


def spelled(kind):
    if kind in (ctypes.c_void_p, ctypes.c_char_p):
        return "void *"
    return NUMBERS.get(kind) or f"{spelled(kind._type_)} *"


@pytest.mark.parametrize("release", [5, 7])
def test_each_call_has_the_parameters_that_the_header_declares(release, triton_headers):
    checks = [
        f"void (*own_{name})({', '.join(map(spelled, parameters))}) = decltype(plain(&{name}))();"
        for name, parameters in hip.SIGNATURES.items()
    ]
    checks += [f"static_assert(hipErrorNoDevice == {hip.NO_DEVICE} && HIP_VERSION_MAJOR >= {release});"]
    command = ["clang++-22", "-fsyntax-only", "-xc++", "-D__HIP_DISABLE_CPP_FUNCTIONS__", "-"]
    command += [f"-I{triton_headers}"] * (release == 7)
    run = subprocess.run(command, input=PLAIN + "\n".join(checks), capture_output=True, text=True)
    assert run.returncode == 0, run.stderr


def test_the_real_library_has_each_call_and_says_that_there_is_no_gpu(tmp_path, monkeypatch):
    monkeypatch.setenv("ROCR_VISIBLE_DEVICES", "")
    monkeypatch.setenv("HIP_VISIBLE_DEVICES", "-1")
    monkeypatch.setenv(hip.LIBRARY_VARIABLE, find_library("amdhip64"))
    kernel = Path(__file__).parents[2] / "benchmarks/kernels/dot4_i8_carried.gfx90a.s"
    arguments = '{ type = "i32", values = [0] }, ' * 3 + '{ type = "i32", value = 0 }'
    (launch := tmp_path / "k.toml").write_text(
        f"version = 1\ngrid = 1\nworkgroup = 1\nlds_bytes = 0\narguments = [{arguments}]"
    )
    command = [sys.executable, "-m", "shadowfill.cli", "measure", kernel, kernel, "--launch", launch]
    run = subprocess.run(command, capture_output=True, text=True)
    assert (run.returncode, run.stdout) == (2, "")
    assert "no AMD GPU can be used" in run.stderr and "hipErrorNoDevice" in run.stderr


@pytest.mark.parametrize("library", ["/no/such/libamdhip64.so", find_library("m")])
def test_a_library_that_is_not_hip(library):
    with pytest.raises(shadowfill.InputError, match="the HIP runtime does not load"):
        hip.HipRuntime(library)
