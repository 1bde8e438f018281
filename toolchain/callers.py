"""Writes, in LLVM IR, a call of a function of any signature. llc then passes the arguments by the ABI."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from shadowfill.ir.mir.code import MirFunction
from shadowfill.ir.mir.module import function_attributes
from shadowfill.ir.mir.syntax import split_outside_brackets

MOST_INTEGERS = 64  # as in qemu_driver.c
_GLOBAL_WORDS = 4096
_NAME = r'@("[^"]*"|[-\w$.]+)'
_HEADER = re.compile(rf"^\s*(define|declare)\b([^@\n]*){_NAME}(\(.*)", re.M)
_NAMED_TYPE = re.compile(r'^\s*(%(?:"[^"]*"|[-\w$.]+)) = type (.*?)\s*(?:;.*)?$', re.M)
_EXTERNAL = re.compile(rf"^\s*{_NAME} = (?:external|extern_weak) (?!.*thread_local)", re.M)
_OF_THE_ABI = re.compile(r"signext|zeroext|inreg|(byval|sret|alignstack)\(.*|swift\w+|\w+cc|\w+_pcs")
_FLOATS = ("half", "bfloat", "float", "double", "fp128")
_REGISTER = re.compile(r"\$([wxrhsdq])(\d+)")
_REGISTER_TYPES = {
    "w": "i32",
    "x": "i64",
    "r": "i32",
    "h": "half",
    "s": "float",
    "d": "double",
    "q": "<2 x i64>",
}


@dataclass(frozen=True)
class Prototype:
    """The `result` and each parameter are a type and its attributes. `convention` may be empty."""

    name: str
    result: tuple[str, str]
    parameters: tuple[tuple[str, str], ...]
    convention: str = ""
    is_variadic: bool = False


@dataclass(frozen=True)
class Caller:
    """`ir` defines `shadowfill_call`, which takes this many of the driver's `pointers` and `integers`."""

    ir: str
    pointers: int
    integers: int


def _words(text: str) -> list[str]:
    """Split at spaces outside brackets."""
    words, depth = [""], 0
    for piece in re.findall(r'"[^"]*"|\s+|[^\s"]', text):
        depth += (piece in "(<[{") - (piece in ")>]}")
        if depth or not piece.isspace():
            words[-1] += piece
        else:
            words.append("")
    return [word for word in words if word]


def _of_the_abi(words: list[str]) -> list[str]:
    return [word for word in words if _OF_THE_ABI.fullmatch(word)]


def _prototypes(ir: str, keyword: str) -> Iterator[Prototype]:
    for found, before, name, rest in _HEADER.findall(ir):
        if found != keyword or not (listed := _words(rest)):
            continue
        *leading, result = _words(before) or ["void"]
        convention = [word for word in _of_the_abi(leading) if word.endswith(("cc", "_pcs"))]
        extension = " ".join(word for word in _of_the_abi(leading) if word not in convention)
        each = [_words(one) for one in split_outside_brackets(listed[0][1 : listed[0].rindex(")")], ",")]
        parameters = ((words[0], " ".join(_of_the_abi(words[1:]))) for words in each if words[0] != "...")
        yield Prototype(
            name.strip('"'), (result, extension), (*parameters,), "".join(convention), ["..."] in each
        )


def prototype_in(ir: str, function: str) -> Prototype | None:
    return next((each for each in _prototypes(ir, "define") if each.name == function), None)


def prototype_by_registers(function: MirFunction) -> Prototype:
    """For MIR without IR: from the registers that are live on entry and at a return."""
    live = {
        (m[1], int(m[2])): m[0] for name in function.blocks[0].live_ins if (m := _REGISTER.fullmatch(name))
    }
    addresses = _address_sources(function)
    is_arm = any(each.opcode.startswith(("t", "BX_RET")) for each in function.instructions())
    parameters = []
    for files, filler in (("wxr", "r" if is_arm else "x"), ("hsdq", "s")):
        used = {number: file for file, number in live if file in files}
        for number in range(max(used, default=-1) + 1):
            file = used.get(number, filler)
            parameters.append(("ptr" if live.get((file, number)) in addresses else _REGISTER_TYPES[file], ""))
    returned = (use.text for each in function.instructions() if "RET" in each.opcode for use in each.uses)
    results = [_REGISTER_TYPES[m[1]] for name in dict.fromkeys(returned) if (m := _REGISTER.fullmatch(name))]
    result = "{" + ", ".join(results) + "}" if results else "void"
    return Prototype(function.name, (result, ""), (*parameters,), "arm_aapcs_vfpcc" * is_arm)


