"""Writes a choice of packed vectors as IR, proves it, and measures what llc makes of it."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from shadowfill.auditors.auditor import Setup, Source
from shadowfill.auditors.targets import amdgpu_flags
from shadowfill.heuristics.live_reg import packed_by_llvm
from shadowfill.ir.llvm_ir import IrModule, read_ir
from shadowfill.ir.llvm_ir_webs import Features, Form, Webs
from shadowfill.ir.llvm_ir_writer import write_ir
from shadowfill.oracle.live_reg import Proof, prove_same
from shadowfill.solver.cpsat.live_reg import RewriteCost, weight

Packing = Mapping[str, Collection[str]]  # by function, the values that cross blocks packed


@dataclass(frozen=True)
class Subject:
    """A module, the flags that name its target, and the webs of each function."""

    module: IrModule
    cpu: str
    flags: tuple[str, ...]
    webs: Mapping[str, Webs]


def read_subject(source: Source, setup: Setup) -> Subject:
    cpu, flags = amdgpu_flags(source, setup)
    setup.read(["opt", *flags, "-passes=verify", "-disable-output"], source.text)
    module = read_ir(source.text)
    webs = {each.name: Webs(each, Features.of(each.cpu or cpu)) for each in module.functions}
    return Subject(module, cpu, flags, webs)


def rewritten(subject: Subject, packing: Packing) -> str:
    """A web that llc's own pass would treat as wanted is left to it; the others are put out of its reach."""
    forms: dict[str, dict[str, Form]] = {}
    for function, packed in packing.items():
        webs = subject.webs[function]
        differing = packed_by_llvm(webs).symmetric_difference(packed)
        names = sorted(name for web in webs.webs if web & differing for name in web)
        forms[function] = {name: "packed" if name in packed else "spread" for name in names}
    return write_ir(subject.module, forms)


def proofs(subject: Subject, text: str, functions: Collection[str], setup: Setup) -> dict[str, Proof]:
    """That each of the functions does in `text` what it did."""
    return {
        after.name: prove_same(subject.webs[after.name].function, after, setup.budget)
        for after in read_ir(text).functions
        if after.name in functions
    }


def measured(subject: Subject, text: str, setup: Setup) -> dict[str, RewriteCost]:
    """By function, all instructions in llc's assembly, weighted by loop depth, and the VGPRs."""
    assembly = setup.run(["llc", *subject.flags, "-O3"], text).stdout
    costs = {}
    for part in assembly.split("; -- Begin function ")[1:]:
        name, _, body = part.partition("\n")
        vgprs = re.search(r"; NumVgprs: (\d+)|\.num_vgpr, \D*(\d+)", body)
        code = body.partition(".Lfunc_end")[0].partition("\t.section\t.rodata")[0]
        blocks = re.split(r"^(?:\.?LBB\w+|; %bb\.\d+):", code, flags=re.M)
        costs[name] = RewriteCost(sum(map(_weighted, blocks)), int(vgprs[1] or vgprs[2]) if vgprs else 0)
    return costs


def _weighted(block: str) -> int:
    depth = re.search(r"(?:Loop Header:|in Loop: \S+) Depth=(\d+)", block)
    instructions = re.findall(r"^\t(?!s_waitcnt|s_nop|s_delay_alu|s_clause)[a-z]", block, re.M)
    return len(instructions) * weight(int(depth[1]) if depth else 0)
