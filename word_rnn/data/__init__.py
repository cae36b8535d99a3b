"""From tokens to batches of ids. Read `preparing.py` first, and then `batches.py`."""
