"""A light engine whose searches depend on the files that it loads: engine.py KIND [HABIT[=VALUE] ...].

Each kind but `plain` loads as the source of that engine does.
"""

import os
import sys
import zlib

KIND, HABITS = sys.argv[1], dict(word.partition("=")[::2] for word in sys.argv[2:])
NAME, DEFAULTS = {
    "plain": ("plain", {"EvalDir": "<internal>", "RolloutNet": "", "Diary": "", "FV_SCALE": "16"}),
    "yaneuraou": ("YaneuraOu NNUE 9.70", {"EvalDir": "eval", "FV_SCALE": "16"}),
    "dlshogi": ("dlshogi", {"DNN_Model": "model.onnx"}),
    "fukauraou8": ("FukauraOu TRT 8.30", {"EvalDir": "eval", "DNN_Model1": "model.onnx", "UCT_Threads1": "2"}),
    "fukauraou9": ("FukauraOu TRT 9.70", {"EvalDir": "eval", "DNN_Model": "model.onnx"}),
    "gikou": ("Gikou 2 (v2.0.2)", {"BookFile": "book.bin"}),
    "apery": ("Apery", {"Eval_Dir": "eval/20190617"}),
    "apery_rust": ("Apery_2.1.0", {"Eval_Dir": "eval/20190617"}),
    "fairy": ("Fairy-Stockfish 14 LB", {"EvalFile": "<empty>"}),
}[KIND]
options = {"Threads": "4", "USI_Hash": "1024", "MaxMovesToDraw": "0", **DEFAULTS}
pinned = {}


def say(line):
    print(line, flush=True)


def read(*parts):
    try:
        with open(os.path.join(*parts), "rb") as file:
            return file.read()
    except OSError:
        return None


def write(path, data):
    with open(f"{path}.new", "wb") as file:
        file.write(data)
    os.replace(f"{path}.new", path)


def required(path, complaint):
    if (data := read(path)) is None or data == b"short":
        say(complaint)
        sys.exit(1)
    return data


def compiled(model):
    """TensorRT's cache is used whenever it exists."""
    if (weights := read(f"{model}.0.128.serialized")) is None:
        write(f"{model}.0.128.serialized", weights := required(model, f"{model} file not found"))
    return weights


def load():
    folder = options.get("EvalDir") or options.get("Eval_Dir")
    if KIND == "yaneuraou":
        for line in (
            ((read("engine_options.txt") or b"") + (read(folder, "eval_options.txt") or b"")).decode().splitlines()
        ):
            name, value = line.split()
            pinned[name] = value
            say(f"info string engine option override. name = {name} , value = {value}")
        net = required(os.path.join(folder, "nn.bin"), "Error! : failed to read nn.bin : FileReadError")
        if net.startswith(b"bullet"):
            say("info string Warning: NNUE hash mismatch: expected 1 got 2")
        return net.split(b"#")[0]
    if KIND == "dlshogi":
        read(f"{options['DNN_Model']}.ini")
        return compiled(options["DNN_Model"])
    if KIND.startswith("fukauraou"):
        model = os.path.join(folder, options.get("DNN_Model") or options["DNN_Model1"])
        required(model, f"Error! : {model} file not found")
        return compiled(model)
    if KIND == "gikou":
        for name in ("progress.bin", "probability.bin", "params.bin", options["BookFile"]):
            if read(name) is None:
                say(f"info string Failed to Open {name}.")
        return read("params.bin") or b""
    if KIND.startswith("apery"):
        tables = [read(folder, name) for name in ("KPP.bin", "KKP.bin")]
        if None in tables and KIND == "apery_rust":
            say("info No such file or directory (os error 2)")
            return None
        return b"".join(table or b"" for table in tables)
    if KIND == "fairy":
        return read(options["EvalFile"]) or b"" if os.path.basename(options["EvalFile"]).startswith("shogi") else b""
    return load_plain(folder)


def load_plain(folder):
    net = b"" if folder == "<internal>" or "ignores" in HABITS else read(folder, "nn.bin")
    if net is None or net.startswith(b"sh") or (net.count(b"#") == 1 and net.startswith(b"#")):  # cut short
        net = b""
        if "complains" in HABITS:
            print("Error! : failed to read nn.bin", file=sys.stderr, flush=True)
    if "opens" in HABITS:
        read(HABITS["opens"].replace("|", ""))  # the bar keeps the argument from naming it
    if "imports" in HABITS:
        sys.path.insert(0, os.getcwd())
        __import__(HABITS["imports"])
    if "caches" in HABITS and read(path := HABITS["caches"].replace("|", "")) is None:
        write(path, os.urandom(8))
    if "pretends" in HABITS:  # to stand for what no file shows, such as a server's weights
        net += os.environ["MOCK_WEIGHTS"].encode()
    return net.split(b"#")[0]


def search(net, position, words):
    if words[0] == "nodes" and "no-nodes" in HABITS:
        sys.exit(134)
    if KIND == "fairy" and net == b"short":
        say("info string ERROR: The option is set to true, but the network file was not loaded successfully.")
        sys.exit(1)
    if KIND == "fairy":
        say("info string NNUE evaluation enabled" if net else "info string classical evaluation enabled")
    given = options | pinned
    if "subtle" in HABITS and words != ["nodes", "10000"]:
        net = b""
    # As in a real engine, threads make a search differ each time, and the hash and the move cap change it.
    chance = os.urandom(8) if given["Threads"] != "1" or "random" in HABITS else os.getpid() * ("seeded" in HABITS)
    line = zlib.crc32(repr((net, position, given.get("FV_SCALE"), given["USI_Hash"], chance)).encode())
    first = zlib.crc32(repr((net, position)).encode()) % 500 if "random" not in HABITS else line % 500
    is_over = 0 < int(given["MaxMovesToDraw"]) < int(position.split()[-1])
    if "slow" in HABITS:
        __import__("time").sleep(0.011)
    say(f"info depth 1 score cp {0 if is_over else first} nodes 30")
    say(f"info depth 5 score cp {0 if is_over else line % 500} nodes {1000 if is_over else 1000 + line % 97}")
    say("bestmove resign")


def main():
    net = position = None
    for line in sys.stdin:
        command, *words = line.split()
        if command == "usi":
            if os.path.exists(os.environ.get("MOCK_OUTAGE", "")):
                sys.exit(1)
            say(f"id name {os.environ.get('MOCK_ID', NAME)}")
            for name, value in options.items():
                kind = f"spin default {value} min 0 max 100000" if value.isdigit() else f"string default {value}"
                say(f"option name {name} type {kind}")
            say("usiok")
        elif command == "setoption":
            options[words[1]] = line.strip().partition(" value ")[2]
        elif command == "isready":
            if (net := load() if net is None else net) is not None:
                say("readyok")
        elif command == "position":
            position = line if words[-1].isdigit() else f"{line} 1"
        elif command == "go":
            search(net, position, words)
        elif command == "quit":
            for path in filter(None, (options.get("Diary"), HABITS.get("--keep"))):
                with open(os.path.join(path, str(os.getpid())) if os.path.isdir(path) else path, "a") as file:
                    file.write("played\n")
            return


main()
