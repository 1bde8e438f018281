"""Which small vectors LLVM's LiveRegOptimizer packs: its filter as first proposed, and as it is in LLVM 22.

The pass takes each value in turn, from the last to the first. If the filter accepts it, the pass
packs it with all the PHIs that it reaches and that the filter accepts too.
"""

import re
from collections.abc import Callable

from shadowfill.ir.llvm_ir import IrStatement, shape_of
from shadowfill.ir.llvm_ir_webs import CASTS, LANE_MOVES, Webs

Filter = Callable[[Webs, IrStatement], bool]

_FIRST_THRESHOLD = 12
_FIRST_COST_PER_LANE = 2
_FIRST_NATIVE = re.compile(r"@llvm\.amdgcn\.([sufb]+dot|dot4|s?mfma|sw?mmac|wmma)")
_SDWA_OPERATIONS = ("add", "sub", "and", "or", "xor")


def current_filter(webs: Webs, value: IrStatement) -> bool:
    """Some user takes the packed form: a store, any intrinsic, or one word of SDWA arithmetic."""

    def is_native(user: IrStatement) -> bool:
        if user.opcode == "store" or user.callee.startswith("@llvm."):
            return True
        shape = shape_of(user.type)
        fits = shape is not None and shape.is_vector and shape.width in (8, 16) and shape.bits <= 32
        return fits and webs.features.has_sdwa and user.opcode in _SDWA_OPERATIONS

    def counts(user: IrStatement) -> bool:
        return user.block != value.block or _is_looked_through(user) or value.opcode == "phi"

    return _reaches(webs, value, counts, is_native)


def first_filter(webs: Webs, value: IrStatement) -> bool:
    """The value is costly, or a store or a dot or matrix intrinsic uses it.

    Whether a user in the same block counts depends on the definition, not on that user.
    """
    shape = shape_of(value.type)
    assert shape
    scalarising = _FIRST_COST_PER_LANE * shape.lanes if shape.width <= 16 else 0
    if _size_and_latency(value, shape.lanes) + scalarising >= _FIRST_THRESHOLD:
        return True
    return _reaches(
        webs,
        value,
        lambda user: user.block != value.block or _is_looked_through(value),
        lambda user: user.opcode == "store" or bool(_FIRST_NATIVE.match(user.callee)),
    )


def packed_by_llvm(webs: Webs, accepts: Filter = current_filter) -> frozenset[str]:
    """The crossing values that the pass carries packed."""
    packed: set[str] = set()
    for value in reversed(list(webs.function.statements())):
        if value.name in webs.shapes and not (value.opcode == "phi" and value.name in packed):
            packed |= _packed_with(webs, value, lambda each: accepts(webs, each), packed)
    return frozenset(packed.intersection(webs.crossing))


def _packed_with(
    webs: Webs, start: IrStatement, accepts: Callable[[IrStatement], bool], done: set[str]
) -> set[str]:
    function = webs.function
    phis: dict[str, IrStatement] = {}
    definitions: set[str] = set()
    waiting, seen = [start], set()
    while waiting:
        value = waiting.pop()
        if value in seen or (value.opcode == "phi" and value.name in done) or not accepts(value):
            continue
        seen.add(value)
        assert value.name
        users = function.users[value.name]
        waiting += [user for user in users if user.opcode == "phi"]
        if value.opcode != "phi":
            if any(user.opcode != "phi" and user.block != value.block for user in users):
                definitions.add(value.name)
            continue
        phis[value.name] = value
        for name in (each.text for each in value.operands if each.text != "zeroinitializer"):
            source = function.values.get(name)
            if source is None or source.opcode == "argument":
                return set()  # any other constant, or an argument, makes the pass give up
            if source.opcode == "phi":
                waiting.append(source)
            else:
                definitions.add(name)
    return definitions | _complete(phis, definitions | done | {"zeroinitializer"})


def _complete(phis: dict[str, IrStatement], packed: set[str]) -> set[str]:
    """A PHI stays packed only if all that comes into it is."""
    kept = set(phis)
    while broken := {name for name in kept if {each.text for each in phis[name].operands} - kept - packed}:
        kept -= broken
    return kept


def _reaches(
    webs: Webs,
    value: IrStatement,
    counts: Callable[[IrStatement], bool],
    is_native: Callable[[IrStatement], bool],
) -> bool:
    waiting, seen = [value], {value}
    while waiting:
        for user in filter(counts, webs.function.users[waiting.pop().name or ""]):
            if is_native(user):
                return True
            if user not in seen and _is_looked_through(user):
                seen.add(user)
                waiting.append(user)
    return False


def _is_looked_through(statement: IrStatement) -> bool:
    return statement.opcode in LANE_MOVES + CASTS or statement.callee == "@llvm.amdgcn.perm"


def _size_and_latency(value: IrStatement, lanes: int) -> int:
    """Close to what `opt -passes='print<cost-model>' -cost-kind=size-latency` gives for bytes."""
    if value.opcode == "phi" or value.opcode in CASTS:
        return 0
    return 1 if value.opcode in ("load", "insertelement") else lanes
