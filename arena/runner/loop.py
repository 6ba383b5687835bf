"""The one loop that joins schedule, farm and store."""

import sqlite3
from collections import Counter
from collections.abc import Collection
from functools import partial

from arena.errors import ArenaError
from arena.farm.dispatch import Job, Outcome
from arena.farm.messages import Overloaded, Play, Played, Unplayable
from arena.records import FAULTS
from arena.runner.estimate import estimate
from arena.runner.failing import FailureWatch, fault_summary
from arena.runner.match import Stage
from arena.runner.pacer import Pacer
from arena.runner.preflight import Checked
from arena.runner.progress import Progress
from arena.runner.session import Session
from arena.runner.watch.watch import Watch
from arena.store.journal import Journal, remember_contents


class Loop:
    def __init__(self, session: Session, db: sqlite3.Connection, journal: Journal, watch: Watch | None) -> None:
        self._session = session
        self._db = db
        self._journal = journal
        self._watch = watch
        self._watching = bool(watch)
        self._failures = FailureWatch()
        self._faults: Counter[tuple[str, str]] = Counter()
        self._games = 0
        self._slot_s = self._loading_s = 0.0
        self._disabled: dict[str, str] = {}
        """The players that could not play all their games, and why."""
        for checked in session.checked:
            self._name_if_disabled(checked)
        if len(session.checked) - len(self._disabled) < 2 and not watch:
            raise ArenaError("no two players are left to play.")
        remember_contents(db, session.library.known)
        journal.retire_series()
        self._stages = [Stage(session, control, db, watching=bool(watch)) for control in session.config.controls]
        db.commit()

    def play(self) -> None:
        """Play until every schedule is finished. Raises ArenaError if any games had to be left out.

        After an error or an interrupt, the caller saves the conclusions.
        """
        self._play()
        if self._disabled:
            causes = "; ".join(f"{name}: {cause}" for name, cause in self._disabled.items())
            raise ArenaError(f"some players were left out. {causes}")
        self.save_conclusions()

    def _play(self) -> None:
        session, dispatcher = self._session, self._session.dispatcher
        session.notices.say(str(estimate(session, [self._games_left(stage) for stage in self._stages])))
        bookkeeping, verdicts, peaks = Pacer(0.5), Pacer(2), Pacer(2)
        with Progress(self._stages, session.notices) as progress:
            while self._watching or not all(stage.schedule.finished for stage in self._stages):
                bookkeeping.run(lambda: self._keep_books(progress))
                verdicts.run(self.save_conclusions)
                dispatcher.fill(self._next_job)
                self._db.commit()
                for outcome in dispatcher.collect(0.2):
                    self._take(outcome)
                self._db.commit()
                if self._watch:
                    peaks.run(partial(self._watch.alarm.look, self._stages[0]))
                    if self._watching:
                        self._follow(self._watch)
            self._keep_books(progress)
        if self._watch:
            self._watch.alarm.look(self._stages[0])

    def save_conclusions(self) -> None:
        for stage in self._stages:
            stage.save_verdict()
        self._db.commit()

    def _next_job(self, loaded: Collection[str]) -> Job | None:
        # A later time control takes the slots that an earlier one no longer fills.
        for stage in self._stages:
            if job := stage.next_job(loaded):
                return job
        return None

    def _take(self, outcome: Outcome) -> None:
        job, reply, host = outcome
        task, stage = job.task, job.owner
        if not (isinstance(task, Play) and isinstance(stage, Stage)):
            self._session.preflight.take(job, reply)
        elif task.player.name not in stage.players or task.opponent.name not in stage.players:
            return  # withdrawn by an earlier outcome of this batch
        elif isinstance(reply, Played):
            stage.record(task, reply, host)
            self._account_for(reply)
        elif isinstance(reply, Unplayable):
            self._withdraw(reply.name, reply.cause, at_fault=not (self._watch and reply.stage == "changed"))
        elif isinstance(reply, Overloaded):
            raise ArenaError(
                f"the machine is too busy to keep time: a pair was replayed again and again ({reply.cause}). "
                "Give fewer --slots, or end other programs; the same command continues the run."
            )

    def _account_for(self, played: Played) -> None:
        notices = self._session.notices
        self._games += len(played.games)
        self._slot_s += played.seconds
        self._loading_s += played.loading_s
        for cause in played.replays:
            notices.replay(cause)
        for game in played.games:
            if game.reason in FAULTS:
                kind = (game.loser_and_winner()[0], game.reason)
                self._faults[kind] += 1
                if self._faults[kind] == 1:
                    notices.say(f"fault: a game was lost by {game.reason}. {fault_summary(game)}")
            if failing := self._failures.failing(game):
                self._withdraw(*failing, at_fault=True)

    def _withdraw(self, name: str, cause: str, *, at_fault: bool) -> None:
        if any(name in stage.players for stage in self._stages):
            for stage in self._stages:
                stage.remove(name, cause)
            self._failures.forget(name)
            self._session.notices.warn(f"{name} plays no more: {cause}")
            if name == self._session.baseline and self._session.config.match.mode != "round-robin":
                raise ArenaError(f"the baseline {name} cannot go on: {cause}")
            if at_fault:
                self._disabled[name] = cause

    def _name_if_disabled(self, checked: Checked) -> None:
        name = checked.player.name
        self._disabled.pop(name, None)
        if isinstance(checked.outcome, Unplayable):
            self._disabled[name] = checked.outcome.cause
            self._session.notices.warn(f"{name} is disabled: {checked.outcome.cause}")

    def _follow(self, watch: Watch) -> None:
        preflight = self._session.preflight
        for checked in preflight.concluded():
            self._name_if_disabled(checked)
            remember_contents(self._db, {content.path: content for content in checked.player.contents})
            for stage in self._stages:
                stage.add(checked)
        if preflight.busy:
            return
        arrived, gone = watch.changes(preflight.identify)
        for name in gone:
            preflight.forget(name)
            self._disabled.pop(name, None)
            self._withdraw(name, "its snapshot was deleted or overwritten", at_fault=False)
        preflight.submit(arrived)
        if not arrived and watch.over():
            self._watching = False
            for stage in self._stages:
                stage.stop_watching()

    def _games_left(self, stage: Stage) -> int | None:
        pairs = stage.schedule.pairs_left()
        return None if pairs is None else 2 * pairs

    def _keep_books(self, progress: Progress) -> None:
        session, dispatcher = self._session, self._session.dispatcher
        counts = [self._games_left(stage) for stage in self._stages]
        left = None if None in counts else sum(count or 0 for count in counts)
        useful = session.slots if left is None or self._watching else max(1, left // 2)
        # A local slot costs nothing while it idles, and closing one could cut a game short.
        dispatcher.farm.want(min(session.slots, max(useful, dispatcher.slots) if session.local else useful))
        self._journal.update(slots=dispatcher.slots, games_left=left, slot_s=self._slot_s, loading_s=self._loading_s)
        progress.show(played=self._games, left=left, slots=dispatcher.slots)
