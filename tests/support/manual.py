"""The manual's pages, and the code in them."""

import re
import textwrap
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])


def blocks(page, language):
    text = (ROOT / page).read_text(encoding="utf-8")
    return list(map(textwrap.dedent, re.findall(rf"^ *```{language}\n(.*?)^ *```", text, re.MULTILINE | re.DOTALL)))


def commands(page):
    """Return the lines of a page's shell blocks that call arena, without their comments."""
    return [line.strip() for block in blocks(page, "sh") for line in re.findall(r"(?m)^arena [^#\n]*", block)]
