"""The sources of probabilities, on NumPy alone."""
