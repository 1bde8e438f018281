"""Generates packed f32 arithmetic behind MFMAs: selectors, overlaps, SGPR pairs, constants and flags."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from random import Random

from shadowfill.auditors.auditor import Setup

_IMPLICIT = "implicit $mode, implicit $exec"
_MFMAS = (  # with the registers of a factor and of the result
    *[("V_MFMA_F32_32X32X8F16", 2, 16)] * 3,
    *[("V_MFMA_F32_16X16X16F16", 2, 4)] * 2,
    ("V_MFMA_F32_32X32X4F16", 2, 32),
    ("V_MFMA_F32_4X4X4F16", 2, 4),
    ("V_MFMA_F32_16X16X4F32", 1, 4),
)
_OPCODES = (("V_PK_MUL_F32", 2), ("V_PK_ADD_F32", 2), ("V_PK_FMA_F32", 3))
_CONSTANTS = (0, 1, 0x3F800000, 0x40000000, 0x3F000000)
_FILLERS = (
    f"$vgpr14 = V_ADD_F32_e32 $vgpr0, $vgpr1, {_IMPLICIT}",
    "$vgpr15 = V_MOV_B32_e32 0, implicit $exec",
    "$sgpr8 = S_MOV_B32 0",
    f"$vgpr14 = V_EXP_F32_e32 $vgpr0, {_IMPLICIT}",
    f"$vgpr15 = V_PK_ADD_F16 8, $vgpr0, 8, $vgpr1, 0, 0, 0, 0, 0, {_IMPLICIT}",
    "S_SETREG_IMM32_B32_mode 3, 2049, implicit-def $mode, implicit $mode",
)
_VECTOR_PAIRS = tuple(f"$vgpr{n}_vgpr{n + 1}" for n in range(2, 12, 2))
_SCALAR_PAIR = "$sgpr4_sgpr5"
_NEVER_WRITTEN = "$vgpr12_vgpr13"
_NEGATES_LOW, _NEGATES_HIGH, _LOW_READS_ODD, _HIGH_READS_ODD = 1, 2, 4, 8


def generate(rng: Random, names: Sequence[str], setup: Setup) -> str:
    header = f"# llc -mtriple=amdgcn -mcpu={setup.mcpu or rng.choice(('gfx942', 'gfx950'))}\n"
    return header + "".join(_Function(rng).text(name) for name in names)


def _tuple(file: str, first: int, count: int) -> str:
    return "$" + "_".join(f"{file}gpr{n}" for n in range(first, first + count))


@dataclass
class _Function:
    """`live` are the pairs that may be read."""

    rng: Random
    live: list[str] = field(default_factory=lambda: list(_VECTOR_PAIRS))
    named: dict[str, None] = field(default_factory=dict)

    def text(self, name: str) -> str:
        code = [line for _ in range(self.rng.choice((1, 1, 1, 2))) for line in self._shadow()]
        body = [f"liveins: {', '.join(['$vgpr0_vgpr1', *self.named])}", *code, "S_ENDPGM 0"]
        head = ["---", f"name: {name}", "tracksRegLiveness: true", "body: |", "  bb.0:"]
        return "\n".join([*head, *(f"    {line}" for line in body), "...", ""])

    def _shadow(self) -> list[str]:
        rng = self.rng
        opcode, width, size = rng.choice(_MFMAS)
        is_in_vgprs = size == 4 and rng.random() < 0.2
        result = _tuple("v", 16, size) if is_in_vgprs else _tuple("a", 0, size)
        factor, form = _tuple("v", 0, width), "_vgprcd_e64" if is_in_vgprs else "_e64"
        lines = [f"{result} = {opcode}{form} {factor}, {factor}, 0, 0, 0, 0, {_IMPLICIT}"]
        for _ in range(rng.randint(1, 4)):
            if rng.random() < 0.25:
                lines.append(rng.choice(_FILLERS))
            lines.append(self._packed([_tuple("v", 16, 2)] * is_in_vgprs))
        return lines

    def _packed(self, mfma_results: list[str]) -> str:
        rng = self.rng
        opcode, count = rng.choice(_OPCODES)
        result = rng.choice(_VECTOR_PAIRS)
        sources = [self._source(mfma_results) for _ in range(count)]
        if rng.random() < 0.2:
            sources[-1] = sources[0]
        self.named |= dict.fromkeys(each for each in sources if each in (*_VECTOR_PAIRS, _SCALAR_PAIR))
        killed = rng.randrange(count)
        if rng.random() < 0.3 and len(self.live) > 2 and sources[killed] in self.live:
            self.live.remove(sources[killed])
            sources[killed] = f"killed {sources[killed]}"
        self.live += [result] * (result not in self.live)
        operands = ", ".join(f"{self._modifiers(each)}, {each}" for each in sources)
        return f"{result} = {opcode} {operands}, {int(rng.random() < 0.1)}, 0, 0, 0, 0, {_IMPLICIT}"

    def _source(self, mfma_results: list[str]) -> str:
        others = (_SCALAR_PAIR, str(self.rng.choice(_CONSTANTS)), f"undef {_NEVER_WRITTEN}")
        return self.rng.choices((self.rng.choice(self.live + mfma_results), *others), (80, 10, 8, 2))[0]

    def _modifiers(self, source: str) -> int:
        rng = self.rng
        usual = 0 if source.isdigit() else _HIGH_READS_ODD
        selectors = (
            usual
            if rng.random() < 0.6
            else rng.choice((0, _LOW_READS_ODD)) | rng.choice((0, _HIGH_READS_ODD))
        )
        return selectors | (rng.choice((0, _NEGATES_LOW)) | rng.choice((0, _NEGATES_HIGH))) * (
            rng.random() < 0.3
        )
