"""Turns the sources into the base's training and validation text."""

import bz2
import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from word_rnn.tokens.tokenizers import TOKENIZERS
from word_rnn.tokens.vocabulary import UNKNOWN

# How often an epoch reads each source. The small ones are all that there is of modern speech and of verse.
REPEATS = {
    "novels-classic": 1,
    "novels-children": 1,
    "novels-victorian": 1,
    "press-conferences": 1,
    "speeches": 1,
    "fiction-1920-1960": 2,
    "everyday": 2,
    "verse": 2,
    "picture-books": 2,
}
VOCABULARY_SIZE = 32_000
PASSAGE_CHARACTERS = 15_000  # passages are shuffled, so that every batch has some of everything
PASSAGES_IN_A_BOOK = 60
HELD_OUT_ONE_IN = 400

Passage = list[str]  # its tokens

_TOKENIZER = TOKENIZERS["words"]


def slur_pattern() -> re.Pattern[str]:
    lines = Path(__file__).with_name("slurs.txt").read_text().splitlines()
    words = "|".join(line for line in lines if not line.startswith("#"))
    return re.compile(rf"\b({words})s?\b", re.IGNORECASE)


def write_text(sources: Path, folder: Path, repeats: Mapping[str, int] = REPEATS) -> None:
    """Writes train.txt and valid.txt, with <unk> in place of each word that the base will not know."""
    passages = {name: list(_passages(sources / f"{name}.txt.bz2")) for name in repeats}
    known = _choose_words(passages, repeats)
    train: list[str] = []
    valid: list[str] = []
    for name, of_source in passages.items():
        for number, passage in enumerate(of_source):
            text = _TOKENIZER.join(token if token in known or not token[0].isalnum() else UNKNOWN for token in passage)
            if number % HELD_OUT_ONE_IN == 1:
                valid.append(text)
            else:
                train += [text] * repeats[name]
    random.Random(0).shuffle(train)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "train.txt").write_text("".join(train), "utf-8")
    (folder / "valid.txt").write_text("".join(valid), "utf-8")


def _passages(source: Path) -> Iterator[Passage]:
    slurs = slur_pattern()
    with bz2.open(source, "rt", encoding="utf-8") as file:
        while lines := file.readlines(PASSAGE_CHARACTERS):
            yield _TOKENIZER.split("".join(line for line in lines if not slurs.search(line)))


def _choose_words(passages: Mapping[str, list[Passage]], repeats: Mapping[str, int]) -> set[str]:
    """Each book votes with the square root of its count, so a word of many books beats the hero of one."""
    votes: dict[str, float] = defaultdict(float)
    for name, of_source in passages.items():
        for first in range(0, len(of_source), PASSAGES_IN_A_BOOK):
            for word, count in _count(of_source[first : first + PASSAGES_IN_A_BOOK]).items():
                votes[word] += repeats[name] * count**0.5
    return set(sorted(votes, key=lambda word: -votes[word])[:VOCABULARY_SIZE])


def _count(passages: Iterable[Passage]) -> Counter[str]:
    return Counter(token for passage in passages for token in passage)
