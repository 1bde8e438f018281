"""Compares the runs of two texts."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from itertools import cycle

from shadowfill.emulator.dispatch import MOST_STEPS, Dispatch, run_dispatch
from shadowfill.emulator.executable import Executable
from shadowfill.emulator.guesses import Guess
from shadowfill.emulator.record import Endless, KernelFault, RunRecord
from shadowfill.ir.instruction import Instruction

# From a few trips of a loop that counts by one, to a few of one that counts by tiles.
_LARGEST_ARGUMENTS = (5, 300, 12, 700, 150, 2000)
_GUESSES_TRIED, _GUESSES_KEPT, _MOST_TRIPS = 24, 5, 10
_SLOWDOWN = 4  # past so many times the original's steps, a text is taken not to end

_Runner = Callable[[Executable, int], RunRecord]


@dataclass(frozen=True)
class Opinion:
    """`difference` is empty if no run shows one. `lines` are those that the runs reached."""

    difference: str
    lines: frozenset[int]


class Judge:
    """Holds other texts against one kernel, on inputs that give it runs of different lengths."""

    def __init__(self, runs: Mapping[str, tuple[_Runner, RunRecord]]):
        self._runs = runs

    @classmethod
    def launching(cls, text: str, dispatches: Iterable[Dispatch]) -> "Judge":
        """On whole workgroups, where a race in LDS is a difference too."""
        runners = {f"in launch {at}": partial(_launched, one) for at, one in enumerate(dispatches, 1)}
        return cls._of(text, runners)

    @classmethod
    def counting(cls, text: str, trips: Iterable[int] = range(1, 8)) -> "Judge":
        """For a kernel that finds its trip count at the address in s[0:1]."""
        return cls._of(text, {f"in {count} trips": Guess(count, 1 << 31, count).run for count in trips})

    @classmethod
    def guessing(cls, text: str) -> "Judge":
        kernel = Executable(text)
        return cls(_guessed(kernel, is_wild=False) | _guessed(kernel, is_wild=True))

    @classmethod
    def _of(cls, text: str, runners: Mapping[str, _Runner]) -> "Judge":
        kernel = Executable(text)
        return cls({name: (run, run(kernel, MOST_STEPS)) for name, run in runners.items()})

    def __or__(self, other: "Judge") -> "Judge":
        return Judge({**self._runs, **other._runs})

    @property
    def hazards(self) -> list[str]:
        """The original's own."""
        return sorted({cause for _, record in self._runs.values() for cause in record.hazards.values()})

    @property
    def paths(self) -> list[list[Instruction]]:
        return [record.path for _, record in self._runs.values()]

    def opinion(self, text: str, may_drop_loads: bool = True) -> Opinion:
        kernel = Executable(text)
        lines: frozenset[int] = frozenset()
        for name, (run, expected) in self._runs.items():
            try:
                found = run(kernel, _SLOWDOWN * len(expected.path) + len(kernel))
            except KernelFault as fault:
                return Opinion(f"{name}: {fault}", lines)
            lines |= {instruction.line for instruction in found.path}
            if difference := _difference(expected, found, may_drop_loads):
                return Opinion(f"{name}: {difference}", lines)
        return Opinion("", lines)


def _guessed(kernel: Executable, *, is_wild: bool) -> dict[str, tuple[_Runner, RunRecord]]:
    """The shortest come first, and no two are of one length."""
    runs: dict[int, tuple[_Runner, RunRecord]] = {}
    for seed, largest in zip(range(_GUESSES_TRIED), cycle(_LARGEST_ARGUMENTS)):
        if len(runs) < _GUESSES_KEPT:
            run = Guess(2 * seed + is_wild, largest, is_wild=is_wild).run
            with suppress(Endless):
                record = run(kernel, _MOST_TRIPS * len(kernel))
                runs.setdefault(len(record.path), (run, record))
    return {f"in a {'wild ' * is_wild}run of {steps} steps": runs[steps] for steps in sorted(runs)}


def _launched(dispatch: Dispatch, kernel: Executable, most_steps: int) -> RunRecord:
    return run_dispatch(kernel, deepcopy(dispatch), most_steps)


def _difference(expected: RunRecord, found: RunRecord, may_drop_loads: bool) -> str:
    for key, cause in found.hazards.items():
        if key not in expected.hazards:
            return cause
    if (found.stores, found.contents) != (expected.stores, expected.contents):
        return "it stores something else"
    if found.loads - expected.loads:
        return "it loads what the original does not"
    if expected.loads - found.loads and not may_drop_loads:
        return "it leaves out a load"
    return "it passes a barrier, or uses LDS, with an access in flight" * bool(
        found.crossings - expected.crossings
    )
