"""Who a player is: a change that matters starts a new player, and nothing else does."""

import os
import shutil
import sqlite3
import sys
from contextlib import closing

import pytest

import arena
from arena.identity.observe import is_private, is_system
from tests.identity.conftest import ENGINE, ProbingFarm, engine, linux

NET = {"options": {"EvalDir": "net"}}
MODEL = {"options": {"DNN_Model": "nets/a.onnx"}}
GIKOU = {f"home/{name}.bin": name for name in ("params", "progress", "probability")}


@pytest.mark.parametrize(
    ("table", "files", "changed"),
    [
        (("plain", {"options": {"RolloutNet": "a"}}), {"home/a": "1"}, "home/a"),
        (("plain", "--log", "weights", {}), {"weights": "1"}, "weights"),
        (("plain", "--save=nets", {}), {"home/nets/a": "1"}, "home/nets/b"),
        (("plain", {"reads": "data"}), {"data/a": "1"}, "data/b"),
        (("plain", "imports=weights", {}), {"home/weights.py": "A = 1"}, "home/weights.py"),
        (("plain", "opens=opt|ional.ini", {}), {}, "home/optional.ini"),
        (("dlshogi", MODEL), {"nets/a.onnx": "1"}, "nets/a.onnx.ini"),
        (("dlshogi", MODEL), {"nets/a.onnx": "1", "nets/a.onnx.calibcache": "1"}, "nets/a.onnx.calibcache"),
        (("gikou", {}), GIKOU, "home/probability.bin"),
        (("yaneuraou", {}), {"home/eval/nn.bin": "1"}, "home/eval/nn.bin"),
        (("yaneuraou", {"options": {"EvalDir": "."}}), {"nn.bin": "1"}, "nn.bin"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_change_in_what_it_names_or_reads_makes_another_player(bench, either_way, table, files, changed):
    bench.put(files)
    bench.write(engine(*table[:-1], **table[-1]))
    bench.play()
    bench.put({changed: "A = 22"})
    assert bench.play() == 2
    assert changed in bench.files()


@pytest.mark.parametrize(
    ("table", "files", "changes"),
    [
        (("yaneuraou", NET), {"net/nn.bin": "1", "net/state.bin": "1"}, {"net/state.bin": None, "net/notes": "1"}),
        (("plain", NET), {"net/nn.bin": "1", "net/state.bin": "1"}, {"net/state.bin": "2", "net/learn.log": "1"}),
        (("fukauraou9", {}), {"home/eval/model.onnx": "1"}, {"home/eval/other.onnx": "2"}),
        (("dlshogi", MODEL), {"nets/a.onnx": "1"}, {}),
        (("plain", {"options": {"EvalDir": "."}}), {"nn.bin": "1"}, {"teacher.bin": "1"}),
        (("plain", {"options": {"Diary": "weights.bin"}}), {}, {}),
        (("plain", "--keep=net.bin", {"cwd": "."}), {}, {}),
        (("plain", "--keep=models", {}), {"models/old": "1"}, {}),
        (("plain", "caches=cac|he", {}), {}, {}),
        (("plain", {"options": {"RolloutNet": "a"}, "writes": "home/a"}), {"home/a": "1"}, {"home/a": "2"}),
    ],
    ids=range(10),
)
def test_what_it_writes_or_leaves_alone_does_not(bench, either_way, table, files, changes):
    bench.put(files)
    bench.write(engine(*table[:-1], **table[-1]))
    bench.play()
    bench.put(changes)
    assert bench.play() == 0


def test_a_learners_folder_in_writes_hides_none_of_its_snapshots(bench):
    bench.put({"evalsave/0/nn.bin": "0"})
    bench.write(engine(snapshots="evalsave/*", options={"RolloutNet": "../evalsave"}, writes="evalsave"))
    bench.play()
    assert bench.files("new/0") == ["evalsave/0/nn.bin"]


@linux
def test_another_working_folder_counts_by_what_is_read_there(bench):
    bench.put({"second/unread": "1", "third/optional.ini": "1"})
    games = []
    for folder in ("home", "second", "third"):
        bench.write(engine("plain", "opens=opt|ional.ini", cwd=folder))
        games.append(bench.play())
    assert games == [2, 0, 2]


def test_an_engine_that_cannot_run_on_the_driver_is_checked_on_a_node(bench, monkeypatch):
    class Node(ProbingFarm):
        def submit(self, slot, task):
            bench.put({"home/outage": None} if (bench.folder / "home/outage").exists() else {})
            super().submit(slot, task)

    node = Node()
    monkeypatch.setattr("arena.farm.ray.address.checked_address", lambda address: address)
    monkeypatch.setattr("arena.runner.session.LocalFarm", lambda *_, **__: ProbingFarm())
    monkeypatch.setattr("arena.farm.ray.farm.RayFarm", lambda *_, **__: node)
    bench.put({"home/outage": "", "net/nn.bin": "1"})
    bench.write(engine(eval="net", env={"MOCK_OUTAGE": "outage"}))
    bench.project.play(ray="cluster")
    full = next(task for task in node.probes if task.kind == "full")
    assert str(bench.folder / "net/nn.bin") in [content.path for content in full.player.contents]
    assert "searches" in node.players["new"].signature


def test_a_cache_may_be_made_again(bench):
    bench.write(engine("plain", "caches=cac|he"))
    assert [bench.play(), bench.play()] == [2, 0]
    bench.put({"home/cache": None})
    assert [bench.play(), bench.play()] == [0, 0]


@linux
def test_a_file_that_lies_unopened_beside_the_net_may_be_deleted(bench):
    bench.put({"net/nn.bin": "1", "net/adam.pt": "1"})
    bench.write(engine(**NET))
    bench.play()
    bench.put({"net/adam.pt": None})
    assert bench.play() == 0


@linux
def test_everything_behind_a_wrapper_is_part_of_it_and_nothing_beside_it(bench):
    inner = f'#!/bin/sh\ncat params/part* >/dev/null\nexec "{sys.executable}" -S "{ENGINE}" plain\n'
    parts = {f"params/part{number}": "1" for number in range(3)}
    bench.put({"run.sh": "#!/bin/sh\nexec ./real\n", "real": inner, "credentials.json": "1", **parts})
    bench.write({"command": "./run.sh"})
    bench.play()
    assert bench.files() == [*parts, "real", "run.sh"]
    bench.put({"real": f"{inner}# rebuilt\n"})
    assert bench.play() == 2
    bench.put({"real": inner})
    assert bench.play() == 0


@pytest.mark.posix
def test_a_program_behind_a_wrapper_is_seen_without_tracing(bench, untraced):
    shutil.copy(shutil.which("sh"), bench.folder / "real")
    bench.put({"run.sh": f"""#!/bin/sh\nexec ./real -c '"{sys.executable}" -S "{ENGINE}" plain; true'\n"""})
    bench.write({"command": "./run.sh"})
    bench.play()
    assert bench.files() == ["real", "run.sh"]


@pytest.mark.parametrize(("variable", "values"), [("MOCK_WEIGHTS", "ab"), ("MOCK_ID", ("build 1", "build 2"))])
def test_the_same_files_with_another_signature_are_another_player(bench, monkeypatch, variable, values):
    monkeypatch.setenv("MOCK_WEIGHTS", "")
    bench.write(engine("plain", "pretends"))
    games = []
    for value in (*values, values[0]):
        monkeypatch.setenv(variable, value)
        games.append(bench.play())
    assert games == [2, 2, 0]


@pytest.mark.parametrize("habit", ["random", "seeded", "no-nodes"])
def test_chance_splits_no_player(bench, habit):
    bench.write(engine("plain", habit, threads=4), time="b1000")
    assert [bench.play(), bench.play()] == [2, 0]


def test_a_signature_does_not_depend_on_threads_hash_time_or_rules(bench):
    bench.put({"home/eval/nn.bin": "1"})
    signatures = []
    for match in ({}, {"threads": 4, "hash": 64, "time": "b1000", "max_plies": 6}):
        bench.write(engine("yaneuraou"), **match)
        signatures.append(bench.check().ready["new"].signature)
    shared = signatures[0].keys() & signatures[1].keys()
    assert "searches" in shared and all(signatures[0][aspect] == signatures[1][aspect] for aspect in shared)


def test_an_outage_costs_no_games(bench):
    new = engine(env={"MOCK_OUTAGE": "outage"})
    bench.write(engines={"base": engine("plain", "baseline"), "new": new, "other": engine("plain", "other")})
    bench.play()
    bench.put({"home/outage": ""})
    with pytest.raises(arena.IncompleteRunError, match="new: no `usiok`"):
        bench.play()
    bench.put({"home/outage": None})
    assert bench.play() == 0
    assert bench.project.count("players") == 3


def test_names_and_paths_are_labels(bench):
    bench.put({"evalsave/0/nn.bin": "0", "evalsave/1/nn.bin": "1"})
    base = {"base": engine("plain", "baseline")}
    bench.write(engines=base | {"new": engine(snapshots="evalsave/*")})
    bench.play()
    os.renames(bench.folder / "evalsave/0", bench.folder / "keep/best")
    bench.write(engines=base | {"best": engine(options={"EvalDir": "keep/best"}), "run": engine(eval="evalsave/1")})
    assert bench.play() == 0
    assert sorted(bench.results.pairings["player"]) == ["best", "run"]


def test_twins_stay_two_and_are_pointed_out(bench):
    bench.put({"net/nn.bin": "1", "evalsave/0/nn.bin": "1", "evalsave/1/nn.bin": "1"})
    bench.write(engines={"base": engine(**NET), "new": engine(snapshots="evalsave/*")})
    assert bench.check().warnings == ["base, new/0 and new/1 are identical: they have the same files and settings."]
    assert [bench.play(), bench.play()] == [4, 0]


def test_naming_a_file_that_was_already_seen_costs_no_games(bench):
    bench.put({"home/table": "1", "home/unread": "1"})
    bench.write(engine("plain", "opens=ta|ble"))
    bench.play()
    bench.write(engine("plain", "opens=ta|ble", reads=["home/table", "home/unread"]))
    assert bench.play() == 0


def test_python_runs_a_module_beside_the_config(bench):
    bench.put({"myengine/__main__.py": ENGINE.read_text()})
    bench.write({"command": [sys.executable, "-m", "myengine", "plain"]})
    bench.play()
    assert bench.farm.players["new"].command[1:3] == ("-m", "myengine")
    assert bench.files() == ["myengine/__main__.py"]


def test_no_value_of_env_is_stored(bench):
    bench.write(engine(env={"MOCK_ID": "hunter2"}))
    bench.play()
    with closing(sqlite3.connect(bench.project.out / "run.sqlite")) as db:
        assert "hunter2" not in "".join(db.iterdump())


def test_reads_must_name_something_of_the_engines_own(bench, monkeypatch):
    bench.put({"data/a": "", "data/b": ""})
    monkeypatch.setattr("arena.config.content.MAX_FILES", 2)
    for reads, cause in {"date": "there is no .*date", ".": "holds the results too", "data": "more than 2"}.items():
        bench.write(engine(reads=reads))
        with pytest.raises(arena.InputError, match=cause):
            bench.check()


@pytest.mark.posix
def test_the_system_and_the_users_settings_belong_to_no_player(tmp_path, monkeypatch):
    for venv in (tmp_path / "venv", tmp_path / "project"):
        venv.mkdir()
        (venv / "pyvenv.cfg").touch()
    project = tmp_path / "project"
    assert all(
        is_system(path, project) for path in (os.__file__, "/usr/lib/a.so", tmp_path / "venv/a", project / "lib/a")
    )
    assert not is_system(project / "engine.py", project) and not is_system("/usr/src/app/engine", "/usr/src/app")
    monkeypatch.setenv("HOME", str(tmp_path))
    assert is_private(tmp_path / ".ssh/id", [tmp_path]) and not is_private(tmp_path / "nets/a", [project])
    assert not is_private(tmp_path / ".local/engine/net", [tmp_path / ".local/engine"])
