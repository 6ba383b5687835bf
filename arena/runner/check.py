"""`arena.check`: everything that a run does before its first game."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from os import PathLike
from textwrap import wrap

from arena.config.load import ConfigSource
from arena.config.settings import Settings
from arena.errors import ArenaError
from arena.farm.messages import Farm, Probed
from arena.language import _, translated
from arena.runner.estimate import RunEstimate, estimate
from arena.runner.match import Match
from arena.runner.notices import Notices
from arena.runner.run import requested
from arena.runner.session import Session, Venue, recall_places
from arena.store.database import rehearsing


@dataclass(frozen=True)
class Check:
    """What `arena check` found."""

    ready: dict[str, Probed]
    """For each player that can play: its `engine_id`, the options `sent`, `load_s` and `memory_mb`."""
    disabled: dict[str, str]
    """For each other player, why not."""
    warnings: list[str]
    estimate: RunEstimate

    def __str__(self) -> str:
        """Return a line for each player, with the options that it does not share with the rest of its program."""
        by_program: defaultdict[str, dict[str, Probed]] = defaultdict(dict)
        for name, probe in self.ready.items():
            by_program[probe.engine_id][name] = probe
        lines = []
        for engine_id, probes in by_program.items():
            first, *others = (probe.sent for probe in probes.values())
            shared = {option: value for option, value in first.items() if all(o.get(option) == value for o in others)}
            lines += [engine_id or _("An engine that gives no name"), *_option_lines(shared, "    ")]
            for name, probe in probes.items():
                facts = _("loads in {seconds:.1f} s, {memory:,.0f} MB").format(
                    seconds=probe.load_s, memory=probe.memory_mb
                )
                lines.append(f"ok        {name}: {facts}")
                lines += _option_lines(
                    {option: v for option, v in probe.sent.items() if option not in shared}, " " * 10
                )
        lines += [f"disabled  {name}: {translated(cause)}" for name, cause in self.disabled.items()]
        return "\n".join([*lines, str(self.estimate)])


def _option_lines(options: Mapping[str, str], indent: str) -> list[str]:
    text = ", ".join(f"{option}={value}" for option, value in options.items())
    return wrap(
        text, 80, initial_indent=indent, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )


def check(
    config: ConfigSource = "engines.toml",
    *,
    out: str | PathLike[str] | None = None,
    games: int | None = None,
    time: str | list[str] | None = None,
    set: Settings | None = None,
    top: int | None = None,
    players: Sequence[str] | None = None,
    slots: int | None = None,
    ray: str | None = None,
    farm: Farm | None = None,
    watch: bool = False,
    quiet: bool = False,
) -> Check:
    """Prove that every player can play, and estimate what `run` has left to do. Nothing is written."""
    venue = Venue(slots, ray, farm)
    mode, folder = requested(config, out, games=games, time=time, set=set, top=top, players=players)
    notices = Notices(quiet=quiet, secrets=mode.config.secrets)
    with rehearsing(folder) as db, ExitStack() as stack:
        recall_places(mode.config, db)
        field = mode.field(mode.config.players(may_be_absent=watch), watch=watch)
        if not mode.opponents(field):
            raise ArenaError(f"the baseline {mode.config.baseline_name} is not written yet. Check again once it is.")
        session = stack.enter_context(Session(mode, field, venue, db, notices))
        session.open()
        session.check_players(times_search=True)
        roster = session.roster
        left: list[int | None] = [0] * len(mode.config.controls)
        stored = 0
        for name in roster.opponents:
            session.require_opponent(name)
        if len(roster.players) > len(roster.opponents) or not roster.disabled:
            session.require_a_match(watching=watch)
            matches = [Match(session, control, db, watching=watch) for control in mode.config.controls]
            for match in matches:
                match.start()
            left = [match.games_left for match in matches]
            stored = sum(tally.games for match in matches for tally in match.tallies.values())
        session.wait_for_a_slot()
        return Check(roster.probes, roster.disabled, notices.warnings, estimate(session, left, stored))
