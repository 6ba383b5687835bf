"""A light USI engine whose strength depends on its options: tunable_engine.py [JSON].

From an opening of pawn moves it steps its king to and fro, and it resigns the less often the nearer Margin is
to 170 and Ratio to 0.5. Idle changes its play but not its strength, and Unused changes nothing.
A snapshot's `elo` file adds to its strength.
"""

import json
import os
import random
import sys

HOW = json.loads(sys.argv[1]) if len(sys.argv) > 1 else {}
OPTIONS = {
    "Margin": ("spin", "60", " min 0 max 240"),
    "Idle": ("spin", "5", " min 0 max 10"),
    "Unused": ("spin", "5", " min 0 max 10"),
    "Ratio": ("string", "0.5", ""),
    "Ponder": ("check", "false", ""),
    "EvalDir": ("string", "<internal>", ""),
}
STEPS = ("5i5h", "5a5b", "5h5i", "5b5a")
sent = {name: default for name, (_, default, _) in OPTIONS.items()}
used, position, bonus = None, "", 0.0

for line in sys.stdin:
    command, _, rest = line.strip().partition(" ")
    if command == "usi":
        if "starts" in HOW:
            open(os.path.join(HOW["starts"], str(os.getpid())), "w").close()
        print("id name tunable")
        for name, (kind, default, limits) in OPTIONS.items():
            print(f"option name {name} type {kind} default {default}{limits}")
        print("usiok", flush=True)
    elif command == "setoption":
        name, _, sent[name] = rest.removeprefix("name ").partition(" value ")
    elif command == "isready":
        for name, value in HOW.get("pins", {}).items():
            sent[name] = value
            print(f"info string engine option override. name = {name} , value = {value}")
        if not (used and HOW.get("reads_options_once")):
            used = dict(sent)
        if used["EvalDir"] != "<internal>":
            with open(os.path.join(used["EvalDir"], "elo")) as file:
                bonus = float(file.read())
        print("readyok", flush=True)
    elif command == "position":
        position = rest
    elif command == "go":
        elo = bonus - 600 * ((int(used["Margin"]) - 170) / 120) ** 2 - 600 * (float(used["Ratio"]) - 0.5) ** 2
        played = position.split()[2:]
        resigns = random.Random(f"{position} {elo} {used['Idle']}").expovariate(0.25) < 10 ** (-elo / 400)
        steps = sum(move in STEPS for move in played)
        move = "resign" if resigns or not position.startswith("startpos") else STEPS[steps % 4]
        print(f"info depth 1 score cp {round(elo) + len(position) % 7} nodes {int(used['Idle']) + 1000}")
        print(f"bestmove {move}", flush=True)
    elif command == "quit":
        break
