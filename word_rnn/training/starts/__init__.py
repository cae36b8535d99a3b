"""The three ways to start a run: new, resumed, or from a model. `choosing.py` says which one a command means."""
