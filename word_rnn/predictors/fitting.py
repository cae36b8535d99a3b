"""Learns from held-out text how much to trust the network and each helper, and measures them.

The network's part is known already, from its last validation. So only the helpers read the text here.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
from more_itertools import chunked

from word_rnn.costs import perplexity
from word_rnn.model import Model
from word_rnn.predictors.gate import END_TO_END, SIDE_BY_SIDE, UNFITTED, Gate, Opinions, fit_gate, join_opinions
from word_rnn.predictors.mixture import MIXES, Mixture, available_mix, network_opinions
from word_rnn.predictors.predictor import PredictorState, Rows, select
from word_rnn.tokens.vocabulary import NO_ID

MAX_TOKENS_BY_LINE = 8192
LINES_SIDE_BY_SIDE = 128
STRETCH = 256  # tokens

BySource = dict[str, Opinions]  # of the network and of each helper, on the same tokens
Perplexities = dict[str, float | None]


class Verdicts(NamedTuple):
    """What the network made of each token in one part of a text."""

    ids: np.ndarray
    logprobs: np.ndarray
    top_logprobs: np.ndarray  # of the likeliest word in that place
    features: np.ndarray  # [tokens, width]


def fit_mixture(model: Model, valid: Iterable[Verdicts], test: Iterable[Verdicts]) -> tuple[Model, Perplexities]:
    """With a fitted gate for each mix; and the perplexities of the mixture, the network alone and the counts alone."""
    fullest = available_mix(model, "all")
    gates = dict.fromkeys(model.mixture, UNFITTED)
    mixture = Mixture(replace(model, mixture={fullest: UNFITTED.to_json()}), fullest)
    parts = iter(valid)
    in_stream = []
    for first_part in islice(parts, 1):  # which is enough to fit on
        in_stream = list(_on_stream(mixture, [first_part]))
        # The text is read line by line too, as `score` reads it, since there the recent text is worth far less.
        lines = _some_lines(first_part.ids, model)
        by_line = [_on_lines(mixture, first_part, batch) for batch in chunked(lines, LINES_SIDE_BY_SIDE)]
        places = np.concatenate([np.arange(len(first_part.ids)), *lines])
        for mix in gates:
            opinions = join_opinions([_of_mix(by_source, mix) for by_source in in_stream + by_line], END_TO_END)
            gates[mix] = fit_gate(opinions, places, may_have_units=mix == fullest)
    gate = gates.get(fullest, UNFITTED)
    figures = _perplexities("valid", chain(in_stream, _on_stream(mixture, parts)), fullest, gate)
    figures |= _perplexities("test", _on_stream(mixture, test), fullest, gate)
    return replace(model, mixture={mix: gate.to_json() for mix, gate in gates.items()}), figures


def _some_lines(ids: np.ndarray, model: Model) -> list[np.ndarray]:
    """The places of lines from all across the ids, the longest first."""
    is_line_end = (ids[:-1] == model.vocabulary.line_end_id) & model.vocabulary.is_open
    one_in = math.ceil(len(ids) / MAX_TOKENS_BY_LINE)
    lines = np.split(np.arange(len(ids)), np.flatnonzero(is_line_end) + 1)[::one_in]
    return sorted((line[:STRETCH] for line in lines), key=len, reverse=True)


def _on_lines(mixture: Mixture, part: Verdicts, lines: list[np.ndarray]) -> BySource:
    return _hear(mixture, select(mixture.start(), [0] * len(lines)), part, lines)[0]


def _on_stream(mixture: Mixture, parts: Iterable[Verdicts]) -> Iterator[BySource]:
    state = mixture.start()
    for part in parts:
        for places in np.array_split(np.arange(len(part.ids)), math.ceil(len(part.ids) / STRETCH)):
            opinions, state = _hear(mixture, state, part, [places])
            yield opinions


def _hear(
    mixture: Mixture, state: PredictorState, part: Verdicts, places_by_row: list[np.ndarray]
) -> tuple[BySource, PredictorState]:
    """Everyone's opinions on the tokens in these places, and the helpers' state after them."""
    rows = Rows([part.ids[places] for places in places_by_row])
    ids, logprobs, top_logprobs, features = (values[np.concatenate(places_by_row)] for values in part)
    features = features.astype(np.float32)
    has_no_id = ids == NO_ID  # validation leaves these out, while `eval` counts them
    logprobs[has_no_id] = mixture.network.judge(features[has_no_id], ids[has_no_id])[0]
    opinions = {"network": network_opinions(logprobs, top_logprobs)} | mixture.helper_opinions(state, rows, features)
    return opinions, mixture.advance_helpers(state, rows, features)


def _perplexities(split: str, stretches: Iterable[BySource], mix: str, gate: Gate) -> Perplexities:
    tokens = 0
    costs: dict[str, float] = defaultdict(float)  # by the prefix of the figure's name
    for stretch in stretches:
        tokens += len(stretch["network"].trust)
        costs[""] -= float(gate.logprobs(_of_mix(stretch, mix)).sum())
        costs["network_"] -= float(np.log(stretch["network"].probabilities).sum())
        if "counts" in stretch:
            costs["ngram_"] -= float(np.log(stretch["counts"].probabilities[:, 0]).sum())
    return {
        f"{prefix}{split}_perplexity": perplexity(costs[prefix] / tokens) if prefix in costs else None
        for prefix in ("", "network_", "ngram_")
    }


def _of_mix(opinions: BySource, mix: str) -> Opinions:
    return join_opinions([opinions[source] for source in ("network", *MIXES[mix])], SIDE_BY_SIDE)
