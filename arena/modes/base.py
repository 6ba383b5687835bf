"""What the runner and the reports ask of a mode, and what they give it."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Generic, NamedTuple, TypeVar

from arena.errors import suggest
from arena.schedule.protocol import Entrant, Schedule
from arena.stats.elo import estimate
from arena.stats.tally import Tally

if TYPE_CHECKING:
    from arena.config.load import Config
    from arena.config.values import Player
    from arena.farm.messages import Probed
    from arena.runner.preflight import Preflight

MAX_PAIRINGS = 100_000

Verdict = TypeVar("Verdict")
"""A mode's conclusion: a TypedDict of JSON values, or None for a mode that only rates."""


@dataclass(frozen=True)
class Lineup(Generic[Verdict]):
    """The players of one time control, from which a mode builds its schedule."""

    entrants: Sequence[Entrant]
    """Those that can play and those that were deleted after playing, with each family in training order."""
    opponents: Sequence[str]
    """The baseline, or the pool."""
    players: Mapping[str, "Player"]
    """Those that can play, each with its limit."""
    book_size: int
    watching: bool
    """Whether more snapshots may come."""
    tests: Sequence[Verdict] = ()
    """For a sequential mode, the verdicts of the tests that were begun between these players."""

    @property
    def playable(self) -> list[Entrant]:
        return [entrant for entrant in self.entrants if not entrant.deleted]


class QuotedGames(NamedTuple):
    """The games that an answer may quote. Each tally is a player's, at the asked limit, against the opponents."""

    time: str
    opponents: Sequence[str]
    lines: Mapping[str, Tally]
    """Without confirmations."""
    confirmations: Mapping[str, Tally]
    """Each player's latest."""
    deleted: Collection[str] = ()


class Strength(NamedTuple):
    """A player's lead over the opponents in Elo, with its 95% interval."""

    elo: float
    low: float
    high: float
    probability_best: float | None = None


class Table(NamedTuple):
    """A table that a mode adds to the report. Its first column is text, and the others are figures."""

    title: str
    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""


class Curve(NamedTuple):
    """A line of a plot, with a band where `low` and `high` are given. An x that is text names a player."""

    label: str
    x: Sequence[float] | Sequence[str]
    y: Sequence[float]
    low: Sequence[float] = ()
    high: Sequence[float] = ()


class Plot(NamedTuple):
    """A plot that a mode adds to the report."""

    title: str
    x_label: str
    y_label: str
    curves: Sequence[Curve]
    levels: Sequence[tuple[str, float]] = ()
    """Labelled horizontal lines."""


