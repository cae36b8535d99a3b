"""Text for the peers: split on white space, with a token for each line end and ids in frequency order."""

from collections import Counter
from pathlib import Path

import numpy as np


def read_ids(*paths: str) -> tuple[list[np.ndarray], int]:
    """The ids of each file, and the size of the first one's vocabulary."""
    texts = [Path(path).read_text("utf-8").replace("\n", " <eos> ").split() for path in paths]
    ids = {word: index for index, (word, _) in enumerate(Counter(texts[0]).most_common())}
    return [np.array([ids.get(word, ids.get("<unk>", 0)) for word in text]) for text in texts], len(ids)


def in_columns(ids: np.ndarray, rows: int) -> np.ndarray:
    """[time, rows]"""
    return np.ascontiguousarray(ids[: len(ids) // rows * rows].reshape(rows, -1).T)
