"""The GEMMs. `trips` is the number of tiles along K; where a kernel has masks, the sizes are ragged."""

import numpy as np

from shadowfill.benchmarks.references.tensors import Draws, Expectation, Tensor, tensor
from shadowfill.emulator.formats import Array
from shadowfill.ir.small_floats import small_floats


def gemm(
    draw: Draws, trips: int, formats: str, m: int, n: int, k: int, is_k_major: bool = True
) -> Expectation:
    (given, result), k = formats.split(), k * trips
    a, b, c = draw(given, m, k), draw(given, *((n, k) if is_k_major else (k, n))), draw(result, m, n)
    product = a.values @ (b.values.T if is_k_major else b.values)
    return Expectation([1], [a, b, c, k, k, b.data.shape[1], n], {c: product})


def _nibbles(packed: Tensor) -> Array:
    return np.stack([packed.data & 15, packed.data >> 4], axis=2).reshape(len(packed.data), -1)


def w4a16(draw: Draws, trips: int) -> Expectation:
    k = 128 * trips
    a, w, c = draw("f16", 64, k), draw("u8", 128, k // 2), draw("f16", 64, 128)
    scale, zero = draw("f16", trips, 128), draw("f16", trips, 128, scale=4)
    weights = (_nibbles(w) - zero.values.T.repeat(128, 1)) * scale.values.T.repeat(128, 1)
    return Expectation([1], [a, w, scale, zero, c, k, k, k // 2, 128, 128], {c: a.values @ weights.T})


def _scaled(factor: Array, scales: Array) -> Array:
    return np.asarray(factor * scales.repeat(factor.shape[1] // scales.shape[1], 1))


def blockscale(draw: Draws, trips: int) -> Expectation:
    k = 128 * trips
    a, b, c = draw("e4m3", 128, k), draw("e4m3", 128, k), draw("bf16", 128, 128)
    sa, sb = draw("f32", trips, 128), draw("f32", trips, 128)
    product = _scaled(a.values, sa.values.T) @ _scaled(b.values, sb.values.T).T
    return Expectation([1], [a, b, sa, sb, c, k, k, k, 128, 128], {c: product})


def mxfp4(draw: Draws, trips: int) -> Expectation:
    k = 256 * trips
    a, b, c = draw("u8", 128, k // 2), draw("u8", 128, k // 2), draw("bf16", 128, 128)
    sa, sb = (tensor("u8", draw.chance.integers(125, 129, (128, k // 32))) for _ in range(2))
    x, y = (
        _scaled(small_floats("e2m1")[_nibbles(x)], 2.0 ** (s.values - 127)) for x, s in ((a, sa), (b, sb))
    )
    return Expectation([1], [a, b, sa, sb, c, k, k // 2, k // 2, k // 32, 128], {c: x @ y.T})


def _below(c: Tensor, product: Array) -> dict[Tensor, Array]:
    """The rest of `c` must stay as it is."""
    whole = c.values
    whole[: product.shape[0], : product.shape[1]] = product
    return {c: whole}


def ragged(draw: Draws, trips: int, name: str, m: int, n: int, step: int, short: int) -> Expectation:
    k = step * trips - short
    a, b, c = draw(name, m, k), draw(name, n, k), draw(name, m + 3, n + 16)
    return Expectation([1], [a, b, c, m, n, k, k, k, n + 16], _below(c, a.values @ b.values.T))


def persistent(draw: Draws, trips: int) -> Expectation:
    m, n, k = 150, 112, 64 * trips - 16
    a, b, bias, c = draw("f16", m, k), draw("f16", n, k), draw("f16", n), draw("f16", m + 3, 128)
    total = a.values @ b.values.T + bias.values
    return Expectation([1], [a, b, bias, c, m, n, k, k, k, 128], _below(c, total / (1 + np.exp(-total))))


def large_blockscale(draw: Draws, trips: int) -> Expectation:
    m, n, k = 101, 240, 128 * trips
    a, b, c = draw("e4m3fnuz", m, k), draw("e4m3fnuz", n, k), draw("bf16", 128, 256)
    sa, sb = draw("f32", m, trips), draw("f32", 2, trips)
    product = _scaled(a.values, sa.values) @ _scaled(b.values, sb.values.repeat(128, 0)[:n]).T
    return Expectation([1], [a, b, sa, sb, c, m, n, k, k, k, trips, trips, 256], _below(c, product))


def mixture_of_experts(draw: Draws, trips: int) -> Expectation:
    pairs, n, k, expert = 96, 112, 64 * trips - 16, 1
    a, w, c = draw("bf16", pairs // 8, k), draw("bf16", 2, n, k), draw("bf16", pairs, 128)
    routing, chosen = draw("f32", pairs), draw.chance.permutation(pairs)[:50]
    tables = [tensor("i32", one) for one in ([*chosen, *[pairs] * 78], [expert, 0], [64])]
    whole = c.values
    whole[chosen, :n] = a.values[chosen // 8] @ w.values[expert].T * routing.values[chosen, None]
    return Expectation([2], [a, w, c, routing, *tables, 128, pairs, n, k, k, n * k, k, 128], {c: whole})
