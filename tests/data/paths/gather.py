"""A paged gather feeding a dot. Above 2 GB, Triton makes each masked load from the pool an EXEC branch."""

from pathlib import Path

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget


@triton.jit
def gather(Q, Pool, Rows, Out, n):
    i = tl.arange(0, 64)
    q = tl.load(Q + i[:, None] * 64 + i[None, :])
    acc = tl.zeros((64, 64), tl.float32)
    for at in range(0, n, 64):
        live = at + i < n
        row = tl.load(Rows + at + i, mask=live, other=0)
        k = tl.load(Pool + row[:, None] * 64 + i[None, :], mask=live[:, None], other=0.0)
        acc = tl.dot(tl.exp2(tl.dot(q, tl.trans(k))).to(tl.float16), k, acc)
    tl.store(Out + i[:, None] * 64 + i[None, :], acc)


def build(big, **options):
    attrs = {
        (a,): [["tt.divisibility", 16]] + ([] if big and a == 1 else [["tt.pointer_range", 32]])
        for a in range(4)
    }
    sig = {"Q": "*fp16", "Pool": "*fp16", "Rows": "*i32", "Out": "*fp32", "n": "i32"}
    return triton.compile(
        triton.compiler.ASTSource(gather, sig, attrs=attrs),
        target=GPUTarget("hip", "gfx942", 64),
        options={"num_stages": 1, **options},
    )


if __name__ == "__main__":
    for name, big in (("small_pool", False), ("big_pool", True)):
        Path(f"{name}.s").write_text(build(big).asm["amdgcn"])
