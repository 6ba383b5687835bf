"""A farm of Ray actors: `farm` runs in the caller's process, `bridge` in Ray's driver, and `station` in each actor."""
