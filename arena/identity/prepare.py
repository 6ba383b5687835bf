"""Converts a checkpoint into what its engine loads, once for each content."""

import os
import shutil
import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

from arena.config.content import DigestCache, change_notice, digest_of, files_of, stamp_of
from arena.config.values import OUT, SNAPSHOT, Player
from arena.identity.named import portable_text
from arena.usi.errors import SetupError
from arena.usi.transcript import readable

FOLDER = ".prepared"
"""Beside the config. It may be deleted between commands."""
_LINES_SHOWN = 8


def prepared(player: Player, digests: DigestCache, timeout_s: float) -> Player:
    """Return the player with its converted snapshot. Raises SetupError, or OSError when a file is out of reach."""
    assert player.snapshot
    checkpoint = Path(player.snapshot)
    stamp = stamp_of(checkpoint)
    words = [
        digests.digest(Path(word)) if os.path.isabs(word) and os.path.isfile(word) else portable_text(word, player)
        for word in player.prepare
    ]
    out = Path(player.folder, FOLDER, digest_of(digests.digest(checkpoint), words, player.env)[:24])
    if not out.is_dir():
        out.parent.mkdir(exist_ok=True)
        scratch = Path(tempfile.mkdtemp(".tmp", dir=out.parent))
        try:
            _convert(player, scratch, timeout_s)
            if stamp_of(checkpoint) != stamp:
                raise SetupError("changed", change_notice(checkpoint))
            if not out.is_dir():  # another run may have been quicker
                scratch.rename(out)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
    command = tuple(word.replace(player.snapshot, str(out)) for word in player.command)
    return replace(player, command=command, snapshot=str(out), checkpoint=player.snapshot)


def _convert(player: Player, out: Path, timeout_s: float) -> None:
    command = [word.replace(OUT, str(out)).replace(SNAPSHOT, str(player.snapshot)) for word in player.prepare]
    with tempfile.TemporaryFile() as output:
        try:
            env = os.environ | player.env
            status = subprocess.call(
                command,
                cwd=player.folder,
                env=env,
                timeout=timeout_s,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
            failure = (
                f"exited with status {status}" if status else "" if any(files_of(out)) else f"wrote nothing to {OUT}"
            )
        except subprocess.TimeoutExpired:
            failure = f"did not end within the load_timeout of {timeout_s:g} s"
        if failure:
            output.seek(max(0, output.seek(0, os.SEEK_END) - 4096))
            lines = [readable(line) for line in output.read().splitlines()[-_LINES_SHOWN:] if line.strip()]
            # A summary shows only the first line of a cause, and a program's last words usually tell most.
            first = f"`prepare` {failure}: {lines[-1]}" if lines else f"`prepare` {failure}."
            raise SetupError("load", "\n    ".join([first, *(lines if len(lines) > 1 else ())]))
