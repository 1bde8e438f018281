"""How the RUN lines of a lit test compile it. They are not run: only flags that choose code are taken."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache

from shadowfill.toolchain import programs

_RUN = re.compile(r"^\ufeff?[ \t]*[#;]+[ \t]*RUN:(.*)", re.M)
_COMMAND = re.compile(r"(?:^|[|;&{])\s*(llc|opt)\s([^|;&]*)")
_WITH_VALUE = (
    "mtriple|march|mcpu|mattr|fp-contract|denormal-fp-math(?:-f32)?|float-abi|target-abi|relocation-model"
    "|code-model|frame-pointer|window-sched|tail-predication"
)
_VALUED = re.compile(rf"(?<!\S)--?({_WITH_VALUE})(?:=|\s+)[\"']?([-+\w.,]+)")
_SWITCH = re.compile(
    r"(?<!\S)--?((?:pipeliner|window|aarch64|arm|amdgpu)-[-\w]+|enable-[-\w]+-fp-math)(=(?:-?\d+|true|false))?(?!\S)"
)
# These write files or text beside the code, or replace the pass's output.
_NOT_OF_THE_CODE = re.compile(r"print|dump|file|output|dotcfg|summary|annotate|dbg|debug|show")


@dataclass(frozen=True)
class RunLine:
    """`flags` are without the triple and the CPU. `unknown` are those that the program at hand lacks."""

    triple: str | None = None
    cpu: str | None = None
    flags: tuple[str, ...] = ()
    unknown: tuple[str, ...] = field(default=(), compare=False)

    def __str__(self) -> str:
        named = (
            f"-{flag}={value}" for flag, value in (("mtriple", self.triple), ("mcpu", self.cpu)) if value
        )
        return " ".join((*named, *self.flags))


def contracts(flags: Iterable[str]) -> bool:
    """Whether they let any multiply and add fuse."""
    return any(flag.lstrip("-") in ("fp-contract=fast", "enable-unsafe-fp-math") for flag in flags)


def run_lines(text: str, triples: str) -> list[RunLine]:
    """Those whose triple, if they name one, begins with the pattern `triples`."""
    script = re.sub(r"\\\s*\n", " ", "\n".join(_RUN.findall(text)))
    lines = (line for command in script.splitlines() for line in _commands(command))
    return [line for line in lines if line.triple is None or re.match(triples, line.triple)]


def _commands(pipeline: str) -> Iterator[RunLine]:
    """A command behind `not` is meant to fail, and is left out."""
    for program, arguments in _COMMAND.findall(pipeline)[:1]:
        values = dict(_VALUED.findall(arguments))
        architecture = values.pop("march", None)
        triple, cpu = values.pop("mtriple", architecture), values.pop("mcpu", None)
        switches = (
            f"-{name}{value}"
            for name, value in _SWITCH.findall(arguments)
            if not _NOT_OF_THE_CODE.search(name) and (value or program == "llc")  # to opt, a name is a pass
        )
        yield RunLine(triple, cpu, (*(f"-{name}={value}" for name, value in values.items()), *switches))


def known_to(program: str, line: RunLine) -> RunLine:
    """A test of another release may give flags that this one does not have."""
    refused = _refused(program, line.flags)
    return replace(line, flags=tuple(flag for flag in line.flags if flag not in refused), unknown=refused)


@lru_cache(maxsize=256)
def _refused(program: str, flags: tuple[str, ...]) -> tuple[str, ...]:
    try:
        said = programs.run([program, *flags, "--version"]).stderr if flags else ""
    except programs.ToolError as error:
        said = error.stderr
    return tuple(flag for flag in flags if f"Unknown command line argument '{flag}'" in said)
