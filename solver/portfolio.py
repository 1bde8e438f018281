"""Combines the engines. They take turns, and effort flows to the one that is gaining.

Turns are counted in effort and not in seconds, so with one worker a search that ends by itself ends
alike each time.
"""

import math
import threading
import time
from collections.abc import Callable, Collection, Iterable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from shadowfill.ir.budget import Budget
from shadowfill.ir.imports import load
from shadowfill.ir.problem import Bound, Problem, Schedule
from shadowfill.oracle.schedule import check_schedule
from shadowfill.solver.engine import II, Engine, EngineRecord, Objective, Turn

LOCAL, CPSAT = ("local", "annealing"), ("cpsat", "cpsat-window")
SMALL = 160  # ops up to which CP-SAT decides a whole loop as a rule

_ENGINES = {
    "local": ("solver.local.search", "WindowPacking"),
    "annealing": ("solver.local.annealing", "Annealing"),
    "cpsat": ("solver.cpsat.exact", "Exact"),
    "cpsat-window": ("solver.cpsat.windows", "Windows"),
}
_TURN_PER_OP, _SHORTEST_TURN, _LONGEST_TURN = 0.0005, 0.01, 0.4
_PATIENCE_PER_PAIR = 0.0005  # of ops: the effort without a gain after which the engines have no more to find
_GAIN = 0.999  # a smaller step is kept, but earns its engine no time
_MOST_SHARE, _LEAST_LOCAL_SHARE, _LEAST_CPSAT_SHARE = 4.0, 0.5, 1 / 32
_WORTH_POLISHING = 1.002
_CLOSE, _FAR = 1.015, 1.06
_POLL_SECONDS = 0.05


@dataclass(eq=False)
class Track:
    """One of several problems over the same ops. `handicap` is the factor by which it must be better.

    `start` is where to go on from while there is no `best`.
    """

    problem: Problem
    handicap: float = 1.0
    best: Schedule | None = None
    score: float = math.inf
    found_by: str = "input"
    start: Schedule | None = None
    turns: int = 0
    clock: float = 0.0

    @property
    def rank(self) -> float:
        return self.score * self.handicap


@dataclass(eq=False)
class _Arm:
    """An engine's account. Of several, the one with the least `clock` goes next."""

    record: EngineRecord
    least_share: float
    share: float
    clock: float = 0.0
    engines: dict[Track, Engine] = field(default_factory=dict)
    busy: set[Track] = field(default_factory=set)
    done: set[Track] = field(default_factory=set)


class _Played(NamedTuple):
    """The `score` is that of the turn's schedule, if that is legal."""

    turn: Turn
    score: float
    seconds: float


