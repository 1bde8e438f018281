"""Runs LLVM's assembler on AMDGPU code."""

import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

from shadowfill.toolchain.programs import ToolError, find, run


def _llvm_mc(cpu: str, *flags: str) -> list[str]:
    return [find("llvm-mc"), "-triple=amdgcn-amd-amdhsa", f"-mcpu={cpu}", *flags]


def assemble(text: str, cpu: str) -> bytes:
    """The object file. Raises ToolError if the assembler refuses the text."""
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "code.o")
        run(_llvm_mc(cpu, "-filetype=obj", "-o", str(output)), text)
        return output.read_bytes()


def printed_forms(statements: Sequence[str], cpu: str) -> list[str | None]:
    """Each instruction as the assembler prints it, or None if it is refused."""
    refused: set[int] = set()
    while True:
        kept = ["" if index in refused else statement for index, statement in enumerate(statements)]
        try:
            output = run(_llvm_mc(cpu), "\n".join(kept) + "\n", seconds=600).stdout
            break
        except ToolError as error:
            lines = {int(line) - 1 for line in re.findall(r"^<stdin>:(\d+):\d+: error", error.stderr, re.M)}
            if lines <= refused:
                raise
            refused |= lines
    printed = iter(_instructions(output))
    return [None if index in refused else next(printed) for index in range(len(statements))]


def disassemble(encodings: Sequence[bytes], cpu: str) -> list[str]:
    """The text of those encodings that are one valid instruction each."""
    text = "".join(f"[{' '.join(map(hex, encoding))}]\n" for encoding in encodings)
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "code.s")
        try:
            run(_llvm_mc(cpu, "-disassemble", "-show-encoding", "-o", "-"), text)
        except ToolError:
            pass
    import subprocess
    done = subprocess.run(_llvm_mc(cpu, "-disassemble", "-show-encoding"), input=text, text=True, capture_output=True)
    wanted = set(encodings)
    lines = re.findall(r"\t(.*?)\s*; encoding: \[(.*)\]", done.stdout)
    return [line for line, code in lines if code.count(",") + 1 == len(encodings[0])]


def _instructions(output: str) -> list[str]:
    return [line.strip() for line in re.findall(r"^\t[a-z].*", output, re.M)]
