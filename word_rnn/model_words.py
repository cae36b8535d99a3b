"""Changes which words a model has."""

from dataclasses import replace

import numpy as np

from word_rnn.model import FOREIGN_WORDS, TIMES_SEEN, WORD_COUNTS, Model
from word_rnn.network import WORD_TABLES
from word_rnn.tokens.vocabulary import Vocabulary


def with_words(model: Model, kept: np.ndarray) -> Model:
    """The model with only these ids, in this order, and numbered anew. Its phrases and fingerprints do not follow."""
    new_ids = dict(zip(kept.tolist(), range(len(kept)), strict=True))

    def renumbered(ids: list[int]) -> list[int]:
        return sorted(new_ids[word] for word in ids if word in new_ids)

    facts = {name: model.facts[name][kept] for name in (WORD_COUNTS, TIMES_SEEN) if name in model.facts}
    if FOREIGN_WORDS in model.facts:
        facts[FOREIGN_WORDS] = np.array(renumbered(model.facts[FOREIGN_WORDS].tolist()), np.int64)
    sampling = model.sampling
    if sampling:
        pairs = [pair | {side: renumbered(pair[side]) for side in ("open", "close")} for pair in sampling.pairs]
        sampling = replace(sampling, pairs=[pair for pair in pairs if pair["open"] and pair["close"]])
    return replace(
        model,
        architecture=replace(model.architecture, vocab_size=len(kept)),
        vocabulary=Vocabulary([model.vocabulary.words[word] for word in kept]),
        weights={name: values[kept] if name in WORD_TABLES else values for name, values in model.weights.items()},
        facts=facts,
        mixture={mix: gate for mix, gate in model.mixture.items() if mix == "recent"},
        sampling=sampling,
    )
