"""Lines, tables, plots, pages and game records."""
