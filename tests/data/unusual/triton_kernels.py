"""Triton kernels unlike the suite's. `CHIPS` says what each is compiled for."""

import triton
import triton.language as tl


@triton.jit
def histogram(out, x, n):
    at = tl.arange(0, 64)
    for i in range(0, n, 64):
        value = tl.load(x + i + at, mask=i + at < n, other=0)
        tl.atomic_add(out + (value.to(tl.int32) & 255), value, sem="relaxed")


@triton.jit
def running_sum(out, x, n):
    at = tl.arange(0, 64)
    carry = 0.0
    for i in range(0, n, 64):
        value = tl.load(x + i + at)
        tl.store(out + i + at, tl.cumsum(value, 0) + carry)
        carry += tl.sum(value, 0)


@triton.jit
def argmax(out, x, n):
    at = tl.arange(0, 128)
    best, where = tl.zeros([128], tl.float32), tl.zeros([128], tl.int32)
    for i in range(0, n, 128):
        value = tl.load(x + i + at, mask=i + at < n, other=-1.0)
        best, where = tl.maximum(best, value), tl.where(value > best, i, where)
    tl.store(out + at, best + where)


@triton.jit
def dropout(out, x, n):
    at = tl.arange(0, 64)
    for i in range(0, n, 64):
        keep = tl.rand(n, i + at, 2) > 0.5
        tl.store(out + i + at, tl.where(keep, tl.load(x + i + at), 0.0))


@triton.jit
def newton(out, x, n):
    at = tl.arange(0, 64)
    value = tl.load(x + at).to(tl.float64)
    root = value
    while tl.max(tl.abs(root * root - value), 0) > 1e-9:
        root = (root + value / root) * 0.5
    tl.store(out + at, root.to(tl.float32))


@triton.jit
def persistent_product(out, x, n):
    at = tl.arange(0, 16)
    tile = at[:, None] * 16 + at[None, :]
    for j in range(tl.program_id(0), n, tl.num_programs(0)):
        total = tl.zeros([16, 16], tl.float32)
        for i in range(j):
            a, b = tl.load(x + i * 256 + tile), tl.load(x + (i + j) * 256 + tile)
            total = tl.dot(a.to(tl.float16), tl.trans(b.to(tl.float16)), total)
        tl.store(out + j * 256 + tile, total)


CHIPS = {
    histogram: "gfx942",
    running_sum: "gfx90a",
    argmax: "gfx950",
    dropout: "gfx942",
    newton: "gfx90a",
    persistent_product: "gfx942",
}
