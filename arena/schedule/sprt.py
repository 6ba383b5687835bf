"""The schedule that plays one player against the baseline until a sequential test decides."""

from collections.abc import Collection, Iterable, Sequence
from typing import Literal, NotRequired, TypedDict

from arena.errors import InputError
from arena.records import AS_CONFIGURED, Pair, PairResult
from arena.schedule.order import InOrder
from arena.schedule.protocol import Entrant
from arena.stats.sprt import Hypotheses, sprt_bounds
from arena.stats.tally import Tally

REPEATS_IF_DETERMINISTIC = 20
"""Repeated pairs in a row that end the test while no opening has given a second new pair."""
REPEATS_IF_VARIED = 200
"""The same once the engines have shown that they can vary."""


Stop = Literal["cap", "repeats", "withdrawn"]


class SprtVerdict(TypedDict):
    """A test, and where it stands."""

    accepted: Literal["H0", "H1"] | None
    stopped_by: NotRequired[Stop | None]
    reason: str | None
    """Why it stopped undecided."""
    player: str
    opponent: str
    llr: float
    lower_bound: float
    upper_bound: float
    model: str
    elo0: float
    elo1: float
    alpha: float
    beta: float
    pairs: int
    """Those counted, out of the rounds from `first_round` up to `rounds`."""
    first_round: int
    rounds: int
    pentanomial: list[int]
    earlier: list["SprtVerdict"]
    """The other tests of these two players."""


