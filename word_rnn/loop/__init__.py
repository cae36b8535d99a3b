"""The training loop. It knows neither TensorFlow nor language: it drives an `Updater` and calls extensions."""
