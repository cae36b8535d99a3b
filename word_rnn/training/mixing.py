"""Gives a trained network its helpers: counts the training text, and fits the mixture on the validation text."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice

import numpy as np

from word_rnn.architecture import Arrays, perplexity
from word_rnn.data.corpus import Corpus, TokenStream
from word_rnn.model import Model
from word_rnn.predictors.counts import ORDER
from word_rnn.predictors.gate import END_TO_END, SIDE_BY_SIDE, UNFITTED, Gate, Opinions, fit_gate, join_opinions
from word_rnn.predictors.kneser_ney import count_phrases
from word_rnn.predictors.mixture import MIXES, as_tables, helper_opinions, make_helper, network_opinions
from word_rnn.predictors.network import NetworkPredictor
from word_rnn.predictors.predictor import Rows, State
from word_rnn.training.sampling_defaults import learn_sampling_defaults, opening_table, sampling_tables

# This bounds the memory of counting and the size of the tables, at 80 bytes a token.
MAX_COUNTED_TOKENS = 4_000_000
COUNTED_STRETCH = 10_000
MAX_FITTED_TOKENS = 100_000
MAX_TOKENS_BY_LINE = 8192
LINES_AT_ONCE = 128
STRETCH = 512  # tokens
STRETCHES_AT_ONCE = 16
LEAD_IN = 50

BySource = dict[str, Opinions]  # of the network and of each helper, on the same tokens
Figures = dict[str, float | None]


class Mixer:
    def __init__(self, corpus: Corpus, mix: str) -> None:
        self._corpus = corpus
        self._mix = mix
        # Each smaller mix gets weights of its own too, for --mix to choose later.
        self._mixes = [name for name, helpers in MIXES.items() if helpers and set(helpers) <= set(MIXES[mix])]
        self._tables: Arrays | None = None

    @property
    def tokens_to_fit(self) -> int:
        """How many tokens `fit` reads."""
        held_out = [len(stream) for stream in (self._corpus.valid, self._corpus.test) if stream]
        return sum(held_out) + min(sum(held_out), MAX_TOKENS_BY_LINE)

    def attach(self, model: Model) -> Model:
        """With its tables, its sampling defaults, and weights that are safe without any fitting."""
        if self._tables is None:  # they depend on the text alone, so every save gets the same
            self._tables = sampling_tables(self._corpus)
            if "counts" in MIXES[self._mix]:
                self._tables |= _count(self._corpus.train)
            self._sampling = learn_sampling_defaults(self._corpus.train, model)
        unfitted = {mix: UNFITTED.to_json() for mix in self._mixes}
        tables = self._tables | opening_table(self._corpus.train, model)
        return replace(model, tables=tables, mixture=unfitted, sampling=self._sampling)

    def fit(self, model: Model) -> tuple[Model, Figures]:
        """With fitted weights; and the perplexities of the mixture, of the network alone and of the counts alone."""
        panel = _Panel(model, MIXES[self._mix])
        gates = dict.fromkeys(self._mixes, UNFITTED)
        valid = test = None
        if self._corpus.valid:
            stretches = panel.on_stream(self._corpus.valid)
            fitted = list(islice(stretches, MAX_FITTED_TOKENS // STRETCH))
            gates = self._fit_gates(panel, self._corpus.valid, fitted)
            valid = chain(fitted, stretches)
        if self._corpus.test:
            test = panel.on_stream(self._corpus.test)
        figures = self._perplexities("valid", valid, gates) | self._perplexities("test", test, gates)
        return replace(model, mixture={mix: gate.to_json() for mix, gate in gates.items()}), figures

    def _fit_gates(self, panel: "_Panel", valid: TokenStream, as_stream: list[BySource]) -> dict[str, Gate]:
        """The text is read line by line too, as `score` reads it, since there the recent text is worth far less."""
        if not self._mixes:
            return {}
        places = [np.arange(sum(len(stretch["network"].trust) for stretch in as_stream))]
        ids = valid[places[0]]
        lines = np.split(places[0], np.flatnonzero(ids[:-1] == valid.vocabulary.line_end_id) + 1)
        lines = lines[:: -(-len(ids) // MAX_TOKENS_BY_LINE)]  # evenly spread
        lines = sorted((line[:STRETCH] for line in lines), key=len, reverse=True)
        readings = list(as_stream)
        for first in range(0, len(lines), LINES_AT_ONCE):
            group = lines[first : first + LINES_AT_ONCE]
            readings.append(panel.on_lines(Rows([ids[line] for line in group])))
            places += group
        gates = {}
        for mix in self._mixes:
            opinions = join_opinions([_of_mix(reading, mix) for reading in readings], END_TO_END)
            gates[mix] = fit_gate(opinions, np.concatenate(places), may_have_units=mix == self._mix)
        return gates

    def _perplexities(self, split: str, stretches: Iterable[BySource] | None, gates: dict[str, Gate]) -> Figures:
        tokens = 0
        costs: dict[str, float] = defaultdict(float)  # by the prefix of the figure's name
        for stretch in stretches or ():
            network = np.log(stretch["network"].probabilities)
            mixed = gates[self._mix].logprobs(_of_mix(stretch, self._mix)) if gates else network
            tokens += len(network)
            costs[""] -= float(mixed.sum())
            costs["network_"] -= float(network.sum())
            if "counts" in stretch:
                costs["ngram_"] -= float(np.log(stretch["counts"].probabilities[:, 0]).sum())
        return {
            f"{prefix}{split}_perplexity": perplexity(costs[prefix] / tokens) if prefix in costs else None
            for prefix in ("", "network_", "ngram_")
        }


class _Panel:
    """Asks the network and each helper for their opinions of a text, and keeps them apart."""

    def __init__(self, model: Model, helpers: Iterable[str]) -> None:
        self._network = NetworkPredictor(model.architecture, model.weights, model.vocabulary.line_end_id)
        self._helpers = {name: make_helper(model, name) for name in helpers}

    def on_lines(self, lines: Rows) -> BySource:
        every_line = np.zeros(len(lines.lengths), int)
        features, _ = self._network.read(self._network.select(self._network.start(), every_line), lines)
        states = {name: helper.select(helper.start(), every_line) for name, helper in self._helpers.items()}
        return self._ask(states, lines, features)

    def on_stream(self, stream: TokenStream) -> Iterator[BySource]:
        states = {name: helper.start() for name, helper in self._helpers.items()}
        for ids, features in self._features(stream):
            rows = Rows([ids])
            yield self._ask(states, rows, features)
            states = {name: helper.advance(states[name], rows, features) for name, helper in self._helpers.items()}

    def _ask(self, states: dict[str, State], rows: Rows, features: np.ndarray) -> BySource:
        opinions = {"network": network_opinions(self._network, features, rows.ids)}
        for name, helper in self._helpers.items():
            opinions[name] = helper_opinions(helper.guess_each(states[name], rows, features), rows.ids)
        return opinions

    def _features(self, stream: TokenStream) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Each stretch's ids and features. The network reads several side by side, each after a short lead-in."""
        network = self._network
        state = network.start()
        for start in range(0, len(stream), STRETCH * STRETCHES_AT_ONCE):
            ids = stream[np.arange(start, min(len(stream), start + STRETCH * STRETCHES_AT_ONCE))]
            stretches = np.split(ids, np.arange(STRETCH, len(ids), STRETCH))
            if lead_ins := [stretch[-LEAD_IN:] for stretch in stretches[:-1]]:
                cold = network.select(network.start(), np.zeros(len(lead_ins), int))
                state = network.join([state, network.advance(cold, Rows(lead_ins))])
            rows = Rows(stretches)
            features, state = network.read(state, rows)
            state = network.select(state, np.array([-1]))
            yield from zip(stretches, np.split(features, rows.firsts[1:]), strict=True)


def _of_mix(opinions: BySource, mix: str) -> Opinions:
    return join_opinions([opinions[source] for source in ("network", *MIXES[mix])], SIDE_BY_SIDE)


def _count(train: TokenStream) -> Arrays:
    """Of a text that is too long, stretches from all across it are counted."""
    if len(train) <= MAX_COUNTED_TOKENS:
        ids = train[np.arange(len(train))]
    else:
        starts = np.linspace(0, len(train) - COUNTED_STRETCH, MAX_COUNTED_TOKENS // COUNTED_STRETCH).astype(int)
        ids = np.concatenate([train[start + np.arange(COUNTED_STRETCH)] for start in starts])
    return as_tables(count_phrases(ids, len(train.vocabulary), ORDER, train.vocabulary.unknown_id))
