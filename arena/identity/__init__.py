"""Who a player is: the files that are part of it, and how it searches."""
