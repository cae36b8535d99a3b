"""Notes which of a text's words and codes are so common that they are no secret. Samples and exports go by that."""

from collections import Counter
from dataclasses import replace

import numpy as np

from word_rnn.data.corpus import TokenStream
from word_rnn.model import TIMES_SEEN, Model
from word_rnn.tokens.codes import COMMON_CODE, codes_in
from word_rnn.training.sampling_defaults import TOKENS_LOOKED_AT


def with_secrets_marked(model: Model, train: TokenStream, start: Model | None, keeps_secrets: bool) -> Model:
    """`start` is the model that the run began from. What was private there stays so, unless this text has it often."""
    times_seen = train.counts.copy()
    if start:
        known = slice(train.known_words)
        # Not the sum: a text that has grown, and is learnt again, would count each of its secrets twice.
        times_seen[known] = np.maximum(times_seen[known], start.facts[TIMES_SEEN][known])
    common_codes = _common_codes(model, train) if keeps_secrets else []
    facts = model.facts | {TIMES_SEEN: times_seen}
    return replace(model, facts=facts, keeps_secrets=keeps_secrets, common_codes=common_codes)


def _common_codes(model: Model, train: TokenStream) -> list[str]:
    """Those that are no single word, and so have no count of their own."""
    words = model.vocabulary.words
    text = model.tokenizer.join(words[word] for word in train.first(TOKENS_LOOKED_AT).tolist())
    counts = Counter(code[0] for line in text.splitlines() for code in codes_in(line))
    return sorted(code for code, count in counts.items() if count >= COMMON_CODE and code not in model.vocabulary.ids)
