"""Is one function of generic MIR a legal replacement for another?

Both are in SSA form, so a value is a term wherever it is computed. The two must have the same
blocks, and in each the same PHIs and the same effects in the same order: stores, calls, branches,
writes of physical registers, and whatever is not known to be pure. The results of those are taken
to agree, and their operands are proved to. By induction along any path, all then agree.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from shadowfill.ir.budget import Budget
from shadowfill.ir.errors import Finding, FindingKind, InputError
from shadowfill.ir.mir.code import MirBlock, MirFile, MirFunction, MirInstruction, MirOperand
from shadowfill.oracle.checker.verdict import Answer, Verdict, combined
from shadowfill.oracle.semantics.bits import pieces
from shadowfill.oracle.semantics.equality import equal
from shadowfill.oracle.semantics.generic import UNDEFINED_BYTE, generic_operation, generic_results
from shadowfill.oracle.semantics.mode import entry_mode
from shadowfill.oracle.semantics.reassociation import is_reassociation
from shadowfill.oracle.semantics.terms import Term, concat, cone, extract, symbol
from shadowfill.targets.amdgpu.generic_fusion import arithmetic_type, has_mad
from shadowfill.targets.amdgpu.generic_mir import (
    PHIS,
    Type,
    is_pure,
    mode_fields,
    reads_state,
    require_ssa,
    sets_mode,
    type_of,
)

# These flags allow more than contraction, and of what they allow only the regrouping of sums is modelled.
_RELAXING = frozenset({"reassoc", "nnan", "ninf", "nsz", "arcp", "afn"})
_WIRES = ("symbol", "extract", "concat")
_UNTYPED = Type(1, 64)


def check_generic(
    before: MirFile, after: MirFile, budget: Budget, *, cpu: str | None, fp_contract: bool = False
) -> Verdict:
    if sorted(each.name for each in before.functions) != sorted(each.name for each in after.functions):
        raise InputError(f"its functions are not those of {before.path}", path=after.path)
    for file in (before, after):
        try:
            for function in file.functions:
                require_ssa(function)
        except InputError as error:
            raise error.in_file(file.path) from None
    return combined(
        check_generic_function(old, after.function(old.name), budget, cpu=cpu, fp_contract=fp_contract)
        for old in before.functions
    )


def check_generic_function(
    before: MirFunction, after: MirFunction, budget: Budget, *, cpu: str | None, fp_contract: bool = False
) -> Verdict:
    """Findings name lines of `after`."""
    old, new = _Side(before), _Side(after)
    try:
        _require_same_frame(before, after)
        pairs = [pair for block in before.blocks for pair in _paired(old, new, block)]
        verdicts = [each for pair in pairs for each in _compare(old, new, *pair, budget, fp_contract)]
    except _Incomparable as error:
        return _verdict("unknown", error.line, error.cause)
    return combined([*verdicts, *_missing_mads(before, after, cpu)])


@dataclass
class _Incomparable(Exception):
    line: int
    cause: str


def _verdict(answer: Answer, line: int, message: str, kind: FindingKind = "value") -> Verdict:
    return Verdict(answer, (Finding(kind, line, message),))


@dataclass
class _Side:
    """One function, and the terms of its virtual registers as far as they were asked for."""

    function: MirFunction
    terms: dict[str, Term] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.flags = _RELAXING.intersection(
            flag for each in self.function.instructions() for flag in each.flags
        )
        self.mode = None if sets_mode(self.function) else entry_mode(mode_fields(self.function))
        self.effects: dict[int, list[MirInstruction]] = {block.number: [] for block in self.function.blocks}
        # Where each instruction stands among the effects: all that it can know of memory and registers.
        self.place: dict[MirInstruction, str] = {}
        for block in self.function.blocks:
            effects = self.effects[block.number]
            for each in block.instructions:
                is_start = block is self.function.blocks[0] and not effects
                self.place[each] = "" if is_start else f" in {block.label} after {len(effects)} effects"
                if not (is_pure(each) or reads_state(each) or each.opcode in PHIS):
                    effects.append(each)
        self.live = {each for effects in self.effects.values() for each in effects}
        pending = list(self.live)
        while pending:
            writers = {self.function.definitions.get(use.text) for use in pending.pop().uses}
            fresh = [each for each in writers if each and each not in self.live]
            self.live.update(fresh)
            pending += fresh

    def type(self, operand: MirOperand) -> Type:
        return type_of(self.function, operand) or _UNTYPED

    def phis(self, number: int) -> list[MirInstruction]:
        return [
            each
            for each in self.function.block(number).instructions
            if each.opcode in PHIS and each in self.live
        ]

    def term(self, operand: MirOperand) -> Term:
        writers = self.function.definitions
        if operand.text not in writers:
            return symbol("undef", self.type(operand).bits)
        pending, opened = [operand.text], set()
        while pending:
            if pending[-1] in self.terms:
                pending.pop()
                continue
            writer = writers[pending[-1]]
            missing = [use.text for use in writer.uses if use.text in writers and use.text not in self.terms]
            if not missing:
                self._define(writer)
            elif writer in opened:
                raise _Incomparable(writer.line, f"{pending[-1]} depends on itself")
            opened.add(writer)
            pending += missing
        return self.terms[operand.text]

    def sources(self, instruction: MirInstruction) -> list[Term]:
        return [self.term(use) for use in instruction.uses if use.is_virtual]

    def _define(self, instruction: MirInstruction) -> None:
        types, place = [self.type(result) for result in instruction.defs], self.place[instruction]
        if is_pure(instruction):
            mode = self.mode or symbol(f"mode{place}")
            results = generic_results(instruction, types, self.sources(instruction), mode)
        elif instruction.opcode == "COPY":
            results = [symbol(f"{instruction.operands[1].text}{place}", types[0].bits)]
        else:
            memory = [symbol(f"memory{place}")]
            results = [
                generic_operation(instruction, self.sources(instruction), memory, types[0].bits, types[0])
            ]
        self.terms.update(zip((result.text for result in instruction.defs), results, strict=True))


def _require_same_frame(before: MirFunction, after: MirFunction) -> None:
    def flow(function: MirFunction) -> list[tuple[int, set[int]]]:
        return [(block.number, set(block.successors)) for block in function.blocks]

    if flow(before) != flow(after):
        raise _Incomparable(after.lines.start, f"{after.name} has other blocks or branches than before")
    if mode_fields(before) != mode_fields(after):
        raise _Incomparable(after.lines.start, f"{after.name} has another floating-point mode than before")


def _paired(old: _Side, new: _Side, block: MirBlock) -> Iterator[tuple[MirInstruction, MirInstruction]]:
    """The block's PHIs and effects on both sides. Each pair's results become the same symbols."""
    phis = [side.phis(block.number) for side in (old, new)]
    if len({frozenset(each.operands[0].text for each in side) for side in phis}) == 1:
        phis = [sorted(side, key=lambda each: each.operands[0].text) for side in phis]
    first, second = ([*own, *side.effects[block.number]] for own, side in zip(phis, (old, new), strict=True))
    line = new.function.block(block.number).line
    if len(first) != len(second):
        raise _Incomparable(line, f"{block.label} has {len(second)} PHIs and effects, and had {len(first)}")
    for one, other in zip(first, second, strict=True):
        if _form(old, one) is not _form(new, other):
            raise _Incomparable(other.line, f"`{other.text}` stands where `{one.text}` stood")
        for result, twin in zip(one.defs, other.defs, strict=True):
            if result.is_virtual:
                old.terms[result.text] = new.terms[twin.text] = symbol(result.text, old.type(result).bits)
        yield one, other


def _form(side: _Side, instruction: MirInstruction) -> Term:
    """All of an effect but the values of its operands."""
    types = tuple(side.type(operand).bits for operand in instruction.operands if operand.is_virtual)
    return generic_operation(instruction, (), (), 1, types)


def _compare(
    old: _Side, new: _Side, before: MirInstruction, after: MirInstruction, budget: Budget, contract: bool
) -> Iterator[Verdict]:
    if gained := new.flags - old.flags:
        raise _Incomparable(new.function.lines.start, f"the flag `{min(gained)}` is new, and is not modelled")
    for one, other in zip(before.uses, after.uses, strict=True):
        if not one.is_virtual:
            continue
        kind = _observed(before, one, old.type(one))
        for index in range(kind.count):
            sides = ((old, one), (new, other))
            x, y = (extract(side.term(use), index * kind.element, kind.element) for side, use in sides)
            x, y = _defined_parts(x, y)
            if "reassoc" in old.flags and is_reassociation(x, y, contract=contract):
                continue
            answer = equal(x, y, budget, contract=contract)
            what = f"element {index} of {other.text}" if kind.count > 1 else other.text
            if answer.status == "proved":
                continue
            if doubt := answer.reason or _doubt(x, y, old.flags):
                yield _verdict("unknown", after.line, f"{what} is not proved the same: {doubt}")
            else:
                yield _verdict("wrong", after.line, f"{what} differs {answer.witness}")
            break


def _defined_parts(before: Term, after: Term) -> tuple[Term, Term]:
    """A byte that was undefined may become anything."""
    if before is after or before.bits % 8:
        return before, after
    pairs = zip(pieces(before, 8), pieces(after, 8), strict=True)
    kept = [new if old is UNDEFINED_BYTE else old for old, new in pairs]
    return (before if kept == pieces(before, 8) else concat(*kept)), after


def _doubt(before: Term, after: Term, flags: frozenset[str]) -> str:
    """Why a witness may be false. Combines use facts about integer ops, such as their known bits."""
    if flags:
        return f"it differs, which the flag `{min(flags)}` may allow"
    old, new = set(cone([before])), set(cone([after]))
    functions = {term.detail[0] for term in old | new if term.op == "apply"} - {"G_LOAD"}

    def other_steps(terms: set[Term]) -> Counter[object]:
        steps = (term for term in terms if not term.op.startswith("f") and term.op not in _WIRES)
        return Counter((term.op, term.detail) for term in steps)

    is_arithmetic = any(term.op.startswith("f") for term in old ^ new)
    if functions and not (is_arithmetic and other_steps(old - new) == other_steps(new - old)):
        return f"the meaning of {', '.join(sorted(functions)[:3])} is not modelled"
    return ""


def _observed(effect: MirInstruction, operand: MirOperand, kind: Type) -> Type:
    """A store may take only the low bytes of a scalar."""
    is_stored = effect.opcode == "G_STORE" and operand is effect.operands[0] and kind.count == 1
    size = effect.memory[0].size if is_stored and effect.memory else None
    return Type(1, min(kind.bits, 8 * size)) if size else kind


def _missing_mads(before: MirFunction, after: MirFunction, cpu: str | None) -> Iterator[Verdict]:
    """A width of MAD that `before` does not use must be one that the chip has."""

    def mads(function: MirFunction) -> dict[int, MirInstruction]:
        found = (each for each in function.instructions() if each.opcode == "G_FMAD")
        return {arithmetic_type(function, each).element: each for each in found}

    for bits, mad in mads(after).items():
        if bits in mads(before):
            continue
        if cpu is None:
            yield _verdict("unknown", mad.line, "not every chip has G_FMAD: name one with --mcpu", "encoding")
        elif not has_mad(cpu, Type(1, bits)):
            yield _verdict("wrong", mad.line, f"{cpu} has no unfused multiply-add of f{bits}", "encoding")
