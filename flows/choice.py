"""Chooses the flow for a file, by its suffix and then by its content."""

import re
from pathlib import Path
from typing import Protocol, cast

from shadowfill.flows.options import Options
from shadowfill.flows.results import Result
from shadowfill.ir.budget import Budget
from shadowfill.ir.errors import InputError
from shadowfill.ir.imports import load

_AMDGPU_ASSEMBLY = re.compile(
    r"^[ \t]*(?:\.amd(?:gcn|hsa|gpu)_|(?:[vs]|ds|global|buffer|flat)_\w+[ \t]+[-\w|\[])", re.M | re.I
)
_ARM_ASSEMBLY = re.compile(
    r"^[ \t]*(?:\.(?:arch|cpu|syntax|eabi_attribute)\b|[\w.]+[ \t]+[rwxdq]\d+,)", re.M | re.I
)
_AMDGPU_LLVM = re.compile(r'triple = "amdg|"target-cpu"="gfx|\$[vs]gpr\d|: ?[vs]gpr_32\b')
_GENERIC_MIR = re.compile(r"= (?:[a-z]+ )*G_[A-Z]")


class Flow(Protocol):
    def solve(self, path: str, text: str, options: Options, budget: Budget, suffix: str, /) -> Result: ...

    def analyze(self, path: str, text: str, options: Options, /) -> Result: ...


def flow_for(path: Path, text: str, options: Options) -> Flow:
    """Only the chosen flow is imported."""
    try:
        name = flow_name(path.suffix.lower(), text, options)
    except InputError as error:
        raise error.in_file(str(path)) from None
    return cast(Flow, load(f"flows.{name}"))


def flow_name(suffix: str, text: str, options: Options) -> str:
    if not text.removeprefix("\ufeff").strip():
        raise InputError("the file is empty", line=1)
    if options.rewrite == "live-reg":
        if suffix != ".ll":
            raise InputError("--rewrite live-reg takes LLVM IR, in a file ending in .ll")
        return "live_reg"
    if suffix == ".json":
        return "graph"
    names_gpu = (options.mcpu or "").lower().startswith("gfx")
    if suffix in (".ll", ".mir"):
        return _amdgpu_llvm_flow(suffix, text) if names_gpu or _AMDGPU_LLVM.search(text) else "cpu"
    if names_gpu or suffix == ".amdgcn" or _AMDGPU_ASSEMBLY.search(text):
        return "amdgpu"
    if suffix not in (".s", ".asm"):
        raise InputError(
            "cannot tell what kind of file this is",
            hint="it is no code object; name it .s or .amdgcn (assembly), .mir, .ll or .json (a loop graph)",
        )
    return "cpu" if options.mcpu or options.target or _ARM_ASSEMBLY.search(text) else "amdgpu"


def _amdgpu_llvm_flow(suffix: str, text: str) -> str:
    if suffix == ".mir" and _GENERIC_MIR.search(text):
        return "generic_mir"
    raise InputError(
        "AMDGPU code is scheduled as assembly",
        hint="compile it first: llc -O3 -mcpu=CHIP FILE -o kernel.s",
    )
