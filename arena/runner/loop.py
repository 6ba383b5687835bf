"""The one loop that joins schedule, farm and store."""

from collections.abc import Callable, Collection, Sequence
from time import thread_time

from arena.farm.dispatch import Completed, Job
from arena.farm.messages import Play, Played, Unplayable
from arena.language import Message
from arena.runner.faults import HostFaults, PlayerFaults, fault_summary, losers_by_fault
from arena.runner.folder import RunFolder
from arena.runner.interrupts import Interrupts
from arena.runner.match import Match
from arena.runner.session import Session
from arena.runner.status import Status
from arena.runner.watch.watch import Watch
from arena.store.hosts import bar
from arena.store.journal import remember_contents

_POLL_S = 0.2
_LARGEST_CHORE_SHARE = 0.005
_LONGEST_PAUSE_S = 30


class Chore:
    """Work that is repeated at intervals, and less often when it would take the loop's time."""

    def __init__(self, work: Callable[[], None], interval_s: float) -> None:
        self._work, self._interval_s = work, interval_s
        self._due, self._last_cost_s = float("-inf"), 0.0

    def run_if_due(self, now: float) -> None:
        if now >= self._due:
            began = thread_time()
            self._work()
            cost_s = thread_time() - began
            # The first time may be costly only for its imports.
            pause_s = min(cost_s, self._last_cost_s) / _LARGEST_CHORE_SHARE
            self._due, self._last_cost_s = now + max(self._interval_s, min(_LONGEST_PAUSE_S, pause_s)), cost_s


