"""Opening books: their formats, their checks and their order."""
