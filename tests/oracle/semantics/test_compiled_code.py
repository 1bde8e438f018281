"""Expressions as llc compiles them, run by our semantics, against LLVM's constant folder."""

import random
import re

import pytest

from shadowfill.ir.amdgpu.syntax import parse_instruction
from shadowfill.oracle.semantics.amdgpu import results
from shadowfill.oracle.semantics.definitions import exact
from shadowfill.oracle.semantics.floats import FORMATS
from shadowfill.oracle.semantics.mode import entry_mode
from shadowfill.oracle.semantics.replay import WaveRun
from shadowfill.oracle.semantics.samples import edge_values
from shadowfill.oracle.semantics.terms import concat, cone, constant, symbol
from shadowfill.targets.amdgpu.machine import load_machine
from shadowfill.toolchain import programs

BITS = {
    "i16": 16,
    "i32": 32,
    "i64": 64,
    "half": 16,
    "float": 32,
    "double": 64,
    "<2 x i16>": 32,
    "<2 x half>": 32,
}
FORMAT_OF = {"half": FORMATS[16], "float": FORMATS[32], "double": FORMATS[64]}
TRIALS = 12
ARGUMENTS = {"v": range(6), "s": (0, 1, 2, 3, 16, 17)}


def call(name, count=2, more=""):
    return f"call T @llvm.{name}({', '.join(f'T %{x}' for x in 'abc'[:count])}{more})"


def wide(op, extension):
    return f"%x = {extension} T %a to i64; %y = {extension} T %b to i64; %p = mul i64 %x, %y; {op}"


def chosen(condition):
    return f"%x = {condition}; select i1 %x, T %c, T %a"


def cases():
    """The type of the operands, that of the result, and statements of which the last gives it."""
    for kind in ("i16", "i32", "i64", "<2 x i16>"):
        mask = {"<2 x i16>": "splat (i16 15)"}.get(kind, BITS[kind] - 1)
        bodies = [f"{op} T %a, %b" for op in ("add", "sub", "mul")]
        bodies += [f"%x = and T %b, {mask}; {op} T %a, %x" for op in ("shl", "lshr", "ashr")]
        bodies += map(call, ("smin", "smax", "umin", "umax", "uadd.sat", "usub.sat", "sadd.sat", "ssub.sat"))
        bodies += [call(name, 1, ", i1 0") for name in ("abs", "ctlz", "cttz")]
        bodies += [call(name, 1) for name in ("ctpop", "bswap", "bitreverse")] + [call("fshr", 3)]
        bodies += ["%x = mul T %a, %b; add T %x, %c", "%x = xor T %a, %b; %y = and T %x, %c; xor T %y, %b"]
        bodies += [f"%x = {call(name)}; call T @llvm.{name}(T %x, T %c)" for name in ("smin", "umax")]
        if kind[0] == "i":
            bodies += [chosen(f"icmp {each} T %a, %b") for each in ("eq", "ne", "slt", "ule", "ugt", "sge")]
        yield from ((kind, kind, body) for body in bodies)
    for extension, shift in (("zext", "lshr"), ("sext", "ashr")):
        yield "i32", "i32", wide("%h = lshr i64 %p, 32; trunc i64 %h to T", extension)
        yield "i32", "i64", wide("%z = zext T %c to i64; add i64 %p, %z", extension)
        yield "i32", "i32", f"%x = shl T %a, 7; {shift} T %x, 20"
        yield "i32", "i32", f"%x = {shift} T %a, 24; %y = {shift} T %b, 16; add T %x, %y"
        yield "i32", "i32", f"%x = {shift} T %a, 8; %y = {shift} T %b, 9; %p = mul T %x, %y; add T %p, %c"
    yield "i32", "i32", call("amdgcn.perm", 3)
    yield "i64", "i64", "%x = shl T %a, 3; add T %x, %b"
    for kind in FORMAT_OF:
        relations = ("oeq", "ogt", "oge", "olt", "ole", "one", "ord", "ueq", "ugt", "ule", "une", "uno")
        bodies = [chosen(f"fcmp {each} T %a, %b") for each in relations]
        bodies += [chosen(f"call i1 @llvm.is.fpclass(T %a, i32 {mask})") for mask in (0x155, 0x2AA, 0x0F3)]
        bodies += map(call, ("minnum", "maxnum", "minimum", "maximum", "copysign"))
        bodies += [call(name, 1) for name in ("floor", "ceil", "trunc", "roundeven")]
        bodies += [f"%x = {call('maxnum')}; call T @llvm.maxnum(T %x, T %c)", call("ldexp", 1, ", i32 -3")]
        yield from ((kind, kind, body) for body in bodies)
        for sign in "su":
            yield kind, "i32", f"call i32 @llvm.fpto{sign}i.sat(T %a)"
            yield "i32", kind, f"{sign}itofp T %a to {kind}"
    yield "i32", "float", "%x = lshr T %a, 16; %y = and T %x, 255; uitofp T %y to float"


