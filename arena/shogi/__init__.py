"""The rules and notations of shogi, on top of cshogi's board."""
