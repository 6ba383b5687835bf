"""Decides which files are part of a player, from what its config names and what its engine was seen to do."""

import glob
import math
import os
import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from arena.config.content import DigestCache, change_notice, digest_of, file_stamp, files_of, last_written
from arena.config.values import BUNDLED_ENGINE, FOLDER_OPTIONS, LAB, MODEL_OPTIONS, SNAPSHOT_OPTIONS, Player
from arena.identity import named
from arena.identity.evidence import Evidence
from arena.identity.observe import Observation, is_private, is_system
from arena.usi.errors import SetupError
from arena.usi.known_engines import KNOWN_ENGINES, TRAINER_FILES, UNKNOWN, KnownEngine
from arena.usi.loading import evaluation_options
from arena.usi.options import Option

_USUAL_EVALUATIONS = sorted({name for row in KNOWN_ENGINES for name in row.evaluation_files})


@dataclass(frozen=True)
class Trial:
    """What one start of a player showed. The defaults stand for an engine that has not been started."""

    known: KnownEngine = UNKNOWN
    offered: Mapping[str, Option] = field(default_factory=dict)
    pinned: Mapping[str, str] = field(default_factory=dict)
    observation: Observation = field(default_factory=Observation)
    signature: Mapping[str, str] = field(default_factory=dict)
    stamps: Mapping[str, str] | None = None
    """Of its named files, from before the start."""


