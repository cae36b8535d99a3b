"""The best of a recogniser's hypotheses. Read `choosing.py` first."""
