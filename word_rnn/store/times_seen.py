"""Estimates how often a model's owner wrote each word, where that was never stored, or has been damaged."""

from dataclasses import replace

import numpy as np

from word_rnn.model import PUBLIC, TIMES_SEEN, WORD_COUNTS, Model
from word_rnn.store.record import Checkpoint, Record
from word_rnn.tokens.codes import holds_code

WORDS_OF_THE_FIRST_BASE = 32_103


def with_times_seen(checkpoint: Checkpoint) -> Checkpoint:
    model = checkpoint.model
    if TIMES_SEEN in model.facts:
        return checkpoint
    facts = model.facts | {TIMES_SEEN: _times_seen(model, checkpoint.record)}
    return replace(checkpoint, model=replace(model, facts=facts))


def _times_seen(model: Model, record: Record) -> np.ndarray:
    words = model.vocabulary.words
    is_the_base = record.settings.get("base") and not record.known_words
    if is_the_base:
        return np.full(len(words), PUBLIC, np.int64)

    times = np.zeros(len(words), np.int64)
    is_uncounted = np.arange(len(words)) < record.known_words
    if WORD_COUNTS in model.facts:
        times[:] = model.facts[WORD_COUNTS]
        is_uncounted |= times == 0
    elif not record.known_words and record.settings.get("initializer") == "scaled":
        times[:] = _counts_from_bias(model, record)
    elif not record.known_words:
        is_uncounted[:] = True
    if record.settings.get("base"):  # any later word is from a text of the owner's
        is_uncounted[WORDS_OF_THE_FIRST_BASE:] = False
    # Where no count is left, only a word's look can tell.
    is_from_the_base = "base" in record.given
    times[[word for word in np.flatnonzero(is_uncounted) if is_from_the_base or not holds_code(words[word])]] = PUBLIC
    return times


def _counts_from_bias(model: Model, record: Record) -> np.ndarray:
    """The output bias began as the logarithm of each count plus a half. Training may raise it, so this aims low."""
    tokens = record.progress["steps_per_epoch"] * record.settings["batch_size"] * record.settings["seq_length"]
    bias = model.weights["output_bias"]
    odds = np.exp(bias - bias.max())
    return np.floor(odds / odds.sum() * tokens / 2)
