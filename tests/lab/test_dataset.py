import cshogi
import numpy as np
import pytest

from arena.errors import InputError
from arena.lab import dataset
from arena.lab.dataset import Dataset, examples, whole_file
from arena.lab.engine.evaluation import Evaluation
from arena.lab.engine.weights import SCALE
from arena.lab.packed import HCPE, PSV, DamagedRecordError, decode


def written_by_cshogi(boards, form):
    """Return records of games that Black won, each with its board's last legal move, and those moves."""
    moves = [list(board.legal_moves)[-1] for board in boards]
    records = np.zeros(len(boards), cshogi.PackedSfenValue if form is PSV else cshogi.HuffmanCodedPosAndEval)
    for number, (record, board, move) in enumerate(zip(records, boards, map(cshogi.move16, moves), strict=True)):
        if form is PSV:
            board.to_psfen(record["sfen"])
            record["score"], record["move"] = number, cshogi.move16_to_psv(move)
            record["game_result"] = -1 if board.turn else 1
        else:
            board.to_hcp(record["hcp"])
            record["eval"], record["bestMove16"], record["gameResult"] = number, move, cshogi.BLACK_WIN
    return records.view(form.dtype), moves


@pytest.mark.parametrize("form", [PSV, HCPE], ids=["psv", "hcpe"])
def test_the_learner_scores_cshogis_records_as_the_engine_scores_their_boards(boards, random_weights, form):
    records, moves = written_by_cshogi(boards, form)
    found = examples(decode(records, form))
    quiet = [n for n, move in enumerate(moves) if not cshogi.move_cap(move) and not cshogi.move_is_promotion(move)]
    assert found.teacher_score.tolist() == quiet
    assert found.result.tolist() == [1 - boards[n].turn for n in quiet]
    evaluation = Evaluation(random_weights)
    assert (found.score(random_weights * 1.0) * SCALE).tolist() == [evaluation.refresh(boards[n])[0] for n in quiet]


@pytest.mark.parametrize("form", [PSV, HCPE], ids=["psv", "hcpe"])
def test_noise_is_never_taken_for_a_position(form):
    rng = np.random.default_rng(0)
    for position in [0, 255, *rng.integers(0, 256, (100, 32))]:
        record = np.zeros(1, form.dtype)
        record["position"] = position
        with pytest.raises(DamagedRecordError):
            decode(record, form)


def test_an_epoch_reads_every_record_but_the_held_out_ends_once(tmp_path, boards, monkeypatch):
    monkeypatch.setattr(dataset, "_BLOCK", 64)
    monkeypatch.setattr(dataset, "_BLOCKS_PER_POOL", 4)
    written_by_cshogi(boards, PSV)[0][:600].tofile(tmp_path / "a.bin")
    written_by_cshogi(boards, HCPE)[0][600:900].tofile(tmp_path / "b.HCPE")
    data = Dataset([whole_file(tmp_path / name, None) for name in ("a.bin", "b.HCPE")])
    pools = [pool.score.tolist() for pool in data.shuffled(np.random.default_rng(0))]
    read = [number for pool in pools for number in pool]
    assert max(map(len, pools)) <= 256
    assert read != sorted(read) == [*range(540), *range(600, 870)]
    held_out = [*data.tuning.teacher_score, *data.test.teacher_score]
    assert len(set(held_out) - set(read)) == len(held_out)


def test_a_damaged_record_is_named(tmp_path, teacher):
    records = np.fromfile(teacher, PSV.dtype)
    records["result"][1233] = 2
    records.tofile(tmp_path / "bad.psv")
    with pytest.raises(InputError, match=r"bad\.psv: record 1,234 is no valid psv"):
        whole_file(tmp_path / "bad.psv", None).read()
