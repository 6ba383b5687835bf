"""Deleted once its last users import from values.py."""

from arena.config.values import LAB as LAB
