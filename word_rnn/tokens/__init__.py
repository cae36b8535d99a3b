"""From text to tokens and back, and the words that a model knows."""
