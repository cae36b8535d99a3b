"""Measures sentences: how out of place GPT-2 finds their words, how varied they are, and how many are copied."""

import json
import random
import re
import sys
from collections.abc import Iterable, Iterator
from itertools import count, islice
from pathlib import Path
from statistics import fmean
from typing import Any

import markovify
import torch
import transformers

import word_rnn
from benchmarks.privacy import runs, words
from word_rnn.store.loading import load_checkpoint

SENTENCES_A_ROUND = 120
SHORTEST = 8  # words
LONGEST = 22
VARIETY_WORDS = 1500
SAMPLES_AT_ONCE = 20


class Judge:
    def __init__(self, book: str) -> None:
        self._tokenizer = transformers.AutoTokenizer.from_pretrained("openai-community/gpt2")
        self._gpt2 = transformers.AutoModelForCausalLM.from_pretrained("openai-community/gpt2").eval()
        self._book_runs = runs(book)
        ids = torch.tensor([token for line in book.splitlines() for token in self._tokenizer.encode(line)])
        counts = torch.bincount(ids, minlength=len(self._tokenizer)) + 0.5
        self._log_frequencies = (counts / counts.sum()).log()

    def measure(self, sentences: Iterable[str], rounds: int) -> dict[str, float]:
        fitting = comparable(sentences)
        batches = [list(islice(fitting, SENTENCES_A_ROUND)) for _ in range(rounds)]
        chosen = [sentence for batch in batches for sentence in batch]
        return {
            "jolt": fmean(map(self._jolt, chosen)),
            "variety": fmean(len(set(words(" ".join(batch))[:VARIETY_WORDS])) for batch in batches),
            "copied": fmean(not runs(sentence).isdisjoint(self._book_runs) for sentence in chosen),
            "words": fmean(len(sentence.split()) for sentence in chosen),
        }

    def _jolt(self, sentence: str) -> float:
        """The nats by which its tokens are less likely in their places than anywhere in the book."""
        ids = torch.tensor([self._tokenizer.bos_token_id, *self._tokenizer.encode(sentence)])
        with torch.inference_mode():
            logits = self._gpt2(ids[None, :-1]).logits[0]  # [tokens, vocabulary]
        in_place = -torch.nn.functional.cross_entropy(logits, ids[1:], reduction="none")
        anywhere = self._log_frequencies[ids[1:]]
        return (anywhere - in_place).clamp(min=0).sum().item()


def comparable(sentences: Iterable[str]) -> Iterator[str]:
    """Those of a middling length, without quotation marks, which would give their source away."""
    unquoted = (re.sub('["“”]', "", sentence) for sentence in sentences)
    return (sentence for sentence in unquoted if SHORTEST <= len(sentence.split()) <= LONGEST)


def sentences_of(texts: Iterable[str]) -> Iterator[str]:
    """From anywhere in a paragraph, as markovify splits them."""
    for text in texts:
        for paragraph in text.splitlines():
            yield from markovify.split_into_sentences(re.sub("[“”]", '"', paragraph))


def samples(save_dir: str, **options: Any) -> Iterator[str]:
    model = word_rnn.load(save_dir)
    for seed in count():
        yield from (sample.text for sample in model.samples(count=SAMPLES_AT_ONCE, seed=seed, **options))


def sources(book: str, from_scratch: str, from_the_base: str) -> dict[str, Iterable[str]]:
    random.seed(0)
    own = list(sentences_of([book]))
    random.shuffle(own)
    chain = markovify.Text(book)
    return {
        "the book": own,
        "markovify": (chain.make_sentence() or "" for _ in count()),
        "from the base": sentences_of(samples(from_the_base)),
        "from the base, --temperature 1": sentences_of(samples(from_the_base, temperature=1)),
        "from scratch": sentences_of(samples(from_scratch)),
        "from scratch, --temperature 1": sentences_of(samples(from_scratch, temperature=1)),
    }


def read_book(path: str, save_dir: str) -> str:
    """As that model reads it: without its licence, and with a paragraph a line."""
    reader = load_checkpoint(Path(save_dir))[0].model.reader
    return reader.join(reader.file_tokens(path))


def main(path: str, from_scratch: str, from_the_base: str, rounds: str) -> None:
    book = read_book(path, from_scratch)
    judge = Judge(book)
    contestants = sources(book, from_scratch, from_the_base)
    print(json.dumps({"sources": {name: judge.measure(them, int(rounds)) for name, them in contestants.items()}}))


if __name__ == "__main__":
    main(*sys.argv[1:])
