"""Audits the unpacking of packed f32 arithmetic behind MFMAs: each split, and the choice of splits."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby

from shadowfill.auditors.auditor import Auditor, Setup, run_line
from shadowfill.auditors.findings import AuditFinding, FunctionAudit
from shadowfill.auditors.mir_subject import MirSubject, on_mir, output_of
from shadowfill.auditors.unpack_choice import Splits, best_splits, with_splits
from shadowfill.auditors.unpack_inputs import generate
from shadowfill.auditors.unpack_splits import (
    PACKED,
    Replacement,
    VerifierComplaint,
    changes,
    complaints,
    rejected,
    value_faults,
)
from shadowfill.heuristics.unpack import clobbers, unpacked
from shadowfill.ir.errors import InputError
from shadowfill.ir.mir.code import MirBlock, MirFunction, MirInstruction
from shadowfill.targets.amdgpu.effects import Effects, Trait
from shadowfill.targets.amdgpu.machine import Machine, load_machine
from shadowfill.targets.amdgpu.mir_code import IMPLICIT_DEF, mir_effects
from shadowfill.timing.drawing import TimedCode
from shadowfill.timing.one_wave import straight_line

_PASS = "si-pre-emit-peephole"
_ANY_PACKED = "V_PK_{{ADD|MUL|FMA}}_F32"


def _audit(subject: MirSubject, setup: Setup) -> Iterator[FunctionAudit]:
    machine = load_machine(subject.cpu, setup.target)
    _refuse_virtual_registers(subject)
    after = output_of(setup.run_pass(subject.command(f"-run-pass={_PASS}"), subject.file.text), subject.file)
    said = complaints(subject, after, setup)
    run = run_line(subject.command(f"-run-pass={_PASS}", "-verify-machineinstrs"))
    for function in subject.file.functions:
        made = list(changes(function, after.function(function.name)))
        split = {each.old[0]: each.new for each in made if each.is_split}
        blocks = [_Block(block, split, machine) for block in function.blocks]
        blocks = [each for each in blocks if any(it.opcode in PACKED for it in each.block.instructions)]
        findings = [
            *_faults(subject, function, made, said.get(function.name, ()), machine, setup),
            *(miss for block in blocks for miss in _misses(subject, function, block, len(split))),
        ]
        figures = {
            "splits": len(split),
            "cycles": sum(block.cycles(block.theirs) for block in blocks),
            "best_cycles": sum(block.cycles(block.best) for block in blocks),
            "port_agrees": all(set(unpacked(block.code, machine)) == set(block.theirs) for block in blocks),
        }
        proved = [f"its {len(split)} splits are valid and keep each value" if split else "it splits nothing"]
        is_proved = bool(blocks) and all(each.verdict == "ok" for each in findings)
        yield FunctionAudit(
            function.name,
            tuple(replace(each, run=run) for each in findings),
            figures,
            proved=tuple(proved * is_proved),
            skipped=() if blocks else ("there is no packed f32 operation",),
        )


def _refuse_virtual_registers(subject: MirSubject) -> None:
    for function in subject.file.functions:
        for instruction in function.definitions.values():
            raise InputError(
                f"{subject.result(instruction)} is virtual, but the pass runs after register allocation",
                line=subject.line(function, instruction),
                hint=f"make the file with llc -stop-before={_PASS}",
            )


def _faults(
    subject: MirSubject,
    function: MirFunction,
    made: Sequence[Replacement],
    said: Sequence[VerifierComplaint],
    machine: Machine,
    setup: Setup,
) -> Iterator[AuditFinding]:
    """One for each cause and change."""
    found = [rejected(complaint, made) for complaint in said]
    found += [(each, change) for change in made for each in value_faults(function, change, machine, setup)]
    for finding, change in {(each.cause, change): (each, change) for each, change in found}.values():
        line = subject.line(function, change.old[0] if change and change.old else None)
        checks = (
            (f"CHECK: {change.old[0].opcode}",)
            if change and change.old and finding.kind in ("uncertain", "value")
            else ()
        )
        yield replace(finding, line=line, checks=checks)


@dataclass(frozen=True)
class _Block:
    """A block with packed ops, in which the pass replaced those in `split`."""

    block: MirBlock
    split: Mapping[MirInstruction, Sequence[MirInstruction]]
    machine: Machine

    @cached_property
    def _issued(self) -> list[tuple[MirInstruction, Effects]]:
        return [(each, effects) for each in self.block.instructions for effects in self._effects([each])]

    def _effects(self, instructions: Sequence[MirInstruction]) -> list[Effects]:
        found = (effects for each in instructions for effects in mir_effects(each, self.machine))
        return [each for each in found if each.opcode != IMPLICIT_DEF]

    @cached_property
    def code(self) -> list[Effects]:
        return [effects for _, effects in self._issued]

    def instruction(self, index: int) -> MirInstruction:
        return self._issued[index][0]

    @cached_property
    def theirs(self) -> Splits:
        indices = (index for index, (each, _) in enumerate(self._issued) if each in self.split)
        return {index: self._effects(self.split[self.instruction(index)]) for index in indices}

    @cached_property
    def best(self) -> Splits:
        return best_splits(self.code, self.theirs, self.machine)

    def cycles(self, splits: Splits) -> int:
        return straight_line(self.machine, with_splits(self.code, splits)).cycles

    def drawings(self, old: Splits, new: Splits) -> tuple[TimedCode, TimedCode]:
        before, after = with_splits(self.code, old), with_splits(self.code, new)
        places = {effects: place for place, effects in enumerate(before)}
        for index in old.keys() | new.keys():
            first = places[old.get(index, [self.code[index]])[0]]
            places |= {half: places.get(half, first) for half in new.get(index, [self.code[index]])}
        origins = {place: places[effects] for place, effects in enumerate(after)}
        return TimedCode(self.machine, before), TimedCode(self.machine, after, origins=origins)

    def mfma_before(self, index: int) -> int:
        return next((at for at in range(index, -1, -1) if Trait.MATRIX in self.code[at].traits), -1)


def _misses(
    subject: MirSubject, function: MirFunction, block: _Block, splits_made: int
) -> Iterator[AuditFinding]:
    """One for each shadow in which taking over the best choice gains."""
    if block.cycles(block.best) >= block.cycles(block.theirs):
        return
    current = dict(block.theirs)
    for _, members in groupby(sorted(block.best.keys() ^ block.theirs.keys()), block.mfma_before):
        indices, earlier, was = list(members), current, block.cycles(current)
        current = {index: parts for index, parts in current.items() if index not in indices}
        current |= {index: block.best[index] for index in indices if index in block.best}
        if (gain := was - block.cycles(current)) > 0:
            cause, what = _cause(block, indices[0])
            stay = sum(each.opcode in PACKED for each in function.instructions()) - splits_made
            stay += sum(-1 if index in block.best else 1 for index in indices)
            before, after = block.drawings(earlier, current)
            yield AuditFinding(
                kind="missed",
                cause=cause,
                message=f"`{block.code[indices[0]].instruction.text}` {what}",
                line=subject.line(function, block.instruction(indices[0])),
                better="\n".join(
                    each.instruction.text
                    for index in indices
                    for each in block.best.get(index, [block.code[index]])
                ),
                gain=gain,
                unit="cycles",
                before=before,
                after=after,
                checks=(*[f"CHECK-COUNT-{stay}: {_ANY_PACKED}"] * bool(stay), f"CHECK-NOT: {_ANY_PACKED}"),
            )


def _cause(block: _Block, index: int) -> tuple[str, str]:
    if index not in block.best:
        return "split-at-a-loss", "is split, but is quicker packed"
    if clobbers(block.code[index]):
        return "high-half-first", "stays packed in a shadow, but can be split with its high half first"
    between = block.code[block.mfma_before(index) + 1 : index]
    if any(
        Trait.TRANS in each.traits
        or Trait.DOT in each.traits
        or ("_pk_" in each.opcode and each.opcode.upper() not in PACKED)
        for each in between
    ):
        return "scan-stops-early", "stays packed in a shadow, behind an op at which the pass stops looking"
    return (
        "shadow-not-filled",
        "stays packed, and so waits for the end of a shadow in which its halves could issue",
    )


AUDITOR = Auditor(
    "unpack",
    on_mir(_audit, ("-O3", f"-stop-before={_PASS}")),
    generate,
    ".mir",
    batch=100,
    triples="amdgcn",
    costs=("cycles",),
)
