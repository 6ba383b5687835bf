"""Results in, next pairs out, with no I/O."""
