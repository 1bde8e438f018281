"""The command `targets`."""

from pathlib import Path
from typing import Annotated

import typer

from shadowfill.cli import arguments as shared
from shadowfill.cli.terminal import say, say_json, say_table
from shadowfill.flows.outputs import refuse_unusable
from shadowfill.flows.results import JSON_VERSION
from shadowfill.ir.errors import InputError
from shadowfill.ir.files import write_text


def targets(
    name: Annotated[str | None, typer.Argument(metavar="NAME", help="A chip or CPU.")] = None,
    target: shared.Target = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="FILE", help="Save the model in the form that --target takes."
        ),
    ] = None,
    generate: Annotated[
        bool, typer.Option("--generate", help="Make the table of the ARM or AArch64 CPU NAME from LLVM.")
    ] = False,
    triple: Annotated[
        str | None, typer.Option("--triple", metavar="TRIPLE", help="With --generate: the CPU's triple.")
    ] = None,
    json: shared.Json = False,
) -> None:
    """List or show the machine models.

    \b
    Examples:
      shadowfill targets
      shadowfill targets gfx942
      shadowfill targets gfx942 -o mine.toml
      shadowfill targets cortex-a76 --generate -o a76.json
    """
    from shadowfill.targets import catalog

    if triple and not generate:
        raise InputError("--triple goes with --generate")
    if generate and not (name and output):
        raise InputError("--generate needs a CPU's NAME and -o FILE")
    if output is None:
        rows = catalog.rows(name, target)
        if json:
            say_json({"version": JSON_VERSION, "figures" if name or target else "targets": rows})
        else:
            say_table(rows)
        return
    if not name and not target:
        raise InputError("-o FILE needs the NAME of a target")
    refuse_unusable([target] if target else [], [output])
    if name and generate:
        from shadowfill.toolchain.tables import generate_table

        write_text(output, generate_table(name, triple))
    else:
        write_text(output, catalog.as_target_file(name, target))
    say([f"Wrote {output}."])
