"""Whether all that depends on where code lies still holds in AFTER.

The proof follows the flow graph from a function's start. So each other way in must lead to code that is
unchanged, or be proved too.
"""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import replace

from shadowfill.ir.errors import Finding
from shadowfill.ir.instruction import Instruction, Operand
from shadowfill.ir.program import Address, Block, Function, Program
from shadowfill.oracle.checker.verdict import Answer, Verdict

_KERNEL_ALIGNMENT = 256
_BRANCH_REACH = range(-(2**17), 2**17)  # in bytes from the next instruction: 16 bits of words
_BRANCHES = ("s_branch", "s_cbranch", "s_call_b64")
# What compilers put in a preload header. It leaves unknown values in SGPRs, as the preloading does.
_LOADS_ARGUMENTS = ("s_load_dword", "s_waitcnt", "s_nop", "s_branch", "s_trap", ".p2align", ".fill", ".cfi_")


def spelling(function: Function) -> Hashable:
    """Equal for two functions only if their code is the same."""
    return (
        *(
            (
                block.successors,
                *((one.text, one.operands, *one.modifiers.values()) for one in block.instructions),
            )
            for block in function.blocks
        ),
    )


def misplacements(before: Program, after: Program) -> Iterator[Verdict]:
    """What concerns the whole file."""
    unresolved = after.addresses.unresolved or before.addresses.unresolved
    if unresolved and _all_code(before) != _all_code(after):
        where = "here" if after.addresses.unresolved else f"on line {unresolved[0]} of the original"
        cause = f"the code has changed, and it is not known where the address that is made {where} leads"
        yield _verdict("unknown", (after.addresses.unresolved or (1,))[0], cause)
    if len(after.addresses.overruns) > len(before.addresses.overruns):
        yield _verdict(
            "wrong", after.addresses.overruns[0], "the code has grown past the place that this asks for"
        )
    far = list(_out_of_reach(after))
    if len(far) > len(list(_out_of_reach(before))):
        yield from far


def lost_entries(before: Program, old: Function, after: Program, new: Function) -> Iterator[Verdict]:
    line = next(new.instructions()).line
    if old.descriptor and _loses_alignment(before, after, old.name):
        yield _verdict("unknown", line, f"`{new.name}` may no longer start at a multiple of 256 bytes")
    if _open_code(old) != _open_code(new):
        cause = "code differs that is reached from a label whose address is taken, by a way that is not known"
        yield _verdict("unknown", line, cause)
    is_preloaded = old.descriptor.get("user_sgpr_kernarg_preload_length")
    keeps_header = old.preload_entry is not None and _header(old) == _header(new)
    if (
        is_preloaded
        and not (keeps_header and new.preload_entry)
        and _placed(before, old) != _placed(after, new)
    ):
        cause = "waves with preloaded arguments start 256 bytes in, and the code up to there is not the same"
        yield _verdict("unknown", line, cause)


def preloaded(old: Function, new: Function) -> list[tuple[Function, Function]]:
    """The two as a wave with preloaded arguments runs them, unless the proof from their start covers that."""
    if old.preload_entry is None or new.preload_entry is None or all(map(_only_loads_arguments, (old, new))):
        return []
    return [(_entered_at(old, old.preload_entry), _entered_at(new, new.preload_entry))]


def _verdict(answer: Answer, line: int, cause: str) -> Verdict:
    return Verdict(answer, (Finding("encoding", line, cause),))


def _placed(program: Program, function: Function) -> Hashable:
    """With the addresses, since what lies between the instructions counts too."""
    return spelling(function), *(program.addresses.lines.get(one.line) for one in function.instructions())


def _all_code(program: Program) -> Hashable:
    return (*(_placed(program, function) for function in program.functions),)


def _is_aligned(address: Address) -> bool:
    return address.alignment >= _KERNEL_ALIGNMENT and address.offset % _KERNEL_ALIGNMENT == 0


def _loses_alignment(before: Program, after: Program, kernel: str) -> bool:
    """Behind a statement of unknown size, only the same code is sure to end at the same address."""
    old, new = before.addresses.labels[kernel], after.addresses.labels[kernel]
    if _is_aligned(new) or (old.alignment >= _KERNEL_ALIGNMENT and not _is_aligned(old)):
        return False
    return _is_aligned(old) or _all_code(before) != _all_code(after)


def _out_of_reach(program: Program) -> Iterator[Verdict]:
    addresses = program.addresses
    for branch in (one for function in program.functions for one in function.instructions()):
        if branch.mnemonic.startswith(_BRANCHES) and branch.operands:
            source, target = addresses.lines.get(branch.line), addresses.labels.get(branch.operands[-1].text)
            if source and target and source.section == target.section:
                distance = target.at_most - source.at_most - 4
                if distance not in _BRANCH_REACH:
                    cause = (
                        f"{branch.mnemonic} reaches 128 KiB, but its target is {abs(distance):,} bytes away"
                    )
                    yield _verdict("wrong" if source.run == target.run else "unknown", branch.line, cause)


def _reached(function: Function, starts: Iterable[int]) -> set[int]:
    found, todo = set(), list(starts)
    while todo:
        if (index := todo.pop()) not in found:
            found.add(index)
            todo += function.blocks[index].successors
    return found


def _texts(block: Block) -> Hashable:
    """A branch's label does not count: the block's successors say where it goes."""
    return (
        *(
            one.mnemonic if one.mnemonic.startswith(_BRANCHES[:2]) else (*one.text.split(), one.operands)
            for one in block.instructions
            if one.mnemonic != ".set"
        ),
    )


def _open_code(function: Function) -> Hashable:
    """An offset may be added to a label's address, so code that nothing else reaches counts too."""
    inner = {index for index in function.entries.values() if index}
    unreached = set(range(len(function.blocks))) - _reached(function, (0, function.preload_entry or 0))
    blocks = sorted(_reached(function, inner | unreached) if inner else ())
    rank = {index: position for position, index in enumerate(blocks)}
    entries = {label: rank[index] if index else None for label, index in function.entries.items()}
    code = (
        (_texts(block), *map(rank.get, block.successors))
        for block in map(function.blocks.__getitem__, blocks)
    )
    return (*sorted(entries.items()), *code)


def _header(function: Function) -> Hashable:
    return (*map(_texts, function.blocks[: function.preload_entry]),)


def _only_loads_arguments(function: Function) -> bool:
    entry = function.preload_entry or 0
    header = function.blocks[:entry]
    is_plain = all(
        one.mnemonic.startswith(_LOADS_ARGUMENTS) for block in header for one in block.instructions
    )
    return (
        is_plain
        and all(to <= entry for block in header for to in block.successors)
        and entry in _reached(function, [0])
    )


def _entered_at(function: Function, index: int) -> Function:
    jump = Instruction(
        "s_branch", (Operand("entry"),), text="s_branch entry", line=next(function.instructions()).line
    )
    moved = (replace(block, successors=(*(to + 1 for to in block.successors),)) for block in function.blocks)
    return replace(
        function, blocks=(Block((), (jump,), (index + 1,)), *moved), entries={}, preload_entry=None
    )
