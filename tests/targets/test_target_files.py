import json
import pickle
import re
from pathlib import Path

import pytest
import tomli
from snippets import decoded, kernel_loop

from shadowfill.ir.errors import InputError
from shadowfill.targets import catalog
from shadowfill.targets.amdgpu.chip import CHIPS, read_chip
from shadowfill.targets.amdgpu.machine import Machine, load_machine
from shadowfill.timing.one_wave import steady_state

HEAD = 'version = 1\nbase = "gfx942"\n'


@pytest.fixture
def written(tmp_path):
    def write(text, name="mine.toml"):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return write


def test_an_override_changes_one_figure_and_takes_the_blame(written):
    file = written("\ufeffclasses.vmem.latency = 200\r\nversion = 1\r\n")
    machine, (_, _, code) = load_machine("gfx942", file), kernel_loop("stencil5_dpp.gfx942")
    assert steady_state(machine, code).cycles == steady_state(load_machine("gfx942"), code).cycles - (
        310 - 200
    )
    row = {"figure": "classes.vmem", "value": "latency 200 on vmcnt", "source": "mine.toml"}
    assert row in catalog.rows("gfx942", file)


@pytest.mark.parametrize("name", CHIPS)
def test_a_shown_chip_reads_back_in_any_key_order(name, written):
    text = catalog.as_target_file(name)
    assert read_chip(None, written(text)) == read_chip(name)
    assert read_chip(name, written(json.dumps(tomli.loads(text), sort_keys=True), "mine.json")) == read_chip(
        name
    )


def test_sorted_classes_give_the_same_timing(written):
    shipped, _, code = kernel_loop("gemm_mxfp4_128x128x256.gfx950")
    text = json.dumps(tomli.loads(catalog.as_target_file("gfx950")), sort_keys=True)
    mine = load_machine(None, written(text, "mine.json"))
    assert steady_state(mine, code).slots == steady_state(shipped, code).slots


def test_a_whole_file_of_the_first_release_keeps_its_figures_and_gains_the_new_tables():
    old, shipped = (
        load_machine(None, Path(__file__).parent / "data" / "gfx950-0.1.0.toml"),
        read_chip("gfx950"),
    )
    assert (old.chip.issue, old.chip.lds_queue) == (shipped.issue, shipped.lds_queue)
    code = decoded(old, "global_load_dword v0, v[2:3], off", "s_waitcnt vmcnt(0)")
    assert (old.memory_latency, steady_state(old, code).cycles) == (320, 80)


def test_an_override_of_the_lds_latency_moves_every_width(written):
    machine = load_machine(None, written(HEAD + "classes.lds.latency = 30"))
    reads = decoded(machine, "ds_read_b32 v0, v9", "ds_read_b128 v[0:3], v9")
    assert [machine.cost(read).latency for read in reads] == [30, 33]


def test_a_users_class_wins_and_a_tie_is_refused(written):
    slow = HEAD + 'classes.slow = { when = { opcode = "v_mul_lo_u32" }, valu = 4 }\n'
    machine = load_machine(None, written(slow))
    assert machine.timing(*decoded(machine, "v_mul_lo_u32 v0, v1, v2")).valu == 4
    machine = load_machine(None, written(slow + 'classes.mul = { when = { opcode = "v_mul.*" } }'))
    with pytest.raises(InputError, match="`mul` and `slow` both take v_mul_lo_u32"):
        machine.timing(*decoded(machine, "v_mul_lo_u32 v0, v1, v2"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "version: this key is missing"),
        ("verison = 1", "did you mean `version`"),
        ("version = 2", "version: should be 1, not 2"),
        ("version = 1\n[classes", "not valid TOML"),
        ('version = 1\nbsae = "gfx942"', "did you mean `base`"),
        ('version = 1\nbase = "gfx1100"', "`gfx1100` is not a supported chip"),
        ('version = 1\nbase = "gfx950"', "it describes gfx950, but the code is for gfx942"),
        (HEAD + "classes.vmem.latancy = 9", "did you mean `latency`"),
        (HEAD + "classes.vmen.latency = 9", "did you mean `vmem`"),
        (HEAD + "classes.vmem.latency = 0", "classes.vmem.latency: should be greater"),
        (HEAD + 'classes.x.when.flag = "tarns"', "did you mean `trans`"),
        (HEAD + 'classes.x.when.opcode = "v_("', "not a regular expression"),
        (HEAD + 'hazards.m0.first.group = "sallu"', "did you mean `salu`"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(text, message, written):
    with pytest.raises(InputError) as refusal:
        load_machine("gfx942", written(text))
    assert message in str(refusal.value)
    assert "mine.toml" in str(refusal.value)


def test_every_listed_target_can_be_shown_and_saved(written):
    assert [row["name"] for row in catalog.rows()] == catalog.names()
    for name in catalog.names():
        file = written(catalog.as_target_file(name), "mine.toml" if name in CHIPS else "mine.json")
        assert catalog.rows(None, file) == catalog.rows(name)
    with pytest.raises(InputError, match="did you mean `gfx942`"):
        catalog.rows("gfx-942")


@pytest.mark.parametrize("name", CHIPS)
def test_every_shipped_figure_names_a_listed_source(name):
    assert {row["source"] for row in catalog.rows(name)} <= {"", *read_chip(name).sources}


def test_a_machine_travels_to_another_process():
    copy = pickle.loads(pickle.dumps(load_machine("gfx950")))
    assert isinstance(copy, Machine)
    assert copy.chip == read_chip("gfx950")


def test_the_manuals_examples_load(written):
    manual = (Path(__file__).parents[2] / "docs" / "target-files.md").read_text()
    examples = re.findall(r"```toml\n(.*?)```", manual, re.S)
    assert examples
    for example in examples:
        chip = read_chip(None, written(example))
        assert chip != read_chip(chip.isa)
