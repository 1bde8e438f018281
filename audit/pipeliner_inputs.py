"""Loops that probe a pipeliner: recurrences through registers, chains of PHIs, memory and flags."""

from collections.abc import Sequence
from random import Random

from shadowfill.auditors.auditor import Setup
from shadowfill.targets.cpu.catalog import load_table

_CPUS = ("neoverse-n1", "a64fx", "cortex-m7")
_OPERATIONS = {"i32": ("add", "sub", "mul", "xor", "select"), "float": ("fadd", "fsub", "fmul", "fmul")}


def generate(rng: Random, names: Sequence[str], setup: Setup) -> str:
    table = load_table(setup.mcpu or rng.choice(_CPUS), setup.target)
    index = "i64" if table.family == "aarch64" else "i32"
    functions = [_Loop(rng, index).function(name) for name in names]
    attributes = f'attributes #0 = {{ nounwind "target-cpu"="{table.name}" }}\n'
    return "\n".join([f'target triple = "{table.triple}"\n', *functions, attributes])


class _Loop:
    """Every value has one type, so that no integer is read as a NaN, whose payload could vary."""

    def __init__(self, rng: Random, index: str):
        self.rng, self.index = rng, index
        self.type = rng.choice(list(_OPERATIONS))
        self.lines: list[str] = []
        self.values: list[str] = []

    def function(self, name: str) -> str:
        rng, index = self.rng, self.index
        phis = [f"%r{number}" for number in range(rng.randint(1, 4))]
        self.values += phis
        for _ in range(rng.randint(1, 3)):
            self._load()
        for _ in range(rng.randint(2, 12)):
            rng.choices([self._compute, self._load, self._store], [8, 1, 1])[0]()
        self._store()
        computed = self.values[len(phis) :]
        feeds = [
            phis[n - 1] if n and rng.random() < 0.4 else rng.choice(computed[-4:]) for n in range(len(phis))
        ]
        start = "{}" if self.type == "i32" else "{}.0"
        body = [
            f"%i = phi {index} [ 0, %entry ], [ %next, %loop ]",
            *(
                f"{phi} = phi {self.type} [ {start.format(number)}, %entry ], [ {feed}, %loop ]"
                for number, (phi, feed) in enumerate(zip(phis, feeds, strict=True), 1)
            ),
            *self.lines,
            f"%next = add nuw nsw {index} %i, 1",
            f"%done = icmp eq {index} %next, %n",
            "br i1 %done, label %exit, label %loop",
        ]
        alias = rng.choice(["noalias ", "noalias ", ""])
        return "\n".join(
            [
                f"define {self.type} @{name}({index} %n, ptr {alias}%out, ptr {alias}%in) #0 {{",
                "entry:",
                f"  %any = icmp sgt {index} %n, 0",
                "  br i1 %any, label %loop, label %exit",
                "loop:",
                *(f"  {line}" for line in body),
                "exit:",
                f"  %result = phi {self.type} [ {start.format(0)}, %entry ], "
                f"[ {rng.choice(self.values)}, %loop ]",
                f"  ret {self.type} %result",
                "}\n",
            ]
        )

    def _emit(self, text: str) -> str:
        self.lines.append(f"%v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}"

    def _address(self, base: str) -> str:
        place = self._emit(
            f"{self.rng.choice(['add'] * 5 + ['sub'])} {self.index} {self.rng.randint(0, 4)}, %i"
        )
        return self._emit(f"getelementptr {self.type}, ptr {base}, {self.index} {place}")

    def _load(self) -> None:
        address = self._address(self.rng.choice(["%in", "%in", "%out"]))
        self.values.append(self._emit(f"load {self.type}, ptr {address}"))

    def _store(self) -> None:
        address = self._address("%out")
        self.lines.append(f"store {self.type} {self.values[-1]}, ptr {address}")

    def _compute(self) -> None:
        operation = self.rng.choice(_OPERATIONS[self.type])
        left = self.rng.choice(self.values[-2:])
        right = self.rng.choice([value for value in self.values if value != left])
        if operation == "select":
            test = self._emit(f"icmp slt i32 {left}, {right}")
            self.values.append(
                self._emit(f"select i1 {test}, i32 {self.rng.choice(self.values)}, i32 {left}")
            )
        else:
            self.values.append(self._emit(f"{operation} {self.type} {left}, {right}"))
