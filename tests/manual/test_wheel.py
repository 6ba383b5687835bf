import os
import subprocess
import sys
import zipfile

from tests.support.manual import ROOT


def test_a_wheel_holds_all_that_the_example_needs(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    with zipfile.ZipFile(*tmp_path.glob("*.whl")) as wheel:
        wheel.extractall(tmp_path / "site")
        assert "arena/py.typed" in wheel.namelist()
    program = """if True:
        import arena
        print(arena.__file__)
        print(len(arena.run(arena.init(), games=2, time="d1", slots=1, players=["learned/1"]).games))
    """
    env = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    printed = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, env=env, encoding="utf-8")
    assert printed.splitlines() == [str(tmp_path / "site/arena/__init__.py"), "2"]
    assert (tmp_path / "results/engines/report.html").is_file()
