"""A declarative language of tests on one instruction, by which target files pick its class.

A predicate sees only a `View`, which MIR and assembly can both give, so it serves both.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, NonNegativeInt, model_validator
from typing_extensions import Self

from shadowfill.ir.documents import Strict

OperandKey = int | str
PREDICATED = "predicated"


@dataclass(frozen=True)
class View:
    """`flags` describe the opcode. An operand, by position or name, is an immediate or a register's name."""

    opcode: str
    flags: frozenset[str] = frozenset()
    operands: Mapping[OperandKey, int | str] = field(default_factory=dict)


def _regular_expression(pattern: str) -> str:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"`{pattern}` is not a regular expression: {error}") from None
    return pattern


Pattern = Annotated[str, AfterValidator(_regular_expression)]


class Predicate(Strict):
    """Holds if every test that it states holds. A test of an operand that is absent fails."""

    opcode: Pattern | None = None
    flag: str | None = None
    predicated: bool | None = None
    operand: OperandKey | None = None
    bits: tuple[NonNegativeInt, Annotated[int, Field(ge=0, le=63)]] | None = None
    equals: int | str | None = None
    one_of: tuple[int | str, ...] | None = None
    range: tuple[int, int] | None = None
    kind: Literal["register", "immediate"] | None = None
    same_register: tuple[OperandKey, OperandKey] | None = None
    all: tuple["Predicate", ...] = ()
    any: tuple["Predicate", ...] | None = None
    not_: "Predicate | None" = Field(default=None, alias="not")

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        has_test = (self.equals, self.one_of, self.range, self.kind) != (None,) * 4
        if has_test != (self.operand is not None) or (self.bits and not has_test):
            raise ValueError("`operand` goes together with `equals`, `one_of`, `range` or `kind`")
        for low, high in filter(None, (self.range, self.bits)):
            if low > high:
                raise ValueError(f"[{low}, {high}] is empty: the lower end comes first")
        return self

    def holds(self, view: View) -> bool:
        return (
            (self.flag is None or self.flag in view.flags)
            and (self.opcode is None or re.fullmatch(self.opcode, view.opcode) is not None)
            and (self.predicated is None or self.predicated == (PREDICATED in view.flags))
            and (self.operand is None or self._operand_holds(view.operands.get(self.operand)))
            and (self.same_register is None or _same_register(view, *self.same_register))
            and (not self.all or all(part.holds(view) for part in self.all))
            and (self.any is None or any(part.holds(view) for part in self.any))
            and (self.not_ is None or not self.not_.holds(view))
        )

    def walk(self) -> Iterator["Predicate"]:
        """This predicate and all those within it."""
        yield self
        for part in (*self.all, *(self.any or ()), *filter(None, [self.not_])):
            yield from part.walk()

    def operands_tested(self) -> set[OperandKey]:
        keys = (key for part in self.walk() for key in (part.operand, *(part.same_register or ())))
        return {key for key in keys if key is not None}

    def _operand_holds(self, value: int | str | None) -> bool:
        if value is None or (self.bits and isinstance(value, str)):
            return False
        if self.bits and isinstance(value, int):
            value = value % (2 << self.bits[1]) >> self.bits[0]
        return (
            (self.equals is None or value == self.equals)
            and (self.one_of is None or value in self.one_of)
            and (self.range is None or (isinstance(value, int) and self.range[0] <= value <= self.range[1]))
            and (self.kind is None or isinstance(value, str) == (self.kind == "register"))
        )


def _same_register(view: View, one: OperandKey, other: OperandKey) -> bool:
    register = view.operands.get(one)
    return isinstance(register, str) and register == view.operands.get(other)
