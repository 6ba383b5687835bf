"""The clock and adjudication, and the play of one pair."""
