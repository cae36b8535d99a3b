"""The network on TensorFlow. Read `model.py` first. Call `import_tensorflow` before importing the rest."""
