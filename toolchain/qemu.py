"""Builds C and assembly for a CPU, and runs the program under qemu. That checks values, not timing."""

import shutil
import tempfile
from pathlib import Path

from shadowfill.ir.errors import InputError
from shadowfill.targets.cpu.table import CpuTable
from shadowfill.toolchain import programs

# Loops stay as they are written, so that each has one block.
_C_FLAGS = ("-O2", "-ffreestanding", "-fno-unroll-loops", "-fno-vectorize", "-fno-slp-vectorize")


def compile_c(source: str, table: CpuTable, *flags: str) -> str:
    """LLVM IR."""
    return programs.run(
        [*_clang(table), *_C_FLAGS, "-S", "-emit-llvm", *flags, "-xc", "-", "-o", "-"], source
    ).stdout


class Harness:
    """A freestanding C program that calls into the assembly under test."""

    def __init__(self, table: CpuTable, driver: str):
        self.table = table
        self.qemu = shutil.which(f"qemu-{table.family}")
        command = [*_clang(table), *_C_FLAGS, "-S", "-xc", "-", "-o", "-"]
        self.driver = programs.run(command, driver).stdout

    def run(self, assembly: str) -> str:
        """What the program prints. Raises ToolError if it does not build, faults or hangs."""
        if not self.qemu:
            raise InputError(f"this needs qemu-{self.table.family}", hint="apt-get install qemu-user")
        with tempfile.TemporaryDirectory() as folder:
            objects = [str(Path(folder, name)) for name in ("driver.o", "kernel.o")]
            for text, output in zip((self.driver, assembly), objects, strict=True):
                programs.run([*_clang(self.table), "-c", "-xassembler", "-", "-o", output], text)
            program = str(Path(folder, "program"))
            programs.run([programs.find("ld.lld"), *objects, "-o", program])
            return programs.run([self.qemu, "-cpu", "max", program], seconds=20).stdout


def _clang(table: CpuTable) -> list[str]:
    return [programs.find("clang"), f"--target={table.triple}", f"-mcpu={table.name}"]
