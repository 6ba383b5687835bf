"""Who takes part in a command, and in what state."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from arena.config.load import Config
from arena.config.snapshots import natural_key
from arena.config.sweeps import unswept_name
from arena.config.values import Player
from arena.farm.messages import Probed, Unplayable
from arena.language import N_, Message
from arena.records import PlayerState
from arena.runner.notices import Notices
from arena.runner.preflight import Checked

_STOPPED = N_("{player} plays no more: {cause}")


@dataclass
class Member:
    """A player that has been checked."""

    checked: Checked
    state: PlayerState = PlayerState.PLAYING
    cause: str | None = None
    """Why it is disabled."""


class Roster:
    """The one record of which players may play. Matches and their schedules follow it."""

    def __init__(self, config: Config, opponents: Sequence[str], notices: Notices) -> None:
        self.opponents = opponents
        """The baseline, or the pool."""
        self.members: dict[str, Member] = {}
        self._config = config
        self._notices = notices

    def admit(self, batch: Iterable[Checked]) -> None:
        """Take checked players, in the place of any that had their names."""
        for checked in batch:
            self.members[checked.player.name] = Member(checked)
            if isinstance(checked.outcome, Unplayable):
                self.disable(checked.player.name, checked.outcome.cause, N_("{player} is disabled: {cause}"))

    def disable(self, name: str, cause: str, notice: str = _STOPPED) -> None:
        member = self.members[name]
        member.state, member.cause = PlayerState.DISABLED, self._notices.without_secrets(cause)
        self._notices.warn(Message(notice, player=name, cause=cause))

    def delete(self, name: str) -> None:
        """Note that a watched snapshot is gone from the disk."""
        if self.plays(name):
            self._notices.warn(Message("{player} plays no more, since it was deleted or overwritten.", player=name))
        self.members[name].state, self.members[name].cause = PlayerState.DELETED, None

    def plays(self, name: str) -> bool:
        return name in self.members and self.members[name].state is PlayerState.PLAYING

    @property
    def players(self) -> dict[str, Player]:
        """Those that may play."""
        return {name: member.checked.player for name, member in self.members.items() if self.plays(name)}

    @property
    def probes(self) -> dict[str, Probed]:
        """What the check found of each player that may play."""
        outcomes = {name: member.checked.outcome for name, member in self.members.items() if self.plays(name)}
        return {name: outcome for name, outcome in outcomes.items() if isinstance(outcome, Probed)}

    @property
    def disabled(self) -> dict[str, str]:
        """The cause, by player."""
        return {name: member.cause for name, member in self.members.items() if member.cause}

    def in_order(self, players: Iterable[Player]) -> list[Player]:
        """Sort players as the config lists them, with snapshots in training order whenever they arrived."""
        engines = {name: place for place, name in enumerate(self._config.sources)}
        return sorted(players, key=lambda p: (engines[p.engine], p.pattern, natural_key(unswept_name(p))))
