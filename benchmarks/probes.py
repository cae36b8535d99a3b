"""Times parts of word_rnn from inside a process of their own."""

import json
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

import word_rnn
from word_rnn.data.corpus import TokenStream, choose_vocabulary
from word_rnn.data.preparing import read_corpus
from word_rnn.data.settings import TextSettings
from word_rnn.predictors.counts import ORDER, count_phrases
from word_rnn.training.facts import MAX_COUNTED_TOKENS

JOBS: dict[str, Callable[["word_rnn.LanguageModel", Path], object]] = {
    "to score lines": lambda model, path: model.score(path.read_text().splitlines()),
    "to evaluate a stream": lambda model, path: model.evaluate(path),
    "to sample": lambda model, _: [model.generate(n=200, seed=seed) for seed in range(3)],
    "to draw 50 samples at temperature 1": lambda model, _: model.samples(n=200, count=50, temperature=1),
}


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


def sample(save_dir: str) -> dict[str, float]:
    model = word_rnn.load(save_dir)
    return {"ratio": _seconds(lambda: model.samples(n=200, count=50)) / _seconds(lambda: model.samples(n=200))}


def mix(save_dir: str, path: str) -> dict[str, float]:
    """For each job, the mixture's time over the network's."""
    network = word_rnn.load(save_dir, mix="network")
    mixture = word_rnn.load(save_dir)
    return {
        name: _seconds(partial(job, mixture, Path(path))) / _seconds(partial(job, network, Path(path)))
        for name, job in JOBS.items()
    }


def count() -> dict[str, float]:
    ids = np.random.default_rng(0).integers(50_000, size=MAX_COUNTED_TOKENS, dtype=np.int32)
    return {"seconds": _seconds(lambda: count_phrases(ids, 50_000, ORDER))}


def score(save_dir: str, path: str, lengths_file: str) -> dict[str, float]:
    """The network alone, as the peer has no more. Tokenising is included, and the peer gets the lines' lengths."""
    model = word_rnn.load(save_dir, mix="network")
    lines = Path(path).read_text().splitlines()
    lengths: list[int] = []
    seconds = _seconds(lambda: lengths.extend(line.tokens for line in model.score(lines)))
    np.save(lengths_file, lengths)
    return {"tokens_per_second": sum(lengths) / seconds}


if __name__ == "__main__":
    probes: dict[str, Callable[..., dict[str, float]]] = {
        "prepare": prepare,
        "sample": sample,
        "mix": mix,
        "count": count,
        "score": score,
    }
    print(json.dumps(probes[sys.argv[1]](*sys.argv[2:])))
