"""`calibrate` on small made-up traces in rocprofv3's format, whose true figures are known."""

import json
import os
from pathlib import Path

import pytest
import tomli
from typer.testing import CliRunner

import shadowfill
from shadowfill.cli.main import app
from shadowfill.ir import traces
from shadowfill.ir.errors import InputError
from shadowfill.targets.amdgpu.machine import load_machine

LOAD, READ = "global_load_dword v1, v0, s[0:1]", "ds_read_b32 v2, v0"
BACK = ("s_cmp_lg_u32 s4, 0", 4), ("s_cbranch_scc1 65530", 8)
WAVE = "se0_sm0_sl0_wv0.json"


def loop_of(memory=1200, lds=52):
    """Each instruction with the clocks since the one before."""
    return [(LOAD, 20), ("s_waitcnt vmcnt(0)", memory), (READ, 0), ("s_waitcnt lgkmcnt(0)", lds), *BACK]


def write_trace(name, loop, *, slots=1, group_slots=1, skew=False, passes=6):
    """A workgroup has `group_slots` waves on each SIMD. With `skew`, its later half has a barrier more."""
    texts = ["; kernel", "s_mov_b32 s4, 0", "s_barrier", *(text for text, _ in loop), "s_endpgm"]
    code = [[text, 0, line, "", 1, 0x1000 + 4 * line, 1, 0, 0, 0] for line, text in enumerate(texts)]
    files, index = {"code.json": {"code": code, "version": "3.0.0"}}, {}
    for simd in range(4):
        for slot in range(slots):
            is_behind = skew and slot % group_slots == 1
            time = begin = 10_000 + 300 * (slot // group_slots)
            steps = [(1, 4), *[(2, sum(gap for _, gap in loop))] * is_behind]
            steps += [(line, gap) for line, (_, gap) in enumerate(loop, 3)] * passes + [(len(code) - 1, 4)]
            ran = []
            for line, gap in steps:
                ran.append([time, 2, gap, gap + 4, line])
                time += gap
            wave = {"cu": 1, "simd": simd, "slot": slot, "begin": begin, "end": time, "instructions": ran}
            files[file := f"se0_sm{simd}_sl{slot}_wv0.json"] = {"wave": wave}
            index.setdefault(simd, {})[slot] = {0: [file, begin, time]}
    files["filenames.json"] = {"gfxip": 9, "version": "3.0.0", "wave_filenames": {0: index}}
    Path(name).mkdir(parents=True)
    for file, document in files.items():
        Path(name, file).write_text(json.dumps(document))
    return name


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*arguments):
    return CliRunner().invoke(app, ["calibrate", *arguments], catch_exceptions=False)


@pytest.mark.parametrize(
    ("loop", "key", "slots"),
    [
        (loop_of(memory=2000), "vmem", 500),
        (loop_of(memory=320), "vmem", 80),
        (loop_of(memory=load_machine("gfx942").memory_latency, lds=300), "lds", 75),
    ],
)
def test_the_latency_that_differs_is_found_and_written(loop, key, slots):
    done = run(write_trace("t", loop), "--mcpu", "gfx942", "-o", "mine.toml", "--json")
    result = json.loads(done.stdout)
    (trace,) = result["traces"]
    assert (done.exit_code, trace["measured"]) == (0, sum(gap for _, gap in loop))
    assert (trace["address"], trace["instructions"], trace["passes"]) == (0x100C, 6, 20)
    assert trace["differences"][0]["text"] == f"s_waitcnt {'vmcnt' if key == 'vmem' else 'lgkmcnt'}(0)"
    assert {each["key"] for each in result["changes"]} - {"classes.flat.latency"} == {
        f"classes.{key}.latency"
    }
    assert load_machine(None, Path("mine.toml")).chip.classes[key].latency == pytest.approx(slots, rel=0.08)

    (again,) = shadowfill.calibrate("t", target="mine.toml").traces
    assert again.before == trace["after"] == pytest.approx(trace["measured"], rel=0.02)


