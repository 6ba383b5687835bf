"""How games ended, how long they were, and what adjudication saved."""

import numpy as np
import pandas as pd

from arena.records import Reason
from arena.store.database import REASONS


def ending_frame(games: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each reason that ended a game, the commonest first."""
    rows = []
    for code, count in games["reason"].value_counts().items():
        chosen = (games["reason"] == code).to_numpy()
        plies = games["plies"].to_numpy()[chosen]
        white, draws, black = np.bincount(games["result"].to_numpy()[chosen] + 1, minlength=3)
        lengths = (plies.min(), np.median(plies), plies.mean(), plies.max())
        rows.append((str(REASONS[code]), count, count / len(games), black, draws, white, *lengths))  # type: ignore[call-overload]
    columns = ["reason", "games", "share", "black_wins", "draws", "white_wins"]
    return pd.DataFrame(rows, columns=[*columns, "min_plies", "median_plies", "mean_plies", "max_plies"])


def adjudication_frame(games: pd.DataFrame, audits: pd.DataFrame) -> pd.DataFrame:
    """Return one row, or none if no game was called. Those played out say how long the others had left."""
    adjudicated = int((games["reason"] == REASONS.index(Reason.ADJUDICATION)).sum())
    sample = audits[audits.index.isin(games.index)] if len(audits) else audits
    wrong = int((sample["called"].to_numpy(int) != games.loc[sample.index, "result"].to_numpy()).sum())
    saved_ms = adjudicated * sample["later_ms"].astype(float).mean()
    spent_ms = games["black_ms"].sum() + games["white_ms"].sum()
    row = {
        "adjudicated": adjudicated,
        "played_out": len(sample),
        "wrong_calls": wrong,
        "wrong_share": wrong / len(sample) if len(sample) else np.nan,
        "saved_s": saved_ms / 1000,
        "saved_share": saved_ms / (saved_ms + spent_ms) if spent_ms else np.nan,
    }
    return pd.DataFrame([row]).head(1 if adjudicated or len(sample) else 0)
