"""Checks real engines again and again, and counts the players that they are taken for.

python benchmarks/signatures.py ENGINE [--eval DIR] [--threads N] [--restarts N]

Every other check runs beside a busy loop on each core.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import ExitStack, closing
from pathlib import Path

from arena.config.content import DigestCache
from arena.config.time_control import parse_limit
from arena.config.values import Conditions, Player, SlotSettings
from arena.farm.probe_messages import Probe, Probed
from arena.farm.slot import Slot
from arena.identity import named
from arena.identity.evidence import Evidence
from arena.identity.player_files import PlayerFiles, Trial
from arena.usi.known_engines import known_engine


def checked(player: Player, slot: Slot, digests: DigestCache) -> Evidence:
    stamps = named.stamps(player)
    probed = slot.handle(Probe(player, Conditions()))
    assert isinstance(probed, Probed), probed
    known = known_engine(probed.engine_id, probed.offered)
    trial = Trial(known, probed.offered, probed.pinned, probed.observation, probed.signature, stamps)
    return PlayerFiles(player, trial).identified(digests)[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("engine", type=os.path.abspath)
    parser.add_argument("--eval", type=os.path.abspath)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--restarts", type=int, default=100)
    given = parser.parse_args()
    found, digests = [], DigestCache({})
    with tempfile.TemporaryDirectory() as folder, closing(Slot(SlotSettings(), 0)) as slot:
        settings = {"snapshot": given.eval, "threads": given.threads, "hash_mb": 32, "folder": folder}
        player = Player("engine", (given.engine,), parse_limit("b100"), **settings)
        for restart in range(given.restarts):
            with ExitStack() as stack:
                for _ in range((os.cpu_count() or 1) * (restart % 2)):
                    busy = stack.enter_context(subprocess.Popen([sys.executable, "-S", "-c", "while True: pass"]))
                    stack.callback(busy.kill)
                found.append(checked(player, slot, digests))
        splits = sum(bool(earlier.difference(later, Path(folder))) for earlier in found for later in found)
    print(f"{splits} of {len(found) ** 2} comparisons split the player.")
    print(f"Distinct fingerprints: {len({evidence.fingerprint for evidence in found})}")
    for aspect, count in Counter(aspect for evidence in found for aspect in evidence.signature).items():
        values = {evidence.signature[aspect] for evidence in found if aspect in evidence.signature}
        print(f"{aspect}: repeated in {count} checks, with {len(values)} distinct value(s)")


if __name__ == "__main__":
    main()
