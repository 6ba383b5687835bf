"""Plays the example gauntlet at depth 1, and writes its report here. Chromium, if installed, takes its picture."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import arena

HERE = Path(__file__).absolute().parent


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        results = arena.run(arena.init(scratch), out=Path(scratch, "example"), games=400, time="d1")
        for name, format in (("README.md", "markdown"), ("report.html", "html")):
            text = results.render(format).replace(scratch + os.sep, "")
            (HERE / name).write_text(text, encoding="utf-8", newline="\n")
        if chromium := shutil.which("chromium"):
            flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-sync"
            flags += " disable-component-update hide-scrollbars window-size=1100,900"
            flags += " no-sandbox" if hasattr(os, "geteuid") and os.geteuid() == 0 else ""
            files = [f"--user-data-dir={scratch}/chromium", f"--screenshot={HERE / 'report.png'}"]
            page = (HERE / "report.html").as_uri()
            subprocess.run([chromium, *(f"--{flag}" for flag in flags.split()), *files, page], check=True)


if __name__ == "__main__":
    main()
