"""`word-rnn play`: a page for writing with a model. It needs the `play` extra."""