class Mode(ABC, Generic[Verdict]):
    """One way to run a match. An instance serves one command; the class methods explain a stored verdict."""

    title: ClassVar[str]
    """As in "the peak search has no verdict"."""
    has_verdict: ClassVar[bool] = False
    """Without one, the report ranks the players by their games."""
    adaptive: ClassVar[bool] = False
    """It chooses pairs by earlier results and by the players' order, so only its confirmation is unbiased."""
    each_against_each: ClassVar[bool] = False
    """It needs no baseline, and ranks by ratings."""
    sequential: ClassVar[bool] = False
    """Its error rates hold only for games played after its hypotheses were set."""
    takes_odds: ClassVar[bool] = True
    takes_several_times: ClassVar[bool] = True
    takes_a_pool: ClassVar[bool] = False

    def __init__(self, config: "Config") -> None:
        """Refuse a config that the mode cannot work with."""
        self.config = config
        name, controls = config.match.mode, config.controls
        if len(controls) > 1 and not self.takes_several_times:
            raise self.refusal("time", f"mode {name!r} takes one time control. Run each with its own --out.")
        if not self.takes_odds and any(control.player != control.opponent for control in controls):
            raise self.refusal("time", f"mode {name!r} has no fixed sides for odds. Set `time` on an engine instead.")
        if config.match.opponents and not self.takes_a_pool:
            raise self.refusal("opponents", f'mode {name!r} takes no pool. Name a `baseline`, or use "gauntlet".')

    def refusal(self, key: str, cause: str) -> Exception:
        return self.config.document.error(("match", key), cause)

    def field(self, listed: Sequence["Player"], *, watch: bool) -> list["Player"]:
        """Return the players, given those that the config lists. Refuses a bad field before any engine starts."""
        config = self.config
        training = [name for name, source in config.sources.items() if source.patterns]
        if watch and not training:
            raise config.document.error(
                ("engines",), "--watch needs an engine with `snapshots`. Add that key, or drop --watch."
            )
        known = {name for player in listed for name in (player.name, player.engine)}
        for wanted in config.opponent_names:
            if wanted not in known and not (watch and wanted.startswith(tuple(training))):
                fix = suggest(wanted, [*config.sources, *(player.name for player in listed[:50])])
                key = "opponents" if config.match.opponents else "baseline"
                raise self.refusal(key, f"there is no engine {wanted!r}. {fix}")
        opponents = len(self.opponents(listed))
        if len(listed) <= opponents and not watch:
            raise config.document.error(("engines",), "a match needs two players. Add another [engines.NAME] table.")
        if self.pairings(len(listed) - opponents, opponents) > MAX_PAIRINGS:
            raise self.refusal("mode", f"this makes over {MAX_PAIRINGS:,} pairings. Thin the snapshots with `every`.")
        return list(listed)

    def opponents(self, players: Sequence["Player"]) -> list[str]:
        """Return the baseline, or the pool."""
        return [player.name for player in self.config.opponents(players)]

    def pairings(self, players: int, opponents: int) -> int:
        """Return how many pairings of `games` games a time control has at most. `players` are the others."""
        return players * opponents

    @property
    def games(self) -> int | None:
        """The most games of one pairing, or None for no bound."""
        return self.config.games

    @property
    def likely_games(self) -> int:
        """About how many games one pairing will have, which is what the book must serve."""
        return self.config.games

    def examine(
        self, players: Mapping[str, "Player"], probes: Mapping[str, "Probed"], preflight: "Preflight"
    ) -> Iterable["Player"]:
        """Make the mode's own checks of the players that passed the usual ones. Return any that it has adjusted."""
        return ()

    @property
    def conditions(self) -> Mapping[str, str]:
        """What else must be equal for stored games to count. It is read after `examine`."""
        return {}

    @abstractmethod
    def schedule(self, lineup: Lineup[Verdict]) -> Schedule:
        """Return a new schedule, whose `verdict()` is this mode's. The caller restores the stored results."""

    def files(self, verdict: Verdict) -> Mapping[str, str]:
        """Return the texts to write into the run's folder, by file name."""
        return {}

    @classmethod
    def best(cls, verdict: Verdict) -> str | None:
        """Return the player that the verdict recommends."""
        return None

    @classmethod
    def pick(cls, verdict: Verdict) -> str | None:
        """Return the player whose line is the one to quote, even when it lost."""
        return cls.best(verdict)

    @classmethod
    def answer(cls, verdict: Verdict, evidence: QuotedGames) -> Iterable[str]:
        """Yield the answer, and then the sentences that qualify it."""
        return ()

    @classmethod
    def cautions(cls, verdict: Verdict) -> Iterable[str]:
        return ()

    @classmethod
    def standing(cls, verdict: Verdict) -> str:
        """Return a few words on how far the verdict has come, for the progress display."""
        return ""

    @classmethod
    def estimates(cls, verdict: Verdict) -> Mapping[str, Strength]:
        """Return the mode's own estimates, where it has better ones than each player's line."""
        return {}

    @classmethod
    def tables(cls, verdict: Verdict) -> Iterable[Table]:
        return ()

    @classmethod
    def plots(cls, verdict: Verdict, running: Sequence[Tally]) -> Iterable[Plot]:
        """Yield plots. A sequential mode is given its pairing's tally as it grew, in the order of rounds."""
        return ()

    @classmethod
    def strengths(
        cls, verdict: Verdict, tallies: Mapping[tuple[str, str], Tally], opponents: Sequence[str]
    ) -> Mapping[str, Strength]:
        """Return the figures for the progress display, given the games at the asked limit by pairing."""
        if own := verdict and cls.estimates(verdict):
            return own
        lines: dict[str, Tally] = {}
        for (player, opponent), tally in tallies.items():
            if opponent in opponents and player not in opponents:
                lines[player] = lines.get(player, Tally()) + tally
        return {player: Strength(*estimate(tally)[:3]) for player, tally in lines.items()}
