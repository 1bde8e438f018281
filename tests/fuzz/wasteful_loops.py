"""Random loops with work to remove: copies, invariants, repeats, roundings, spills and masked gathers.

    cd tests && python -m fuzz.wasteful_loops --count 10000

Each loop is made lean without any search. What the checker passes must do in the emulator what the input
does, and so must a mutant of it that the checker passes. With --solve, each is also solved.
"""

import argparse
import sys
import tempfile
from collections import Counter
from pathlib import Path
from random import Random

from fuzz.random_loops import _FIRST, _SCALARS, _Kernel, _padded
from fuzz.solve_loops import differs

import shadowfill
from shadowfill.benchmarks.mutation import mutants
from shadowfill.flows.amdgpu.regions import read_source, regions_of
from shadowfill.flows.amdgpu.register_limits import register_limits_for
from shadowfill.flows.amdgpu.removal import lean_loops, lean_region
from shadowfill.flows.amdgpu.scores import Scores
from shadowfill.flows.options import Options
from shadowfill.ir.amdgpu.reader import read_program
from shadowfill.ir.budget import Budget
from shadowfill.oracle.checker import Rules, check
from shadowfill.targets.amdgpu.machine import CHIPS

_WASTE = {
    "copy": 8,
    "parked": 3,
    "invariant": 4,
    "repeat": 3,
    "pairs": 3,
    "rounding": 2,
    "gather": 2,
    "spill": 4,
}
_SECONDS = 60
_SECONDS_FOR_A_MUTANT = 0.5  # a proof takes a tenth of that, and a failing one far longer


class _WastefulKernel(_Kernel):
    """v7 holds what a NaN rounds to, and s3 a selector."""

    def __init__(self, rng, chip):
        super().__init__(rng, chip)
        self.kinds = {kind: weight / 2 for kind, weight in self.kinds.items()}
        self.kinds |= {kind: weight for kind, weight in _WASTE.items() if rng.random() < 0.6}
        if chip == "gfx90a":
            self.kinds.pop("spill", None)

    def text(self, name):
        fields = "\t.amdhsa_private_segment_fixed_size 32\n\t.amdhsa_enable_private_segment 1\n"
        end = "\t.end_amdhsa_kernel"
        return super().text(name).replace(end, fields * ("spill" in self.kinds) + end)

    def entry(self):
        selector = self.rng.choice(("0x5040100", "0x5040100", "0x1000504", "0x7060100"))
        slots = [f"scratch_store_dword off, v{_FIRST + at}, off offset:{4 * at}" for at in range(8)]
        lines = ["v_mov_b32_e32 v7, 0x7fff", f"s_mov_b32 s3, {selector}", *slots * ("spill" in self.kinds)]
        return super().entry() + lines

    @property
    def has_agprs(self):
        return super().has_agprs or "parked" in self.kinds

    def copy(self):
        rng, first, pair = self.rng, self.source(), self.source(2)
        return rng.choice(
            (
                *[[f"v_mov_b32_e32 {self.result()}, {first}"]] * 3,
                [f"v_add_u32_e32 {self.result()}, 0, {first}"],
                [f"s_mov_b32 {', '.join(rng.choices(_SCALARS, k=2))}"],
                [f"v_pk_mov_b32 {self.result(2)}, {pair}, {self.source(2)} op_sel:[{rng.randrange(2)},1]"],
            )
        )

    def parked(self):
        register, spare = self.source(), f"a{self.rng.randrange(16)}"
        return [
            f"v_accvgpr_write_b32 {spare}, {register}",
            *self.plain(),
            f"v_accvgpr_read_b32 {register}, {spare}",
        ]

    def invariant(self):
        made = self.result()
        first = self.rng.choice(
            (f"v_add_u32_e32 {made}, 64, v1", f"v_mov_b32_e32 {made}, 5", f"v_or_b32_e32 {made}, s4, v0")
        )
        return [first, f"v_xor_b32_e32 {self.result()}, {made}, {self.source()}"]

    def repeat(self):
        sources = f"{self.source()}, {self.source()}"
        return [f"v_add_f32_e32 {self.result()}, {sources}" for _ in range(2)] + self.plain()

    def pairs(self):
        low, sources = self.place(2), [self.source(), self.source()]
        moves = [f"v_mov_b32_e32 v{low + half}, {source}" for half, source in enumerate(sources)]
        picks = self.rng.choice(("", " op_sel_hi:[0,1]"))
        return [*moves, f"v_pk_mul_f32 {self.result(2)}, v[{low}:{low + 1}], {self.source(2)}{picks}"]

    def rounding(self):
        lines, halves = [], [f"v{number}" for number in self.rng.sample(range(_FIRST, self.end), 2)]
        for half in halves:
            source, amount = self.source(), self.rng.choice((16, 16, 16, 8))
            lines += [f"v_cmp_lt_u32_e32 vcc, {source}, {self.source()}"]
            lines += [
                f"v_lshrrev_b32_e32 {half}, {amount}, {source}",
                f"v_cndmask_b32_e32 {half}, v7, {half}, vcc",
            ]
        return [
            *lines,
            f"v_perm_b32 {halves[0]}, {halves[0]}, {halves[1]}, s3",
            f"v_xor_b32_e32 {halves[1]}, v0, v4",
        ]

    def gather(self):
        low, self.labels = self.place(2), self.labels + 1
        skip = f".L{self.name}_gathered{self.labels}"
        return [
            f"v_cmp_lt_u32_e64 s[12:13], {self.source()}, {self.source()}",
            f"v_mov_b32_e32 v{low}, 0",
            f"v_mov_b32_e32 v{low + 1}, {self.rng.choice(('0', f'v{low}'))}",
            *("s_and_saveexec_b64 s[16:17], s[12:13]", f"s_cbranch_execz {skip}"),
            *(
                f"global_load_dwordx2 v[{low}:{low + 1}], v1, s[4:5]",
                f"{skip}:",
                "s_or_b64 exec, exec, s[16:17]",
            ),
        ]

    def spill(self):
        at = self.rng.randrange(8)
        store = f"scratch_store_dword off, {self.source()}, off offset:{4 * at}"
        result = self.rng.choice((self.result(), f"v{_FIRST + at}"))
        load = f"scratch_load_dword {result}, off, off offset:{4 * at}"
        return self.rng.choice(([store], [load], [load], [store, *self.plain(), load]))


