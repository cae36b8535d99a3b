"""From files to clean text. Read `documents.py` first."""
