"""The translations, as a gettext catalogue for each language."""