class PlayerFiles:
    """One player's files, each under a label that tells its role and not its place. Raises SetupError or OSError."""

    def __init__(self, player: Player, trial: Trial) -> None:
        self._player, self._trial = player, trial
        observation = trial.observation
        self._read = {os.path.realpath(path): stamp for path, stamp in observation.read.items()}
        self._written = {Path(os.path.realpath(path)) for path in observation.written}
        self._writes = [Path(path) for path in player.writes if not named.is_shared(Path(path), player)]
        behind_wrappers = [Path(path).parent for path in observation.programs if not is_system(path, player.folder)]
        self._homes = list(dict.fromkeys([*reversed(named.homes(player)), *behind_wrappers]))
        self._texts: dict[str, str] = {}
        self._files: dict[str, Path] = {}
        self._outputs: list[str] = []
        self._evaluation: list[str] = []
        self.warnings: list[str] = []
        taken = self._add_evaluation()
        self._add_settings(taken)
        self._seen = self._other_files()
        self._check_known_traps()

    @property
    def opened_its_evaluation(self) -> bool:
        return any(self._was_read(self._files[label]) for label in self._evaluation)

    def identified(self, digests: DigestCache) -> tuple[Player, Evidence]:
        """Read the files. Return the player with its contents, fingerprint and signature, and the evidence."""
        player = self._player
        files = {label: digests.content(file) for label, file in self._files.items()}
        seen = {path: digests.content(file) for path, file in self._seen.items()}
        contents = tuple(dict.fromkeys([*files.values(), *seen.values()]))
        for content in contents:
            if self._was_changed(Path(content.path)):
                raise SetupError("changed", change_notice(content.path))
        parts = {label: digest_of(text) for label, text in self._texts.items()}
        parts |= {label: content.digest for label, content in files.items()}
        if player.command[0] == BUNDLED_ENGINE:
            parts["program"] = digests.digest(LAB / "engine")
        opened = [label for label in self._evaluation if self._was_read(self._files[label])]
        evaluation = opened or self._evaluation
        evidence = Evidence(
            parts,
            {path: content.digest for path, content in seen.items()},
            sorted(set(self._outputs)),
            [label for label in self._evaluation if label not in evaluation],
            digest_of(sorted(parts[label] for label in evaluation)) if evaluation else "",
            dict(self._trial.signature),
            time.time(),
        )
        # An architecture fixes the size of its evaluation, give or take a header.
        size = round(8 * math.log2(4096 + sum(files[label].size for label in evaluation)))
        arguments = [parts[label] for label in parts if label.startswith("argument") and label not in self._outputs]
        program = digest_of(parts.get("program"), arguments, sorted(evidence.seen.values()), player.threads, size)
        player = replace(player, contents=contents, fingerprint=evidence.fingerprint, program=program)
        return replace(player, signature=evidence.signature), evidence

    def _add_evaluation(self) -> set[str]:
        """Add the evaluation, whether a snapshot, an option or a default. Return the labels of the options for it."""
        player, known = self._player, self._trial.known
        taker, values = self._evaluation_values()
        paths = {name: named.located(value, self._homes) for name, value in values.items()}
        folder = next((paths[name] for name in FOLDER_OPTIONS if name in paths), None)
        model = next((name for name in MODEL_OPTIONS if name in values), None)
        taken = set()
        if model and folder:  # FukauraOu reads one file of its folder
            paths = {model: named.located(values[model], [folder])}
            taken.add(named.option_label("EvalDir"))
        for name, path in paths.items():
            label = named.option_label(name)
            if path:
                taken.add(label)
                self._add_evaluation_path(label, path)
            elif name.casefold() in map(str.casefold, player.options):
                self.warnings.append(f"option {name} names {values[name]}, which does not exist")
        if player.snapshot and not taker:
            self._add_evaluation_path("snapshot", Path(player.snapshot))
            if Path(player.command[0]).is_relative_to(player.snapshot):
                self._evaluation.clear()  # it is a build, and two builds may rightly search alike
        for name in known.evaluation_settings if folder else ():
            self._add_if_there(name, named.located(name, [folder] if folder else []))
        for ending in known.model_settings if model and paths[model] else ():
            self._add_if_there(f"model's {ending}", named.located(f"{paths[model or '']}{ending}", []))
        return taken

    def _evaluation_values(self) -> tuple[str | None, dict[str, str]]:
        """Return the option that takes the snapshot, and the value of each option that names an evaluation."""
        player = self._player
        offered = {name.casefold(): option for name, option in self._trial.offered.items()}

        def find(*names: str) -> Option | None:
            return next((offered[name.casefold()] for name in names if name.casefold() in offered), None)

        given = {name.casefold(): value for name, value in {**self._trial.pinned, **player.options}.items()}
        values = {}
        for name in filter(None, (*SNAPSHOT_OPTIONS, player.snapshot_option)):
            if (option := find(name)) or name.casefold() in given:
                values[option.name if option else name] = given.get(name.casefold(), option.default if option else "")
        own = {name: value for name, value in values.items() if name.casefold() in given}
        taker, pointed = evaluation_options(player, own, find) if offered else (None, {})
        return taker, {name: value for name, value in (values | pointed).items() if value and value[0] != "<"}

    def _add_evaluation_path(self, label: str, path: Path) -> None:
        known = self._trial.known
        files = [path]
        if path.is_dir():
            is_shared = named.is_shared(path, self._player)
            names = known.evaluation_files or (_USUAL_EVALUATIONS if is_shared else ())
            files = [path / name for name in names if (path / name).is_file()]
            if not is_shared:
                files = self._evaluation_folder(path, files)
            elif not (files or self._player.reads or self._trial.observation.complete):
                self.warnings.append(
                    f"its {label} is {path}, which holds this project and no known evaluation file, so a changed "
                    "evaluation would go unseen. Name the file in `reads`"
                )
        for file in files:
            file_label = label if file == path else f"{label}/{file.relative_to(path).as_posix()}"
            if self._is_in_writes(file, path) or self._is_by_product(file, path):
                self._outputs.append(file_label)
            else:
                self._files[file_label] = file
                self._evaluation.append(file_label)

    def _evaluation_folder(self, folder: Path, known_files: list[Path]) -> list[Path]:
        """Return the files that a known engine reads, or else all but a trainer's; and any that were opened."""
        files = [file for file in files_of(folder) if file.name not in self._trial.known.evaluation_settings]
        usual = known_files or [file for file in files if file.relative_to(folder).parts[0] not in TRAINER_FILES]
        return list(dict.fromkeys([*usual, *filter(self._was_read, files)])) or files

    def _add_settings(self, taken: set[str]) -> None:
        player = self._player
        self._texts |= {"threads": str(player.threads), "hash": str(player.hash_mb), "ponder": str(player.ponder)}
        self._texts["env"] = str(
            sorted((name, named.portable_text(value, player)) for name, value in player.env.items())
        )
        self._texts["cwd"] = named.portable_text(player.cwd or "", player)
        if self._trial.observation.complete:
            self._outputs.append("cwd")  # what it reads there is known
        if player.command[0] != BUNDLED_ENGINE:
            self._files["program"] = Path(player.command[0])
        for name in self._trial.known.own_files:
            self._add_if_there(name, named.located(name, self._homes))
        # A fork of YaneuraOu reads this whatever it calls itself and its options.
        self._add_if_there("engine_options.txt", named.located("engine_options.txt", self._homes))
        for label, text, path in named.settings(player):
            if label in taken:
                continue
            if not path or named.is_shared(path, player) or self._is_in_or_around_snapshot(path):
                self._texts[label] = text
            elif self._is_in_writes(path, path) or self._is_output(path):
                self._outputs.append(label)
            else:
                for file in files_of(path):
                    file_label = label if file == path else f"{label}/{file.relative_to(path).as_posix()}"
                    if self._is_in_writes(file, path) or self._is_output(file):
                        self._outputs.append(file_label)
                    else:
                        self._files[file_label] = file

    def _other_files(self) -> dict[str, Path]:
        """Return `reads`, and the observed files that nothing names, by their paths from the config's folder."""
        player = self._player
        real_folder = Path(os.path.realpath(player.folder))
        homes = [Path(player.folder), real_folder, *self._homes]
        listed = {os.path.realpath(file) for file in self._files.values()}
        cache = self._trial.known.model_cache

        def from_folder(file: Path) -> str:
            roots = [root for root in (Path(player.folder), real_folder) if file.is_relative_to(root)]
            return f"./{file.relative_to(roots[0]).as_posix()}" if roots else str(file)

        def is_foreign(file: Path) -> bool:
            return (
                is_system(file, player.folder) or is_private(file, homes) or bool(cache and file.name.endswith(cache))
            )

        written = (*(named.tidy(Path(path)) for path in self._trial.observation.written), *self._writes)
        self._outputs += [from_folder(file) for file in written if not is_foreign(file)]
        observed = [named.tidy(Path(path)) for path in self._trial.observation.read]
        observed = [file for file in observed if not is_foreign(file) and not is_foreign(Path(os.path.realpath(file)))]
        seen = {}
        for file in [*(file for path in player.reads for file in files_of(Path(path))), *observed]:
            if (real := os.path.realpath(file)) in listed:
                continue
            listed.add(real)
            if self._was_written(file) or any(map(file.is_relative_to, self._writes)):
                self._outputs.append(from_folder(file))
            else:
                seen[from_folder(file)] = Path(player.folder, from_folder(file))
        return seen

    def _check_known_traps(self) -> None:
        known = self._trial.known
        names = {file.name for file in (*self._files.values(), *self._seen.values())}
        if known.needs_evaluation and (missing := [name for name in known.evaluation_files if name not in names]):
            raise SetupError("load", f"its evaluation folder has no {missing[0]}, and it would play on without.")
        for model in (self._files[label] for label in self._evaluation if known.model_cache):
            for file in model.parent.glob(f"{glob.escape(model.name)}.*{known.model_cache}"):
                if last_written(file) < last_written(model):
                    raise SetupError("load", f"{file} is older than the model, and would play in its place. Delete it.")

    def _add_if_there(self, label: str, file: Path | None) -> None:
        if file and file.is_file() and not self._was_written(file) and file not in self._writes:
            self._files[label] = file

    def _is_in_or_around_snapshot(self, path: Path) -> bool:
        """The snapshot is counted by itself, and a folder around it holds its siblings too."""
        snapshot = self._player.snapshot
        return bool(snapshot and (path.is_relative_to(snapshot) or Path(snapshot).is_relative_to(path)))

    def _was_read(self, file: Path) -> bool:
        return os.path.realpath(file) in self._read

    def _was_written(self, file: Path) -> bool:
        return Path(os.path.realpath(file)) in self._written

    def _is_in_writes(self, file: Path, named_path: Path) -> bool:
        """Whether `writes` covers a file of a named path. A folder around that path, as of a learner, does not."""
        return any(file.is_relative_to(path) and path.is_relative_to(named_path) for path in self._writes)

    def _was_changed(self, file: Path) -> bool:
        stamp = file_stamp(file)
        before = ((self._trial.stamps or {}).get(str(file), stamp), self._read.get(os.path.realpath(file), stamp))
        return before != (stamp, stamp)

    def _is_output(self, path: Path) -> bool:
        """Whether the engine wrote a file; or wrote in a folder, and read nothing there."""
        if self._was_written(path):
            return True
        if not path.is_dir():
            # Where opens cannot be traced, a named file that came or changed while the engine ran is taken for its own.
            stamps, is_traced = self._trial.stamps, self._trial.observation.complete or self._was_read(path)
            return not is_traced and stamps is not None and stamps.get(str(path)) != file_stamp(path)
        if not self._trial.observation.complete:
            return any(map(self._is_output, files_of(path)))
        real = os.path.realpath(path)
        is_read = any(Path(file).is_relative_to(real) and not self._was_written(Path(file)) for file in self._read)
        return not is_read and any(file.is_relative_to(real) for file in self._written)

    def _is_by_product(self, file: Path, folder: Path) -> bool:
        """Whether a file in an evaluation folder is output. A learner, too, may change one that was there."""
        before = self._trial.stamps or {}
        is_new = str(file) not in before and any(path.startswith(os.path.join(folder, "")) for path in before)
        may_be = is_new and file.name not in _USUAL_EVALUATIONS
        return self._is_output(file) if may_be else self._was_written(file)
