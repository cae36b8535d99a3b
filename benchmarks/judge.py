"""Measures sentences: how odd GPT-2 finds them, how varied their words are, and how many are copied from the book."""

import json
import math
import random
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import count, islice
from pathlib import Path
from statistics import fmean
from typing import Any

import markovify
import torch
import transformers

import word_rnn
from word_rnn.predictors.text_predictor import TextPredictor
from word_rnn.store.loading import load_checkpoint

SENTENCES_A_ROUND = 120
SHORTEST = 10  # words
LONGEST = 30
VARIETY_WORDS = 1500
COPIED_RUN = 8
SAMPLES_AT_ONCE = 20


class Judge:
    def __init__(self, book: str) -> None:
        self._tokenizer = transformers.AutoTokenizer.from_pretrained("openai-community/gpt2")
        self._gpt2 = transformers.AutoModelForCausalLM.from_pretrained("openai-community/gpt2").eval()
        self._book_runs = runs(book)

    def measure(self, sentences: Iterable[str], rounds: int) -> dict[str, float]:
        unquoted = (re.sub('["“”]', "", sentence) for sentence in sentences)
        fitting = (sentence for sentence in unquoted if SHORTEST <= len(sentence.split()) <= LONGEST)
        batches = [list(islice(fitting, SENTENCES_A_ROUND)) for _ in range(rounds)]
        chosen = [sentence for batch in batches for sentence in batch]
        return {
            "oddness": self._perplexity(chosen),
            "variety": fmean(len(set(words(" ".join(batch))[:VARIETY_WORDS])) for batch in batches),
            "copied": fmean(not runs(sentence).isdisjoint(self._book_runs) for sentence in chosen),
        }

    def _perplexity(self, sentences: list[str]) -> float:
        by_length = defaultdict(list)
        for sentence in sentences:
            ids = [self._tokenizer.bos_token_id, *self._tokenizer.encode(sentence)]
            by_length[len(ids)].append(ids)
        cost = 0.0
        tokens = 0
        for batch in map(torch.tensor, by_length.values()):
            with torch.inference_mode():
                logits = self._gpt2(batch[:, :-1]).logits.flatten(0, 1)
            cost += torch.nn.functional.cross_entropy(logits, batch[:, 1:].flatten(), reduction="sum").item()
            tokens += len(logits)
        return math.exp(cost / tokens)


def words(text: str) -> list[str]:
    return re.findall(r"\w+(?:['’]\w+)*", text.lower())


def runs(text: str) -> set[tuple[str, ...]]:
    found = words(text)
    return {tuple(found[start : start + COPIED_RUN]) for start in range(len(found) - COPIED_RUN + 1)}


def sentences_of(texts: Iterable[str]) -> Iterator[str]:
    """From anywhere in a paragraph, as markovify splits them."""
    for text in texts:
        for paragraph in text.splitlines():
            yield from markovify.split_into_sentences(re.sub("[“”]", '"', paragraph))


def is_left_open(text: str) -> bool:
    return text.count('"') % 2 == 1 or any(text.count(first) != text.count(last) for first, last in ("“”", "()", "[]"))


def measure_ours(judge: Judge, model: word_rnn.LanguageModel, rounds: int, **options: Any) -> dict[str, float]:
    drawn: list[str] = []

    def samples() -> Iterator[str]:
        for seed in count():
            batch = [sample.text for sample in model.samples(count=SAMPLES_AT_ONCE, seed=seed, **options)]
            drawn.extend(batch)
            yield from batch

    figures = judge.measure(sentences_of(samples()), rounds)
    return figures | {"open": fmean(map(is_left_open, drawn))}


def main(save_dir: str, path: str, rounds: int) -> None:
    # All get the book as word_rnn reads it: without its licence, and with a paragraph a line.
    reader = TextPredictor(load_checkpoint(Path(save_dir))[0].model).reader
    book = reader.join(reader.file_tokens(path))
    judge = Judge(book)
    random.seed(0)
    own = list(sentences_of([book]))
    random.shuffle(own)
    chain = markovify.Text(book)
    model = word_rnn.load(save_dir)
    figures = {
        "the book": judge.measure(own, rounds),
        "markovify": judge.measure((chain.make_sentence() or "" for _ in count()), rounds),
        "word_rnn, no flags": measure_ours(judge, model, rounds),
        "word_rnn --temperature 1": measure_ours(judge, model, rounds, temperature=1),
    }
    print(json.dumps(figures))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]))
