"""Every MFMA's class against tests/data/mfma.tsv (probed with llc) and against llvm-mca."""

import csv
import re
from pathlib import Path

import pytest
from snippets import decoded

from shadowfill.targets.amdgpu.machine import CHIPS, load_machine
from shadowfill.toolchain.assembler import printed_forms
from shadowfill.toolchain.programs import find, run

with (Path(__file__).parents[1] / "data" / "mfma.tsv").open() as file:
    ROWS = list(csv.DictReader(file, delimiter="\t"))


def registers(first, width):
    return f"v{first}" if width == 1 else f"v[{first}:{first + width - 1}]"


def spellings(row):
    """Operand widths to offer the assembler, which takes just one choice."""
    mnemonic, formats = row["mnemonic"], ""
    factors = [(1, 1), (2, 2), (4, 4), (2, 4), (4, 8)]
    if row["when"] != "-":
        factors, formats = ([(4, 4)], " cbsz:4 blgp:4") if "and" in row["when"] else ([(8, 8)], "")
    for width in (2, 4, 8, 16, 32):
        result = registers(0, width)
        last = "v80" if "smfmac" in mnemonic else result + ", v80, v81" * ("scale" in mnemonic)
        for a, b in factors:
            yield f"{mnemonic} {result}, {registers(40, a)}, {registers(60, b)}, {last}{formats}"


@pytest.fixture(scope="module", params=CHIPS)
def examples(request):
    offers = [(row, line) for row in ROWS if row["chip"] == request.param for line in spellings(row)]
    printed = printed_forms([line for _, line in offers], request.param)
    taken = [offer for offer, form in zip(offers, printed, strict=True) if form]
    assert [row for row, _ in taken] == [row for row in ROWS if row["chip"] == request.param]
    return load_machine(request.param), taken


def test_passes_shadows_and_wait_states_are_as_probed(examples):
    machine, taken = examples
    for row, line in taken:
        matrix, valu, store = decoded(machine, line, "v_mov_b32 v90, v0", "ds_write_b32 v90, v0")
        timing = machine.timing(matrix)
        assert (timing.passes, timing.matrix) == (int(row["passes"]), row["class"].lower()), line
        assert machine.wait_states(matrix, valu) == int(row["waits_valu_read"]), line
        is_raised = machine.chip.hazards[machine.hazards.conflict(matrix, store).rule].source == "assumed"
        assert machine.wait_states(matrix, store) == int(row["waits_mem_read"]) + 8 * is_raised, line
        if row["valu_from_slot"] != "-":
            slot = int(row["valu_from_slot"]) if row["valu_from_slot"].isdigit() else timing.passes
            assert timing.valu == slot, line


def test_passes_are_llvm_mcas_throughput(examples):
    machine, taken = examples
    # llvm-mca gives every f8f6f4 op the figure of the narrow formats.
    lines = [line for row, line in taken if " or " not in row["when"]]
    command = [find("llvm-mca"), "-mtriple=amdgcn-amd-amdhsa", f"-mcpu={machine.isa}", "-instruction-tables"]
    throughputs = re.findall(r"^ \d+ +\d+ +(\d+)\.00 ", run(command, "\n".join(lines)).stdout, re.M)
    assert [machine.timing(each).passes for each in decoded(machine, *lines)] == list(map(int, throughputs))


@pytest.mark.parametrize(
    ("a", "b", "formats", "passes"),
    [(8, 4, "blgp:4", 16), (4, 8, "cbsz:4 blgp:1", 16), (8, 8, "cbsz:1", 16), (6, 4, "cbsz:2 blgp:4", 8)],
)
def test_one_8_bit_factor_doubles_the_passes(a, b, formats, passes):
    machine = load_machine("gfx950")
    line = f"v_mfma_f32_32x32x64_f8f6f4 v[0:15], {registers(40, a)}, {registers(60, b)}, v[0:15] {formats}"
    assert machine.timing(*decoded(machine, line)).passes == passes
