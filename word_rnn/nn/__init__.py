"""The model in TensorFlow. Call `tensorflow_setup.import_tensorflow` before importing from here."""
