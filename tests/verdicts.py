"""Runs `verify` on two texts, with so much time that no verdict depends on the machine."""

from shadowfill.flows.options import Options
from shadowfill.flows.verification import verify
from shadowfill.ir.budget import Budget


def verified(before, after, suffix=".s", **options):
    """In a text of one line, ` | ` parts the lines. The chip is gfx942 unless the text names one."""
    before, after = (text if "\n" in text else text.replace(" | ", "\n") + "\n" for text in (before, after))
    if ".amdgcn_target" not in before:
        options.setdefault("mcpu", "gfx942")
    return verify(f"before{suffix}", before, f"after{suffix}", after, Options(**options), Budget.of(600))


def outcome(before, after, suffix=".s", **options):
    """The verdict and then the kinds of its findings, as in `wrong memory`."""
    result = verified(before, after, suffix, **options)
    return " ".join([result.verdict, *sorted({finding.kind for finding in result.findings})])
