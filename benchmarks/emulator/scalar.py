"""The scalar opcodes from which compilers build addresses, lane masks and trip counts."""

import operator
import re
from collections.abc import Callable, Sequence

_RELATIONS = {name: getattr(operator, name) for name in ("eq", "lt", "le", "gt", "ge")} | {"lg": operator.ne}
_OPCODE = re.compile(r"s_(\w+?)(k?)(?:_(eq|lg|lt|le|gt|ge)|_(saveexec))?_([biu])(32|64)")
# These set SCC if the result is not zero.
_BITWISE: dict[str, Callable[[int, int, int], int]] = {
    "and": lambda x, y, bits: x & y,
    "or": lambda x, y, bits: x | y,
    "xor": lambda x, y, bits: x ^ y,
    "andn2": lambda x, y, bits: x & ~y,
    "lshl": lambda x, y, bits: x << y % bits,
    "lshr": lambda x, y, bits: x >> y % bits,
    "ashr": lambda x, y, bits: x >> y % bits,
    "bfe": lambda x, y, bits: x >> y % bits & (1 << (y >> 16 & 127)) - 1,
}


def _signed(value: int, bits: int) -> int:
    return (value + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)


def scalar_results(opcode: str, operands: Sequence[int], scc: int, lanes: int) -> dict[str, int] | None:
    """The new `result`, `scc` and `exec`, as far as they change; None for an opcode that is not here."""
    match = _OPCODE.fullmatch(opcode)
    if not match or opcode.startswith("s_bfe_i"):
        return None
    name, has_short, relation, saves_exec, kind, width = match.groups()
    bits = int(width)
    values = [_signed(one, bits) if kind == "i" else one % (1 << bits) for one in operands]
    if has_short:
        values[-1] = _signed(values[-1], 16) if kind == "i" else values[-1] & 0xFFFF
    if name == "mov":
        return {"result": values[1]}
    if len(values) < 2:
        return None
    x, y = values[-2:]
    if name == "cmp":
        return {"scc": _RELATIONS[relation](x, y)}
    if name in ("bitcmp0", "bitcmp1"):
        return {"scc": x >> y % bits & 1 == int(name[-1])}
    if name in _BITWISE:
        value = _BITWISE[name](*((y, lanes) if saves_exec else (x, y)), bits) % (1 << bits)
        return {"scc": value != 0} | ({"result": lanes, "exec": value} if saves_exec else {"result": value})
    if name in ("add", "addc", "sub"):
        total = x - y if name == "sub" else x + y + scc * (name == "addc")
        return {
            "result": total,
            "scc": total != (_signed(total, bits) if kind == "i" else total % (1 << bits)),
        }
    others: dict[str, dict[str, int]] = {
        "mul": {"result": x * y},
        "cselect": {"result": x if scc else y},
        "max": {"result": max(x, y), "scc": x > y},
        "min": {"result": min(x, y), "scc": x < y},
    }
    return others.get(name)