def draw(rng, kind):
    if kind in FORMAT_OF:
        form = FORMAT_OF[kind]
        return rng.choice((rng.choice(edge_values(form)), form.encode(rng.uniform(-9, 9)), form.encode(2.5)))
    bits = BITS[kind]
    return (
        rng.choice((rng.getrandbits(bits), rng.getrandbits(bits), rng.randrange(-3, 14), 1 << bits - 1))
        % 2**bits
    )


def function(name, kind, result, body, parameters):
    *statements, last = body.replace("T", kind).split("; ")
    lines = [*statements, f"%r = {last}", f"%bits = bitcast {result} %r to i{BITS[result]}"]
    return (
        f"define i{BITS[result]} @{name}({parameters}) {{\n"
        + "\n".join(lines)
        + f"\nret i{BITS[result]} %bits\n}}\n"
    )


@pytest.fixture(scope="module")
def folded():
    rng, texts, inputs = random.Random(1), [], []
    for index, (kind, result, body) in enumerate(cases()):
        inputs.append([[draw(rng, kind) for _ in "abc"] for _ in range(TRIALS)])
        for trial, values in enumerate(inputs[-1]):
            pairs = zip("abc", values, strict=True)
            given = "".join(f"%{x} = bitcast i{BITS[kind]} {value} to T; " for x, value in pairs)
            texts.append(function(f"f{index}.{trial}", kind, result, given + body, ""))
    output = programs.run([programs.find("opt"), "-S", "-passes=instsimplify"], "".join(texts)).stdout
    numbers = iter(re.findall(r"ret i\d+ (\S+)", output))
    return [[(values, int(next(numbers))) for values in trials] for trials in inputs]


def value_of(assembly, machine, words):
    state = {"mode": entry_mode({}), "exec_lo": constant(-1), "exec_hi": constant(-1)}
    for line in re.findall(r"^\t([vs]_(?!waitcnt|nop|setpc)[^;\n]*)", assembly, re.M):
        effects = machine.decode(parse_instruction(line.strip()))
        state.update(results(effects, lambda name: state.get(name) or symbol(name)))
    return exact(concat(*(state.get(f"v{n}", symbol(f"v{n}")) for n in range(words))))


@pytest.mark.parametrize(("cpu", "file"), [("gfx950", "v"), ("gfx90a", "v"), ("gfx942", "s")])
def test_compiled_expressions_give_what_the_constant_folder_gives(folded, cpu, file):
    machine, place = load_machine(cpu), " inreg" * (file == "s")
    module = "".join(
        function(f"f{index}", kind, result, body, ", ".join(f"{kind}{place} %{x}" for x in "abc"))
        for index, (kind, result, body) in enumerate(cases())
    )
    output = programs.run([programs.find("llc"), "-mtriple=amdgcn-amd-amdhsa", f"-mcpu={cpu}"], module).stdout
    failures = []
    for case, assembly, trials in zip(cases(), output.split("-- Begin function")[1:], folded, strict=True):
        kind, result, _ = case
        term, words = value_of(assembly, machine, (BITS[result] + 31) // 32), (BITS[kind] + 31) // 32
        terms = cone([term])
        for values, expected in trials:
            dwords = [value >> 32 * n & 0xFFFFFFFF for value in values for n in range(words)]
            sample = dict.fromkeys(terms, 0) | {
                symbol(f"{file}{n}"): x for n, x in zip(ARGUMENTS[file], dwords, strict=False)
            }
            found = WaveRun(sample).of(terms)[term]
            both = [x % 2 ** BITS[result] if isinstance(x, int) else x for x in (found, expected)]
            if both[0] != both[1] and not (
                result in FORMAT_OF and isinstance(found, int) and all(map(FORMAT_OF[result].is_nan, both))
            ):
                failures.append((case, [*map(hex, values)], *both))
                break
    assert not failures, "\n".join(map(str, failures))
