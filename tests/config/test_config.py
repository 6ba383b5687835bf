import json
import os
import random
import re
import sys
import tomllib
from pathlib import Path

import jsonschema
import numpy as np
import pytest

from arena.config.load import load_config
from arena.config.time_control import parse_time_control
from arena.errors import InputError
from arena.modes import mode_named

PYTHON = json.dumps(sys.executable)
CLEAN = f"""[match]
mode = "round-robin"
time = "b100"

[engines.a]
command = {PYTHON}
options = {{ EvalDir = "eval/a", Style = 1 }}

[engines."水匠 5"]
extends = "a"
"""


def load(project, text, encoding="utf-8"):
    project.config.write_bytes(text.encode(encoding))
    config = load_config(project.config)
    mode_named(config.match.mode)(config).field(config.players(), watch=False)
    return config


def names(project, snapshots, extra=""):
    return [p.name for p in load(project, f"{CLEAN}snapshots = {json.dumps(snapshots)}\n{extra}").players()[1:]]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("[match]", "[Match]").replace("mode", "MODE").replace("round-robin", "Round Robin"),
        CLEAN.replace('"eval/a"', r"'eval\a'").replace('"b100"', '" b100 "'),
        CLEAN.replace('"eval/a"', r'".\\eval\\a\\"').replace("\n", " \t\n\n"),
    ],
)
def test_a_file_as_users_save_it_reads_like_the_clean_one(project, text):
    clean, saved = load(project, CLEAN), load(project, text)
    assert (saved.players(), saved.match.mode, saved.controls) == (clean.players(), "round-robin", clean.controls)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("time =", "tiem =", "line 3: match.tiem: there is no key 'tiem'. Did you mean 'time'?"),
        ("[match]", "[mach]", "line 1: mach: there is no key 'mach'. Did you mean 'match'?"),
        ('"b100"', '"b0.5"', "line 3: match.time: 'b0.5': '.' separates"),
        ('"b100"', '"100"', "is not a time token"),
        ('"b100"', '"b100/i5"', "both byoyomi and an increment"),
        ('"b100"', '"b1.b2"', "has no fixed sides for odds"),
        ('"b100"', "b100", "Text needs quotes"),
        ('"b100"', "“b100”", "curly quotes"),
        ("time =", "time\u3000=", "full-width"),
        ('time = "b100"', 'games = "20"', "without quotes"),
        ('time = "b100"', "games = 0", "line 3: match.games: 0 does not fit"),
        ('time = "b100"', "margin = nan", "match.margin"),
        ('time = "b100"', 'baseline = "aa"', "Did you mean 'a'?"),
        ('"round-robin"', '"robin"', "'gauntlet', 'round-robin'"),
        ('"round-robin"\ntime = "b100"', '"peak"\ntime = ["b1", "b2"]', "takes one time control"),
        ('"eval/a"', r'"eval\nn.bin"', "line 7: engines.a.options.EvalDir: 'eval\\nn.bin' holds a control"),
        ('"eval/a"', r'"C:\Users\eval"', "backslash"),
        (PYTHON, r'"engines\test.exe"', "backslash"),
        (PYTHON, '"no-such-engine --usi"', "write a list"),
        pytest.param(PYTHON, '"./engines.toml"', "is not executable", marks=pytest.mark.posix),
        ('"水匠 5"', "水匠", "needs quotes"),
        ('extends = "a"', 'extends = "水匠 5"', "is a circle"),
        (
            'extends = "a"',
            'extends = "A"',
            "line 10: engines.水匠 5.extends: there is no engine 'A'. Did you mean 'a'?",
        ),
        ('extends = "a"', "", "command: it is missing"),
        ('extends = "a"', 'extends = "a"\nsnapshots = "none/*"', "nothing matches"),
        ('[engines."水匠 5"]\nextends = "a"', "", "needs two players"),
    ],
)
def test_bad_input_is_explained(project, old, new, message):
    with pytest.raises(InputError, match=r"engines\.toml") as refusal:
        load(project, CLEAN.replace(old, new))
    assert message in str(refusal.value)


@pytest.mark.parametrize("encoding", ["utf-16", "cp932"])
def test_another_encoding_is_named(project, encoding):
    with pytest.raises(InputError, match="Save the file as UTF-8"):
        load(project, CLEAN, encoding)


def test_no_damage_to_a_file_gives_anything_but_a_clear_error(project):
    rng = random.Random(1)
    outcomes = set()
    for _ in range(400):
        at = rng.randrange(len(CLEAN))
        noise = rng.choice(["", "[", "]", '"', "=", "{}", "[]", ".", "-1", "\\", "\n", "true", "\x00", "1e99", "[1]"])
        try:
            outcomes.add(bool(load(project, CLEAN[:at] + noise + CLEAN[at + rng.randrange(12) :])))
        except InputError:
            outcomes.add(False)
    assert outcomes == {True, False}


