"""The network on TensorFlow. Read `model.py` first. Call `startup.import_tensorflow` before importing the rest."""
