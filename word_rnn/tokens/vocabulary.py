"""The words that a model knows, and their ids."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
import regex

UNKNOWN = "<unk>"
LINE_END = "\n"
NO_ID = -1  # for unknown words, in the original's vocabularies, which have no unknown-word token
_OUTER_SIGNS = regex.compile(r"^[\p{P}\s]+|[\p{P}\s]+$")


class Vocabulary:
    """An open vocabulary starts with UNKNOWN and LINE_END. A closed one, as the original's, has neither."""

    def __init__(self, words: Sequence[str]) -> None:
        self.words = list(words)
        self.ids = {word: index for index, word in enumerate(self.words)}
        self.is_open = self.words[:2] == [UNKNOWN, LINE_END]
        self.unknown_id = 0 if self.is_open else NO_ID
        self.line_end_id = 1 if self.is_open else NO_ID

    def __len__(self) -> int:
        return len(self.words)

    def encode(self, tokens: Iterable[str]) -> np.ndarray:
        return np.array([self.ids.get(token, self.unknown_id) for token in tokens], np.int32)

    def in_known_case(self, token: str) -> str:
        """The token itself, unless it is known only in another letter case."""
        if token in self.ids:
            return token
        others = (self.words[index] for index in self.spellings(token))
        return next((other for other in others if other.casefold() == token.casefold()), token)

    def spellings(self, token: str) -> list[int]:
        """The ids of this token in any letter case, and with any signs that a tokenizer has left on it."""
        return self._by_folded.get(_folded(token), [])

    @cached_property
    def _by_folded(self) -> dict[str, list[int]]:
        ids = defaultdict(list)
        for index, word in enumerate(self.words):
            ids[_folded(word)].append(index)
        return ids


def _folded(token: str) -> str:
    return _OUTER_SIGNS.sub("", token).casefold() or token.strip() or token
