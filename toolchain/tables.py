"""Generates a CPU's table from the installed LLVM, by asking its code generator."""

import json
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import chain, count
from pathlib import Path
from typing import Any

from shadowfill.ir.errors import InputError
from shadowfill.targets.cpu.table import family_of
from shadowfill.toolchain import programs
from shadowfill.toolchain.llc import first_complaint
from shadowfill.toolchain.tables_variants import Ask, learn_variants

Json = dict[str, Any]

# The widest classes of each bank, whose pressure sets are called `gpr` and `fpr`.
_BANKS = {"GPR64": "gpr", "GPR": "gpr", "FPR64": "fpr", "DPR": "fpr"}
_TRIPLES = {
    **dict.fromkeys(("cortex-m52", "cortex-m55", "cortex-m85"), "thumbv8.1m.main-none-eabihf"),
    "cortex-m": "thumbv7em-none-eabihf",
    "cortex-r": "armv8r-none-eabihf",
    "": "aarch64-linux-gnu",
}
_ISSUE_RULES = ("begins_group", "ends_group", "retires_out_of_order")
_UNKNOWN_LATENCY = 1000  # as LLVM counts a write of negative cycles


def generate_table(cpu: str, triple: str | None = None) -> str:
    """The text of a target file. Without a triple, Cortex-M and -R are ARM and all else AArch64."""
    triple = triple or next(each for prefix, each in _TRIPLES.items() if cpu.startswith(prefix))
    if family_of(triple) is None:
        raise InputError(f"`{triple}` is neither ARM nor AArch64")
    with _probe(triple, cpu) as (model, ask):
        classes = _ClassNames(model["classes"])
        opcodes = _opcodes(model, ask, classes)
    registers = model["registers"]
    return _format(
        {
            "version": 2,
            "name": cpu,
            "family": family_of(triple),
            "triple": triple,
            "source": f"LLVM {model['llvm']}",
            "issue_width": model["issue_width"],
            "in_order": model["in_order"],
            "load_latency": model["load_latency"],
            "resources": model["resources"],
            "groups": {name: sorted(set(members)) for name, members in model["groups"].items()},
            "classes": classes.table,
            "opcodes": opcodes,
            "pressure": _pressure(registers),
            "llvm_pressure": _llvm_pressure(registers),
            "register_units": {
                f"${each['name'].lower()}": each["units"] for each in registers["registers"] if each["units"]
            },
        }
    )


@contextmanager
def _probe(triple: str, cpu: str) -> Iterator[tuple[Json, Ask]]:
    with tempfile.TemporaryDirectory() as folder:
        command = [_build_probe(Path(folder)), triple, cpu]
        pipe = subprocess.PIPE
        with subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True
        ) as probe:
            questions, answers = probe.stdin, probe.stdout
            assert questions and answers

            def ask(question: str) -> list[int]:
                print(question, file=questions, flush=True)
                if answer := answers.readline():
                    return [int(word) for word in answer.split()]
                raise InputError(f"LLVM crashed when asked for the classes of {cpu}")

            if not (model := answers.readline()):
                hint = "check the name and --triple; CPUs that LLVM describes by itineraries have no table"
                raise InputError(f"LLVM has no scheduling model for `{cpu}` on {triple}", hint=hint)
            yield json.loads(model), ask


def _build_probe(folder: Path) -> str:
    config = programs.find("llvm-config")
    compiling, linking = (
        programs.run([config, *flags]).stdout.split() for flags in (["--cxxflags"], ["--ldflags", "--libs"])
    )
    source, binary = Path(__file__).with_name("tables_probe.cpp"), str(folder / "probe")
    try:
        programs.run([programs.find("clang++"), *compiling, str(source), *linking, "-o", binary], seconds=300)
    except programs.ToolError as error:
        cause = f"cannot build against LLVM's headers: {first_complaint(error.stderr)}"
        raise InputError(cause, hint=f"apt-get install llvm-{programs.LLVM_RELEASE}-dev g++") from None
    return binary


class _ClassNames:
    """Gives classes that behave alike one name, after the first opcode that has it."""

    def __init__(self, classes: list[Any]):
        self.classes = classes
        self.table: Json = {}
        self.names: dict[str, str] = {}
        self.forwarded = {kind for c in classes if isinstance(c, dict) for _, kind, _ in c["advances"]}

    def key(self, number: int) -> str:
        """Equal for classes that behave alike; empty for one that the CPU lacks."""
        found = self.classes[number]
        if not isinstance(found, dict):
            return ""
        writes = [
            [cycles if cycles >= 0 else _UNKNOWN_LATENCY, kind if kind in self.forwarded else 0]
            for cycles, kind in found["writes"]
        ]
        fields = {"uses": found["uses"], "writes": writes, "advances": found["advances"]}
        fields |= {rule: True for rule in _ISSUE_RULES if found[rule]}
        return json.dumps({"micro_ops": found["micro_ops"], **_stated(fields)})

    def name(self, key: str, opcode: str) -> str | None:
        if key and key not in self.names:
            name = next(
                n for n in chain([opcode], (f"{opcode}.{k}" for k in count(2))) if n not in self.table
            )
            self.names[key], self.table[name] = name, json.loads(key)
        return self.names.get(key)


