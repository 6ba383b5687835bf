"""Finds out whether a player that fails on one node is at fault, or the node is."""

import pickle
from collections.abc import Callable
from dataclasses import dataclass, field

from arena.farm.messages import Probe
from arena.farm.ray.link import Link
from arena.farm.ray.wire import Doubt

_AT_ONCE = 32


@dataclass(eq=False)
class _Trial:
    probe: Probe
    failures: dict[str, str] = field(default_factory=dict)
    """Why it failed, by node."""
    asked: set[str] = field(default_factory=set)
    waiting: list[Link] = field(default_factory=list)
    visitors: set[Link] = field(default_factory=set)


class Trials:
    """Starts the player on other nodes, through visiting actors, since their slots may be busy for minutes."""

    def __init__(
        self, usable: Callable[[], dict[str, int]], visit: Callable[[str], Link], exclude: Callable[[str, str], None]
    ) -> None:
        self._usable = usable
        self._visit = visit
        self._exclude = exclude
        self._open: dict[tuple[str, str], _Trial] = {}
        self._condemned: set[tuple[str, str]] = set()
        self.visitors: dict[Link, _Trial] = {}

    def errand(self, visitor: Link) -> bytes:
        return pickle.dumps([self.visitors[visitor].probe])

    def doubt(self, link: Link, doubt: Doubt) -> None:
        player = doubt.probe.player
        if (player.name, player.fingerprint) in self._condemned:
            link.answer(None)
            return
        trial = self._open.setdefault((player.name, player.fingerprint), _Trial(doubt.probe))
        trial.failures[link.node] = doubt.cause
        trial.asked.add(link.node)
        if link in self.visitors:
            self.dismiss(link)
        else:
            trial.waiting.append(link)
            self._advance(trial)

    def replied(self, visitor: Link, succeeded: bool) -> None:
        trial = self.visitors[visitor]
        if not succeeded:
            self.dismiss(visitor)
            return
        self._close(trial)
        for node, cause in trial.failures.items():
            self._exclude(node, f"{trial.probe.player.name} runs elsewhere, but not there: {cause}")

    def dismiss(self, visitor: Link) -> None:
        """End a visitor that has not shown the player to run."""
        trial = self.visitors.pop(visitor)
        trial.visitors.remove(visitor)
        visitor.end()
        self._advance(trial)

    def _advance(self, trial: _Trial) -> None:
        if trial.visitors:
            return
        # One other node usually settles it.
        nodes = [node for node in self._usable() if node not in trial.asked]
        for node in nodes[: _AT_ONCE if len(trial.asked) > 1 else 1]:
            trial.asked.add(node)
            trial.visitors.add(visitor := self._visit(node))
            self.visitors[visitor] = trial
        if not nodes:
            self._close(trial)
            self._condemned.add((trial.probe.player.name, trial.probe.player.fingerprint))
            for link in trial.waiting:
                link.answer(None)

    def _close(self, trial: _Trial) -> None:
        del self._open[trial.probe.player.name, trial.probe.player.fingerprint]
        for visitor in trial.visitors:
            del self.visitors[visitor]
            visitor.end()
