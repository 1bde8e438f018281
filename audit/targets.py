"""The AMDGPU chip that a file is for."""

from shadowfill.auditors.auditor import Setup, Source
from shadowfill.ir.errors import InputError
from shadowfill.ir.mir.module import stated_cpu, stated_triple


def amdgpu_flags(source: Source, setup: Setup) -> tuple[str, tuple[str, ...]]:
    """The chip, and the flags that name it to llc and opt."""
    triple = stated_triple(source.text) or "amdgcn"
    if not triple.startswith("amdgcn"):
        raise InputError(f"this pass is for amdgcn, but the file is for {triple}")
    cpu = setup.mcpu or stated_cpu(source.text)
    if cpu is None:
        raise InputError("the file names no chip", hint="name one, such as --mcpu gfx942")
    return cpu, (f"-mtriple={triple}", f"-mcpu={cpu}")
