"""Files on their way from the driver's file server to a node's cache, without Ray between them."""

import asyncio
import os
import random
import shutil
import subprocess
import sys
import tracemalloc
from dataclasses import replace
from pathlib import Path

import pytest

from arena.config.content import DigestCache, file_digest
from arena.config.time_control import parse_limit
from arena.config.values import Player, SlotSettings
from arena.farm.messages import UnplayableError
from arena.farm.ray.file_server import CHUNK_BYTES, FileServer
from arena.farm.ray.messages import ActorSetup
from arena.farm.ray.node_files import NodeFiles

KB = 1024


def write(path, data=b"x"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


def script(path, text):
    write(path, f"#!/bin/sh\n{text}\n".encode()).chmod(0o755)
    return path


class Farm:
    """A driver's folder and one node."""

    def __init__(self, folder):
        self.folder, self.cache, self.private = folder / "driver", folder / "cache", folder / "private"
        self.private.mkdir()
        self.program = script(self.folder / "engine" / "yane ura", "echo ok")
        self.sent = 0
        self.remarks = []
        self.before_call = lambda method: None

    def player(self, name, data=None, files=(), **fields):
        snapshot = self.folder / "evalsave" / name
        net = write(snapshot / "nn.bin", random.Random(name).randbytes(100 * KB) if data is None else data)
        known = {"command": (str(self.program),), "snapshot": str(snapshot), "folder": str(self.folder)} | fields
        contents = tuple(map(DigestCache({}).content, (Path(known["command"][0]), net, *files)))
        return Player(name, limit=parse_limit("n1"), engine="new", contents=contents, fingerprint=name, **known)

    def slot(self, limit_kb=10**6, at_home=False):
        setup = ActorSetup(SlotSettings(cache_gb=limit_kb / 2**20), 0, False, {} if at_home else None, "")
        return NodeFiles(setup, self.remarks.append, lambda: None)

    def install(self, *players, slots=None):
        """Install the players on all the slots at once, as one run. Return them as they run on the first."""
        slots = slots or [self.slot()]

        async def send_all():
            server, fetching = FileServer(str(self.private)), asyncio.Lock()
            await asyncio.gather(*(send(server, fetching, slot) for slot in slots))

        async def send(server, fetching, slot):
            async def call(_, method, *arguments):
                self.before_call(method)
                self.sent += sum(len(piece.data) for piece in arguments[1]) if method == "receive" else 0
                return await asyncio.to_thread(getattr(slot, method), *arguments)

            for player in players:
                await server.send(player, call, fetching, [player.name for player in players])

        asyncio.run(send_all())
        return [slots[0].relocated(player) for player in players]

    def stored_kb(self):
        return sum(file.stat().st_size for file in (self.cache / "files").iterdir()) // KB


@pytest.fixture
def farm(tmp_path, monkeypatch):
    monkeypatch.setenv("ARENA_CACHE", str(tmp_path / "cache"))
    return Farm(tmp_path)


def net(player):
    return Path(player.snapshot, "nn.bin")


def output(player):
    return subprocess.check_output(player.command, cwd=player.cwd or Path(player.command[0]).parent, text=True).strip()


def test_a_node_gets_exactly_the_players_files(farm):
    parts = [write(farm.program.parent / "params" / f"part{n}.bin", bytes([n])) for n in range(8)]
    for name in ("credentials.json", "engines.toml", "engine/credentials.json", "evalsave/1/state.bin"):
        write(farm.folder / name, b"secret")
    player = farm.player("1", files=parts, options={"Style": ".", "Project": str(farm.folder)}, cwd=str(farm.folder))

    (moved,) = farm.install(player)

    arrived = {file.relative_to(moved.folder) for file in farm.cache.glob("views/**/*") if file.is_file()}
    assert arrived == {Path(content.path).relative_to(farm.folder) for content in player.contents}
    assert farm.sent == sum(content.size for content in player.contents)


def test_a_player_works_from_the_cache_once_the_drivers_files_are_gone(farm, tmp_path):
    book, empty = write(farm.program.parent / "book" / "定跡.db", b"book"), write(farm.program.with_name("empty"), b"")
    outside = write(tmp_path / "nets" / "a" / "w.bin", b"weights")
    (cwd := farm.folder / "other").mkdir()
    options = {"Weights": str(outside), "EvalDir": str(outside.parent), "Style": "calm", "Log": f"{tmp_path}/x.log"}
    player = farm.player("1", files=(book, empty, outside), options=options, cwd=str(cwd), env={"PATH": "/usr/bin"})
    player = replace(player, command=(*player.command, f"--net={player.snapshot}", f"{outside}0"))
    data = net(player).read_bytes()

    (moved,) = farm.install(player)
    shutil.rmtree(farm.folder)
    shutil.rmtree(outside.parent)

    program = Path(moved.command[0])
    assert program.name == "yane ura" and output(moved) == "ok"
    assert (program.parent / "book" / "定跡.db").read_bytes() == b"book" and (program.parent / "empty").exists()
    assert net(moved).read_bytes() == data and not os.access(net(moved), os.X_OK)
    assert moved.command[1:] == (f"--net={moved.snapshot}", player.command[2])
    assert Path(moved.options["Weights"]).read_bytes() == Path(moved.options["EvalDir"], "w.bin").read_bytes()
    assert (moved.options["Style"], moved.options["Log"], moved.env) == ("calm", options["Log"], player.env)


@pytest.mark.parametrize("absolute", [False, True])
def test_symbolic_links_arrive_as_links(farm, absolute):
    """The engine finds its data beside its real self, and a library by a link that no observed path shows."""
    build = farm.folder / "builds" / "v2"
    script(
        build / "bin" / "engine", 'cd "$(dirname "$(readlink -f "$0")")"; cat ../data lib.so.1 ../../../current/data'
    )
    files = write(build / "data", b"real "), write(build / "bin" / "lib.so.1.2", b"library ")
    (build / "bin" / "lib.so.1").symlink_to("lib.so.1.2")
    (build / "bin" / "key").symlink_to(write(farm.folder / "credentials.json"))
    (farm.folder / "current").symlink_to(build if absolute else "builds/v2")
    (link := farm.folder / "engine" / "link").symlink_to("../current/bin/engine")
    player = farm.player("1", files=files, command=(str(link),))
    expected = output(player)

    (moved,) = farm.install(player)
    shutil.rmtree(farm.folder)

    assert output(moved) == expected == "real library real"
    assert not [path for path in farm.cache.rglob("*") if path.name in ("key", "credentials.json")]


def test_outputs_get_their_folders_and_each_slot_its_own_copy_of_what_is_written(farm):
    learned = write(farm.program.with_name("learned"), b"start")
    log = write(farm.folder / "logs" / "old.log").with_name("new.log")
    (farm.program.parent / "dumps").mkdir()
    player = farm.player("1", options={"DebugLogFile": str(log), "Dump": "dumps/a"}, writes=(str(learned),))
    slots = [farm.slot(), farm.slot()]

    farm.install(player, slots=slots)
    shutil.rmtree(farm.folder)

    first, second = (Path(slot.relocated(player).command[0]).parent for slot in slots)
    (first / "learned").write_bytes(b"more")
    slots[0].check_unchanged(player)
    assert (second / "learned").read_bytes() == b"start" and (first / "dumps").is_dir()
    assert not list(Path(slots[0].relocated(player).options["DebugLogFile"]).parent.iterdir())


def test_equal_files_travel_once_but_a_write_to_one_leaves_the_other(farm):
    players, slot = [farm.player(name, bytes(100 * KB)) for name in "12"], farm.slot()
    writer, other = farm.install(*players, slots=[slot])
    assert farm.sent < 101 * KB

    with net(writer).open("r+b") as stream:
        stream.write(b"learned")

    assert net(other).read_bytes() == bytes(100 * KB)
    slot.check_unchanged(players[1])
    with pytest.raises(UnplayableError) as refusal:
        slot.check_unchanged(players[0])
    assert refusal.value.reply.stage == "changed" and "`writes`" in refusal.value.reply.cause
    assert net(farm.install(players[0])[0]).read_bytes() == bytes(100 * KB)


def test_files_travel_once_for_many_slots_and_later_runs(farm):
    players = [farm.player(name) for name in "12"]
    farm.install(*players, slots=[farm.slot() for _ in range(6)])
    farm.install(*players)
    assert farm.sent == 200 * KB + farm.program.stat().st_size


def test_a_large_file_travels_in_bounded_memory(farm):
    player = farm.player("1", random.Random(0).randbytes(8 * CHUNK_BYTES + 1))
    tracemalloc.start()
    try:
        (moved,) = farm.install(player)
        assert tracemalloc.get_traced_memory()[1] < 4 * CHUNK_BYTES
    finally:
        tracemalloc.stop()
    assert file_digest(net(moved)) == file_digest(net(player))


def test_the_cache_keeps_to_its_limit_and_never_evicts_what_is_in_use(farm):
    rng = random.Random(1)
    players = [farm.player(str(number)) for number in range(8)]
    slots = [farm.slot(limit_kb=350) for _ in range(3)]
    playing = {}
    for _ in range(40):
        slot, player = rng.choice(slots), rng.choice(players)
        playing[slot] = player, *farm.install(player, slots=[slot])
        slot.keep_only([player.name])
        assert farm.stored_kb() <= 350
        assert all(net(moved).read_bytes() == net(own).read_bytes() for own, moved in playing.values())
    assert not farm.remarks


def test_files_in_use_may_pass_the_limit_and_that_is_said(farm):
    moved = farm.install(farm.player("1"), farm.player("2"), slots=[farm.slot(limit_kb=150)])
    assert all(net(player).exists() for player in moved) and "more than cache_gb" in farm.remarks[0]


@pytest.mark.parametrize("in_transit", [False, True])
@pytest.mark.parametrize("change", [lambda f: f.write_bytes(bytes(100 * KB)), Path.unlink, lambda f: os.truncate(f, 9)])
def test_a_snapshot_that_changed_on_the_driver_is_refused(farm, change, in_transit):
    player = farm.player("1")
    changes = {"hold" if in_transit else "use_in_place": change}
    farm.before_call = lambda method: method in changes and changes.pop(method)(net(player))
    with pytest.raises(UnplayableError) as refusal:
        farm.install(player)
    assert refusal.value.reply.stage == "changed" and not list(farm.cache.rglob("nn.bin"))


def test_a_cache_that_cannot_be_written_is_explained(farm):
    write(farm.cache)
    with pytest.raises(UnplayableError) as refusal:
        farm.install(farm.player("1"))
    assert refusal.value.reply.stage == "start" and "Set ARENA_CACHE" in refusal.value.reply.cause


def test_only_a_node_that_sees_the_drivers_files_runs_them_in_place(farm):
    player = farm.player("1")
    assert farm.install(player, slots=[farm.slot(at_home=True)]) == [player] and not farm.cache.exists()
    net(player).unlink()
    assert not farm.slot(at_home=True).use_in_place(player)


def test_the_python_of_a_script_and_a_systems_program_are_the_nodes_own(farm):
    main, helper = write(farm.folder / "main.py", b"import helper"), write(farm.folder / "helper.py", b"print('ok')")
    python = farm.player("1", b"", (main, helper), command=(sys.executable, str(main)))
    shell = farm.player("2", b"", (farm.program,), command=("/bin/sh", str(farm.program)))
    moved = farm.install(python, shell)
    shutil.rmtree(farm.folder)
    assert [player.command[0] for player in moved] == [sys.executable, "/bin/sh"]
    assert list(map(output, moved)) == ["ok", "ok"] and farm.sent < KB


def test_a_nodes_own_binary_runs_beside_the_drivers_files(farm, tmp_path, monkeypatch):
    own = script(tmp_path / "own", 'cat "$(dirname "$0")/data"')
    monkeypatch.setenv("ARENA_ENGINES", f"other=/nowhere, new={own}")
    (moved,) = farm.install(farm.player("1", files=[write(farm.program.with_name("data"), b"the driver's")]))
    assert output(moved) == "the driver's" and set(farm.remarks) == {f"runs its own binary for new: {own}"}


def test_a_malformed_list_of_own_engines_is_explained(farm, monkeypatch):
    monkeypatch.setenv("ARENA_ENGINES", "/opt/engine")
    with pytest.raises(UnplayableError) as refusal:
        farm.install(farm.player("1"))
    assert "ENGINE=/absolute/path" in refusal.value.reply.cause
