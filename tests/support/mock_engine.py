"""A USI engine for tests: mock_engine.py [JSON]. It plays seeded random moves, and misbehaves as the JSON asks.

Its strength is the number in its snapshot (EvalDir/elo), or `elo`: the higher, the less often it resigns.
The options named in `elo_options` are added to that, and so are those in `elo_options_at_load`, as they were then.
In the positions of arena's check it answers at once and without faults, unless `in_checks` is set.
"""

import itertools
import json
import os
import random
import signal
import sys
import time
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"
HOW = json.loads(sys.argv[1]) if len(sys.argv) > 1 else {}
STARTED = f"{time.time_ns()}-{os.getpid()}"
CHECK_POSITIONS = ("sfen lr5nl/3g1kg2", "sfen ln1g3nl/1ks1g1r2", "sfen ln1gk1s1l/2s3g2", "sfen l3k2nl/3sg1g2")
OPTIONS = [
    "Threads type spin default 4 min 1 max 8",
    "USI_Hash type spin default 1024 min 1 max 33554432",
    "USI_Ponder type check default false",
    "EvalDir type string default <internal>",
    "Style type combo default Calm var Calm var Wild Attack",
    *HOW.get("advertises", []),
]


def say(*lines):
    ending = b"\r\n" if HOW.get("crlf") else b"\n"
    sys.stdout.buffer.write(b"".join((line if isinstance(line, bytes) else line.encode()) + ending for line in lines))
    sys.stdout.buffer.flush()


def trace(line):
    if path := os.environ.get("MOCK_TRACE"):
        # On Windows, two processes that append to one file overwrite each other.
        with open(path if os.name == "posix" else f"{path}-{STARTED}", "a", encoding="utf-8") as file:
            file.write(f"{os.getpid()} {line}\n")


def first_time(name):
    """Whether no process of this test has come here before."""
    try:
        Path(f"{os.environ['MOCK_TRACE']}.{name}").touch(exist_ok=False)
    except FileExistsError:
        return False
    return True


def misbehave(fault):
    if fault == "crash":
        print("out of cheese", file=sys.stderr, flush=True)
        os._exit(3)
    if fault == "killed":
        os.kill(os.getpid(), signal.SIGKILL)
    if fault == "hang":
        time.sleep(600)
    if fault == "late":
        time.sleep(HOW.get("late_s", 1.5))
    while fault == "endless-line":
        os.write(1, b"info string bestmove 7g7f " * 2000)
    while fault == "endless-info":
        say(*["info depth 1 score cp 1 nodes 1"] * 1000)
    if fault == "flood":
        say(*["info depth 1 score cp 1 nodes 1 pv 7g7f"] * 30000)
        sys.stderr.write("bestmove resign\n" * 60000)
    if fault == "shift-jis":
        say("info string 読み筋 bestmove resign".encode("shift_jis"))


def spin(until):
    while time.monotonic() < until:
        pass


