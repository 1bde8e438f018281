"""`bench fidelity` on a small made-up folder whose figures follow from the rules by hand."""

import json

import pytest
from typer.testing import CliRunner

from shadowfill.benchmarks.fidelity import compare, read_measured
from shadowfill.cli.main import app
from shadowfill.ir.errors import InputError

HEAD = "loop\tchip\twaves_per_simd\twaves_per_workgroup\tbarrier_skew\tclocks_mean\tclocks_p10\n"
MFMA = "v_mfma_f32_16x16x16_bf16\tA4, V2, V2, A4\n"
LOAD = "buffer_load_dword\tV1, V1, S4, # offen\ns_waitcnt\tvmcnt(0)\n"


@pytest.fixture
def folder(tmp_path):
    def loop(name, body):
        (tmp_path / f"{name}.tsv").write_text(f"opcode\toperands\n{body}s_cbranch_scc1\ttaken\n")

    loop("k", MFMA * 10 + "s_cbranch_vccz\tnot taken\n")
    loop("k_short", MFMA * 5)
    loop("load", LOAD)
    loop("fp4", "v_mfma_f32_16x16x128_f8f6f4\tV4, V4, V4, V4\n" * 10)
    rows = [
        "k gfx942 1 4 0 200 150",
        "k_short gfx942 1 4 0 100 ",
        "load gfx950 1 4 0 550 500",
        "fp4 gfx950 2 4 0 320 ",
    ]
    (tmp_path / "measured.tsv").write_text(HEAD + "".join(row.replace(" ", "\t") + "\n" for row in rows))
    return tmp_path


def bench(*arguments):
    return CliRunner().invoke(app, ["bench", "fidelity", *map(str, arguments)])


def test_the_distance_is_from_the_nearer_end_of_the_range(folder):
    result = json.loads(bench(folder, "--json").stdout)
    figures = [(row["clocks"], row["distance"]) for row in result["rows"]]
    assert figures == [(172, 0), (88, -0.12), (660, 0.2), (320, 0)]
    assert abs(result["rows"][2]["calibrated_error"]) < 0.02
    assert result["median_distance"] == 0.06
    assert result["rankings"] == [{"loop": "k", "variant": "k_short", "measured": 2.0, "model": 1.955}]
    assert "Median distance over 4 rows: 6.0%" in bench(folder).stdout


def test_a_target_file_stands_in_for_its_own_chip_only(folder):
    (folder / "mine.toml").write_text('version = 1\nbase = "gfx950"\nclasses.vmem.latency = 125\n')
    loops = read_measured(folder, folder / "mine.toml")
    assert [compare(loop).clocks for loop in loops] == [172, 88, 520, 320]
    assert compare(loops[2], memory_latency=400).clocks == 420


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("measured.tsv", "", r"measured.tsv:1: .*should name the columns"),
        ("measured.tsv", HEAD, "it lists no loop"),
        ("measured.tsv", HEAD + "k\tgfx1100\t1\t4\t0\t9\t", "measured.tsv:2: .*not a supported chip"),
        ("measured.tsv", HEAD + "k\tgfx942\t0\t4\t0\t9\t", "measured.tsv:2: .*waves_per_simd"),
        ("measured.tsv", HEAD + "k\tgfx942\t1\t8\t0\t9\t", "waves_per_workgroup: .* from 1 to 4"),
        ("measured.tsv", HEAD + "k\tgfx942\t1\t4\t0\tnan\t", "clocks_mean: `nan` is not a positive"),
        ("measured.tsv", HEAD + "other\tgfx942\t1\t4\t0\t9\t", "has no file other.tsv"),
        ("k.tsv", "opcode\toperands\nv_frob\tV1\n", "k.tsv:2: .*`v_frob V1` is no instruction of gfx942"),
        ("k.tsv", "opcode\toperands\n", "it lists no instruction"),
    ],
)
def test_a_bad_table_is_refused_with_its_line(folder, name, text, message):
    (folder / name).write_text(text)
    with pytest.raises(InputError, match=message):
        read_measured(folder)


def test_a_bad_command_is_refused(folder, tmp_path_factory):
    assert "no such folder" in str(bench(folder / "none").exception)
    assert "it has no measured.tsv" in str(bench(tmp_path_factory.mktemp("empty")).exception)
    assert "needs a folder" in str(bench().exception)
    assert "no use for --jobs" in str(bench(folder, "--jobs", 2).exception)
