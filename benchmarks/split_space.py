"""Every packed f32 add, multiply and fma on VGPRs: which splits are legal, and which LLVM would make.

Run it as `python -m shadowfill.benchmarks.split_space`. Z3 proves once that an order is legal if its
second half does not read the first half's result. Each order of each form is then proved or refuted
by the checker's semantics.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import product

from shadowfill.heuristics.unpack import clobbers
from shadowfill.ir.amdgpu.syntax import parse_instruction
from shadowfill.ir.budget import Budget
from shadowfill.ir.instruction import Register
from shadowfill.oracle.semantics.amdgpu import results
from shadowfill.oracle.semantics.equality import equal
from shadowfill.oracle.semantics.lanes import is_safe_without_clobber
from shadowfill.oracle.semantics.terms import Term, symbol
from shadowfill.targets.amdgpu.effects import Effects
from shadowfill.targets.amdgpu.machine import Machine, load_machine
from shadowfill.targets.amdgpu.packed import halves

_COLUMNS = "{:<14}{:<8}{:<22}{:<10}{:>6}"
SOURCES = {"v_pk_add_f32": 2, "v_pk_mul_f32": 2, "v_pk_fma_f32": 3}
Bits = tuple[int, ...]


def overlaps(sources: int) -> Iterator[Bits]:
    """Each way in which the sources can share pairs with the result, pair 0, and with each other."""
    for pairs in product(range(sources + 1), repeat=sources):
        if all(pair <= max((0, *pairs[:index])) + 1 for index, pair in enumerate(pairs)):
            yield pairs


def _every_choice(count: int) -> Iterable[Bits]:
    return product((0, 1), repeat=count)


def packed_forms(opcode: str, negations: Callable[[int], Iterable[Bits]] = _every_choice) -> Iterator[str]:
    count = SOURCES[opcode]
    for pairs, selectors in product(overlaps(count), _every_choice(2 * count)):
        operands = ", ".join(f"v[{2 * pair}:{2 * pair + 1}]" for pair in (0, *pairs))
        for signs in negations(2 * count):
            bits = (selectors[:count], selectors[count:], signs[:count], signs[count:])
            names = ("op_sel", "op_sel_hi", "neg_lo", "neg_hi")
            modifiers = (f"{name}:{list(each)}" for name, each in zip(names, bits, strict=True))
            yield " ".join([opcode, operands, *modifiers])


def _run(code: Sequence[Effects]) -> dict[Register, Term]:
    written: dict[Register, Term] = {}

    def read(register: Register) -> Term:
        return written.get(register) or symbol(register)

    for effects in code:
        written.update(results(effects, read))
    return written


def decided_orders(packed: Effects, machine: Machine) -> frozenset[str]:
    """The orders that the checker's semantics prove. Raises if it can neither prove nor refute one."""
    parts = [machine.decode(half) for half in halves(packed) or ()]
    before, legal = _run([packed]), set()
    for order, after in (("low_first", _run(parts)), ("high_first", _run(parts[::-1]))):
        answers = {equal(before[each], after[each], Budget.of(10)).status for each in before}
        if answers == {"proved"}:
            legal.add(order)
        elif "refuted" not in answers:
            raise RuntimeError(f"{order} is undecided for {packed.instruction.text}")
    return frozenset(legal)


def main() -> None:
    machine = load_machine("gfx942")
    print(_COLUMNS.format("opcode", "lemma", "legal orders", "LLVM", "forms"))
    for opcode, count in SOURCES.items():
        is_proved = all(is_safe_without_clobber(count, high_first=order) for order in (False, True))
        forms = (machine.decode(parse_instruction(text)) for text in packed_forms(opcode))
        tally = Counter((" ".join(sorted(decided_orders(each, machine))), clobbers(each)) for each in forms)
        for (orders, gives_up), number in sorted(tally.items()):
            lemma, choice = "proved" if is_proved else "FAILED", "gives up" if gives_up else "splits"
            print(_COLUMNS.format(opcode, lemma, orders or "none", choice, number))


if __name__ == "__main__":
    main()
