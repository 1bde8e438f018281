"""Generated loops of many blocks, and a quick way from a loop to a rewrite of it in a given shape."""

from random import Random

from fuzz.random_loops import _Kernel, _padded

from shadowfill.flows.amdgpu.permissions import body_of, writable
from shadowfill.flows.amdgpu.regions import read_source, regions_of
from shadowfill.flows.amdgpu.register_limits import register_limits_for
from shadowfill.flows.amdgpu.shapes import planned, shaped, shapes, tightened
from shadowfill.flows.options import Options
from shadowfill.ir.budget import Budget
from shadowfill.oracle.splits import legal_orders
from shadowfill.solver.engine import II
from shadowfill.solver.local.search import WindowPacking
from shadowfill.targets.amdgpu.emission.layout import lay_out
from shadowfill.targets.amdgpu.emission.steps import Plan
from shadowfill.targets.amdgpu.emission.text import write
from shadowfill.targets.amdgpu.lowering.problem import lower
from shadowfill.targets.amdgpu.machine import CHIPS

_MASKED = (
    "plain",
    "plain",
    "packed",
    "global_load",
    "global_load",
    "lds_load",
    "global_store",
    "carry",
    "select",
)


def rewritten(text, shape=-1, effort=0.002, **options):
    """The plan and the text of the first loop, whether or not it is faster."""
    options = Options(**options)
    program, machine = read_source("k.s", text, options)
    region = regions_of(machine, program, None)[0]
    registers, budget = register_limits_for(region, options), Budget.of(float("inf"))
    site = body_of(region, registers, options)
    lowered = lower(site, writable(site, registers, options)[0], legal_orders)
    offered = shapes(site, lowered.freedom)
    problem = shaped(lowered, *offered[min(shape, len(offered) - 1)])
    while True:
        schedule = WindowPacking().run(problem, None, II, effort, budget).schedule
        if isinstance(plan := planned(lowered, schedule, registers.sizes, budget), Plan):
            return plan, write(program, site, lay_out(plan))
        problem = tightened(problem, plan)


def random_path(seed):
    rng = Random(seed)
    chip = rng.choice(sorted(CHIPS))
    return _padded(_Paths(rng, chip).text(f"loop{seed}"), chip)


