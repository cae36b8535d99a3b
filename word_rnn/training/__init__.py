"""Joins text, network, loop, reports and store into a run. Start reading at `train.py`."""
