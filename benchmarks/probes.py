"""Times parts of word_rnn from inside a process of their own."""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

import word_rnn
from word_rnn.training.plan import make_plan


def _seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def prepare(path: str, tokenizer: str) -> dict[str, float]:
    """All that `train.py` does before it loads TensorFlow."""
    return {"seconds": _seconds(lambda: make_plan({"data_dir": path, "tokenizer": tokenizer}, workers=1))}


def sample(save_dir: str) -> dict[str, float]:
    model = word_rnn.load(save_dir)
    return {"ratio": _seconds(lambda: model.samples(count=50)) / _seconds(lambda: model.samples(count=1))}


def score(save_dir: str, path: str, lengths_file: str) -> dict[str, float]:
    """Tokenising included. The peer gets the lines' lengths."""
    model, lines, lengths = word_rnn.load(save_dir), Path(path).read_text().splitlines(), list[int]()
    seconds = _seconds(lambda: lengths.extend(line.tokens for line in model.score(lines)))
    np.save(lengths_file, lengths)
    return {"tokens_per_second": sum(lengths) / seconds}


if __name__ == "__main__":
    probes: dict[str, Callable[..., dict[str, float]]] = {"prepare": prepare, "sample": sample, "score": score}
    print(json.dumps(probes[sys.argv[1]](*sys.argv[2:])))
