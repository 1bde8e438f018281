"""The assembler's integer expressions, on 64 bits and with GNU's precedence."""

import operator
import re
from collections.abc import Callable, Mapping
from functools import reduce

MAX_BRACKETS = 32

_INTEGER = re.compile(
    r"([-+]?)(?:(0[xX][\da-fA-F]{1,32}|0[bB][01]{1,64}|[1-9]\d{0,19})|(0[0-7]{0,32}))", re.A
)
_TOKEN = re.compile(r"[\w.$@]+|<<|>>|[<>=!]=|<>|&&|\|\||\S")


def _quotient(left: int, right: int) -> int:
    return abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)


# A true comparison is -1; `&`, `|` and `^` bind tighter than `+`.
_BINARY: dict[str, tuple[int, Callable[[int, int], int]]] = {
    "||": (1, lambda left, right: int(bool(left or right))),
    "&&": (2, lambda left, right: int(bool(left and right))),
    "==": (3, lambda left, right: -(left == right)),
    "!=": (3, lambda left, right: -(left != right)),
    "<>": (3, lambda left, right: -(left != right)),
    "<": (3, lambda left, right: -(left < right)),
    "<=": (3, lambda left, right: -(left <= right)),
    ">": (3, lambda left, right: -(left > right)),
    ">=": (3, lambda left, right: -(left >= right)),
    "+": (4, operator.add),
    "-": (4, operator.sub),
    "|": (5, operator.or_),
    "^": (5, operator.xor),
    "&": (5, operator.and_),
    "*": (6, operator.mul),
    "/": (6, _quotient),
    "%": (6, lambda left, right: left - right * _quotient(left, right)),
    "<<": (6, lambda left, right: left << right % 64),
    ">>": (6, lambda left, right: left % 2**64 >> right % 64),
}
_UNARY: dict[str, Callable[[int], int]] = {
    "-": operator.neg,
    "+": operator.pos,
    "~": operator.invert,
    "!": lambda value: int(not value),
}


def _largest(*values: int) -> int:
    return max(values)


def _union(*values: int) -> int:
    return reduce(operator.or_, values)


def _aligned(value: int, multiple: int) -> int:
    return -(-value // multiple) * multiple


# LLVM's own functions (AMDGPUMCExpr), as they work out on chips with one file for VGPRs and AGPRs.
_FUNCTIONS: dict[str, Callable[..., int]] = {
    "max": _largest,
    "or": _union,
    "alignto": _aligned,
    "totalnumvgprs": lambda agprs, vgprs: _aligned(vgprs, 4) + agprs if agprs else vgprs,
    "extrasgprs": lambda vcc, flat_scratch, xnack: 6 if flat_scratch else 4 if xnack else 2 * bool(vcc),
}


class _NotConstant(Exception):
    pass


def parse_integer(text: str) -> int | None:
    """As the assembler reads it: a leading zero means octal."""
    match = _INTEGER.fullmatch(text)
    if not match:
        return None
    return int(text, 0) if match[2] else int(match[1] + match[3], 8)


def evaluate(text: str, symbols: Mapping[str, int]) -> int | None:
    """None unless the text is an expression over numbers and these symbols."""
    parser = _Parser(["", *reversed(_TOKEN.findall(text))], symbols)
    try:
        value = parser.expression(0, 0)
    except (_NotConstant, ZeroDivisionError, TypeError):  # the last, for a wrong number of arguments
        return None
    return None if parser.tokens[-1] else value


def _wrapped(value: int) -> int:
    return (value + 2**63) % 2**64 - 2**63


class _Parser:
    """`tokens` is a stack with an empty token at its bottom."""

    def __init__(self, tokens: list[str], symbols: Mapping[str, int]):
        self.tokens, self.symbols = tokens, symbols

    def expression(self, above: int, depth: int) -> int:
        value = self._primary(depth)
        while self.tokens[-1] in _BINARY and _BINARY[self.tokens[-1]][0] > above:
            precedence, apply = _BINARY[self.tokens.pop()]
            value = _wrapped(apply(value, self.expression(precedence, depth)))
        return value

    def _primary(self, depth: int) -> int:
        if depth > MAX_BRACKETS or not self.tokens[-1]:
            raise _NotConstant
        token = self.tokens.pop()
        if token in _UNARY:
            return _wrapped(_UNARY[token](self._primary(depth + 1)))
        if token == "(":
            value = self.expression(0, depth + 1)
            self._close()
            return value
        if token in _FUNCTIONS and self._take("("):
            values = [self.expression(0, depth + 1)]
            while self._take(","):
                values.append(self.expression(0, depth + 1))
            self._close()
            return _wrapped(_FUNCTIONS[token](*values))
        number = self.symbols.get(token, parse_integer(token))
        if number is None:
            raise _NotConstant
        return _wrapped(number)

    def _take(self, token: str) -> bool:
        return self.tokens[-1] == token and bool(self.tokens.pop())

    def _close(self) -> None:
        if not self._take(")"):
            raise _NotConstant
