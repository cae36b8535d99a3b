"""Shuffles the items of a tokenised text, such as its posts, without holding them all in memory."""

from collections.abc import Iterable, Iterator

import numpy as np

from word_rnn.data.tokenized import TokenizedText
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


def shuffle_items(text: TokenizedText) -> None:
    """Deals the items at random onto piles that fit in memory, then shuffles each. The order is the same each time."""
    random = np.random.RandomState(0)  # NumPy promises that this generator never changes, so runs can be resumed
    line_end = text.id_of(LINE_END)
    piles = [text.path.with_name(f"pile-{number}") for number in range(len(text) // _PILE_IDS + 1)]
    for ids, lengths in whole_items(text.blocks(0, len(text)), line_end):
        pile_of_id = np.repeat(random.randint(len(piles), size=len(lengths), dtype=np.int32), lengths)
        dealt = ids[np.argsort(pile_of_id, kind="stable")]
        pile_ends = np.cumsum(np.bincount(pile_of_id, minlength=len(piles)))
        for pile, part in zip(piles, np.split(dealt, pile_ends[:-1]), strict=True):
            with pile.open("ab") as file:
                file.write(part.tobytes())
    with text.path.open("wb") as file:
        for pile in piles:
            for ids, lengths in whole_items([np.fromfile(pile, np.int32)], line_end):
                place_of_id = np.repeat(random.permutation(len(lengths)), lengths)
                file.write(ids[np.argsort(place_of_id, kind="stable")].tobytes())
            pile.unlink()
