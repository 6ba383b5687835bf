"""Slots that play pairs: local processes, or Ray actors."""
