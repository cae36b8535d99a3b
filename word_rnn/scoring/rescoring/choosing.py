"""Picks the best of each n-best list by first-pass score + lm_weight x log probability + word_bonus x words.

As one weight changes, each transcript's total is a straight line, and a list's winner changes only where lines cross.
So the value that makes the fewest errors can be found exactly (Och 2003, minimum error rate training).
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from word_rnn.messages import note, one_line
from word_rnn.scoring.lines import Scorer
from word_rnn.scoring.rescoring.case import in_the_models_case
from word_rnn.scoring.rescoring.nbest import NBest, errors_of_each, words_of
from word_rnn.use_settings import DEFAULT_LM_WEIGHT, DEFAULT_WORD_BONUS, MAX_WEIGHT

_RELATIVE_LM_WEIGHTS = np.geomspace(1e-3, 1e2, 300)
_STARTS_REFINED = 20


@dataclass(frozen=True)
class Tuning:
    lm_weight: float
    word_bonus: float
    wer_before: float  # of the first pass alone
    wer_after: float
    wer_oracle: float  # of the best choice in each list
    wer_no_model: float  # with only the word bonus tuned
    wer_held_out: float | None  # with weights tuned on the other half of the lists; None for a single list


@dataclass(frozen=True)
class Rescoring:
    best: dict[str, str]  # the winning text of each id
    tuning: Tuning | None  # given references


def rescore(
    scorer: Scorer, nbest: NBest, references: dict[str, str] | None, lm_weight: float | None, word_bonus: float | None
) -> Rescoring:
    texts = []
    first_pass = []
    for transcripts in nbest.values():
        is_ruled_out = max(transcripts).first_pass == -math.inf  # then the first pass has no preference in this list
        for score, text in transcripts:
            texts.append(text)
            first_pass.append(0.0 if is_ruled_out else score)
    errors = errors_of_each(nbest, references) if references else [0] * len(texts)
    lists = Lists(
        sizes=np.array([len(transcripts) for transcripts in nbest.values()]),
        first_pass=np.array(first_pass),
        logprobs=np.array([score.logprob for score in scorer.score_lines(in_the_models_case(scorer.model, texts))]),
        words=np.array([len(words_of(text)) for text in texts], float),
        errors=np.array(errors),
    )
    scorer.unknown_words.warn_if_many()

    tuning = None
    if references:
        tuning = _tuning(lists, sum(len(words_of(references[name])) for name in nbest), lm_weight, word_bonus)
        lm_weight = tuning.lm_weight
        word_bonus = tuning.word_bonus
    elif lm_weight is None:
        lm_weight = DEFAULT_LM_WEIGHT
        word_bonus = DEFAULT_WORD_BONUS if word_bonus is None else word_bonus
        note(f"Using --lm_weight {lm_weight:g} --word_bonus {word_bonus:g}. --references FILE tunes them.")

    winners = lists.winners(Factors(lm_weight, word_bonus or 0.0))
    best = {name: texts[index] for name, index in zip(nbest, winners, strict=True)}
    if silenced := [name for name, text in best.items() if not text and max(nbest[name]).text]:
        note(
            f"An empty hypothesis overtook the first pass's choice in {len(silenced)} of the lists, such as "
            f"'{one_line(silenced[0])}', since every word costs probability. Raise --word_bonus or lower --lm_weight."
        )
    return Rescoring(best, tuning)


class Factors(NamedTuple):
    """The two weights of rescoring."""

    lm_weight: float
    word_bonus: float


@dataclass(frozen=True)
class Lists:
    """The transcripts of all lists, end to end. Each array but `sizes` is [transcripts]."""

    sizes: np.ndarray
    first_pass: np.ndarray
    logprobs: np.ndarray
    words: np.ndarray
    errors: np.ndarray

    @cached_property
    def starts(self) -> np.ndarray:
        return np.cumsum(self.sizes) - self.sizes

    def only(self, chosen: np.ndarray) -> "Lists":
        """The lists for which `chosen` is true."""
        kept = chosen.repeat(self.sizes)
        columns = (self.first_pass, self.logprobs, self.words, self.errors)
        return Lists(self.sizes[chosen], *(column[kept] for column in columns))

    def totals(self, weights: Factors) -> np.ndarray:
        return self.first_pass + weights.lm_weight * self.logprobs + weights.word_bonus * self.words

    def winners(self, weights: Factors) -> np.ndarray:
        return self.highest(self.totals(weights))

    def errors_with(self, weights: Factors) -> int:
        return int(self.errors[self.winners(weights)].sum())

    def highest(self, values: np.ndarray) -> np.ndarray:
        """The index of each list's first transcript with the highest value."""
        at_maximum = np.flatnonzero(values == np.maximum.reduceat(values, self.starts).repeat(self.sizes))
        return at_maximum[np.searchsorted(at_maximum, self.starts)]


