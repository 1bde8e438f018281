"""Reads AMDGPU assembly as users bring it, and runs LLVM's assembler on it."""

import re
import struct
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from shadowfill.ir.amdgpu.lines import MAX_CHARACTERS
from shadowfill.ir.amdgpu.reader import TARGET, NeedsExpanding, read_program
from shadowfill.ir.amdgpu.words import Decoder, Words
from shadowfill.ir.errors import InputError
from shadowfill.ir.program import Program
from shadowfill.targets.amdgpu.chip import CHIPS
from shadowfill.targets.amdgpu.sizes import size_of
from shadowfill.toolchain.programs import ToolError, find, run

_TRIPLE = "amdgcn-amd-amdhsa"
_EXPANSION_SECONDS = 10
# A few nested repetitions can ask for any amount of memory and output. The units are KiB and 512 bytes.
_LIMITS = f"ulimit -c 0; ulimit -v {2**20}; ulimit -f {MAX_CHARACTERS // 512}"
_LIMITED = ("sh", "-c", f'{_LIMITS}; LLVM_DISABLE_SYMBOLIZATION=1 exec "$@"', "sh")
_CONSTANT = re.compile(r"\s*(?:\.set\s+([\w.$]+),|([\w.$]+) =) -?\d+\s*")
# Two instructions that part the disassembler's answers: no single answer can be taken for them.
_PARTING, _PARTING_BYTES = "\ts_sethalt 1\n\ts_sethalt 2\n", "1 0 0x8d 0xbf 2 0 0x8d 0xbf"
_ERROR = re.compile(r"^(.*?):(\d+):\d+: error: (.*)", re.M)


def read_assembly(text: str, path: str, mcpu: str | None = None) -> Program:
    """LLVM is needed only for words, and for macros; the program's lines are then those of the expansion."""
    try:
        return read_program(text, path, mcpu, size_of, _decoder_for)
    except NeedsExpanding as need:
        expanded = _expanded(text, path, mcpu, need)
    program = read_program(expanded, f"{path} (expanded)", mcpu, size_of, _decoder_for)
    return replace(program, is_expanded=True)


def assemble(text: str, cpu: str) -> bytes:
    """The object file. Raises ToolError if the assembler refuses the text."""
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "code.o")
        run([*_llvm_mc(cpu, text), "-filetype=obj", "-o", str(output)], _acceptable(text))
        return output.read_bytes()


def printed_forms(statements: Sequence[str], cpu: str) -> list[str | None]:
    """Each instruction as the assembler prints it, or None if it is refused."""
    source = "".join(f"{statement}\n" for statement in statements)
    output, errors = _run_past_errors(_llvm_mc(cpu), source)
    refused = {int(error[2]) - 1 for error in _ERROR.finditer(errors)}
    printed = iter(re.findall(r"^\t([a-z].*)", output, re.M))
    return [None if index in refused else next(printed).strip() for index in range(len(statements))]


def disassemble(encodings: Sequence[bytes], cpu: str) -> list[str]:
    """The text of those encodings, all of one size, that are one valid instruction each."""
    source = "".join(f"[{' '.join(map(hex, encoding))}]\n" for encoding in encodings)
    output, _ = _run_past_errors([*_llvm_mc(cpu), "-disassemble", "-show-encoding"], source)
    lines = re.findall(r"\t(.*?)\s*; encoding: \[(.*)\]", output)
    return [line for line, code in lines if code.count(",") + 1 == len(encodings[0])]


def decoded(encodings: Sequence[Words], cpu: str) -> Mapping[Words, str]:
    """The text of those encodings that are one instruction each."""
    find("llvm-mc")
    decoder = _decoder_for(cpu)
    return decoder(encodings) if decoder else {}


def encoded(statements: Sequence[str], cpu: str) -> list[Words | None]:
    """The words of each instruction, or None if it is refused. Symbols are not filled in."""
    source = "".join(f"{statement}\n" for statement in statements)
    output, errors = _run_past_errors([*_llvm_mc(cpu), "-show-encoding"], source)
    refused = {int(error[2]) - 1 for error in _ERROR.finditer(errors)}
    listed = re.findall(r"; encoding: \[(.*)\]", output)
    data = (bytes.fromhex("".join(re.findall("0x(..)", one))) for one in listed)
    found = (tuple(word for (word,) in struct.iter_unpack("<I", one[: len(one) & ~3])) for one in data)
    return [None if index in refused else next(found) for index in range(len(statements))]


