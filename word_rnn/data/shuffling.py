"""Shuffles the items of a tokenised text, such as its posts, without holding them all in memory."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from word_rnn.data.tokenized import Runs, TokenizedText
from word_rnn.tokens.vocabulary import LINE_END

_PILE_IDS = 1 << 21


def whole_items(blocks: Iterable[np.ndarray], line_end: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Blocks of ids that end where an item does, each with the lengths of its items."""
    rest = np.zeros(0, np.int32)
    for block in blocks:
        ids = np.concatenate([rest, block])
        ends = np.flatnonzero(ids == line_end) + 1
        cut = ends[-1] if len(ends) else 0
        rest = ids[cut:]
        if cut:
            yield ids[:cut], np.diff(ends, prepend=0)


def shuffle_items(text: TokenizedText) -> TokenizedText:
    """Deals the items at random onto piles that fit in memory, then shuffles each. The order is the same each time."""
    # NumPy promises that this generator never changes, so runs can be resumed. With one for each part, a text has the
    # same items held out whichever others are learnt with it.
    randoms = [np.random.RandomState(0) for _ in text.parts]
    line_end = text.id_of(LINE_END)
    piles = [text.path.with_name(f"pile-{number}") for number in range(len(text) // _PILE_IDS + 1)]
    parts_on_piles = _deal(text, piles, randoms[0])
    runs = Runs()
    with text.path.open("wb") as file:
        for pile, parts in zip(piles, parts_on_piles, strict=True):
            for ids, lengths in whole_items([np.fromfile(pile, np.int32)], line_end):
                places = _evenly_spread(parts, randoms)
                file.write(ids[np.argsort(np.repeat(places, lengths), kind="stable")].tobytes())
                order = np.argsort(places)
                for part, length in zip(parts[order].tolist(), lengths[order].tolist(), strict=True):
                    runs.add(text.parts[part], length)
            pile.unlink()
    return replace(text, parts=runs.parts, runs=runs.as_array())


def _deal(text: TokenizedText, piles: list[Path], random: np.random.RandomState) -> list[np.ndarray]:
    """For each pile, the part of each of its items."""
    parts_on_piles: list[list[np.ndarray]] = [[] for _ in piles]
    dealt_ids = 0
    for ids, lengths in whole_items(text.blocks(0, len(text)), text.id_of(LINE_END)):
        parts = text.parts_at(dealt_ids + np.cumsum(lengths) - 1).astype(np.min_scalar_type(len(text.parts)))
        dealt_ids += len(ids)
        pile_of_item = random.randint(len(piles), size=len(lengths), dtype=np.int32)
        pile_of_id = np.repeat(pile_of_item, lengths)
        dealt = ids[np.argsort(pile_of_id, kind="stable")]
        pile_ends = np.cumsum(np.bincount(pile_of_id, minlength=len(piles)))
        for number, own_ids in enumerate(np.split(dealt, pile_ends[:-1])):
            parts_on_piles[number].append(parts[pile_of_item == number])
            with piles[number].open("ab") as file:
                file.write(own_ids.tobytes())
    return list(map(np.concatenate, parts_on_piles))


def _evenly_spread(parts: np.ndarray, randoms: list[np.random.RandomState]) -> np.ndarray:
    """A new place for each item. Any stretch of them has its share of each part, and so has the held-out text."""
    shares_before = np.empty(len(parts))
    for part in np.unique(parts):
        items = np.flatnonzero(parts == part)
        shares_before[items] = (randoms[part].permutation(len(items)) + 0.5) / len(items)
    return np.argsort(np.argsort(shares_before, kind="stable"))
