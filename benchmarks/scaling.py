"""Time and memory of `analyze`, `verify` and `solve` on generated gfx942 loops of any length."""

import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import shadowfill
from shadowfill.benchmarks.rows import Row
from shadowfill.benchmarks.runner.jobs import Job
from shadowfill.benchmarks.runner.solving import loop_row, solved_rows
from shadowfill.ir.files import write_text

_ACCUMULATORS = 4
_STEP_LENGTH = 14
_CLOSING = ("s_add_i32 s4, s4, -1", "s_cmp_lg_u32 s4, 0", "s_cbranch_scc1 .LBB0_1")


def kernel_text(size: int, *, is_reordered: bool = False) -> str:
    """A kernel whose loop has `size` instructions. Reordered, it computes the same with split packed ops."""
    steps, spare = divmod(size - len(_CLOSING), _STEP_LENGTH)
    body = [line for step in range(steps) for line in _step(step, is_reordered)]
    body += [f"v_add_u32_e32 v{90 + index % 2}, s5, v{90 + index % 2}" for index in range(spare)]
    stores = [f"global_store_dwordx4 v92, v[{at}:{at + 3}], s[2:3] offset:{4 * at}" for at in range(0, 92, 4)]
    code = [".LBB0_1:", *body, *_CLOSING, "s_nop 15", *stores, "s_endpgm"]
    lines = ['.amdgcn_target "amdgcn-amd-amdhsa--gfx942"', ".text", "scaled:", "s_mov_b32 s4, s6", *code]
    return "".join(f"{line}\n" if line.endswith(":") else f"\t{line}\n" for line in lines)


def _step(number: int, is_reordered: bool) -> list[str]:
    """As in attention: operands come from LDS, two MFMAs add to a tile, and a softmax runs beside them."""
    first = 16 * (number % _ACCUMULATORS)
    tile, offset = f"v[{first}:{first + 15}]", 32 * (number % 2048)
    loads = [f"ds_read_b128 v[{at}:{at + 3}], v93 offset:{offset + 4 * (at - 64)}" for at in (64, 68)]
    matrix = [
        f"v_mfma_f32_32x32x8_f16 {tile}, v[{at}:{at + 1}], v[{at + 4}:{at + 5}], {tile}" for at in (64, 66)
    ]
    softmax = [
        "v_max3_f32 v80, v80, v72, v73",
        "v_sub_f32_e32 v74, v72, v80",
        "v_sub_f32_e32 v75, v73, v80",
        "v_exp_f32_e32 v76, v74",
        "v_exp_f32_e32 v77, v75",
        "v_add_f32_e32 v81, v81, v74",
        "v_add_f32_e32 v82, v82, v75",
    ]
    total = "v_pk_add_f32 v[78:79], v[78:79], v[76:77]"
    scale = "v_pk_mul_f32 v[72:73], v[76:77], v[84:85]"
    wait = "s_waitcnt lgkmcnt(0)"
    if is_reordered:
        halves = ["v_mul_f32_e32 v72, v76, v84", "v_mul_f32_e32 v73, v77, v85"]
        return [*loads, *softmax, total, wait, matrix[0], *halves, matrix[1]]
    return [*loads, wait, *matrix, *softmax, scale, total]


def scaling_rows(job: Job) -> Iterator[Row]:
    size, path, other = job.arguments["size"], Path(job.file), Path("reordered.s")
    write_text(path, kernel_text(size))
    write_text(other, kernel_text(size, is_reordered=True))
    started = time.monotonic()
    if job.scheduler == "analyze":
        result = shadowfill.analyze(path, **job.options)
        row = loop_row(result.loops[0], result.target, time.monotonic() - started)
        yield replace(row, status="done", checks={"no fault in the input": not result.findings})
    elif job.scheduler == "verify":
        verdict = shadowfill.verify(path, other, **job.options).verdict
        yield Row(
            status="unknown" if verdict == "unknown" else "done",
            instructions=size,
            seconds=time.monotonic() - started,
            checks={"a right rewrite is not refuted": verdict != "wrong"},
            details={"verdict": verdict},
        )
    else:
        yield from solved_rows(job)
