"""Finds and runs LLVM's programs."""

import os
import re
import shutil
import subprocess
from collections.abc import Sequence

from shadowfill.ir.errors import InputError

LLVM_RELEASE = 22
_DEBIAN_PACKAGES = {"clang": "clang", "clang++": "clang", "ld.lld": "lld"}
_USUAL_ROCM = "/opt/rocm"


class ToolError(Exception):
    """A program refused its input, crashed or hung; `status` is None if it hung."""

    def __init__(self, command: Sequence[str], status: int | None, stderr: str):
        ending = "did not finish in time" if status is None else f"ended with status {status}"
        super().__init__(f"{command[0]} {ending}: {stderr.strip()[:600]}")
        self.command, self.status, self.stderr = tuple(command), status, stderr


def find(name: str, chosen: str | None = None) -> str:
    """The path of an LLVM program, on PATH or in ROCm's own folder, unless the user has `chosen` a build."""
    roots = filter(None, (os.environ.get("ROCM_PATH"), _USUAL_ROCM))
    rocms = (f"{root}/{folder}/bin/{name}" for root in roots for folder in ("llvm", "lib/llvm"))
    for candidate in [chosen] if chosen else [f"{name}-{LLVM_RELEASE}", name, *rocms]:
        if path := shutil.which(candidate):
            return path
    if chosen:
        raise InputError(f"`{chosen}` is not a program that can be run")
    package = f"{_DEBIAN_PACKAGES.get(name, 'llvm')}-{LLVM_RELEASE}"
    hint = f"apt-get install {package}, or set ROCM_PATH to ROCm's folder"
    raise InputError(f"this needs LLVM's {name}, which is not on PATH", hint=hint)


def run(command: Sequence[str], stdin: str = "", seconds: float = 60.0) -> "subprocess.CompletedProcess[str]":
    """Raises ToolError unless the program ends in time with status 0."""
    try:
        done = subprocess.run(
            command, input=stdin, capture_output=True, encoding="utf-8", errors="replace", timeout=seconds
        )
    except subprocess.TimeoutExpired:
        raise ToolError(command, None, "") from None
    if done.returncode and (chip := re.search(r"'(gfx\w+)' is not a recognized processor", done.stderr)):
        hint = f"install LLVM {LLVM_RELEASE}: apt-get install llvm-{LLVM_RELEASE} lld-{LLVM_RELEASE}"
        raise InputError(f"the LLVM that was found does not know {chip[1]}", hint=hint)
    if done.returncode:
        raise ToolError(command, done.returncode, done.stderr)
    return done
