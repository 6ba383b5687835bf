"""What users write (engines.toml, time tokens, openings), read into frozen values."""