def test_extends_merges_options_and_only_known_paths_become_absolute(project):
    _, child = load(project, CLEAN + 'options = { style = "eval/a", Threads = 3 }').players()
    assert child.options == {"EvalDir": str(project.folder / "eval/a"), "style": "eval/a", "Threads": "3"}
    assert child.threads == 3


@pytest.mark.posix
def test_a_commands_link_is_kept_and_its_file_arguments_are_found(project):
    os.symlink(sys.executable, project.folder / "link")
    player, _ = load(project, CLEAN.replace(PYTHON, '["./link", "engines.toml", "--a=link", "-v", "a b"]')).players()
    folder = project.folder
    assert player.command == (f"{folder}/link", f"{folder}/engines.toml", f"--a={folder}/link", "-v", "a b")


def test_snapshots_come_in_training_order(project):
    project.snapshots(dict.fromkeys(["final", "step10", "step2", "step1", ".hidden", "step3.tmp"], 0), "run[1]")
    (project.folder / "run[1]/log.txt").touch()
    ordered = [f"水匠 5/{name}" for name in ("step1", "step2", "step10", "final")]
    assert names(project, "run[1]/*") == names(project, "run[1]/*/elo") == ordered
    assert names(project, "run[1]/*", "every = 2") == [*ordered[::2], ordered[-1]]


def test_snapshots_of_two_folders_keep_apart(project):
    patterns = [project.snapshots({"0": 0}, parent) for parent in ("b", "a")]
    assert names(project, patterns) == names(project, ["b/0", "a/0"]) == ["水匠 5/b/0", "水匠 5/a/0"]


@pytest.mark.posix
def test_a_snapshot_named_in_another_encoding_is_refused(project):
    with pytest.raises(InputError, match="not UTF-8"):
        names(project, project.snapshots({os.fsdecode("評価".encode("cp932")): 0}))


def test_a_token_gives_each_side_its_limit():
    control = parse_time_control("t300000/b10000.n800")
    assert (control.player.main_ms, control.player.byoyomi_ms, control.opponent.nodes) == (300000, 10000, 800)


def test_the_schema_describes_the_keys(project):
    schema = json.loads(project.arena("schema").stdout)
    assert schema["$defs"]["MatchTable"]["properties"]["max_plies"]["default"] == 320
    editor, engine = jsonschema.Draft202012Validator(schema), {"a": {"command": "a", "time": "d1"}}
    assert editor.is_valid({"match": {"time": ["t1000/i10.b50", "d1,d2"]}, "engines": engine})
    wrong = [{}, {"engines": {"a": {}}}, *({"match": {"time": t}, "engines": engine} for t in ("3000", ["10+0.1"]))]
    assert not any(map(editor.is_valid, wrong))


@pytest.mark.parametrize("line", ["options = { A = { B = 1 } }", "env = { A = true }", "snapshots = 3"])
def test_a_value_of_the_wrong_kind_is_told_every_right_one(project, line):
    with pytest.raises(InputError, match=r"It should be (.*, or )?text in quotes"):
        load(project, CLEAN + line)


def test_patterns_that_differ_only_in_their_endings_lose_no_snapshot(project):
    project.snapshots(dict.fromkeys(["1/raw", "1/ema", "2/raw", "2/ema"], 0), "s")
    assert names(project, ["s/*/raw", "s/*/ema"]) == [f"水匠 5/{n}/{kind}" for kind in ("raw", "ema") for n in (1, 2)]
    with pytest.raises(InputError, match="would both be '1'"):
        names(project, ["s/*/raw", "s/1"])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('time = "b100"', "byoyomi = 1500", 'Write time = "b1500" in [match]. Times are in milliseconds.'),
        ('extends = "a"', "Nodes = 800", 'Write time = "n800" in [match].'),
        ('extends = "a"', 'EvalDir = "e"', 'options = { EvalDir = "e" }'),
        ('time = "b100"', 'EvalDir = "e"', 'options = { EvalDir = "e" }'),
        ('extends = "a"', "FV_SCALE = 24", "options = { FV_SCALE = 24 }"),
        ('extends = "a"', 'snapshot = "s/*"', "Did you mean 'snapshots'?"),
        ('extends = "a"', "games = 10", "It belongs in [match]."),
        ('time = "b100"', "elo1 = 10", "It belongs in [sprt]."),
        ('time = "b100"', 'screen = "fast"', 'It should be "auto", "off", or limits'),
        ('time = "b100"', 'baseline = "a"\nopponents = ["a"]', "takes the place of `baseline`"),
    ],
)
def test_a_key_in_the_wrong_place_or_form_gets_the_hint_that_fits(project, old, new, message):
    with pytest.raises(InputError) as refusal:
        load(project, CLEAN.replace(old, new))
    assert message in str(refusal.value)


