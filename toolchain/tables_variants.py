"""Turns a variant class, which LLVM resolves in compiled code, into declarative predicates.

Each operand is swept over the values that it can take while the others stay fixed. Values that never
change the answer form one cell. The sweeps are repeated from every class that they find, so that
tests of several operands at once come to light, and each combination of cells becomes a variant.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, product
from typing import Any

Json = dict[str, Any]
Ask = Callable[[str], list[int]]
Point = tuple[int, ...]  # a choice of value on each axis

_ALWAYS = 14  # ARM's condition code of an instruction that is not predicated
_SPECIAL = ("XZR", "WZR", "SP", "WSP", "PC")
_MOST_LISTED = 32
_CORE_REGISTERS = 16

# Shifts and extensions lie in the low 9 bits. ARM's register offsets have an amount in the low bits,
# the sign and kind of shift in bits 12 to 15, and above those an indexing mode that no model tests.
_IMMEDIATES = (*range(512), *(amount | kind << 12 for kind in range(1, 16) for amount in range(32)))


@dataclass(frozen=True)
class _Axis:
    """One operand: its values as the probe spells them, and the test that a set of them stands for."""

    words: Sequence[str]
    test: Callable[[Sequence[int]], Json]


def learn_variants(
    number: int, opcode: Json, registers: Json, ask: Ask, keys: Sequence[str]
) -> tuple[str, list[tuple[Json, str]]]:
    """The key of the opcode's usual class, and a predicate for each other."""
    axes = list(_axes(opcode, registers))

    def sweep(point: Point, swept: int | None = None) -> list[str]:
        words = ("|".join(a.words) if i == swept else a.words[point[i]] for i, a in enumerate(axes))
        return [keys[found] for found in ask(" ".join([str(number), *words]))]

    answers: list[list[list[str]]] = [[] for _ in axes]
    bases = {(0,) * len(axes)}
    fresh = set(bases)
    while fresh:
        for base, index in product(sorted(fresh), range(len(axes))):
            answers[index].append(sweep(base, index))
        cells = [_cells(each) for each in answers]
        outcome = {point: sweep(point)[0] for point in product(*cells)}
        fresh = set({key: point for point, key in outcome.items()}.values()) - bases
        bases |= fresh
    return _variants(axes, cells, outcome)


def _cells(sweeps: list[list[str]]) -> dict[int, list[int]]:
    """The values that all sweeps treat alike, by the first of them."""
    alike = defaultdict(list)
    for value, answers in enumerate(zip(*sweeps, strict=True)):
        alike[answers].append(value)
    return {values[0]: values for values in alike.values()}


def _variants(
    axes: Sequence[_Axis], cells: Sequence[Mapping[int, list[int]]], outcome: Mapping[Point, str]
) -> tuple[str, list[tuple[Json, str]]]:
    """On each axis the largest cell stands for every value that was not tried."""
    rest = tuple(max(each, key=lambda first: len(each[first])) for each in cells)

    def test(index: int, first: int) -> Json:
        if first != rest[index]:
            return axes[index].test(cells[index][first])
        others = sorted(value for cell, values in cells[index].items() if cell != first for value in values)
        return {"not": axes[index].test(others)}

    cases = defaultdict(list)
    for point, key in outcome.items():
        if key != outcome[rest]:
            tests = [test(index, first) for index, first in enumerate(point) if len(cells[index]) > 1]
            cases[key].append(_joined("all", tests))
    return outcome[rest], [(_joined("any", tests), key) for key, tests in cases.items()]


def _joined(how: str, tests: list[Json]) -> Json:
    return tests[0] if len(tests) == 1 else {how: tests}


