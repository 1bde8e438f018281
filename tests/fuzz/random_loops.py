"""Generates small legal AMDGPU kernels of one loop each. The first argument is the trip count.

Addresses come from a few registers with small offsets, so that accesses often meet, across lanes too.
"""

import re
from random import Random

from shadowfill.ir.amdgpu.reader import read_program
from shadowfill.oracle.lint import lint
from shadowfill.targets.amdgpu.machine import CHIPS, load_machine

_FIRST = 8  # the VGPRs and SGPRs below it hold addresses and the counter
_SCALARS = ("s8", "s9", "s10", "s11")
_MFMAS = {"v_mfma_f32_16x16x16f16": 4, "v_mfma_f32_4x4x4f16": 4, "v_mfma_f32_32x32x8f16": 16}
_WEIGHTS = {
    "plain": 10,
    "transcendental": 2,
    "packed": 5,
    "matrix": 3,
    "accumulator": 1,
    "lds_load": 3,
    "lds_store": 1.5,
    "global_load": 3,
    "global_store": 1,
    "scalar_load": 1,
    "scalar": 2,
    "advance": 2,
    "carry": 1.5,
    "select": 1.5,
    "cross_lane": 1,
    "barrier": 1,
    "rare": 0.7,
}


def random_kernel(seed: int, branches: bool = False) -> tuple[str, str]:
    """The chip and the text. With `branches`, the loop has many blocks."""
    rng = Random(seed)
    chip = rng.choice(sorted(CHIPS))
    return chip, _padded((_Branching if branches else _Kernel)(rng, chip).text(f"loop{seed}"), chip)


def _padded(text: str, chip: str) -> str:
    """Adds what the linter asks for. The emulator and llc say whether that was enough."""
    while True:
        program, lines = read_program(text), text.splitlines(keepends=True)
        findings = lint(load_machine(chip), program, program.functions[0])
        if not findings:
            return text
        waits = [finding for finding in findings if finding.kind == "waitcnt"]
        for finding in sorted(waits or findings, key=lambda finding: -finding.line):
            wanted = re.findall(r"`(s_(?:nop|waitcnt) .*?)`", finding.hint)
            assert wanted, f"{finding} in\n{text}"
            lines.insert(finding.line - 1, f"\t{wanted[0]}\n")
        text = "".join(lines)


def _span(file: str, first: int, size: int) -> str:
    return f"{file}{first}" if size == 1 else f"{file}[{first}:{first + size - 1}]"


