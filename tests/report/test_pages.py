"""The pages of `solve`, `analyze` and `audit`, as Chromium shows them."""

import json
import re
from collections import Counter
from pathlib import Path

import pytest
from typer.testing import CliRunner

from shadowfill.cli.main import app
from shadowfill.ir.errors import InputError

SUITES = Path(__file__).parents[2] / "benchmarks"
MARKUP = "<img src=x onerror=alert(1)>\"'<b id=made>"

LOOP = """\
    .file 1 "." "{source}"
.Lloop:
    .loc 1 1 0
    global_load_dwordx2 v[20:21], v22, s[4:5]
    v_add_u32 v22, 8, v22
    s_waitcnt vmcnt(0)
    .loc 1 2 0
    v_mfma_f32_32x32x8_f16 v[0:15], v[20:21], v[16:17], v[0:15]
    .loc 1 3 0
    v_pk_mul_f32 v[24:25], v[24:25], v[26:27]
    s_add_i32 s2, s2, -1
    s_cmp_lg_u32 s2, 0
    s_cbranch_scc1 .Lloop
    s_endpgm
"""


@pytest.fixture
def report(tmp_path, show):
    """Runs a command, and gives its page and its JSON."""

    def report(*arguments, status=0):
        path = tmp_path / "page.html"
        run = CliRunner().invoke(
            app,
            [*map(str, arguments), "--time-limit=900", "--json", f"--report={path}"],
            catch_exceptions=False,
        )
        assert run.exit_code == status, run.output
        return show(path), json.loads(run.stdout)

    return report


def written(path, text):
    path.write_text(text)
    return path


def bars(page, side, lane):
    rects = page.locator(f'.panel[data-side="{side}"] .lane:has(.name:text-is("{lane}")) rect')
    return rects.evaluate_all("all => all.map(it => [it.x.baseVal.value, Math.ceil(it.width.baseVal.value)])")


def slots(spans):
    return [slot for start, cycles in spans for slot in range(start, start + cycles)]


def picked(page, side, mark="picked"):
    rows = page.locator(f'.listing[data-side="{side}"] p.{mark} code')
    return [text.split()[0] for text in rows.all_text_contents()]


def test_a_solved_loop_is_drawn_and_linked_to_its_input_and_source(report, tmp_path):
    written(tmp_path / "k.py", "a = load()\nc += dot(a, b)\ns *= gain\n")
    file = written(tmp_path / "k.s", LOOP.format(source="k.py"))
    page, result = report("solve", file, "--mcpu=gfx942", "--max-stages=1", "--objective=wave")
    (loop,) = result["loops"]
    assert loop["cycles"] < loop["baseline_cycles"]
    for side, cycles in enumerate((loop["baseline_cycles"], loop["cycles"])):
        assert sorted({*slots(bars(page, side, "issue") + bars(page, side, "stalls"))}) == list(range(cycles))
        assert len(slots(bars(page, side, "matrix"))) == 8
    assert page.locator(".panel").last.locator(".pressure b").first.inner_text() == (
        f"{loop['pressure']['vgpr']}/{loop['limits']['vgpr']}"
    )

    stall = page.locator('.panel[data-side="0"] rect.for-shadow')
    stall.hover()
    assert "idle: cannot issue in the shadow of v_mfma_f32_32x32x8_f16" in page.inner_text("#tip")
    assert "k.py:3  s *= gain" in page.inner_text("#tip")
    stall.click()
    assert picked(page, 0) == ["v_pk_mul_f32"]
    assert picked(page, 0, "blocker") == ["v_mfma_f32_32x32x8_f16"]
    assert picked(page, 1) in (["v_pk_mul_f32"], ["v_mul_f32_e32"] * 2)

    page.click("tr[data-source]:has-text('a = load()')")
    assert sorted(picked(page, 0)) == sorted(picked(page, 1)) == ["global_load_dwordx2", "v_add_u32"]
    assert page.locator('.panel[data-side="1"] rect.vmem.picked').count()


def test_a_pipelined_loop_has_a_lane_for_each_stage_and_as_many_iterations_on_both_sides(report):
    page, result = report(
        "solve", SUITES / "kernels/mfma_stream_f16.gfx90a.s", "--scheduler=ims", "--objective=wave"
    )
    (loop,) = result["loops"]
    assert loop["stages"] > 1
    assert bars(page, 1, "stage 0") and bars(page, 1, f"stage {loop['stages'] - 1}")
    assert len(slots(bars(page, 0, "matrix"))) == len(slots(bars(page, 1, "matrix")))
    page.locator('.listing[data-side="0"] p:has-text("v_mfma")').first.click()
    assert picked(page, 1) == picked(page, 0) * loop["unroll"]


def test_a_loop_of_1100_instructions_shows_the_stalls_of_the_json_and_is_legible_zoomed_in(report):
    page, result = report("analyze", SUITES / "kernels/attn_fwd_d128_128x128.gfx90a.s", "--objective=wave")
    (loop,) = result["loops"]
    assert page.locator(".listing p").count() == loop["instructions"] > 1000
    assert bars(page, 0, "stalls") == [[stall["slot"], stall["cycles"]] for stall in loop["stalls"]]
    idle = Counter()
    for stall in loop["stalls"]:
        idle[stall["cause"]] += stall["cycles"]
    for cause, cycles in idle.items():
        assert page.get_attribute(f".parts .for-{cause}", "title") == f"{cycles} cycles"

    for _ in range(7):
        page.dispatch_event("[aria-label='Zoom in']", "click")
    page.locator("table.stalls tr").last.click()
    page.locator(".panel .label").first.wait_for()
    for view, mark in ((".timeline", "rect.stall.picked"), (".listing", "p.picked")):
        outer, inner = (page.locator(it).first.bounding_box() for it in (view, mark))
        assert outer["x"] <= inner["x"] < outer["x"] + outer["width"]
        assert outer["y"] <= inner["y"] < outer["y"] + outer["height"]
    assert page.locator(".label").count() < 200
    assert page.evaluate("document.documentElement.scrollWidth") <= 1400


