"""What is wrong with one function by itself, with no original to compare it with."""

from collections.abc import Iterator, Sequence
from itertools import chain

from shadowfill.ir.amdgpu.syntax import register_file
from shadowfill.ir.errors import Finding
from shadowfill.ir.program import Function, Program
from shadowfill.oracle.wait_counts import missing_waits
from shadowfill.oracle.wait_states import broken_clauses, missing_wait_states
from shadowfill.oracle.write_backs import unawaited_write_backs
from shadowfill.targets.amdgpu.effects import Effects, Trait
from shadowfill.targets.amdgpu.encoding import encoding_faults
from shadowfill.targets.amdgpu.errata import errata_in
from shadowfill.targets.amdgpu.machine import Machine
from shadowfill.targets.amdgpu.occupancy import registers_allocated, registers_named


def lint(machine: Machine, program: Program, function: Function) -> list[Finding]:
    """The findings in the order of their lines."""
    blocks = [list(map(machine.decode, block.instructions)) for block in function.blocks]
    code = list(chain.from_iterable(blocks))
    errata = errata_in(machine.chip, function, code)
    findings = chain(
        _unknown_or_unencodable(machine, code),
        _past_allocation(function),
        (erratum.finding(effects) for effects, erratum in errata if erratum.is_certain),
        missing_waits(machine, function, blocks),
        unawaited_write_backs(machine, function, blocks),
        missing_wait_states(machine, function, blocks),
        broken_clauses(machine, blocks) if program.xnack else (),
    )
    return sorted(findings, key=lambda finding: finding.line)


def _unknown_or_unencodable(machine: Machine, code: Sequence[Effects]) -> Iterator[Finding]:
    for effects in code:
        line = effects.instruction.line
        faults = encoding_faults(effects, machine.isa)
        yield from (Finding("encoding", line, fault) for fault in faults)
        if Trait.UNKNOWN in effects.traits and not faults:
            message = f"the effects of `{effects.instruction.text.strip()}` on {machine.isa} are not known"
            yield Finding("unknown_opcode", line, message, "nothing is moved across it")


def _past_allocation(function: Function) -> Iterator[Finding]:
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
                yield Finding("encoding", instruction.line, message, f"raise {fields}")
