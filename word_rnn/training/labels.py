"""The labels that a run learns, and their first weights."""

import numpy as np

from word_rnn.data.labels import folded
from word_rnn.data.preparing import Splits
from word_rnn.model import Arrays, Model
from word_rnn.network import LABEL_TABLES, Architecture


def labels_to_learn(splits: Splits, start: Model | None) -> tuple[tuple[str, ...], np.ndarray]:
    """Those of the model that the run starts from, and then the text's, commonest first. With them, `LABEL_LINES`."""
    labels = {folded(label): label for label in (start.architecture.labels if start else ())}
    counted = splits.train.count_lines() if splits.rules.label_by else {"": 1}
    for label in sorted(counted.keys() - {""}, key=lambda label: (-counted[label], label)):
        labels.setdefault(folded(label), label)
    lines = {folded(label): amount for label, amount in counted.items()}
    return tuple(labels.values()), np.array([lines.get(key, 0) for key in (*labels, "")], np.int64)


def with_new_labels(weights: Arrays, architecture: Architecture) -> Arrays:
    """A new label starts at zero, which changes nothing."""
    shapes = architecture.shapes()
    tables = {name: np.zeros(shapes[name], np.float32) for name in LABEL_TABLES if name in shapes}
    for name in tables.keys() & weights.keys():
        tables[name][: len(weights[name])] = weights[name]
    return weights | tables
