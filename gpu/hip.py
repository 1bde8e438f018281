"""The calls of the HIP runtime that a measurement needs. None takes a structure, whose layout may change."""

import ctypes
import os
from collections.abc import Iterator, Sequence
from ctypes import POINTER, byref, c_char_p, c_float, c_int, c_size_t, c_uint, c_void_p
from ctypes.util import find_library
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shadowfill.ir.errors import InputError

LIBRARY_VARIABLE = "SHADOWFILL_HIP_LIBRARY"
NO_DEVICE = 100  # hipErrorNoDevice

_HANDLE = POINTER(c_void_p)
# The parameters, as hip_runtime_api.h declares them. Each returns a hipError_t.
SIGNATURES: dict[str, Sequence[Any]] = {
    "hipGetDeviceCount": [POINTER(c_int)],
    "hipSetDevice": [c_int],
    "hipDeviceGetName": [c_char_p, c_int, c_int],
    "hipDeviceSynchronize": [],
    "hipMalloc": [_HANDLE, c_size_t],
    "hipMemcpyHtoD": [c_void_p, c_void_p, c_size_t],
    "hipMemcpyDtoH": [c_void_p, c_void_p, c_size_t],
    "hipMemcpyDtoDAsync": [c_void_p, c_void_p, c_size_t, c_void_p],
    "hipModuleLoadData": [_HANDLE, c_void_p],
    "hipModuleGetFunction": [_HANDLE, c_void_p, c_char_p],
    "hipModuleLaunchKernel": [c_void_p, *[c_uint] * 7, c_void_p, _HANDLE, _HANDLE],
    "hipEventCreate": [_HANDLE],
    "hipEventRecord": [c_void_p, c_void_p],
    "hipEventElapsedTime": [POINTER(c_float), c_void_p, c_void_p],
}
_NAME = "libamdhip64.so"
_LONGEST_NAME = 256
_SHORTEST_TIME = 0.001  # microseconds; times are divided by each other


class HipError(Exception):
    """A call has failed."""


class HipRuntime:
    """One GPU, with all work on the default stream. Raises InputError if there is none."""

    def __init__(self, library: str | None = None, device: int = 0):
        path = library or next(_installed_libraries(), None)
        if not path:
            hint = f"install ROCm, or set {LIBRARY_VARIABLE} to the path of {_NAME}"
            raise InputError("no AMD GPU can be used: the HIP runtime is not installed", hint=hint)
        try:
            self._library = ctypes.CDLL(path)
            for name, parameters in SIGNATURES.items():
                getattr(self._library, name).argtypes = parameters
            self._library.hipGetErrorName.restype = c_char_p
        except (OSError, AttributeError) as error:
            raise InputError(f"no AMD GPU can be used: the HIP runtime does not load: {error}") from None
        count = c_int()
        status = self._library.hipGetDeviceCount(byref(count)) or NO_DEVICE * (count.value <= device)
        if status:
            raise InputError(
                f"no AMD GPU can be used: {path} says {self._error_name(status)}", hint=_advice()
            )
        self._call("hipSetDevice", device)
        self._call(
            "hipDeviceGetName", text := ctypes.create_string_buffer(_LONGEST_NAME), _LONGEST_NAME, device
        )
        self.device_name = text.value.decode(errors="replace")

    def allocate(self, size: int) -> int:
        return self._handle("hipMalloc", size)

    def upload(self, address: int, data: NDArray[np.uint8]) -> None:
        self._call("hipMemcpyHtoD", address, data.ctypes.data, data.nbytes)

    def download(self, address: int, size: int) -> NDArray[np.uint8]:
        data = np.empty(size, np.uint8)
        self._call("hipMemcpyDtoH", data.ctypes.data, address, size)
        return data

    def copy(self, to: int, origin: int, size: int) -> None:
        self._call("hipMemcpyDtoDAsync", to, origin, size, None)

    def load(self, code_object: bytes, kernel: str) -> int:
        """The runtime may keep pointing into `code_object`."""
        return self._handle(
            "hipModuleGetFunction", self._handle("hipModuleLoadData", code_object), kernel.encode()
        )

    def launch(self, function: int, sizes: Sequence[int], arguments: Sequence[bytes]) -> None:
        """`sizes` are the grid's three, the workgroup's three, and the bytes of LDS."""
        values = [ctypes.create_string_buffer(one, len(one)) for one in arguments]
        pointers = (c_void_p * len(values))(*map(ctypes.addressof, values))
        self._call("hipModuleLaunchKernel", function, *sizes, None, pointers, None)

    def new_event(self) -> int:
        return self._handle("hipEventCreate")

    def record(self, event: int) -> None:
        self._call("hipEventRecord", event, None)

    def microseconds(self, start: int, stop: int) -> float:
        self._call("hipEventElapsedTime", byref(milliseconds := c_float()), start, stop)
        return max(1000 * milliseconds.value, _SHORTEST_TIME)

    def synchronize(self) -> None:
        self._call("hipDeviceSynchronize")

    def _handle(self, name: str, *arguments: object) -> int:
        self._call(name, byref(handle := c_void_p()), *arguments)
        return handle.value or 0

    def _call(self, name: str, *arguments: object) -> None:
        if status := getattr(self._library, name)(*arguments):
            raise HipError(f"{name} says {self._error_name(status)}")

    def _error_name(self, status: int) -> str:
        return str(self._library.hipGetErrorName(status).decode())


def chosen_library() -> str | None:
    """In a form that holds in any folder."""
    name = os.environ.get(LIBRARY_VARIABLE)
    return str(Path(name).absolute()) if name and os.sep in name else name


def _installed_libraries() -> Iterator[str]:
    """ROCm's own, the system's, or the one that PyTorch's wheels bring."""
    if (path := Path(os.environ.get("ROCM_PATH", "/opt/rocm"), "lib", _NAME)).exists():
        yield str(path)
    if name := find_library("amdhip64"):
        yield name
    if (torch := find_spec("torch")) and torch.origin:
        yield from map(str, Path(torch.origin).parent.glob(f"lib/{_NAME}"))


def _advice() -> str:
    if not Path("/dev/kfd").exists():
        return (
            "there is no /dev/kfd: the amdgpu driver is not loaded, or a container was not given the device"
        )
    if not os.access("/dev/kfd", os.R_OK | os.W_OK):
        return "you may not open /dev/kfd: join the group that owns it, usually `render`"
    return "see whether HIP_VISIBLE_DEVICES or ROCR_VISIBLE_DEVICES hides it"
