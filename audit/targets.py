"""The target that a file is for."""

import re

from shadowfill.auditors.auditor import Setup, Source
from shadowfill.auditors.run_lines import RunLine
from shadowfill.ir.errors import InputError
from shadowfill.ir.mir.module import stated_cpu, stated_triple


def amdgpu_flags(source: Source, setup: Setup) -> tuple[str, tuple[str, ...]]:
    """The chip, and the flags that name it to llc and opt."""
    triple, cpu = stated_target(source, setup)
    triple = triple or "amdgcn"
    if not triple.startswith("amdgcn"):
        raise InputError(f"this pass is for amdgcn, but the file is for {triple}")
    if cpu is None:
        raise InputError("the file names no chip", hint="name one, such as --mcpu gfx942")
    return cpu, (f"-mtriple={triple}", f"-mcpu={cpu}", *setup.flags)


def stated_target(source: Source, setup: Setup) -> tuple[str | None, str | None]:
    """The triple and the CPU. As in llc, a function's own CPU counts before the RUN line's."""
    line = setup.run_line
    if line == RunLine():
        return stated_triple(source.text), setup.mcpu or stated_cpu(source.text)
    module = re.sub(r"(?m)^[ \t]*[#;].*", "", source.text)
    return line.triple or stated_triple(module), setup.mcpu or stated_cpu(module) or line.cpu or "generic"
