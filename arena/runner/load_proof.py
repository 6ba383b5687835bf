"""Proves from their searches that engines have loaded the evaluations that they were given."""

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from arena.config.load import Config
from arena.config.values import SNAPSHOT_OPTIONS, Player
from arena.errors import InputError, listed
from arena.farm.messages import Unplayable
from arena.farm.probe_messages import Probed
from arena.identity import signature
from arena.identity.lookalikes import Witness, Witnesses, is_to_blame
from arena.language import Message
from arena.runner.notices import Notices
from arena.runner.probing import Case, Probing, Steps
from arena.usi.known_engines import UNKNOWN

_SPOILED_BYTES = 4096


class LoadProof:
    """Judges the `new` cases of a batch, beside those that have `passed` and the `earlier` players."""

    def __init__(self, config: Config, probing: Probing, notices: Notices, earlier: Witnesses) -> None:
        self._config, self._probing, self._notices, self._earlier = config, probing, notices, earlier
        self._heeding: set[str] = set()
        """The engines that are known to heed the evaluation that they are given."""

    def too_brief(self, new: Sequence[Case], passed: Sequence[Case]) -> list[Case]:
        """Return those that search like another, but were too slow to be given the long searches."""
        involved = {w for case, others in self._lookalikes(new, passed).items() for w in (case.witness, *others)}
        cases = (case for case in (*passed, *new) if case.witness in involved)
        return [case for case in cases if signature.LONG_SEARCHES not in case.evidence.signature]

    def judge(self, new: Sequence[Case], passed: Sequence[Case]) -> Steps[None]:
        """Fail each case whose evaluation may not have loaded. Raises InputError when an engine ignores them all."""
        for case, others in self._lookalikes(new, passed).items():
            if is_to_blame(case.witness, others):
                self._refuse_if_all_alike(case, others, (*passed, *new))
                yield from self._judge_lookalike(case, others)
        for case in self._unproved([case for case in new if not case.failure]):
            if (yield from self._searches_alike_when_spoiled(case)):
                raise self._ignoring(case, f"{case.player.name} searches the same when its evaluation is cut short")

    def _lookalikes(self, new: Sequence[Case], passed: Sequence[Case]) -> dict[Case, list[Witness]]:
        present = Witnesses(case.witness for case in (*passed, *new))
        found = {case: present.lookalikes(case.evidence) for case in new}
        for case in new:
            if not case.is_stored:  # one that has passed before is not doubted on account of one that is gone
                found[case] += self._earlier.lookalikes(case.evidence)
        return {case: others for case, others in found.items() if others}

    def _judge_lookalike(self, case: Case, others: list[Witness]) -> Steps[None]:
        name = case.player.name
        names = listed([*dict.fromkeys("its earlier version" if w.name == name else w.name for w in others)])
        alike = Message(
            "{player} differs from {others} in content, but searched the sample positions alike.",
            player=name,
            others=names,
        )
        if not any(other.evidence.evaluation for other in others):
            # It may be a copy of the evaluation that is compiled in, unless a broken file would look the same.
            if not (yield from self._searches_alike_when_spoiled(case)):
                self._notices.say(alike)
                return
        elif _cannot_have_failed_silently(case):
            self._notices.warn(alike)
            return
        cause = (
            f"it searches exactly like {names}, although the evaluation files differ, so its own may not have "
            "loaded. Check the file, and delete any cache that the engine keeps of another."
        )
        case.failure = Unplayable(name, "load", cause)

    def _refuse_if_all_alike(self, case: Case, others: list[Witness], everyone: Sequence[Case]) -> None:
        """Raise InputError when the fault is the config's, and not that of one snapshot."""
        kind = (case.player.engine, case.player.swept)
        family = [each.witness for each in everyone if (each.player.engine, each.player.swept) == kind]
        rest = {witness for witness in family if witness.evidence.evaluation != case.evidence.evaluation}
        if rest and rest <= set(others) and not _cannot_have_failed_silently(case):
            raise self._ignoring(case, f"{listed([w.name for w in family])} differ in content but all search alike")

    def _unproved(self, new: Sequence[Case]) -> list[Case]:
        """Return a case of each engine that nothing has yet shown to heed its evaluation."""
        firsts: dict[str, Case] = {}
        for case in new:
            if case.evidence.evaluation and case.player.engine not in self._heeding:
                first = firsts.setdefault(case.player.engine, case)
                differs = signature.difference(first.evidence.signature, case.evidence.signature)
                if case.witness.opened or case.known is not UNKNOWN or (differs and not case.player.swept):
                    self._heeding.add(case.player.engine)
        unproved = [case for engine, case in firsts.items() if engine not in self._heeding]
        self._heeding |= firsts.keys()
        return unproved

    def _searches_alike_when_spoiled(self, case: Case) -> Steps[bool]:
        with tempfile.TemporaryDirectory(prefix="arena-", ignore_cleanup_errors=True) as scratch:
            if not (spoiled := _spoiled(case, Path(scratch))):
                return False
            (reply,) = yield from self._probing.ask([self._probing.task(spoiled, "signature")])
        return isinstance(reply, Probed) and signature.alike(case.evidence.signature, reply.signature)

    def _ignoring(self, case: Case, finding: str) -> InputError:
        player = case.player
        option = case.probed.snapshot_option or (not player.snapshot and ", ".join(_evaluation_options(player)))
        way = f"option {option}" if option else "{snapshot} in its command"
        fix = "Name the option that loads it (for snapshots, in snapshot_option), and check the names of its files."
        cause = f"{finding}, so the engine is ignoring {way}. {fix}"
        return self._config.document.error(("engines", player.engine), cause)


def _cannot_have_failed_silently(case: Case) -> bool:
    """An engine of the table fails aloud. And of any engine, a few first scores may agree between close nets."""
    is_exact = signature.SEARCHES in case.evidence.signature
    return case.witness.opened and (bool(case.known.evaluation_files) or not is_exact)


def _evaluation_options(player: Player) -> list[str]:
    known = {name.casefold() for name in SNAPSHOT_OPTIONS}
    return [name for name, value in player.options.items() if name.casefold() in known and value[:1] not in "<"]


def _spoiled(case: Case, scratch: Path) -> Player | None:
    """Return the player with a copy of its evaluation that is cut short, or None if it has its engine's default."""
    player = case.player

    def cut_short(original: str) -> str:
        source = Path(player.folder, original)
        copy = Path(tempfile.mkdtemp(dir=scratch), source.name)
        for content in player.contents:
            if Path(content.path).is_relative_to(source):
                target = copy / Path(content.path).relative_to(source)
                target.parent.mkdir(parents=True, exist_ok=True)
                with open(content.path, "rb") as file:
                    target.write_bytes(file.read(min(content.size // 2, _SPOILED_BYTES)))
        return str(copy)

    if player.snapshot:
        copy = cut_short(player.snapshot)
        command = tuple(word.replace(player.snapshot, copy) for word in player.command)
        return replace(player, command=command, snapshot=copy)
    options = {name: cut_short(player.options[name]) for name in _evaluation_options(player)}
    return replace(player, options=player.options | options) if options else None
