"""Builds C and assembly for a CPU, and runs a function under qemu. That checks values, not timing."""

import re
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from shadowfill.ir.errors import InputError
from shadowfill.ir.mir.module import stated_triple
from shadowfill.targets.cpu.table import CpuTable
from shadowfill.toolchain import programs
from shadowfill.toolchain.callers import Prototype, caller_of, prototype_in
from shadowfill.toolchain.llc import Llc, target_flags
from shadowfill.toolchain.qemu_board import needs_board, run_on_board

# Loops stay as they are written, so that each has one block.
_C_FLAGS = ("-O2", "-ffreestanding", "-fno-unroll-loops", "-fno-vectorize", "-fno-slp-vectorize")
# Data lies at one address whatever the size of the code, as a function may store pointers. What no one
# defines, such as the C library, is at 0, where a call of it faults.
_LINKING = ("-Tdata=0xf000000", "-Tbss=0x10000000", "--unresolved-symbols=ignore-all")
_END = "\n.bss\n.p2align 2\n.globl shadowfill_end\nshadowfill_end:\n"
_HANG_SECONDS = 60
_BRIEF_MICROSECONDS, _PATIENT_MICROSECONDS = 30_000, 2_000_000
_MOST_FAILURES = 6
_FAILED = "--------"


def compile_c(source: str, table: CpuTable, *flags: str) -> str:
    """To LLVM IR."""
    return _clang(table.triple, table.name, source, *_C_FLAGS, *flags, "-S", "-emit-llvm", "-xc")


class Counts(IntEnum):
    """Which integer arguments are the trip count. The others are 1, or addresses for `EVEN` and `ODD`."""

    ALL, FIRST, LAST, EVEN, ODD = range(5)


class Contents(IntEnum):
    """What memory holds."""

    FLOATS, SMALL_INTEGERS, POINTERS = range(3)


class Trial(NamedTuple):
    trips: int
    counts: Counts = Counts.ALL
    contents: Contents = Contents.FLOATS


TRIALS = tuple(map(Trial, range(41)))


@dataclass(frozen=True)
class Harness:
    """`driver` and `caller` are assembly that calls `function`, which takes this many `integers`."""

    table: CpuTable
    function: str
    driver: str
    caller: str
    integers: int

    def run(self, assembly: str, trials: Sequence[Trial] = TRIALS) -> list[str]:
        """A hash for each trial. Raises ToolError if the program does not build, faults or hangs."""
        hashes = self._output(assembly, trials, _PATIENT_MICROSECONDS, 1)
        if _FAILED in hashes:
            raise programs.ToolError(
                [self.function], 1, f"it faults or hangs at {trials[len(hashes) - 1].trips} trips"
            )
        return hashes

    def bearable(self, assembly: str, trials: Sequence[Trial]) -> list[Trial]:
        """The trials in which the function returns, and soon. A few failures in a row end them."""
        hashes = self._output(assembly, trials, _BRIEF_MICROSECONDS, _MOST_FAILURES)
        return [trial for trial, found in zip(trials, hashes, strict=False) if found != _FAILED]

    def _output(
        self, assembly: str, trials: Sequence[Trial], microseconds: int, most_failures: int
    ) -> list[str]:
        qemu = qemu_for(self.table)
        if not qemu:
            raise InputError(f"this needs qemu-{self.table.family}", hint="apt-get install qemu-user")
        constants = {
            "trials": ", ".join([*(str(int(number)) for trial in trials for number in trial), "-1"]),
            "integers": self.integers,
            "microseconds": microseconds,
            "most_failures": most_failures,
        }
        data = "".join(
            f".globl shadowfill_{name}\nshadowfill_{name}: .word {x}\n" for name, x in constants.items()
        )
        visible = (
            ""
            if re.search(rf"\.(globl|weak)\s+\"?{re.escape(self.function)}\"?\s", assembly)
            else f'.globl "{self.function}"\n'
        )
        texts = (
            self.driver,
            f"{self.caller}\n.section .rodata\n.p2align 2\n{data}",
            visible + assembly + _END,
        )
        with tempfile.TemporaryDirectory() as folder:
            *objects, program = (
                str(Path(folder, name)) for name in ("driver.o", "caller.o", "kernel.o", "program")
            )
            assembler = [programs.find("llvm-mc"), f"-triple={self.table.triple}", f"-mcpu={self.table.name}"]
            assembler += ["-mattr=+all"] * (self.table.family == "aarch64")
            for text, output in zip(texts, objects, strict=True):
                programs.run([*assembler, "-filetype=obj", "-o", output], text)
            if needs_board(self.table.triple):
                return run_on_board(assembler, objects, Path(folder), _HANG_SECONDS).split()
            programs.run([programs.find("ld.lld"), *_LINKING, *objects, "-o", program])
            return programs.run([qemu, "-cpu", "max", program], seconds=_HANG_SECONDS).stdout.split()


def qemu_for(table: CpuTable) -> str | None:
    return shutil.which(f"qemu-{table.family}")


def harness(
    ir: str, function: str | Prototype, table: CpuTable, llc_flags: Sequence[str] = ()
) -> Harness | None:
    """None if `ir` does not define the function, or if it could reach the system through assembly."""
    prototype = prototype_in(ir, function) if isinstance(function, str) else function
    if not prototype or re.search(r'\basm\b[^"\n]*"[^"]', ir):
        return None
    caller = caller_of(prototype, ir)
    llc = Llc((*target_flags(stated_triple(ir) or table.triple, table.name), *llc_flags))
    driver = _driver(table.triple, table.name, caller.pointers)
    return Harness(table, prototype.name, driver, llc.run(caller.ir).stdout, caller.integers)


@lru_cache(maxsize=32)
def _driver(triple: str, cpu: str, buffers: int) -> str:
    source = Path(__file__).with_name("qemu_driver.c").read_text()
    settings = (f"-DBUFFERS={buffers}", f"-DHAS_SIGNALS={int(not needs_board(triple))}")
    return _clang(triple, cpu, source, *_C_FLAGS, *settings, "-fno-strict-aliasing", "-S", "-xc")


def _clang(triple: str, cpu: str, text: str, *flags: str) -> str:
    command = [programs.find("clang"), f"--target={triple}", f"-mcpu={cpu}", *flags]
    return programs.run([*command, "-", "-o", "-"], text).stdout
