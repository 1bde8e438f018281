"""Lets one word serve for its copies, and for what computes it again."""

from collections.abc import Hashable, Iterator
from dataclasses import replace

from shadowfill.ir.amdgpu.syntax import parse_instruction
from shadowfill.targets.amdgpu.effects import Trait
from shadowfill.targets.amdgpu.machine import Machine
from shadowfill.targets.amdgpu.packed import halves, modifier_bit
from shadowfill.targets.amdgpu.rewrites.clusters import Clusters
from shadowfill.targets.amdgpu.rewrites.lifting import FILES, copy_of, lift, making
from shadowfill.targets.amdgpu.rewrites.ssa import Edit, Operation, SsaLoop, Word

_SELECTORS = ("op_sel", "op_sel_hi")


def coalesced(loop: SsaLoop, clusters: Clusters, *, outside: bool = False) -> Iterator[Edit]:
    """The copies within the loop, or else those `outside` it."""
    for operation in loop.frame if outside else loop.body:
        if operation.copied and all(clusters.merge(*pair) for pair in operation.copied):
            yield Edit(dict(operation.copied))


def repeated(loop: SsaLoop, clusters: Clusters) -> Iterator[Edit]:
    """Within a stretch. VCC and SCC are too scarce to hold a result for longer."""
    same: dict[Word, Word] = {}
    for stretch in loop.inner:
        known: dict[Hashable, Operation] = {}
        for operation in stretch.operations:
            if not operation.is_pure or operation.copied:
                continue
            key = _computation(operation.reading(same))
            twin = known.setdefault(key, operation)
            pairs = zip(operation.results, twin.results, strict=True)
            used = {word: other for word, other in pairs if loop.users[word]}
            if twin is not operation and all(clusters.merge(*pair) for pair in used.items()):
                same |= used
                yield Edit(used)
            else:
                known[key] = operation


def _computation(operation: Operation) -> Hashable:
    instruction = operation.effects.instruction
    operands = (
        (
            len(one.registers) or one.text,
            one.neg,
            one.abs,
            one.sext,
            "" if _is_ordinary(one.text) else one.text,
        )
        for one in instruction.operands
    )
    sources = (port.reads for port in operation.ports)
    return operation.effects.opcode, *operands, *instruction.modifiers.items(), *sources


def _is_ordinary(text: str) -> bool:
    return text[0] in FILES and (text[1:2].isdigit() or text[1:2] == "[")


def reselected(loop: SsaLoop, machine: Machine) -> Edit:
    """A copy that only changes the half of a pair from which packed ops broadcast: they pick the other."""
    replaced: dict[Operation, Operation] = {}
    for copy in loop.body:
        for word, _ in copy.copied if len(copy.copied) == 1 else ():
            users = [user for user in loop.users[word] if user and _only_broadcasts(user, word)]
            for user in users if users == loop.users[word] else ():
                replaced[user] = _with_other_half(replaced.get(user, user), word, machine)
    return Edit(replaced={old: [new] for old, new in replaced.items()})


def _only_broadcasts(user: Operation, word: Word) -> bool:
    ports = (port for port in user.ports if word in port.reads)
    return user.is_pure and bool(halves(user.effects)) and all(None in p.reads and p.files for p in ports)


def _with_other_half(user: Operation, word: Word, machine: Machine) -> Operation:
    old = user.effects.instruction
    flipped = {port.operand for port in user.ports if word in port.reads}
    sources = range(len(old.operands) - 1)
    lists = {
        name: [modifier_bit(old, name, at) ^ (at + 1 in flipped) for at in sources] for name in _SELECTORS
    }
    lists |= {name: list(bits) for name, bits in old.modifiers.items() if isinstance(bits, tuple)} | lists
    modifiers = [f"{name}:[{','.join(map(str, bits))}]" for name, bits in lists.items()]
    modifiers += ["clamp"] * bool(old.modifiers.get("clamp"))
    text = f"{old.mnemonic} {', '.join(one.text for one in old.operands)} {' '.join(modifiers)}"
    ports = (
        port._replace(reads=port.reads[::-1]) if port.operand in flipped else port for port in user.ports
    )
    return replace(user, effects=machine.decode(parse_instruction(text, old.line)), ports=(*ports,))


def unpacked(loop: SsaLoop, machine: Machine, worth: float) -> Edit:
    """Packed ops in halves, which need no pairs, where at least `worth` copies serve to make the pairs.

    So are the moves of pairs that nothing needs as a pair then.
    """
    parts = {each: found for each in loop.body if (found := _halves(each, machine))}
    copies = dict.fromkeys(parts, 0.0)
    for copy in loop.body:
        users = [user for word, _ in copy.copied for user in loop.users[word]]
        makers = [loop.maker.get(source) for _, source in copy.copied]
        for served in (users, makers):
            if served and parts.keys() >= set(served):
                for each in filter(None, served):
                    copies[each] += 1 / len(served)
                break
    replaced = {each: parts[each] for each, count in copies.items() if count >= worth}

    def needs_pair(user: Operation | None, word: Word) -> bool:
        ports = user.ports if user and user not in replaced and not user.copied else ()
        return not user or any(word in port.reads and len(port.reads) > 1 for port in ports)

    for copy in loop.body:
        is_free = len(copy.copied) > 1 and all(port.files for port in copy.ports)
        if is_free and not any(needs_pair(user, word) for word in copy.results for user in loop.users[word]):
            line = copy.effects.instruction.line
            replaced[copy] = [copy_of(machine, source, result, line) for result, source in copy.copied]
    return Edit(replaced=replaced)


def _halves(packed: Operation, machine: Machine) -> list[Operation]:
    is_free = packed.is_pure and Trait.PACKED_F32 in packed.effects.traits
    is_free = is_free and all(port.files for port in packed.ports)
    held = {
        register: word
        for port in (packed.ports if is_free else ())
        for register, word in zip(port.registers, port.reads, strict=True)
        if word
    }
    sources = [word for port in packed.ports for word in port.reads if word]
    if not is_free or set(held.values()) != set(sources) or not (instructions := halves(packed.effects)):
        return []
    parts = [lift(machine.decode(instruction), dict(held)) for instruction in instructions]
    return [*map(making, parts, packed.results)]
