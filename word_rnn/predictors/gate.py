"""How much each guess weighs in the mixture, and how that is learnt from held-out text.

    weights = trust x exp(bias + tanh(clues @ hidden + hidden_bias) @ output), divided by their sum

With no hidden units the weights are fixed; with no bias either, they are the helpers' own cautious trust.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

HIDDEN_UNITS = 16
MIN_TOKENS_TO_FIT = 100
MIN_TOKENS_FOR_A_GATE = 2000
STRETCHES = 10  # alternate ones fit a candidate and judge it
BATCH = 512
MAX_STEPS = 600
MIN_STEPS = 100
PASSES = 10  # over the text, between those bounds
LEARNING_RATE = 0.05
WEIGHT_PENALTY = 3.0  # nats for a squared weight, over all the text: the less text, the more it holds a gate back
BIAS_PENALTY = 0.2
SILENCED = -20.0  # the bias of every helper, where they only do harm

END_TO_END = 0  # the axis that joins opinions on more tokens
SIDE_BY_SIDE = 1  # the one that joins more guesses at the same tokens


class Opinions(NamedTuple):
    """What some guesses were at each token of a text."""

    probabilities: np.ndarray  # [tokens, guesses]: what each guess gave the token
    trust: np.ndarray  # [tokens, guesses]; 0 where a helper had no guess
    clues: np.ndarray  # [tokens, clues]

    def take(self, tokens: np.ndarray) -> "Opinions":
        return Opinions(*(part[tokens] for part in self))


def join_opinions(parts: Sequence[Opinions], axis: int) -> Opinions:
    return Opinions(*(np.concatenate(arrays, axis) for arrays in zip(*parts, strict=True)))


class Gate(NamedTuple):
    bias: np.ndarray  # [guesses]
    hidden: np.ndarray  # [clues, units]
    hidden_bias: np.ndarray  # [units]
    output: np.ndarray  # [units, guesses]

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Gate":
        return cls(*(np.array(stored[name], float) for name in cls._fields))

    def to_json(self) -> dict[str, Any]:
        return {name: values.round(5).tolist() for name, values in self._asdict().items()}

    def weights(self, trust: np.ndarray, clues: np.ndarray) -> np.ndarray:
        logits = self.bias + self.units(clues) @ self.output if self.output.size else self.bias
        weights = trust * np.exp(logits)
        return weights / weights.sum(1, keepdims=True)

    def units(self, clues: np.ndarray) -> np.ndarray:
        return np.tanh(clues @ self.hidden + self.hidden_bias)

    def logprobs(self, opinions: Opinions) -> np.ndarray:
        return np.log((self.weights(opinions.trust, opinions.clues) * opinions.probabilities).sum(1))


UNFITTED = Gate(np.zeros(1), np.zeros(0), np.zeros(0), np.zeros(0))


def mean_gate(gates: list[Gate], shares: list[float]) -> Gate:
    """For a blend. It has the hidden units of them all, each with its gate's share of the say."""
    bias = np.log(sum(share * np.exp(gate.bias - gate.bias[0]) for gate, share in zip(gates, shares, strict=True)))
    with_units = [(gate, share) for gate, share in zip(gates, shares, strict=True) if gate.output.size]
    if not with_units:
        return UNFITTED._replace(bias=bias)
    return Gate(
        bias,
        np.concatenate([gate.hidden for gate, _ in with_units], 1),
        np.concatenate([gate.hidden_bias for gate, _ in with_units]),
        np.concatenate([share * gate.output for gate, share in with_units]),
    )


def fit_gate(opinions: Opinions, places: np.ndarray, may_have_units: bool) -> Gate:
    """Fixed weights, or hidden units if those do better on text that they were not fitted on.

    `places` says where in the text each token stands, since some tokens are there in two readings.
    """
    tokens, guesses = opinions.trust.shape
    if tokens < MIN_TOKENS_TO_FIT:
        return UNFITTED
    start = _first_gate(guesses, opinions.clues.shape[1], units=0)
    network_alone = start._replace(bias=np.append(0, np.full(guesses - 1, SILENCED)))
    if tokens >= MIN_TOKENS_FOR_A_GATE and may_have_units:
        gated = _first_gate(guesses, opinions.clues.shape[1], HIDDEN_UNITS)
        start = max(start, gated, key=lambda gate: _held_out_logprob(gate, opinions, places))
    return max(_descend(start, opinions), network_alone, key=lambda gate: gate.logprobs(opinions).sum())


def _held_out_logprob(start: Gate, opinions: Opinions, places: np.ndarray) -> float:
    is_odd = places * STRETCHES // (places.max() + 1) % 2 == 1
    odd = opinions.take(is_odd)
    even = opinions.take(~is_odd)
    return float(_descend(start, odd).logprobs(even).sum() + _descend(start, even).logprobs(odd).sum())


def _first_gate(guesses: int, clues: int, units: int) -> Gate:
    hidden = np.random.default_rng(0).normal(0, 0.3, (clues, units))
    return Gate(np.zeros(guesses), hidden, np.zeros(units), np.zeros((units, guesses)))


def _descend(start: Gate, opinions: Opinions) -> Gate:
    """Lowers the cost of the text by RMSprop, at a rate that falls to zero."""
    tokens = len(opinions.trust)
    steps = min(MAX_STEPS, max(MIN_STEPS, PASSES * tokens // BATCH))
    random = np.random.default_rng(0)
    gate = Gate(*(values.astype(np.float32) for values in start))
    opinions = Opinions(*(part.astype(np.float32) for part in opinions))
    squares = [np.zeros_like(values) for values in gate]
    penalties = (BIAS_PENALTY, WEIGHT_PENALTY, BIAS_PENALTY, WEIGHT_PENALTY)
    for step in range(steps):
        batch = opinions.take(random.integers(tokens, size=BATCH)) if tokens > BATCH else opinions
        for values, gradient, square, penalty in zip(gate, _gradients(gate, batch), squares, penalties, strict=True):
            gradient += penalty / tokens * values
            square += (gradient**2 - square) / min(step + 1, 20)
            values -= LEARNING_RATE * (1 - step / steps) * gradient / (np.sqrt(square) + 1e-8)
    return Gate(*(values.astype(float) for values in gate))


def _gradients(gate: Gate, opinions: Opinions) -> Gate:
    """Of the mean cost. A guess should weigh more where it earned more of the token's probability than its weight."""
    weights = gate.weights(opinions.trust, opinions.clues)
    earned = weights * opinions.probabilities
    d_logits = (weights - earned / earned.sum(1, keepdims=True)) / len(weights)
    units = gate.units(opinions.clues)
    d_units = d_logits @ gate.output.T * (1 - units**2)
    return Gate(d_logits.sum(0), opinions.clues.T @ d_units, d_units.sum(0), units.T @ d_logits)
