"""Looks across runs: what was played, and one rating list for all of it."""
