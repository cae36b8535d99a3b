"""The network and its helpers as one predictor: a weighted sum of their guesses.

A small network learns rare phrases slowly and forgets what it has just read. The counts mend the first, and the
recent text the second.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from word_rnn.architecture import Arrays
from word_rnn.errors import WordRnnError
from word_rnn.model import Model
from word_rnn.predictors.counts import Counts
from word_rnn.predictors.gate import SIDE_BY_SIDE, Gate, Opinions, join_opinions
from word_rnn.predictors.kneser_ney import Phrases
from word_rnn.predictors.network import NetworkPredictor, NetworkState
from word_rnn.predictors.predictor import Predictor, Rows, Scores, State
from word_rnn.predictors.recent import Recent

MIXES = {"all": ("counts", "recent"), "counts": ("counts",), "recent": ("recent",), "network": ()}
WORD_COUNTS = "word_counts"  # a model's table of how often its training text has each word
SMALLEST_PROBABILITY = 1e-30  # so that no logarithm is infinite, even in float32


class Guesses(Protocol):
    """A helper's guesses at the next word, for each of some places in a text. Each guess sums to 1."""

    trust: np.ndarray  # [places, guesses]: their weights before any fitting; 0 where there is no guess
    clues: np.ndarray  # [places, clues]: hints to the gate of how good they are

    def of(self, words: np.ndarray) -> np.ndarray:
        """[places, guesses]: the probability of one word at each place."""

    def add_to(self, probabilities: np.ndarray, weights: np.ndarray) -> None:
        """Adds the guesses, times weights [places, guesses], to probabilities [places, vocabulary]."""


class Helper(Protocol):
    """Like a `Predictor`, but it is also told the network's features before each word."""

    def start(self) -> State: ...

    def select(self, state: State, rows: np.ndarray) -> State: ...

    def join(self, states: Sequence[State]) -> State: ...

    def advance(self, state: State, rows: Rows, features: np.ndarray) -> State: ...

    def guess_next(self, state: State, features: np.ndarray) -> Guesses:
        """A place for each row."""

    def guess_each(self, state: State, rows: Rows, features: np.ndarray) -> Guesses:
        """A place before each token, which it has not seen."""


class MixtureState(NamedTuple):
    network: NetworkState
    helpers: list[State]


