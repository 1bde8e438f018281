"""Generates multiplies and adds that share products, under all flags, types and denormal modes."""

from collections.abc import Sequence
from random import Random

from shadowfill.auditors.auditor import Setup

_CHIPS = ("gfx900", "gfx90a", "gfx942", "gfx950", "gfx1030")
_TYPES = ("s32", "s32", "s32", "s32", "s16", "s64", "<2 x s16>", "<2 x s32>")


def generate(rng: Random, names: Sequence[str], setup: Setup) -> str:
    header = f"# llc -mtriple=amdgcn -mcpu={setup.mcpu or rng.choice(_CHIPS)}\n"
    return header + "".join(_function(rng, name) for name in names)


def _function(rng: Random, name: str) -> str:
    lines = ["---", f"name: {name}"]
    if flushed := _flushed(rng):
        lines += ["machineFunctionInfo:", "  mode:", *(f"    {each}-denormals: false" for each in flushed)]
    body = _body(rng, rng.choice(_TYPES))
    return "\n".join([*lines, "body: |", "  bb.0:", *(f"    {line}" for line in body), "...", ""])


def _flushed(rng: Random) -> list[str]:
    ways = rng.choice(((), (), (), ("input", "output"), ("input", "output"), ("input",), ("output",)))
    widths = rng.choice((("fp32",), ("fp32", "fp64-fp16")))
    return [f"{width}-{way}" for width in widths for way in ways]


def _body(rng: Random, type_: str) -> list[str]:
    lines: list[str] = []
    read: set[str] = set()
    share_of_contract = rng.choice((1, 1, 0.8, 0.5, 0))

    def emit(opcode: str, *sources: str, result: str = type_) -> str:
        flag = "contract " * (opcode in ("G_FMUL", "G_FADD", "G_FSUB") and rng.random() < share_of_contract)
        lines.append(f"%{len(lines)}:_({result}) = {flag}{opcode} {', '.join(sources)}")
        read.update(sources)
        return f"%{len(lines) - 1}"

    def register(index: int) -> str:
        return f"$vgpr{2 * index}" + f"_vgpr{2 * index + 1}" * (type_ in ("s64", "<2 x s32>"))

    def argument(index: int) -> str:
        if type_ == "s16":
            return emit("G_TRUNC", emit("COPY", register(index), result="s32"))
        return emit("COPY", register(index))

    inputs = [argument(index) for index in range(rng.randint(3, 5))]
    products = [emit("G_FMUL", *rng.sample(inputs, 2)) for _ in range(rng.randint(1, 4))]
    sums: list[str] = []
    for _ in range(rng.randint(1, 4)):
        first = rng.choice(products)
        second = rng.choice(
            [each for each in rng.choice((products, inputs, sums)) if each != first] or inputs
        )
        terms = [emit("G_FNEG", first) if rng.random() < 0.15 else first, second]
        sums.append(emit(rng.choice(("G_FADD", "G_FADD", "G_FSUB")), *rng.sample(terms, 2)))
    results = [each for each in sums if each not in read] + [each for each in products if rng.random() < 0.15]
    wide = [emit("G_ANYEXT", each, result="s32") if type_ == "s16" else each for each in results]
    return lines + [f"{register(index)} = COPY {each}" for index, each in enumerate(wide)]
