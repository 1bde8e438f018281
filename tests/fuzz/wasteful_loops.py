"""Random loops with work to remove: copies, invariants, repeats, roundings, spills, addresses and gathers.

    cd tests && python -m fuzz.wasteful_loops --count 14000

Each loop is made lean without any search. What the checker passes must do in the emulator what the input
does, and so must a mutant of it that the checker passes. llc, which is slow, judges 3 loops in 13 too.
With --solve, each is also solved.
"""

import argparse
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path
from random import Random

from fuzz.random_loops import _FIRST, _SCALARS, _Branching, _Kernel, _padded
from fuzz.solve_loops import complaints_on_paths, differs

import shadowfill
from shadowfill.benchmarks.mutation import mutants
from shadowfill.flows.amdgpu.regions import read_source, regions_of
from shadowfill.flows.amdgpu.register_limits import register_limits_for
from shadowfill.flows.amdgpu.removal import lean_region, lightening
from shadowfill.flows.amdgpu.scores import Scores
from shadowfill.flows.options import Options
from shadowfill.ir.amdgpu.reader import read_program
from shadowfill.ir.budget import Budget
from shadowfill.oracle.checker import Rules, check
from shadowfill.targets.amdgpu.machine import CHIPS
from shadowfill.toolchain.hazard_judge import new_complaints

_WASTE = {
    "copy": 8,
    "parked": 3,
    "invariant": 4,
    "repeat": 3,
    "pairs": 3,
    "rounding": 2,
    "gather": 2,
    "spill": 4,
    "lane_spill": 2,
    "carried": 3,
    "address": 3,
    "counters": 2,
    "rotating": 1,
}
_SECONDS = 60
_SECONDS_FOR_A_MUTANT = 0.5  # a proof takes a tenth of that, and a failing one far longer


