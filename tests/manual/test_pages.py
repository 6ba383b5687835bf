"""The manual's links lead somewhere, its configs agree with the schema, and it leaves out no key or option."""

import re
import tomllib

import pytest
from typer.main import get_command

import arena
from arena.cli.main import app
from arena.config.schema import ConfigFile
from arena.schedule.peak.verdict import PeakVerdict, RungVerdict
from arena.schedule.sprt import SprtVerdict
from arena.schedule.tune.tuner import OptionVerdict, TuneVerdict
from tests.support.manual import PAGES, ROOT, blocks, commands

REFERENCE = (ROOT / "docs/reference.md").read_text(encoding="utf-8")


def section(heading):
    """Return the part of the reference under the heading that matches a pattern."""
    return re.search(rf"(?ms)^#+ [^\n]*{heading}.*?(?=^#+ [A-Za-z\[])", REFERENCE)[0]


def missing(names, text):
    return [name for name in names if not re.search(rf"[`\s]{re.escape(name)}[`\s(]", text)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        path = page.parent / (target or page.name)
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_architecture_names_real_files():
    named = re.findall(r"`([\w/]+\.py)`", (ROOT / "docs/architecture.md").read_text(encoding="utf-8"))
    assert [name for name in named if not any((ROOT / "arena").rglob(name))] == ["modes/NAME.py"]


@pytest.mark.parametrize(
    ("english", "japanese"),
    [("README.md", "README.ja.md"), *((f"docs/{n}.md", f"docs/ja/{n}.md") for n in ("quick-match", "best-snapshot"))],
)
def test_a_translation_has_the_same_examples(english, japanese):
    assert commands(japanese) == commands(english) != []
    assert blocks(japanese, "toml") == blocks(english, "toml")


def test_every_documented_config_is_accepted():
    configs = [tomllib.loads(block) for page in PAGES for block in blocks(page, "toml")]
    assert configs
    for config in configs:
        ConfigFile.model_validate(config)


def test_every_config_key_is_documented():
    tables = ConfigFile.model_json_schema()["$defs"].values()
    assert [key for table in tables for key in table["properties"] if f"`{key}`" not in REFERENCE] == []


def test_every_command_and_option_is_documented():
    def options(command):
        return [name for each in command.params for name in (*each.opts, *each.secondary_opts) if name[0] == "-"]

    named = dict(get_command(app).commands)
    lab = (ROOT / "docs/lab.md").read_text(encoding="utf-8")
    for name, command in named.pop("lab").commands.items():
        assert not missing([f"arena lab {name}", *options(command)], lab)
    for name, command in named.items():
        assert missing(options(command), section(rf"arena {name}\b")) in ([], ["--lang"]), name


def test_every_verdict_key_is_documented():
    verdicts = SprtVerdict, PeakVerdict, RungVerdict, TuneVerdict, OptionVerdict
    keys = {key for verdict in verdicts for key in verdict.__annotations__}
    assert [key for key in keys if f"`{key}`" not in section("Verdicts") + section(r"\[sprt\]")] == []


def test_every_python_name_is_documented():
    assert not missing(arena.__all__, section("Python"))


def test_the_repositorys_config_is_the_example():
    example = (ROOT / "arena/runner/example.toml").read_text(encoding="utf-8")
    assert (ROOT / "engines.toml").read_text(encoding="utf-8") == example.replace('"eval/', '"arena/lab/data/')