class Loop:
    """Keeps the slots supplied with the matches' pairs, and commits what comes back."""

    def __init__(self, session: Session, matches: Sequence[Match], folder: RunFolder, watch: Watch | None) -> None:
        self._session, self._matches, self._folder, self._watch = session, matches, folder, watch
        self._watching = bool(watch)
        self._player_faults, self._host_faults = PlayerFaults(), HostFaults()
        self._kinds_told: set[tuple[str, str]] = set()
        self._began = session.venue.clock()
        self._games = 0
        self._slot_s = self._loading_s = 0.0
        for match in matches:
            match.start()

    def play(self, show: Callable[[Status], None], interrupts: Interrupts) -> None:
        """Play until every schedule is finished. The caller saves the last verdicts, however this ends."""
        dispatcher, db = self._session.dispatcher, self._folder.db
        chores = [Chore(self.save_verdicts, 2), Chore(self._keep_books, 0.5), Chore(lambda: show(self._status()), 0.5)]
        chores += [Chore(self._look_for_peaks, 2)] if self._watch else []
        while self._watching or not all(match.schedule.finished for match in self._matches):
            with interrupts.deferred():
                for chore in chores:
                    chore.run_if_due(self._session.venue.clock())
                dispatcher.fill(self._next_job)
                db.commit()
                for outcome in dispatcher.collect(_POLL_S):
                    self._take(outcome)
                if self._watch and self._watching:
                    self._follow(self._watch)
                db.commit()
        self.save_verdicts()
        self._keep_books()
        self._look_for_peaks()
        show(self._status())

    def save_verdicts(self) -> None:
        for match in self._matches:
            match.save_verdict()
        self._folder.db.commit()

    def _next_job(self, loaded: Collection[str]) -> Job | None:
        # A later time control takes the slots that an earlier one no longer fills.
        for match in self._matches:
            if job := match.next_job(loaded):
                return job
        return None

    def _take(self, outcome: Completed) -> None:
        job, reply = outcome.job, outcome.reply
        task, match = job.task, job.owner
        if not (isinstance(task, Play) and isinstance(match, Match)):
            self._session.preflight.take(job, reply)
        elif not match.awaits(job):
            return  # given up after an earlier outcome of this batch
        elif isinstance(reply, Unplayable):
            self._withdraw(reply.name, None if self._watch and reply.stage == "changed" else reply.cause)
        elif isinstance(reply, Played) and not self._doubts_host(outcome, task, reply):
            match.record(job, reply, outcome.host)
            self._account_for(reply)

    def _doubts_host(self, outcome: Completed, task: Play, played: Played) -> bool:
        """Return whether a fault in this pair may be its host's. The pair is then played again on another."""
        dispatcher, host = self._session.dispatcher, outcome.host_name
        engines = {side.name: side.engine for side in (task.player, task.opponent)}
        faults = {engines[loser]: game for loser, game in losers_by_fault(played.games)}
        self._host_faults.count(host, set(engines.values()), faults)
        for engine, game in faults.items():
            cause = f"{game.reason} ({fault_summary(game)})"
            if len(dispatcher.hosts) > 1 and self._host_faults.is_to_blame(host, engine):
                self._exclude(outcome, engine, cause)
                return True
            if suspects := self._host_faults.suspects(engine, dispatcher.hosts):
                self._session.notices.replay(f"a game was lost by {cause} on {host}, which may be at fault", host)
                dispatcher.waiting.append(outcome.job)
                outcome.job.settled, outcome.job.avoid = False, suspects
                return True
        return False

    def _exclude(self, outcome: Completed, engine: str, cause: str) -> None:
        """Set all of a host's games aside, since those that it finished were only the ones that missed the fault."""
        host = outcome.host_name
        self._session.notices.warn(
            Message(
                "{engine} fails on {host} and not on other hosts, last by {cause}. That host plays no more, and its "
                "{games:,} games are played again. Once it is mended, give `arena hosts --restore {host}`.",
                engine=engine,
                host=host,
                cause=cause,
                games=bar(self._folder.db, outcome.host),
            ),
            host,
        )
        self._host_faults.forget(host)
        self._player_faults = PlayerFaults()
        self._session.dispatcher.exclude(host)
        for match in self._matches:
            match.start()

    def _account_for(self, played: Played) -> None:
        notices = self._session.notices
        self._games += len(played.games)
        self._slot_s += played.seconds
        self._loading_s += played.loading_s
        for cause in played.replays:
            notices.replay(cause)
        for loser, game in losers_by_fault(played.games):
            if (loser, game.reason) not in self._kinds_told:
                self._kinds_told.add((loser, game.reason))
                text = Message(
                    "fault: a game was lost by {reason}. {cause}", reason=game.reason, cause=fault_summary(game)
                )
                notices.say(text)
        for game in played.games:
            if failing := self._player_faults.failing(game):
                self._withdraw(*failing)

    def _withdraw(self, name: str, cause: str | None) -> None:
        """Disable a player for a cause, or with none, note that its snapshot is gone."""
        roster = self._session.roster
        if name not in roster.members or (cause and not roster.plays(name)):
            return
        if cause:
            roster.disable(name, cause)
        else:
            roster.delete(name)
        self._player_faults.forget(name)
        for match in self._matches:
            match.withdraw(name)
        self._session.require_opponent(name)

    def _follow(self, watch: Watch) -> None:
        session, preflight = self._session, self._session.preflight
        if session.checker is not session.dispatcher:
            session.checker.fill(lambda _: None)
            for outcome in session.checker.collect(0):
                self._take(outcome)
        if batch := preflight.concluded():
            session.admit(batch)
            remember_contents(self._folder.db, session.digests.known)
            for match in self._matches:
                match.add(batch)
        if preflight.busy:
            return
        arrived, gone = watch.changes(preflight.identify)
        for name in gone:
            preflight.forget(name)
            self._withdraw(name, None)
        preflight.submit(arrived)
        if not arrived and watch.over():
            self._watching = False
            for match in self._matches:
                match.stop_watching()

    def _look_for_peaks(self) -> None:
        if self._watch:
            self._watch.alarm.look(self._matches[0])

    def _left_in_all(self) -> int | None:
        counts = [match.games_left for match in self._matches]
        return None if None in counts else sum(count or 0 for count in counts)

    def _keep_books(self) -> None:
        session, dispatcher, left = self._session, self._session.dispatcher, self._left_in_all()
        self._folder.require_in_place()
        useful = session.slots if left is None or self._watching else max(1, left // 2)
        # A local slot costs nothing while it idles, and closing one could cut a game short.
        dispatcher.farm.want(min(session.slots, useful if session.venue.ray else max(useful, dispatcher.slots)))
        self._folder.journal.update(
            slots=dispatcher.slots, games_left=left, slot_s=self._slot_s, loading_s=self._loading_s
        )

    def _status(self) -> Status:
        session = self._session
        seconds, slots = session.venue.clock() - self._began, session.dispatcher.playing_slots
        return Status(
            seconds, self._games, self._left_in_all(), slots, session.mode, self._matches, session.roster.opponents
        )
