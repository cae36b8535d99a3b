"""Picks the best of each n-best list by first-pass score + lm_weight x log probability + word_bonus x words."""

import math
from dataclasses import dataclass

import numpy as np

from word_rnn.messages import note, one_line
from word_rnn.scoring.lines import Scorer
from word_rnn.scoring.rescoring.nbest import NBest, count_errors, words_of
from word_rnn.scoring.rescoring.tuning import Factors, Lists, held_out_errors, tune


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
    errors = []
    for name, transcripts in nbest.items():
        is_ruled_out = max(transcripts).first_pass == -math.inf  # then the first pass has no preference in this list
        for score, text in transcripts:
            texts.append(text)
            first_pass.append(0.0 if is_ruled_out else score)
            errors.append(count_errors(references[name], text) if references else 0)
    lists = Lists(
        sizes=np.array([len(transcripts) for transcripts in nbest.values()]),
        first_pass=np.array(first_pass),
        logprobs=np.array([score.logprob for score in scorer.score_lines(texts)]),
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
        note("The weights are not tuned, and untuned weights can add errors. --references FILE tunes them.")
        lm_weight = 1.0

    winners = lists.winners(Factors(lm_weight, word_bonus or 0.0))
    best = {name: texts[index] for name, index in zip(nbest, winners, strict=True)}
    if silenced := [name for name, text in best.items() if not text and max(nbest[name]).text]:
        note(
            f"An empty hypothesis overtook the first pass's choice in {len(silenced)} of the lists, such as "
            f"'{one_line(silenced[0])}', since every word costs probability. Raise --word_bonus or lower --lm_weight."
        )
    return Rescoring(best, tuning)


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
