"""Files on their way from the driver's depot to a node's cache, without Ray between them."""

import os
import random
import shutil
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest

from arena.config.content import read_content
from arena.config.identity import Library
from arena.config.time_control import parse_limit
from arena.config.values import Player, SlotSettings
from arena.farm.messages import UnplayableError
from arena.farm.ray import beside
from arena.farm.ray.cache import CHUNK_BYTES
from arena.farm.ray.depot import Depot
from arena.farm.ray.lodging import Lodging
from arena.farm.ray.wire import Admission, AskPieces

KB = 1024


def write(path, data=b"x"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


class Farm:
    """A driver's folder and one node."""

    def __init__(self, folder):
        self.folder, self.cache = folder / "driver", folder / "cache"
        self.program = write(self.folder / "engine" / "yane ura", b"#!/bin/sh\necho ok\n")
        self.program.chmod(0o755)
        self.depot = Depot()
        self.sent = 0
        self.remarks = []
        self.before_piece = lambda: None

    def player(self, name, data=None, **fields):
        snapshot = self.folder / "evalsave" / name
        write(snapshot / "nn.bin", random.Random(name).randbytes(100 * KB) if data is None else data)
        contents = (read_content(self.program), read_content(snapshot))
        known = {"snapshot": str(snapshot), "folder": str(self.folder), "contents": contents, "fingerprint": name}
        return replace(Player(name, (str(self.program),), parse_limit("n1"), engine="new", **known), **fields)

    def slot(self, limit_kb=10**6, at_home=False):
        admission = Admission(SlotSettings(cache_gb=limit_kb / 2**20), 0, False, {} if at_home else None)
        return Lodging(admission, self.ask, self.remarks.append, lambda: None)

    def ask(self, question):
        if isinstance(question, AskPieces):
            self.before_piece()
            self.sent += sum(piece.size for piece in question.pieces)
        return self.depot.serve(question).result()

    def stored_kb(self):
        return sum(file.stat().st_size for file in (self.cache / "files").iterdir()) // KB


@pytest.fixture
def farm(tmp_path, monkeypatch):
    monkeypatch.setenv("ARENA_CACHE", str(tmp_path / "cache"))
    return Farm(tmp_path)


def net(player):
    return Path(player.snapshot, "nn.bin")


def test_an_evaluation_beside_the_config_is_read_from_the_cache(farm):
    write(farm.folder / "nn.bin", b"net")
    player = Library({}).identify(farm.player("1", snapshot=None, options={"EvalDir": str(farm.folder)}))

    (moved,) = farm.slot().settle(player)
    shutil.rmtree(farm.folder)

    assert Path(moved.options["EvalDir"], "nn.bin").read_bytes() == b"net"


def test_a_player_works_from_the_cache_once_the_drivers_files_are_gone(farm):
    write(farm.folder / "engine" / "book" / "定跡.db", b"book")
    write(farm.folder / "engine" / "empty", b"")
    weights = write(farm.folder / "other" / "w.bin", b"weights")
    player = farm.player("1", options={"Weights": str(weights), "Style": "calm"}, cwd=str(farm.folder / "other"))
    player = replace(player, command=(*player.command, f"--net={player.snapshot}", f"{player.snapshot}0"))
    data = net(player).read_bytes()

    (moved,) = farm.slot().settle(player)
    shutil.rmtree(farm.folder)

    program = Path(moved.command[0])
    assert program.name == "yane ura" and subprocess.check_output([program], cwd=moved.cwd) == b"ok\n"
    assert (program.parent / "book" / "定跡.db").read_bytes() == b"book" and (program.parent / "empty").exists()
    assert net(moved).read_bytes() == data and not os.access(net(moved), os.X_OK)
    assert moved.command[1:] == (f"--net={moved.snapshot}", player.command[2])
    assert Path(moved.options["Weights"]).read_bytes() == b"weights" and moved.options["Style"] == "calm"


def test_what_is_named_travels_although_it_is_no_part_of_the_player(farm):
    for name in ("tables/a", "data/b", "data/c"):
        write(farm.folder / name, name.encode())
    player = farm.player("1", options={"Tables": str(farm.folder / "tables"), "Data": "../data/b", "Style": "."})

    (moved,) = farm.slot().settle(replace(player, command=(*player.command, "--data=../data/c")))
    shutil.rmtree(farm.folder)

    assert Path(moved.options["Tables"], "a").read_bytes() == b"tables/a"
    assert sorted(file.name for file in Path(moved.command[0]).parents[1].glob("data/*")) == ["b", "c"]


def test_a_folder_outside_the_project_is_named_and_not_sent(farm, tmp_path):
    elsewhere = str(write(tmp_path / "elsewhere" / "private").parent)
    (moved,) = farm.slot().settle(farm.player("1", options={"Scratch": elsewhere}))
    assert moved.options["Scratch"] == elsewhere and "name it in `reads`" in next(farm.depot.remarks())


def test_outputs_get_their_folders_and_share_no_file(farm):
    learned, frozen = (write(farm.program.with_name(name), b"same") for name in ("learned", "frozen"))
    log = write(farm.folder / "logs" / "old.log").with_name("new.log")

    (moved,) = farm.slot().settle(farm.player("1", options={"DebugLogFile": str(log)}, writes=(str(learned),)))
    shutil.rmtree(farm.folder)

    Path(moved.options["DebugLogFile"]).touch()
    Path(moved.command[0]).with_name(learned.name).write_bytes(b"more")
    assert Path(moved.command[0]).with_name(frozen.name).read_bytes() == b"same"


def test_files_travel_once_for_many_slots_and_later_runs(farm):
    players = [farm.player(name) for name in "12"]
    with ThreadPoolExecutor(6) as threads:
        list(threads.map(lambda _: farm.slot().settle(*players), range(6)))
    farm.depot = Depot()
    farm.slot().settle(*players)
    assert farm.sent == 200 * KB + farm.program.stat().st_size


def test_a_large_file_travels_in_bounded_memory(farm):
    player = farm.player("1", random.Random(0).randbytes(12 * CHUNK_BYTES + 1))
    tracemalloc.start()
    try:
        (moved,) = farm.slot().settle(player)
        assert tracemalloc.get_traced_memory()[1] < 4 * CHUNK_BYTES
    finally:
        tracemalloc.stop()
    assert read_content(Path(moved.snapshot)).digest == player.contents[1].digest


def test_the_cache_keeps_to_its_limit_and_never_evicts_what_is_in_use(farm):
    rng = random.Random(1)
    players = [farm.player(str(number)) for number in range(8)]
    slots = [farm.slot(limit_kb=350) for _ in range(3)]
    playing = {}
    for _ in range(60):
        slot, player = rng.choice(slots), rng.choice(players)
        playing[slot] = player, *slot.settle(player)
        slot.keep_only([player.name])
        assert farm.stored_kb() <= 350
        assert all(net(moved).read_bytes() == net(own).read_bytes() for own, moved in playing.values())
    assert not farm.remarks


def test_files_in_use_may_pass_the_limit_and_that_is_said(farm):
    moved = farm.slot(limit_kb=150).settle(farm.player("1"), farm.player("2"))
    assert all(net(player).exists() for player in moved) and "more than cache_gb" in farm.remarks[0]


def test_a_damaged_copy_is_fetched_again(farm):
    player = farm.player("1")
    (moved,) = farm.slot().settle(player)
    net(moved).write_bytes(bytes(100 * KB))
    (moved,) = farm.slot().settle(player)
    assert net(moved).read_bytes() == net(player).read_bytes()


@pytest.mark.parametrize("in_transit", [False, True])
@pytest.mark.parametrize("change", [lambda file: file.write_bytes(bytes(100 * KB)), lambda file: file.unlink(True)])
def test_a_snapshot_that_changed_on_the_driver_is_refused(farm, change, in_transit):
    player = farm.player("1")
    if in_transit:
        farm.before_piece = lambda: change(net(player))
    else:
        change(net(player))
    with pytest.raises(UnplayableError) as refusal:
        farm.slot().settle(player)
    assert refusal.value.reply.stage == "changed" and not (farm.cache / "incoming").exists()


def test_a_restless_file_beside_the_program_stops_nothing(farm):
    status = write(farm.program.with_name("status.txt"))
    farm.before_piece = lambda: status.write_bytes(os.urandom(8))
    (moved,) = farm.slot().settle(farm.player("1"))
    assert net(moved).exists() and "status.txt" in next(farm.depot.remarks())


def test_only_a_node_that_sees_the_drivers_files_runs_them_in_place(farm):
    player = farm.player("1")
    assert farm.slot(at_home=True).settle(player) == [player] and not farm.cache.exists()
    manifest = farm.depot.manifest(player)
    unseen = replace(player, contents=(replace(player.contents[0], path="/nowhere"),))
    farm.depot.manifest = lambda *_: manifest
    assert Path(farm.slot(at_home=True).settle(unseen)[0].command[0]).is_relative_to(farm.cache)


def test_the_python_of_a_script_is_the_nodes_own(farm):
    script = write(farm.folder / "code" / "main.py", b"import helper")
    write(script.with_name("helper.py"), b"print('ok')")
    contents = (read_content(Path(sys.executable)), read_content(script))
    player = farm.player("1", command=(sys.executable, str(script)), contents=contents, snapshot=None)
    (moved,) = farm.slot().settle(player)
    shutil.rmtree(farm.folder)
    assert subprocess.check_output(moved.command) == b"ok\n" and farm.sent < KB


def test_a_malformed_list_of_own_engines_is_explained(farm, monkeypatch):
    monkeypatch.setenv("ARENA_ENGINES", "/opt/engine")
    with pytest.raises(UnplayableError) as refusal:
        farm.slot().settle(farm.player("1"))
    assert "ENGINE=/absolute/path" in refusal.value.reply.cause


def test_results_snapshots_and_bulk_do_not_travel_beside_a_program(tmp_path, monkeypatch):
    monkeypatch.setattr(beside, "MOST_BYTES", 10 * KB)
    wanted = {"engine", "engine_options.txt", "eval/nn.bin", "lib/a.so.1", "epoch3.nnue"}
    unwanted = {".git/config", "out/a/run.sqlite", "out/a/report.html", "env/pyvenv.cfg", "io.log"}
    series = {f"evalsave/{n}/nn.bin" for n in range(300)} | {f"epoch{n}.nnue" for n in range(20)}
    for name in wanted | unwanted | series:
        write(tmp_path / name)
    bulk = write(tmp_path / "teacher.bin", bytes(11 * KB))
    (tmp_path / "eval" / "circle").symlink_to(tmp_path)

    files, left_out = beside.files_beside(tmp_path, named={"epoch3.nnue"})

    assert {file.relative_to(tmp_path).as_posix() for file in files} == wanted and left_out == [str(bulk)]
    assert beside.files_beside(Path("/usr/bin")) == ([], [])