def _opcodes(model: Json, ask: Ask, classes: _ClassNames) -> list[Json]:
    registers = [f"${each['name'].lower()}" for each in model["registers"]["registers"]]
    keys = [classes.key(number) for number in range(len(model["classes"]))]
    described = []
    for number, opcode in enumerate(model["opcodes"]):
        if opcode["generic"]:
            continue
        name, operands = opcode["name"], opcode["operands"]
        default = keys[opcode["class"]]
        variants: list[tuple[Json, str]] = []
        if model["classes"][opcode["class"]] == "variant":
            default, variants = learn_variants(number, opcode, model["registers"], ask, keys)
        fields = {
            "timing": classes.name(default, name),
            "variants": [{"when": when, "timing": classes.name(key, name)} for when, key in variants],
            "flags": opcode["flags"],
            "results": opcode["results"] or None,
            "condition": _first(operands, lambda each: each["predicate"]),
            "optional_result": _first(operands, lambda each: each["optional"]),
            "tied": [[each["tied"], index] for index, each in enumerate(operands) if each["tied"] >= 0],
            "reads": [registers[each] for each in opcode["reads"]],
            "writes": [registers[each] for each in opcode["writes"]],
        }
        described.append((name, _stated(fields)))
    return _grouped(described)


def _first(operands: list[Json], test: Callable[[Json], bool]) -> int | None:
    return next((index for index, operand in enumerate(operands) if test(operand)), None)


def _stated(fields: Json) -> Json:
    return {key: value for key, value in fields.items() if value not in (None, [])}


def _grouped(described: Iterable[tuple[str, Json]]) -> list[Json]:
    groups = defaultdict(list)
    for name, fields in described:
        groups[json.dumps(fields)].append(name)
    return [{"names": " ".join(names), **json.loads(fields)} for fields, names in groups.items()]


def _pressure(registers: Json) -> Json:
    """A limit is what can be allocated, and a class counts only in sets that hold all its registers."""
    by_number = sorted(registers["classes"].items(), key=lambda item: item[1]["number"])
    members = {
        name: [frozenset(registers["registers"][each]["units"]) for each in found["allocatable"]]
        for name, found in by_number
    }
    units = {name: frozenset[int]().union(*each) for name, each in members.items() if any(each)}
    weight = {name: max(map(len, members[name])) for name in units}
    sets = {units[name]: bank for name, bank in _BANKS.items() if name in units}
    for name in sorted(units, key=lambda name: name == "HPR"):  # `spr` is the better-known name of its set
        if "_with_" not in name and weight[name] <= 2:
            sets.setdefault(units[name], name.lower())
    limits = {
        set_name: max(weight[name] * _disjoint(members[name]) for name in units if units[name] == held)
        for held, set_name in sets.items()
    }
    classes = (
        (name.lower(), {"weight": weight[name], "sets": " ".join(n for s, n in sets.items() if held <= s)})
        for name, held in units.items()
    )
    return {"limits": limits, "classes": _grouped(classes)}


def _disjoint(members: list[frozenset[int]]) -> int:
    """How many of these registers can hold values at once."""
    taken: set[int] = set()
    fitting = 0
    for units in sorted(members, key=sorted):
        if taken.isdisjoint(units):
            taken |= units
            fitting += 1
    return fitting


def _llvm_pressure(registers: Json) -> Json:
    classes = (
        (name.lower(), {"weight": found["weight"], "sets": " ".join(found["sets"])})
        for name, found in registers["classes"].items()
        if found["allocatable"] and found["weight"] and "_with_" not in name
    )
    groups = _grouped(classes)
    used = {name for group in groups for name in group["sets"].split()}
    return {"limits": {name: n for name, n in registers["limits"].items() if name in used}, "classes": groups}


def _format(table: Mapping[str, Any]) -> str:
    """JSON with one class or group of opcodes on a line, so that it can be edited and compared."""

    def compact(value: Any) -> str:
        return json.dumps(value, separators=(",", ":"))

    def entry(key: str, value: Any) -> str:
        if key == "classes":
            return "{\n" + ",\n".join(f"{compact(k)}:{compact(v)}" for k, v in value.items()) + "\n}"
        return "[\n" + ",\n".join(map(compact, value)) + "\n]" if key == "opcodes" else compact(value)

    return "{\n" + ",\n".join(f'"{key}": {entry(key, value)}' for key, value in table.items()) + "\n}\n"
