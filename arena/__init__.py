"""A match and rating harness for USI shogi engines."""

__version__ = "0.1.0"
