"""Writes `vocabulary.json`, which says what a graph's ids and shapes mean."""

import json
from collections.abc import Iterator

from word_rnn.model import Model
from word_rnn.tokens.tokenizers import label


def vocabulary_json(model: Model) -> str:
    vocabulary = model.vocabulary
    about = {
        "holds": "network",
        "tokenizer": model.tokenizer.name,
        "unknown_id": vocabulary.unknown_id if vocabulary.is_open else None,
        "line_end_id": vocabulary.line_end_id if vocabulary.is_open else None,
        "state_shape": model.architecture.state_shape(rows=None),
        "words": vocabulary.words,
        "labels": list(distinct_labels(vocabulary.words)),
        "label_names": model.architecture.labels,
    }
    return json.dumps(about)


def distinct_labels(words: list[str]) -> Iterator[str]:
    """Each word as the commands print it. If an earlier one prints alike, a backslash goes in front of any spelling."""
    taken = set()
    for word in words:
        key = label(word)
        while key and key in taken:
            key = "\\" + key
        taken.add(key)
        yield key
