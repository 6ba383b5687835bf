"""Starts each player before its first game, and proves that it is what the config says."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, NamedTuple

from arena.config.identity import Library
from arena.config.load import Config
from arena.config.player_files import evaluation_files, holds_the_project, option_paths
from arena.config.values import Player
from arena.errors import InputError, listed
from arena.farm.dispatch import Dispatcher, Job
from arena.farm.messages import Probe, Probed, Reply, Unplayable
from arena.runner.notices import Notices
from arena.runner.signature import copies_among, ignoring, searching_alike

_SAMPLE_MS = (10, 200)
"""The second, longer search, and one by nodes, are made only when the first could not tell the snapshots apart."""


class Checked(NamedTuple):
    player: Player
    outcome: Probed | Unplayable

    def description(self) -> dict[str, Any]:
        player, outcome = self
        described = {
            "command": player.command,
            "snapshot": player.snapshot,
            "files": {content.path: content.digest for content in player.contents},
            "threads": player.threads,
            "hash": player.hash_mb,
            "ponder": player.ponder,
            "env": sorted(player.env),  # the values may be secrets, and reports are published
        }
        if isinstance(outcome, Unplayable):
            return described
        measured = {"load_s": round(outcome.load_s, 3), "memory_mb": round(outcome.memory_mb)}
        return described | {"engine_id": outcome.engine_id, "options": outcome.sent} | measured


@dataclass(eq=False)
class _Case:
    player: Player
    round: int = 0
    outcome: Probed | Unplayable | None = None


class Preflight:
    """Checks players in batches, on the farm's slots, while games may go on beside it."""

    def __init__(
        self,
        config: Config,
        library: Library,
        dispatcher: Dispatcher,
        notices: Notices,
        *,
        baseline: str,
        position: str,
    ) -> None:
        self._config = config
        self._library = library
        self._dispatcher = dispatcher
        self._notices = notices
        self._baseline = baseline
        self._position = position
        self._open: list[_Case] = []
        self._passed: dict[str, _Case] = {}
        self._greeted: set[str] = set()
        self.times_search = False
        """Whether to time a search under each node or depth limit."""

    @property
    def busy(self) -> bool:
        return bool(self._open)

    def check_all(self, players: Sequence[Player]) -> list[Checked]:
        """Check the first batch, and wait for it."""
        with ThreadPoolExecutor() as threads:
            self.submit(list(threads.map(self.identify, players)))
        while not (checked := self.concluded()):
            self._dispatcher.fill(lambda _: None)
            for job, reply, _ in self._dispatcher.collect(0.2):
                self.take(job, reply)
        return checked

    def identify(self, player: Player) -> Player | Checked:
        """Read the player's files. Safe on any thread."""
        try:
            return self._library.identify(player)
        except OSError as error:
            return Checked(player, Unplayable(player.name, "load", f"{error.filename}: {error.strerror}"))

    def submit(self, players: Iterable[Player | Checked]) -> None:
        cases = [_Case(p.player, outcome=p.outcome) if isinstance(p, Checked) else _Case(p) for p in players]
        self._open += cases
        # Handshakes go first, so that a misspelled option is not kept waiting by another engine's load.
        for case in cases:
            if not case.outcome and case.player.engine not in self._greeted:
                self._greeted.add(case.player.engine)
                self._probe(case, loads=False)
        for case in cases:
            self.forget(case.player.name)
            if not case.outcome:
                self._probe(case)

    def forget(self, name: str) -> None:
        self._passed.pop(name, None)

    def take(self, job: Job, reply: Reply) -> None:
        case = job.owner
        assert isinstance(case, _Case) and isinstance(reply, Probed | Unplayable)
        if isinstance(reply, Unplayable) and reply.stage == "options":
            raise self._refusal(case.player, reply.cause)
        if isinstance(reply, Unplayable):
            self._dispatcher.cancel(lambda other: other.owner is case)
        if isinstance(reply, Unplayable) or (isinstance(job.task, Probe) and job.task.loads):
            case.outcome = reply

    def _refusal(self, player: Player, cause: str) -> InputError:
        keys = next((("options", name) for name in player.options if f"option {name!r}" in cause), ())
        return self._config.document.error(("engines", player.engine, *keys), cause)

    def concluded(self) -> list[Checked]:
        """Return the open batch once it is all done. Raises InputError when an engine ignores its snapshots."""
        if not self._open or any(case.outcome is None for case in self._open):
            return []
        loaded = [case for case in self._open if isinstance(case.outcome, Probed)]
        groups: defaultdict[object, list[_Case]] = defaultdict(list)
        for case in (*self._passed.values(), *loaded):
            if case.player.snapshot:
                groups[self._kind(case.player)].append(case)
        proven = [self._prove(group) for group in groups.values() if any(case in loaded for case in group)]
        if not all(proven):
            return []
        self._passed |= {case.player.name: case for case in loaded}
        batch, self._open = self._open, []
        return [self._checked(case) for case in batch]

    def _probe(self, case: _Case, *, loads: bool = True) -> None:
        config, player = self._config, case.player
        variants = [
            config.under(control, player, is_baseline=player.name == self._baseline) for control in config.controls
        ]
        limits = tuple(variant.limit for variant in variants)
        sample_ms = _SAMPLE_MS[case.round] if player.snapshot else 0
        task = Probe(
            variants[0], config.conditions, self._position, limits, sample_ms, self.times_search, case.round > 0
        )
        case.outcome = None
        self._dispatcher.waiting.append(Job(task._replace(loads=loads), case))

    def _kind(self, player: Player) -> object:
        """Return what is equal for players that differ in nothing but their snapshots."""
        template = self._config.sources[player.engine].template
        options = sorted(template.options.items())
        return repr((template.command, options, template.env, template.snapshot_option, template.hash_mb, player.limit))

    def _prove(self, group: list[_Case]) -> bool:
        """Judge whether these snapshots were really loaded. Return False when they must be searched again first."""
        copies = copies_among([case.player for case in group])
        for same in (same for same in copies if len(same) > 1):
            self._notices.warn(f"{listed(same)} are byte-identical snapshots.")
        originals = {same[0] for same in copies}
        cases = [case for case in group if case.player.name in originals]
        if len(cases) < 2:
            return True
        rounds = {case.round for case in cases}
        probes = {case.player.name: case.outcome for case in cases if isinstance(case.outcome, Probed)}
        alike = searching_alike(probes)
        if len(rounds) > 1 or (rounds == {0} and len(alike) < 2):
            return self._search_longer(cases)
        engine = cases[0].player.engine
        if not alike:
            self._notices.warn(f"{engine} never repeats a search, so its snapshots cannot be compared.")
        elif len(alike) == 1:
            raise self._config.document.error(("engines", engine), ignoring(probes))
        for same in (same for same in alike if len(same) > 1):
            self._notices.warn(f"{listed(same)} differ in content, but searched the sample positions alike.")
        return True

    def _search_longer(self, cases: list[_Case]) -> bool:
        for case in cases:
            if not case.round:
                case.round = 1
                self._probe(case)
                if self._passed.pop(case.player.name, None):
                    self._open.insert(0, case)
        return False

    def _checked(self, case: _Case) -> Checked:
        player, outcome = case.player, case.outcome
        assert outcome
        if isinstance(outcome, Unplayable):
            return Checked(player, outcome)
        for warning in outcome.warnings:
            self._notices.warn(f"{player.engine}: {warning}.")
        for name, path in option_paths(player).items():
            if not os.path.exists(path):
                self._notices.warn(f"{player.engine}: option {name} names {path}, which does not exist.")
            elif holds_the_project(path, player) and not (evaluation_files(path) or player.reads):
                self._notices.warn(
                    f"{player.engine}: option {name} names {path}, which holds this project and no known evaluation "
                    "file, so a changed evaluation would go unseen. Name the file in `reads`."
                )
        return Checked(self._library.with_defaults(player, outcome.default_paths), outcome)
