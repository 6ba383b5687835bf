"""`arena lab generate`, `train` and `experiment`."""

import cshogi
import numpy as np
import pandas as pd
import psutil
import pytest

from arena.errors import InputError
from arena.lab import generate as generating
from arena.lab.dataset import Dataset, whole_file
from arena.lab.engine.weights import BASELINE, load, material_only
from arena.lab.loss import gradient
from arena.lab.packed import HCPE
from arena.lab.plan import read_plan
from arena.lab.settings import OPTIMIZERS, Training, from_command_line
from arena.lab.snapshots import read_snapshot
from arena.lab.train import descend, entropies
from tests.support.project import alive, wait_until

EXPERIMENTS = sorted((BASELINE.parents[3] / "experiments").glob("*.toml"))


@pytest.fixture(scope="module")
def data(teacher):
    return Dataset([whole_file(teacher, None)])


def learned(data, **settings):
    weights = material_only() * 1.0
    return weights, list(descend(data, weights, Training(**settings)))


def test_a_games_teacher_records_have_legal_moves_and_one_winner(teacher):
    board, winners, last_ply = cshogi.Board(), [], 999
    for record in np.fromfile(teacher, cshogi.PackedSfenValue):
        board.set_psfen(record["sfen"])
        assert board.move_from_psv(record["move"]) in board.legal_moves
        assert not board.is_check()
        if record["gamePly"] < last_ply:
            winners.append(set())
        winners[-1].add(record["game_result"] * (-1 if board.turn else 1))
        last_ply = record["gamePly"]
        assert record["score"] < 31_000 or record["game_result"] == 1
    assert {len(game) for game in winners} == {1}
    assert {-1, 1} <= set.union(*winners)


def test_interrupted_and_parallel_self_play_give_the_same_file(tmp_path, monkeypatch):
    def generate(name, jobs=1):
        generating.generate(tmp_path / name, HCPE, material_only(), positions=250, depth=1, seed=3, jobs=jobs)
        return (tmp_path / name).read_bytes()

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(generating, "_PART_SIZE", 100)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(generating.Progress, "show", interrupt)
        generate("resumed")
    assert not (tmp_path / "resumed").exists()
    assert generate("resumed") == generate("parallel", jobs=2)
    assert {file.name: file.stat().st_size for file in tmp_path.iterdir()} == {"resumed": 9500, "parallel": 9500}


def test_a_batch_read_in_pieces_takes_one_step_along_its_mean_gradient(data, monkeypatch):
    ((_, whole),) = data.pieces(epochs=1, batch=10**6, seed=0)
    slopes = gradient(whole.score(material_only() * 1.0), whole.teacher_score, whole.result, 0.8)
    monkeypatch.setattr("arena.lab.dataset._BLOCK", 500)
    weights, steps = learned(data, lam=0.8, optimizer="sgd", rate=7, batch=10**6)
    assert steps == [(2700, 0.8)]
    np.testing.assert_allclose(material_only() - weights, 7 * slopes @ whole.counts / len(slopes), atol=1e-9)


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_every_optimizer_learns_what_it_is_shown(teacher, optimizer):
    itself = Dataset([whole_file(teacher, None)], held_out=whole_file(teacher, None))
    weights, _ = learned(itself, lam=0, optimizer=optimizer, batch=300)
    assert entropies(itself.test, weights)[0] < entropies(itself.test, material_only() * 1.0)[0]


def test_an_adaptive_step_does_at_least_as_well_on_the_tuning_set_as_a_fixed_one(data):
    after = {lam: entropies(data.tuning, learned(data, lam=lam, batch=2700)[0])[0] for lam in ("adaptive", 0, 0.4, 1)}
    assert after.pop("adaptive") <= min(after.values()) < max(after.values())


def test_train_writes_loadable_snapshots_and_never_overwrites_them(project, teacher):
    command = ("lab", "train", teacher, "--batch", 100, "--every", 1000, "--option", "decay=0.999")
    lines = project.arena(*command).stdout.splitlines()
    assert [line.split()[:2] for line in lines] == [["start", "0"], ["0", "1,000"], ["1", "2,000"], ["final", "2,700"]]
    written = {folder.name: load(folder).tobytes() for folder in (project.folder / "evalsave").iterdir()}
    assert written.keys() == {"0", "1", "final"}
    assert len(set(written.values())) == 3
    assert "never overwritten" in project.arena(*command, status=2).stderr


