"""Chooses which small vectors cross blocks packed, at the least cost in instructions and VGPRs.

Each value is *made* in one form and *carried* to other blocks in one form. A block pays once to
pack or unpack a value that it needs in the other form. Shuffles, inserts, selects and bitwise
operations work in either form, at different prices, so they tie the choices of a web together.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from ortools.sat.python import cp_model
from ortools.sat.python.cp_model import CpModel, LinearExpr, LiteralT

from shadowfill.ir.budget import Budget
from shadowfill.ir.llvm_ir import IntegerShape, IrStatement, constant_lanes
from shadowfill.ir.llvm_ir_webs import Webs
from shadowfill.ir.problem import Status
from shadowfill.solver.cpsat.settings import new_solver

TRIPS = 8  # what a block in a loop weighs against one outside it
VGPR_COST = 2  # instructions that one VGPR is worth
_DEEPEST = 8

_WORD_WISE = ("and", "or", "xor", "select")
_EITHER_FORM = (*_WORD_WISE, "shufflevector", "insertelement", "freeze")
_SDWA_READS = ("add", "sub", "mul")
_READS_ANY_BYTE = ("zext", "sext", "uitofp", "extractelement")


@dataclass(frozen=True)
class RewriteCost:
    """Instructions weighted by loop depth, and VGPRs."""

    instructions: int
    vgprs: int

    @property
    def total(self) -> int:
        return self.instructions + VGPR_COST * self.vgprs


@dataclass(frozen=True)
class Choice:
    """`cost` counts the instructions that depend on the choice, and the small vectors on the fullest edge."""

    packed: frozenset[str]
    cost: RewriteCost
    status: Status
    bound: int


def weight(loop_depth: int) -> int:
    return int(TRIPS ** min(loop_depth, _DEEPEST))


def best_packing(webs: Webs, budget: Budget, vgpr_limit: int | None = None) -> Choice:
    """Of equally cheap choices, one that packs most."""
    packing = _Packing(webs)
    if vgpr_limit is not None:
        packing.model.add(packing.vgprs <= vgpr_limit)
    return packing.solve(budget.seconds_left, budget.seed)


def cost_of(webs: Webs, packed: Collection[str]) -> RewriteCost:
    packing = _Packing(webs)
    for name, carried in packing.carried.items():
        packing.model.add(carried == (name in packed))
    return packing.solve(float("inf"), 0).cost


class _Packing:
    """A literal is true for the packed form."""

    def __init__(self, webs: Webs):
        self.webs, self.model = webs, CpModel()
        self.packed = self.model.new_bool_var("packed")
        self.model.add(self.packed == 1)
        self.carried = {name: self.model.new_bool_var(f"carried {name}") for name in webs.crossing}
        self.made = {name: self._made(webs.function.values[name]) for name in webs.shapes}
        self.terms: list[LinearExpr | int] = []
        for name in webs.shapes:
            self._pay_for_making(name)
            self._pay_for_conversions(name)
        self.vgprs = self._fullest_edge()

    def solve(self, seconds: float, seed: int) -> Choice:
        instructions, scale = sum(self.terms), len(self.carried) + 1
        spread = sum(1 - carried for carried in self.carried.values())
        self.model.minimize(scale * (instructions + VGPR_COST * self.vgprs) + spread)
        solver = new_solver(seconds, seed)
        solver.parameters.linearization_level = 2
        status = solver.solve(self.model)
        if status not in (cp_model.OPTIMAL, cp_model.FEASIBLE):
            return Choice(
                frozenset(),
                RewriteCost(0, 0),
                "infeasible" if status == cp_model.INFEASIBLE else "unknown",
                0,
            )
        return Choice(
            frozenset(name for name, carried in self.carried.items() if solver.value(carried)),
            RewriteCost(solver.value(instructions), solver.value(self.vgprs)),
            "optimal" if status == cp_model.OPTIMAL else "feasible",
            int(solver.best_objective_bound) // scale,
        )

    def _made(self, value: IrStatement) -> LiteralT:
        if value.opcode == "phi":
            return self.carried[value.name or ""]
        if value.opcode in _EITHER_FORM:
            return self.model.new_bool_var(f"made {value.name}")
        is_kernel_argument = value.opcode == "argument" and self.webs.function.is_kernel
        return self.packed if is_kernel_argument or _works_on_words(value) else ~self.packed

    def _needed(self, user: IrStatement) -> LiteralT | None:
        if user.name in self.made and user.opcode in ("phi", *_EITHER_FORM):
            return self.made[user.name]
        if user.opcode in _READS_ANY_BYTE or (user.opcode in _SDWA_READS and self.webs.features.has_sdwa):
            return None
        return self.packed if _works_on_words(user) else ~self.packed

    def _pay(self, instructions: int, blocks: Collection[str], *conditions: LiteralT) -> None:
        """Work on a value from outside a loop is hoisted, so only loops that hold all `blocks` weigh."""
        paid = self.model.new_bool_var("")
        self.model.add_bool_or([paid]).only_enforce_if(conditions)
        self.terms.append(instructions * weight(self.webs.loop_depth(*blocks)) * paid)

    def _pay_for_making(self, name: str) -> None:
        value, shape, made = self.webs.function.values[name], self.webs.shapes[name], self.made[name]
        if value.opcode in _WORD_WISE:
            self._pay(shape.lanes - shape.words, [value.block], ~made)
        elif value.opcode == "insertelement":
            self._pay(2, [value.block], made)
        elif value.opcode == "shufflevector":
            self._pay(_permutes(value, shape, self.webs), [value.block], made)

    def _pay_for_conversions(self, name: str) -> None:
        home, shape = self.webs.function.values[name].block, self.webs.shapes[name]
        needs: dict[str, list[LiteralT]] = {home: [self.carried[name]] if name in self.carried else []}
        for user, block in self.webs.reads(name):
            needed = self._needed(user)
            needs.setdefault(block, []).extend([] if needed is None else [needed])
            if user.opcode == "extractelement" and not _is_low_lane(user, shape):
                self._pay(1, [home, block], self._at_hand(name, block))
        self._pay_for_masks(name)
        for block, forms in needs.items():
            at_hand = self._at_hand(name, block)
            self._pay(self._packing_cost(shape), [home, block], ~at_hand, self._any(forms))
            self._pay(shape.lanes, [home, block], at_hand, self._any([~form for form in forms]))

    def _pay_for_masks(self, name: str) -> None:
        """A lane leaves its block zero-extended."""
        value = self.webs.function.values[name]
        phis = [
            user.name or ""
            for user, block in self.webs.reads(name)
            if user.opcode == "phi" and block == value.block
        ]
        leaving = [~self.carried[each] for each in (name, *phis) if each in self.carried]
        if value.opcode != "phi":
            self._pay(self.webs.shapes[name].lanes, [value.block], ~self.made[name], self._any(leaving))

    def _at_hand(self, name: str, block: str) -> LiteralT:
        is_home = self.webs.function.values[name].block == block
        return self.made[name] if is_home else self.carried.get(name, ~self.packed)

    def _any(self, literals: Sequence[LiteralT]) -> LiteralT:
        """A literal that each of `literals` implies."""
        result = self.model.new_bool_var("")
        for literal in literals:
            self.model.add_implication(literal, result)
        return result

    def _packing_cost(self, shape: IntegerShape) -> int:
        """Each further lane of a word is masked, shifted and merged, unless SDWA picks the bytes."""
        if shape.width == 8 and self.webs.features.has_sdwa:
            return shape.lanes - (shape.lanes % 4 == 1)
        return 5 * (shape.lanes - shape.words) // 2

    def _fullest_edge(self) -> cp_model.IntVar:
        shapes = self.webs.shapes
        vgprs = self.model.new_int_var(0, sum(shape.lanes for shape in shapes.values()), "vgprs")
        for live in self.webs.live_in.values():
            saved = sum(
                (shapes[name].lanes - shapes[name].words) * self.carried[name] for name in sorted(live)
            )
            self.model.add(vgprs >= sum(shapes[name].lanes for name in live) - saved)
        return vgprs


def _works_on_words(statement: IrStatement) -> bool:
    return statement.opcode in ("load", "store", "bitcast") or statement.callee.startswith("@llvm.amdgcn.")


def _is_low_lane(extract: IrStatement, shape: IntegerShape) -> bool:
    index = constant_lanes(extract.operands[1].text, 1)
    return index is not None and (index[0] or 0) * shape.width % 32 == 0


def _permutes(shuffle: IrStatement, shape: IntegerShape, webs: Webs) -> int:
    """`v_perm_b32` makes a word from two; a word that is taken over whole is free."""
    source = webs.features.small(shuffle.operands[0].type)
    assert source
    per_word, mask, count = max(1, 32 // shape.width), shuffle.mask, 0
    for start in range(0, shape.lanes, per_word):
        picks = {
            lane: divmod(pick, source.lanes)
            for lane, pick in enumerate(mask[start : start + per_word])
            if pick is not None
        }
        words = {(operand, pick // per_word) for operand, pick in picks.values()}
        if len(words) > 1 or any(pick % per_word != lane for lane, (_, pick) in picks.items()):
            count += max(1, len(words) - 1) * (1 if shape.width % 8 == 0 else per_word)
    return count