class _WastefulKernel(_Kernel):
    """v7 holds what a NaN rounds to, s3 a selector, s30 a buffer's start and s[32:35] scratch's descriptor.

    The VGPRs past `end` hold SGPRs in lanes, three counters, and two LDS addresses a constant apart.
    """

    def __init__(self, rng, chip):
        super().__init__(rng, chip)
        self.kinds = {kind: weight / 2 for kind, weight in self.kinds.items()}
        self.kinds |= {kind: weight for kind, weight in _WASTE.items() if rng.random() < 0.5}
        self.lanes, *self.counting, self.near, self.far = (f"v{self.end + at}" for at in range(6))
        self.has_counted = False

    def text(self, name):
        fields = {"next_free_vgpr": self.end + 24, "accum_offset": self.end + 8, "next_free_sgpr": 36}
        more = (
            {"private_segment_fixed_size": 32, "enable_private_segment": 1} if "spill" in self.kinds else {}
        )
        if more and self.chip == "gfx90a":
            more = {"private_segment_fixed_size": 32, "user_sgpr_private_segment_buffer": 1}
            more |= {"user_sgpr_count": 4, "system_sgpr_private_segment_wavefront_offset": 1}
        text = re.sub(rf"\t\.amdhsa_({'|'.join(fields)}) \d+\n", "", super().text(name))
        lines = "".join(f"\t.amdhsa_{field} {value}\n" for field, value in (fields | more).items())
        return text.replace("\t.end_amdhsa_kernel", f"{lines}\t.end_amdhsa_kernel")

    def entry(self):
        rng, spills = self.rng, "spill" in self.kinds
        descriptor = ["s_mov_b64 s[34:35], s[2:3]", "s_add_u32 s32, s0, s5", "s_addc_u32 s33, s1, 0"]
        lines = [*descriptor, "s_mov_b64 s[0:1], 0"] * (spills and self.chip == "gfx90a") + super().entry()
        selector = rng.choice(("0x5040100", "0x5040100", "0x1000504", "0x7060100"))
        lines += ["v_mov_b32_e32 v7, 0x7fff", f"s_mov_b32 s3, {selector}", "s_movk_i32 s30, 0x2000"]
        lines += [self.slot("store", f"v{_FIRST + at}", at) for at in range(8)] * spills
        lines += [f"v_writelane_b32 {self.lanes}, {one}, {at}" for at, one in enumerate(_SCALARS)]
        lines += [f"v_lshl_add_u32 {one}, v0, 2, {4 * rng.randrange(16)}" for one in self.counting]
        lines += [f"v_and_b32_e32 {self.near}, {rng.choice(('0xfc', '0xfc', '0x1fc'))}, v1"]
        return [
            *lines,
            f"v_{rng.choice(('or_b32', 'add_u32', 'xor_b32'))}_e32 {self.far}, 0x100, {self.near}",
        ]

    def loop(self):
        self.has_counted = False
        return super().loop()

    @property
    def has_agprs(self):
        return super().has_agprs or "parked" in self.kinds or "carried" in self.kinds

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
            f"v_add_u32_e32 v{_FIRST}, {halves[0]}, v{_FIRST}",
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

    def slot(self, verb, register, at):
        if self.chip == "gfx90a":
            return f"buffer_{verb}_dword {register}, off, s[32:35], 0 offset:{4 * at}"
        operands = f"off, {register}" if verb == "store" else f"{register}, off"
        return f"scratch_{verb}_dword{'x2' * (':' in register)} {operands}, off offset:{4 * at}"

    def spill(self):
        size = 1 + (self.chip != "gfx90a" and self.rng.random() < 0.2)
        at = self.rng.randrange(9 - size)
        store = self.slot("store", self.source(size), at)
        load = self.slot("load", self.rng.choice((self.result(size), *[f"v{_FIRST + at}"] * (2 - size))), at)
        return self.rng.choice(([store], [load], [load], [store, *self.plain(), load]))

    def lane_spill(self):
        rng, at = self.rng, self.rng.randrange(4)
        store = f"v_writelane_b32 {self.lanes}, {rng.choice(_SCALARS)}, {at}"
        load = f"v_readlane_b32 {rng.choice(_SCALARS)}, {self.lanes}, {at}"
        return rng.choice(([store], [load], [load], [store, *self.scalar(), load]))

    def carried(self):
        kept, own = f"a{self.rng.choice((0, 3, 5, 15))}", self.result()
        work = f"v_add_u32_e32 {own}, {own}, {self.source()}"
        return [f"v_accvgpr_read_b32 {own}, {kept}", work, f"v_accvgpr_write_b32 {kept}, {own}"]

    def address(self):
        rng, lines = self.rng, ["s_lshl_b32 s31, s2, 4"]
        for base in rng.sample((self.near, self.far), 2):
            own = f"v{self.place(1)}"
            lines += [f"v_add_u32_e32 {own}, s31, {base}"]
            lines += rng.choice(
                ([], [], [f"v_add3_u32 {own}, {own}, v1, 8"], [f"v_lshlrev_b32_e32 {own}, 1, {own}"])
            )
            lines += rng.choice(
                (
                    [f"ds_read_b32 {own}, {own} offset:{rng.choice((0, 256, 65400))}"],
                    [f"ds_read2_b32 {self.result(2)}, {own} offset0:{rng.choice((0, 64, 200))} offset1:70"],
                    [f"ds_write_b32 {own}, {self.source()}"],
                    [f"global_load_dword {own}, {own}, s[4:5]"],
                )
            )
            lines += [f"v_xor_b32_e32 {own}, {self.source()}, v0"] * (rng.random() < 0.7)
        return lines

    def counters(self):
        if self.has_counted and self.rng.random() < 0.8:
            return self.plain()
        rng, step, self.has_counted = self.rng, self.rng.choice((4, 64, "s4")), True
        steps = [f"v_add_u32_e32 {one}, {rng.choice((*[step] * 5, 8))}, {one}" for one in self.counting]
        loads = [
            [f"v_lshlrev_b32_e32 {own}, 1, {one}", f"global_load_dword {own}, {own}, s[4:5]"]
            for one in self.counting
            if (own := self.result())
        ]
        loads[0] += [f"v_xor_b32_e32 v{_FIRST}, {self.counting[0]}, {self.source()}"] * rng.randrange(2)
        pieces = [*loads, *([one] for one in steps)]
        pieces = rng.choice((pieces, pieces[::-1], rng.sample(pieces, len(pieces))))
        return [line for piece in pieces for line in piece]

    def rotating(self):
        own = f"v{self.place(1)}"
        write = [f"v_add_u32_e32 {own}, s30, v1", f"ds_write_b32 {own}, {self.source()}"]
        flip = f"s_xor_b32 s30, s30, {self.rng.choice(('0x6000', '0x6000', '4'))}"
        return [*write, flip, f"v_add_u32_e32 {own}, s30, v1", f"ds_read_b32 {own}, {own}", *self.barrier()]


