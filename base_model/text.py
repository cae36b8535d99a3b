"""Writes the base's training and validation text."""

import random
from collections.abc import Mapping
from pathlib import Path

from base_model.sources import TOKENIZER, Passage, read_passages
from base_model.vocabulary import choose_words
from word_rnn.tokens.tokenizers import is_word
from word_rnn.tokens.vocabulary import UNKNOWN

HELD_OUT_ONE_IN = 1000


def write_text(sources: Path, readings: Mapping[str, int], folder: Path) -> None:
    """train.txt is all that the run reads: each passage is in it once for each reading of its source."""
    passages = {source: list(read_passages(sources / f"{source}.txt.bz2")) for source in readings}
    known = choose_words(passages, readings)
    train: list[str] = []
    valid: list[str] = []
    for source, of_source in passages.items():
        for number, passage in enumerate(of_source):
            text = _with_unknown_words(passage, known)
            if number % HELD_OUT_ONE_IN == 1:
                valid.append(text)
            else:
                train += [text] * readings[source]
    random.Random(0).shuffle(train)  # so that every batch has some of everything
    folder.mkdir(parents=True, exist_ok=True)
    for name, texts in {"train.txt": train, "valid.txt": valid}.items():
        with (folder / name).open("w", encoding="utf-8") as file:
            file.writelines(texts)


def _with_unknown_words(passage: Passage, known: set[str]) -> str:
    return TOKENIZER.join(token if token in known or not is_word(token) else UNKNOWN for token in passage)
