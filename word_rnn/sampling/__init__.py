"""From a prime to samples. Read `loop.py` first."""
