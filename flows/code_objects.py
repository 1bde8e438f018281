"""`solve`, `analyze` and `verify` for code objects and offload bundles, by way of their assembly.

An object that is written has been read back from its bytes, and checked against the input.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from shadowfill.flows.amdgpu import analysis, descriptions
from shadowfill.flows.amdgpu.regions import read_source, regions_of
from shadowfill.flows.options import Options
from shadowfill.flows.results import Result
from shadowfill.ir.budget import Budget
from shadowfill.ir.errors import Finding, InputError
from shadowfill.ir.imports import load
from shadowfill.ir.program import Program
from shadowfill.oracle.lint import lint
from shadowfill.targets.amdgpu.chip import CHIPS
from shadowfill.targets.amdgpu.machine import load_machine
from shadowfill.toolchain.assembler import read_assembly
from shadowfill.toolchain.code_objects.bundles import Bundle, read_bundle, write_bundle
from shadowfill.toolchain.code_objects.disassembly import disassembled, without_padding
from shadowfill.toolchain.code_objects.elf import CodeObject, read_code_object
from shadowfill.toolchain.code_objects.linking import link

if TYPE_CHECKING:
    from shadowfill.flows.verification import Verification

# For linking, reading back and checking. On a busy machine, ending late is better than losing the result.
_SECONDS_PER_LINE, _MOST_OF_THE_TIME, _LEAST_SECONDS_TO_CHECK = 0.0008, 0.3, 30.0


@dataclass(frozen=True)
class OpenedObject:
    """`part` names the code object within its `bundle`."""

    path: str
    code_object: CodeObject
    text: str
    bundle: Bundle | None
    part: str

    @cached_property
    def program(self) -> Program:
        """In the form in which two objects are compared."""
        return read_assembly(without_padding(self.text), self.path)

    @property
    def target(self) -> str:
        """What picks this part of a bundle again."""
        return self.bundle.targets[self.part] if self.bundle else self.code_object.cpu

    def packed(self, linked: bytes) -> bytes:
        return write_bundle(self.bundle.with_part(self.part, linked)) if self.bundle else linked


def open_object(path: str, data: bytes, mcpu: str | None = None) -> OpenedObject:
    """`mcpu` picks the part of a bundle."""
    bundle = _bundle(path, data)
    try:
        part = bundle.choose(mcpu) if bundle else ""
    except InputError as error:
        raise error.in_file(path) from None
    code_object = read_code_object(bundle.parts[part] if bundle else data, path)
    if mcpu and mcpu.lower().partition(":")[0] != code_object.cpu:
        raise InputError(f"this code object is for {code_object.cpu}, not for {mcpu}", path=path)
    return OpenedObject(path, code_object, disassembled(code_object, path), bundle, part)


def analyze(path: str, data: bytes, options: Options) -> Result:
    given = open_object(path, data, options.mcpu)
    return replace(analysis.analyze(path, given.text, replace(options, mcpu=None)), is_disassembled=True)


def solve(path: str, data: bytes, options: Options, budget: Budget, *, links: bool) -> Result:
    """Unless it `links`, the result is only assembly. An object whose code stays is given back as it came."""
    given, options = open_object(path, data, options.mcpu), replace(options, mcpu=None)
    seconds = _SECONDS_PER_LINE * given.text.count("\n") * options.candidates * links
    search = budget.part(keep=min(seconds, _MOST_OF_THE_TIME * budget.seconds_left))
    result: Result = load("flows.amdgpu.solving").solve(path, given.text, options, search)
    result = replace(result, is_disassembled=True)
    if result.text is None or not links:
        return result
    if result.text == given.text:
        return replace(result, objects=(data,), candidates=())
    best, *others = (_checked(given, text, options, budget) for text in (result.text, *result.candidates))
    if isinstance(best, str):
        return _set_aside(given, data, result, options, f"once linked, {best}")
    passed = {
        text: one for text, one in zip(result.candidates, others, strict=True) if isinstance(one, bytes)
    }
    result = replace(result, candidates=(*passed,), objects=(best, *passed.values()))
    if not given.code_object.has_debug_info:
        return result
    *loops_before, last = result.loops
    note = "the output leaves out the input's debug information, which no longer fits its code"
    return replace(result, loops=(*loops_before, replace(last, notes=(*last.notes, note))))


def solve_and_link(path: str, text: str, options: Options, budget: Budget) -> Result:
    """Assembly in, a code object out. What does not link is refused before the search."""
    read_code_object(link(text, path, options.mcpu), path)
    result: Result = load("flows.amdgpu.solving").solve(path, text, options, budget)
    texts = () if result.text is None else (result.text, *result.candidates)
    return replace(result, objects=tuple(link(one, path, options.mcpu) for one in texts))


def verify(
    before_path: str, old: str | bytes, after_path: str, new: str | bytes, options: Options, budget: Budget
) -> "Verification":
    """Assembly is linked first, so that what is compared is what would be loaded."""
    mcpu = options.mcpu or _changed_target(before_path, old, after_path, new)
    if isinstance(old, bytes):
        before = open_object(before_path, old, mcpu)
        after = _opened(after_path, new, mcpu or before.target)
    else:
        after = _opened(after_path, new, mcpu)
        before = _opened(before_path, old, after.code_object.cpu)
    texts = without_padding(before.text), without_padding(after.text)
    outcome: Verification = load("flows.verification").verify(
        before_path, texts[0], after_path, texts[1], replace(options, mcpu=None), budget
    )
    if before.bundle and after.bundle and outcome.verdict == "ok":
        theirs, ours = before.bundle.parts, after.bundle.parts
        for name in sorted({*theirs, *ours}):
            if theirs.get(name) != ours.get(name) and not name == before.part == after.part:
                cause = f"the bundles differ in their part `{name}` too, and only one part is compared"
                return replace(outcome, verdict="unknown", findings=(Finding("value", 1, cause),))
    return outcome


def _opened(path: str, content: str | bytes, mcpu: str | None) -> OpenedObject:
    data = content if isinstance(content, bytes) else link(content, path, mcpu and mcpu.partition(":")[0])
    return open_object(path, data, mcpu)


def _bundle(path: str, data: str | bytes) -> Bundle | None:
    try:
        return read_bundle(data) if isinstance(data, bytes) else None
    except InputError as error:
        raise error.in_file(path) from None


def _changed_target(before_path: str, old: str | bytes, after_path: str, new: str | bytes) -> str | None:
    """Of two bundles, the part to compare: the first that differs."""
    before, after = _bundle(before_path, old), _bundle(after_path, new)
    if not before or not after:
        return None
    names = sorted(before.targets, key=lambda name: before.parts[name] == after.parts.get(name))
    return next((before.targets[name] for name in names if before.targets[name].startswith(CHIPS)), None)


def _checked(given: OpenedObject, text: str, options: Options, budget: Budget) -> bytes | str:
    """The file to write, or why there is none."""
    try:
        data = given.packed(link(text, given.path))
        program = open_object(given.path, data, given.target).program
    except InputError as error:
        return error.cause
    own = replace(Budget.of(max(budget.seconds_left, _LEAST_SECONDS_TO_CHECK)), stop=budget.stop)
    machine = load_machine(given.code_object.cpu, options.target)
    outcome = load("flows.amdgpu.candidates").check_in_time(given.program, program, machine, options, own)
    return outcome if isinstance(outcome, str) else data


def _set_aside(given: OpenedObject, data: bytes, result: Result, options: Options, cause: str) -> Result:
    program, machine = read_source(given.path, given.text, options)
    loops = tuple(
        loop if loop.status == "skipped" else descriptions.set_aside(region, options, cause)
        for region, loop in zip(regions_of(machine, program, options.loop), result.loops, strict=True)
    )
    findings = tuple(one for function in program.functions for one in lint(machine, program, function))
    kept = replace(result, loops=loops, findings=findings, text=None, candidates=())
    is_over_limits = any(loop.status == "unknown" for loop in loops)
    return kept if is_over_limits else replace(kept, text=given.text, objects=(data,))
