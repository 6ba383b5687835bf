"""A default report holds no absolute path and no value of `env`."""

import re

import pytest

from arena.report.plots import charts
from arena.report.publishing import PathHider
from arena.report.results import FORMATS, load
from arena.store.series import Entry


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("cannot open /home/user/work/nets/3/nn.bin: gone", "cannot open nets/3/nn.bin: gone"),
        ("--eval=/home/user/My Nets/a/nn.bin -I/usr/user/x", "--eval=…/nn.bin -I…/x"),
        ("PATH=/srv/user/a:/srv/user/b", "PATH=…/a:…/b"),
        ('snapshots = "/mnt/user s/run*"', 'snapshots = "…/run*"'),
        (r"C:\Users\user Yamada\eng.exe and D:/user/nn.bin", "…/eng.exe and …/nn.bin"),
        (r'"C:\\Users\\user\\eval"', '"…/eval"'),
        (r"\\user-pc\share\eval\nn.bin", "…/nn.bin"),
        ("評価関数/home/user/work/eval、を開けません", "評価関数eval、を開けません"),
        ("in /home/user now", "in … now"),
        ("see file:///srv/user/x.log", "see …/x.log"),
        *[
            (text, text)
            for text in ("net/3 W/L 1 / 2 ../x/y", "lnsgkgsnl/1r5b1/+P8 b - 1", "https://a.example/b/c", "run[1]/2/x")
        ],
    ],
)
def test_a_path_is_hidden_and_other_text_stays(text, shown):
    hide = PathHider(["/home/user/My Nets/a/nn.bin", r"C:\Users\user Yamada\eng.exe"], "/home/user/work")

    assert hide(text) == shown


@pytest.mark.parametrize("home", ["/home/user", "C:\\Users\\user"])
def test_no_format_holds_an_absolute_path(match, folder, home):
    def player(name, net):
        files = {f"{home}/old nets/{net}/nn.bin": "0" * 64, f"{home}/other/nn.bin": "1" * 64}
        settings = {"options": {"EvalDir": f"{home}/old nets/{net}"}, "snapshot": f"{home}/work/nets/{net}"}
        return Entry(name, name, description={"command": [f"{home}/bin/eng"], "files": files, **settings})

    players = [player("base", 0), player(f"new/Book={home}/book.db", 1), player("bad", 2)]
    config = f"[engines.base]\ncommand = '{home}/bin/eng'"
    with match(*players, config=config, config_folder=f"{home}/work", book_path=f"{home}/b.sfen", state="failed") as m:
        m.play(players[1].name, "WW WL")
        m.play("bad", "LL WL")
        m.disable("bad", f"cannot read {home}/old nets/2/nn.bin")
        m.journal.notice("error", f"{folder}/run.sqlite is full")

    results = load(folder)

    for text in (*(results.render(format) for format in FORMATS if format != "html"), str(charts(results))):
        assert "user" not in text and folder.parent.name not in text
    report = results.render("markdown")
    assert "snapshot: nets/1" in report and "0" * 64 in report and "1" * 64 in report
    assert results.players["snapshot"][1] == f"{home}/work/nets/1"


def test_what_format_1_kept_of_env_is_left_out(match, folder):
    config = '[engines.base]\nenv = {PIN = 987654321}\n# env = {OLD = "SECRET"}\n'
    cause = "it exited with status 1. It last said: stderr: + : SECRET"
    with match(Entry("base", "", description={"env": ["PIN"]}), "new", config=config, state="failed") as m:
        m.disable("new", cause)
        m.journal.notice("error", f"some players were left out. new: {cause}")

    results = load(folder)

    for format in ("markdown", "json"):
        assert not re.search("SECRET|987654321", report := results.render(format))
        assert "PIN" in report and "exited with status 1" in report
