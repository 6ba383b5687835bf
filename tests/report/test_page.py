"""The report in a real browser: at a phone's and a desk's width, in both themes, and in print."""

from contextlib import contextmanager

import pytest

from arena.config.tune import Parameter
from arena.report.results import load
from arena.schedule.peak.ladder import Rung
from arena.schedule.tune.tuner import Tuner
from tests.report.conftest import command

LONG = "水匠の序盤を強化した学習-halfkp256x2-32-32-lambda080-eta03-batch1000000"
_FAULTS = """
const width = document.documentElement.clientWidth, faults = [];
const seen = (node) => node.getBoundingClientRect();
if (document.documentElement.scrollWidth > width) faults.push("the page scrolls sideways");
for (const box of document.querySelectorAll(".scrolls:not(:has(.cross))"))
  if (box.scrollWidth > box.clientWidth + 1 || box.scrollHeight > box.clientHeight + 1)
    faults.push(`hidden in a box: ${box.dataset.key}`);
for (const image of document.images) {
  await image.decode();
  // Plots are drawn with text of 12 px.
  if (12 * seen(image).width / image.naturalWidth < 8) faults.push(`small text: ${image.alt}`);
}
return faults;
"""


def gauntlet(folder):
    names = [f"{LONG}/{step}" for step in range(20)]
    with command(f"base-{LONG}", *names, into=folder) as m:
        for name in names:
            m.play(name, "WW WL" if name == names[17] else "WL")
    return f"{names[17]} vs"


def peak(folder):
    elo = {"base": 0, "net/0": -200, "net/1": 300, "net/2": 0}
    with command(*elo, mode="peak", into=folder) as m:
        m.search(elo, rungs=[Rung("n100", 0.05)])
    return "net/1 vs base"


def sprt(folder):
    with command("base", "new", mode="sprt", into=folder) as m:
        m.sprt(300)
    return "new vs base"


def tune(folder):
    def elo(name, override):
        return -4 * abs(float(dict(override.options).get("Margin", 10)) - 80)

    with command("new", "new/tuned", mode="tune", into=folder) as m:
        options = [Parameter("Margin", 10, 0, 100), Parameter("Idle", 5, 0, 9)]
        m.follow(Tuner(options, "new/tuned", "new", games=300, book_size=5000), elo)
    return "new/tuned vs new"


def farm(folder):
    with command("base", "new", into=folder) as m:
        for host, pairs in (("a", "WW WW WL LL "), ("b", "WW WW WL LL "), ("bad host", "LL " * 3)):
            m.play("new", pairs * 10, host=host)
    return "new vs base"


@contextmanager
def emulated(browser, width, media="screen", theme="light"):
    size = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
    features = [{"name": "prefers-color-scheme", "value": theme}]
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": media, "features": features})
    try:
        yield
    finally:
        browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {})


def lightness(browser, property):
    colour = browser.execute_script("return getComputedStyle(document.body)[arguments[0]]", property)
    return sum(map(int, colour[4:-1].split(","))) / 765


@pytest.mark.parametrize(
    ("write", "shown"),
    [
        (gauntlet, ["Strength by snapshot"]),
        (peak, ["Strength by snapshot", "Chance of being best", "Strength at each limit", "Drift"]),
        (sprt, ["The SPRT as games accumulate"]),
        (tune, ["Tuned options", "short or trial games"]),
        (farm, ["host bad host disagree", "ODD"]),
    ],
)
def test_a_page_shows_every_figure_at_any_width_in_both_themes_and_in_print(browser, folder, write, shown):
    quoted = write(folder)
    (page := folder / "page.html").write_text(load(folder).render("html"), encoding="utf-8")

    for width, media, theme in ((1920, "screen", "light"), (390, "screen", "dark"), (690, "print", "dark")):
        with emulated(browser, width, media, theme):
            browser.get(page.as_uri())
            assert browser.execute_script(_FAULTS) == []
            ink, paper = lightness(browser, "color"), lightness(browser, "backgroundColor")
            assert (ink - paper if (media, theme) == ("screen", "dark") else paper - ink) > 0.7

    assert browser.execute_script("return document.querySelector('pre').textContent").startswith(quoted)
    text = browser.execute_script("return document.body.textContent")
    assert all(words in text for words in shown)
    assert browser.get_log("browser") == []
