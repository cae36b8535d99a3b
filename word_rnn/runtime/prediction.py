"""What comes next, and which words are alike."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from word_rnn.errors import WordRnnError
from word_rnn.runtime.generation import context_tokens, read_context
from word_rnn.runtime.network import Network, log_softmax
from word_rnn.runtime.scoring import UNKNOWN_WORD_PENALTY, score_sequences
from word_rnn.store.checkpoint import Model
from word_rnn.text.tokenizers import surface


@dataclass(frozen=True)
class Prediction:
    word: str
    probability: float
    unknown: bool = False


@dataclass(frozen=True)
class Neighbor:
    word: str
    similarity: float  # the cosine of the two embeddings


def likeliest_words(model: Model, network: Network, context: str, top: int) -> list[Prediction]:
    features, _ = read_context(model, network, context_tokens(model, context))
    probabilities = np.exp(log_softmax(network.logits(features))[0]).tolist()
    by_surface: dict[str, float] = defaultdict(float)  # a sign has a token for each spacing
    for index, (token, probability) in enumerate(zip(model.vocabulary.words, probabilities, strict=True)):
        if index != model.vocabulary.unknown_id:
            by_surface[surface(token)] += probability
    return [Prediction(*pair) for pair in sorted(by_surface.items(), key=lambda pair: -pair[1])[:top]]


def rank_candidates(model: Model, network: Network, context: str, candidates: Iterable[str]) -> list[Prediction]:
    """A candidate of several tokens gets the probability of them all, in turn."""
    ids = {candidate: model.vocabulary.encode(model.tokenizer.split(candidate)) for candidate in candidates}
    if not all(map(len, ids.values())):
        raise WordRnnError("A candidate is empty. Give each as a word or a phrase.")
    figures = score_sequences(
        network, list(ids.values()), *read_context(model, network, context_tokens(model, context))
    )
    ranked = []
    for (candidate, candidate_ids), candidate_figures in zip(ids.items(), figures, strict=True):
        unknown = int((candidate_ids == model.vocabulary.unknown_id).sum())
        logprob = candidate_figures[:, 0].sum() - UNKNOWN_WORD_PENALTY * unknown
        ranked.append(Prediction(candidate, math.exp(logprob), unknown > 0))
    return sorted(ranked, key=lambda prediction: -prediction.probability)


def nearest_words(model: Model, word: str, top: int) -> list[Neighbor]:
    index = model.vocabulary.ids.get(model.tokenizer.normalize(word))
    if index is None:
        raise WordRnnError(f"'{word}' is not in the model's vocabulary, which keeps upper and lower case apart.")
    vectors = model.weights["embedding"]
    lengths = np.linalg.norm(vectors, axis=1) + 1e-12
    cosines = vectors @ vectors[index] / (lengths * lengths[index])
    others = [other for other in np.argsort(-cosines)[: top + 2] if other not in (index, model.vocabulary.unknown_id)]
    return [Neighbor(surface(model.vocabulary.words[other]), float(cosines[other])) for other in others[:top]]
