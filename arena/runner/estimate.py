"""How long a run should take, and how much memory."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from arena.config.time_control import Limit, TimeControl
from arena.farm.messages import Probed
from arena.figures import duration
from arena.language import _
from arena.runner.capacity import measured_slot_mb
from arena.runner.session import Session

_TYPICAL_PLIES = 120
_FEWEST_FOR_A_SEARCH = 4


@dataclass(frozen=True)
class RunEstimate:
    """What is left of a run."""

    games: int | None
    """The most that are left to play, or None for an SPRT without a cap."""
    slots: int
    seconds: float | None
    memory_mb: float
    stored_games: int = 0
    """Those of these players that the run's folder holds already."""
    may_end_sooner: bool = False
    peak_games: int | None = None
    """What a peak search among the snapshots usually costs, in full-length games, if that is far less."""

    def __str__(self) -> str:
        sentences = [_("{games:,} games are stored already.").format(games=self.stored_games)] * bool(self.stored_games)
        if self.games == 0:
            return " ".join([*sentences, _("None is left to play.")])
        if self.peak_games and self.games and self.may_end_sooner:
            return "\n".join([*sentences, *self._of_a_search(self.peak_games / self.games)])
        if self.games is None:
            games = _("The test plays until it decides, {slots} at a time.")
        elif self.may_end_sooner:
            games = _("At most {games:,} games to play, {slots} at a time.")
        else:
            games = _("{games:,} games to play, {slots} at a time.")
        sentences.append(games.format(games=self.games, slots=self.slots))
        if self.seconds is None:
            needs = _("That needs about {memory:,.0f} MB of memory.")
        elif self.may_end_sooner:
            needs = _("That takes up to about {duration}, and {memory:,.0f} MB of memory.")
        else:
            needs = _("That takes about {duration}, and {memory:,.0f} MB of memory.")
        lines = [" ".join(sentences), needs.format(duration=duration(self.seconds or 0), memory=self.memory_mb)]
        if self.peak_games and self.games:
            hint = _('mode = "peak" usually finds the best snapshot for {share:.0%} of that: {games:,} games.')
            lines.append(hint.format(games=self.peak_games, share=self.peak_games / self.games))
        return "\n".join(lines)

    def _of_a_search(self, share: float) -> Iterator[str]:
        """Lead with the usual cost, since the bound is a whole gauntlet's and is seldom reached."""
        text = _("This usually costs as much as {games:,} full-length games, {slots} at a time.")
        yield text.format(games=self.peak_games, slots=self.slots)
        if self.seconds is None:
            yield _("That needs about {memory:,.0f} MB of memory.").format(memory=self.memory_mb)
        else:
            text = _("That takes about {duration} (at worst {longest}), and {memory:,.0f} MB of memory.")
            yield text.format(
                duration=duration(share * self.seconds), longest=duration(self.seconds), memory=self.memory_mb
            )


def estimate(session: Session, games: Sequence[int | None], stored_games: int = 0) -> RunEstimate:
    """Estimate a run that has this many games left under each time control."""
    slots = max(1, session.dispatcher.slots) if session.venue.ray or session.venue.farm else session.slots
    memory_mb = slots * measured_slot_mb(session.roster.probes.values())
    counts = [count for count in games if count is not None]
    if len(counts) < len(games):
        return RunEstimate(None, slots, None, memory_mb, stored_games, may_end_sooner=True)
    lengths = [_mean_game_seconds(session, control) for control in session.config.controls]
    seconds = sum(count * length for count, length in zip(counts, lengths, strict=True)) / slots
    known_s, left = seconds if all(lengths) else None, sum(counts)
    return RunEstimate(
        left, slots, known_s, memory_mb, stored_games, session.mode.has_verdict, _peak_games(session, left)
    )


def _peak_games(session: Session, left: int) -> int | None:
    config, players, opponents = session.config, session.roster.players, session.roster.opponents
    snapshots = sum(player.place is not None and name not in opponents for name, player in players.items())
    if snapshots < _FEWEST_FOR_A_SEARCH or len(config.controls) > 1:
        return None
    # Only now, since they need SciPy.
    from arena.modes.screen import Screen
    from arena.schedule.peak import usual_cost

    screened = config.match.screen != "off" and bool(Screen(players, opponents, lambda *_: True).automatic())
    cost = usual_cost(snapshots, config.games * len(opponents), screened=screened)
    return cost if 2 * cost <= left else None


def _mean_game_seconds(session: Session, control: TimeControl) -> float:
    """Return 0 when no player's speed is known."""
    config, lengths = session.config, []
    for player, probe in zip(session.roster.players.values(), session.roster.probes.values(), strict=True):
        limit = config.under(control, player, is_baseline=player.name in session.roster.opponents).limit
        if length := _game_seconds(limit, probe, config.match.max_plies):
            lengths.append(length)
    return sum(lengths) / max(1, len(lengths))


def _game_seconds(limit: Limit, probe: Probed, max_plies: int) -> float | None:
    """Return the length of a typical game in which both sides search as this player does."""
    plies = min(max_plies, _TYPICAL_PLIES)
    if limit.timed:
        return (2 * limit.main_ms + plies * (limit.byoyomi_ms + limit.increment_ms + limit.rtime_ms)) / 1000
    if limit.token in probe.search_ms:
        return plies * probe.search_ms[limit.token] / 1000
    return plies * limit.nodes / probe.nps if limit.nodes and probe.nps else None
