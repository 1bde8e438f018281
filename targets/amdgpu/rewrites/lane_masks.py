"""Takes lane masks out of VCC.

Compilers put most compares there, for the shorter encoding. That one register then chains them all, from the
last select of an iteration to the compare that guards the next one's first load.
"""

from dataclasses import replace

from shadowfill.ir.amdgpu.syntax import parse_instruction, replace_operands
from shadowfill.targets.amdgpu.encoding import encoding_faults
from shadowfill.targets.amdgpu.forms import VCC
from shadowfill.targets.amdgpu.machine import Machine
from shadowfill.targets.amdgpu.rewrites.recurrences import early_operations
from shadowfill.targets.amdgpu.rewrites.ssa import Edit, Operation, SsaLoop, Word

_PAIR, _PAIR_TEXT = ("s100", "s101"), "s[100:101]"


def out_of_vcc(loop: SsaLoop, machine: Machine) -> list[Edit]:
    """First the masks that lead to a load. One stays, if none has to."""
    masks = [
        (operation, port.writes)
        for operation in loop.body
        for port in operation.ports
        if port.registers == VCC and all(port.writes)
    ]
    early, taken = early_operations(loop) if masks[1:] else set(), set[Operation]()
    edits = []
    for maker, words in sorted(masks, key=lambda mask: mask[0] not in early):
        users = dict.fromkeys(user for word in words if word for user in loop.users[word])
        same = {word: Word(name) for word, name in zip(words, _PAIR, strict=True) if word}
        replaced = {
            one: _with_pair(machine, one, same) for one in (maker, *users) if one and one not in taken
        }
        if len(replaced) == 1 + len(users) and all(replaced.values()):
            taken.update(replaced)
            edits.append(Edit(replaced={old: [new] for old, new in replaced.items() if new}))
    return edits[: len(masks) - 1]


def _with_pair(machine: Machine, operation: Operation, same: dict[Word, Word]) -> Operation | None:
    """In the long encoding, if that can have all its operands."""
    ports = [port for port in operation.ports if not same.keys().isdisjoint((*port.reads, *port.writes))]
    operands = {port.operand: _PAIR_TEXT for port in ports if port.operand is not None}
    is_whole = all(port.registers == VCC and {*port.reads, *port.writes} <= {None, *same} for port in ports)
    old = operation.effects.instruction
    if not (operation.is_pure and is_whole and len(operands) == len(ports)) or old.mnemonic.endswith(
        ("dpp", "sdwa")
    ):
        return None
    text = replace_operands(old, operands).replace("_e32", "_e64", 1)
    effects = machine.decode(parse_instruction(text, old.line))
    if effects.opcode != operation.effects.opcode or effects.traits != operation.effects.traits:
        return None
    if encoding_faults(effects, machine.isa):
        return None
    renamed = (
        port._replace(
            registers=_PAIR,
            reads=tuple(word and same[word] for word in port.reads),
            writes=tuple(word and same[word] for word in port.writes),
            files=frozenset("s"),
        )
        if port in ports
        else port
        for port in operation.ports
    )
    return replace(operation, effects=effects, ports=(*renamed,))
