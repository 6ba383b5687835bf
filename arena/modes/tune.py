"""`mode = "tune"`: finds good values for an engine's numeric options, and measures them against the start."""

import hashlib
import json
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from arena.config.schema import TuneTable
from arena.config.sweeps import number_in
from arena.config.tune import Listed, Parameter, listed_options, parameter_file
from arena.config.values import HASH_OPTIONS, THREAD_OPTIONS, Player
from arena.errors import listed as in_words
from arena.errors import suggest
from arena.language import N_, _
from arena.modes.base import Curve, Lineup, Mode, Plot, QuotedGames, Table
from arena.modes.margin import margin
from arena.schedule.tune.tuner import OptionVerdict, Tuner, TuneVerdict, confirmation_of
from arena.stats.elo import estimate
from arena.stats.tally import Tally
from arena.usi.options import Option, nearest_offered

if TYPE_CHECKING:
    from arena.config.load import Config
    from arena.farm.messages import Probed
    from arena.runner.preflight import Preflight

MAX_NAMED = 12
"""The most options that a sentence names, or that get a plot. The table has them all."""


class TuneMode(Mode[TuneVerdict]):
    """Plays one engine against a copy of itself, each with other values in every pair."""

    title = N_("tune")
    has_verdict = adaptive = True
    takes_odds = takes_several_times = False

    def __init__(self, config: "Config") -> None:
        super().__init__(config)
        self._table = config.file.tune or TuneTable()
        self._file = parameter_file(self._table, config.folder)
        self._listed = listed_options(config.document, self._table, self._file)
        self._parameters: list[Parameter] = []
        self._engine = self._start = ""
        sizes = {name.casefold() for name in (*THREAD_OPTIONS, *HASH_OPTIONS)}
        for option in self._listed:
            if option.name.casefold() in sizes:
                raise option.error(f"{option.name} sets what a game costs, so it cannot be tuned. Remove it.")

    @property
    def _tuned(self) -> str:
        return f"{self._start}/tuned"

    def field(self, listed: Sequence[Player], *, watch: bool) -> list[Player]:
        if watch:
            raise self.refusal("mode", "a tune has one player, so it cannot --watch. Drop that flag.")
        wanted, names = self._table.engine, [player.name for player in listed[:50]]
        found = [player for player in listed if player.name == wanted]
        found = found or [player for player in listed if wanted in (None, player.engine)]
        if len(found) != 1:
            cause = (
                f"a tune has one player, not {len(found):,}. Name it under [tune], as in engine = {found[-1].name!r}."
                if found
                else f"there is no engine {wanted!r}. {suggest(wanted or '', names)}"
            )
            raise self.config.document.error(("tune", "engine") if wanted else ("tune",), cause)
        [start] = found
        self._engine, self._start = start.engine, start.name
        return [start, replace(start, name=self._tuned)]

    def opponents(self, players: Sequence[Player]) -> list[str]:
        return [self._start]

    def examine(
        self, players: Mapping[str, Player], probes: Mapping[str, "Probed"], preflight: "Preflight"
    ) -> list[Player]:
        if self._start not in players:  # it could not start, which the run reports
            return []
        player = players[self._start]
        self._parameters = self._resolve(probes[self._start])
        trials = {
            p.name: tuple(str(p.value(end)) for end in (p.low, p.high) if end != p.start) for p in self._parameters
        }
        seen = preflight.try_options(player, trials)
        if seen and set(seen.values()) == {"unseen"} and not player.limit.has_clock:
            raise self._listed[0].error(
                f"{player.name} searched the sample positions alike at both ends of the range of "
                f"{in_words(list(trials))}, so the values do not seem to reach its search. Check that it uses them."
            )
        switchable = tuple(name for name in trials if seen.get(name) != "restart")
        return [replace(each, switchable=(*each.switchable, *switchable)) for each in players.values()]

    def _resolve(self, probed: "Probed") -> list[Parameter]:
        """Return the options with their ranges, in the engine's own order, which some engines rely on."""
        offered = {name.casefold(): option for name, option in probed.offered.items()}
        pinned = set(map(str.casefold, probed.pinned))
        parameters = {}
        for listed in self._listed:
            if not (option := offered.get(listed.name.casefold())):
                raise listed.error(
                    f"{self._start} has no option {listed.name!r}. {nearest_offered(listed.name, probed.offered)}"
                )
            if option.name.casefold() in pinned:
                raise listed.error(
                    f"{option.name} is pinned by engine_options.txt or eval_options.txt, so the engine would ignore "
                    "every value. Remove it from that file."
                )
            parameters[option.name] = _parameter(listed, option, probed.sent.get(option.name, option.default))
        return [parameters[name] for name in probed.offered if name in parameters]

    @property
    def conditions(self) -> Mapping[str, str]:
        space = [(name, *map(float, numbers)) for name, *numbers in self._parameters]
        return {"tune": hashlib.sha256(json.dumps(space).encode()).hexdigest()[:16]}

    def schedule(self, lineup: Lineup[TuneVerdict]) -> Tuner:
        games, seed = self.config.games, self.config.match.seed
        return Tuner(self._parameters, self._tuned, self._start, games=games, book_size=lineup.book_size, seed=seed)

    def files(self, verdict: TuneVerdict) -> Mapping[str, str]:
        values = verdict["values"]
        table = f"engines.{_quoted(self._engine + '-tuned')}"
        toml = [f"[{table}]", f"extends = {_quoted(self._engine)}", "", f"[{table}.options]"]
        toml += [f"{_quoted(name)} = {value}" for name, value in values.items()]
        texts = {
            ".toml": "\n".join(toml) + "\n",
            "_eval_options.txt": "".join(f"{name} {value}\n" for name, value in values.items()),
        }
        inputs = [self.config.document.path]
        if self._file:
            texts[".params"] = self._file.with_values(values)
            inputs.append(self._file.path)
        # One tune's result may be the next one's input, in the same folder.
        taken = {each.name.casefold() for path in inputs for each in (path, path.resolve())}
        return {f"{'re' * (f'tuned{end}' in taken)}tuned{end}": text for end, text in texts.items()}

    @classmethod
    def best(cls, verdict: TuneVerdict) -> str | None:
        if verdict["phase"] != "done":
            return None
        tally = confirmation_of(verdict)
        return verdict["player"] if tally.wins > tally.losses else verdict["baseline"]

    @classmethod
    def pick(cls, verdict: TuneVerdict) -> str | None:
        return verdict["player"] if verdict["confirmation_games"] else None

    @classmethod
    def answer(cls, verdict: TuneVerdict, evidence: QuotedGames) -> Iterator[str]:
        tally, changed = confirmation_of(verdict), _changed(verdict)
        lead = estimate(tally)
        if verdict["phase"] == "done" and not changed:
            sentence = _("At {time}, {games:,} games found no better values for {engine} than those it started with.")
        elif not tally.games:
            sentence = _("At {time}, the tune of {engine} has played {games:,} games. Its values are not yet measured.")
        elif verdict["phase"] != "done":
            sentence = _("At {time}, the tuned values of {engine} are being measured against the start: {margin}.")
        elif lead.low > 0:
            sentence = _("At {time}, the tuned values of {engine} beat the start in the final games: {margin}.")
        elif lead.high < 0:
            sentence = _("At {time}, the tuned values of {engine} lose to the start: {margin}. Keep the start.")
        else:
            sentence = _(
                "At {time}, the tuned values of {engine} are not shown to be better than the start: {margin}. "
                "Raise `games` to go on."
            )
        yield sentence.format(
            time=evidence.time, engine=verdict["baseline"], games=verdict["search_games"], margin=margin(tally)
        )
        if changed:
            changes = [
                f"{name} {_shown(o['start'])} → {_shown(verdict['values'][name])}" for name, o in changed.items()
            ]
            yield _("Changed: {changes}. The run's folder has all the values as files.").format(changes=_few(changes))
        unseen = [name for name, o in verdict["options"].items() if not o["matters"] and verdict["phase"] != "search"]
        if guessed := [name for name in unseen if name in changed]:
            yield _("These moved on weak evidence, and may not matter: {options}.").format(options=_few(guessed))
        if idle := [name for name in unseen if name not in changed]:
            yield _(
                "These did not matter, as far as the games show: {options}. An effect of less than about {elo:.0f} Elo "
                "can go unseen."
            ).format(options=_few(idle), elo=verdict["visible_elo"])

    @classmethod
    def cautions(cls, verdict: TuneVerdict) -> Iterator[str]:
        at_an_end = [
            name
            for name, option in _changed(verdict).items()
            if option["matters"] and verdict["values"][name] in (option["min"], option["max"])
        ]
        if at_an_end and verdict["phase"] != "search":
            yield _("These stopped at an end of their ranges, so a wider range may do better: {options}.").format(
                options=_few(at_an_end)
            )

    @classmethod
    def standing(cls, verdict: TuneVerdict) -> str:
        if verdict["confirmation_games"]:
            return _("tuned against start: {margin}").format(margin=margin(confirmation_of(verdict)))
        return _("tuning: {changed} of {options} options changed").format(
            changed=len(_changed(verdict)), options=len(verdict["options"])
        )

    @classmethod
    def tables(cls, verdict: TuneVerdict) -> Iterator[Table]:
        headers = [_("Option"), _("Range"), _("Start"), _("Tuned"), _("95% interval"), _("Expected Elo"), _("Matters")]
        rows = [
            [
                name,
                _between(option["min"], option["max"]),
                _shown(option["start"]),
                _shown(verdict["values"][name]),
                _between(option["low"], option["high"]),
                f"{option['gain']:+.1f}",
                _("yes") if option["matters"] else _("not seen"),
            ]
            for name, option in _by_importance(verdict).items()
        ]
        note = _(
            "The interval is for the option's best value. It and the Elo come from the model of the {games:,} tuning "
            "games, and only the final games measure the gain."
        )
        yield Table(_("Tuned options"), headers, rows, note.format(games=verdict["search_games"]))

    @classmethod
    def plots(cls, verdict: TuneVerdict, running: Sequence[Tally]) -> Iterator[Plot]:
        games, options = verdict["path_games"], _by_importance(verdict)
        if len(games) < 2:
            return
        for name, option in list(options.items())[:MAX_NAMED]:
            curve = Curve(name, games, option["path"], option["path_low"], option["path_high"])
            title = _("Each option's best value as games accumulate, with its 95% interval")
            yield Plot(title, _("Games"), name, [curve], [(_("start"), option["start"])])
        if len(options) > MAX_NAMED:
            curves = [
                Curve("", games, [100 * (value - o["start"]) / (o["max"] - o["min"]) for value in o["path"]])
                for o in options.values()
            ]
            yield Plot(_("The paths of all the options"), _("Games"), _("Change, in % of the range"), curves)