class Engine:
    def __init__(self):
        self.options = {}
        self.elo = HOW.get("elo", 0)
        self.loaded = False
        self.held = None
        self.last_answer = None
        self.game_is_new = True
        self.leaked = []

    def sum_of(self, key):
        return sum(int(self.options.get(name, 0)) for name in HOW.get(key, []))

    def ready(self):
        if not HOW.get("late_copy"):
            self.last_answer = None
        if not self.loaded:
            self.loaded = True
            time.sleep(HOW.get("load_s", 0))
            say(*HOW.get("on_load", []))
            if "EvalDir" in self.options and not HOW.get("ignores_snapshot"):
                try:
                    self.elo = float(Path(self.options["EvalDir"], "elo").read_text())
                except (OSError, ValueError):
                    say("Error! : failed to read nn.bin : FileNotFound")
                    if not HOW.get("plays_on"):
                        sys.exit(1)
            self.elo += self.sum_of("elo_options_at_load")
            time.sleep(600 * HOW.get("never_ready", 0))
        time.sleep(HOW.get("reset_s", 0))
        if HOW.get("traces_readyok"):
            trace("readyok")
        say("readyok")

    def in_check_position(self):
        return self.position.startswith(CHECK_POSITIONS) and " moves " not in self.position

    def choose(self, elo):
        start, _, moves = self.position.partition(" moves ")
        plies = len(moves.split())
        if "scripts" in HOW:
            script = HOW["scripts"].get(start, [])
            return script[plies] if plies < len(script) else "resign"
        if self.in_check_position():  # nobody judges these moves, which saves the import
            legal = [f"P*{file}{rank}" for file in range(1, 10) for rank in "bcdefgh"]
        else:
            import cshogi

            board = cshogi.Board()
            board.set_position(self.position)
            legal = sorted(map(cshogi.move_to_usi, board.legal_moves))
        if HOW.get("first_move"):
            return legal[0] if plies < HOW["first_move"] else "resign"
        rng = random.Random(None if HOW.get("random") else f"{self.position} {elo}")
        resigns = rng.random() < HOW.get("resigns", 0.1) * 10 ** (-elo / 400)
        return "resign" if resigns or not legal else rng.choice(legal)

    def think(self, clock, began):
        think_ms = HOW.get("think_ms", 0)
        if HOW.get("uses_all"):
            side = "bw"[len(self.position.partition(" moves ")[2].split()) % 2]
            think_ms = sum(int(clock.get(key, 0)) for key in (f"{side}time", f"{side}inc", "byoyomi"))
        if HOW.get("spins") == "in a new thread":
            import threading

            thread = threading.Thread(target=spin, args=(began + think_ms / 1000,))
            thread.start()
            thread.join()
        elif HOW.get("spins"):
            spin(began + think_ms / 1000)
        worked = time.process_time() + HOW.get("work_ms", 0) / 1000
        while time.process_time() < worked:
            pass
        time.sleep(max(0, think_ms / 1000 - (time.monotonic() - began)))

    def go(self, words):
        plain = self.in_check_position() and not HOW.get("in_checks")
        due = not plain and len(self.position.partition(" moves ")[2].split()) >= HOW.get("from_ply", 0)
        for word in words:
            misbehave(HOW.get("on_go", {}).get(word))
        faults = HOW.get("faults", [])
        fault = None
        if faults and due and random.random() < HOW.get("rate", 1) and (not HOW.get("once") or first_time("fault")):
            fault = random.choice(faults)
        began = time.monotonic()
        if self.last_answer and (fault == "echo" or (HOW.get("late_copy") and self.game_is_new)):
            say(self.last_answer)
            time.sleep(HOW.get("late_copy", 0))
        self.game_is_new = False
        misbehave(fault)
        elo = self.elo + self.sum_of("elo_options")
        move = "1a1a" if fault == "illegal" else self.choose(elo)
        if not plain:
            self.think(dict(itertools.pairwise(words)), began)
        score = HOW.get("score", round(elo) + len(self.position) % 7)
        if "black_score" in HOW:
            score = HOW["black_score"] * (-1) ** len(self.position.partition(" moves ")[2].split())
        answer = [*HOW.get("info", [f"info depth 3 score cp {score} nodes 1200 pv {move}"]), f"bestmove {move}"]
        if HOW.get("ponders") and move != "resign":
            self.position += f" {move}" if " moves " in self.position else f" moves {move}"
            answer[-1] += f" ponder {self.choose(elo)}"
        if "ponder" in words:
            self.held = answer
            return
        say(*answer, *answer[-1:] * (fault == "twice"))
        self.last_answer = answer[-1]

    def run(self):
        cores = sorted(os.sched_getaffinity(0)) if sys.platform == "linux" else "?"
        trace(f"started {os.getcwd()} {os.environ.get('MOCK_NOTE')} {cores}")
        if cards := os.environ.get("CUDA_VISIBLE_DEVICES"):
            trace(f"cards {cards}")
        if HOW.get("child"):
            import subprocess

            trace(f"child {subprocess.Popen([sys.executable, '-S', '-c', 'import time; time.sleep(600)']).pid}")
        if HOW.get("deaf"):
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
        command = None
        for line in sys.stdin:
            trace(line.strip())
            previous, (command, *words) = command, line.split()
            if command == "usi":
                misbehave(HOW.get("at_handshake"))
                say("a banner", "", f"id name {HOW.get('id', 'mock')}", *(f"option name {o}" for o in OPTIONS), "usiok")
            elif command == "setoption":
                name, _, value = line.strip().removeprefix("setoption name ").partition(" value ")
                self.options[name] = value
            elif command == "isready":
                if previous == "usinewgame" and "scripts" not in HOW:
                    import cshogi  # noqa: F401 (a timed game begins, and its clock must not pay for this)
                self.ready()
            elif command == "usinewgame":
                self.game_is_new = True
                self.leaked.append(b"x" * (HOW.get("leak_mb", 0) << 20))
                time.sleep(HOW.get("new_game_s", 0))
            elif command == "position":
                self.position = " ".join(words)
            elif command == "go":
                self.go(words)
            elif command in ("stop", "ponderhit") and self.held:
                time.sleep(HOW.get("stop_s", 0) * (command == "stop"))
                say(*self.held)
                self.held = None
            elif command == "gameover" and HOW.get("stray_after_game"):
                time.sleep(0.05)
                say("bestmove resign")
            elif command == "quit" and not HOW.get("deaf"):
                return
        time.sleep(600 * HOW.get("deaf", 0))


Engine().run()