def _address_sources(function: MirFunction) -> set[str]:
    """The base of each access, and all from which that comes by way of first operands."""
    pending, found = [], set()
    for each in function.instructions():
        if access := re.match(r"t?2?V?(LD|ST)(P|RD\b|NP)?", each.opcode):
            data = 0 if access[1] == "LD" else 2 if access[2] else 1
            pending += [use.text for use in each.uses[data : data + 1]]
    while pending:
        if (register := pending.pop()) not in found:
            found.add(register)
            if (writer := function.definitions.get(register)) and "LD" not in writer.opcode:
                pending += [use.text for use in writer.uses[: None if writer.opcode == "PHI" else 1]]
    return found


@dataclass
class _Arguments:
    named_types: Mapping[str, str]
    lines: list[str] = field(default_factory=list)
    pointers: int = 0
    integers: int = 0

    def add(self, statement: str) -> str:
        self.lines.append(f"%v{len(self.lines)} = {statement}")
        return f"%v{len(self.lines) - 1}"

    def of(self, kind: str) -> str:
        """Each pointer gets a buffer of its own, and each integer one of the driver's."""
        layout = self.named_types.get(kind, kind)
        if array := re.fullmatch(r"\[(\d+) x (.*)\]", layout):
            return self._aggregate(kind, [array[2]] * int(array[1]))
        if fields := re.fullmatch(r"<?\{(.*)\}>?", layout):
            return self._aggregate(kind, split_outside_brackets(fields[1], ","))
        if kind in _FLOATS:
            three, four = (self.add(f"sitofp i32 {number} to {kind}") for number in (3, 4))
            return self.add(f"fdiv {kind} {three}, {four}")
        if re.fullmatch(r"i\d+", kind):
            self.integers += 1
            return self.add(
                f"ptrtoint ptr {self._entry('%integers', (self.integers - 1) % MOST_INTEGERS)} to {kind}"
            )
        self.pointers += 1
        buffer = self._entry("%pointers", self.pointers - 1)
        return buffer if kind == "ptr" else self.add(f"load {kind}, ptr {buffer}")

    def _entry(self, table: str, index: int) -> str:
        return self.add(f"load ptr, ptr {self.add(f'getelementptr ptr, ptr {table}, i32 {index}')}")

    def _aggregate(self, kind: str, members: list[str]) -> str:
        value = "zeroinitializer"
        for index, member in enumerate(members):
            value = self.add(f"insertvalue {kind} {value}, {member} {self.of(member)}, {index}")
        return value


def _header(prototype: Prototype) -> str:
    result, extension = prototype.result
    parameters = [*map(" ".join, prototype.parameters), *["..."] * prototype.is_variadic]
    return f'{prototype.convention} {extension} {result} @"{prototype.name}"({", ".join(parameters)})'


def _stand_in(prototype: Prototype) -> str:
    result = prototype.result[0]
    return f"define {_header(prototype)} #0 {{ ret {result} {'zeroinitializer' * (result != 'void')} }}"


def caller_of(prototype: Prototype, ir: str) -> Caller:
    """With stand-ins for the variables and functions that the module only declares."""
    types = dict(_NAMED_TYPE.findall(ir))
    arguments, (result, extension) = _Arguments(types), prototype.result
    listed = ", ".join(f"{kind} {more} {arguments.of(kind)}" for kind, more in prototype.parameters)
    kinds = ", ".join([*(kind for kind, _ in prototype.parameters), *["..."] * prototype.is_variadic])
    call = f'call {prototype.convention} {extension} {result} ({kinds}) @"{prototype.name}"({listed})'
    last = call if result == "void" else f"store {result} {arguments.add(call)}, ptr %result"
    stated = function_attributes(ir).get(prototype.name, {})
    kept = (f'"{key}"="{stated[key]}"' for key in ("target-cpu", "target-features") if key in stated)
    lines = [
        *(f"{name} = type {layout}" for name, layout in types.items()),
        *(
            f"@{name} = global [{_GLOBAL_WORDS} x i32] zeroinitializer, align 64"
            for name in _EXTERNAL.findall(ir)
        ),
        *(_stand_in(each) for each in _prototypes(ir, "declare") if not each.name.startswith("llvm.")),
        f"declare {_header(prototype)}",
        "define void @shadowfill_call(ptr %pointers, ptr %integers, ptr %result) #0 {",
        *arguments.lines,
        f"{last}\nret void\n}}\nattributes #0 = {{ nounwind {' '.join(kept)} }}",
    ]
    return Caller("\n".join(lines), arguments.pointers, min(arguments.integers, MOST_INTEGERS))
