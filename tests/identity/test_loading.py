"""A net that did not load is never rated, and one that did is never refused."""

import pytest

import arena
from arena.usi.errors import SetupError
from arena.usi.loading import check_loading, check_side_output
from tests.identity.conftest import engine, linux


def snapshots(bench, *nets, name="{}/nn.bin"):
    bench.put({f"evalsave/{name.format(number)}": net for number, net in enumerate(nets)})
    return "evalsave/*"


@pytest.mark.parametrize(
    ("kind", "keys", "files", "cause"),
    [
        ("fairy", {"options": {"EvalFile": "net.nnue"}}, {"net.nnue": "1"}, "must begin with 'shogi'"),
        ("fairy", {"options": {"EvalFile": "shogi.nnue"}}, {"shogi.nnue": "short"}, "was not loaded successfully"),
        ("apery", {}, {"home/eval/20190617/KPP.bin": "1"}, "has no KKP.bin"),
        ("apery_rust", {}, {}, "No such file"),
        ("gikou", {}, {"home/progress.bin": "1", "home/probability.bin": "1"}, "Failed to Open params.bin"),
        ("yaneuraou", {}, {"home/eval/nn.bin": "short"}, "FileReadError"),
        ("yaneuraou", {"threads": 2}, {"home/eval/nn.bin": "1", "home/engine_options.txt": "Threads 8"}, "overrides"),
        ("plain complains", {"eval": "net"}, {"net/nn.bin": "short"}, "failed to read nn.bin"),
    ],
)
def test_a_failed_load_disables_the_player(bench, kind, keys, files, cause):
    bench.put(files)
    bench.write(engine(*kind.split(), **keys))
    assert cause in bench.check().disabled["new"]


@pytest.mark.parametrize(
    ("kind", "keys", "files"),
    [
        ("fairy", {}, {}),
        ("fairy", {"eval": "shogi.nnue"}, {"shogi.nnue": "1"}),
        ("apery", {}, {"home/eval/20190617/KPP.bin": "1", "home/eval/20190617/KKP.bin": "1"}),
        (
            "gikou",
            {"options": {"BookFile": "no_book"}},
            {f"home/{n}.bin": n for n in ("params", "progress", "probability")},
        ),
        ("yaneuraou", {"threads": 2}, {"home/eval/nn.bin": "1", "home/engine_options.txt": "Threads 2"}),
    ],
)
def test_a_working_engine_passes(bench, kind, keys, files):
    bench.put(files)
    bench.write(engine(kind, **keys))
    checked = bench.check()
    assert (checked.disabled, checked.warnings) == ({}, [])


@pytest.mark.parametrize(("kind", "option"), [("fukauraou8", "DNN_Model1"), ("fukauraou9", "DNN_Model")])
def test_fukauraou_gets_its_model_as_a_folder_and_a_name(bench, kind, option):
    bench.write(engine(kind, snapshots=snapshots(bench, "1", "2", name="{}.onnx")))
    sent = bench.check().ready["new/1.onnx"].sent
    assert (sent["EvalDir"], sent[option]) == (str(bench.folder / "evalsave"), "1.onnx")
    assert sent.get("UCT_Threads1", "1") == "1"


def test_a_hash_mismatch_is_only_a_warning(bench):
    bench.write(engine("yaneuraou", snapshots=snapshots(bench, "bullet 1", "bullet 2")))
    checked = bench.check()
    assert not checked.disabled and ["hash mismatch" in warning for warning in checked.warnings] == [True]


def test_a_low_move_cap_hides_no_difference(bench):
    bench.write(engine("yaneuraou", snapshots=snapshots(bench, "1", "2")), max_plies=6)
    checked = bench.check()
    assert (checked.disabled, checked.warnings) == ({}, [])


def test_an_options_file_that_sets_one_sibling_apart_is_pointed_out(bench):
    bench.put({"evalsave/1/eval_options.txt": "FV_SCALE 24"})
    bench.write(engine("yaneuraou", snapshots=snapshots(bench, "1", "2")))
    assert bench.check().warnings == ["An options file gives new/1 FV_SCALE=24, unlike new/0."]


@pytest.mark.parametrize("kind", ["dlshogi", "fukauraou9"])
def test_a_stale_tensorrt_cache_is_refused_until_it_is_deleted(bench, kind):
    bench.put({"nets/a.onnx.0.128.serialized": "old"})
    bench.write(engine(kind, eval="nets/a.onnx"))
    cache = bench.folder / "nets/a.onnx.0.128.serialized"
    while bench.put({"nets/a.onnx": "new"}) or (cache.parent / "a.onnx").stat().st_ctime <= cache.stat().st_ctime:
        pass  # file times are coarse
    assert "older than the model" in bench.check().disabled["new"]
    cache.unlink()
    assert not bench.check().disabled


