import random

import cshogi
import numpy as np
import pytest

from arena.lab.engine import weights
from arena.lab.generate import generate
from arena.lab.packed import PSV

HANDICAP = "4k4/9/ppppppppp/9/9/9/PPPPPPPPP/1B5R1/LNSGKGSNL w - 1"


@pytest.fixture(scope="session")
def boards():
    """Positions of seeded random games, two of them with every type of piece missing from the set."""
    rng, found = random.Random(0), []
    for sfen in [cshogi.STARTING_SFEN] * 4 + [HANDICAP, HANDICAP.replace("ppppppppp", "pppp1pppp")]:
        board = cshogi.Board(sfen)
        while board.move_number < 250 and (moves := list(board.legal_moves)):
            found.append(cshogi.Board(board.sfen()))
            board.push(rng.choice(moves))
    return found


@pytest.fixture(scope="session")
def random_weights():
    values = weights.material_only() + np.random.default_rng(0).integers(-999, 999, weights.SIZE, dtype=np.int32)
    values[weights.UNUSED] = 0
    return values


@pytest.fixture(scope="session")
def teacher(tmp_path_factory):
    path = tmp_path_factory.mktemp("teacher") / "teacher.psv"
    generate(path, PSV, weights.material_only(), positions=3000, depth=1, seed=0, jobs=1)
    return path
