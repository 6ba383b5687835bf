"""The language of what users read. Machine-readable output is always made in English.

A sentence is marked with `_`, and its translation is looked up in a gettext catalogue in arena/locale.
"""

import locale
import os
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Self

from arena.errors import InputError, suggest

if TYPE_CHECKING:
    from babel.messages.catalog import Message as CatalogueEntry

ENGLISH = "en"
LANGUAGES = (ENGLISH, "ja")
CATALOGUES = Path(__file__).with_name("locale")

_chosen: str | None = None
_for_a_block: ContextVar[str | None] = ContextVar("language", default=None)


def set_language(language: str | None) -> None:
    """Choose the language for every thread. None follows the user's locale, which is the default."""
    global _chosen
    _chosen = _checked(language)


@contextmanager
def using(language: str | None) -> Iterator[None]:
    """Use a language within a block, on this thread alone. None changes nothing."""
    token = _for_a_block.set(_checked(language) or _for_a_block.get())
    try:
        yield
    finally:
        _for_a_block.reset(token)


def current() -> str:
    return _for_a_block.get() or _chosen or _of_the_locale()


def catalogue() -> Mapping[str, str]:
    """Return the current language's translations by their English text. English has none."""
    return _read_catalogue(current())


def _(text: str) -> str:
    """Return a text in the current language."""
    return catalogue().get(text, text)


def ngettext(singular: str, plural: str, count: int) -> str:
    """Return the form of a sentence that suits a count. Japanese has only one."""
    return catalogue().get(singular, singular if count == 1 else plural)


def pgettext(context: str, text: str) -> str:
    """Return a word that English uses in several senses, in the sense that the context names."""
    return catalogue().get(f"{context}\x04{text}", text)


def N_(text: str) -> str:
    """Mark a constant for the catalogue. It is translated where it is used, by `_`."""
    return text


class Message(str):
    """An English sentence that keeps its template and fields, so that it can be stored and translated later.

    >>> Message("{host} is lost.", host="desk")
    'desk is lost.'
    """

    template: str
    fields: dict[str, str | float]

    def __new__(cls, template: str, /, **fields: str | float) -> Self:
        message = super().__new__(cls, template.format(**fields))
        message.template, message.fields = template, fields
        return message

    def __getnewargs_ex__(self) -> tuple[tuple[str], dict[str, str | float]]:
        return (self.template,), self.fields


def translated(text: str) -> str:
    """Return a Message in the current language, and any other text as it is."""
    if not isinstance(text, Message):
        return text
    fields = {name: translated(value) if isinstance(value, str) else value for name, value in text.fields.items()}
    return _(text.template).format(**fields)


def _checked(language: str | None) -> str | None:
    if language is not None and language not in LANGUAGES:
        raise InputError(f"There is no language {language!r}. {suggest(language, LANGUAGES)}")
    return language


def _of_the_locale() -> str:
    """Read the variables that gettext reads. Windows seldom sets them, and has a display language instead."""
    settings = map(os.environ.get, ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"))
    preferences = next(filter(None, settings), None) or _windows_locale()
    languages = (re.split("[_.@-]", name)[0] for name in preferences.split(":"))
    return next((language for language in languages if language in LANGUAGES), ENGLISH)


def _windows_locale() -> str:
    name = ""
    if sys.platform == "win32":
        import ctypes

        name = locale.windows_locale.get(ctypes.windll.kernel32.GetUserDefaultUILanguage(), "")
    return name


@cache
def _read_catalogue(language: str) -> Mapping[str, str]:
    """Read the .po file itself, so that no compiled copy can fall behind it."""
    if language == ENGLISH:
        return {}
    from babel.messages.pofile import read_po

    with (CATALOGUES / f"{language}.po").open("rb") as file:
        entries = [entry for entry in read_po(file) if entry.id and first_form(entry.string) and not entry.fuzzy]
    return {key_of(entry): first_form(entry.string) for entry in entries}


def key_of(entry: "CatalogueEntry") -> str:
    """Return the key under which gettext looks an entry up."""
    return f"{entry.context}\x04" * bool(entry.context) + first_form(entry.id)


def first_form(text: str | Sequence[str] | None) -> str:
    """Return a catalogue entry's text, or the singular of one that has plural forms."""
    return text if isinstance(text, str) else text[0] if text else ""
