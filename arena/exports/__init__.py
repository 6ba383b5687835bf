"""`arena export`: game records and training data."""