class _Paths(_Kernel):
    """The saved masks are in s[18:29]."""

    def text(self, name):
        self.kinds.pop("rare", None)
        self.cold, self.leaves = [], set()
        return super().text(name).replace("next_free_sgpr 18", "next_free_sgpr 32")

    def entry(self):
        return [*super().entry(), "s_mov_b64 s[26:27], 0", "s_mov_b64 s[28:29], exec"]

    def label(self):
        self.labels += 1
        return f".L{self.name}_{self.labels}"

    def loop(self):
        rng, top, done, self.other = self.rng, f".L{self.name}_top", self.label(), self.label()
        self.done = done
        shape = rng.choice(("plain", "plain", "latch above", "tested within", "divergent"))
        self.diverges = shape == "divergent"
        pieces = [self.part(0, False) for _ in range(rng.randint(2, 7))]
        pieces.insert(rng.randint(0, len(pieces)), ["s_sub_u32 s2, s2, 1"])
        test = ["s_cmp_lt_i32 s2, 1", f"s_cbranch_scc1 {done}"]
        if shape == "tested within":
            pieces.insert(rng.randint(0, len(pieces)), test)
        body = [line for piece in pieces for line in piece]
        if shape == "latch above":
            latch = self.label()
            lines = [
                f"s_branch {top}",
                f"{latch}:",
                *self.piece(),
                *test,
                f"{top}:",
                *body,
                f"s_branch {latch}",
            ]
        elif shape == "tested within":
            lines = [f"{top}:", *body, f"s_branch {top}"]
        elif shape == "divergent":
            leave = ["v_and_b32_e32 v7, 1, v0", "v_cmp_le_i32_e32 vcc, s2, v7", "s_andn2_b64 exec, exec, vcc"]
            lines = [f"{top}:", *body, *leave, f"s_cbranch_execnz {top}", f"s_branch {done}"]
        else:
            lines = [f"{top}:", *body, "s_cmp_gt_i32 s2, 0", f"s_cbranch_scc1 {top}"]
            lines += [f"s_branch {done}"] * bool(self.cold or self.leaves - {done})
        if self.other in self.leaves:
            self.cold += [f"{self.other}:", *self.piece()]
        return [*lines, *self.cold, f"{done}:", "s_mov_b64 exec, s[28:29]"]

    def part(self, depth, is_masked):
        rng = self.rng
        kinds = {
            "piece": 4 + 6 * depth,
            "masked": 2,
            "uniform": 1.2 - is_masked,
            "leave": 0.6 * (not is_masked),
        }
        kind = rng.choices(list(kinds), list(kinds.values()))[0] if depth < 2 else "piece"
        if kind != "piece":
            return getattr(self, kind)(depth, is_masked)
        if is_masked and rng.random() < 0.9:
            return getattr(self, rng.choice(_MASKED))()
        lines = self.piece()
        return self.plain() if depth and "s_barrier" in lines and is_masked else lines

    def arm(self, depth, is_masked):
        return [line for _ in range(self.rng.randint(1, 3)) for line in self.part(depth + 1, is_masked)]

    def masked(self, depth, _):
        """The mask is empty in some trips and full in others."""
        rng, saved = self.rng, f"s[{18 + 2 * depth}:{19 + 2 * depth}]"
        condition = rng.choice(("vcc", "s[22:23]", saved))

        def skipped():
            join, arm = self.label(), self.arm(depth, True)
            if rng.random() < 0.15:
                arm += ["s_or_b64 s[26:27], s[26:27], exec"]
            return [f"s_cbranch_execz {join}", *arm, f"{join}:"] if rng.random() < 0.85 else arm

        lines = [f"s_mul_i32 s24, s2, {rng.choice((13, 29, 47))}", "s_and_b32 s24, s24, 127"]
        lines += [f"v_cmp_{rng.choice(('lt', 'gt'))}_u32_e64 {condition}, s24, v0"]
        if rng.random() < 0.1:
            lines[-1:] = [f"s_mov_b64 {saved}, exec", "v_cmpx_lt_u32_e32 vcc, s24, v0"]
            return [*lines, *skipped(), f"s_mov_b64 exec, {saved}"]
        lines += [f"s_and_saveexec_b64 {saved}, {condition}"]
        if rng.random() < 0.1 and not depth and not self.diverges:
            return [*lines, *skipped(), "s_mov_b64 exec, s[28:29]"]
        if rng.random() < 0.3:
            lines += [f"s_xor_b64 {saved}, exec, {saved}", *skipped()]
            lines += rng.choice(
                (
                    [f"s_andn2_saveexec_b64 {saved}, {saved}"],
                    [f"s_or_saveexec_b64 {saved}, {saved}", f"s_xor_b64 exec, exec, {saved}"],
                )
            )
        return [*lines, *skipped(), f"s_or_b64 exec, exec, {saved}"]

    def uniform(self, depth, is_masked):
        rng, join, other = self.rng, self.label(), self.label()
        test, arm = f"s_bitcmp1_b32 s2, {rng.randrange(2)}", self.arm(depth, is_masked)
        shape = rng.choice(("if", "else", "cold"))
        if shape == "cold":
            self.cold += [f"{other}:", *arm, f"s_branch {join}"]
            return [test, f"s_cbranch_scc1 {other}", f"{join}:"]
        if shape == "else":
            arm += [f"s_branch {join}", f"{other}:", *self.arm(depth, is_masked)]
        return [test, f"s_cbranch_scc0 {other if shape == 'else' else join}", *arm, f"{join}:"]

    def leave(self, *_):
        target = self.rng.choice((self.done, self.other))
        self.leaves.add(target)
        return [f"s_cmp_eq_u32 s2, {self.rng.choice((2, 3, 5))}", f"s_cbranch_scc1 {target}"]

    def results(self):
        gathered = ["v_cndmask_b32_e64 v8, v8, v9, s[26:27]"] * (self.rng.random() < 0.5)
        return [*gathered, *super().results()]
