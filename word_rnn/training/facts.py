"""What a model learns from its text by counting, before the network trains."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from word_rnn.data.corpus import TokenStream
from word_rnn.model import FOREIGN_WORDS, WORD_COUNTS, Arrays, Model
from word_rnn.predictors.counts import ORDER, count_phrases
from word_rnn.predictors.gate import UNFITTED
from word_rnn.predictors.mixture import MIXES, as_facts
from word_rnn.sampling.copying import FINGERPRINTS, Fingerprinter
from word_rnn.sampling.foreign_words import foreign_words
from word_rnn.training.sampling_defaults import learn_sampling_defaults

# This bounds the memory of counting and the size of the counts, at 80 bytes a token.
MAX_COUNTED_TOKENS = 4_000_000
COUNTED_STRETCH = 10_000
BLOCK = 1 << 20


def with_facts(model: Model, train: TokenStream, held_out: list[TokenStream | None], mix: str) -> Model:
    """With all that its helpers and its sampling need, and gates that are safe without any fitting.

    A run that is continued has its facts already, and keeps them.
    """
    facts = model.facts if WORD_COUNTS in model.facts else model.facts | _facts(train, held_out, mix)
    # Each smaller mix gets a gate of its own too, for --mix to choose later.
    gates = {name: UNFITTED.to_json() for name, helpers in MIXES.items() if helpers and set(helpers) <= set(MIXES[mix])}
    sampling = learn_sampling_defaults(train, model)
    return replace(model, facts=facts, mixture=gates, sampling=sampling, expects_strangers=True)


def _facts(train: TokenStream, held_out: list[TokenStream | None], mix: str) -> Arrays:
    is_inherited = np.arange(len(train.vocabulary)) < train.known_words
    facts = {
        WORD_COUNTS: train.counts,
        FINGERPRINTS: _fingerprints([train, *filter(None, held_out)]),
        FOREIGN_WORDS: foreign_words(train.vocabulary.words, train.counts, is_inherited),
    }
    if "counts" in MIXES[mix]:  # only these hold phrases of the text
        facts |= _phrase_counts(train)
    return facts


def _phrase_counts(train: TokenStream) -> Arrays:
    """Of a text that is too long, stretches from all across it are counted."""
    if len(train) <= MAX_COUNTED_TOKENS:
        ids = train.first(MAX_COUNTED_TOKENS)
    else:
        starts = np.linspace(0, len(train) - COUNTED_STRETCH, MAX_COUNTED_TOKENS // COUNTED_STRETCH).astype(np.int64)
        ids = np.concatenate([train[start + np.arange(COUNTED_STRETCH)] for start in starts])
    vocabulary = train.vocabulary
    return as_facts(count_phrases(ids, len(vocabulary), ORDER, vocabulary.unknown_id, vocabulary.line_end_id))


def _fingerprints(streams: list[TokenStream]) -> np.ndarray:
    fingerprinter = Fingerprinter(streams[0].vocabulary.words)
    found = [np.unique(fingerprinter(ids)) for stream in streams for ids in _sentences(stream, fingerprinter)]
    return np.unique(np.concatenate(found))


def _sentences(stream: TokenStream, fingerprinter: Fingerprinter) -> Iterator[np.ndarray]:
    """Blocks of ids that are cut where a sentence ends, if any does."""
    start = 0
    while start < len(stream):
        ids = stream[np.arange(start, min(start + BLOCK, len(stream)))]
        ids = ids[: len(ids) - fingerprinter.is_end(ids[::-1]).argmax()]
        yield ids
        start += len(ids)
