"""The live page in Chromium."""

import shutil

import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import Select, WebDriverWait

from arena.records import Override
from tests.report.test_page import farm, peak, sprt, tune

MARKUP = "<img src=x>"


class Page:
    def __init__(self, browser):
        self.browser = browser
        self.script = browser.execute_script

    def open(self, url, width=1200):
        self.resize(width)
        self.browser.get(url)

    def resize(self, width):
        metrics = {"width": width, "height": 700, "deviceScaleFactor": 1, "mobile": False}
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)

    def find(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def text(self, selector):
        return self.script("return document.querySelector(arguments[0])?.innerText ?? ''", selector)

    def until(self, condition, message=""):
        WebDriverWait(self.browser, 60, 0.05).until(lambda _: condition(), message)

    def wait_for(self, selector, text):
        self.until(lambda: text in self.text(selector), text)

    def refresh(self):
        """Spare the wait for the page's next look at the run."""
        self.script("document.dispatchEvent(new Event('visibilitychange'))")

    def top(self, selector):
        return self.script("return document.querySelector(arguments[0]).getBoundingClientRect().top", selector)

    def in_sight(self, selector):
        return self.find(selector).is_displayed() and 0 <= self.top(selector) < 680


@pytest.fixture
def page(browser):
    yield Page(browser)
    origin, loaded = browser.execute_script(
        "return [origin, performance.getEntriesByType('resource').map(e => e.name)]"
    )
    errors = [entry for entry in browser.get_log("browser") if entry["source"] != "network"]
    browser.get("about:blank")
    browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
    assert all(name.startswith(origin) for name in loaded)
    assert errors == []


def test_the_report_follows_a_run_and_keeps_the_selection_the_focus_and_the_readers_place(page, viewer, match):
    page.open(viewer.url)
    page.wait_for("#report pre", "30 - 10 - 20")
    page.script("""window.line = document.querySelector('#report pre');
        line.focus(); getSelection().selectAllChildren(line); line.scrollIntoView()""")
    selected, top = page.script("return `${getSelection()}`"), page.top("#report pre")

    with match("base", "new", MARKUP) as m:
        m.play("new", "WW")
        m.db.commit()
        page.wait_for("#report table", "32 - 10 - 20")
        page.wait_for("#stored", "64 games stored")
        assert page.text("#state") == "running"

    assert page.script("return [`${getSelection()}`, document.activeElement === line]") == [selected, True]
    assert page.top("#report pre") == pytest.approx(top, abs=1)
    assert page.in_sight("#held") and page.in_sight("#state")
    page.script("getSelection().removeAllRanges()")
    page.refresh()
    page.wait_for("#report pre", "32 - 10 - 20")
    page.wait_for("#state", "done")

    viewer.shutdown()
    viewer.server_close()
    page.refresh()
    page.wait_for("#trouble", "does not answer")
    assert page.script("return scrollY") > 0 and page.in_sight("#trouble")


def test_a_game_is_found_stepped_through_and_downloaded(page, viewer, tmp_path):
    page.open(viewer.url + "#games", width=900)
    page.wait_for("[name=pairing]", MARKUP)
    Select(page.find("[name=pairing]")).select_by_visible_text(f"{MARKUP} vs base, b100")
    page.until(lambda: page.text("#count") == "2 games")
    Select(page.find("[name=ending]")).select_by_visible_text("any fault")
    page.wait_for("#count", "1 game")
    page.find("#rows .fault").click()
    page.wait_for("#game-title", "Game 61 at b100: White wins (crash)")
    assert page.text("#cause") == "it exited" and page.in_sight("#cause")

    ActionChains(page.browser).send_keys(Keys.END, Keys.ARROW_LEFT * 3, Keys.ARROW_RIGHT).perform()
    page.until(lambda: "ply=3" in page.browser.current_url)
    page.browser.refresh()

    page.wait_for("#move", "3 / 5 ☗２二角成(88)")
    assert (page.text("#count"), page.find("[name=ending]").get_attribute("value")) == ("1 game", "fault")
    assert page.text("[data-square='2b'].moved") == "馬"
    assert page.text("#black").split("\n") == [f"☗ {MARKUP}", "持駒 角"]
    assert len(page.find("polyline.white-score").get_attribute("points").split()) == 4
    page.browser.execute_cdp_cmd("Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(tmp_path)})
    page.find("#kif").click()
    page.until(lambda: (tmp_path / "61.kifu").exists() and (tmp_path / "61.kifu").stat().st_size)
    assert f"先手：{MARKUP}" in (tmp_path / "61.kifu").read_text(encoding="utf-8")


def test_the_address_names_the_game_and_the_page_while_games_arrive(page, viewer, match):
    page.open(viewer.url + "#games", width=390)
    page.wait_for("#game-title", "Game 62")
    assert page.browser.current_url.endswith("#games/62")

    page.script("older.click(); older.click()")
    page.wait_for("#rows td", "37")
    page.find("#newer").click()
    page.wait_for("#rows td", "62")
    page.find("[data-key='40'] a").click()
    page.wait_for("#game-title", "Game 40")
    page.until(lambda: page.in_sight("#game-title"))
    assert page.script("return document.documentElement.scrollWidth") <= 390

    with match("base", "new", MARKUP) as m:
        m.play("new", "WW " * 20)
    page.refresh()
    page.wait_for("#count", "102 games · 40 newer")
    assert (page.text("#rows td"), page.script("return document.activeElement.textContent")) == ("62", "40")
    page.browser.back()
    page.wait_for("#game-title", "Game 62")


def test_a_new_run_in_the_folder_replaces_everything_of_the_old(page, viewer, serve, match, folder):
    page.open(viewer.url + "#games/2?pairing=2&ply=3")
    page.wait_for("#black", "base")
    viewer.shutdown()
    viewer.server_close()
    shutil.rmtree(folder)
    with match("first", "second") as m:
        m.play("second", "WW")

    serve(viewer.server_address[1])
    page.refresh()

    page.wait_for("#black", "first")
    assert (page.text("#count"), page.text("#trouble")) == ("2 games", "")
    assert page.browser.current_url.endswith("#games/2")


def test_short_games_and_tuning_games_are_marked(page, serve, match):
    with match("base", "new") as m:
        m.play("new", "WW", limit="n50")
        m.play("new", "WL", overrides=(Override(options=(("Margin", "7"),)), Override(options=(("Margin", "9"),))))
        m.play("new", "WL")
    page.open(serve().url + "#games/4")

    page.wait_for("#about", "A tuning game")
    assert "Black: Margin=9. White: Margin=7." in page.text("#about")
    assert [page.text(f"#rows [data-key='{game}'] .time") for game in (1, 3, 5)] == ["n50short", "b100tuning", "b100"]
    assert "new vs base, n50, short" in page.text("[name=pairing]")


@pytest.mark.parametrize(
    ("write", "shown"),
    [(peak, "Chance of being best"), (sprt, "SPRT"), (tune, "Tuned options"), (farm, "bad host disagree")],
)
def test_every_kind_of_run_is_shown_at_a_phones_width_and_a_desks(page, serve, folder, write, shown):
    line = write(folder)
    page.open(serve(plots=write is sprt).url, width=390)
    page.wait_for("#report", line)
    page.until(
        lambda: page.script("return [...document.images].some(image => image.naturalWidth)") or write is not sprt
    )
    assert shown in page.script("return report.textContent")
    assert page.script("return document.documentElement.scrollWidth") <= 390

    page.find("#games-tab").click()
    page.wait_for("#game-title", "Game")
    for width in (390, 1920):
        page.resize(width)
        assert page.in_sight("#board") and page.script("return document.documentElement.scrollWidth") <= width


def test_an_update_in_place_gives_what_a_fresh_page_would(page, viewer):
    page.open(viewer.url + "#games")
    differing = page.script("""
        const { update, element } = await import("./dom.js");
        let seed = 1, differing = 0;
        const pick = (count) => (seed = (seed * 48271) % 2147483647) % count;
        const attributes = () => [{}, { "data-key": pick(4) }, { class: pick(2) }][pick(3)];
        const nodes = (depth) => Array.from({ length: pick(5) }, () =>
          depth && pick(3) ? element(["p", "b"][pick(2)], attributes(), ...nodes(depth - 1)) : `${pick(9)}`);
        const shown = element("div", {});
        for (let round = 0; round < 300; round++) {
          const fresh = element("div", {}, ...nodes(3)), wanted = fresh.cloneNode(true);
          update(shown, fresh.childNodes);
          differing += !shown.isEqualNode(wanted);
        }
        return differing;""")
    assert differing == 0
