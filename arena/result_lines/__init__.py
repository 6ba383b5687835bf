"""`arena stats`: published result lines, with intervals and comparisons added."""
