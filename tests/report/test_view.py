import json
import subprocess
import sys
import threading
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import Select, WebDriverWait

from arena.errors import InputError
from arena.records import Reason
from arena.view import server
from arena.view.server import Viewer

MARKUP = "<img src=x>"


@pytest.fixture
def viewer(match, folder, monkeypatch):
    monkeypatch.setattr(server, "IDLE_FACTOR", 0)
    with match("base", "new", MARKUP) as m:
        m.play("new", "WW WL DL " * 10)
        m.play(MARKUP, "LD", reason=Reason.CRASH, detail="it exited")
    with Viewer(folder) as serving:
        threading.Thread(target=serving.serve_forever, args=[0.01]).start()
        yield serving
        serving.shutdown()


def get(url, path, **headers):
    with closing(HTTPConnection(urlsplit(url).netloc, timeout=60)) as connection:
        connection.request("GET", path, headers=headers)
        response = connection.getresponse()
        return response.status, response.read().decode()


def wait_for(browser, selector, text):
    script = "return document.querySelector(arguments[0])?.textContent ?? ''"
    WebDriverWait(browser, 90, 0.05).until(lambda _: text in browser.execute_script(script, selector), text)


@pytest.mark.parametrize(
    ("query", "total"),
    [
        ("", 62),
        ("pairing=1", 60),
        ("pairing=1&result=win", 30),
        ("result=loss", 21),
        ("result=draw", 11),
        ("result=black&ending=resign", 40),
        ("pairing=2&ending=crash", 1),
        ("pairing=9", 0),
    ],
)
def test_the_pages_of_a_filtered_list_hold_each_game_once(viewer, query, total):
    ids, page = [], {"more": True}
    while page["more"]:
        page = json.loads(get(viewer.url, f"/games?{query}&before={ids[-1] if ids else ''}")[1])
        ids += [game["id"] for game in page["games"]]

    assert page["total"] == len(ids) == total
    assert ids == sorted(set(ids), reverse=True)


def test_scores_are_from_blacks_side(viewer):
    plies = json.loads(get(viewer.url, "/games/1")[1])["plies"]

    assert [ply["score"] for ply in plies[1:]] == [30, 20, None, -500, -450]


def test_only_loopback_names_are_answered(viewer):
    assert viewer.server_address[0] == "127.0.0.1"
    assert get(viewer.url, "/", Host="localhost:9000")[0] == 200
    for host in ("example.test", "localhost.example.test", "127.0.0.1.example.test:80", ""):
        assert get(viewer.url, "/report", Host=host)[0] == 403


def test_no_path_reaches_a_file_and_a_bad_filter_is_refused(viewer, folder):
    (folder.parent / "outside.txt").write_text("outside", encoding="utf-8")
    for path in ("/../outside.txt", "/%2e%2e/outside.txt", "/run.sqlite", "/games/999", "/games/" + "9" * 40):
        assert get(viewer.url, path)[0] == 404
    for query in ("pairing=x", "ending=won", "result=1", "colour=black", "before=" + "9" * 40):
        assert get(viewer.url, f"/games?{query}")[0] == 400


def test_a_port_in_use_is_explained(viewer, folder):
    with pytest.raises(InputError, match="Give another --port"):
        Viewer(folder, viewer.server_address[1])


def test_the_command_prints_its_address_and_leaves_the_store_as_it_is(match, folder):
    with match("base", "new") as m:
        m.play("new", "WW")
    before = (folder / "run.sqlite").read_bytes()

    with subprocess.Popen([sys.executable, "-m", "arena", "view", folder], stdout=subprocess.PIPE, text=True) as view:
        try:
            status, report = get(view.stdout.readline().strip(), "/report")
        finally:
            view.terminate()

    assert status == 200 and "2 - 0 - 0" in report
    assert (folder / "run.sqlite").read_bytes() == before


@pytest.fixture
def page(browser, viewer):
    browser.get(viewer.url)
    yield browser
    loaded = browser.execute_script("return performance.getEntriesByType('resource').map(entry => entry.name)")
    errors = browser.get_log("browser")
    browser.get("about:blank")
    assert all(name.startswith(viewer.url) for name in loaded)
    assert errors == []


def test_the_page_follows_a_run_that_goes_on(page, match):
    wait_for(page, "header", "62 games")

    with match("base", "new", MARKUP) as m:
        m.play("new", "WW")
        m.db.commit()
        wait_for(page, "header", "running 64 games")

    wait_for(page, "header", "done 64 games")


def test_a_game_is_found_stepped_through_and_downloaded(page, tmp_path):
    page.find_element(By.LINK_TEXT, "Games").click()
    wait_for(page, "#count", "62 games")
    page.find_element(By.ID, "older").click()
    wait_for(page, "#rows td", "37")
    wait_for(page, "[name=pairing]", MARKUP)
    Select(page.find_element(By.NAME, "pairing")).select_by_visible_text(f"{MARKUP} vs base, b100")
    wait_for(page, "#count", "2 games")
    Select(page.find_element(By.NAME, "ending")).select_by_visible_text("crash")
    wait_for(page, "#count", "1 game")
    page.find_element(By.LINK_TEXT, "61").click()
    wait_for(page, "#detail", "it exited")
    wait_for(page, "#game-title", "Game 61 at b100: white wins (crash)")

    ActionChains(page).send_keys(Keys.END, Keys.ARROW_LEFT * 3, Keys.ARROW_RIGHT).perform()

    wait_for(page, "#move", "3 / 5 ☗２二角成(88)")
    assert page.find_element(By.CSS_SELECTOR, "[data-square='2b'].moved").text == "馬"
    assert page.find_element(By.ID, "black").text.split("\n") == [f"☗ {MARKUP}", "角"]
    assert len(page.find_element(By.CSS_SELECTOR, "polyline.white-score").get_attribute("points").split()) == 4
    page.execute_cdp_cmd("Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(tmp_path)})
    page.find_element(By.ID, "kif").click()
    WebDriverWait(page, 90, 0.05).until(
        lambda _: (tmp_path / "61.kifu").exists() and (tmp_path / "61.kifu").stat().st_size
    )
    assert f"先手：{MARKUP}" in (tmp_path / "61.kifu").read_text(encoding="utf-8")
