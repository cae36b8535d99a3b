"""The words that a model knows, and their ids."""

from collections.abc import Iterable, Sequence

import numpy as np

UNKNOWN = "<unk>"
LINE_END = "\n"
NO_ID = -1  # for unknown words, in the original's vocabularies, which have no unknown-word token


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

    def extended(self, words: Sequence[str], counts: np.ndarray, max_size: int, min_count: int) -> "Vocabulary":
        """This vocabulary, then the commonest of the other words until it has `max_size`."""
        grown = list(self.words)
        for index in np.argsort(-counts, kind="stable"):
            if len(grown) >= max_size or counts[index] < min_count:
                break
            if words[index] not in self.ids:
                grown.append(words[index])
        return Vocabulary(grown)
