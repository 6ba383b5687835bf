"""The loop that joins schedule, farm and store, and the checks before it."""
