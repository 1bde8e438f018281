"""`analyze` for ARM and AArch64 assembly: its loops of one block, or else its straight-line blocks."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from shadowfill.flows.options import Options
from shadowfill.flows.results import LoopResult, Result
from shadowfill.flows.scheduling import analyze_loop
from shadowfill.ir.errors import InputError
from shadowfill.ir.mir.code import MirInstruction
from shadowfill.targets.cpu.assembly import assembly_problem
from shadowfill.targets.cpu.catalog import load_table
from shadowfill.targets.cpu.table import CpuTable
from shadowfill.targets.cpu.timing import class_name, class_of
from shadowfill.timing.drawing import TimedOps
from shadowfill.timing.in_order import in_order
from shadowfill.toolchain.cpu_assembly import AssemblyBlock, read_assembly


def analyze(path: str, text: str, options: Options) -> Result:
    stated = re.search(r"^\s*\.cpu\s+([\w-]+)", text, re.M | re.I)
    try:
        table = load_table(options.mcpu or (stated[1] if stated else None), options.target)
    except InputError as error:
        raise error.in_file(path) from None
    blocks = list(read_assembly(text, path, table))
    if not blocks:
        raise InputError("it holds no instructions", path=path)
    chosen = [block for block in blocks if block.is_loop] or blocks
    if options.loop is not None:
        chosen = [block for block in blocks if options.loop in block.labels]
        if not chosen:
            raise InputError(f"there is no label `{options.loop}`", path=path)
    return Result(path=path, target=table.name, loops=tuple(_result(block, table) for block in chosen))


def _result(block: AssemblyBlock, table: CpuTable) -> LoopResult:
    problem = assembly_problem(block.instructions, table, block.is_loop)
    given = in_order(problem)
    label = block.labels[-1] if block.labels else "block"
    result = analyze_loop(problem, function=block.function, label=label, baseline_cycles=given.ii)
    result = replace(result, before=TimedOps(problem, given))
    timing = [
        _timing(each, cycle, table) for each, cycle in zip(block.instructions, given.times, strict=True)
    ]
    untimed = sorted({each["opcode"] for each in timing if each["class"] is None})
    notes = [f"{table.name}'s model has no timing for {opcode}; it takes one slot" for opcode in untimed]
    notes += dict.fromkeys(
        f"`{each['text']}` takes a variant class: latency {each['latency']}, micro-ops {each['micro_ops']}"
        for each in timing
        if each["class"] != table.opcode[each["opcode"]].timing
    )
    return replace(result, details={**result.details, "timing": timing}, notes=(*result.notes, *notes))


def _timing(each: MirInstruction, cycle: int, table: CpuTable) -> Mapping[str, Any]:
    timing = class_of(table, each)
    return {
        "text": each.text,
        "opcode": each.opcode,
        "class": class_name(table, each),
        "cycle": cycle,
        "latency": max((cycles for cycles, _ in timing.writes), default=0),
        "micro_ops": timing.micro_ops,
        "resources": {name: end - start for name, start, end in timing.uses},
    }
