"""A fine-tuned model without the rare words of its earlier text, which take most of its time and are seldom said."""

from dataclasses import replace

import numpy as np

from word_rnn.model import WORD_TABLES, Model
from word_rnn.predictors.counts import Phrases
from word_rnn.predictors.mixture import WORD_COUNTS, as_facts, stored_phrases
from word_rnn.predictors.text_predictor import TextPredictor
from word_rnn.sampling.filters import FOREIGN_WORDS
from word_rnn.tokens.vocabulary import Vocabulary

COMMON_WORDS = 10_000  # a vocabulary starts with its commonest


def shortlist(model: TextPredictor, prime: str) -> np.ndarray:
    """The ids of the training text's words, the common ones, the prime's, and all marks."""
    is_kept = ~model.is_word | (model.stored.facts.get(WORD_COUNTS, 1) > 0)
    is_kept[:COMMON_WORDS] = True
    for token in model.context_tokens(prime):
        is_kept[model.vocabulary.spellings(token)] = True
    return np.flatnonzero(is_kept)


def with_only(model: Model, kept: np.ndarray) -> Model:
    """The same model, with only these ids. They are numbered anew."""
    size = len(model.vocabulary)
    facts = {WORD_COUNTS: model.facts[WORD_COUNTS][kept]}
    facts[FOREIGN_WORDS] = np.flatnonzero(np.isin(kept, model.facts.get(FOREIGN_WORDS, [])))
    if "counts" in model.mixture:
        phrases = stored_phrases(model)
        nodes = np.concatenate([kept, np.arange(size, len(phrases.keys))])
        new_nodes = np.zeros(len(phrases.keys), np.int64)
        new_nodes[nodes] = np.arange(len(nodes))
        contexts, words = np.divmod(phrases.keys[size:-1], size)
        phrases = Phrases(*(values[nodes] for values in phrases))
        phrases.keys[: len(kept)] = np.arange(len(kept))
        phrases.keys[len(kept) : -1] = (new_nodes[contexts - 1] + 1) * len(kept) + new_nodes[words]
        facts |= as_facts(phrases)
    sides = ("open", "close")
    pairs = [pair | {side: kept.searchsorted(pair[side]).tolist() for side in sides} for pair in model.sampling.pairs]
    return replace(
        model,
        architecture=replace(model.architecture, vocab_size=len(kept)),
        vocabulary=Vocabulary([model.vocabulary.words[word] for word in kept]),
        weights={name: values[kept] if name in WORD_TABLES else values for name, values in model.weights.items()},
        facts=facts,
        sampling=replace(model.sampling, pairs=pairs),
    )
