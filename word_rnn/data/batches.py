"""Cuts a token stream into the rows and windows that a recurrent network reads.

stream a b c d e f g h i j k l, 2 rows, windows of 3 steps:

row 0:  a b c | d e f        A row goes on where it stopped in the window before,
row 1:  g h i | j k l        so its state can be carried over.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from word_rnn.data.corpus import TokenStream
from word_rnn.tokens.vocabulary import NO_ID

# Words that were seen once stand in for those never seen, which are about as common (Good-Turing).
SINGLETON_HIDING = 0.5
# Sampling and scoring start from a zero state, so training must meet one now and then.
STATE_RESET_CHANCE = 0.01
# A row sometimes goes without its labels, so that the model can also be used with none.
LABEL_HIDING = 0.15
LEAD_IN_TOKENS = 50


class Batch(NamedTuple):
    inputs: np.ndarray  # [time, rows]
    targets: np.ndarray  # [time, rows]; in evaluation, NO_ID where nothing is scored
    keeps_state: np.ndarray  # [rows]; False where the carried state is reset first
    labels: np.ndarray | None = None  # [time, rows]: those of the targets, if the model has any


class Batches:
    """Any batch can be made from its place and the seed alone, so a resumed run reads the same ones.

    `classic` batches are exactly the original's: the same in every epoch, with nothing left to chance.
    """

    def __init__(self, stream: TokenStream, rows: int, steps: int, seed: int, classic: bool = False) -> None:
        self.per_epoch = len(stream) // (rows * steps)
        self._stream = stream
        self._steps = steps
        self._seed = seed
        self._classic = classic
        row_starts = np.arange(rows, dtype=np.int64) * self.per_epoch * steps
        self._first_window = np.arange(steps + 1)[:, None] + row_starts  # [time + 1, rows]
        self._used = self.per_epoch * rows * steps

    def read(self, epoch: int, position: int) -> Batch:
        places = self._first_window + position * self._steps
        keeps_state = np.full(places.shape[1], position > 0)
        if self._classic:
            ids = self._stream[places % self._used]
            return Batch(ids[:-1], ids[1:], keeps_state)
        # A new offset each epoch moves the window edges, and the tail that fills no batch.
        offset = np.random.default_rng([self._seed, epoch]).integers(len(self._stream))
        places = (places + offset) % len(self._stream)
        ids = self._stream[places]
        random = np.random.default_rng([self._seed, epoch, position + 1])
        # Hiding some of the rarest words teaches the model where unknown ones occur.
        hidden = self._stream.is_met_once[ids] & (random.random(ids.shape) < SINGLETON_HIDING)
        ids[hidden] = self._stream.vocabulary.unknown_id
        keeps_state &= random.random(len(keeps_state)) >= STATE_RESET_CHANCE
        labels = self._stream.labels_at(places[1:])
        if labels is not None:
            labels[:, random.random(len(keeps_state)) < LABEL_HIDING] = NO_ID
        return Batch(ids[:-1], ids[1:], keeps_state, labels)


def expected_counts(stream: TokenStream) -> np.ndarray:
    """How often each word is a target in an epoch, given that some are hidden."""
    counts = stream.counts.astype(np.float64)
    if stream.vocabulary.is_open:
        hidden = SINGLETON_HIDING * stream.is_met_once
        counts -= hidden
        counts[stream.vocabulary.unknown_id] += hidden.sum()
    return counts


def evaluation_batches(stream: TokenStream, part: range, rows: int, steps: int) -> Iterator[tuple[Batch, np.ndarray]]:
    """Scores each token of a part once. Each row first reads the text before it, so it starts with a warm state.

    With each batch come its targets' places in the part, [time, rows], which are -1 where nothing is scored.
    """
    row_length = math.ceil(len(part) / rows)
    row_starts = part.start + np.arange(rows, dtype=np.int64) * row_length
    start = -LEAD_IN_TOKENS // steps * steps
    for first in range(start, row_length, steps):
        in_row = first + np.arange(-1, steps)[:, None]
        places = in_row + row_starts
        inside = places.clip(0, len(stream) - 1)
        ids = np.where(places < 0, stream.vocabulary.line_end_id, stream[inside])
        scored = (in_row >= 0) & (in_row < row_length) & (places < part.stop)
        keeps_state = (first > start) & (first + row_starts > 0)
        targets = np.where(scored, ids, NO_ID)[1:].astype(np.int32)
        batch = Batch(ids[:-1].astype(np.int32), targets, keeps_state, stream.labels_at(inside[1:]))
        yield batch, np.where(scored, places - part.start, -1)[1:]
