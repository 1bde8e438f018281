"""Small kernels whose loop can be pipelined, and what LLVM's tools say of them once they are assembled."""

import re
import struct
import tempfile
from functools import cache
from pathlib import Path

from shadowfill.flows import amdgpu
from shadowfill.flows.options import Options
from shadowfill.ir.budget import Budget
from shadowfill.oracle.checker import Rules, check
from shadowfill.targets.amdgpu.machine import load_machine
from shadowfill.toolchain.assembler import assemble, read_assembly
from shadowfill.toolchain.programs import find, run

CASES = Path(__file__).parent / "data" / "surroundings"


def case(name, *edits):
    return edited((CASES / f"{name}.s").read_text(), *edits)


def edited(text, *edits):
    """`edits` are old and new texts by turns. In a new text, ` | ` parts lines."""
    for old, new in zip(edits[::2], edits[1::2], strict=True):
        assert old in text
        text = text.replace(old, new.replace(" | ", "\n"), 1)
    return text


@cache
def solved(text, limits=(), **options):
    """By a heuristic, so that no result depends on time."""
    return amdgpu.solve(
        "in.s",
        text,
        Options(scheduler="ims", objective="wave", limits=dict(limits), **options),
        Budget.of(600),
        ".s",
    )


def gains(text):
    return all(loop.cycles and loop.cycles < loop.baseline_cycles for loop in solved(text).loops)


def is_refused(before, after):
    """Without the search for a counterexample, which takes the time."""
    old, new = (read_assembly(text, "k.s") for text in (before, after))
    return check(old, new, load_machine(old.cpu), Rules(), Budget.of(600), refutes=False).verdict != "ok"


def _dumped(text, *options):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "code.o")
        path.write_bytes(assemble(text, re.search(r"gfx\w+", text)[0]))
        return run([find("llvm-objdump"), *options, str(path)]).stdout


def listing(text):
    """Each instruction of the object file, by address."""
    found = re.findall(r"^\t(.*?)\s*// ([0-9A-F]{12}):", _dumped(text, "-d", "-z"), re.M)
    return {int(address, 16): code for code, address in found}


def granted(text, kernel="k"):
    """The VGPRs below the AGPRs, the AGPRs and the SGPRs that the descriptor's bits stand for."""
    start = int(re.search(rf"^(\w+) .* {kernel}\.kd$", _dumped(text, "-t"), re.M)[1], 16)
    rows = re.findall(r"^ \w{4} (.{35})", _dumped(text, "-s", "-j", ".rodata"), re.M)
    rsrc3, rsrc1 = struct.unpack_from("<II", bytes.fromhex("".join(rows)), start + 44)
    total, offset = 8 * (rsrc1 % 64 + 1), 4 * (rsrc3 % 64 + 1)
    return offset, total - offset, 8 * ((rsrc1 >> 6) % 16 + 1)
