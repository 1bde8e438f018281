"""The `shadowfill` command. Modules that it imports leave their heavy imports to the command that runs."""

import gc
import io
import os
import signal
import sys
from typing import Annotated

import typer

from shadowfill.cli import (
    audit,
    bench,
    calibrate,
    disassemble,
    measure,
    recorded,
    scheduling,
    targets,
    verify,
)
from shadowfill.cli.children import end_children
from shadowfill.cli.terminal import say, warn
from shadowfill.ir.budget import ALLOCATIONS_PER_COLLECTION
from shadowfill.ir.errors import InputError, diagnostic
from shadowfill.toolchain.programs import ToolError

BAD_INPUT, UNDECIDED, INTERRUPTED = 2, 3, 130

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
app.command()(scheduling.solve)
app.command()(scheduling.analyze)
app.command()(verify.verify)
app.command()(measure.measure)
app.command()(disassemble.disassemble)
app.command()(audit.audit)
app.command()(bench.bench)
app.command()(recorded.solve_recorded)
app.command()(targets.targets)
app.command()(calibrate.calibrate)


def _show_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        say([f"shadowfill {version('shadowfill')}"])
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Provably optimal instruction schedules where compilers use heuristics.

    \b
    Examples:
      shadowfill analyze attn.s           where the cycles go
      shadowfill solve attn.s -o fast.s   a faster drop-in file
      shadowfill verify attn.s fast.s     is it a legal replacement?

    Exit status: 0 done or proved, 1 a finding, 2 bad input, 3 undecided.
    """


def main() -> None:
    gc.set_threshold(ALLOCATIONS_PER_COLLECTION)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="shadowfill")
    except InputError as error:
        warn(str(error))
        sys.exit(BAD_INPUT)
    except ToolError as error:
        warn(diagnostic(None, None, "error", str(error)))
        sys.exit(UNDECIDED)
    except OSError as error:  # such as a full disk behind standard output
        warn(diagnostic(error.filename, None, "error", error.strerror or str(error)))
        os._exit(BAD_INPUT)
    except SystemExit as ending:
        if ending.code == INTERRUPTED:
            end_children()
            os._exit(INTERRUPTED)  # an abandoned solver thread would not survive Python's shutdown
        gc.freeze()  # spares the shutdown a last collection
        raise