def _tuning(lists: Lists, words: int, lm_weight: float | None, word_bonus: float | None) -> Tuning:
    weights = tune(lists, lm_weight, word_bonus)
    return Tuning(
        *weights,
        wer_before=lists.errors_with(Factors(0, 0)) / words,
        wer_after=lists.errors_with(weights) / words,
        wer_oracle=int(np.minimum.reduceat(lists.errors, lists.starts).sum()) / words,
        wer_no_model=lists.errors_with(tune(lists, 0, None)) / words,
        wer_held_out=held_out_errors(lists, lm_weight, word_bonus) / words if len(lists.sizes) > 1 else None,
    )


def tune(lists: Lists, lm_weight: float | None, word_bonus: float | None) -> Factors:
    """Finds whichever of the two weights is not given. Of equally good ones, it prefers the smaller."""
    given = Factors(lm_weight or 0.0, word_bonus or 0.0)
    if lm_weight is not None:
        return given if word_bonus is not None else _improved(lists, given, "word_bonus")
    if word_bonus is not None:
        return _improved(lists, given, "lm_weight")

    # Recognisers' scores come in any scale, so the weights that are tried follow it.
    scale = _spread(lists, lists.first_pass) / _spread(lists, lists.logprobs)
    tried = [0.0, *np.minimum(scale * _RELATIVE_LM_WEIGHTS, MAX_WEIGHT).tolist()]
    starts = sorted((_improved(lists, Factors(weight, 0.0), "word_bonus") for weight in tried), key=lists.errors_with)
    refined = [_improved(lists, start, "lm_weight") for start in starts[:_STARTS_REFINED]]
    return min((_improved(lists, weights, "word_bonus") for weights in refined), key=lists.errors_with)


def held_out_errors(lists: Lists, lm_weight: float | None, word_bonus: float | None) -> int:
    """The errors of each half of the lists, with weights tuned on the other half."""
    is_early = np.arange(len(lists.sizes)) < len(lists.sizes) // 2
    early = lists.only(is_early)
    late = lists.only(~is_early)
    return early.errors_with(tune(late, lm_weight, word_bonus)) + late.errors_with(tune(early, lm_weight, word_bonus))


def _improved(lists: Lists, weights: Factors, name: str) -> Factors:
    """With a value of the named weight that makes the fewest errors: the middle of a stretch of such values."""
    without = weights._replace(**{name: 0.0})
    slopes, lowest = (lists.logprobs, 0) if name == "lm_weight" else (lists.words, -MAX_WEIGHT)
    places, changes = _changes_of_winner(lists, lists.totals(without), slopes, lowest)
    edges = np.concatenate([[lowest], places, [MAX_WEIGHT]])
    errors = np.concatenate([[0], np.cumsum(changes)])  # between each two edges, less those at `lowest`
    # The outermost stretches have no real end, so stay near their inner edge.
    reach = max(np.abs(places).max(initial=0), 1e-6) * 3
    edges = edges.clip(-reach, reach)
    middles = (edges[:-1] + edges[1:]) / 2
    errors = np.where(np.isclose(edges[:-1], edges[1:], atol=0, rtol=1e-9), np.inf, errors)
    best = float(min(middles[errors == errors.min()], key=abs))
    return min(without, weights._replace(**{name: best}), weights, key=lists.errors_with)


def _changes_of_winner(
    lists: Lists, heights: np.ndarray, slopes: np.ndarray, lowest: float
) -> tuple[np.ndarray, np.ndarray]:
    """With totals of heights + x * slopes, as x rises from `lowest`: where the errors change, and by how much."""
    places = []
    changes = []
    winners = lists.highest(heights + lowest * slopes)
    while True:
        rivals = winners.repeat(lists.sizes)
        gains = slopes - slopes[rivals]
        crossings = np.divide(heights[rivals] - heights, gains, out=np.full(len(gains), np.inf), where=gains > 0)
        successors = lists.highest(-crossings)
        is_overtaken = crossings[successors] < MAX_WEIGHT
        change = lists.errors[successors] - lists.errors[winners]
        places.append(crossings[successors][is_overtaken & (change != 0)])
        changes.append(change[is_overtaken & (change != 0)])
        if not is_overtaken.any():
            break
        winners = np.where(is_overtaken, successors, winners)
    order = np.argsort(np.concatenate(places))
    return np.concatenate(places)[order], np.concatenate(changes)[order]


def _spread(lists: Lists, values: np.ndarray) -> float:
    """How far a transcript typically is from the highest of its list."""
    behind = values[lists.highest(values)].repeat(lists.sizes) - values
    behind = behind[(behind > 0) & np.isfinite(behind)]
    return float(np.median(behind)) if len(behind) else 1.0
