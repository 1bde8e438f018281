"""What the portfolio asks of a search engine."""

from collections.abc import Iterable
from dataclasses import asdict, astuple, dataclass, replace
from typing import ClassVar, Protocol

from shadowfill.ir.budget import Budget
from shadowfill.ir.problem import Bound, Problem, Schedule


class Objective(Protocol):
    """Lower is better. Any but the II looks only at the order, the stages and the merges of a schedule."""

    @property
    def effort(self) -> float:
        """What one call takes."""

    def __call__(self, schedule: Schedule) -> float: ...


class InitiationInterval:
    effort = 0.0

    def __call__(self, schedule: Schedule) -> float:
        return schedule.ii


II = InitiationInterval()


@dataclass(frozen=True)
class Turn:
    """What one run of an engine gave. Effort is about a second's work, counted so that runs repeat.

    `bound` is on the problem's II. If the problem is infeasible it says why, and `too_small` names the
    pressure sets whose limits cannot be met together. An engine that `is_done` has nothing left to try.
    """

    schedule: Schedule | None
    effort: float
    bound: Bound | None = None
    too_small: tuple[str, ...] | None = None
    is_done: bool = False
    moves: int = 0


class Engine(Protocol):
    """It goes on where it stopped for as long as it is given the same problem."""

    name: ClassVar[str]

    def run(
        self, problem: Problem, start: Schedule | None, objective: Objective, effort: float, budget: Budget
    ) -> Turn:
        """`start` is legal, but for the limits on pressure. The schedule returned keeps those too."""


@dataclass(frozen=True)
class EngineRecord:
    """`gains` are the runs that bettered the best schedule or the bound."""

    name: str
    runs: int = 0
    effort: float = 0.0
    seconds: float = 0.0
    gains: int = 0
    moves: int = 0

    def __add__(self, other: "EngineRecord") -> "EngineRecord":
        sums = (mine + theirs for mine, theirs in zip(astuple(self)[1:], astuple(other)[1:], strict=True))
        return EngineRecord(self.name, *sums)


@dataclass(frozen=True)
class Credit:
    """What each engine did, and which of them the schedule and the bound came from."""

    engines: tuple[EngineRecord, ...] = ()
    schedule_by: str | None = None
    bound_by: str = "bounds"

    def with_records(self, records: Iterable[EngineRecord]) -> "Credit":
        totals = {record.name: record for record in self.engines}
        for record in records:
            totals[record.name] = totals.get(record.name, EngineRecord(record.name)) + record
        return replace(self, engines=tuple(totals.values()))

    def to_json(self) -> dict[str, object]:
        engines = [
            {**asdict(record), "effort": round(record.effort, 2), "seconds": round(record.seconds, 2)}
            for record in self.engines
        ]
        return {"engines": engines, "schedule_by": self.schedule_by, "bound_by": self.bound_by}
