"""The command `verify`."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated

import typer

import shadowfill
from shadowfill.cli import arguments as shared
from shadowfill.cli.arguments import DEFAULTS, api_options
from shadowfill.cli.terminal import finding_line, say, say_json

_MOST_PAIRS_LISTED = 8
_MEANING = {
    "ok": "{after} is a legal replacement for {before}",
    "wrong": "{after} is not a legal replacement for {before}",
    "unknown": "it is neither proved nor refuted that {after} may replace {before}",
}


def verify(
    context: typer.Context,
    before: Annotated[Path, typer.Argument(metavar="BEFORE", help="The original.")],
    after: Annotated[Path, typer.Argument(metavar="AFTER", help="Its replacement.")],
    mcpu: shared.Mcpu = None,
    target: shared.Target = None,
    time_limit: shared.TimeLimit = DEFAULTS.time_limit,
    assume_no_alias: shared.AssumeNoAlias = False,
    fp_contract: shared.FpContract = DEFAULTS.fp_contract,
    llc: shared.Llc = None,
    workers: shared.Workers = None,
    seed: shared.Seed = DEFAULTS.seed,
    json: shared.Json = False,
) -> None:
    """Prove or refute that AFTER may replace BEFORE.

    Both are AMDGPU assembly or code objects, or both MIR.
    The verdict is ok (exit 0), wrong (1) or unknown (3).

    \b
    Examples:
      shadowfill verify attn.s fast.s
      shadowfill verify before.mir after.mir --mcpu gfx942 --fp-contract fast
    """
    outcome = shadowfill.verify(before, after, **api_options(context.params))
    if json:
        say_json(outcome.to_json())
    else:
        say(
            [
                *(finding_line(str(after), finding) for finding in outcome.findings),
                *_assumptions(before, outcome.assumed),
                f"{outcome.verdict}: " + _MEANING[outcome.verdict].format(before=before, after=after),
            ]
        )
    raise typer.Exit(outcome.exit_status)


def _assumptions(before: Path, pairs: Sequence[tuple[int, int]]) -> Iterator[str]:
    for first, second in pairs[:_MOST_PAIRS_LISTED]:
        yield f"{before}:{first}: note: assumed not to overlap the access on line {second}"
    if len(pairs) > _MOST_PAIRS_LISTED:
        yield f"... and {len(pairs) - _MOST_PAIRS_LISTED} more such pairs, which --json lists"
