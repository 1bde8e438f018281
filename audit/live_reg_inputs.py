"""Generates webs of small vectors that cross branches and loops."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from random import Random

from shadowfill.auditors.auditor import Setup

_LANES = (4, 4, 4, 4, 8, 8, 16, 2, 3, 5, 6, 7)
_POINTER = "ptr addrspace(1)"


def generate(rng: Random, names: Sequence[str], setup: Setup) -> str:
    functions = "\n".join(_Function(rng, rng.choice(_LANES)).text(name) for name in names)
    cpu = setup.mcpu or rng.choice(("gfx90a", "gfx942", "gfx950", "gfx1100"))
    return f'target triple = "amdgcn-amd-amdhsa"\n\n{functions}\nattributes #0 = {{ "target-cpu"="{cpu}" }}\n'


@dataclass
class _Function:
    """`live` is always a list of the vectors that dominate the point of writing."""

    rng: Random
    lanes: int
    lines: list[str] = field(default_factory=list)
    unread: set[str] = field(default_factory=set)
    block: str = "entry"
    index: str = "1"
    count: int = 0

    @property
    def type(self) -> str:
        return f"<{self.lanes} x i8>"

    def text(self, name: str) -> str:
        live = [self._load() for _ in range(self.rng.randint(1, 2))]
        self._statements(live)
        for _ in range(self.rng.randint(1, 2)):
            self._region(live, depth=0)
        self._use_up(live)
        header = f"define void @{name}({_POINTER} %in, {_POINTER} %out, i32 inreg %n, i8 %byte) #0 {{"
        return "\n".join([header, "entry:", *self.lines, "  ret void", "}", ""])

    def _fresh(self, stem: str) -> str:
        self.count += 1
        return f"{stem}{self.count}"

    def _emit(self, expression: str, stem: str = "%t") -> str:
        name = self._fresh(stem)
        self.lines.append(f"  {name} = {expression}")
        return name

    def _vector(self, expression: str) -> str:
        name = self._emit(expression, "%v")
        self.unread.add(name)
        return name

    def _pick(self, live: list[str]) -> str:
        name = self.rng.choice([each for each in live if each in self.unread] or live)
        self.unread.discard(name)
        return name

    def _load(self) -> str:
        return self._vector(f"load {self.type}, {self._address('%in')}, align 16")

    def _address(self, base: str) -> str:
        """One of its own, which moves with the innermost loop, so that llc keeps each access as it is."""
        stride = f"[{self.count + 1} x [256 x i8]]"
        return f"{_POINTER} " + self._emit(f"getelementptr {stride}, {_POINTER} {base}, i32 {self.index}")

    def _statements(self, live: list[str]) -> None:
        for _ in range(self.rng.randint(0, 2)):
            if self.rng.random() < 0.3:
                self._use(self._pick(live))
            else:
                live.append(self._make(live))

    def _make(self, live: list[str]) -> str:
        rng, kind = self.rng, self.rng.randrange(7)
        if kind == 0:
            return self._load()
        first = f"{self.type} {self._pick(live)}"
        if kind == 1:
            return self._vector(f"insertelement {first}, i8 %byte, i32 {rng.randrange(self.lanes)}")
        second = self._pick(live)
        if kind == 2:
            mask = ", ".join(f"i32 {rng.randrange(2 * self.lanes)}" for _ in range(self.lanes))
            return self._vector(f"shufflevector {first}, {self.type} {second}, <{self.lanes} x i32> <{mask}>")
        if first.endswith(second):
            second = self._load()
            self.unread.discard(second)
        if kind == 3:
            return self._vector(
                f"call {self.type} @llvm.uadd.sat.v{self.lanes}i8({first}, {self.type} {second})"
            )
        return self._vector(f"{rng.choice(('add', 'sub', 'mul', 'xor', 'and'))} {first}, {second}")

    def _use(self, name: str) -> None:
        type_, kind = self.type, self.rng.randrange(6)
        if kind == 0:
            type_ = "i8"
            name = self._emit(f"extractelement {self.type} {name}, i32 {self.rng.randrange(self.lanes)}")
        elif kind == 1:
            type_ = f"<{self.lanes} x i32>"
            name = self._emit(f"zext {self.type} {name} to {type_}")
        elif kind == 2 and self.lanes == 4:
            type_, word = "i32", self._emit(f"bitcast {self.type} {name} to i32")
            name = self._emit(f"call i32 @llvm.amdgcn.udot4(i32 {word}, i32 {word}, i32 %n, i1 false)")
        self.lines.append(f"  store {type_} {name}, {self._address('%out')}, align 16")

    def _use_up(self, live: list[str]) -> None:
        for name in live:
            if name in self.unread:
                self.unread.discard(name)
                self._use(name)

    def _start(self, label: str) -> None:
        self.lines.append(f"{label}:")
        self.block = label

    def _region(self, live: list[str], depth: int) -> None:
        (self._loop if self.rng.random() < 0.5 else self._branch)(live, depth)
        self._statements(live)

    def _body(self, live: list[str], outer: int, depth: int) -> str:
        """Code that ends in one vector for a PHI; the first `outer` of `live` may be read later."""
        live.append(self._make(live))
        self._statements(live)
        if depth == 0 and self.rng.random() < 0.25:
            self._region(live, depth + 1)
        self.unread.discard(live[-1])
        self._use_up(live[outer:])
        return live[-1]

    def _incoming(self, live: list[str]) -> str:
        if self.rng.random() < 0.75:
            return self._pick(live)
        return self.rng.choice(("zeroinitializer", "zeroinitializer", "splat (i8 1)"))

    def _branch(self, live: list[str], depth: int) -> None:
        then, join, before = self._fresh("then"), self._fresh("join"), self.block
        condition = self._emit(f"icmp ugt i32 %n, {self.count}")
        self.lines.append(f"  br i1 {condition}, label %{then}, label %{join}")
        self._start(then)
        result, last = self._body(list(live), len(live), depth), self.block
        self.lines.append(f"  br label %{join}")
        self._start(join)
        live.append(
            self._vector(f"phi {self.type} [ {result}, %{last} ], [ {self._incoming(live)}, %{before} ]")
        )

    def _loop(self, live: list[str], depth: int) -> None:
        head, leave, before = self._fresh("loop"), self._fresh("exit"), self.block
        carried, index, first = self._fresh("%v"), self._fresh("%i"), self._incoming(live)
        self.lines.append(f"  br label %{head}")
        self._start(head)
        top = len(self.lines)
        self.unread.add(carried)
        outer_index, self.index = self.index, index
        result = self._body([*live, carried], len(live), depth)
        self.index = outer_index
        step = self._emit(f"add i32 {index}, 1")
        self.lines[top:top] = [
            f"  {carried} = phi {self.type} [ {first}, %{before} ], [ {result}, %{self.block} ]",
            f"  {index} = phi i32 [ 0, %{before} ], [ {step}, %{self.block} ]",
        ]
        again = self._emit(f"icmp ult i32 {step}, %n")
        self.lines.append(f"  br i1 {again}, label %{head}, label %{leave}")
        self._start(leave)
        live.append(result)
        self.unread.add(result)
