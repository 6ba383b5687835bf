"""The everyday jobs, as users type them. Only what needs a terminal starts arena as a process."""

import csv
import os
import re
import struct
import sys
from contextlib import suppress
from types import SimpleNamespace

import pytest
from rich.cells import cell_len
from rich.console import Console

import arena
from arena import language
from arena.cli.main import app
from arena.errors import ArenaError, InputError
from arena.report.results import FILES
from arena.runner.notices import Notices
from arena.runner.progress import Progress, live_display
from arena.runner.status import Rank
from tests.support.farm import SimulatedFarm
from tests.support.project import mock

# It pushes a pawn for each point of skill and then resigns, so the higher skill wins every game.
ENGINE = """#!{python} -Su
import sys
skill = {skill}
for command, *words in map(str.split, sys.stdin):
    if command == "usi":
        print("option name EvalDir type string default <empty>")
        print("option name Skill type spin default 0 min 0 max 6\\nusiok")
    elif command == "setoption" and words[1] in ("Skill", "EvalDir"):
        skill = int(words[3] if words[1] == "Skill" else open(words[3] + "/elo").read())
    elif command == "isready":
        print("readyok")
    elif command == "position":
        turn, side = divmod(len(words[2:]), 2)
    elif command == "go":
        move = ("{{0}}g{{0}}f", "{{0}}c{{0}}d")[side].format(turn + 1) if turn <= skill + 1 else "resign"
        print(f"info score cp {{skill}} nodes 9\\nbestmove {{move}}")
"""
QUICK = ["--time", "n9", "--slots", "1", "--openings", "book.sfen", "--set", "match.hash=1"]


@pytest.fixture
def typed(project, monkeypatch, capsys):
    """Give a command in a folder with two programs, a book and evaluations, and return what it printed."""
    if os.name != "posix":
        pytest.skip("it needs POSIX scripts")
    monkeypatch.chdir(project.folder)
    monkeypatch.delitem(FILES, "report.html")  # whose plots take longer than these runs
    for name, skill in (("strong", 3), ("weak", 0)):
        (project.folder / name).write_text(ENGINE.format(python=sys.executable, skill=skill))
        (project.folder / name).chmod(0o755)
    pieces = ["1i1h", "9i9h", "2h3h", "2h4h", "2h5h", "2h6h", "2h7h", "5i5h"]
    project.book(*(f"startpos moves {black} {white}" for black in pieces for white in ("1a1b", "9a9b", "5a5b")))
    project.snapshots({"100": 0, "200": 4})
    project.snapshots({"base": 1}, "eval")

    def give(*arguments):
        app([*map(str, arguments)], prog_name="arena", standalone_mode=False)
        return capsys.readouterr().out

    yield give
    language.set_language(None)


@pytest.fixture
def simulated(typed, project, monkeypatch):
    """Let `run` and `check` use a farm without processes, on which new/100 always loses and new/200 always wins."""
    project.snapshots({"100": -3000, "200": 3000, "300": 0})
    for name in ("run", "check"):
        call = getattr(arena, name)
        monkeypatch.setattr(arena, name, lambda *given, call=call, **more: call(*given, farm=SimulatedFarm(), **more))


def write_gauntlet(project, snapshots="evalsave/*", **match):
    engines = {"base": {"command": "./weak", "eval": "eval/base"}, "new": {"extends": "base", "snapshots": snapshots}}
    project.write(engines, openings="book.sfen", **match)


def games_by_player(folder="results/engines", time="n1000"):
    pairings = arena.load(folder).pairings
    return dict(pairings.loc[(pairings["time"] == time) & (pairings["games"] > 0), ["player", "games"]].to_numpy())


def test_a_match_of_two_programs_is_told_from_the_first_ones_side_and_resumes(typed):
    printed = typed("match", "./strong", "./weak", "--games", 4, *QUICK)
    assert "4 - 0 - 0" in printed
    assert max(map(cell_len, printed.splitlines())) <= 80
    assert "6 - 0 - 0" in typed("match", "./strong", "./weak", "--games", 6, *QUICK)
    assert games_by_player("results/strong-vs-weak", "n9") == {"strong": 6}