class Mixture:
    def __init__(self, network: NetworkPredictor, helpers: list[Helper], gate: Gate) -> None:
        self._network = network
        self._helpers = helpers
        self._gate = gate

    def start(self, layers: np.ndarray | None = None) -> MixtureState:
        return MixtureState(self._network.start(layers), [helper.start() for helper in self._helpers])

    def select(self, state: MixtureState, rows: np.ndarray) -> MixtureState:
        helpers = [helper.select(own, rows) for helper, own in self._each_helper(state)]
        return MixtureState(self._network.select(state.network, rows), helpers)

    def join(self, states: Sequence[MixtureState]) -> MixtureState:
        helpers = [helper.join([state.helpers[at] for state in states]) for at, helper in enumerate(self._helpers)]
        return MixtureState(self._network.join([state.network for state in states]), helpers)

    def advance(self, state: MixtureState, rows: Rows) -> MixtureState:
        return self._read(state, rows)[1]

    def logprobs(self, state: MixtureState) -> np.ndarray:
        features = state.network.features
        guesses = [helper.guess_next(own, features) for helper, own in self._each_helper(state)]
        probabilities = self._probabilities(features, guesses)
        return np.log(probabilities, out=probabilities)

    def score(self, state: MixtureState, rows: Rows, with_entropy: bool = False) -> tuple[Scores, MixtureState]:
        features, after = self._read(state, rows)
        guesses = [helper.guess_each(own, rows, features) for helper, own in self._each_helper(state)]
        if with_entropy:  # which needs every word's probability, not only the token's
            probabilities = self._probabilities(features, guesses)
            logprobs = np.log(probabilities)
            entropies = -np.einsum("pw,pw->p", probabilities, logprobs) / math.log(2)
            chosen = logprobs[np.arange(len(features)), rows.ids]
            return Scores(chosen.astype(np.float64), entropies.astype(np.float64), features), after
        opinions = [network_opinions(self._network, features, rows.ids)]
        opinions += [helper_opinions(guess, rows.ids) for guess in guesses]
        logprobs = self._gate.logprobs(join_opinions(opinions, SIDE_BY_SIDE))
        return Scores(logprobs, np.zeros(len(features)), features), after

    def _read(self, state: MixtureState, rows: Rows) -> tuple[np.ndarray, MixtureState]:
        features, network = self._network.read(state.network, rows)
        helpers = [helper.advance(own, rows, features) for helper, own in self._each_helper(state)]
        return features, MixtureState(network, helpers)

    def _probabilities(self, features: np.ndarray, guesses: list[Guesses]) -> np.ndarray:
        """[places, vocabulary]"""
        probabilities, totals = self._network.unnormalized(features)
        trust, clues = _network_trust_and_clues(-np.log(totals))
        trust = np.concatenate([trust, *(guess.trust for guess in guesses)], 1)
        clues = np.concatenate([clues, *(guess.clues for guess in guesses)], 1)
        weights = self._gate.weights(trust, clues).astype(np.float32)
        probabilities *= weights[:, :1] / totals[:, None]
        first = 1
        for guess in guesses:
            own = slice(first, first + guess.trust.shape[1])
            guess.add_to(probabilities, weights[:, own])
            first = own.stop
        return np.maximum(probabilities, SMALLEST_PROBABILITY, out=probabilities)

    def _each_helper(self, state: MixtureState) -> list[tuple[Helper, State]]:
        return list(zip(self._helpers, state.helpers, strict=True))


def network_opinions(network: NetworkPredictor, features: np.ndarray, ids: np.ndarray) -> Opinions:
    logprobs, top_logprobs, _ = network.judge(features, ids)
    probabilities = np.maximum(np.exp(logprobs), SMALLEST_PROBABILITY)
    return Opinions(probabilities[:, None], *_network_trust_and_clues(top_logprobs))


def helper_opinions(guesses: Guesses, ids: np.ndarray) -> Opinions:
    return Opinions(guesses.of(ids), guesses.trust, guesses.clues)


def _network_trust_and_clues(top_logprobs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Its one clue is how likely it finds its likeliest word."""
    return np.ones((len(top_logprobs), 1)), top_logprobs[:, None] / 2


def available_mix(model: Model, mix: str) -> str:
    """`model.mixture` has a gate for each mix that the model can give. "all" means the fullest of those."""
    if mix not in MIXES:
        raise WordRnnError(f"--mix must be one of {', '.join(MIXES)}, not {mix!r}.")
    available = ["network", *model.mixture]
    if mix == "all":
        return max(available, key=lambda name: len(MIXES[name]))
    if mix not in available:
        raise WordRnnError(f"This model was stored without what --mix {mix} needs. Leave --mix out, or train anew.")
    return mix


def make_predictor(model: Model, mix: str) -> Predictor:
    network = NetworkPredictor(model.architecture, model.weights, model.vocabulary.line_end_id)
    if not MIXES[mix]:
        return network
    return Mixture(network, [make_helper(model, name) for name in MIXES[mix]], Gate.from_json(model.mixture[mix]))


def make_helper(model: Model, name: str) -> Helper:
    if name == "counts":
        return stored_counts(model)
    return Recent(model.architecture.feature_size, model.tables[WORD_COUNTS])


def stored_counts(model: Model) -> Counts:
    phrases = Phrases(*(model.tables[f"phrases/{name}"] for name in Phrases._fields))
    return Counts(phrases, len(model.vocabulary), model.vocabulary.line_end_id)


def as_tables(phrases: Phrases) -> Arrays:
    return {f"phrases/{name}": values for name, values in phrases._asdict().items()}
