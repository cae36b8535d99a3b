"""Log probabilities of given tokens, for many sequences at once."""

import math
from dataclasses import dataclass

import numpy as np

from word_rnn.costs import perplexity
from word_rnn.runtime.generation import read_context
from word_rnn.runtime.network import Network
from word_rnn.store.checkpoint import Model
from word_rnn.text.tokenizers import surface
from word_rnn.text.vocabulary import LINE_END, NO_ID

# The unknown word stands for very many words. When ranking, each gets an equal share of its probability.
UNKNOWN_WORD_PENALTY = math.log(10_000_000)
_ROWS_AT_ONCE = 512
_TOKENS_AT_ONCE = 4096
_LOGITS_AT_ONCE = 4_000_000


@dataclass(frozen=True)
class WordScore:
    word: str
    logprob: float  # nats
    surprisal: float  # bits
    entropy: float  # bits, of the prediction made before this word
    unknown: bool


@dataclass(frozen=True)
class LineScore:
    text: str
    logprob: float
    tokens: int
    unknown: int
    perplexity: float
    words: list[WordScore] | None = None


def score_lines(model: Model, network: Network, lines: list[str], per_word: bool) -> list[LineScore]:
    vocabulary, distinct = model.vocabulary, list(dict.fromkeys(lines))
    tokens = [model.tokenizer.split(line.rstrip(" ") + LINE_END) for line in distinct]
    ids = [vocabulary.encode(line_tokens) for line_tokens in tokens]
    figures = score_sequences(network, ids, *read_context(model, network, []), per_word)
    scores = {}
    for line, line_tokens, line_ids, line_figures in zip(distinct, tokens, ids, figures, strict=True):
        unknown, total = line_ids == vocabulary.unknown_id, float(line_figures[:, 0].sum())
        words = None
        if per_word:
            words = [
                WordScore(surface(token), logprob, -logprob / math.log(2), entropy, is_unknown)
                for token, (logprob, entropy), is_unknown in zip(
                    line_tokens, line_figures.tolist(), unknown.tolist(), strict=True
                )
            ]
        cost = -total / max(1, len(line_ids))
        scores[line] = LineScore(line, total, len(line_ids), int(unknown.sum()), perplexity(cost), words)
    return [scores[line] for line in lines]


def score_sequences(
    network: Network, sequences: list[np.ndarray], features: np.ndarray, state: np.ndarray, with_entropy: bool = False
) -> list[np.ndarray]:
    """For each sequence [tokens, 2]: log probability and entropy. All continue the one context that is given."""
    results: dict[int, np.ndarray] = {}
    longest_first = sorted(range(len(sequences)), key=lambda index: -len(sequences[index]))
    for start in range(0, len(sequences), _ROWS_AT_ONCE):
        group = longest_first[start : start + _ROWS_AT_ONCE]
        figures = _score_group(network, [sequences[index] for index in group], features, state, with_entropy)
        results.update(zip(group, figures, strict=True))
    return [results[index] for index in range(len(sequences))]


def _score_group(
    network: Network, sequences: list[np.ndarray], features: np.ndarray, state: np.ndarray, with_entropy: bool
) -> list[np.ndarray]:
    """Rows come longest first and drop out as they end, so no work goes into padding."""
    lengths = np.array([len(sequence) for sequence in sequences])
    starts, ids = np.cumsum(lengths) - lengths, np.concatenate(sequences)
    figures = np.zeros((len(ids), 2))
    first = starts[lengths > 0]
    figures[first] = target_figures(network, features.repeat(len(first), 0), ids[first], with_entropy)
    state, step = state.repeat(len(sequences), 2), 1
    while step < lengths[0]:
        steps = np.arange(step, min(lengths[0], step + _TOKENS_AT_ONCE // (lengths > step).sum()))
        going_on = steps[:, None] < lengths  # [time, rows]
        places = (steps[:, None] + starts)[going_on]
        features, state = network.advance(ids[places - 1], state, going_on.sum(1).tolist())
        figures[places] = target_figures(network, features, ids[places], with_entropy)
        step += len(steps)
    return np.split(figures, starts[1:])


def target_figures(
    network: Network, features: np.ndarray, targets: np.ndarray, with_entropy: bool = False
) -> np.ndarray:
    """[tokens, 2]: each target's log probability and, if asked for, the entropy of its prediction in bits.

    A word that has no id at all is given the probability of the least likely word.
    """
    figures = np.zeros((len(targets), 2))
    block = max(16, _LOGITS_AT_ONCE // network.architecture.vocab_size)
    for start in range(0, len(targets), block):
        part = slice(start, start + block)
        logits = network.logits(features[part])
        logits -= logits.max(1, keepdims=True)
        chosen, without_id = logits[np.arange(len(logits)), targets[part]], targets[part] == NO_ID
        chosen[without_id] = logits[without_id].min(1)
        weights = np.exp(logits, out=None if with_entropy else logits)
        total = (weights @ np.ones(weights.shape[1], np.float32)).astype(np.float64)
        figures[part, 0] = chosen - np.log(total)
        if with_entropy:
            figures[part, 1] = (np.log(total) - np.einsum("ij,ij->i", weights, logits) / total) / math.log(2)
    return figures
