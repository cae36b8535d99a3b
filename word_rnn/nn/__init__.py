"""The network on TensorFlow; `step.py` is its heart. Call `import_tensorflow` before importing any of it."""