def _parameter(listed: Listed, option: Option, present: str) -> Parameter:
    """Complete a listed option from what the engine advertises, and from the value that the engine has."""
    name, is_spin = option.name, option.kind == "spin"
    if option.kind not in ("spin", "string"):
        raise listed.error(f"{name} is a {option.kind} option, not a number. Sweep it: give it a list in `options`.")
    low = option.minimum if listed.low is None else listed.low
    high = option.maximum if listed.high is None else listed.high
    start = number_in(present) if listed.start is None else listed.start
    if low is None or high is None:
        raise listed.error(f"the engine advertises no range for {name}. Give it a `min` and a `max`.")
    if start is None:
        raise listed.error(f"{name} is {present!r}, which is not a number. Give it a `start`, if it takes numbers.")
    if (
        option.minimum is not None
        and option.maximum is not None
        and not option.minimum <= low <= high <= option.maximum
    ):
        raise listed.error(
            f"the range of {name}, {low:.15g} to {high:.15g}, does not lie within the {option.minimum} to "
            f"{option.maximum} that the engine takes. Correct it."
        )
    replace(listed, name=name, start=start, low=low, high=high).check_range()
    # A text option has no type of its own, so the way in which its numbers are written decides.
    written_whole = "." not in present and all(
        isinstance(n, int | None) for n in (listed.start, listed.low, listed.high)
    )
    if not (is_spin or (written_whole if listed.whole is None else listed.whole)):
        return Parameter(name, start, low, high, whole=False)
    if math.ceil(low) >= math.floor(high):
        raise listed.error(f"{name} takes whole numbers, and its range holds fewer than two. Widen it.")
    low, high = math.ceil(low), math.floor(high)
    return Parameter(name, min(max(round(start), low), high), low, high)


def _by_importance(verdict: TuneVerdict) -> dict[str, OptionVerdict]:
    return dict(sorted(verdict["options"].items(), key=lambda item: (-item[1]["gain"], not item[1]["matters"])))


def _changed(verdict: TuneVerdict) -> dict[str, OptionVerdict]:
    return {name: o for name, o in _by_importance(verdict).items() if verdict["values"][name] != o["start"]}


def _few(items: Sequence[str]) -> str:
    shown = ", ".join(items[:MAX_NAMED])
    return (
        shown
        if len(items) <= MAX_NAMED
        else _("{items} and {count} more").format(items=shown, count=len(items) - MAX_NAMED)
    )


def _shown(number: float) -> str:
    return f"{number:.15g}"


def _between(low: float, high: float) -> str:
    return _("{low} to {high}").format(low=_shown(low), high=_shown(high))


def _quoted(text: str) -> str:
    """JSON's strings are also TOML's."""
    return json.dumps(text, ensure_ascii=False)


MODE = TuneMode