def _axes(opcode: Json, registers: Json) -> Iterator[_Axis]:
    names = [each["name"] for each in registers["registers"]]
    chosen: dict[int, int] = {}
    operands = opcode["operands"]
    for index, operand in enumerate(operands):
        members = registers["classes"][operand["class"]]["members"] if operand["class"] else []
        if "variadic" in opcode["flags"] and index == len(operands) - 1:
            bank = "D" if opcode["name"].startswith("V") else "R"
            yield _list_axis(index, names.index(f"{bank}1") if f"{bank}1" in names else 1)
        elif operand["predicate"] and not members:
            yield _Axis([f"#{_ALWAYS}", "#0"], lambda values: {"predicated": values[0] == 1})
        elif operand["predicate"]:
            yield _Axis(["0"], lambda _: {})
        elif operand["optional"]:
            yield _flag_axis(index, members[0])
        elif not members:
            yield _immediate_axis(index)
        else:
            plain = [each for each in members if names[each] not in _SPECIAL] or members
            unused = next((each for each in plain if each not in chosen.values()), plain[0])
            own = chosen.get(operand["tied"], unused)
            same = {other: each for other, each in chosen.items() if each in members and each != own}
            special = {each: names[each] for each in members if names[each] in _SPECIAL}
            if "R1" in names and index >= opcode["results"]:
                special[0] = "noreg"  # ARM's addresses without an offset register
            if opcode["name"].removeprefix("sys").removeprefix("t2").startswith("LDM") and not index:
                yield _base_axis(own, names.index("R1"), len(operands) - 1)
            else:
                yield _register_axis(index, own, special, same)
            chosen[index] = own


def _register_axis(index: int, own: int, special: Mapping[int, str], same: Mapping[int, int]) -> _Axis:
    tests: list[Json] = [{"operand": index, "equals": f"${name.lower()}"} for name in special.values()]
    tests += [{"same_register": [other, index]} for other in same]

    def test(values: Sequence[int]) -> Json:
        if values[0] == 0:
            return {"not": _joined("any", [each for n, each in enumerate(tests, 1) if n not in values])}
        return _joined("any", [tests[value - 1] for value in values])

    return _Axis([str(each) for each in (own, *special, *same.values())], test)


def _base_axis(own: int, listed: int, start: int) -> _Axis:
    """Whether a load of a list overwrites its own base."""
    is_listed = {"any": [{"same_register": [0, start + place]} for place in range(_CORE_REGISTERS)]}
    return _Axis([str(own), str(listed)], lambda values: is_listed if values[0] else {"not": is_listed})


def _flag_axis(index: int, flags: int) -> _Axis:
    is_set = {"operand": index, "equals": "$cpsr"}
    return _Axis(["0", str(flags)], lambda values: is_set if values[0] else {"not": is_set})


def _immediate_axis(index: int) -> _Axis:
    def test(values: Sequence[int]) -> Json:
        inside = {_IMMEDIATES[value] for value in values}
        outside = set(_IMMEDIATES) - inside
        for width in range(1, 17):  # the fewest low bits that tell the two apart
            numbers = sorted({number % (1 << width) for number in inside})
            if {number % (1 << width) for number in outside}.isdisjoint(numbers):
                break
        operand: Json = {"operand": index, "bits": [0, width - 1]}
        runs = _runs(numbers)
        if len(runs) * 4 > len(numbers):
            return {**operand, "equals": numbers[0]} if len(numbers) == 1 else {**operand, "one_of": numbers}
        return _joined("any", [{**operand, "range": run} for run in runs])

    return _Axis([f"#{number}" for number in _IMMEDIATES], test)


def _list_axis(index: int, first: int) -> _Axis:
    """The length of a register list shows in which operands there are."""

    def test(values: Sequence[int]) -> Json:
        def exists(position: int) -> Json:
            return {"operand": index + position, "kind": "register"}

        return _joined("any", [{**exists(low), "not": exists(high + 1)} for low, high in _runs(values)])

    return _Axis(["+".join(str(first + n) for n in range(last + 1)) for last in range(_MOST_LISTED)], test)


def _runs(numbers: Sequence[int]) -> list[list[int]]:
    runs = ([n for _, n in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]))
    return [[run[0], run[-1]] for run in runs]
