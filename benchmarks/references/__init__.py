"""A small launch of each kernel of the suites, and what NumPy computes for it."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import shadowfill
from shadowfill.benchmarks.references import attention, gemms, others
from shadowfill.benchmarks.references.tensors import TOLERANCES, Draws, Expectation, Tensor
from shadowfill.benchmarks.runner.folders import LAUNCH, lds_sizes
from shadowfill.emulator import Dispatch, run_kernel
from shadowfill.ir.files import read_text


@dataclass(frozen=True)
class Reference:
    """`sizes` are the further arguments of `make`.

    A kernel `lacks_waits` if LLVM 22 counted a `global_load_lds` on lgkmcnt (llvm-project 179305).
    """

    waves: int
    lds_bytes: int
    make: Callable[..., Expectation]
    sizes: tuple[object, ...] = ()
    lacks_waits: bool = False

    def dispatch(self, trips: int) -> Dispatch:
        return self._launch(trips)[0]

    def error(self, text: str, trips: int) -> float:
        """The largest error of a run, as a share of its tolerance: up to 1 is a match."""
        dispatch, expected = self._launch(trips)
        run_kernel(text, dispatch.grid, dispatch.workgroup, dispatch.arguments, dispatch.lds_bytes)
        shares = [
            abs(found.values - values).max()
            / max(abs(values).max() * max(TOLERANCES[found.format], expected.tolerance), 1e-30)
            for found, values in expected.results.items()
        ]
        return float(np.nan_to_num(shares, nan=np.inf).max())

    def _launch(self, trips: int) -> tuple[Dispatch, Expectation]:
        expected = self.make(Draws(trips), trips, *self.sizes)
        arguments = [one.data if isinstance(one, Tensor) else one for one in expected.arguments]
        return Dispatch(expected.grid, [64 * self.waves], arguments, self.lds_bytes), expected


def with_full_waits(text: str) -> str:
    return re.sub(r"lgkmcnt\(\d+\)", "lgkmcnt(0)", text)


def solved(kernel: Path, folder: Path, seconds: float, seed: int = 0) -> str:
    """A file that is already in the folder is used again."""
    output = folder / kernel.name
    if not output.exists():
        lds = (lds_sizes(kernel.with_name(LAUNCH)) or {}).get(kernel.stem, 0)
        shadowfill.solve(kernel, output, time_limit=seconds, lds_bytes=lds, seed=seed)
    return read_text(output)


REFERENCES = {
    "gemm_f16_32x32x64_m16.gfx950": Reference(4, 4096, gemms.gemm, ("f16 f16", 32, 32, 64)),
    "gemm_f16_128x128x64_m32.gfx942": Reference(4, 32768, gemms.gemm, ("f16 f16", 128, 128, 64)),
    "gemm_f16_256x256x64_m16_pingpong.gfx942": Reference(8, 65536, gemms.gemm, ("f16 f16", 256, 256, 64)),
    "gemm_bf16_256x128x64_m16.gfx90a": Reference(4, 49152, gemms.gemm, ("bf16 bf16", 256, 128, 64, False)),
    "gemm_fp8_128x128x128_m32.gfx942": Reference(4, 16384, gemms.gemm, ("e4m3fnuz f16", 128, 128, 128)),
    "gemm_i8_128x128x128_m16.gfx950": Reference(4, 101312, gemms.gemm, ("i8 i32", 128, 128, 128)),
    "gemm_f32_64x64x32_m32.gfx90a": Reference(2, 16384, gemms.gemm, ("f32 f32", 64, 64, 32, False)),
    "gemm_w4a16_64x128x128.gfx90a": Reference(4, 49152, gemms.w4a16),
    "gemm_fp8_blockscale.gfx950": Reference(4, 67520, gemms.blockscale),
    "gemm_mxfp4_128x128x256.gfx950": Reference(4, 71616, gemms.mxfp4),
    "attn_fwd_d64.gfx942": Reference(4, 16384, attention.forward, ("f16", 64, 64, False)),
    "attn_fwd_d128_bf16.gfx950": Reference(4, 68016, attention.forward, ("bf16", 64, 128, False)),
    "attn_fwd_d64_causal.gfx90a": Reference(4, 16384, attention.forward, ("f16", 64, 64, True)),
    "attn_fwd_d128_causal_m16.gfx942": Reference(4, 32768, attention.forward, ("bf16", 64, 128, True)),
    "attn_fwd_d32_causal_branch.gfx950": Reference(4, 16384, attention.forward, ("f16", 64, 32, True)),
    "attn_fwd_d128_128x128.gfx90a": Reference(4, 32768, attention.forward, ("f16", 128, 128, False)),
    "softmax_stats.gfx942": Reference(1, 0, others.softmax_stats),
    "layernorm.gfx950": Reference(4, 16, others.layernorm),
    "dot4_i8_branchy.gfx942": Reference(4, 0, others.dot4_branchy),
    "dot4_i8_carried.gfx90a": Reference(4, 0, others.dot4_carried),
    "iir_biquad.gfx90a": Reference(4, 0, others.biquads),
    "mfma_lds_hints.gfx950": Reference(4, 0, others.mfma_lds, lacks_waits=True),
    "mfma_pk_mix.gfx942": Reference(4, 0, others.mfma_mix),
    "mfma_stream_f16.gfx90a": Reference(4, 0, others.mfma_stream),
    "poly_pk_f32.gfx950": Reference(4, 0, others.polynomial),
    "stencil5_dpp.gfx942": Reference(4, 0, others.stencil),
    "flash_varlen_gqa.gfx942": Reference(4, 32768, attention.variable_length),
    "attn_bwd_dkdv.gfx950": Reference(4, 32768, attention.backward),
    "paged_decode.gfx942": Reference(4, 16384, attention.paged),
    "window_attn.gfx950": Reference(4, 50352, attention.windowed),
    "delta_rule_scan.gfx950": Reference(4, 75712, attention.delta_rule),
    "moe_gemm.gfx942": Reference(4, 24576, gemms.mixture_of_experts),
    "persistent_gemm.gfx90a": Reference(4, 32768, gemms.persistent),
    "blockscale_fp8_large.gfx942": Reference(4, 50176, gemms.large_blockscale),
    "dma_gemm.gfx950": Reference(8, 152000, gemms.ragged, ("bf16", 201, 112, 64, 0)),
    "bounded_gemm.gfx90a": Reference(4, 0, gemms.ragged, ("f16", 101, 115, 32, 8)),
}