class _Kernel:
    def __init__(self, rng: Random, chip: str):
        self.rng, self.chip = rng, chip
        self.end = _FIRST + rng.choice((8, 8, 12, 16))
        self.recent: list[int] = []
        self.labels = 0
        self.kinds = {kind: weight for kind, weight in _WEIGHTS.items() if rng.random() < 0.7} or _WEIGHTS

    def text(self, name: str) -> str:
        rng = self.rng
        self.name = name
        code = [*self.entry(), *self.some(0, 2), *self.loop(), *self.some(0, 2), *self.results(), "s_endpgm"]
        target = f"amdgcn-amd-amdhsa--{self.chip}{rng.choice(('', ':xnack-'))}"
        fields = {"next_free_vgpr": self.end + 16, "accum_offset": self.end, "next_free_sgpr": 18}
        fields["group_segment_fixed_size"] = 65536  # few waves are quick to simulate
        lines = [
            *(f'.amdgcn_target "{target}"', ".text", f".type {name},@function", f"{name}:"),
            *code,
            *(".rodata", ".p2align 6", f".amdhsa_kernel {name}"),
            *(f".amdhsa_{field} {value}" for field, value in fields.items()),
            *(".amdhsa_float_denorm_mode_32 3", ".end_amdhsa_kernel"),
        ]
        return "".join(f"{line}\n" if line.endswith(":") else f"\t{line}\n" for line in lines)

    def entry(self) -> list[str]:
        return [
            *("s_load_dword s2, s[0:1], 0x0", "s_mov_b64 s[4:5], 0x1000", "s_mov_b64 s[6:7], 0x100"),
            *("s_mov_b64 s[12:13], 1", "s_mov_b64 vcc, 2", "v_lshlrev_b32_e32 v1, 2, v0"),
            *("v_add_u32_e32 v2, s4, v1", "v_mov_b32_e32 v3, 0", "v_mov_b32_e32 v4, v1"),
            *("v_mov_b32_e32 v5, 16", "v_lshlrev_b32_e32 v6, 12, v0"),
            *(f"s_movk_i32 {name}, {self.rng.randrange(1000)}" for name in _SCALARS),
            *(f"v_add_u32_e32 v{number}, {number * 1001}, v0" for number in range(_FIRST, self.end)),
            *(f"v_accvgpr_write_b32 a{n}, v{_FIRST + n % 8}" for n in range(16 * self.has_agprs)),
        ]

    @property
    def has_agprs(self) -> bool:
        return "matrix" in self.kinds or "accumulator" in self.kinds

    def loop(self) -> list[str]:
        rng, top, done = self.rng, f".L{self.name}_top", f".L{self.name}_done"
        pieces = [self.piece() for _ in range(rng.randint(2, 12))]
        pieces.insert(rng.randint(0, len(pieces)), ["s_sub_u32 s2, s2, 1"])
        body = [line for piece in pieces for line in piece]
        test, again, leave = rng.choice(
            (
                ("s_cmp_lg_u32 s2, 0", "scc1", "scc0"),
                ("s_cmp_eq_u32 s2, 0", "scc0", "scc1"),
                ("v_cmp_ne_u32_e64 vcc, s2, 0", "vccnz", "vccz"),
            )
        )
        late = [line for _ in range(rng.choice((0, 0, 2))) for line in self.plain()]
        shape = rng.choices(("plain", "jumped into", "exit first"), (6, 1, 1))[0]
        ending = [f"s_cbranch_{again} {top}"]
        if shape == "exit first":
            ending = [f"s_cbranch_{leave} {done}", f"s_branch {top}", f"{done}:"]
        return [*[f"s_branch {top}"] * (shape == "jumped into"), f"{top}:", *body, test, *late, *ending]

    def results(self) -> list[str]:
        """Only some registers are live after the loop, so that others can be renamed."""
        rng, share = self.rng, self.rng.choice((0.15, 0.3, 0.8))
        names = [f"v{number}" for number in range(_FIRST, self.end) if rng.random() < share]
        names += rng.sample(("a0", "a3", "a5", "a15"), 2 * self.has_agprs)
        lines = [f"v_xor_b32_e32 v{_FIRST}, {name}, v{_FIRST}" for name in _SCALARS if rng.random() < share]
        names = sorted({f"v{_FIRST}", *names})
        stores = (
            f"global_store_dword v6, {name}, s[4:5] offset:{2048 + 4 * at}" for at, name in enumerate(names)
        )
        return [*lines, *stores]

    def some(self, least: int, most: int) -> list[str]:
        return [line for _ in range(self.rng.randint(least, most)) for line in self.piece()]

    def piece(self) -> list[str]:
        return getattr(self, self.rng.choices(list(self.kinds), list(self.kinds.values()))[0])()

    def place(self, size: int) -> int:
        return self.rng.randrange(_FIRST, self.end - size + 1, min(size, 2))

    def result(self, size: int = 1) -> str:
        self.recent.append(self.place(size))
        return _span("v", self.recent[-1], size)

    def source(self, size: int = 1) -> str:
        """Mostly a recent result, which makes chains."""
        first = (
            self.rng.choice(self.recent[-3:]) if self.recent and self.rng.random() < 0.6 else self.place(size)
        )
        return _span("v", min(first - first % min(size, 2), self.end - size), size)

    def operand(self) -> str:
        return self.rng.choice((self.source(), self.source(), self.rng.choice(_SCALARS), "2.0"))

    def offset(self) -> str:
        return f"offset:{self.rng.choice((0, 4, 8, 16, 64))}"

    def plain(self) -> list[str]:
        first, second, third = self.operand(), self.source(), self.source()
        if self.rng.random() < 0.2:
            return [f"v_fma_f32 {self.result()}, {first}, -{second}, {third}"]
        opcode = self.rng.choice(("add_f32", "mul_f32", "fmac_f32", "add_u32", "xor_b32", "max_f32"))
        return [f"v_{opcode}_e32 {self.result()}, {first}, {second}"]

    def transcendental(self) -> list[str]:
        source = self.source()
        return [f"v_{self.rng.choice(('exp', 'rcp'))}_f32_e32 {self.result()}, {source}"]

    def packed(self) -> list[str]:
        rng = self.rng
        opcode, count = rng.choice((("add", 2), ("mul", 2), ("fma", 3)))
        sources = [self.source(2) for _ in range(count)]
        sources[0] = "s[8:9]" if rng.random() < 0.15 else sources[0]
        modifiers = [
            f" {name}:[{','.join(rng.choices('01', k=count))}]"
            for name in ("op_sel", "op_sel_hi", "neg_lo", "neg_hi")
            if rng.random() < 0.25
        ]
        if self.chip == "gfx950":  # it has an erratum
            modifiers = [each for each in modifiers if each != " op_sel:[0,1,0]"]
        return [f"v_pk_{opcode}_f32 {self.result(2)}, {', '.join(sources)}{''.join(modifiers)}"]

    def matrix(self) -> list[str]:
        rng, (opcode, size) = self.rng, self.rng.choice(sorted(_MFMAS.items()))
        factors = f"{self.source(2)}, {self.source(2)}"
        if size == 4 and rng.random() < 0.4:
            result = self.result(4)
            return [f"{opcode} {result}, {factors}, {rng.choice((result, '0'))}"]
        result, other = (_span("a", rng.randrange(0, 16, size), size) for _ in range(2))
        return [f"{opcode} {result}, {factors}, {rng.choice((result, result, other, '0'))}"]

    def accumulator(self) -> list[str]:
        name = f"a{self.rng.choice((0, 3, 5))}"
        if self.rng.random() < 0.5:
            return [f"v_accvgpr_write_b32 {name}, {self.source()}"]
        return [f"v_accvgpr_read_b32 {self.result()}, {name}"]

    def lds_load(self) -> list[str]:
        size, address = self.rng.choice((1, 1, 2, 4)), self.rng.choice(("v1", "v4", "v5"))
        return [f"ds_read_b{32 * size} {self.result(size)}, {address} {self.offset()}"]

    def lds_store(self) -> list[str]:
        size, address = self.rng.choice((1, 1, 2)), self.rng.choice(("v1", "v4", "v5"))
        return [f"ds_write_b{32 * size} {address}, {self.source(size)} {self.offset()}"]

    def _global(self) -> tuple[int, str, str, str]:
        size = self.rng.choice((1, 1, 2, 4))
        address, base = self.rng.choice((("v[2:3]", "off"), ("v1", "s[4:5]"), ("v4", "s[4:5]")))
        return size, "dword" + f"x{size}" * (size > 1), address, f"{base} {self.offset()}"

    def global_load(self) -> list[str]:
        size, width, address, rest = self._global()
        return [f"global_load_{width} {self.result(size)}, {address}, {rest}"]

    def global_store(self) -> list[str]:
        size, width, address, rest = self._global()
        return [f"global_store_{width} {address}, {self.source(size)}, {rest}"]

    def scalar_load(self) -> list[str]:
        return [f"s_load_dword {self.rng.choice(_SCALARS)}, s[6:7], {self.rng.choice((0, 4))}"]

    def scalar(self) -> list[str]:
        opcode = self.rng.choice(("add_u32", "xor_b32", "mul_i32"))
        first = [f"s_{opcode} {', '.join(self.rng.choices(_SCALARS, k=3))}"]
        uses_flag = opcode != "mul_i32" and self.rng.random() < 0.4
        return first + [f"s_cselect_b32 {self.rng.choice(_SCALARS)}, s8, 5"] * uses_flag

    def advance(self) -> list[str]:
        step = self.rng.choice((4, 8, -4))
        return self.rng.choice(
            (
                [f"v_add_u32_e32 v4, {abs(step)}, v4"],
                ["v_xor_b32_e32 v5, 16, v5"],
                ["s_add_u32 s6, s6, 4", "s_addc_u32 s7, s7, 0"],
                [
                    f"v_add_co_u32_e32 v2, vcc, {step}, v2",
                    f"v_addc_co_u32_e32 v3, vcc, {-(step < 0)}, v3, vcc",
                ],
            )
        )

    def _flag(self) -> tuple[str, str]:
        return self.rng.choice((("e32", "vcc"), ("e64", "s[12:13]")))

    def carry(self) -> list[str]:
        form, flag = self._flag()
        low, high = (f"{self.source()}, {self.source()}" for _ in range(2))
        return [
            f"v_add_co_u32_{form} {self.result()}, {flag}, {low}",
            f"v_addc_co_u32_{form} {self.result()}, {flag}, {high}, {flag}",
        ][self.rng.random() < 0.15 :]

    def select(self) -> list[str]:
        form, flag = self._flag()
        compared, chosen = (f"{self.source()}, {self.source()}" for _ in range(2))
        return [
            f"v_cmp_lt_u32_{form} {flag}, {compared}",
            f"v_cndmask_b32_{form} {self.result()}, {chosen}, {flag}",
        ][self.rng.random() < 0.15 :]

    def cross_lane(self) -> list[str]:
        source = self.source()
        if self.rng.random() < 0.5:
            return [f"v_readfirstlane_b32 {self.rng.choice(_SCALARS)}, {source}"]
        return [f"v_mov_b32_dpp {self.result()}, {source} row_shr:1 row_mask:0xf bank_mask:0xf"]

    def barrier(self) -> list[str]:
        return [f"s_waitcnt {self.rng.choice(('lgkmcnt(0)', 'vmcnt(0) lgkmcnt(0)'))}", "s_barrier"]

    def rare(self) -> list[str]:
        self.labels += 1
        skip = f".L{self.name}_skip{self.labels}"
        inner = [*self.plain(), *self.rng.choice((self.lds_load, self.global_store, self.packed))()]
        return self.rng.choice(
            (
                ["s_and_saveexec_b64 s[16:17], s[12:13]", *inner, "s_mov_b64 exec, s[16:17]"],
                ["s_bitcmp1_b32 s2, 0", f"s_cbranch_scc1 {skip}", *inner, f"{skip}:"],
                ["s_setprio 1", *inner, "s_setprio 0"],
            )
        )


