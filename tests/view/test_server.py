"""What the server answers, and to whom."""

import json
import os
import subprocess
import sys
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from arena.errors import InputError
from arena.view.access import user_key


def get(url, path="", **headers):
    with closing(HTTPConnection(urlsplit(url).netloc, timeout=60)) as connection:
        connection.request("GET", urlsplit(url).path + path, headers=headers)
        response = connection.getresponse()
        return response.status, response.read().decode()


def test_the_pages_of_a_filtered_list_hold_each_game_once_in_both_directions(viewer):
    totals = {
        "": 62,
        "pairing=1": 60,
        "pairing=1&result=win": 30,
        "result=loss": 21,
        "result=draw": 11,
        "result=black&ending=resign": 40,
        "pairing=2&ending=crash": 1,
        "ending=fault": 1,
        "pairing=9": 0,
    }
    for query, total in totals.items():

        def page(before, query=query):
            return json.loads(get(viewer.url, f"games?{query}&before={before or ''}")[1])

        pages = [page(None)]
        while pages[-1]["older"]:
            pages.append(page(pages[-1]["games"][-1]["id"]))
            assert page(pages[-1]["newer_before"])["games"] == pages[-2]["games"]
        ids = [game["id"] for found in pages for game in found["games"]]
        assert pages[-1]["total"] == len(ids) == total
        assert ids == sorted(set(ids), reverse=True)


def test_scores_are_from_blacks_side(viewer):
    plies = json.loads(get(viewer.url, "games/1")[1])["plies"]

    assert [ply["score"] for ply in plies[1:]] == [30, 20, None, -500, -450]


def test_only_loopback_names_are_answered(viewer):
    assert viewer.server_address[0] == "127.0.0.1"
    assert get(viewer.url, Host="localhost:9000")[0] == 200
    for host in ("example.test", "localhost.example.test", "127.0.0.1.example.test:80", ""):
        status, text = get(viewer.url, "state", Host=host)
        assert status == 403 and viewer.token not in text


def test_nothing_is_answered_without_the_users_secret(viewer, serve):
    origin = viewer.url.removesuffix(f"{viewer.token}/")
    for prefix in ("", f"{serve(key=b'another user').token}/", f"{viewer.token[:-1]}/"):
        for path in ("", "report", "state", "games", "games/1.kifu", "view.js"):
            status, text = get(origin + prefix, path)
            assert status == 403 and viewer.token not in text
    assert get(viewer.url.rstrip("/"))[0] == 302


def test_the_address_survives_a_restart_and_a_taken_port_is_avoided(viewer, serve, tmp_path):
    first = serve(None, user_key(tmp_path / "settings"))
    assert serve(None, user_key(tmp_path / "settings")).url != first.url
    first.shutdown()
    first.server_close()

    assert serve(None, user_key(tmp_path / "settings")).url == first.url
    assert user_key(tmp_path / "other") != user_key(tmp_path / "settings")
    assert os.name != "posix" or (tmp_path / "settings" / "view.key").stat().st_mode & 0o077 == 0


def test_no_path_reaches_a_file_and_a_bad_filter_is_refused(viewer, folder):
    (folder.parent / "outside.txt").write_text("outside", encoding="utf-8")
    for path in ("../outside.txt", "%2e%2e/outside.txt", "run.sqlite", "games/999", "games/" + "9" * 40):
        assert get(viewer.url, path)[0] == 404
    for query in ("pairing=x", "ending=won", "result=1", "colour=black", "before=" + "9" * 40):
        assert get(viewer.url, f"games?{query}")[0] == 400
    assert get(viewer.url, "games/1.kifu?run=1.5")[0] == 409


def test_a_port_in_use_is_explained(viewer, serve):
    with pytest.raises(InputError, match="Give another --port"):
        serve(viewer.server_address[1])


def test_a_damaged_store_is_explained_at_the_start_and_later(viewer, serve, folder):
    store = folder / "run.sqlite"
    data = store.read_bytes()
    store.write_bytes(data[:8192] + bytes(len(data) - 8192))

    for path in ("state", "report", "games", "games/1"):
        status, text = get(viewer.url, path)
        assert status == 503 and "not a readable arena run" in text
    with pytest.raises(InputError, match="not a readable arena run"):
        serve()


def test_the_command_prints_its_address_and_leaves_the_store_as_it_is(match, folder, tmp_path):
    with match("base", "new") as m:
        m.play("new", "WW")
    before = (folder / "run.sqlite").read_bytes()
    command = [sys.executable, "-m", "arena", "view", folder, "--lang", "ja"]
    env = os.environ | dict.fromkeys(("XDG_CONFIG_HOME", "APPDATA"), str(tmp_path))

    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=env) as view:
        try:
            url = view.stdout.readline().strip()
            page, game = get(url)[1], get(url, "games/1.kifu")[1]
        finally:
            view.terminate()

    assert '<html lang="ja">' in page
    assert game.startswith("#KIF version=2.0 encoding=UTF-8\n") and "先手：new" in game
    assert (folder / "run.sqlite").read_bytes() == before
