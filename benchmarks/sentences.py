"""Default samples of a novel against a Markov chain's sentences and the novel's own."""

import json
import random
import re
from collections.abc import Iterable, Iterator
from itertools import count, islice
from pathlib import Path
from statistics import fmean
from typing import Any

import lazy_loader
from more_itertools import chunked

import word_rnn
from benchmarks.fine_tuning import BASE
from benchmarks.harness import Bench, print_table
from benchmarks.privacy import runs, words
from word_rnn.store.loading import load_checkpoint

markovify = lazy_loader.load("markovify")  # the other sections run without it

SENTENCES_A_ROUND = 120
SHORTEST = 8  # words
LONGEST = 22
VARIETY_WORDS = 1500
SAMPLES_AT_ONCE = 20


def sentences(bench: Bench) -> None:
    """Default samples of Pride and Prejudice, judged by GPT-2, against markovify."""
    path = bench.data / "books/en_pride_and_prejudice.txt"
    from_scratch = bench.default_run(path)["save_dir"]
    from_the_base = bench.train(path, BASE)()["save_dir"]
    book = read_book(path, from_scratch)
    chosen = {
        name: list(islice(comparable(source), bench.rounds * SENTENCES_A_ROUND))
        for name, source in sources(book, from_scratch, from_the_base).items()
    }
    for_the_judge = bench.scratch / "sentences.json"
    for_the_judge.write_text(json.dumps({"book": book, "sources": chosen}))
    jolts = bench.module("peers.torch_jolt", for_the_judge)()["jolts"]
    varieties = {name: variety(own) for name, own in chosen.items()}
    book_runs = runs(book)
    rows = [
        [
            name,
            f"{jolts[name]:.1f} ({jolts[name] / jolts['markovify']:.2f}×)",
            f"{varieties[name]:.0f} ({varieties[name] / varieties['the book']:.2f}×)",
            f"{fmean(not runs(sentence).isdisjoint(book_runs) for sentence in own):.1%}",
            f"{fmean(len(sentence.split()) for sentence in own):.1f}",
        ]
        for name, own in chosen.items()
    ]
    print_table(["Source", "Jolt", "Variety", "Copied", "Words"], rows)


def variety(sentences: list[str]) -> float:
    rounds = chunked(sentences, SENTENCES_A_ROUND)
    return fmean(len(set(words(" ".join(each))[:VARIETY_WORDS])) for each in rounds)


def comparable(sentences: Iterable[str]) -> Iterator[str]:
    """Those of a middling length, without quotation marks, which would give their source away."""
    unquoted = (re.sub('["“”]', "", sentence) for sentence in sentences)
    return (sentence for sentence in unquoted if SHORTEST <= len(sentence.split()) <= LONGEST)


def sentences_of(texts: Iterable[str]) -> Iterator[str]:
    """From anywhere in a paragraph, as markovify splits them."""
    for text in texts:
        for paragraph in text.splitlines():
            yield from markovify.split_into_sentences(re.sub("[“”]", '"', paragraph))


def samples(save_dir: Path, **options: Any) -> Iterator[str]:
    model = word_rnn.load(save_dir)
    for seed in count():
        yield from (sample.text for sample in model.samples(count=SAMPLES_AT_ONCE, seed=seed, **options))


def sources(book: str, from_scratch: Path, from_the_base: Path) -> dict[str, Iterable[str]]:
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


def read_book(path: Path, save_dir: Path) -> str:
    """As that model reads it: without its licence, and with a paragraph a line."""
    reader = load_checkpoint(save_dir)[0].model.reader
    return reader.join(reader.file_tokens(path))
