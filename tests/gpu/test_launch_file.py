import re
from pathlib import Path

import numpy as np
import pytest

from shadowfill.gpu.comparison import measured_files, median_interval
from shadowfill.gpu.element_types import distance, to_bytes
from shadowfill.gpu.launch_file import read_launch_file, to_launch
from shadowfill.gpu.plan import BufferDifference, FileRuns, GpuRuns
from shadowfill.ir.errors import InputError

POINTER, WORD = {".size": 8, ".value_kind": "global_buffer"}, {".size": 4, ".value_kind": "by_value"}
METADATA = {
    ".max_flat_workgroup_size": 256,
    ".args": [*[POINTER] * 5, WORD, {**WORD, ".value_kind": "hidden_none"}],
}
GOOD = """\
version = 1
grid = [4, 2]
workgroup = 256
lds_bytes = 0
arguments = [
    { name = "a", type = "bf16", count = [2, 8] },
    { within = "a", offset = 8 },
    { type = "i32", count = 64, range = [2, 4] },
    { type = "f16", file = "data.bin" },
    { type = "u64", value = 0 },
    { type = "f32", value = 1.5 },
]
"""


@pytest.fixture
def read(tmp_path):
    (tmp_path / "data.bin").write_bytes(b"\0<\0@")
    np.save(tmp_path / "data.npy", [1.0])

    def read(text):
        (path := tmp_path / "k.toml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return to_launch(read_launch_file(path), path, "k", METADATA)

    return read


@pytest.mark.parametrize(
    "text", [GOOD, "\ufeff" + GOOD.replace("\n", "\r\n").rstrip()], ids=["plain", "windows"]
)
def test_each_kind_of_argument(read, text):
    launch = read(text)
    first, second, _, _, null, number = launch.arguments
    assert launch.sizes == (4, 2, 1, 256, 1, 1, 0)
    assert (second.buffer, second.offset, null, number) == (first.buffer, 16, bytes(8), b"\0\0\xc0?")
    normal, indices, given = (one.first_bytes([0]) for one in launch.buffers)
    assert np.array_equal(normal, first.buffer.first_bytes([0])) and len({*normal.view(np.uint16)}) > 8
    assert {*indices.view(np.int32)} == {2, 3, 4} and [*given.view(np.float16)] == [1, 2]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("version = 1", "version = 2", "version: should be 1"),
        ("lds_bytes = 0", "", "lds_bytes: this key is missing"),
        ("grid", "gird", "did you mean `grid`"),
        ("[4, 2]", "[0]", "greater than or equal to 1"),
        ("[4, 2]", "[100000000]", "2^32 work-items"),
        ("= 256", "= [64, 8]", "at most 256 work-items, not 512"),
        ("[2, 8]", "[1000000, 1000000]", "limit of 64 GiB"),
        ('"bf16"', '"half"', "`half` is none of"),
        ("offset = 8", "offset = 16", "past the end"),
        ('within = "a"', 'within = "b"', "names no buffer"),
        (", range = [2, 4]", "", "give the `range`"),
        ("[2, 4]", "[4, 2]", "[least, most]"),
        ("[2, 4]", "[2, 4.5]", "4.5 is no finite number of type i32"),
        ("1.5", '"1,5"', "is no finite number of type f32"),
        ("1.5", "1e40", "is no finite number of type f32"),
        ('"f32"', '"f64"', "takes 4 bytes here, not 8"),
        ("value = 0", "value = 4096", "takes a buffer here"),
        ("data.bin", "none.bin", "there is no file"),
        ("data.bin", "data.npy", "has a header"),
        ('"f16"', '"f64"', "no array of f64"),
        ('    { type = "u64", value = 0 },\n', "", "takes 6, and the file gives 5"),
        ("},\n]\n", "", "not valid TOML"),
        ("version", "#" * 10**6 + "\nversion", "limit of 1 MB"),
    ],
    ids=lambda text: text[:20],
)
def test_a_mistake_is_named(read, old, new, cause):
    with pytest.raises(InputError, match=rf"(?s)k\.toml.*{re.escape(cause)}"):
        read(GOOD.replace(old, new))


def test_the_example_of_the_manual_fits_its_kernel(tmp_path):
    from shadowfill.flows.measuring import LaunchedFile

    root = Path(__file__).parents[2]
    (path := tmp_path / "k.toml").write_text(
        re.search("```toml\n(.*?)```", (root / "docs/measure.md").read_text(), re.S)[1]
    )
    text = (root / "benchmarks/kernels/attn_fwd_d64.gfx942.s").read_text()
    assert len(LaunchedFile.read("k.s", text, path, None).launch.buffers) == 5


@pytest.mark.parametrize(
    ("name", "values", "codes"),
    [
        ("e4m3", [0, 1, -1.07, 448, 2**-9], "0038b97e01"),
        ("e4m3fnuz", [-1e-9, 1, 240], "00407f"),
        ("e5m2", [1, 57344], "3c7b"),
        ("bf16", [1, -1.00390625], "803f80bf"),
    ],
)
def test_floats_that_numpy_lacks(name, values, codes):
    assert to_bytes(name, values).tobytes().hex() == codes


def test_the_distance_of_two_buffers():
    def apart(old, new):
        return distance("f32", to_bytes("f32", old), to_bytes("f32", new))

    assert apart([8, 1, np.nan, np.inf], [8, 3, np.nan, np.inf]) == 0.25
    assert apart([1, 2], [1, np.nan]) == apart([1, np.inf], [1, 2]) == np.inf
    assert apart([1, 0.0], [1, 0.0]) == 0 < apart([1, 0.0], [1, -0.0])


@pytest.mark.parametrize(("count", "ranks"), [(6, (1, 6)), (10, (2, 9)), (20, (6, 15)), (100, (40, 61))])
def test_the_interval_is_that_of_the_sign_test(count, ranks):
    assert median_interval(range(1, count + 1)) == ranks


def test_nothing_wins_against_an_original_that_does_not_repeat_itself():
    wild = [BufferDifference("y", 0.5, 1e-4)]
    runs = GpuRuns("", [FileRuns(wild, [2.0] * 6), FileRuns((), [1.0] * 6)], True)
    _, other = measured_files(["a", "b"], runs)
    assert (other.speedup, other.outputs, other.is_faster) == (2, "unknown", False)
