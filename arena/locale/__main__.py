"""`python -m arena.locale` merges the sentences of the source into each catalogue, and lists those to translate."""

import sys

from babel.messages.catalog import Catalog
from babel.messages.extract import DEFAULT_KEYWORDS, extract_from_dir
from babel.messages.pofile import read_po, write_po

from arena.language import CATALOGUES, first_form

_SOURCES = [("**.py", "python"), ("**.html", "jinja2.ext:babel_extract")]


def marked_sentences() -> Catalog:
    """Return every text that the source marks for translation."""
    found = Catalog()
    keywords = {**DEFAULT_KEYWORDS, "Message": None}
    for file, _, text, _, context in extract_from_dir(CATALOGUES.parent, _SOURCES, keywords=keywords):
        found.add(text, locations=[(file, 0)], context=context)
    return found


def main() -> int:
    marked, missing = marked_sentences(), 0
    for path in CATALOGUES.glob("*.po"):
        with path.open("rb") as file:
            catalogue = read_po(file)
        catalogue.update(marked, no_fuzzy_matching=True, update_creation_date=False)
        for entry in catalogue:
            entry.flags.discard("python-format")  # Babel takes "95% interval" for one
        with path.open("wb") as file:
            write_po(file, catalogue, width=0, ignore_obsolete=True, include_lineno=False)
        for entry in catalogue:
            if entry.id and (entry.fuzzy or not first_form(entry.string)):
                print(f"{path.name}: {first_form(entry.id)}")
                missing += 1
    print(f"{missing} to translate")
    return bool(missing)


if __name__ == "__main__":
    sys.exit(main())
