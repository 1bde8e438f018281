"""A loop's blocks in one line: branches within it go forwards, and the last one closes the loop."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from shadowfill.ir.amdgpu.syntax import parse_instruction
from shadowfill.ir.instruction import Register
from shadowfill.targets.amdgpu.effects import Effects, Trait
from shadowfill.targets.amdgpu.lowering.site import Site, is_alignment
from shadowfill.targets.amdgpu.spelling import INVERSE_BRANCH


@dataclass(frozen=True, eq=False)
class TraceOp:
    """`rank` is that of its block in the trace. A branch may `jump` to a rank, or `exit` to a block.

    Of the branch that closes the loop, `exit` is the block to which it falls. An op with a `mask` runs
    with EXEC set to those registers.
    """

    effects: Effects
    rank: int
    jump: int | None = None
    exit: int | None = None
    mask: tuple[Register, ...] = ()


@dataclass(frozen=True, eq=False)
class LoopTrace:
    ops: Sequence[TraceOp]

    @cached_property
    def targets(self) -> dict[int, int]:
        """For the position of each forward branch, the position at which it lands."""
        starts = {op.rank: position for position, op in reversed(list(enumerate(self.ops)))}
        return {
            position: starts[min(rank for rank in starts if rank >= op.jump)]
            for position, op in enumerate(self.ops)
            if op.jump is not None
        }

    @cached_property
    def guarded(self) -> list[range]:
        """The outermost regions, each from its branch up to where all ways have joined."""
        regions: list[range] = []
        for start, stop in self.targets.items():
            if regions and start < regions[-1].stop:
                regions[-1] = range(regions[-1].start, max(stop, regions[-1].stop))
            else:
                regions.append(range(start, stop))
        return regions

    @cached_property
    def region_of(self) -> dict[int, range]:
        return {position: region for region in self.guarded for position in region}

    @cached_property
    def side_exits(self) -> dict[int, int]:
        """By position, the block to which the branch leaves."""
        return {position: op.exit for position, op in enumerate(self.ops[:-1]) if op.exit is not None}


def trace_of(site: Site) -> LoopTrace:
    """`site.trip` has all the loop's blocks, each before its successors."""
    ops = [op for rank in range(len(site.trip)) for op in _ops_of(site, rank)]
    end, header = len(site.trip), site.function.blocks[site.index].labels[0]
    if ops and ops[-1].exit is not None and all(op.jump != end for op in ops):
        if len(site.trip) == 1:
            return LoopTrace([*ops[:-1], replace(ops[-1], effects=site.code[-1])])
        last = ops.pop()
        opcode = INVERSE_BRANCH[last.effects.opcode]
        return LoopTrace([*ops, replace(last, effects=_branch(site, last.effects, opcode, header))])
    latch = next(site.blocks[index][-1] for index in reversed(site.trip) if site.blocks[index])
    return LoopTrace([*ops, TraceOp(_branch(site, latch, "s_branch", header), end)])


def without_idle_latches(site: Site) -> tuple[int, ...]:
    """LLVM leaves a loop through a block that goes back to the header only if no lane is on."""

    def is_idle(index: int) -> bool:
        code, successors = site.blocks[index], site.function.blocks[index].successors
        return (
            len(successors) == 2
            and successors[0] == site.index != index
            and successors[1] not in site.trip
            and code[-1].opcode == "s_cbranch_execz"
            and all(Trait.SALU in effects.traits for effects in code)
        )

    kept = tuple(index for index in site.trip if not is_idle(index))
    goes_round = set(kept[:1])
    for index in reversed(kept):
        if not goes_round.isdisjoint(site.function.blocks[index].successors):
            goes_round.add(index)
    return kept if len(kept) > 1 and goes_round == set(kept) else site.trip


def _ops_of(site: Site, rank: int) -> Iterator[TraceOp]:
    index = site.trip[rank]
    code, block = site.blocks[index], site.function.blocks[index]
    ranks = {member: place or len(site.trip) for place, member in enumerate(site.trip)}
    branch = code[-1] if code and Trait.BRANCH in code[-1].traits else None
    if rank == 0 or not all(map(is_alignment, code)):  # the header's alignment stays in front of it
        yield from (TraceOp(effects, rank) for effects in code if effects is not branch)
    onward = block.successors[0]
    if branch and branch.opcode != "s_branch" and len(block.successors) + block.falls_off > 1:
        taken, onward, opcode = block.successors[0], index + 1, branch.opcode
        if onward not in ranks or ranks.get(taken) == rank + 1:
            taken, onward, opcode = onward, taken, INVERSE_BRANCH[opcode]
        effects = _branch(site, branch, opcode, branch.instruction.operands[-1].text)
        yield TraceOp(effects, rank, ranks[taken]) if taken in ranks else TraceOp(effects, rank, exit=taken)
    if ranks[onward] != rank + 1:
        model = code[-1] if code else site.code[0]
        yield TraceOp(_branch(site, model, "s_branch", "join"), rank, ranks[onward])


def _branch(site: Site, model: Effects, opcode: str, label: str) -> Effects:
    """It has the line of its `model`. Only the closing branch keeps its label when it is written out."""
    if model.opcode == opcode and model.instruction.operands[-1].text == label:
        return model
    text = f"{opcode} {label.partition(' #')[0]}"  # the reader counts numeric labels
    return site.machine.decode(parse_instruction(text, model.instruction.line))