class Sprt:
    """Counts pairs in the order of their rounds, so the verdict depends on neither the slots nor restarts.

    A pair counts only when both of its games are new. `games` is a cap on the games played, or None.
    The error rates hold only if the bounds were set before the games. So unless this test is one of the `tests` that
    were begun before, it begins after the restored results.
    """

    hold = False

    def __init__(
        self,
        entrants: Iterable[Entrant],
        baseline: str,
        *,
        elo0: float,
        elo1: float,
        alpha: float,
        beta: float,
        model: str,
        games: int | None,
        book_size: int,
        tests: Sequence[SprtVerdict] | None = None,
    ) -> None:
        players = [entrant.name for entrant in entrants if entrant.name != baseline]
        if len(players) != 1:
            raise _not_one_player(len(players))
        self._sides = players[0], baseline
        self._hypotheses = Hypotheses(elo0, elo1, model)
        self._alpha, self._beta = alpha, beta
        self._lower, self._upper = sprt_bounds(alpha=alpha, beta=beta)
        self._rounds = None if games is None else (games + 1) // 2
        self._book_size = book_size
        self._results = InOrder[PairResult]()
        self._next_round = 0
        settings = {"elo0": elo0, "elo1": elo1, "alpha": alpha, "beta": beta, "model": model}
        same = [test for test in tests or () if all(test.get(key, value) == value for key, value in settings.items())]
        self._earlier = [test for test in tests or () if test not in same]
        self._is_new = tests is not None and not same
        self._first_round = self._results.position = same[0]["first_round"] if same else 0
        self._counted = Tally()
        self._new_pairs_held = 0
        self._repeats_in_a_row = 0
        self._pairs_until_check = 1
        self._accepted: Literal["H0", "H1"] | None = None
        self._stopped_by: Stop | None = None
        self._reason: str | None = None

    def restore(self, results: Iterable[PairResult]) -> None:
        if self._is_new:
            rounds = (result.pair.round + 1 for result in results if self._is_ours(result.pair))
            self._first_round = self._results.position = max(rounds, default=0)
        else:
            for result in results:
                self._hold(result)
        self._count_ready()

    def next_pair(self, loaded: Collection[str] = ()) -> Pair | None:
        number = max(self._next_round, self._results.position)
        while number in self._results:
            number += 1
        self._next_round = number
        if self.finished or self._beyond_cap(number):
            return None
        self._next_round += 1
        return Pair(*self._sides, number, number % self._book_size)

    def record(self, result: PairResult) -> None:
        self._hold(result)
        self._count_ready()

    def add(self, entrant: Entrant) -> None:
        if entrant.name not in self._sides:
            raise _not_one_player(2)

    def remove(self, name: str) -> None:
        if name in self._sides and not self.finished:
            self._stopped_by, self._reason = "withdrawn", f"{name} was withdrawn before the test could decide."

    retire = remove

    @property
    def finished(self) -> bool:
        return self._accepted is not None or self._reason is not None

    def pairings(self) -> list[tuple[str, str]]:
        return [self._sides]

    def pairs_left(self) -> int | None:
        if self.finished:
            return 0
        ended = self._results.position - self._first_round + len(self._results)
        return None if self._rounds is None else max(0, self._rounds - ended)

    def verdict(self) -> SprtVerdict:
        return {
            "accepted": self._accepted,
            "stopped_by": self._stopped_by,
            "reason": self._reason,
            "player": self._sides[0],
            "opponent": self._sides[1],
            "llr": self._hypotheses.weigh(self._counted.pentanomial).llr,
            "lower_bound": self._lower,
            "upper_bound": self._upper,
            "model": self._hypotheses.model,
            "elo0": self._hypotheses.elo0,
            "elo1": self._hypotheses.elo1,
            "alpha": self._alpha,
            "beta": self._beta,
            "pairs": self._counted.pairs,
            "first_round": self._first_round,
            "rounds": self._results.position,
            "pentanomial": list(self._counted.pentanomial),
            "earlier": self._earlier,
        }

    def _beyond_cap(self, number: int) -> bool:
        return self._rounds is not None and number >= self._first_round + self._rounds

    def _is_ours(self, pair: Pair) -> bool:
        return (pair.player, pair.opponent) == self._sides and not pair.confirmation and pair.overrides == AS_CONFIGURED

    def _hold(self, result: PairResult) -> None:
        pair = result.pair
        # A lowered cap stops further games, and takes back none that were played.
        if self._is_ours(pair) and pair.round not in self._results:
            self._results.put(pair.round, result)
            self._new_pairs_held += all(result.fresh)

    def _count_ready(self) -> None:
        if self.finished:
            return
        for result in self._results.ready():
            if all(result.fresh):
                self._count_new(result)
            else:
                self._count_repeat()
            if self.finished:
                return
        if self._rounds and self._beyond_cap(self._results.position):
            self._stopped_by = "cap"
            self._reason = (
                f"The cap of {2 * self._rounds} games came before a decision."
                f" Raise `games` above {2 * (self._results.position - self._first_round)} to go on."
            )

    def _count_new(self, result: PairResult) -> None:
        self._counted.add(result.points)
        self._new_pairs_held -= 1
        self._repeats_in_a_row = 0
        self._pairs_until_check -= 1
        if self._pairs_until_check > 0:
            return
        llr, largest_step = self._hypotheses.weigh(self._counted.pentanomial)
        room = min(self._upper - llr, llr - self._lower)
        if room <= 0:
            self._accepted = "H1" if llr >= self._upper else "H0"
        # The LLR is costly, so skip the pairs that could not reach a bound even at twice its largest step.
        self._pairs_until_check = int(min(room / (2 * largest_step + 1e-12), self._counted.pairs / 10))

    def _count_repeat(self) -> None:
        self._repeats_in_a_row += 1
        varied = self._counted.pairs > self._book_size
        patience = REPEATS_IF_VARIED if varied else REPEATS_IF_DETERMINISTIC
        # Of two equal pairs, the one that ended first is the new one, and it may be waiting in a later round.
        if self._repeats_in_a_row >= patience and not self._new_pairs_held:
            self._stopped_by = "repeats"
            self._reason = (
                f"No new game is left to play: the last {self._repeats_in_a_row} pairs repeated earlier games."
                f" Use a book of more than {self._book_size} openings, or a time limit instead of nodes or depth."
            )


def _not_one_player(count: int) -> InputError:
    return InputError(
        f"An SPRT tests one player against the baseline, but there are {count}."
        ' Keep exactly two engines, or use mode = "gauntlet" or "peak".'
    )