@cache
def _decoder_for(cpu: str) -> Decoder | None:
    """It remembers its answers, since each rewrite of a file is read again."""
    try:
        command = [*_llvm_mc(cpu), "-disassemble"]
    except InputError:
        return None
    known: dict[Words, str | None] = {}

    def decoder(encodings: Sequence[Words]) -> dict[Words, str]:
        if new := [words for words in encodings if words not in known]:
            data = (struct.pack(f"<{len(words)}I", *words) for words in new)
            source = "".join(f"[{' '.join(map(hex, one))}] [{_PARTING_BYTES}]\n" for one in data)
            output, errors = _run_past_errors(command, source)
            refused = {int(number) for number in re.findall(r"^<stdin>:(\d+):", errors, re.M)}
            parts = output.replace("\t.text\n", "").split(_PARTING)[:-1]
            for number, (words, part) in enumerate(zip(new, parts, strict=True), 1):
                is_one = number not in refused and part.count("\n") == 1 and "/*" not in part
                known[words] = part.strip() if is_one else None
        return {words: text for words in encodings if (text := known[words])}

    return decoder if cpu in CHIPS else None


def _run_past_errors(command: Sequence[str], source: str) -> tuple[str, str]:
    """llvm-mc skips what it refuses, prints the rest, and ends with status 1."""
    done = run(["sh", "-c", '"$@"; test $? -le 1', "sh", *command], source, seconds=600)
    return done.stdout, done.stderr


def _llvm_mc(cpu: str, text: str = "") -> list[str]:
    target = TARGET.search(text)
    features = [feature[-1] + feature[:-1] for feature in target[2].split(":") if feature] if target else []
    return [find("llvm-mc"), f"-triple={_TRIPLE}", f"-mcpu={cpu}", f"-mattr={','.join(features)}"]


def _acceptable(text: str) -> str:
    """LLVM 22 takes no byte-order mark, nor the target as later releases spell it."""
    spelling = r'(\.amdgcn_target\s+")amdgpu[\w.]{1,9}-amd-amdhsa-\w{0,9}-'
    return re.sub(spelling, rf"\1{_TRIPLE}--", text.removeprefix("\ufeff"))


def _expanded(text: str, path: str, mcpu: str | None, need: NeedsExpanding) -> str:
    def refusal(cause: str, hint: str) -> InputError:
        return InputError(f"{need.cause}, {cause}", path=path, line=need.line, hint=hint)

    target = TARGET.search(text)
    cpu = target[1] if target else mcpu
    if cpu is None:
        raise refusal("but the file names no chip", "name it with --mcpu")
    try:
        command = [*_llvm_mc(cpu, text), "-preserve-comments", f"-I={Path(path).parent}"]
    except InputError as missing:
        raise refusal("which is not on PATH", missing.hint) from None
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "expanded.s")
        try:
            run([*_LIMITED, *command, "-o", str(output)], _acceptable(text), _EXPANSION_SECONDS)
        except ToolError as error:
            if error.status == 1:
                raise _complaint(error.stderr, path, need.line) from None
            limits = f"{MAX_CHARACTERS // 10**6} MB of text, 1 GB of memory or {_EXPANSION_SECONDS} s"
            raise refusal(f"which crashed or went past a limit: {limits}", "") from None
        expanded = _with_counters_last(output.read_text(encoding="utf-8", errors="replace"))
    return expanded.replace("\n", "\r\n") if "\r\n" in text else expanded


def _with_counters_last(expanded: str) -> str:
    """The code now holds their values, so symbols that are set again and again need not fence it."""
    lines, seen, latest = [], set(), {}
    for line in expanded.splitlines(keepends=True):
        name = (match := _CONSTANT.fullmatch(line)) and (match[1] or match[2])
        if name and name in seen:
            latest[name] = line
        elif not line.startswith("\t.no_dead_strip"):  # llvm-mc adds these, and takes them only for Mach-O
            lines.append(line)
        seen.add(name)
    return "".join([*lines, *latest.values()])


def _complaint(stderr: str, path: str, line: int | None) -> InputError:
    """A fault inside a macro is placed on the line of the file that uses the macro."""
    error = _ERROR.search(stderr)
    place = re.search(r"^(?:Included from )?<stdin>:(\d+):", stderr, re.M)
    cause = error[3] if error else stderr.strip().partition("\n")[0]
    return InputError(
        f"llvm-mc refuses this: {cause[:200]}", path=path, line=int(place[1]) if place else line
    )
