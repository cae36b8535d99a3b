"""The network and its helpers as one predictor: a weighted sum of their guesses.

A small network learns rare phrases slowly and forgets what it has just read. The counts mend the first, and the
recent text the second.
"""

import math
from collections.abc import Sequence
from copy import copy
from pathlib import Path

import numpy as np

from word_rnn.messages import WordRnnError
from word_rnn.model import WORD_COUNTS, Arrays, Model
from word_rnn.predictors.counts import CountGuesses, Counts, Phrases
from word_rnn.predictors.gate import SIDE_BY_SIDE, UNFITTED, Gate, Opinions, join_opinions
from word_rnn.predictors.lexicon import Lexicon
from word_rnn.predictors.network_predictor import NetworkPredictor
from word_rnn.predictors.predictor import PredictorState, Rows, Scores
from word_rnn.predictors.recent import Recent, Votes
from word_rnn.tokens.vocabulary import NO_ID
from word_rnn.use_settings import check

MIXES = {"all": ("counts", "recent"), "counts": ("counts",), "recent": ("recent",), "network": ()}
SMALLEST_PROBABILITY = 1e-30  # so that no logarithm is infinite, even in float32

# A helper's guesses at the next word, for each of some places in a text. Each guess sums to 1. They have:
#   trust   [places, guesses]: their weights before any fitting; 0 where there is no guess
#   clues   [places, clues]: hints to the gate of how good they are
#   of      gives [places, guesses]: the probability of one word at each place
#   add_to  adds the guesses, times weights [places, guesses], to probabilities [places, vocabulary]
Guesses = CountGuesses | Votes


class Mixture:
    """Its state is the network's, with one more array for each helper, under that helper's name. It may have none."""

    def __init__(self, model: Model, mix: str = "all", path: Path | None = None) -> None:
        self.model = model
        self.path = path  # where the model can be read again
        self.label = NO_ID  # of the texts that it starts
        self.asked_mix = mix
        self.mix = mix = available_mix(model, mix)
        self.network = NetworkPredictor(model)
        self.lexicon = Lexicon(model.vocabulary)
        self._gate = Gate.from_json(model.mixture[mix]) if MIXES[mix] else UNFITTED
        self.counts = stored_counts(model) if "counts" in MIXES[mix] else None
        self._helpers: dict[str, Counts | Recent] = {"counts": self.counts} if self.counts else {}
        if "recent" in MIXES[mix]:
            self._helpers["recent"] = Recent(model.architecture.feature_size, model.facts[WORD_COUNTS])

    def under(self, label: str | None) -> "Mixture":
        """The same predictor, whose texts start under this label. Each can go on with the states of the other."""
        check(label=label)
        labelled = copy(self)
        labelled.label = self.model.label_id(label)
        return labelled

    def start(self, layers: np.ndarray | None = None) -> PredictorState:
        """One row, at the start of a line. Before it the network's layers are blank, unless they are given."""
        return self.network.start(layers, self.label) | {name: helper.start() for name, helper in self._helpers.items()}

    def advance(self, state: PredictorState, rows: Rows) -> PredictorState:
        features, after = self.network.read(state, rows)
        return after | self.advance_helpers(state, rows, features)

    def probabilities(self, state: PredictorState) -> np.ndarray:
        """[rows, vocabulary]: of each next word."""
        features = state["features"]
        guesses = [helper.guess_next(state[name], features) for name, helper in self._helpers.items()]
        return self._probabilities(features, guesses)

    def logprobs(self, state: PredictorState) -> np.ndarray:
        return np.log(self.probabilities(state)) if self._helpers else self.network.logprobs(state)

    def score(self, state: PredictorState, rows: Rows, with_entropy: bool = False) -> tuple[Scores, PredictorState]:
        """How likely each of the ids was, and the state after them."""
        features, after = self.network.read(state, rows)
        if not self._helpers:
            logprobs, _, entropies = self.network.judge(features, rows.ids, with_entropy)
            return Scores(logprobs, entropies, features), after
        after |= self.advance_helpers(state, rows, features)
        entropies = np.zeros(len(features))
        if with_entropy:  # which needs every word's probability, not only the token's
            probabilities = self._probabilities(features, self._guess_each(state, rows, features))
            logprobs = np.log(probabilities)
            entropies -= np.einsum("pw,pw->p", probabilities, logprobs) / math.log(2)
            if NO_ID not in rows.ids:  # then the tokens' own are among them
                chosen = logprobs[np.arange(len(features)), rows.ids]
                return Scores(chosen.astype(np.float64), entropies, features), after
        logprobs, top_logprobs, _ = self.network.judge(features, rows.ids)
        opinions = [network_opinions(logprobs, top_logprobs), *self.helper_opinions(state, rows, features).values()]
        return Scores(self._gate.logprobs(join_opinions(opinions, SIDE_BY_SIDE)), entropies, features), after

    def helper_opinions(self, state: PredictorState, rows: Rows, features: np.ndarray) -> dict[str, Opinions]:
        """What each helper gave these tokens, before they are weighed."""
        guesses = zip(self._helpers, self._guess_each(state, rows, features), strict=True)
        return {name: Opinions(guess.of(rows.ids), guess.trust, guess.clues) for name, guess in guesses}

    def advance_helpers(self, state: PredictorState, rows: Rows, features: np.ndarray) -> PredictorState:
        return {name: helper.advance(state[name], rows, features) for name, helper in self._helpers.items()}

    def _guess_each(self, state: PredictorState, rows: Rows, features: np.ndarray) -> list[Guesses]:
        """For the place before each token, which the helpers have not seen."""
        return [helper.guess_each(state[name], rows, features) for name, helper in self._helpers.items()]

    def _probabilities(self, features: np.ndarray, guesses: Sequence[Guesses]) -> np.ndarray:
        """[places, vocabulary]"""
        probabilities, totals = self.network.unnormalized(features)
        trust, clues = _network_trust_and_clues(top_logprobs=-np.log(totals))  # the likeliest word had 1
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


def network_opinions(logprobs: np.ndarray, top_logprobs: np.ndarray) -> Opinions:
    probabilities = np.maximum(np.exp(logprobs, dtype=np.float64), SMALLEST_PROBABILITY)
    return Opinions(probabilities[:, None], *_network_trust_and_clues(top_logprobs))


def _network_trust_and_clues(top_logprobs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Its one clue is how likely it finds its likeliest word."""
    return np.ones((len(top_logprobs), 1)), top_logprobs[:, None] / 2


def available_mix(model: Model, mix: str) -> str:
    """`model.mixture` has a gate for each mix that the model can give. "all" means the fullest of those."""
    check(mix=mix)
    available = ["network", *model.mixture]
    if mix == "all":
        return max(available, key=lambda name: len(MIXES[name]))
    if mix not in available:
        raise WordRnnError(f"This model was stored without what --mix {mix} needs. Leave --mix out, or train anew.")
    return mix


def stored_counts(model: Model) -> Counts:
    phrases = Phrases(*(model.facts[f"phrases/{name}"] for name in Phrases._fields))
    return Counts(phrases, len(model.vocabulary), model.vocabulary.line_end_id)


def as_facts(phrases: Phrases) -> Arrays:
    return {f"phrases/{name}": values for name, values in phrases._asdict().items()}