class Portfolio:
    """`bound` is on the II of the `relaxed` problem, which admits all that any track does.

    `floor` gives, for such a bound, the score at which the search ends. `obstacle` is a proof that there is
    no schedule at all.
    """

    def __init__(
        self,
        tracks: Sequence[Track],
        objective: Objective,
        relaxed: Problem,
        bound: Bound,
        floor: Callable[[Bound], float],
        engines: Collection[str],
        *,
        seeks_proof: bool,
        tries_every_track: bool = False,
    ):
        self.tracks, self.bound, self.bound_by = list(tracks), bound, "bounds"
        self.obstacle: Turn | None = None
        self.effort = 0.0
        self._objective, self._floor, self._seeks_proof = objective, floor, seeks_proof
        self._proof = next((track for track in tracks if track.problem is relaxed), None) or Track(relaxed)
        ops = len(tracks[0].problem.ops)
        self.turn = min(max(_TURN_PER_OP * ops, _SHORTEST_TURN), _LONGEST_TURN)
        self._is_small, self._patience = (
            ops <= SMALL,
            _PATIENCE_PER_PAIR * ops**2 + 2 * len(tracks) * self.turn,
        )
        self._last_gain, self._tries_every_track, self._least_effort = 0.0, tries_every_track, 0.0
        self._arms = [self._new_arm(name, engines) for name in (*LOCAL, *CPSAT) if name in engines]
        for number, track in enumerate(tracks):
            track.clock = number * self.turn / 4
        for track in tracks if "local" not in engines and objective is not II else ():
            network = load("solver.local.network").network_of(track.problem)
            self.offer(load("solver.local.list_schedule").as_written(network), "input", [track])

    @property
    def records(self) -> list[EngineRecord]:
        return [arm.record for arm in self._arms]

    @property
    def ranking(self) -> list[Track]:
        return sorted((track for track in self.tracks if track.best), key=lambda track: track.rank)

    @property
    def is_at_floor(self) -> bool:
        return any(track.score <= self._floor(self.bound) for track in self.tracks)

    @property
    def _is_unsolved(self) -> bool:
        """No schedule has been found under any limits, so there may be none."""
        return not any(track.best or track.start for track in self.tracks)

    @property
    def is_over(self) -> bool:
        """At the floor, once the tracks with less handicap have had their chance; or out of ideas."""
        if self.obstacle or not self.tracks:
            return True
        if self.effort < self._least_effort:
            return False
        if self.is_at_floor:
            handicap = math.inf if self._tries_every_track else self.ranking[0].handicap
            waiting = (not track.turns for track in self.tracks if track.handicap < handicap)
            return self._arms[0].record.name != "local" or not any(waiting)
        exact = next((arm for arm in self._arms if arm.record.name == "cpsat"), None)
        if exact and (self._seeks_proof or self._is_unsolved) and self._to_decide(exact):
            return False
        if exact and self._objective is II:
            return True
        return self.effort - self._last_gain > max(self._patience, self._last_gain)

    def offer(self, schedule: Schedule | None, name: str, tracks: Iterable[Track] | None = None) -> None:
        """To each track in which it is legal and better. The relaxed problem may have further ops."""
        for track in tracks or self.tracks:
            ops, waits = len(track.problem.ops), len(track.problem.waits)
            own = schedule and replace(
                schedule, times=schedule.times[:ops], wait_times=schedule.wait_times[:waits]
            )
            if (
                own
                and not check_schedule(track.problem, own)
                and (score := self._objective(own)) < track.score
            ):
                track.best, track.score, track.found_by = own, score, name

    def reconsider(self, tracks: Sequence[Track]) -> None:
        """Goes on with these tracks only, after their problems or the objective have changed."""
        self.tracks, self._last_gain = list(tracks), self.effort
        for arm in self._arms:
            arm.done &= {self._proof}
        for track in self.tracks:
            track.start, track.best, track.score = track.best or track.start, None, math.inf
            self.offer(track.start, track.found_by, [track])

    def polish(self, budget: Budget, effort: float) -> None:
        """Spends so much on an objective that has come to break ties, and again as long as that gains."""
        last_gain, leading = self._last_gain, math.inf
        self.reconsider(self.tracks)
        while self.ranking and self.ranking[0].rank * _WORTH_POLISHING < leading and not budget.is_spent:
            leading, self._least_effort = self.ranking[0].rank, self.effort + effort
            self.run(budget, effort)
        self._last_gain, self._least_effort = last_gain, 0.0

    def look_further(self) -> None:
        """The schedules at the floor have not kept their promise, so others are wanted."""
        for track in self.ranking:
            if track.score <= self._floor(self.bound):
                track.score = math.nextafter(self._floor(self.bound), math.inf)

    def run(self, budget: Budget, effort: float = math.inf) -> None:
        """Until it is over, or has spent so much more effort. CP-SAT alone takes all workers itself."""
        end = self.effort + effort
        if budget.workers == 1 or self._arms[0].record.name in CPSAT:
            while self.effort < end and not budget.is_spent and (job := self._next_job(1)):
                self._account(*job, self._play(*job, budget))
            return
        lane = replace(budget, workers=1, stop=threading.Event())
        running: dict[Future[_Played], tuple[_Arm, Track]] = {}
        with ThreadPoolExecutor(budget.workers) as pool:
            try:
                while True:
                    # A long turn of CP-SAT does not keep the other workers idle.
                    is_due = self.effort >= end and all(
                        arm.record.name != "cpsat" for arm, _ in running.values()
                    )
                    is_free = len(running) < budget.workers and not is_due and not budget.is_spent
                    if is_free and (job := self._next_job(budget.workers)):
                        running[pool.submit(self._play, *job, lane)] = job
                        continue
                    if not running:
                        return
                    if budget.is_spent or self.is_over:
                        lane.stop.set()
                    for future in wait(running, _POLL_SECONDS, FIRST_COMPLETED).done:
                        self._account(*running.pop(future), future.result())
            finally:
                lane.stop.set()

    def _new_arm(self, name: str, engines: Collection[str]) -> _Arm:
        """Where local search runs, CP-SAT comes in once that has had some turns."""
        if name in LOCAL:
            return _Arm(
                EngineRecord(name), _LEAST_LOCAL_SHARE, 1.0, 0.0 if name == "local" else 3 * self.turn
            )
        has_local = "local" in engines
        is_leading = name == "cpsat" and (self._seeks_proof or not has_local) and self._is_small
        least = 1.0 if is_leading else _LEAST_CPSAT_SHARE
        delay = self.turn * (0 if not has_local else 3 if is_leading else 16)
        return _Arm(EngineRecord(name), least, max(least, 0.25), delay)

    def _to_decide(self, exact: _Arm) -> list[Track]:
        """The relaxed problem for the bound, and a track for what can be written: the freest, or the best."""
        freest = max(self.tracks, key=lambda track: track.handicap)
        wanted = (
            [self._proof, freest] if self._seeks_proof or not self.ranking else [self._proof, self.ranking[0]]
        )
        return [track for track in dict.fromkeys(wanted) if track not in exact.done]

    def _next_job(self, lanes: int) -> tuple[_Arm, Track] | None:
        for arm in sorted(self._arms, key=lambda arm: arm.clock) if not self.is_over else ():
            name = arm.record.name
            if name == "local":
                # CP-SAT refutes one II far sooner than it finds a schedule to refute below.
                helps = self._seeks_proof and self._is_small and self._proof not in self.tracks
                tracks = sorted([*self.tracks, *[self._proof] * helps], key=lambda track: track.clock)
            elif name == "cpsat":
                is_wanted = (
                    (self._is_small and not self.is_at_floor) or self._seeks_proof or self._is_unsolved
                )
                tracks = self._to_decide(arm)[: 1 + self._is_small] * is_wanted * (not arm.busy)
                tracks = tracks[arm.record.runs % 2 :] or tracks
            else:
                tracks = self.ranking[: lanes + 1]
                tracks = tracks[arm.record.runs % 3 == 2 :] or tracks
            if track := next((one for one in tracks if one not in arm.busy and one not in arm.done), None):
                arm.busy.add(track)
                arm.clock += self.turn / arm.share
                if track not in arm.engines:
                    arm.engines[track] = _new_engine(name, self.bound)
                return arm, track
        return None

    def _play(self, arm: _Arm, track: Track, budget: Budget) -> _Played:
        started, seed = (
            time.monotonic(),
            budget.seed + self.tracks.index(track) if track in self.tracks else 0,
        )
        start = track.best or track.start or self._borrowed(track)
        objective = self._objective if track in self.tracks else II
        turn = arm.engines[track].run(track.problem, start, objective, self.turn, replace(budget, seed=seed))
        is_legal = turn.schedule and not check_schedule(track.problem, turn.schedule)
        score = objective(turn.schedule) if turn.schedule and is_legal else math.inf
        return _Played(turn, score, time.monotonic() - started)

    def _borrowed(self, track: Track) -> Schedule | None:
        """The order of the best schedule that needs no more stages than the track has."""
        if track not in self.tracks:
            legal = (
                one.best for one in self.ranking if one.best and not check_schedule(track.problem, one.best)
            )
            return next(legal, None)
        fitting = (one.best for one in self.ranking if one.best and one.handicap <= track.handicap)
        schedule = next(fitting, None)
        if schedule is None or not check_schedule(track.problem, schedule):
            return schedule
        borrowed: Schedule | None = load("solver.local.list_schedule").retimed(track.problem, schedule)
        return borrowed

    def _account(self, arm: _Arm, track: Track, played: _Played) -> None:
        turn, score, seconds = played
        name, leading = arm.record.name, min(one.rank for one in self.tracks)
        arm.busy.remove(track)
        self.effort += turn.effort
        is_improving = score < _GAIN * track.score
        if score <= track.score and score < math.inf:
            track.found_by = name if score < track.score else track.found_by
            track.best, track.score = turn.schedule, score
        if name == "cpsat" or track not in self.tracks:
            self.offer(turn.schedule, name)
        gains = min(one.rank for one in self.tracks) < _GAIN * leading
        if track is self._proof and turn.bound:
            self.obstacle = turn if turn.too_small is not None else None
            if turn.bound.cycles > self.bound.cycles and not self.obstacle:
                self.bound, self.bound_by, gains = turn.bound, name, True
        if turn.is_done:
            arm.done.add(track)
        if name == "local":
            behind = track.rank / leading if track in self.ranking and leading < math.inf else 1
            weight = 1 if behind < _CLOSE or (is_improving and track.turns) else 0.3 if behind < _FAR else 0.1
            track.clock, track.turns = track.clock + turn.effort / weight, track.turns + 1
        if gains:
            self._last_gain = self.effort
        arm.clock += (turn.effort - self.turn) / arm.share
        arm.share = min(2 * arm.share, _MOST_SHARE) if gains else max(arm.share / 2, arm.least_share)
        arm.record += EngineRecord(name, 1, turn.effort, seconds, gains, turn.moves)


def _new_engine(name: str, bound: Bound) -> Engine:
    """Each is imported when it is first needed, since numba and OR-Tools take long to load."""
    module, kind = _ENGINES[name]
    make: Callable[..., Engine] = getattr(load(module), kind)
    return make(bound) if name == "cpsat" else make()
