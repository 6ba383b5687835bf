"""The manual's links lead somewhere, and its configs agree with the schema."""

import re
import tomllib

import pytest

from arena.config.schema import ConfigFile
from tests.support.manual import PAGES, ROOT, blocks


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        path = page.parent / (target or page.name)
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_every_documented_config_is_accepted():
    configs = [tomllib.loads(block) for page in PAGES for block in blocks(page, "toml")]
    assert configs
    for config in configs:
        ConfigFile.model_validate(config)


def test_every_config_key_is_documented():
    page = (ROOT / "docs/config.md").read_text(encoding="utf-8")
    tables = ConfigFile.model_json_schema()["$defs"].values()
    assert [key for table in tables for key in table["properties"] if f"`{key}`" not in page] == []


def test_the_repositorys_config_is_the_example():
    example = (ROOT / "arena/runner/example.toml").read_text(encoding="utf-8")
    assert (ROOT / "engines.toml").read_text(encoding="utf-8") == example.replace('"eval/', '"arena/lab/data/')
