"""Times word_rnn's scoring from inside a process of its own."""

import json
import sys
import time
from pathlib import Path

import numpy as np

import word_rnn


def score(save_dir: str, mix: str, path: str, lengths_file: str) -> dict[str, float]:
    """Tokenising is included, and the peer gets the lines' lengths."""
    model = word_rnn.load(save_dir, mix)
    lines = Path(path).read_text().splitlines()
    start = time.perf_counter()
    lengths = [line.tokens for line in model.score(lines)]
    seconds = time.perf_counter() - start
    np.save(lengths_file, lengths)
    return {"tokens_per_second": sum(lengths) / seconds}


if __name__ == "__main__":
    print(json.dumps(score(*sys.argv[1:])))
