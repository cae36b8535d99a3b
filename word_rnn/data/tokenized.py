"""A text as a file of ids, which may be larger than memory."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from word_rnn.sources.notes import Notes
from word_rnn.tokens.vocabulary import NO_ID

BLOCK_IDS = 1 << 20


@dataclass(frozen=True)
class TokenizedText:
    """Ids here number the words in order of first appearance; no vocabulary has been chosen yet."""

    path: Path  # of int32 ids
    words: list[str]
    notes: list[Notes]  # for each file
    is_cleaned: bool
    fingerprint: str = ""  # once the file is finished; equal for equal tokens, however the text was saved

    def __len__(self) -> int:
        return self.path.stat().st_size // 4

    def id_of(self, word: str) -> int:
        return self.words.index(word) if word in self.words else NO_ID

    def mapped(self) -> np.ndarray:
        return np.asarray(np.memmap(self.path, np.int32, "r"))

    def blocks(self, start: int, stop: int) -> Iterator[np.ndarray]:
        """Read, not mapped: a pass over mapped ids would keep them all resident."""
        for first in range(start, stop, BLOCK_IDS):
            yield np.fromfile(self.path, np.int32, min(BLOCK_IDS, stop - first), offset=4 * first)
