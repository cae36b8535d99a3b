"""What followed the last few words in the training text: interpolated modified Kneser-Ney (Chen and Goodman 1998).

    p(word | context) = share(context word) + backoff(context) x p(word | context without its first word)

Every phrase of the text is a node. Nodes 0 to V - 1 are the single words; pairs follow, then triples, and so on.
A node's key is (its first words' node + 1) x V + its last word, so the keys are in order and can be searched.
A state is an array [rows, order - 1]: for each row, the nodes of its last word, its last two words, and so on.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from word_rnn.predictors.predictor import Rows
from word_rnn.tokens.vocabulary import NO_ID

FALLBACK_DISCOUNTS = (0.5, 1.0, 1.5)  # for a text too small or too regular to estimate them from
ORDER = 5
# Against the network's 1, until weights are fitted.
SMOOTHED_TRUST = 0.1
RAW_TRUST = 0.01


class Phrases(NamedTuple):
    """A value for each node. The last node stands for every phrase that the text lacks."""

    keys: np.ndarray
    counts: np.ndarray  # how often the text has the phrase
    shares: np.ndarray  # for single words: their whole probability
    backoffs: np.ndarray


def count_phrases(
    ids: np.ndarray, vocab_size: int, order: int, unknown_id: int = NO_ID, line_end_id: int = NO_ID
) -> Phrases:
    """The text is read as a ring, so that each phrase has a word before it and a word after it."""
    keys = [np.arange(vocab_size, dtype=np.int64)]
    counts = [np.bincount(ids, minlength=vocab_size).astype(np.int32)]
    # Below the longest phrases, what counts is not how often one occurs, but after how many different words.
    smoothed_counts = []
    ending_here = ids.astype(np.int64)  # for each place in the text, its phrase among those of this length
    first_node = 0
    for length in range(1, order):
        longer = (np.roll(ending_here, 1) + first_node + 1) * vocab_size + ids
        found, place, longer, count = np.unique(longer, return_index=True, return_inverse=True, return_counts=True)
        smoothed_counts.append(np.bincount(ending_here[place], minlength=len(keys[-1])).astype(np.int32))
        if length > 1:  # a line may be read with nothing before it, so what opens one counts each time, as in KenLM
            opening = ending_here[np.roll(ids, length - 1) == line_end_id]
            smoothed_counts[-1][opening] = counts[-1][opening]
        first_node += len(keys[-1])
        ending_here = longer
        keys.append(found)
        counts.append(count.astype(np.int32))
    smoothed_counts.append(counts[-1])
    if unknown_id != NO_ID:  # new words are about as common as words that occurred once (Good-Turing)
        smoothed_counts[0][unknown_id] += np.count_nonzero(counts[0] == 1)

    all_keys = np.concatenate([*keys, [np.iinfo(np.int64).max]])
    del keys  # they are the largest arrays here
    shares = np.zeros(len(all_keys), np.float32)
    backoffs = np.ones(len(all_keys), np.float32)
    shares[:vocab_size] = word_shares(smoothed_counts[0])
    first_node = vocab_size
    for level in smoothed_counts[1:]:
        nodes = slice(first_node, first_node + len(level))
        contexts = all_keys[nodes] // vocab_size - 1
        starts = np.flatnonzero(np.diff(contexts, prepend=-1))  # a context's phrases lie side by side
        totals = np.add.reduceat(level, starts)
        kept, taken = _discount(level)
        shares[nodes] = kept / np.repeat(totals, np.diff(starts, append=len(level)))
        backoffs[contexts[starts]] = np.add.reduceat(taken, starts) / totals
        first_node = nodes.stop
    return Phrases(all_keys, np.concatenate([*counts, np.zeros(1, np.int32)]), shares, backoffs)


def word_shares(counts: np.ndarray) -> np.ndarray:
    kept, taken = _discount(counts)
    return (kept + taken.sum() / len(counts)) / counts.sum()


def _discount(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """What each count keeps, and what is taken from it for words that were not seen there."""
    how_many = np.bincount(counts.clip(max=5), minlength=5)[1:5]  # phrases that were seen 1, 2, 3 and 4 times
    times = np.array([1, 2, 3])
    discounts = np.array(FALLBACK_DISCOUNTS)
    if how_many.all():
        ratio = how_many[0] / (how_many[0] + 2 * how_many[1])
        estimated = times - (times + 1) * ratio * how_many[1:] / how_many[:-1]
        if (estimated > 0).all():
            discounts = estimated
    taken = np.append(0, discounts)[counts.clip(max=3)]
    return counts - taken, taken


class Counts:
    def __init__(self, phrases: Phrases, vocab_size: int, line_end_id: int, order: int = ORDER) -> None:
        self.phrases = phrases
        self.vocab_size = vocab_size
        self.rarest = phrases.shares[:vocab_size].argmin()
        self._unseen = len(phrases.keys) - 1
        self._line_start = np.array([[line_end_id] + [NO_ID] * (order - 2)])

    def start(self) -> np.ndarray:
        return self.word_nodes(self._line_start)

    def advance(self, state: np.ndarray, rows: Rows, features: np.ndarray | None = None) -> np.ndarray:
        return self._after_each(state, rows)[rows.lasts]

    def guess_next(self, state: np.ndarray, features: np.ndarray | None = None) -> "CountGuesses":
        return CountGuesses(self, state)

    def guess_each(self, state: np.ndarray, rows: Rows, features: np.ndarray | None = None) -> "CountGuesses":
        return CountGuesses(self, rows.before_each(self._after_each(state, rows), state))

    def word_nodes(self, ids: np.ndarray) -> np.ndarray:
        """In 64 bits, which keys need, and which NumPy 1 does not give by default on Windows."""
        return np.where(ids == NO_ID, self._unseen, ids).astype(np.int64)

    def find(self, contexts: np.ndarray, words: np.ndarray) -> np.ndarray:
        """The nodes of these phrases with one more word."""
        keys = (contexts + 1) * self.vocab_size + words
        places = self.phrases.keys.searchsorted(keys)
        return np.where((self.phrases.keys[places] == keys) & (words != NO_ID), places, self._unseen)

    @cached_property
    def is_doubled(self) -> np.ndarray:
        """For each word, whether the training text has it twice in a row."""
        words = np.arange(self.vocab_size, dtype=np.int64)
        return self.find(words, words) != self._unseen

    def has_phrases(self, ids: np.ndarray, length: int = ORDER) -> np.ndarray:
        """For each stretch of this length in the ids, whether the training text has it."""
        nodes = self.word_nodes(ids)
        for place in range(1, length):
            nodes = self.find(nodes[:-1], ids[place:])
        return nodes != self._unseen

    def _after_each(self, state: np.ndarray, rows: Rows) -> np.ndarray:
        after = np.empty((len(rows.ids), state.shape[1]), np.int64)
        after[:, 0] = self.word_nodes(rows.ids)
        for shorter in range(state.shape[1] - 1):
            after[:, shorter + 1] = self.find(rows.before_each(after[:, shorter], state[:, shorter]), rows.ids)
        return after


class CountGuesses:
    """Kneser-Ney's guess; then, for each length of context, the raw frequency of what followed it."""

    def __init__(self, counts: Counts, contexts: np.ndarray) -> None:
        self._counts = counts
        self._contexts = contexts  # [places, order - 1]
        seen = counts.phrases.counts[contexts]
        self._seen = np.maximum(seen, 1)
        backoffs = counts.phrases.backoffs[contexts]
        # What reaches the single words, and then each context, after the longer ones have had their share.
        self._left = np.ones((len(contexts), contexts.shape[1] + 1), np.float32)
        self._left[:, :-1] = np.cumprod(backoffs[:, ::-1], 1)[:, ::-1]
        self.trust: np.ndarray = np.full(self._left.shape, SMOOTHED_TRUST, np.float32)
        self.trust[:, 1:] = RAW_TRUST * (seen > 0)
        self.clues = np.concatenate([np.log1p(seen) / 4, backoffs], 1)

    def of(self, words: np.ndarray) -> np.ndarray:
        phrases = self._counts.phrases
        nodes = self._counts.find(self._contexts, words[:, None])
        # As for the network, a word that has no id counts as the least likely one.
        singles = np.where(words == NO_ID, self._counts.rarest, words)
        smoothed = (self._left * phrases.shares[np.column_stack([singles, nodes])]).sum(1)
        return np.column_stack([smoothed, phrases.counts[nodes] / self._seen])

    def add_to(self, probabilities: np.ndarray, weights: np.ndarray) -> None:
        phrases = self._counts.phrases
        vocab_size = self._counts.vocab_size
        for_shares = weights[:, :1] * self._left
        for_counts = (weights[:, 1:] / self._seen).astype(np.float32)
        for row, share in zip(probabilities, for_shares[:, 0], strict=True):  # a row fits in the processor's cache
            row += share * phrases.shares[:vocab_size]
        # All the nodes that continue any context, in one list.
        first_keys = (self._contexts.ravel() + 1) * vocab_size
        starts, stops = phrases.keys.searchsorted([first_keys, first_keys + vocab_size])
        sizes = stops - starts
        list_starts = np.cumsum(sizes) - sizes  # where each context's nodes begin in the list
        nodes = np.arange(sizes.sum()) + (starts - list_starts).repeat(sizes)
        amounts = for_shares[:, 1:].ravel().repeat(sizes) * phrases.shares[nodes]
        amounts += for_counts.ravel().repeat(sizes) * phrases.counts[nodes]
        # A key is its context's offset plus the word; the result's place is its row's offset plus the word.
        offsets = (np.arange(len(probabilities))[:, None] - self._contexts - 1) * vocab_size
        np.add.at(probabilities.reshape(-1), phrases.keys[nodes] + offsets.ravel().repeat(sizes), amounts)
