"""How likely a text is, and what comes next. Read `lines.py` first."""