def test_a_watching_run_plays_the_snapshots_of_a_training_that_starts_later(project, teacher):
    project.write(
        {"start": {"command": "arena-engine"}, "new": {"extends": "start", "snapshots": "evalsave/*"}}, time="d1"
    )
    watching = project.start("run", "--watch", "--slots", 1)
    project.arena("lab", "train", teacher, "--every", 2000)
    wait_until(lambda: project.count() == 8)
    assert {row["player"] for row in project.report()["pairings"]} == {"new/0", "new/final"}
    watching.terminate()
    watching.wait()


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"lam": "1.5"}, "lambda must be a number from 0 to 1"),
        ({"optimizer": "qhadm"}, "Did you mean 'qhadam'"),
        ({"options": {"decai": "0.9"}}, "Did you mean 'decay'"),
        ({"options": {"decay": "2"}}, r"decay must be in \[0, 1\]"),
        ({"options": {"decay": ""}}, "options decay"),
        ({"batch": 0}, "batch: 0 does not fit"),
    ],
)
def test_a_wrong_setting_is_explained(given, message):
    with pytest.raises(InputError, match=message):
        from_command_line(**given)


def test_an_experiment_reports_and_is_extended_without_training_again(project):
    def run(games):
        (project.folder / "tiny.toml").write_text(
            f'title = "Tiny"\ngames = {{ d1 = {games} }}\nfresh_games = {{ d1 = 2 }}\n'
            "[defaults]\nteacher_positions = 1000\nbatch = 300\n[arms.one]\nlambda = 0.8\nrates = [30, 3000]\n"
        )
        progress = project.arena("lab", "experiment", "tiny.toml", "--jobs", 1).stderr
        matches = pd.read_csv(report / "matches.csv", encoding="utf-8-sig")
        return progress.count("Training in"), (matches["wins"] + matches["draws"] + matches["losses"]).tolist()

    report = project.folder / "results" / "lab" / "tiny"
    assert run(games=2) == (2, [2, 2])
    assert run(games=6) == (0, [6, 2])
    assert "| one | 1 | 1,000 | 0.8 | adagrad | 30 | 300 | 1 |" in (report / "README.md").read_text(encoding="utf-8")
    assert (report / "plot.png").read_bytes().startswith(b"\x89PNG")
    books = [set(book.read_text().splitlines()) for book in project.folder.glob("results/lab-work/*/*.sfen")]
    assert len(books[0] ^ books[1]) == 8000


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("games = { d1 = 2 }\n[arms.a]\nepoch = 2", r"line 4: arms\.a\.epoch: .* Did you mean 'epochs'"),
        ("games = { d1 = 2 }\n[arms.a]\noptions = { nu = 1 }", "line 3: arms.a: adagrad has no option 'nu'"),
        ("games = { fast = 2 }\n[arms.a]", "line 2: games: 'fast' is not a time token"),
        ("games = { d1 = 2 }\n[arms.a]\nsnapshots = [300_000]", "line 3: arms.a: training ends within 200,000"),
        ("[arms.a]", "needs 'games'"),
    ],
)
def test_a_mistake_in_a_plan_is_named(tmp_path, text, message):
    (tmp_path / "plan.toml").write_text(f'title = "x"\n{text}')
    with pytest.raises(InputError, match=message):
        read_plan(tmp_path / "plan.toml")


def test_an_experiment_replaces_no_file_of_the_users(project):
    (project.folder / "plan.toml").write_text('title = "x"\ngames = { d1 = 2 }\n[arms.a]')
    (project.folder / "README.md").write_text("my notes")
    assert "holds README.md" in project.arena("lab", "experiment", "plan.toml", "--out", ".", status=2).stderr
    assert (project.folder / "README.md").read_text() == "my notes"


@pytest.mark.posix
@pytest.mark.parametrize(("victim", "how", "status"), [("worker", 9, 1), ("parent", 9, -9), ("parent", 2, 130)])
def test_self_play_ends_whole_when_any_part_is_killed(project, victim, how, status):
    process = project.start("lab", "generate", "--depth", 6, "--jobs", 2)
    parent = psutil.Process(process.pid)

    def both_workers():
        found = [child for child in parent.children() if "spawn_main" in " ".join(child.cmdline())]
        return found if len(found) == 2 and all(child.cpu_times().user > 1 for child in found) else None

    workers = wait_until(both_workers)
    (parent if victim == "parent" else workers[0]).send_signal(how)
    said = project.finish(process, status).stderr
    assert status < 0 or "The same command goes on" in said
    wait_until(lambda: not any(alive(worker.pid) for worker in workers), 20)


@pytest.mark.parametrize("file", EXPERIMENTS, ids=lambda file: file.stem)
def test_a_published_report_covers_its_plan(file):
    plan = read_plan(file)
    read_snapshot(plan.start)
    matches = pd.read_csv(file.parents[1] / "results" / "lab" / file.stem / "matches.csv", encoding="utf-8-sig")
    ends = matches[(matches["snapshot"] == "final") & ~matches["fresh"]]
    played = {(row.arm, row.time): row.wins + row.draws + row.losses for row in ends.itertuples()}
    assert played == {(arm, time): games for arm in plan.arms for time, games in plan.games.items()}
