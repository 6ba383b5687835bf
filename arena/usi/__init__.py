"""One engine process: handshake, options and search."""
