"""A user's folder: writes engines.toml, and runs arena in it as a real process."""

import json
import os
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path
from unittest.mock import patch

import psutil

MOCK = Path(__file__).with_name("mock_engine.py")


def mock(**how):
    """Return the table of a mock engine that behaves as `how` says."""
    return {"command": [sys.executable, str(MOCK), json.dumps(how)]}


def toml_value(value):
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{toml_value(key)} = {toml_value(item)}" for key, item in value.items()) + " }"
    return json.dumps(value, ensure_ascii=False)


def wait_until(condition, seconds=90):
    deadline, asked = time.monotonic() + seconds, time.process_time()
    while not (outcome := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        # A costly question is asked less often, so that it does not take the CPU from what it waits for.
        time.sleep(min(0.25, max(0.02, 10 * (time.process_time() - asked))))
        asked = time.process_time()
    return outcome


def alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


class Project:
    def __init__(self, folder):
        self.folder = folder
        self.config = folder / "engines.toml"
        self.out = folder / "results" / "engines"
        self.env = os.environ | {"MOCK_TRACE": str(folder / "trace")}
        self.started = []

    def write(self, engines, tables=None, **match):
        """Write the config. Unless told otherwise it plays a few games under a node limit."""
        tables = {"match": {"time": "n1000", "games": 4, "hash": 16} | match} | (tables or {})
        tables |= {f"engines.{toml_value(name)}": table for name, table in engines.items()}
        lines = []
        for name, table in tables.items():
            lines += [f"[{name}]", *(f"{key} = {toml_value(v)}" for key, v in table.items() if v is not None), ""]
        self.config.write_text("\n".join(lines), encoding="utf-8")

    def book(self, *lines):
        (self.folder / "book.sfen").write_text("\n".join(lines))
        return "book.sfen"

    def snapshots(self, strengths, parent="evalsave"):
        for name, elo in strengths.items():
            (self.folder / parent / name).mkdir(parents=True, exist_ok=True)
            (self.folder / parent / name / "elo").write_text(str(elo))
        return f"{parent}/*"

    def start(self, *arguments, **popen):
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "stdin": subprocess.DEVNULL} | popen
        command = [sys.executable, "-m", "arena", *map(str, arguments)]
        streams |= {"process_group": 0} if os.name == "posix" else {}
        process = subprocess.Popen(command, cwd=self.folder, env=self.env, encoding="utf-8", **streams)
        self.started.append(process)
        return process

    def arena(self, *arguments, status=0, **popen):
        process = self.start(*arguments, **popen)
        return self.finish(process, status)

    def finish(self, process, status=0):
        stdout, stderr = process.communicate(timeout=200)
        assert "Traceback" not in stderr, stderr
        assert process.returncode == status, stderr
        return subprocess.CompletedProcess(process.args, status, stdout, stderr)

    def run(self, *arguments, status=0):
        return self.arena("run", *arguments, status=status)

    def play(self, page=False, **options):
        """Run from this process, which saves the imports. The page's plots take longer than most runs."""
        import arena
        from arena.report.results import FILES

        with patch.dict(FILES):
            if not page:
                del FILES["report.html"]
            return arena.run(self.config, out=self.out, quiet=True, **options)

    def refusal(self, *arguments):
        return self.arena("check", *arguments, status=2).stderr

    def games(self):
        from arena.store.database import reading
        from arena.store.games import stored_games

        with reading(self.out) as db:
            return [stored.game for stored in stored_games(db)]

    def report(self):
        import arena

        return json.loads(arena.load(self.out).render("json"))

    def count(self, table="games"):
        with suppress(sqlite3.Error), closing(sqlite3.connect(f"file:{self.out}/run.sqlite?mode=ro", uri=True)) as db:
            return db.execute(f"SELECT count(*) FROM {table}").fetchone()[0]
        return 0

    def dialogues(self):
        """Return what each mock engine process heard, by process id."""
        heard = {}
        for trace in sorted(self.folder.glob("trace" if os.name == "posix" else "trace-*")):
            for line in trace.read_text(encoding="utf-8").splitlines():
                pid, _, text = line.partition(" ")
                heard.setdefault(int(pid), []).append(text)
        return heard

    def heard(self, prefix=""):
        return [line for lines in self.dialogues().values() for line in lines if line.startswith(prefix)]

    def engines_alive(self):
        children = [int(line.split()[1]) for line in self.heard("child ")]
        return [pid for pid in [*self.dialogues(), *children] if alive(pid)]

    def close(self):
        for process in self.started:
            process.kill()
            process.communicate()