class _Branching(_Kernel):
    """Regions hold any piece, even one that ignores EXEC. Masks change with the trip, and are often empty."""

    depth = 0

    def __init__(self, rng: Random, chip: str):
        super().__init__(rng, chip)
        self.kinds = {kind: weight for kind, weight in self.kinds.items() if kind != "rare"}
        self.kinds |= {"masked": 9, "uniform": 3}

    def text(self, name: str) -> str:
        return super().text(name).replace("next_free_sgpr 18", "next_free_sgpr 32")

    def label(self) -> str:
        self.labels += 1
        return f".L{self.name}_{self.labels}"

    def inner(self) -> list[str]:
        self.depth += 1
        code = self.some(1, 3) if self.depth < 3 else self.plain()
        self.depth -= 1
        return [line for line in code if line != "s_barrier"]

    def skipped(self) -> list[str]:
        join = self.label()
        return [f"s_cbranch_execz {join}", *self.inner(), f"{join}:"]

    def masked(self) -> list[str]:
        rng, saved = self.rng, _span("s", 16 + 2 * self.depth, 2)
        bound = [f"s_mul_i32 s24, s2, {rng.choice((13, 29, 47))}", "s_and_b32 s24, s24, 127"]
        enter = [*bound, f"v_cmp_{rng.choice(('lt', 'lt', 'gt'))}_u32_e32 vcc, s24, v0"]
        enter.append(f"s_and_saveexec_b64 {saved}, vcc")
        if rng.random() < 0.3:
            flips = [f"s_or_saveexec_b64 {saved}, {saved}", f"s_xor_b64 exec, exec, {saved}"]
            enter += [f"s_xor_b64 {saved}, exec, {saved}", *self.skipped()]
            enter += rng.choice((flips, [f"s_andn2_saveexec_b64 {saved}, {saved}"]))
        return [*enter, *self.skipped(), f"s_or_b64 exec, exec, {saved}"]

    def uniform(self) -> list[str]:
        other, join = self.label(), self.label()
        code = [f"s_bitcmp1_b32 s2, {self.rng.randrange(2)}", f"s_cbranch_scc1 {other}", *self.inner()]
        if self.rng.random() < 0.3:
            return [*code, f"s_branch {join}", f"{other}:", *self.inner(), f"{join}:"]
        return [*code, f"{other}:"]

    def loop(self) -> list[str]:
        rng, top, latch, done = self.rng, f".L{self.name}_top", self.label(), self.label()
        first, second = [*self.some(1, 3), *self.masked()], [*self.some(1, 3), "s_sub_u32 s2, s2, 1"]
        if rng.random() < 0.3:
            first += ["s_sub_u32 s2, s2, 1", "s_cmp_lt_i32 s2, 1", f"s_cbranch_scc1 {done}"]
        test = ["s_cmp_gt_i32 s2, 0"]
        shape = rng.choices(("plain", "latch first", "divergent"), (3, 1, 1))[0]
        code = [f"{top}:", *first, *second, *test, f"s_cbranch_scc1 {top}", f"{done}:"]
        if shape == "latch first":
            code = [f"s_branch {top}", f"{latch}:", *second, *test, f"s_cbranch_scc0 {done}"]
            code += [f"{top}:", *first, f"s_branch {latch}", f"{done}:"]
        elif shape == "divergent":
            test = ["v_and_b32_e32 v7, 1, v0", "v_cmp_le_i32_e32 vcc, s2, v7", "s_andn2_b64 exec, exec, vcc"]
            code = ["s_mov_b64 s[26:27], exec", f"{top}:", *first, *second, *test, f"s_cbranch_execnz {top}"]
            code += [f"{done}:", "s_mov_b64 exec, s[26:27]"]
        if rng.random() < 0.2:
            outer = self.label()
            again = ["s_sub_u32 s28, s28, 1", "s_cmp_lg_u32 s28, 0", f"s_cbranch_scc1 {outer}"]
            start = ["s_mov_b32 s28, 2", "s_mov_b32 s29, s2", f"{outer}:", "s_mov_b32 s2, s29"]
            code = [*start, *code, *self.some(0, 1), *again]
        return code
