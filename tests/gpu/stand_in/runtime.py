"""The stand-in GPU, a gfx942: it hands each launch to the emulator.

An instruction takes a nanosecond, unless STAND_IN_FAVOURS says which kernel, in the order of loading,
is to be quickest. Workgroups run in a new order each time. As under ROCm, a fault aborts the process.
"""

import ctypes
import os
import struct
import sys
import threading
import traceback
from random import Random

import numpy as np

from shadowfill.emulator import Dispatch, KernelFault
from shadowfill.emulator.dispatch import explicit_arguments, run_groups, workgroups
from shadowfill.emulator.executable import Executable
from shadowfill.emulator.memory import DeviceMemory
from shadowfill.emulator.record import Endless
from shadowfill.toolchain.code_objects.disassembly import disassembled
from shadowfill.toolchain.code_objects.elf import read_code_object

NO_BINARY_FOR_GPU, UNKNOWN = 209, 999
MOST_STEPS = 5000


class Gpu:
    def __init__(self):
        self.memory, self.handles, self.chance = DeviceMemory(), [None], Random(0)
        self.nanoseconds, self.fault = 0.0, None

    def give(self, address, thing):
        ctypes.c_uint64.from_address(address).value = len(self.handles)
        self.handles.append(thing)

    def bytes_at(self, address, size):
        buffer, start = self.memory.find(address)
        assert start <= address <= start + len(buffer.data) - size
        return buffer.data[address - start :][:size]

    def hipMalloc(self, to, size):
        ctypes.c_uint64.from_address(to).value = self.memory.add(np.full(size, 0xAB, np.uint8))

    def hipMemcpyHtoD(self, to, origin, size):
        ctypes.memmove(self.bytes_at(to, size).ctypes.data, origin, size)

    def hipMemcpyDtoH(self, to, origin, size):
        ctypes.memmove(to, self.bytes_at(origin, size).ctypes.data, size)

    def hipMemcpyDtoDAsync(self, to, origin, size):
        self.bytes_at(to, size)[:] = self.bytes_at(origin, size)
        self.nanoseconds += size

    def hipModuleLoadData(self, module, image):
        sections, each, count = struct.unpack("<40xQ10xHH", ctypes.string_at(image, 62))
        code = read_code_object(ctypes.string_at(image, sections + each * count), "image")
        if code.cpu != "gfx942":
            return NO_BINARY_FOR_GPU
        return self.give(module, disassembled(code, "image"))

    def hipModuleGetFunction(self, function, module, name):
        self.give(function, Executable(self.handles[module], ctypes.string_at(name).decode()))

    def hipModuleLaunchKernel(self, function, gx, gy, gz, x, y, z, lds, parameters):
        kernel, dispatch = self.handles[function], Dispatch((gx, gy, gz), (x, y, z), lds_bytes=lds)
        explicit = b""
        for index, field in enumerate(explicit_arguments(kernel)):
            value = ctypes.string_at(
                ctypes.c_uint64.from_address(parameters + 8 * index).value, field[".size"]
            )
            explicit = explicit.ljust(field[".offset"], b"\0") + value
        groups = workgroups(dispatch)
        self.chance.shuffle(groups)
        try:
            record = run_groups(kernel, dispatch, self.memory, explicit, groups, MOST_STEPS)
        except KernelFault as fault:
            self.fault = fault
        else:
            self.nanoseconds += self.duration(function, record) * self.chance.uniform(1, 1.001)

    def duration(self, function, record):
        if "STAND_IN_FAVOURS" not in os.environ:
            return len(record.path)
        loaded = [at for at, one in enumerate(self.handles) if isinstance(one, Executable)]
        return 1000 if loaded.index(function) == int(os.environ["STAND_IN_FAVOURS"]) else 2000

    def hipDeviceSynchronize(self):
        if isinstance(self.fault, Endless):
            threading.Event().wait()
        if self.fault:
            print(f"Memory access fault by GPU: {self.fault}", file=sys.stderr, flush=True)
            os.abort()

    def hipEventCreate(self, event):
        self.give(event, None)

    def hipEventRecord(self, event):
        self.handles[event] = self.nanoseconds

    def hipEventElapsedTime(self, milliseconds, start, stop):
        ctypes.c_float.from_address(milliseconds).value = (self.handles[stop] - self.handles[start]) / 1e6


def attach(address):
    """Puts the handler of all calls at that address."""
    gpu = Gpu()

    @ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_char_p, ctypes.POINTER(ctypes.c_uint64))
    def handler(name, arguments):
        try:
            method = getattr(gpu, name.decode())
            return method(*arguments[: method.__code__.co_argcount - 1]) or 0
        except Exception:  # ctypes would report success
            traceback.print_exc()
            return UNKNOWN

    ctypes.pythonapi.Py_IncRef(ctypes.py_object(handler))
    ctypes.c_void_p.from_address(address).value = ctypes.cast(handler, ctypes.c_void_p).value
