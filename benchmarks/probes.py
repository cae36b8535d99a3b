"""Times parts of word_rnn from inside a process of their own."""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

import word_rnn
from word_rnn.data.corpus import TokenStream, choose_vocabulary
from word_rnn.data.preparing import read_corpus
from word_rnn.data.settings import TextSettings


def _seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def prepare(path: str, tokenizer: str) -> dict[str, float]:
    """From a file to the ids of a vocabulary."""

    def to_ids() -> None:
        train = read_corpus(TextSettings(path, tokenizer=tokenizer)).train
        TokenStream(train, choose_vocabulary(train, TextSettings.vocab_size, 1))

    return {"seconds": _seconds(to_ids)}


def score(save_dir: str, mix: str, path: str, lengths_file: str) -> dict[str, float]:
    """Tokenising is included, and the peer gets the lines' lengths."""
    model = word_rnn.load(save_dir, mix)
    lines = Path(path).read_text().splitlines()
    lengths: list[int] = []
    seconds = _seconds(lambda: lengths.extend(line.tokens for line in model.score(lines)))
    np.save(lengths_file, lengths)
    return {"tokens_per_second": sum(lengths) / seconds}


if __name__ == "__main__":
    probes: dict[str, Callable[..., dict[str, float]]] = {"prepare": prepare, "score": score}
    print(json.dumps(probes[sys.argv[1]](*sys.argv[2:])))