def test_a_rate_is_fitted_where_no_latency_would_do():
    loop = [(READ.replace("b32 v2", "b128 v[4:7]"), 128)] * 20 + list(BACK)
    result = shadowfill.calibrate(write_trace("t", loop), mcpu="gfx942")
    assert [each.key for each in result.changes] == ["lds_banks.bytes_per_clock"]
    assert result.exit_status == 0


@pytest.mark.parametrize(("slots", "group_slots", "skew"), [(1, 1, 0), (2, 1, 0), (2, 2, 0), (4, 2, 1)])
def test_the_launch_is_read_from_the_waves(slots, group_slots, skew):
    loop = [("s_barrier", 28), *loop_of(800)]
    write_trace("out/ui_output_agent_1_dispatch_2", loop, slots=slots, group_slots=group_slots, skew=skew)
    shown = run("out", "--mcpu", "gfx950").stdout
    assert f"--waves-per-simd {slots} --group-waves {4 * group_slots} --barrier-skew {skew}\n" in shown


def test_a_users_own_figures_stay_and_a_trace_without_a_loop_is_left_out():
    Path("own.toml").write_text("version = 1\n[lds]\nbytes = 32768\n")
    write_trace("straight", loop_of(), passes=1)
    done = run(
        write_trace("t", loop_of()), "straight", "--mcpu", "gfx942", "--target", "own.toml", "-o", "n.toml"
    )
    table = tomli.loads(Path("n.toml").read_text())
    assert (table["version"], table["base"], table["lds"]) == (1, "gfx942", {"bytes": 32768})
    assert "straight is left out" in done.stderr


def test_traces_that_no_one_target_fits_are_a_finding():
    done = run(write_trace("a", loop_of(400)), write_trace("b", loop_of(1600)), "--mcpu", "gfx942")
    assert (done.exit_code, "traces that disagree" in done.stderr) == (1, True)


@pytest.mark.parametrize(
    ("file", "old", "new", "cause"),
    [
        ("code.json", "3.0.0", "2.0.1", 'is of version "2.0.1"'),
        ("code.json", '"version"', '"other"', "states no version"),
        ("code.json", '"code": [[', '"code": [[], [', r"damaged: code\[0\]"),
        ("code.json", '"code"', '"code": null, "other"', "holds no code"),
        ("code.json", READ, "ds_read_b64_tr_b16 v[2:3], v0", "no instruction of gfx942\n.*traced on gfx950"),
        ("filenames.json", '"gfxip": 9', '"gfxip": 12', "gfx12 GPU"),
        ("filenames.json", "sm3_sl0", "sm3_sl7", "missing, such as se0_sm3_sl7_wv0.json"),
        (WAVE, "]]}}", "", "damaged: this is not JSON"),
        (WAVE, '"cu": 1, ', "", "damaged: wave.cu: this key is missing"),
        (WAVE, "8, 1]", "8]", "damaged: each instruction should be"),
        (WAVE, "8, 1]", "8, 99]", "it runs line 99, and code.json has 10 lines"),
        (WAVE, "[[10000", "[[90000", "times do not ascend"),
    ],
)
def test_a_fault_in_a_trace_is_named(file, old, new, cause):
    path = Path(write_trace("t", loop_of()), file)
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(InputError, match=cause):
        shadowfill.calibrate("t", mcpu="gfx942")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("nowhere --mcpu gfx942", "no such folder"),
        ("t/code.json --mcpu gfx942", "a trace is a folder"),
        ("empty --mcpu gfx942", "no thread trace: it holds no code.json"),
        ("straight --mcpu gfx942", "no wave in this trace goes round a loop"),
        ("huge --mcpu gfx942", "too large: 64 MB"),
        ("t", "does not name its chip"),
        ("t --mcpu cortex-m7", "not a supported chip"),
        ("t --mcpu gfx942 -o link.toml", "would overwrite the input"),
    ],
)
def test_what_cannot_be_calibrated_to_is_refused(arguments, cause):
    write_trace("t", loop_of())
    write_trace("straight", loop_of(), passes=1)
    os.truncate(Path(write_trace("huge", loop_of()), WAVE), traces.MOST_FILE_BYTES + 1)
    Path("empty").mkdir()
    Path("link.toml").symlink_to("t/code.json")
    with pytest.raises(InputError, match=cause):
        run(*arguments.split())
