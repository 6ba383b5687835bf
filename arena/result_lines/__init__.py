"""`arena stats`: the result lines that people quote, with intervals and comparisons added."""