def test_the_waves_of_a_simd_are_drawn_together(report):
    page, result = report("analyze", SUITES / "kernels/gemm_f16_256x256x64_m16_pingpong.gfx942.s")
    unit = result["loops"][0]["compute_unit"]
    assert page.locator(".tile").first.inner_text().split() == [str(unit["clocks"]), "clocks"]
    mfmas = [page.locator(f'.lane:has(.name:text-is("wave {wave}")) rect.matrix').count() for wave in (0, 1)]
    assert mfmas == [128, 128]
    busy = slots(bars(page, 0, "matrix, all waves"))
    assert len(busy) == len(set(busy)) == 2 * 128 * 4


def test_a_graph_is_folded_onto_its_ii(report):
    path = SUITES / "graphs/graph10.json"
    page, result = report("solve", path, "--scheduler=ims")
    (loop,), graph = result["loops"], json.loads(path.read_text())
    for name in graph["resources"]:
        held = [
            (loop["times"][op["name"]] + use.get("start", 0) + cycle) % loop["cycles"]
            for op in graph["ops"]
            for use in op["uses"]
            for cycle in range(use.get("cycles", 1) * (use["resource"] == name))
        ]
        assert sorted(slots(bars(page, 0, name))) == sorted(held)
    shown = page.locator(".pressure .name").all_inner_texts()
    assert shown == [
        f"{name} {peak}/{loop['limits'][name]}" for name, peak in loop["pressure"].items() if peak
    ]


def test_cpu_code_stalls_behind_its_operands(report, tmp_path):
    file = written(
        tmp_path / "k.s", "loop:\n fmul s0, s0, s1\n fadd s0, s0, s2\n subs x0, x0, 1\n b.ne loop\n"
    )
    page, _ = report("analyze", file, "--mcpu=neoverse-n1")
    assert re.search(r"3 cycles behind .*fmul", page.inner_text("table.stalls"), re.I)


def test_findings_and_loops_without_a_schedule_are_shown(report, tmp_path):
    file = written(tmp_path / "k.s", LOOP.format(source="k.py").replace("s_waitcnt vmcnt(0)", ""))
    page, result = report("analyze", file, "--mcpu=gfx942", status=1)
    assert f"line {result['findings'][0]['line']}" in page.inner_text(".findings")
    page, _ = report("solve", SUITES / "graphs/graph10.json", "--limit=fpr=1", status=1)
    assert page.inner_text("h2 .badge") == "infeasible"


def test_an_audit_draws_the_pass_beside_the_better_answer(report):
    page, result = report("audit", "unpack", Path(__file__).parents[1] / "audit/data/unpack.mir", status=3)
    missed = [group for group in result["groups"] if group["kind"] == "missed"]
    assert missed
    for group in missed:
        headings = page.locator(f"section:has(h2:has-text('{group['cause']}')) .panel h3").all_inner_texts()
        theirs, better = (int(re.search(r"\d+", heading)[0]) for heading in headings)
        assert theirs - better == group["gain"]


def test_names_from_files_stay_text(report, tmp_path):
    name = f"</script>{MARKUP}`{MARKUP}`"
    graph = {
        "version": 1,
        "resources": {MARKUP: 1},
        "limits": {MARKUP: 2},
        "ops": [{"name": name, "uses": [{"resource": MARKUP}]}],
        "values": [{"name": "x", "def": name, "sets": {MARKUP: 1}}],
        "edges": [{"from": name, "to": name, "latency": 3, "distance": 1, "value": "x"}],
    }
    page, _ = report("analyze", written(tmp_path / f"{MARKUP}.json", json.dumps(graph)))
    page.hover("rect.stall")
    assert name in page.inner_text("#tip")
    assert page.inner_text("h1") == f"{MARKUP}.json"
    assert not page.locator("img, #made, [onerror]").count()

    written(tmp_path / "<img>.py", f"{MARKUP}\u202e\n")
    page, _ = report("analyze", written(tmp_path / "k.s", LOOP.format(source="<img>.py")), "--mcpu=gfx942")
    assert page.locator(".sources code").first.inner_text() == f"{MARKUP}\\u202e"
    assert not page.locator("img, #made, [onerror]").count()


@pytest.mark.parametrize("named", ["notes.txt", "link.py"])
def test_only_source_files_are_quoted(named, report, tmp_path):
    (tmp_path / "link.py").symlink_to(written(tmp_path / "notes.txt", "private\n"))
    page, _ = report("analyze", written(tmp_path / "k.s", LOOP.format(source=named)), "--mcpu=gfx942")
    assert f"{named}:1" in page.inner_text(".sources")
    assert "private" not in page.content()


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("analyze k.s --report k.s", "overwrite the input"),
        ("solve k.s -o out.s --report out.s", "overwrite another output"),
        ("solve k.s -o out.s --report nowhere/page.html", "folder does not exist"),
        ("audit unpack k.s --report k.s", "overwrite the input"),
    ],
)
def test_an_unusable_name_is_refused_before_any_work(command, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    file = written(tmp_path / "k.s", LOOP)
    with pytest.raises(InputError, match=cause):
        CliRunner().invoke(app, command.split(), catch_exceptions=False)
    assert list(tmp_path.iterdir()) == [file]
    assert file.read_text() == LOOP