def test_a_net_that_searches_like_its_earlier_version_is_refused(bench, either_way):
    bench.put({"nets/a.onnx": "old"})
    bench.write(engine("dlshogi", eval="nets/a.onnx"))
    bench.play()
    bench.put({"nets/a.onnx": "new", "nets/a.onnx.0.128.serialized": "old"})
    assert "exactly like its earlier version" in bench.check().disabled["new"]


@pytest.mark.parametrize("habits", [(), ("no-nodes",)])
def test_an_engine_that_ignores_its_snapshots_is_refused(bench, habits):
    bench.write(
        engines={"new": engine("plain", "ignores", *habits, snapshots=snapshots(bench, "1", "2"))}, time="b1000"
    )
    with pytest.raises(arena.InputError, match=r"new/0 and new/1 differ in content .* ignoring option EvalDir"):
        bench.check()


@pytest.mark.parametrize("keys", [{"snapshots": "net"}, {"options": {"EvalDir": "net"}}])
def test_a_lone_evaluation_is_proved_too(bench, either_way, keys):
    bench.put({"net/nn.bin": "1", "home/eval/nn.bin": "2"})
    bench.write(engines={"base": engine("yaneuraou"), "new": engine("plain", "ignores", **keys)})
    with pytest.raises(arena.InputError, match=r"the same when its evaluation is cut short.* option EvalDir"):
        bench.check()


def test_a_silent_fallback_disables_only_the_snapshots_that_fell_back(bench, either_way):
    bench.write(engines={"base": engine(), "new": engine(snapshots=snapshots(bench, "1", "short"))})
    assert list(bench.check().disabled) == ["new/1"]


def test_a_copy_of_the_evaluation_that_is_compiled_in_is_not_taken_for_a_fallback(bench, either_way):
    new = engine("plain", "complains", snapshots=snapshots(bench, "1", "# what is compiled in #"))
    bench.write(engines={"base": engine("plain", "complains"), "new": new})
    assert not bench.check().disabled


def test_two_builds_with_one_evaluation_may_search_alike(bench):
    bench.put({"net/nn.bin": "1"})
    bench.write(engines={name: engine("plain", name, eval="net") for name in ("base", "new")})
    checked = bench.check()
    assert (checked.disabled, checked.warnings) == ({}, [])


def test_a_slow_engine_searches_longer_before_close_nets_are_refused(bench):
    bench.write(engines={"new": engine("plain", "slow", "subtle", snapshots=snapshots(bench, "1", "2"))})
    assert not bench.check().disabled
    assert [task.thorough for task in bench.farm.probes if task.kind == "full"] == [False, False, True, True]


@linux
def test_nets_that_a_known_engine_is_seen_to_load_are_not_refused_for_being_alike(bench):
    bench.write(engines={"new": engine("yaneuraou", snapshots=snapshots(bench, "1#header", "1#another"))})
    checked = bench.check()
    assert not checked.disabled and "new/1 differs from new/0 in content" in checked.warnings[-1]


def test_an_engine_that_never_repeats_itself_gets_a_warning(bench):
    bench.write(engines={"new": engine("plain", "random", snapshots=snapshots(bench, "1", "2"))})
    assert bench.check().warnings == ["new never repeats a search, so its snapshots cannot be compared."]


def test_the_points_of_a_sweep_are_players_that_may_search_alike(bench):
    bench.put({"net/nn.bin": "1"})
    options = {"FV_SCALE": [16, 24], "MaxMovesToDraw": [500, 600]}
    bench.write(engines={"new": engine(eval="net", options=options)})
    assert bench.check().warnings == ["MaxMovesToDraw changed nothing in the sample searches of new."]
    assert bench.play() == 6
    assert {player.switchable for player in bench.farm.players.values()} == {("FV_SCALE",)}


@pytest.mark.parametrize(
    ("line", "before_readyok", "elsewhere"),
    [
        ("info string Error! : can't read file : /opt/engine/book/standard_book.db", False, False),
        ("info string loading eval file : /srv/file not found/nn.bin", False, False),
        ("info string engine option override. name = FV_SCALE , value = 24", False, False),
        ("info string engine option override. name = Threads , value = 1", False, False),
        ("info string engine option override. name = threads , value = 8", True, False),
        ("info string Warning : nn.bin hash mismatch.", False, False),
        ("info string Error! : read file error , file = /home/notebook/KK_synthesized.bin", True, True),
        ("model.onnx file not found", True, True),
        ("info string validation error: 0.123", False, False),
        ("bash: warning: setlocale: LC_ALL: cannot change locale (ja_JP): No such file or directory", True, False),
        ("cannot open /srv/file not found/a", True, True),
        ("CUDA error: no card, so the CPU is used", True, False),
        ("W Could not load dynamic library 'libcudart.so.11.0'", True, False),
    ],
)
def test_what_an_engine_says_while_loading(line, before_readyok, elsewhere):
    def fails(check):
        try:
            check([line], {"Threads": "1", "EvalDir": "/srv/file not found"})
        except SetupError:
            return True
        return False

    assert (fails(check_loading), fails(check_side_output)) == (before_readyok, elsewhere)
