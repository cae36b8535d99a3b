"""Fast twins of the functions in `nn/plain.py`. `choosing.py` checks them, and says which ones run."""
