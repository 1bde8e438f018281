"""The best cycles or clocks, the bound and the time left, shown on a terminal while a search runs."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from shadowfill.cli.terminal import printable
from shadowfill.ir.budget import Progress


class Status:
    """The figures of the loop that reported last."""

    def __init__(self, seconds: float, stop: threading.Event):
        self.deadline, self.stop = time.monotonic() + seconds, stop
        self.latest = Progress("", None, None)

    def hear(self, news: Progress) -> None:
        known = self.latest if self.latest.label == news.label else news
        self.latest = replace(known, **{name: figure for name, figure in vars(news).items() if figure})

    def __str__(self) -> str:
        latest, left = self.latest, self.deadline - time.monotonic()
        parts = [f"best {latest.cycles} cycles" if latest.cycles else "searching"]
        bound = latest.bound
        if latest.clocks:
            parts, bound = [f"best {latest.clocks:,} clocks"], latest.clock_bound
        parts += [f"bound {bound:,}"] if bound else []
        if self.stop.is_set():
            parts.append("checking the best result (Ctrl-C again abandons it)")
        else:
            parts.append(f"{max(0, left):.0f} s left (Ctrl-C keeps the best)")
        return printable((f"{latest.label}: " if latest.label else "") + ", ".join(parts))


@contextmanager
def progress_display(seconds: float, stop: threading.Event) -> Iterator[Callable[[Progress], None] | None]:
    """Gives the listener for a Budget, or None if standard error is no terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.live import Live
    from rich.spinner import Spinner
    from rich.text import Text

    status, spinner = Status(seconds, stop), Spinner("dots")

    def draw() -> Spinner:
        spinner.update(text=Text(str(status)))
        return spinner

    with Live(console=Console(stderr=True), get_renderable=draw, transient=True, redirect_stdout=False):
        yield status.hear