def wasteful_kernel(seed):
    rng = Random(seed)
    chip = rng.choice(sorted(CHIPS))
    return _padded(_WastefulKernel(rng, chip).text(f"loop{seed}"), chip)


def lean_texts(text, **options):
    """Each version of the first loop from which something is removed, with what is."""
    options = Options(**options)
    program, machine = read_source("k.s", text, options)
    region = regions_of(machine, program, None)[0]
    found = lean_loops(Scores(region, options), register_limits_for(region, options), Budget.of(_SECONDS))
    return [(lean_region(region, lean).program.text, lean.removed) for lean in found if lean.removed]


def judged(seed, tally, *, solves=False):
    """The texts that were passed and are wrong, each with why. `tally` counts what happened."""
    before, options = wasteful_kernel(seed), {"keep_registers": seed % 8 == 7}
    program, machine = read_source("k.s", before, Options())

    def passes(text, seconds=_SECONDS):
        verdict = check(program, read_program(text), machine, Rules(), Budget.of(seconds), refutes=False)
        return verdict.verdict == "ok"

    tally["loops"] += 1
    passed = []
    for text, removed in lean_texts(before, **options)[:1]:
        if not passes(text):
            tally["set aside"] += 1
            continue
        tally.update(["made lean", *removed])
        mutant = next(mutants(read_program(text), machine, seed), None)
        tally["mutants"] += mutant is not None
        passed = [text, *([mutant.text] if mutant and passes(mutant.text, _SECONDS_FOR_A_MUTANT) else [])]
        tally["mutants passed"] += len(passed) - 1
    if solves:
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder) / "k.s").write_text(before)
            result = shadowfill.solve(path, time_limit=3, workers=1, seed=seed, **options)
        tally["solved lean"] += "removed" in result.loops[0].details
        passed.append(result.text)
    return [(text, why) for text in passed if (why := differs(before, text, may_drop_loads=True))]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--solve", action="store_true")
    arguments, tally = parser.parse_args(), Counter()
    for seed in range(arguments.first, arguments.first + arguments.count):
        for text, why in judged(seed, tally, solves=arguments.solve):
            tally["wrong"] += 1
            kept = Path(tempfile.mkdtemp(prefix=f"wasteful{seed}_"))
            (kept / "before.s").write_text(wasteful_kernel(seed))
            (kept / "after.s").write_text(text)
            print(f"seed {seed}: {why} ({kept})")
    print(", ".join(f"{what}: {number}" for what, number in sorted({"wrong": 0, **tally}.items())))
    return tally["wrong"] > 0


if __name__ == "__main__":
    sys.exit(main())
