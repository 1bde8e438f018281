"""How long a search may run, and whom it tells of its progress."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace

ALLOCATIONS_PER_COLLECTION = 200_000  # most objects last, and Python's 700 keeps walking over them


@dataclass(frozen=True)
class Progress:
    """The best cycles and the best bound so far for one loop; None leaves a figure as it was.

    A search for the compute unit's fewest `clocks` reports those, and their bound.
    """

    label: str
    cycles: int | None
    bound: int | None
    clocks: int | None = None
    clock_bound: int | None = None


@dataclass(frozen=True)
class Budget:
    """`deadline` is on the monotonic clock. Setting `stop`, as Ctrl-C does, ends the search at once."""

    deadline: float
    workers: int = 1
    seed: int = 0
    stop: threading.Event = field(default_factory=threading.Event)
    listener: Callable[[Progress], None] | None = None
    label: str = ""

    @staticmethod
    def of(seconds: float, workers: int = 1, seed: int = 0) -> "Budget":
        return Budget(time.monotonic() + seconds, workers, seed)

    @property
    def seconds_left(self) -> float:
        return 0.0 if self.stop.is_set() else max(0.0, self.deadline - time.monotonic())

    @property
    def is_spent(self) -> bool:
        return self.seconds_left <= 0

    def part(self, share: float = 1.0, *, at_most: float = float("inf"), keep: float = 0.0) -> "Budget":
        """A `share` of what is left once `keep` seconds are set aside."""
        seconds = min(at_most, share * max(0.0, self.seconds_left - keep))
        return replace(self, deadline=time.monotonic() + seconds)

    def for_loop(self, label: str) -> "Budget":
        return replace(self, label=label)

    def report(
        self,
        *,
        cycles: int | None = None,
        bound: int | None = None,
        clocks: int | None = None,
        clock_bound: int | None = None,
    ) -> None:
        if self.listener:
            self.listener(Progress(self.label, cycles, bound, clocks, clock_bound))
