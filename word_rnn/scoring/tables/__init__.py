"""Scores for the rows of a table. Read `rows.py` first."""
