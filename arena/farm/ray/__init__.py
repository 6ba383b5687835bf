"""Plays on a Ray cluster: `farm` talks to the `driver` process, whose `actor_pool` calls one `actor` for each slot."""
