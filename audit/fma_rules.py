"""Finds the flag that leaves a combiner only its multiply-add rules.

A release build knows its rules by number alone, so the first and last are found by bisection.
"""

from bisect import bisect_left

from shadowfill.auditors.auditor import Setup

_MOST_RULES = 2048
_AFTER_THE_SUBTRACT = 3  # the rules for a negated or extended product follow that for a plain one
_PROBE = """---
name: probe
legalized: {legalized}
body: |
  bb.0:
    %0:_(s32) = COPY $vgpr0
    %1:_(s32) = COPY $vgpr1
    %2:_(s32) = contract G_FMUL %0, %1
    %3:_(s32) = contract {opcode} %2, %1
    $vgpr0 = COPY %3
...
"""

_found: dict[tuple[str | None, str], tuple[str, ...]] = {}


def only_fma_rules(combiner: str, setup: Setup) -> tuple[str, ...]:
    """No flag if this build does not contract the probes."""
    if (setup.llc, combiner) not in _found:
        first, last = (_rule_for(opcode, combiner, setup) for opcode in ("G_FADD", "G_FSUB"))
        is_found = first <= last < _MOST_RULES
        _found[setup.llc, combiner] = (_flag(combiner, first, last + _AFTER_THE_SUBTRACT),) * is_found
    return _found[setup.llc, combiner]


def _rule_for(opcode: str, combiner: str, setup: Setup) -> int:
    probe = _PROBE.format(opcode=opcode, legalized=str("post" in combiner).lower())
    llc = ("llc", "-mtriple=amdgcn", "-mcpu=gfx942", "-x=mir", f"-run-pass={combiner}")

    def contracts(last: int) -> bool:
        return "G_FMA" in setup.run([*llc, _flag(combiner, 0, last)], probe).stdout

    return bisect_left(range(_MOST_RULES), True, lo=1, key=contracts)


def _flag(combiner: str, first: int, last: int) -> str:
    return f"-{combiner.replace('-', '')}-only-enable-rule={first}-{last}"