class _WastefulBranching(_WastefulKernel, _Branching):
    pass


def wasteful_kernel(seed):
    rng = Random(seed)
    chip, kind = rng.choice(sorted(CHIPS)), _WastefulBranching if seed % 4 == 2 else _WastefulKernel
    text, top = _padded(kind(rng, chip).text(f"loop{seed}"), chip), f".Lloop{seed}_top:"
    return text.replace(top, f"\t.p2align 5, , 4\n{top}") if seed % 11 < 3 else text  # as LLVM does on gfx950


def lean_texts(text, with_copies=False, is_crowded=False, **options):
    """Each version of the first loop from which something is removed, with what is."""
    options = Options(**options)
    program, machine = read_source("k.s", text, options)
    region = regions_of(machine, program, None)[0]
    rewriter = lightening(Scores(region, options), register_limits_for(region, options))
    found = rewriter.alternatives(Budget.of(_SECONDS), is_crowded=is_crowded) if rewriter else []
    found[:0] = filter(None, [rewriter.with_copies()] if rewriter and with_copies else [])
    return [(lean_region(region, lean).program.text, lean.removed) for lean in found if lean.removed]


def judged(seed, tally, *, solves=False):
    """The texts that were passed and are wrong, each with why. `tally` counts what happened."""
    before, options = wasteful_kernel(seed), {"keep_registers": seed % 8 == 7}
    options["no_remove"] = ("spills",) * (seed % 7 == 0)  # so that reloads are left to compute again
    if seed % 3 == 0:  # only the registers that it has
        options["limits"] = {"vgpr": 8, "agpr": 16 * (seed % 2), "sgpr": 36}
    program, machine = read_source("k.s", before, Options())

    def passes(text, seconds=_SECONDS):
        verdict = check(program, read_program(text), machine, Rules(), Budget.of(seconds), refutes=False)
        return verdict.verdict == "ok"

    tally["loops"] += 1
    passed, wrong = [], []
    for text, removed in lean_texts(before, with_copies=seed % 5 < 2, is_crowded=seed % 5 == 4, **options)[
        :1
    ]:
        if not passes(text):
            tally["set aside"] += 1
            print(f"seed {seed}: set aside")
            continue
        tally.update(["made lean", *removed])
        if seed % 13 < 3 and new_complaints(before, text, program.cpu):
            wrong += [(text, why) for why in complaints_on_paths(before, text, program.cpu)[:1]]
        mutant = next(mutants(read_program(text), machine, seed), None)
        tally["mutants"] += mutant is not None
        passed = [text, *([mutant.text] if mutant and passes(mutant.text, _SECONDS_FOR_A_MUTANT) else [])]
        tally["mutants passed"] += len(passed) - 1
    if solves:
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder) / "k.s").write_text(before)
            result = shadowfill.solve(path, time_limit=3, workers=1, seed=seed, **options | {"limits": {}})
        if "checker" in f"{result.loops[0].reason} {result.loops[0].notes}":
            tally["schedule set aside"] += 1
            print(f"seed {seed}: {result.loops[0].reason}")
        tally["told apart"] += "pairs_apart" in result.loops[0].details
        tally["solved lean"] += "removed" in result.loops[0].details
        passed.append(result.text)
    return wrong + [(text, why) for text in passed if (why := differs(before, text, may_drop_loads=True))]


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