@pytest.mark.posix
@pytest.mark.parametrize("content", [b"#!/bin/sh\nexec engine\n", b"\x7fELF\x02\xff\xfe"])
def test_a_program_given_as_the_config_is_pointed_to_match_and_init(project, content):
    (engine := project.folder / "engine").write_bytes(content)
    engine.chmod(0o755)
    with pytest.raises(InputError, match=r"(?s)is a program.*arena match .*arena init --engine"):
        load_config(engine)


@pytest.mark.parametrize(
    ("setting", "read", "expected"),
    [
        ("match.games=20", lambda file: file.match.games, 20),
        (" Match.TIME = n500 ", lambda file: file.match.time, "n500"),
        ("match.time=", lambda file: file.match.time, "b3000"),
        ("match.screen=[n50, n200]", lambda file: file.match.screen, ["n50", "n200"]),
        ("match.opponents=a", lambda file: file.match.opponents, ["a"]),
        ("sprt.elo1=2.5", lambda file: file.sprt.elo1, 2.5),
        ("engines.a.snapshots=3", lambda file: file.engines["a"].snapshots, "3"),
        ("engines.a.snapshots=[3,4]", lambda file: file.engines["a"].snapshots, ["3", "4"]),
        ("engines.a.snapshots=2026-01-02", lambda file: file.engines["a"].snapshots, "2026-01-02"),
        ("engines.a.snapshots=[0-9]", lambda file: file.engines["a"].snapshots, "[0-9]"),
        (r"engines.a.snapshots=C:\new\eval", lambda file: file.engines["a"].snapshots, r"C:\new\eval"),
        ("engines.a.options.style=2", lambda file: file.engines["a"].options, {"EvalDir": "eval/a", "Style": 2}),
        ("engines.水匠 5.threads=2", lambda file: file.engines["水匠 5"].threads, 2),
        ('engines."v1.2".extends=a', lambda file: file.engines["v1.2"].extends, "a"),
    ],
)
def test_set_overrides_any_key(project, setting, read, expected):
    load(project, CLEAN)
    assert read(load_config(project.config, set=[setting]).file) == expected


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (["match.games"], "--set match.games: it has no value"),
        (["match.games=many"], "--set match.games: 'many' does not fit"),
        (["games=2"], "--set games: there is no key 'games'. It belongs in [match]"),
        (["match..games=2"], "this is not a key"),
        (["match.time.x=2"], "'time' is a value"),
        (["match.sed="], "no such key to remove"),
        (["engines.aa.threads=2"], "--set engines.aa.threads: there is no engine 'aa'. Did you mean 'a'?"),
        ({"engines.a.command": "nowhere/x"}, "--set engines.a.command: there is no program"),
    ],
)
def test_a_bad_setting_is_blamed_and_not_the_file(project, settings, message):
    load(project, CLEAN)
    with pytest.raises(InputError) as refusal:
        load_config(project.config, set=settings)
    assert message in str(refusal.value)


def test_a_dict_reads_like_the_file_and_is_left_as_it_was(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    options = {"EvalDir": Path("eval/a"), "Style": np.int64(1)}
    tables = {"engines": {"a": {"command": Path(sys.executable), "options": options}, "水匠 5": {"extends": "a"}}}
    config = load_config(tables, time="b100", set={"match.games": np.int64(6)})
    assert (config.players(), config.games) == (load(project, CLEAN).players(), 6)
    assert list(tables) == ["engines"]
    with pytest.raises(InputError, match=r"^match\.games: 0 does not fit"):
        load_config(tables | {"match": {"games": 0}})


def test_the_public_text_is_the_whole_config_without_any_value_of_env(project):
    env = "# env = { OLD = 'SECRET1' }\n[engines.a.ENV]\nPIN = 987654321 # SECRET2\n\"\\u0041\" = '''SECRET3'''"
    load(project, CLEAN + env)
    config = load_config(project.config, games=6, set=["engines.水匠 5.env.TOKEN=SECRET4"])
    assert not re.search("SECRET|987654321", config.public_text)
    assert config.secrets == ["987654321", "SECRET3", "SECRET4"]
    public = tomllib.loads(config.public_text)
    assert public["match"] == {"mode": "round-robin", "time": "b100", "games": 6}
    assert public["engines"]["a"]["env"] == {"PIN": "(hidden)", "A": "(hidden)"}
