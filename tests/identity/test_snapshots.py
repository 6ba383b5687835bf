"""Which snapshots are taken, and how checkpoints are converted."""

import shutil
import sys

import pytest

import arena
from arena.config.load import load_config
from tests.identity.conftest import engine
from tests.support.farm import SimulatedFarm

CONVERTER = """import sys
text = open(sys.argv[1]).read()
open("conversions", "a").write(text)
if text == "!":
    sys.exit("KeyError: 'state_dict'")
open(sys.argv[2], "w").write(text * 2)
"""


def listed(bench, **keys):
    bench.write(engines={"new": engine(snapshots="s/*", **keys)})
    return [player.name.removeprefix("new/") for player in load_config(bench.project.config).players()]


@pytest.mark.parametrize(
    ("files", "taken"),
    [
        (["1.onnx", "2.onnx", "logs/events", "train.log"], ["1.onnx", "2.onnx"]),
        (["1.onnx", "logs/events", "tensorboard/a"], ["1.onnx"]),
        (["1.onnx", "2.onnx", "logs0/events"], ["1.onnx", "2.onnx"]),
        (["0/nn.bin", "log.txt", "args.json"], ["0"]),
        (["old/nn.bin", "new/nn.bin", "log.txt"], ["new", "old"]),
    ],
)
def test_logs_of_either_kind_hide_no_snapshots(bench, files, taken):
    bench.put({f"s/{file}": "1" for file in files})
    assert listed(bench) == taken


def test_every_takes_final_too(bench):
    bench.put({f"s/{name}/nn.bin": "1" for name in ("0", "1", "2", "final")})
    assert listed(bench, every=2) == ["0", "2", "final"]


@pytest.mark.posix
@pytest.mark.parametrize("ending", ["\n", "\r"])
def test_a_line_end_in_a_name_is_refused(bench, ending):
    bench.put({"s/0/nn.bin": "1", f"s/0{ending}x/nn.bin": "2"})
    with pytest.raises(arena.InputError, match="has a line end in its name"):
        listed(bench)


def test_deleting_snapshots_does_not_change_which_others_every_takes(bench):
    def played(every):
        bench.write(engine(snapshots="evalsave/*", every=every))
        return sorted(int(name[4:]) for name in bench.project.play(farm=SimulatedFarm()).pairings["player"])

    bench.project.snapshots({str(step): step for step in range(1, 7)})
    assert played(2) == [1, 3, 5]
    for step in "14":
        shutil.rmtree(bench.folder / "evalsave" / step)
    bench.project.snapshots({"7": 7, "8": 8})
    assert played(2) == [1, 3, 5, 7]
    assert played(1) == [1, 2, 3, 5, 6, 7, 8]


def converting(bench, kind="plain", made="nn.bin"):
    bench.put({"convert.py": CONVERTER})
    prepare = [sys.executable, "-S", "convert.py", "{snapshot}", f"{{out}}/{made}"]
    bench.write(engine(kind, snapshots="ckpt/*.ckpt", prepare=prepare))


def test_a_checkpoint_is_converted_once_for_each_content(bench):
    bench.put({"ckpt/1.ckpt": "a", "ckpt/2.ckpt": "a"})
    converting(bench)
    assert bench.play() == 4
    assert [(bench.folder / file).read_text() for file in bench.files("new/1.ckpt")] == ["aa"]
    bench.put({"ckpt/2.ckpt": "b"})
    assert bench.play() == 2
    assert (bench.folder / "conversions").read_text() == "ab"


def test_a_changed_converter_runs_again_and_an_equal_result_keeps_its_games(bench):
    bench.put({"ckpt/1.ckpt": "a"})
    converting(bench, "dlshogi", "model.onnx")
    bench.play()
    bench.put({"convert.py": f"{CONVERTER}# tidied"})
    assert bench.play() == 0
    assert (bench.folder / "conversions").read_text() == "aa"


def test_a_failed_conversion_disables_that_snapshot_and_shows_its_output(bench):
    bench.put({"ckpt/1.ckpt": "!", "ckpt/2.ckpt": "b"})
    converting(bench)
    checked = bench.check()
    assert checked.disabled == {"new/1.ckpt": "`prepare` exited with status 1: KeyError: 'state_dict'"}
    assert "new/2.ckpt" in checked.ready and len(list((bench.folder / ".prepared").iterdir())) == 1


def test_prepare_needs_both_placeholders(bench):
    with pytest.raises(arena.InputError, match=r"prepare: it needs \{snapshot\} and \{out\}"):
        listed(bench, prepare=[sys.executable, "{snapshot}"])
