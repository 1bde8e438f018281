"""What an opcode does whatever its operands, from targets/data/opcode_rules.toml."""

import re
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import tomli

from shadowfill.ir.amdgpu.syntax import parse_operand
from shadowfill.ir.instruction import Register
from shadowfill.targets.amdgpu.effects import Trait


@dataclass(frozen=True)
class OpcodeRules:
    """`reads` and `writes` are implicit; `operands` holds the keys of that table which apply."""

    traits: frozenset[Trait]
    reads: tuple[Register, ...]
    writes: tuple[Register, ...]
    operands: frozenset[str]


@cache
def rules_of(opcode: str) -> OpcodeRules:
    def matching(table: str) -> list[str]:
        return [key for key, pattern in _patterns()[table].items() if pattern.fullmatch(opcode)]

    def registers(table: str) -> tuple[Register, ...]:
        return tuple(part for name in matching(table) for part in parse_operand(name).registers or (name,))

    traits = frozenset(map(Trait, matching("traits")))
    return OpcodeRules(traits, registers("reads"), registers("writes"), frozenset(matching("operands")))


@cache
def _patterns() -> dict[str, dict[str, re.Pattern[str]]]:
    tables = tomli.loads(files("shadowfill.targets").joinpath("data/opcode_rules.toml").read_text())
    del tables["version"]
    return {
        name: {key: re.compile(pattern, re.VERBOSE) for key, pattern in table.items()}
        for name, table in tables.items()
    }
