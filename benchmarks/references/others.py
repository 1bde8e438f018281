"""The reductions, and the small kernels in C. Each runs as one workgroup."""

import numpy as np

from shadowfill.benchmarks.references.tensors import Draws, Expectation, tensor
from shadowfill.emulator.formats import Array


def softmax_stats(draw: Draws, trips: int) -> Expectation:
    x, peak, mass = draw("f16", 512 * trips), draw("f32", 1), draw("f32", 1)
    top = x.values.max(keepdims=True)
    results = {peak: top, mass: np.exp(x.values - top).sum(keepdims=True)}
    return Expectation([1], [x, peak, mass, 512 * trips, 0], results)


def layernorm(draw: Draws, trips: int) -> Expectation:
    n = 1024 * trips - 48
    x, gain, bias, y = draw("bf16", n), draw("f32", n), draw("f32", n), draw("bf16", n)
    normal = (x.values - x.values.mean()) / np.sqrt(x.values.var() + 0.125)
    return Expectation([1], [x, gain, bias, y, n, n, 0.125], {y: normal * gain.values + bias.values})


def _wrapped(values: Array) -> Array:
    return values.astype(np.int8).astype(np.int64)


def dot4_branchy(draw: Draws, trips: int) -> Expectation:
    a, patch, out = draw("i8", trips, 1024, 4), draw("i8", trips, 1024, 4), draw("i32", 256)
    flip = tensor("i32", np.arange(trips) % 2)
    w, total = patch.values[0, :256], np.zeros(256)
    for k in range(trips):
        x = a.values[k, :256]
        x = np.where(x[:, :1] > 5, _wrapped(patch.values[k, :256] - x), x)
        w = a.values[0, k : k + 256][:, [1, 0, 3, 2]] if k % 2 else w
        total += (x * w).sum(axis=1)
    return Expectation([1], [a, patch, flip, out, trips, 5], {out: total})


def dot4_carried(draw: Draws, trips: int) -> Expectation:
    a, b, out = draw("i8", trips + 1, 2, 256, 4), draw("i8", trips + 1, 256, 4), draw("i32", 256, 2)
    first, second, w = a.values[:trips, 0], a.values[:trips, 1], b.values[:trips]
    first[1:] = _wrapped(first[1:] + second[:-1])
    sums = [(first * w).sum(axis=(0, 2)), (second * w[..., ::-1]).sum(axis=(0, 2))]
    return Expectation([1], [a, b, out, trips], {out: np.stack(sums, axis=1)})


def biquads(draw: Draws, trips: int) -> Expectation:
    x, y, coefficients = draw("f32", trips, 256), draw("f32", trips, 256), draw("f32", 3, 5, scale=0.5)
    rows, states = x.values, np.zeros((3, 2, 256))
    for v in rows:
        for c, z in zip(coefficients.values, states, strict=True):
            w = c[0] * v + z[0]
            z[0], z[1], v[:] = c[1] * v - c[3] * w + z[1], c[2] * v - c[4] * w, w
    return Expectation([1], [x, y, coefficients, trips, 256], {y: rows})


def polynomial(draw: Draws, trips: int) -> Expectation:
    x, y, coefficients = draw("f32", trips, 4096, 4, scale=0.4), draw("f32", trips, 4096, 4), draw("f32", 8)
    whole = y.values
    whole[:, :256] = np.polyval(coefficients.values[::-1], x.values[:, :256])
    return Expectation([1], [x, y, coefficients, trips], {y: whole})


def stencil(draw: Draws, trips: int) -> Expectation:
    """A wave's row is 256 wide, with zeros beyond it."""
    given, out = draw("f32", trips + 2, 4, 256), draw("f32", trips, 4, 256)
    x = np.pad(given.values, ((0, 0), (0, 0), (1, 1)))
    around = x[:-2, :, 1:-1] + x[2:, :, 1:-1] + x[1:-1, :, :-2] + x[1:-1, :, 2:]
    return Expectation(
        [1], [given, out, trips, 256, 0.5, 0.125], {out: 0.5 * x[1:-1, :, 1:-1] + 0.125 * around}
    )


def _mfma(a: Array, b: Array, size: int) -> Array:
    """For each of four waves, from each lane's factors to its results."""
    x, y = (one.reshape(4, -1, size, one.shape[-1]) for one in (a, b))
    product = np.einsum("wgik,wgjk->wij", x, y).reshape(4, -1, 64 // size, 4, size)
    return np.asarray(product.transpose(0, 2, 4, 1, 3).reshape(256, -1))


def mfma_stream(draw: Draws, trips: int) -> Expectation:
    a, b, c = draw("f16", trips, 2, 256, 4), draw("f16", trips, 2, 256, 4), draw("f32", 256, 16)
    steps = zip(a.values, b.values, strict=True)
    tiles = [np.hstack([_mfma(x, y, 16) for x in left for y in right]) for left, right in steps]
    return Expectation([1], [a, b, c, trips], {c: np.sum(tiles, axis=0)})


def mfma_lds(draw: Draws, trips: int) -> Expectation:
    given, c = draw("f16", trips + 1, 8, 256, 8), draw("f32", 256, 64)
    steps = ((one[:4], one[4:, np.arange(256) ^ 64]) for one in given.values[:trips])
    tiles = [np.hstack([_mfma(x, y, 16) for x in left for y in right]) for left, right in steps]
    return Expectation([1], [given, c, trips], {c: np.sum(tiles, axis=0)})


def mfma_mix(draw: Draws, trips: int) -> Expectation:
    given, c, side = draw("f16", 4352, 4), draw("f32", 256, 32), draw("f32", 256, 8, 2, scale=0.2)
    a, b, s = given.values[:256], given.values[4096:], side.values
    step = np.hstack([_mfma(a, b, 32) + _mfma(a, a, 32), _mfma(b, a, 32) + _mfma(b, b, 32)])
    gain = np.array([0.5, -0.75], np.float32)
    for _ in range(trips):
        s[:, :4] = s[:, :4] * gain + s[:, 4:]
        s[:, 4:] *= s[:, [1, 2, 3, 0]]
    arguments = (given, c, side, int(gain.view(np.int64)[0]), trips)
    return Expectation([1], arguments, {c: c.values + trips * step, side: s})
