"""What is wrong with one function by itself, with no original to compare it with."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

from shadowfill.ir.amdgpu.syntax import register_file
from shadowfill.ir.errors import Finding
from shadowfill.ir.program import Function, Program
from shadowfill.oracle.wait_counts import missing_waits
from shadowfill.oracle.wait_states import broken_clauses, missing_wait_states
from shadowfill.oracle.write_backs import unawaited_write_backs
from shadowfill.targets.amdgpu.effects import Effects, Trait
from shadowfill.targets.amdgpu.encoding import cautions, encoding_faults
from shadowfill.targets.amdgpu.errata import errata_in
from shadowfill.targets.amdgpu.machine import Machine
from shadowfill.targets.amdgpu.occupancy import registers_allocated, registers_named, round_up


def lint(machine: Machine, program: Program, function: Function) -> list[Finding]:
    """The findings in the order of their lines."""
    blocks = [list(map(machine.decode, block.instructions)) for block in function.blocks]
    findings = chain(
        local_faults(machine, program, function, blocks),
        missing_waits(machine, function, blocks),
        missing_wait_states(machine, function, blocks),
    )
    return sorted(findings, key=lambda finding: finding.line)


def local_faults(
    machine: Machine, program: Program, function: Function, blocks: Sequence[Sequence[Effects]]
) -> Iterator[Finding]:
    """Those whose severity follows from their rule alone."""
    code = list(chain.from_iterable(blocks))
    errata = errata_in(machine.chip, function, code)
    return chain(
        _unknown_or_unencodable(machine, code),
        _past_allocation(machine, function),
        (erratum.finding(effects) for effects, erratum in errata if erratum.is_certain),
        unawaited_write_backs(machine, function, blocks),
        broken_clauses(machine, blocks, program.needs_xnack) if program.xnack else (),
    )


def _unknown_or_unencodable(machine: Machine, code: Sequence[Effects]) -> Iterator[Finding]:
    for effects in code:
        line = effects.instruction.line
        faults = encoding_faults(effects, machine.isa)
        rules = cautions(effects) if faults else {}
        yield from (Finding("encoding", line, fault) for fault in faults if fault not in rules)
        for fault in [fault for fault in faults if fault in rules][:1]:
            yield Finding("encoding", line, fault, severity="warning", rule=rules[fault])
        if Trait.UNKNOWN in effects.traits and not faults:
            message = f"the effects of `{effects.instruction.text.strip()}` on {machine.isa} are not known"
            hint, rule = "nothing is moved across it", f"unknown {effects.opcode}"
            yield Finding("unknown_opcode", line, message, hint, "warning", rule)


def _past_allocation(machine: Machine, function: Function) -> Iterator[Finding]:
    """The hardware does not trap: reads give register 0, and writes vanish.

    VGPRs may go on past the AGPRs' offset: the reader has given each register one name.
    """
    allocated = registers_allocated(function)
    if allocated is None:
        return
    files = {
        "v": (allocated.vgpr + allocated.agpr, "`.amdhsa_accum_offset` and `.amdhsa_next_free_vgpr`"),
        "a": (allocated.agpr, "`.amdhsa_next_free_vgpr`"),
        "s": (allocated.sgpr, "`.amdhsa_next_free_sgpr`"),
    }
    # SGPRs are handed out in blocks, with VCC and the like at the end.
    scalars = machine.chip.registers
    real_sgprs = round_up(allocated.sgpr + scalars.sgpr_extra, scalars.scalar_granule) - scalars.sgpr_extra
    for user in (function, *function.callees):
        outside = {
            register
            for register in registers_named(user)
            if register_file(register) in files and int(register[1:]) >= files[register[0]][0]
        }
        kernel = "the kernel" if user is function else f"the kernel `{function.name}`"
        for instruction in user.instructions() if outside else ():
            if operand := next((one for one in instruction.operands if outside & {*one.registers}), None):
                register = next(filter(outside.__contains__, operand.registers))
                count, fields = files[register[0]]
                given = (
                    f"no room for {operand.text}"
                    if operand.is_alias
                    else f"{count} {register[0].upper()}GPRs"
                )
                named = operand.text if operand.is_alias else register
                message = f"{instruction.mnemonic} names {named}, but {kernel} is given {given}"
                finding = Finding("encoding", instruction.line, message, f"raise {fields}")
                past = outside.intersection(name for one in instruction.operands for name in one.registers)
                is_spare = all(name[0] == "s" and int(name[1:]) < real_sgprs for name in past)
                yield replace(finding, severity="warning", rule="spare_sgpr") if is_spare else finding
