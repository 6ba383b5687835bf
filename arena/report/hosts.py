"""Each host's games, speed and faults, and whether its results agree with the others'."""

import numpy as np
import pandas as pd

from arena.records import Reason
from arena.report.pairings import FAULT_CODES, count_pairs
from arena.report.players import speed
from arena.stats.hosts import odd_hosts
from arena.store.database import REASONS
from arena.store.frames import StoredRun


def host_frame(stored: StoredRun, pairs: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each host. Its speed and faults include side games, and those that are set aside."""
    games, hosts, notices = stored.games, stored.hosts, stored.notices
    each = {
        "games": ~(games["aside"] | games["side"]),
        "side_games": games["side"] & ~games["aside"],
        "games_set_aside": games["aside"],
        "time_losses": games["reason"] == REASONS.index(Reason.TIME),
        "losses_by_fault": games["reason"].isin(FAULT_CODES),
        "nodes": games["black_nodes"] + games["white_nodes"],
        "ms": games["black_ms"] + games["white_ms"],
    }
    size = len(hosts) and hosts.index.max() + 1
    total = pd.DataFrame({name: np.bincount(games["host"], values, size) for name, values in each.items()})
    total = total.loc[hosts.index]
    replays = notices.loc[notices["kind"] == "replay", "host"].value_counts()
    played = pairs.groupby("host") if pairs["host"].nunique() > 1 else ()
    checks = odd_hosts({hosts["name"][host]: count_pairs(its, "pairing") for host, its in played})
    return pd.DataFrame(
        {
            "host": hosts["name"],
            **total.drop(columns=["nodes", "ms"]).astype(int),
            "replayed_pairs": hosts["name"].map(replays).fillna(0).astype(int),
            "nodes_per_second": speed(total),
            "time_scale": hosts["time_scale"].astype(float),
            "p_value": [checks[name].p_value if name in checks else np.nan for name in hosts["name"]],
            "disagrees": np.array([name in checks and checks[name].disagrees for name in hosts["name"]], bool),
            "barred": hosts["barred"].astype(bool),
        }
    )
