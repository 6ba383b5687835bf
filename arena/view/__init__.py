"""`arena view`: the live page."""
