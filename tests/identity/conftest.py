import sys
from pathlib import Path

import pytest

import arena
from arena.config.values import SlotSettings
from arena.farm.messages import Play
from arena.farm.slot import Slot
from arena.identity import observe
from tests.support.farm import SimulatedFarm

ENGINE = Path(__file__).with_name("engine.py")
linux = pytest.mark.skipif(sys.platform != "linux", reason="only there is every opened file seen")


def engine(kind="plain", *habits, **keys):
    """Return the table of a light engine that runs in the folder `home`. The hook for Python needs `site`."""
    flags = ["-S"] if observe.CAN_TRACE else []
    return {"command": [sys.executable, *flags, str(ENGINE), kind, *habits], "cwd": "home", **keys}


class ProbingFarm(SimulatedFarm):
    """Checks players with real engines, on a slot in this process. Its games are made up."""

    def __init__(self):
        super().__init__()
        self._slot = Slot(SlotSettings(), 10_000)
        self.probes, self.players = [], {}

    def close(self):
        self._slot.close()

    def _answer(self, host, task):
        if isinstance(task, Play):
            sides = {side: getattr(task, side) for side in ("player", "opponent")}
            self.players |= {each.name: each for each in sides.values()}
            return super()._answer(host, task._replace(**{side: _plain(each) for side, each in sides.items()}))
        self.probes.append(task)
        return self._slot.handle(task)


def _plain(player):
    return type(player)(player.name, player.command, player.limit)


class Bench:
    """A project in which players are checked against a fixed baseline."""

    def __init__(self, project):
        self.project = project
        self.folder = project.folder
        (self.folder / "home").mkdir()

    def put(self, files):
        """Write files, or delete those whose text is None."""
        for name, text in files.items():
            path = self.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.unlink() if text is None else path.write_text(text)
            if text and text.startswith("#!"):
                path.chmod(0o755)

    def write(self, new=None, *, engines=None, **match):
        engines = engines or {"base": engine("plain", "baseline"), "new": new}
        self.project.write(engines, **{"games": 2, "openings": self.project.book("startpos")} | match)

    def check(self):
        self.farm = ProbingFarm()
        return arena.check(self.project.config, out=self.project.out, farm=self.farm, quiet=True)

    def play(self):
        """Run, and return how many games that took."""
        self.farm = ProbingFarm()
        self.results = self.project.play(farm=self.farm)
        return 2 * self.farm.pairs

    def files(self, name="new"):
        """Return the project's files that the last run's games were played with."""
        player = self.farm.players[name]
        paths = (Path(content.path) for content in player.contents)
        return sorted(path.relative_to(self.folder).as_posix() for path in paths if path.is_relative_to(self.folder))


@pytest.fixture
def bench(project, monkeypatch):
    # Only the store matters here, and reports take longer than the checks.
    monkeypatch.setattr("arena.report.results.Results.write", lambda *_, **__: None)
    return Bench(project)


@pytest.fixture
def untraced(monkeypatch):
    """Observe as on Windows."""
    monkeypatch.setattr(observe, "CAN_TRACE", False)


@pytest.fixture(params=["traced", "untraced"] if observe.CAN_TRACE else ["untraced"])
def either_way(request):
    if request.param == "untraced":
        request.getfixturevalue("untraced")
