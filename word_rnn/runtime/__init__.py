"""A trained model at work, on NumPy alone."""
