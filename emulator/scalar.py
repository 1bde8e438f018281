"""The scalar ALU."""

import operator
import re
from collections.abc import Callable

from shadowfill.emulator.operands import OperandList
from shadowfill.emulator.record import NotEmulated
from shadowfill.emulator.wavefront import ALL_LANES, EXEC, Action, Wavefront

RELATIONS = {name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")}
RELATIONS["lg"] = operator.ne

_OPCODE = re.compile(r"s_(\w+?)_([biu])(8|16|32|64)")
_LOGIC: dict[str, Callable[[int, int], int]] = {
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "andn2": lambda x, y: x & ~y,
    "orn2": lambda x, y: x | ~y,
    "nand": lambda x, y: ~(x & y),
    "nor": lambda x, y: ~(x | y),
    "xnor": lambda x, y: ~(x ^ y),
}
# From the sources, the width and SCC. These set SCC if the result is not zero.
_TESTED: dict[str, Callable[..., int]] = {
    "not": lambda x, bits, scc: ~x,
    "abs": lambda x, bits, scc: abs(x),
    "bcnt1_i32": lambda x, bits, scc: x.bit_count(),
    "lshl": lambda x, y, bits, scc: x << y % bits,
    "lshr": lambda x, y, bits, scc: x >> y % bits,
    "ashr": lambda x, y, bits, scc: x >> y % bits,
    "bfe": lambda x, y, bits, scc: x >> y % bits & (1 << (y >> 16 & 127)) - 1,
    "bfe_signed": lambda x, y, bits, scc: signed(x >> y % bits, y >> 16 & 127),
}
# These set it if the result does not fit.
_SUMS: dict[str, Callable[..., int]] = {
    "add": lambda x, y, bits, scc: x + y,
    "sub": lambda x, y, bits, scc: x - y,
    "addc": lambda x, y, bits, scc: x + y + scc,
    "subb": lambda x, y, bits, scc: x - y - scc,
    **{f"lshl{n}_add": lambda x, y, bits, scc, n=n: (x << n) + y for n in (1, 2, 3, 4)},
}
# These leave it.
_QUIET: dict[str, Callable[..., int]] = {
    "mov": lambda x, bits, scc: x,
    "sext_i32": lambda x, bits, scc: x,
    "brev": lambda x, bits, scc: int(f"{x:0{bits}b}"[::-1], 2),
    "ff1_i32": lambda x, bits, scc: (x & -x).bit_length() - 1,
    "flbit_i32": lambda x, bits, scc: bits - x.bit_length() if x else -1,
    "mul": lambda x, y, bits, scc: x * y,
    "mul_hi": lambda x, y, bits, scc: x * y >> 32,
    "cselect": lambda x, y, bits, scc: x if scc else y,
    "bfm": lambda x, y, bits, scc: (1 << x % bits) - 1 << y % bits,
    "pack_ll_b32": lambda x, y, bits, scc: x & 0xFFFF | y << 16,
}


def signed(value: int, bits: int) -> int:
    return (value + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1) if bits else 0


def scalar_action(opcode: str, operands: OperandList) -> Action:
    match = _OPCODE.fullmatch(opcode)
    if not match or opcode == "s_flbit_i32":
        raise NotEmulated("this opcode")
    name, is_signed, bits = match[1], match[2] == "i", int(match[3])
    has_short = name in ("movk", "addk", "mulk") or name.startswith("cmpk")
    name = name.replace("k", "", has_short) + "_signed" * (name == "bfe" and is_signed)
    first = 0 if "cmp" in name or (has_short and name != "mov") else 1
    readers = [operands.scalar(index, f"b{max(bits, 32)}") for index in range(first, len(operands))]
    widths = [*[bits] * (len(readers) - 1), 16 if has_short else bits]

    def sources(wave: Wavefront) -> list[int]:
        pairs = zip(readers, widths, strict=True)
        return [signed(read(wave), size) if is_signed else read(wave) % (1 << size) for read, size in pairs]

    if "cmp" in name:
        test = _test(name, bits)
        return lambda wave: setattr(wave, "scc", bool(test(*sources(wave))))
    result, compute = operands.span(0), _operation(name, bits, is_signed)

    def action(wave: Wavefront) -> None:
        value, wave.scc = compute(wave, *sources(wave))
        wave.set_scalar(result.first, result.count, value)

    return action


def _test(name: str, bits: int) -> Callable[[int, int], object]:
    if name in ("bitcmp0", "bitcmp1"):
        return lambda x, y: x >> y % bits & 1 == int(name[-1])
    relation: Callable[[int, int], object] = RELATIONS[name.removeprefix("cmp_")]
    return relation


def _operation(name: str, bits: int, is_signed: bool) -> Callable[..., tuple[int, bool]]:
    """From a wave and the sources to the result and SCC."""

    def tested(value: int) -> tuple[int, bool]:
        return value, value % (1 << bits) != 0

    def summed(value: int) -> tuple[int, bool]:
        return value, value != (signed(value, bits) if is_signed else value % (1 << bits))

    def saving_exec(wave: Wavefront, source: int) -> tuple[int, bool]:
        old = wave.scalar(EXEC, 2)
        new = _LOGIC[name.removesuffix("_saveexec")](source, old) & ALL_LANES
        wave.set_scalar(EXEC, 2, new)
        return old, new != 0

    if name in _LOGIC:
        return lambda wave, x, y: tested(_LOGIC[name](x, y))
    if name.removesuffix("_saveexec") in _LOGIC:
        return saving_exec
    if name in _TESTED:
        return lambda wave, *sources: tested(_TESTED[name](*sources, bits, wave.scc))
    if name in _SUMS:
        return lambda wave, *sources: summed(_SUMS[name](*sources, bits, wave.scc))
    if name in _QUIET:
        return lambda wave, *sources: (_QUIET[name](*sources, bits, wave.scc), wave.scc)
    if name in ("min", "max"):
        return lambda wave, x, y: (min(x, y), x < y) if name == "min" else (max(x, y), x > y)
    raise NotEmulated("this opcode")
