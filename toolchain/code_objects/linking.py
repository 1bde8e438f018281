"""Assembles and links AMDGPU assembly into a code object that a runtime can load."""

import io
import re
import tempfile
from pathlib import Path

from elftools.elf.elffile import ELFFile

from shadowfill.ir.amdgpu.reader import TARGET
from shadowfill.ir.errors import InputError
from shadowfill.toolchain.assembler import assemble
from shadowfill.toolchain.code_objects.elf import PADDING_SECTION
from shadowfill.toolchain.programs import ToolError, find, run

_PADDING = re.compile(
    rf"\t\.section {re.escape(PADDING_SECTION)},.*\n\t\.p2align (\d\d?)\n\t\.zero (\d{{1,9}})\n"
)


def link(text: str, path: str, mcpu: str | None = None) -> bytes:
    """`mcpu` counts only if the text names no chip. Raises InputError, which names `path`."""
    if padding := _PADDING.search(text):  # it is left out where `.data` falls on its place anyway
        data = _linked(text.replace(padding[0], "\n\n\n"), path, mcpu)
        section = ELFFile(io.BytesIO(data)).get_section_by_name(".data")
        if section and section["sh_addr"] % 2 ** int(padding[1]) == int(padding[2]):
            return data
    return _linked(text, path, mcpu)


def _linked(text: str, path: str, mcpu: str | None) -> bytes:
    target = TARGET.search(text)
    cpu = target[1] if target else mcpu
    if cpu is None:
        raise InputError("the file names no chip", path=path, hint="name it with --mcpu")
    try:
        with tempfile.TemporaryDirectory() as folder:
            unlinked, linked = Path(folder, "code.o"), Path(folder, "code.hsaco")
            unlinked.write_bytes(assemble(text, cpu))
            run([find("ld.lld"), "-shared", "--threads=1", str(unlinked), "-o", str(linked)])
            return linked.read_bytes()
    except ToolError as error:
        if error.status != 1:
            raise
        found = re.search(r"^(?:<stdin>:(\d+):)?.*?error: (.*)", error.stderr, re.M)
        cause = f"{Path(error.command[0]).name} refuses this: {(found[2] if found else error.stderr)[:200]}"
        raise InputError(cause, path=path, line=int(found[1]) if found and found[1] else None) from None
