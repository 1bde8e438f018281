"""LLVM 22's greedy multiply-add combine of GlobalISel, on gfx9 and later."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace

from shadowfill.ir.mir.code import MirFunction, MirInstruction
from shadowfill.targets.amdgpu.generic_fusion import (
    Contraction,
    arithmetic_type,
    behind_negations,
    is_mad_exact,
    may_contract,
    readings,
)
from shadowfill.targets.amdgpu.generic_mir import Type, flushes, is_pure

# Their MAD has no fused form that accumulates in place, so LLVM waits for the MAD.
_PREFERS_MAD = re.compile(r"gfx(90[0249c]|1010|1013)")


def combine(
    function: MirFunction, cpu: str, *, fast: bool = False, legalized: bool = False
) -> list[Contraction]:
    """Top down, each add takes the product that has fewer readers, even if that multiply must stay.

    `fast` is `-fp-contract=fast`. A MAD is formed only once the function is `legalized`.
    """

    def sources(instruction: MirInstruction) -> set[str]:
        return {behind_negations(function, use.text)[0] for use in instruction.uses}

    live = _live(function)
    readers = Counter(source for each in live if each.opcode != "G_FNEG" for source in sources(each))
    made = []
    for user in live:
        ways = list(readings(function, user))
        if not ways:
            continue
        kind = arithmetic_type(function, user)
        if legalized and (kind.element == 64 or kind.count > 1):
            # It sees through a negation only by making a subtract, which these types no longer have.
            ways = [each for each in ways if not each.negates_product]
        if legalized and is_mad_exact(function, cpu, kind):
            ways = [replace(each, opcode="G_FMAD") for each in ways]
        else:
            ways = [each for each in ways if may_contract(each, fast=fast) and _fma_pays(function, cpu, kind)]
        if ways:
            chosen = min(ways, key=lambda each: readers[each.product.operands[0].text])
            readers.subtract(sources(user) - {behind_negations(function, chosen.addend)[0]})
            readers.update(sources(chosen.product))
            if not readers[chosen.product.operands[0].text]:
                readers.subtract(sources(chosen.product))
            made.append(chosen)
    return made


def _fma_pays(function: MirFunction, cpu: str, kind: Type) -> bool:
    if kind.element == 64 or not flushes(function, kind.element):
        return True
    return kind.element == 32 and not _PREFERS_MAD.fullmatch(cpu)


def _live(function: MirFunction) -> list[MirInstruction]:
    """The combiner first deletes, bottom up, the arithmetic that nothing reads."""
    code = [each for each in function.instructions() if not each.opcode.startswith("DBG_")]
    readers = Counter(use.text for each in code for use in each.uses)
    live = []
    for each in reversed(code):
        if is_pure(each) and not any(readers[result.text] for result in each.defs):
            readers.subtract(use.text for use in each.uses)
        else:
            live.append(each)
    return live[::-1]


def greedy_pairs(pairs: Iterable[tuple[int, int]], readers: Mapping[int, int]) -> set[tuple[int, int]]:
    """The same choice among (product, add) pairs of any code, numbered top down."""
    products = defaultdict(list)
    for product, user in sorted(set(pairs)):
        products[user].append(product)
    left, made = dict(readers), set()
    for user in sorted(products):
        chosen = min(products[user], key=left.__getitem__)
        left[chosen] -= 1
        made.add((chosen, user))
    return made
