"""A text as a file of ids, which may be larger than memory."""

from array import array
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from word_rnn.sources.notes import Notes
from word_rnn.tokens.vocabulary import NO_ID

BLOCK_IDS = 1 << 20


class Part(NamedTuple):
    """What some of a text's tokens have in common."""

    text: int = 0  # which of the user's texts they come from
    label: str = ""


class Runs:
    """Says which part each token belongs to. Neighbours of the same part form one run."""

    def __init__(self) -> None:
        self._numbers: dict[Part, int] = {}
        self._runs = array("q")  # each one's end, and its part's number

    @property
    def parts(self) -> list[Part]:
        return list(self._numbers)

    def add(self, part: Part, tokens: int) -> None:
        number = self._numbers.setdefault(part, len(self._numbers))
        if self._runs and self._runs[-1] == number:
            self._runs[-2] += tokens
        else:
            self._runs.extend([tokens + (self._runs[-2] if self._runs else 0), number])

    def as_array(self) -> np.ndarray:
        return np.array(self._runs, np.int64).reshape(-1, 2).T.copy()


@dataclass(frozen=True)
class TokenizedText:
    """Ids here number the words in order of first appearance; no vocabulary has been chosen yet."""

    path: Path  # of int32 ids
    words: list[str]
    notes: list[Notes]  # for each file
    is_cleaned: bool
    parts: list[Part]
    runs: np.ndarray = field(compare=False)  # [2, runs]: where each ends, and its place among the parts
    fingerprint: str = ""  # once the file is finished; equal for equal tokens, however the text was saved

    def __len__(self) -> int:
        return self.path.stat().st_size // 4

    def id_of(self, word: str) -> int:
        return self.words.index(word) if word in self.words else NO_ID

    def parts_at(self, positions: np.ndarray) -> np.ndarray:
        ends, parts = self.runs
        return parts[ends.searchsorted(positions, "right")]

    def runs_within(self, start: int, stop: int) -> Iterator[tuple[int, int, Part]]:
        ends, parts = self.runs
        for run in range(ends.searchsorted(start, "right"), ends.searchsorted(stop) + 1):
            end = min(stop, int(ends[run]))
            yield start, end, self.parts[parts[run]]
            start = end

    def mapped(self) -> np.ndarray:
        return np.asarray(np.memmap(self.path, np.int32, "r"))

    def blocks(self, start: int, stop: int) -> Iterator[np.ndarray]:
        """Read, not mapped: a pass over mapped ids would keep them all resident."""
        for first in range(start, stop, BLOCK_IDS):
            yield np.fromfile(self.path, np.int32, min(BLOCK_IDS, stop - first), offset=4 * first)
