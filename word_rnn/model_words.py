"""Changes which words or labels a model has."""

from dataclasses import replace
from typing import Any

import numpy as np

from word_rnn.model import FOREIGN_WORDS, ID_LISTS, LABEL_LINES, TIMES_SEEN, WORD_COUNTS, Model
from word_rnn.network import LABEL_TABLES, WORD_TABLES
from word_rnn.sources.rules import ReadingRules
from word_rnn.tokens.lookalikes import respelled
from word_rnn.tokens.vocabulary import Vocabulary


def with_words(model: Model, kept: np.ndarray) -> Model:
    """The model with only these ids, in this order, and numbered anew. Its phrases and fingerprints do not follow."""
    new_ids = dict(zip(kept.tolist(), range(len(kept)), strict=True))

    def renumbered(ids: list[int]) -> list[int]:
        return sorted(new_ids[word] for word in ids if word in new_ids)

    facts = {name: model.facts[name][kept] for name in (WORD_COUNTS, TIMES_SEEN) if name in model.facts}
    if LABEL_LINES in model.facts:
        facts[LABEL_LINES] = model.facts[LABEL_LINES]
    if FOREIGN_WORDS in model.facts:
        facts[FOREIGN_WORDS] = np.array(renumbered(model.facts[FOREIGN_WORDS].tolist()), np.int64)
    sampling = model.sampling
    if sampling:
        pairs = [pair | {side: renumbered(pair[side]) for side in ("open", "close")} for pair in sampling.pairs]
        lists: dict[str, Any] = {name: renumbered(getattr(sampling, name)) for name in ID_LISTS}
        sampling = replace(sampling, pairs=[pair for pair in pairs if pair["open"] and pair["close"]], **lists)
    return replace(
        model,
        architecture=replace(model.architecture, vocab_size=len(kept)),
        vocabulary=Vocabulary([model.vocabulary.words[word] for word in kept]),
        weights={name: values[kept] if name in WORD_TABLES else values for name, values in model.weights.items()},
        facts=facts,
        mixture={mix: gate for mix, gate in model.mixture.items() if mix == "recent"},
        sampling=sampling,
    )


def with_labels(model: Model, kept: list[int]) -> Model:
    """The model with only these labels."""
    if len(kept) == len(model.architecture.labels):
        return model
    architecture = replace(model.architecture, labels=tuple(model.architecture.labels[label] for label in kept))
    weights = {name: model.weights[name] for name in architecture.shapes()}
    weights |= {name: weights[name][kept] for name in LABEL_TABLES if name in weights}
    lines = model.label_lines[kept]
    facts = model.facts | {LABEL_LINES: np.append(lines, model.label_lines.sum() - lines.sum())}
    return replace(model, architecture=architecture, weights=weights, facts=facts)


def with_spelling(model: Model, text_words: list[str], rules: ReadingRules) -> Model:
    """The model with a text's own case, quotes, apostrophes and dashes. `text_words` come commonest first."""
    ids = respelled(model.vocabulary, text_words, rules)
    return replace(with_words(model, np.array(list(ids.values()))), vocabulary=Vocabulary(list(ids)))
