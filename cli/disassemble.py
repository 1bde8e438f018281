"""The command `disassemble`."""

from pathlib import Path
from typing import Annotated

import typer

import shadowfill
from shadowfill.cli import arguments as shared
from shadowfill.cli.terminal import say


def disassemble(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A code object or an offload bundle.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="OUT", help="Default: standard output.")
    ] = None,
    mcpu: shared.Mcpu = None,
) -> None:
    """Write a code object as assembly that links to it again.

    The other commands name the lines of this text.

    \b
    Examples:
      shadowfill disassemble attn.hsaco -o attn.s
      shadowfill disassemble bundle.co --mcpu gfx942
    """
    text = shadowfill.disassemble(file, output, mcpu=mcpu)
    say([f"Wrote {output}."] if output else text.expandtabs(4).splitlines())
