"""The weighted average of models that share a start and a spelling, with all their words and labels."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from word_rnn.data.labels import folded
from word_rnn.model import (
    FOREIGN_WORDS,
    ID_LISTS,
    LABEL_LINES,
    TIMES_SEEN,
    WORD_COUNTS,
    Arrays,
    Model,
    SamplingDefaults,
)
from word_rnn.network import LABEL_TABLES, WORD_TABLES
from word_rnn.predictors.gate import Gate, mean_gate
from word_rnn.sampling.foreign_words import foreign_words
from word_rnn.tokens.vocabulary import Vocabulary


def averaged(parents: list[Model], shares: list[float]) -> Model:
    """The shares sum to 1. What cannot be averaged is the first parent's."""
    vocabulary = Vocabulary(list(dict.fromkeys(chain.from_iterable(parent.vocabulary.words for parent in parents))))
    ids = [vocabulary.encode(parent.vocabulary.words) for parent in parents]  # the blend's, for each parent's words
    labels, label_ids = _all_labels(parents)
    architecture = replace(parents[0].architecture, vocab_size=len(vocabulary), labels=labels)

    weights = {}
    # A parent knows best the words that its own text uses, so it has more say in their vectors.
    says = [share * parent.frequencies for parent, share in zip(parents, shares, strict=True)]
    for name, shape in architecture.shapes().items():
        if name in WORD_TABLES:
            weights[name] = _mean_rows(shape, [parent.weights[name] for parent in parents], ids, says)
        elif name in LABEL_TABLES:
            tables = [parent.weights.get(name, np.zeros((0, shape[1]))) for parent in parents]
            weights[name] = _mean_rows(shape, tables, label_ids, shares)
        else:
            weights[name] = np.average([parent.weights[name] for parent in parents], 0, shares).astype(np.float32)
    # A word that only some parents have is as likely as their share allows.
    weights["output_bias"] += np.log(_sum_rows([len(vocabulary)], ids, shares)).astype(np.float32)

    facts = _facts_of_words(parents, shares, ids, vocabulary)
    if labels:
        with_none = [np.append(own, len(labels)) for own in label_ids]
        facts[LABEL_LINES] = _mean_counts(
            len(labels) + 1, [parent.label_lines for parent in parents], with_none, shares
        )
    mixture = {}
    if all("recent" in parent.mixture for parent in parents):
        mixture["recent"] = mean_gate(
            [Gate.from_json(parent.mixture["recent"]) for parent in parents], shares
        ).to_json()
    sampling = _sampling_defaults(parents, shares, ids)
    keeps_secrets = any(parent.keeps_secrets for parent in parents)
    expects_strangers = any(parent.expects_strangers for parent in parents)
    leader = parents[0]
    model = Model(architecture, leader.tokenizer, vocabulary, weights, leader.rules, facts, mixture, sampling)
    return replace(model, keeps_secrets=keeps_secrets, expects_strangers=expects_strangers)


def _all_labels(parents: list[Model]) -> tuple[tuple[str, ...], list[np.ndarray]]:
    """With the blend's id for each label of each parent."""
    names: dict[str, str] = {}
    for label in chain.from_iterable(parent.architecture.labels for parent in parents):
        names.setdefault(folded(label), label)
    keys = list(names)
    ids = [np.array([keys.index(folded(label)) for label in parent.architecture.labels], int) for parent in parents]
    return tuple(names.values()), ids


def _sum_rows(shape: Sequence[int], ids: list[np.ndarray], rows: Iterable[Any]) -> np.ndarray:
    total = np.zeros(shape)
    for own_ids, own_rows in zip(ids, rows, strict=True):
        total[own_ids] += own_rows
    return total


def _mean_rows(shape: Sequence[int], tables: list[np.ndarray], ids: list[np.ndarray], says: list[Any]) -> np.ndarray:
    """Each row is the mean of the parents that have it. A parent has one say for all its rows, or one for each."""
    weighted = ((table.T * say).T for table, say in zip(tables, says, strict=True))
    return (_sum_rows(shape, ids, weighted).T / _sum_rows(shape[:1], ids, says)).T.astype(np.float32)


def _mean_counts(size: int, counts: list[np.ndarray], ids: list[np.ndarray], shares: list[float]) -> np.ndarray:
    """As in one text, as long as them all, of which each parent's has its share."""
    total = sum(own.sum() for own in counts)
    scaled = (share * total * own / max(1, own.sum()) for own, share in zip(counts, shares, strict=True))
    return np.ceil(_sum_rows([size], ids, scaled)).astype(np.int64)


def _facts_of_words(parents: list[Model], shares: list[float], ids: list[np.ndarray], vocabulary: Vocabulary) -> Arrays:
    times_seen = np.zeros(len(vocabulary), np.int64)
    for parent, own in zip(parents, ids, strict=True):
        times_seen[own] = np.maximum(times_seen[own], parent.facts[TIMES_SEEN])
    if not all(WORD_COUNTS in parent.facts for parent in parents):
        return {TIMES_SEEN: times_seen}
    counts = _mean_counts(len(vocabulary), [parent.word_counts for parent in parents], ids, shares)
    foreign = foreign_words(vocabulary.words, counts, is_inherited=np.ones(len(vocabulary), bool))
    return {TIMES_SEEN: times_seen, WORD_COUNTS: counts, FOREIGN_WORDS: foreign}


def _sampling_defaults(parents: list[Model], shares: list[float], ids: list[np.ndarray]) -> SamplingDefaults | None:
    defaults = [parent.sampling for parent in parents if parent.sampling]
    if len(defaults) < len(parents):
        return None
    pairs: list[dict[str, Any]] = []
    lists: dict[str, Any] = {name: [] for name in ID_LISTS}
    for own, own_ids in zip(defaults, ids, strict=True):
        for pair in own.pairs:
            _add_pair(pairs, pair | {side: own_ids[pair[side]].tolist() for side in ("open", "close")})
        for name in ID_LISTS:
            lists[name] = sorted({*lists[name], *own_ids[getattr(own, name)].tolist()})
    blank = np.zeros(parents[0].architecture.state_shape(1))
    opening = np.average([own.opening or blank for own in defaults], 0, shares).round(4).tolist()
    return SamplingDefaults(defaults[0].full_stops, pairs, opening, **lists)


def _add_pair(pairs: list[dict[str, Any]], new: dict[str, Any]) -> None:
    """Two parents' pairs are the same if they share a mark."""
    for pair in pairs:
        if {*pair["open"], *pair["close"]} & {*new["open"], *new["close"]}:
            pair.update({side: sorted({*pair[side], *new[side]}) for side in ("open", "close")})
            return
    pairs.append(new)