@pytest.mark.parametrize(
    ("arguments", "folder"),
    [
        (["--eval", "evalsave/100", "--eval", "eval/base"], "evalsave_100-vs-base"),
        (["--option", "Skill=2", "--option-a", "skill=1"], "weak_skill=1-vs-weak"),
    ],
)
def test_a_match_of_one_program_with_two_evaluations_or_options(typed, arguments, folder):
    assert "0 - 0 - 2" in typed("match", "./weak", *arguments, "--games", 2, *QUICK)
    assert os.listdir("results") == [folder]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("match ./weak", "needs two sides"),
        ("match ./weak --eval eval/base", "needs two sides"),
        ("match ./weak ./wek", "there is no program"),
        ("match engines.toml ./weak", "arena run engines.toml"),
        ("match ./weak --eval eval/base --eval none", "--eval: there is no"),
        ("match ./weak ./strong --option Skill", "Write NAME=VALUE"),
        ("match ./weak ./strong --time 100", "--time: '100' is not a time token"),
        ("run ./weak", "arena match weak OTHER"),
        ("run ./weak ./strong", "arena match weak ./strong"),
        ("run --require H1", "--require needs an SPRT"),
        ("run --top 2", "Run without --top first"),
        ("run --top 0", "1 or more"),
        ("run --players new/20", "Did you mean 'new/200'?"),
        ("run --players base", "measured against"),
        ("run --lang fr", "no language 'fr'"),
        ("init own --baseline eval/base", "--engine PATH"),
        ("init own --engine ./weak --baseline eval/bas", "--baseline: there is no"),
        ("init --engine ./weak --snapshots evalsave/100 evalsave/200", "in quotes"),
        ("init --engine ./weak --snapshots evalsave/100 evalsave/200 evalsave/300", "in quotes"),
        ("list", "Play one with"),
    ],
)
def test_a_wrong_command_gets_the_hint_that_fits_and_writes_nothing(typed, project, arguments, message):
    write_gauntlet(project)
    before = set(project.folder.rglob("*"))
    with pytest.raises(InputError, match=re.escape(message)):
        typed(*arguments.split())
    assert set(project.folder.rglob("*")) == before


def test_init_writes_and_checks_a_config_for_ones_own_engine(typed, project):
    printed = typed("init", "own", "--engine", "./weak", "--baseline", "eval/base", "--snapshots", "evalsave")
    assert all(text in printed for text in ("new/200", "arena run own/engines.toml"))
    written = (project.folder / "own/engines.toml").read_text()
    assert all(text in written for text in ('mode = "peak"', '"../weak"', '"../eval/base"', '"../evalsave/*"'))
    assert "arena run --watch" in typed("init", "--engine", "./weak", "--snapshots", "later/*")


def test_the_best_or_the_named_players_play_on_and_a_check_counts_what_is_stored(typed, simulated, project):
    write_gauntlet(project, games=2)
    project.snapshots({"300": 2000})
    typed("run", "--slots", 1)
    typed("run", "--top", 2, "--games", 4, "--slots", 1, "--set", "match.mode=peak")
    assert games_by_player() == {"new/100": 2, "new/200": 4, "new/300": 4}
    typed("run", "--players", "new/100", "--time", "n9", "--slots", 1)
    assert games_by_player(time="n9") == {"new/100": 2}
    printed = typed("check", "--games", 4, "--slots", 1)
    assert "10 games are stored already. 2 games to play" in printed


def test_a_gauntlets_estimate_says_what_a_peak_search_would_cost(simulated, project):
    project.snapshots({str(step): step for step in range(1, 18)})
    write_gauntlet(project, games=2000)
    with_short_games, without = (arena.check(time="n50000", set={"match.screen": on}).estimate for on in (True, False))
    assert 2000 < with_short_games.peak_games < without.peak_games < without.games == 40_000
    assert 'mode = "peak"' in str(without)


@pytest.mark.parametrize(
    ("snapshot", "games", "outcome"), [("200", 40, None), ("100", 40, "accepted H0"), ("200", 2, "no decision")]
)
def test_a_gate_fails_unless_the_test_accepts_h1(typed, simulated, project, snapshot, games, outcome):
    write_gauntlet(project, mode="sprt", games=games)
    gate = ["run", "--require", "H1", "--slots", 1, "--set", f"engines.new.snapshots=evalsave/{snapshot}"]
    gate += ["--set", "sprt.elo0=-200", "--set", "sprt.elo1=200"]
    if outcome:
        with pytest.raises(ArenaError, match=outcome) as failure:
            typed(*gate)
        assert failure.value.exit_status == 3
    else:
        assert "H1" in typed(*gate)


