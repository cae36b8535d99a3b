"""From a prime to samples. Read `request.py`, then `writer.py`, `filters.py` and `draft.py`."""

from word_rnn.runtime.generation.request import Sample, one_text, quick_sample, samples, stream

__all__ = ["Sample", "one_text", "quick_sample", "samples", "stream"]
