"""Whatever happens to a run's folder or its process, no game is lost and no secret is kept."""

import random
import shutil
import signal
import sqlite3
from contextlib import closing, suppress

import pytest

import arena
from arena.store.database import reading
from arena.store.recover import recover
from tests.support.farm import SimulatedFarm, engine
from tests.support.project import mock, wait_until


@pytest.mark.posix
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_signal_ends_a_run_as_ctrl_c_does(project, name):
    project.write({"a": mock(), "b": mock(elo=9)}, games=100_000)
    process = project.start("run", "--slots", 1)
    wait_until(lambda: project.count() > 20)
    with closing(sqlite3.connect(project.out / "run.sqlite")) as viewer:
        viewer.execute("SELECT count(*) FROM games").fetchall()
        for _ in range(2):
            process.send_signal(signal.Signals[name])
        project.finish(process, 130)
        (project.folder / "copy").mkdir()
        shutil.copy(project.out / "run.sqlite", project.folder / "copy")
    assert len(arena.load(project.folder / "copy").games) == project.count()
    assert f"{project.count()}," in (project.out / "report.csv").read_text(encoding="utf-8")
    assert not project.engines_alive()


@pytest.mark.posix
@pytest.mark.parametrize("replaced", [False, True])
def test_a_run_whose_folder_is_deleted_saves_its_own_games(project, replaced):
    project.write({"a": engine(), "b": engine(9)}, games=100_000)
    seen = []

    def delete(status):
        if status.games_played and not seen:
            seen.append(status.games_played)
            shutil.rmtree(project.out.parent)
            if replaced:
                other = {"match": {"time": "n5", "games": 2}, "engines": {"x": engine(), "y": engine(5)}}
                arena.run(other, out=project.out, farm=SimulatedFarm(), quiet=True)

    with pytest.raises(arena.IncompleteRunError, match="engines-saved-1") as stopped:
        project.play(on_progress=delete, farm=SimulatedFarm())
    assert stopped.value.results.pairings["player"].tolist() == ["b"]
    assert len(arena.load(f"{project.out}-saved-1").games) >= seen[0]
    assert project.count() == 2 * replaced


def test_damage_anywhere_is_refused_or_harmless_and_the_rest_can_be_saved(project):
    project.write({"a": engine(), "b": engine(9)}, games=1000)
    line = project.play(farm=SimulatedFarm()).pairings["line"][0]
    store, games = project.out / "run.sqlite", project.games()
    whole, refused = store.read_bytes(), []
    for number, page in enumerate(random.Random(0).sample(range(1, len(whole) // 4096), 12)):
        store.write_bytes(whole[: page * 4096] + bytes(4096) + whole[(page + 1) * 4096 :])
        with suppress(arena.InputError):
            assert arena.load(project.out).pairings["line"][0] == line
        with pytest.raises(arena.InputError, match=r"not a readable arena run.*arena recover"):
            project.play(farm=SimulatedFarm())
        with suppress(arena.InputError):
            refused.append((recover(project.out, into := project.folder / f"saved{number}"), into))
            with reading(into, verified=True):
                pass
    count, project.out = max(each for each in refused if each[0] < 1000)
    assert count > 700 and all(game in games for game in project.games())
    assert project.play(farm=SimulatedFarm()).pairings["line"][0] == line


@pytest.mark.posix
def test_env_values_reach_neither_the_store_nor_a_report(project, capfd):
    talker = project.folder / "talker"
    talker.write_text('#!/bin/sh -x\n: "$TOKEN"\nexit 1\n')
    talker.chmod(0o755)
    engines = {
        "a": mock(id="build 987654321") | {"env": {"PIN": 987654321}},
        "b": mock(faults=["crash"], rate=0.2, from_ply=2) | {"env": {"SAID": "out of cheese"}},
        "c": {"command": str(talker), "env": {"TOKEN": "SECRET_START"}},
    }
    engines["a"]["command"][-1] = engines["a"]["command"][-1].replace(
        "987", r"9\u00387"
    )  # so that only the engine says it
    project.write(engines, games=10)
    with project.config.open("a") as config:
        config.write('# env = { OLD = "SECRET_COMMENT" }\n')
    with pytest.raises(arena.IncompleteRunError) as stopped:
        arena.run(project.config, out=project.out, slots=1)
    assert any("stderr: (hidden)" in game.detail for game in project.games())
    written = b"".join(file.read_bytes() for file in project.out.iterdir() if file.is_file())
    written += f"{stopped.value} {capfd.readouterr()}".encode()
    assert [secret for secret in (b"SECRET_", b"987654321", b"out of cheese") if secret in written] == []
