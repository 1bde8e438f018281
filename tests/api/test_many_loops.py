"""Files of many kernels and loops: each gets its turn, and one that stays unchanged says why."""

import json
import re

import pytest
from kernel_files import kernel, loop, regions
from kernel_text import as_kernel
from snippets import KERNELS

import shadowfill
from shadowfill.flows.amdgpu import solving
from shadowfill.flows.amdgpu.excerpts import Excerpts
from shadowfill.flows.amdgpu.hotness import hotness
from shadowfill.toolchain.assembler import assemble
from shadowfill.toolchain.programs import find, run

SOURCE = """
typedef _Float16 h4 __attribute__((ext_vector_type(4)));
typedef float f16 __attribute__((ext_vector_type(16)));
template <int K> __attribute__((global)) void tile(const h4* in, f16* out, int steps) {
  int lane = __builtin_amdgcn_workitem_id_x();
  f16 sum = {};
#pragma nounroll
  for (int s = 0; s < steps; s++)
    sum = __builtin_amdgcn_mfma_f32_32x32x8f16(in[s * 128 + lane], in[s * 128 + 64 + lane], sum, 0, 0, 0);
  out[lane] = sum + (float)K;
}
"""
QUICK = {"scheduler": "sms", "objective": "wave", "time_limit": 600, "workers": 1}
IN_PLACE = {"max_stages": 1, "keep_registers": True}
MFMA = "v_mfma_f32_32x32x8_f16 v[16:31], v[4:5], v[6:7], v[16:31]\n"
ADDS = "".join(f"v_add_u32 v{32 + n}, 1, v{32 + n}\n" for n in range(6))


@pytest.fixture(scope="module")
def library():
    source = SOURCE + "".join(
        f"template __attribute__((global)) void tile<{n}>(const h4*, f16*, int);\n" for n in range(1, 5)
    )
    flags = "-x hip --offload-arch=gfx942 --offload-device-only -nogpulib -nogpuinc -O3 -S - -o -"
    return run([find("clang"), *flags.split()], source).stdout


@pytest.fixture
def solve(tmp_path):
    def solved(text, **options):
        (tmp_path / "k.s").write_text(text)
        return shadowfill.solve(tmp_path / "k.s", tmp_path / "out.s", **options)

    return solved


def test_each_kernel_gets_what_it_gets_alone(library, solve, tmp_path):
    (alone,) = solve(library, loop=".LBB2_2", **QUICK).loops
    result = solve(library, **QUICK)
    assert [each.cycles for each in result.loops] == [alone.cycles] * 4
    assert alone.cycles < alone.baseline_cycles
    assemble(result.text, "gfx942")
    assert shadowfill.verify(tmp_path / "k.s", tmp_path / "out.s").verdict == "ok"
    old, new = (re.findall(r"\.vgpr_count:\s+(\d+)", text) for text in (library, result.text))
    assert all(int(before) < int(after) for before, after in zip(old, new, strict=True))


def test_an_excerpt_holds_one_kernel_on_its_own_lines(library):
    region = regions(library)[2]
    excerpt, number = Excerpts(region.machine, region.program).of(2)
    (function,) = excerpt.functions
    assert (number, function.name, function.descriptor) == (
        0,
        region.function.name,
        region.function.descriptor,
    )
    assert function.blocks[0].instructions[0].line == region.function.blocks[0].instructions[0].line
    assert len(excerpt.lines) < len(region.program.lines) * 0.6


def test_a_kernel_that_fails_in_the_whole_file_stays_as_it_came(library, solve, monkeypatch):
    class Spoiling(Excerpts):
        def joined(self, rewritten):
            rewritten = list(rewritten)
            text = super().joined(rewritten)
            has_second = any(number == 1 for number, _, _ in rewritten)
            return text.replace(" 2.0", " 4.0", 1) if has_second else text

    monkeypatch.setattr(solving, "Excerpts", Spoiling)
    loops = solve(library, **QUICK).loops
    assert [each.cycles < each.baseline_cycles for each in loops] == [True, False, True, True]
    assert "in the whole file, the checker did not pass it" in loops[1].reason


def test_depth_and_mfmas_make_a_loop_hot():
    inner = loop(ADDS, "inner").replace("s20", "s21")
    text = kernel(
        loop(ADDS, "plain") + loop(ADDS + MFMA, "matrix") + loop(f"s_mov_b32 s21, 4\n{inner}", "outer")
    )
    plain, matrix, nested = hotness(regions(text), None).values()
    assert plain < min(matrix, nested) / 4
    assert plain + matrix + nested == pytest.approx(1)


def test_a_trace_overrules_the_guess(tmp_path):
    text = kernel(loop(ADDS, "plain") + loop(MFMA, "matrix"))
    listing = [line.replace("v_add_u32", "v_add_u32_e32") for line in loop(ADDS.strip()).splitlines()[1:]]
    code = [[line, 0, at, "", 1, 4 * at, 1, 0, 0, 0] for at, line in enumerate(listing)]
    ran = [[4 * step, 2, 0, 4, step % len(code)] for step in range(5 * len(code))]
    wave = {"cu": 0, "simd": 0, "begin": 0, "end": 4 * len(ran), "instructions": ran}
    (tmp_path / "code.json").write_text(json.dumps({"code": code, "version": "3.0.0"}))
    (tmp_path / "se0_sm0_sl0_wv0.json").write_text(json.dumps({"wave": wave}))
    plain, matrix = hotness(regions(text), tmp_path).values()
    assert plain > 100 * matrix > 0
    with pytest.raises(shadowfill.InputError, match="no traced wave ran a loop"):
        hotness(regions(kernel(loop(MFMA))), tmp_path)


@pytest.mark.parametrize(
    ("text", "options", "reason"),
    [
        (kernel(loop(MFMA * 4)), {}, "because of the matrix pipe; only fewer or faster MFMAs"),
        ((KERNELS / "poly_pk_f32.gfx950.s").read_text(), {**IN_PLACE, "objective": "wave"}, "it is optimal"),
        ((KERNELS / "attn_fwd_d64.gfx942.s").read_text(), {"time_limit": 0.001}, "a longer --time-limit"),
    ],
    ids=["at its bound", "proved", "no time"],
)
def test_an_unchanged_loop_says_why(solve, text, options, reason):
    result = solve(text, **options)
    assert result.text == text
    assert reason in result.loops[0].reason


def test_matrix_work_in_an_outer_loop_is_named(tmp_path):
    def again(counter, label):
        return f"s_sub_u32 {counter}, {counter}, 1 | s_cmp_lg_u32 {counter}, 0 | s_cbranch_scc1 {label}"

    product = "v_mfma_f32_16x16x16_f16 v[8:11], v[4:5], v[6:7], v[8:11]"
    code = f"s_nop 0 | outer: | {product} | inner: | {again('s3', 'inner')} | {again('s2', 'outer')}"
    (path := tmp_path / "k.s").write_text(as_kernel(code))
    (loop,) = shadowfill.solve(path, scheduler="list").loops
    assert any("matrix work from line 9 on is in an outer loop" in note for note in loop.notes)
