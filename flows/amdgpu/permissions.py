"""What the options allow for a block, and how much of that can be written out safely."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache

import networkx as nx

from shadowfill.flows.amdgpu.regions import Region
from shadowfill.flows.amdgpu.register_limits import RegisterLimits
from shadowfill.flows.options import Options
from shadowfill.ir.program import Function, Program
from shadowfill.oracle.checker.lds_buffers import LdsBuffers
from shadowfill.oracle.checker.segments import Side
from shadowfill.targets.amdgpu.effects import Trait
from shadowfill.targets.amdgpu.lowering.exec_values import PAIRS_NEEDED
from shadowfill.targets.amdgpu.lowering.freedom import Freedom
from shadowfill.targets.amdgpu.lowering.paths import PathSite, changes_exec, straightened
from shadowfill.targets.amdgpu.lowering.site import EXEC, Site, is_call, is_opaque
from shadowfill.targets.amdgpu.machine import Machine
from shadowfill.targets.amdgpu.spelling import INVERSE_BRANCH

DEFAULT_STAGES = 3
MOST_COPIES = 4
MOST_BLOCKS = 300


def why_skipped(region: Region) -> str | None:
    for instruction in region.function.instructions():
        if Trait.INDEXING in region.machine.decode(instruction).traits:
            return (
                f"`{instruction.mnemonic}` on line {instruction.line} makes instructions reach other "
                "registers than they name"
            )
    for effects in filter(is_call, region.site.code):
        return f"the cycles of the function called on line {region.site.line_of(effects)} are not known"
    return why_fixed(region.program, region.function, region.blocks)


def why_fixed(program: Program, function: Function, blocks: Sequence[int]) -> str | None:
    """Code stays as it is if it can be entered in a way that the flow graph does not show."""
    if program.addresses.unresolved:
        line = program.addresses.unresolved[0]
        return f"line {line} makes an address of code whose target is not known, so no code may move"
    if function.descriptor.get("user_sgpr_kernarg_preload_length"):
        if function.preload_entry is None:
            return "waves with preloaded arguments start 256 bytes in, where no instruction is known to begin"
        if min(blocks) < function.preload_entry:
            return "it lies in the 256 bytes that waves with preloaded arguments skip"
    successors: dict[int, Iterable[int]] = dict(enumerate(block.successors for block in function.blocks))
    flow = nx.DiGraph(successors)
    entries = {label: index for label, index in function.entries.items() if index}
    for label, index in entries.items():
        if nx.has_path(flow, index, blocks[0]):
            return f"it can be reached from `{label}`, whose address is taken"
    if entries and not nx.has_path(flow, 0, blocks[0]):
        return "only a computed jump can reach it"
    return None


def body_of(region: Region, registers: RegisterLimits, options: Options) -> Site:
    """What is scheduled as one: the trace of all the blocks, where the loop needs one and can have it."""
    site = region.site
    is_plain = len(region.blocks) == 1 and not changes_exec(site)
    is_in_place = len(region.blocks) == 1 and options.keep_registers and options.max_stages == 1
    if not region.loop or is_plain or is_in_place or why_no_path(region):
        return site
    sgprs = 0 if options.keep_registers else registers.sizes["s"]
    return straightened(region.site_of(region.blocks), site.trip, sgprs, options.max_stages != 1)


def why_no_path(region: Region) -> str | None:
    loop, function = region.site_of(region.blocks), region.function
    if len(region.blocks) > MOST_BLOCKS:
        return f"it has more than {MOST_BLOCKS}; unroll it less"
    for effects in loop.code:
        where = f"`{effects.instruction.mnemonic}` on line {loop.line_of(effects)}"
        if is_opaque(effects):
            return f"the effects of {where} are not known; move it out of the loop"
        if Trait.BRANCH in effects.traits and effects.opcode not in (*INVERSE_BRANCH, "s_branch"):
            return f"{where} is no plain branch on SCC, VCC or EXEC"
        if (
            Trait.BRANCH in effects.traits
            and region.blocks[1:]
            and " #" in effects.instruction.operands[-1].text
        ):
            return f"{where} goes to a numeric label; give the label a name"
    for index in region.blocks[1:]:
        if (
            not set(function.predecessors[index]).issubset(region.blocks)
            or index in function.entries.values()
        ):
            return f"it is also entered at line {loop.line_of(loop.blocks[index][0])}; give it one entry"
    return _why_no_frame(loop)


def allowed(site: Site, registers: RegisterLimits, options: Options) -> Freedom:
    """Lower bounds are proved under this. Either vector file may hold a value, so only their sum counts."""
    rename = not options.keep_registers
    shared = {name: registers.limits[name] for name in ("vector", "sgpr")} if rename else {}
    return Freedom(
        max_stages=(options.max_stages or DEFAULT_STAGES) if site.is_loop else 1,
        rename=rename,
        use_agprs=True,
        limits={**shared, **registers.asked},
        assume_no_alias=options.assume_no_alias,
        cross_hints=options.cross_hints,
        are_apart=lambda earlier, later: (
            {"buffers", "all"}.isdisjoint(options.no_remove)
            and _buffers(site.machine, site.function).are_apart(earlier, later)
        ),
    )


@lru_cache(maxsize=4)
def _buffers(machine: Machine, function: Function) -> LdsBuffers:
    return LdsBuffers(Side(function, machine.decode, is_kernel=bool(function.descriptor)), machine.isa)


def writable(site: Site, registers: RegisterLimits, options: Options) -> tuple[Freedom, str | None]:
    """Also why it is less than what is allowed, if it is."""
    freedom = allowed(site, registers, options)
    if freedom.rename:
        is_either = registers.sizes["a"] > 0 and options.limits.keys().isdisjoint(("vgpr", "agpr"))
        is_either &= not site.function.has_aliases
        freedom = replace(freedom, use_agprs=is_either, limits=registers.assignable)
    if (freedom.rename or freedom.is_framed) and (cause := _why_in_place(site)):
        return as_allocated(freedom, registers), f"registers and stages stay as they are, since {cause}"
    if freedom.is_framed and (cause := _why_one_stage(site)):
        return replace(freedom, max_stages=1), f"iterations are not overlapped, since {cause}"
    if isinstance(site, PathSite) and (cause := _why_exec_binds(site, options)):
        return freedom, f"vector instructions do not pass the writes of EXEC, since {cause}"
    return freedom, None


def _why_exec_binds(site: PathSite, options: Options) -> str | None:
    if site.lacks_sgprs and options.keep_registers:
        return "--keep-registers leaves no SGPRs for masks"
    if site.lacks_sgprs:
        more = (
            "a lower --occupancy may give them"
            if site.function.descriptor
            else "a whole kernel may have them"
        )
        return f"masks need {PAIRS_NEEDED} free pairs of SGPRs; {more}"
    if effects := site.ties_exec:
        return (
            f"the mask of `{effects.instruction.mnemonic}` on line {site.line_of(effects)} cannot be kept in "
            "SGPRs; change EXEC only by 64-bit logic or compares, and restore it within the same branch"
        )
    return None


def as_allocated(freedom: Freedom, registers: RegisterLimits) -> Freedom:
    return replace(freedom, max_stages=1, rename=False, limits=registers.asked)


def _why_in_place(site: Site) -> str | None:
    for effects in site.code:
        where = f"`{effects.instruction.mnemonic}` on line {site.line_of(effects)}"
        if is_opaque(effects):
            return f"the effects of {where} are not known"
        if isinstance(site, PathSite) and effects is site.widens:
            return f"{where} may switch on lanes that were off before the loop; restore a saved EXEC"
        if not site.is_path and not EXEC.isdisjoint(effects.writes):
            return f"{where} changes the active lanes"
    return None


def _why_one_stage(site: Site) -> str | None:
    for effects in site.code:
        if Trait.FENCE in effects.traits:
            return f"`{effects.instruction.mnemonic}` on line {site.line_of(effects)} is a fence"
    if not site.is_path and site.code[-1].opcode not in INVERSE_BRANCH:
        return "the loop does not end in a test of SCC, VCC or EXEC"
    return _why_no_frame(site)


def _why_no_frame(site: Site) -> str | None:
    if not {site.function.name, *site.function.entries}.isdisjoint(site.function.blocks[site.index].labels):
        return "the function starts at the loop, which leaves no place for a prologue"
    if any(
        site.blocks[index][-1].opcode.startswith("s_setpc") for index in site.entries if site.blocks[index]
    ):
        return "a long branch leads into the loop"
    return None
