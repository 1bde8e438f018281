"""The attention kernels. Their scales are for powers of two, and `trips` counts tiles of keys."""

import numpy as np

from shadowfill.benchmarks.references.tensors import TOLERANCES, Draws, Expectation, tensor
from shadowfill.emulator.formats import Array

_SCALE = 0.1875


def _attended(
    q: Array, k: Array, v: Array, seen: Array | bool = True, rest: float = 0.0
) -> tuple[Array, Array]:
    """The output, and the logarithm of each row's sum."""
    weights = np.exp2(q @ k.T * _SCALE) * seen
    total = weights.sum(axis=1) + rest
    return weights @ v / total[:, None], np.log2(total)


def forward(draw: Draws, trips: int, name: str, tile: int, depth: int, is_causal: bool) -> Expectation:
    groups = -(-trips // 2) if is_causal else 1
    rows, keys = 128 * groups, 128 * groups if is_causal else tile * trips
    q, k, v, out = (draw(name, count, depth) for count in (rows, keys, keys, rows))
    lse = draw("f32", rows)
    found = _attended(q.values, k.values, v.values, np.tri(rows, keys, 0 if is_causal else keys))
    return Expectation([groups], [q, k, v, out, lse, _SCALE, keys, depth, 0], {out: found[0], lse: found[1]})


def variable_length(draw: Draws, trips: int) -> Expectation:
    rows, keys = 100, 105 + 64 * trips
    q, k, v, out = (draw("bf16", 7 + count, 128) for count in (rows, keys, keys, rows + 9))
    lse = draw("f32", 7 + rows + 9)
    starts = [tensor("i32", [7, 7 + count]) for count in (rows, keys)]
    results = {out: out.values, lse: lse.values}
    found = _attended(q.values[7:], k.values[7:], v.values[7:], np.tri(rows, keys, keys - rows))
    results[out][7:-9], results[lse][7:-9] = found
    return Expectation([1], [q, k, v, out, lse, *starts, _SCALE, 128, 128, 7 + rows], results)


def backward(draw: Draws, trips: int) -> Expectation:
    length = 112 + 32 * trips
    q, k, v, dout, dk, dv = (draw("bf16", length, 128) for _ in range(6))
    out, sums = _attended(q.values, k.values, v.values, np.tri(length))
    lse, delta = tensor("f32", sums), tensor("f32", (out * dout.values).sum(axis=1))
    p = np.exp2(q.values @ k.values.T * _SCALE - lse.values[:, None]) * np.tri(length)
    dscores = p * (dout.values @ v.values.T - delta.values[:, None])
    results = {dk: dk.values, dv: dv.values}
    results[dk][:128] = (dscores.T @ q.values * _SCALE * np.log(2))[:128]
    results[dv][:128] = (p.T @ dout.values)[:128]
    return Expectation([1], [q, k, v, dout, lse, delta, dk, dv, _SCALE, length, 128, 128, length], results)


def paged(draw: Draws, trips: int) -> Expectation:
    length, pages = 64 * trips - 21, 4 * trips
    q, k, v = draw("f16", 8, 128), draw("f16", pages, 16, 128), draw("f16", pages, 16, 128)
    table, part, lse = tensor("i32", draw.chance.permutation(pages)), draw("f32", 8, 128), draw("f32", 8)
    keys, values = (one.values[table.data].reshape(-1, 128)[:length] for one in (k, v))
    found = _attended(q.values, keys, values)
    arguments = (q, k, v, table, tensor("i32", [length]), part, lse, _SCALE, 1024, pages, 2048, 128)
    return Expectation([1], arguments, {part: found[0], lse: found[1]}, TOLERANCES["f16"])


def windowed(draw: Draws, trips: int) -> Expectation:
    length, window = 64 * trips + 37, 208
    q, k, v, out = (draw("bf16", length, 64) for _ in range(4))
    sink, seen = draw("f32", 1), np.tri(length) - np.tri(length, k=-window)
    found, _ = _attended(q.values, k.values, v.values, seen, 2 ** sink.values[0])
    return Expectation(
        [-(-length // 128)], [q, k, v, out, sink, _SCALE, length, window, 64, 64], {out: found}
    )


def delta_rule(draw: Draws, trips: int) -> Expectation:
    """The first head's first 32 columns."""
    length = 64 * trips - 11
    k, w, u, new = (draw("bf16", length, 32, 128, scale=scale) for scale in (0.1, 0.1, 1, 1))
    gate = tensor("f32", -draw.chance.random((trips, 64, 32)).cumsum(axis=1).reshape(-1, 32)[:length] / 32)
    states, first, last = draw("bf16", trips, 32, 128, 128), draw("f32", 128, 128), draw("f32", 128, 128)
    results, state = {one: one.values for one in (new, states, last)}, first.values[:, :32]
    for chunk in range(trips):
        rows = slice(64 * chunk, 64 * chunk + 64)
        results[states][chunk, 0, :, :32], decays = state, gate.values[rows, 0]
        results[new][rows, 0, :32] = v = u.values[rows, 0, :32] - w.values[rows, 0] @ state
        state = state * 2 ** decays[-1] + k.values[rows, 0].T @ (v * np.exp2(decays[-1] - decays)[:, None])
    results[last][:, :32] = state
    tables = tensor("i32", [0, length]), tensor("i32", [0])
    return Expectation([1], [k, w, u, gate, new, states, *tables, first, last], results, TOLERANCES["bf16"])
