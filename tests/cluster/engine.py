"""A light USI engine that pushes pawns and resigns, alike wherever it runs. Use it with the book of `matches`.

Files in the home of its machine change it. `no-avx`: it dies of SIGILL late in games. `odd`: it scores otherwise.
`hold`: from its game of that number on it waits, and leaves a file `holding-PID`, until `hold` is gone.
"""

import _signal
import os
import sys
import time
from zlib import crc32


def at_home(name):
    return os.path.join(os.environ["HOME"], name)


def number_in(path, default):
    try:
        with open(path) as file:
            return int(file.read())
    except (FileNotFoundError, ValueError):
        return default


def search(position, elo, games):
    moves = position.partition(" moves ")[2].split()
    chance = crc32(f"{position} {elo}".encode())
    print(f"info depth 1 score cp {chance % 500 + os.path.exists(at_home('odd'))} nodes 1000")
    if "startpos" not in position:
        return "resign"
    if len(moves) >= 4 and os.path.exists(at_home("no-avx")):
        os.kill(os.getpid(), _signal.SIGILL)
    while moves and games >= number_in(at_home("hold"), games + 1):
        open(at_home(f"holding-{os.getpid()}"), "w").close()
        time.sleep(0.1)
    start, end = ("cd", "gf")[len(moves) % 2 == 0]
    pushes = [push for file in "123456789" if (push := f"{file}{start}{file}{end}") not in moves]
    return "resign" if not pushes or (len(moves) > 5 and chance % 3 == 0) else pushes[chance % len(pushes)]


def main(think_s):
    _signal.signal(_signal.SIGTERM, _signal.SIG_IGN)  # so that only a proper clean-up ends it
    elo = games = 0
    for line in sys.stdin:
        command, _, rest = line.strip().partition(" ")
        if command == "usi":
            print("id name pawns\noption name EvalDir type string default <internal>\nusiok")
        elif rest.startswith("name EvalDir value "):
            elo = number_in(os.path.join(rest.split(" ", 3)[3], "elo"), 0)
        elif command == "isready":
            print("readyok")
        elif command == "position":
            position = rest
        elif command == "gameover":
            games += position.startswith("startpos moves")
        elif command == "go":
            with open(os.environ.get("LAST_GO", os.devnull), "w") as note:
                note.write(line)
            time.sleep(think_s)
            print("bestmove", search(position, elo, games))
        elif command == "quit":
            return
        sys.stdout.flush()
    time.sleep(600)


main(float(sys.argv[1]))