def test_a_training_script_gets_elo_by_step_as_values_as_csv_and_in_tensorboard(simulated, project):
    from tensorboardX.proto.event_pb2 import Event

    engines = {
        "base": {"command": "./weak", "eval": "eval/base"},
        "new": {"extends": "base", "snapshots": "evalsave/*"},
    }
    seen = []
    tables = {"match": {"time": "n9", "games": 20, "hash": 1, "openings": "book.sfen"}, "engines": engines}
    arena.run(tables, slots=1, quiet=True, on_progress=lambda status: seen.append((status.leader, status.ranking)))
    leader, ranking = seen[-1]
    assert (leader.player, [(rank.step, rank.games) for rank in ranking]) == (
        "new/200",
        [(100, 20), (200, 20), (300, 20)],
    )
    with (project.out / "elo.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert [(row["step"], float(row["elo_low"])) for row in rows[1:]] == [(str(r.step), r.elo_low) for r in ranking[1:]]

    (events,) = (project.out / "tensorboard").iterdir()
    data, plotted = events.read_bytes(), {}
    while data:
        (length,) = struct.unpack_from("<Q", data)
        event, data = Event.FromString(data[12 : 12 + length]), data[16 + length :]
        plotted |= {(value.tag, event.step): value.simple_value for value in event.summary.value}
    assert plotted["new/n9/elo_low", 200] == pytest.approx(leader.elo_low)


def status_of(seconds, players=40):
    ranks = [
        Rank(f"[red]水匠の長い名前のエンジン/{step}", "new", step, "b3000", step - 9, step - 50, step + 30, 1000)
        for step in range(players)
    ]
    return SimpleNamespace(
        seconds=seconds,
        games_played=40_000,
        games_left=40_000,
        seconds_left=9000,
        may_end_sooner=False,
        opponents=["base"],
        standing="",
        ranking=ranks,
        leader=ranks[-1],
    )


@pytest.mark.parametrize("lang", language.LANGUAGES)
def test_the_live_display_is_a_ranking_that_fits_the_terminal(lang):
    console = Console(width=80, height=24)
    with language.using(lang), console.capture() as screen:
        console.print(live_display(status_of(9000), height=24))
    lines = screen.get().splitlines()
    assert len(lines) < 24
    assert re.match(r" 1 .*/39 +\+30\.0 +\[-11, \+69\] +-+\|-+o-+ +1,000", lines[2])
    assert "2.5" in lines[-2]


def test_piped_progress_is_two_lines_at_growing_intervals(tmp_path, capsys):
    with Progress(Notices(), None, tmp_path) as progress:
        for seconds in range(200):
            progress.show(status_of(seconds, players=1))
    lines = capsys.readouterr().err.splitlines()
    assert [line.split(".")[0][16:] for line in lines[:-1:2]] == ["5 s", "10 s", "20 s", "40 s", "80 s", "3 min"]


def test_a_terminal_gets_the_live_display_and_a_log_is_offered(typed, project):
    project.write({"base": {"command": "./weak"}, "[red]new": {"command": "./strong"}}, openings="book.sfen")
    project.env |= {"TERM": "xterm", "COLUMNS": "80", "LINES": "24"}
    terminal, other_end = os.openpty()
    process = project.start("run", "--log", "--slots", 1, stderr=other_end)
    os.close(other_end)
    screen = b""
    with suppress(OSError), open(terminal, "rb", buffering=0) as stream:
        while chunk := stream.read(4096):
            screen += chunk
    assert process.wait() == 0
    assert all(text in screen for text in (b"\x1b[", b"Elo against base at n1000", b"[red]new"))
    assert any("new < bestmove" in log.read_text() for log in (project.out / "logs").iterdir())


def test_the_version_is_printed(project):
    assert project.arena("--version").stdout == f"arena {arena.__version__}\n"


def test_no_package_hides_a_function():
    assert all(callable(getattr(arena, name)) for name in arena.__all__)
    assert not set(arena.__all__) & {name.removesuffix(".py") for name in os.listdir(arena.__path__[0])}


def test_a_shell_is_offered_completions(project):
    project.env |= {"_ARENA_COMPLETE": "complete_bash", "COMP_WORDS": "arena run --w", "COMP_CWORD": "2"}
    assert project.arena().stdout.split() == ["--watch"]


@pytest.mark.parametrize("time", ["n10000", "n40000"])
def test_the_best_of_a_peak_search_are_its_own_estimates_and_stay_chosen_on_resuming(project, time):
    snapshots = project.snapshots({str(step): 100 - 3 * (step - 7) ** 2 for step in range(4, 10)})
    project.write({"base": mock(), "new": mock() | {"snapshots": snapshots}}, mode="peak", time="n10000", games=20)
    estimates = project.play(farm=SimulatedFarm()).estimates
    best = set(estimates[estimates["player"] != "base"].nlargest(3, "elo")["player"])
    for games in (22, 24):
        pairings = project.play(farm=SimulatedFarm(), top=3, time=time, games=games).pairings
        assert set(pairings.query("games == @games and not confirmation")["player"]) == best
