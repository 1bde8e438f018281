"""Builds C and assembly for a CPU, and runs a function under qemu. That checks values, not timing."""

import re
import shutil
import tempfile
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from shadowfill.ir.errors import InputError
from shadowfill.ir.mir.syntax import split_outside_brackets
from shadowfill.targets.cpu.table import CpuTable
from shadowfill.toolchain import programs
from shadowfill.toolchain.qemu_board import needs_board, run_on_board

# Loops stay as they are written, so that each has one block.
_C_FLAGS = ("-O2", "-ffreestanding", "-fno-unroll-loops", "-fno-vectorize", "-fno-slp-vectorize")
_C_TYPES = {"void": "void", "i32": "int", "i64": "long long", "float": "float", "double": "double"}
_HANG_SECONDS = 20


def compile_c(source: str, table: CpuTable, *flags: str) -> str:
    """To LLVM IR."""
    return _clang(table, source, *_C_FLAGS, *flags, "-S", "-emit-llvm", "-xc")


@dataclass(frozen=True)
class Harness:
    """`driver` is assembly that calls one function at every trip count from 0 to 40."""

    table: CpuTable
    driver: str

    def run(self, assembly: str) -> list[str]:
        """A hash for each trip count. Raises ToolError if the program does not build, faults or hangs."""
        qemu = qemu_for(self.table)
        if not qemu:
            raise InputError(f"this needs qemu-{self.table.family}", hint="apt-get install qemu-user")
        with tempfile.TemporaryDirectory() as folder:
            *objects, program = (str(Path(folder, name)) for name in ("driver.o", "kernel.o", "program"))
            assembler = [programs.find("llvm-mc"), f"-triple={self.table.triple}", f"-mcpu={self.table.name}"]
            for text, output in zip((self.driver, assembly), objects, strict=True):
                programs.run([*assembler, "-filetype=obj", "-o", output], text)
            if needs_board(self.table.triple):
                return run_on_board(assembler, objects, Path(folder), _HANG_SECONDS).split()
            # The buffers lie at one address whatever the size of the code, as a function may store pointers.
            programs.run([programs.find("ld.lld"), "-Tbss=0x10000000", *objects, "-o", program])
            return programs.run([qemu, "-cpu", "max", program], seconds=_HANG_SECONDS).stdout.split()


def qemu_for(table: CpuTable) -> str | None:
    return shutil.which(f"qemu-{table.family}")


def harness(ir: str, function: str, table: CpuTable) -> Harness | None:
    """Each pointer gets a buffer of its own, and each integer the trip count.

    None if the function takes other types, or if the module could reach the system through assembly.
    """
    found = re.search(rf"^\s*define\b[^@\n]*?(\w+) @{re.escape(function)}\((.*)\)[^()]*\{{", ir, re.M)
    if not found or found[1] not in _C_TYPES or re.search(r"\basm\b", ir):
        return None
    buffers, types, arguments = count(), [], []
    for type_ in (parameter.split()[0] for parameter in split_outside_brackets(found[2], ",")):
        if type_ != "ptr" and type_ not in _C_TYPES:
            return None
        types.append(_C_TYPES.get(type_, "void *"))
        arguments.append(
            f"BUFFER({next(buffers)})" if type_ == "ptr" else "trips" if type_[0] == "i" else "0.75"
        )
    result = _C_TYPES[found[1]]
    kept = "" if result == "void" else f"RESULT({result}) = "
    head = (
        f'{result} subject({", ".join(types)}) __asm__("{function}");\n'
        f"#define CALL {kept}subject({', '.join(arguments)})\n#define BUFFERS {next(buffers)}\n"
    )
    source = head + Path(__file__).with_name("qemu_driver.c").read_text()
    return Harness(table, _clang(table, source, *_C_FLAGS, "-fno-strict-aliasing", "-S", "-xc"))


def _clang(table: CpuTable, text: str, *flags: str) -> str:
    command = [programs.find("clang"), f"--target={table.triple}", f"-mcpu={table.name}", *flags]
    return programs.run([*command, "-", "-o", "-"], text).stdout
