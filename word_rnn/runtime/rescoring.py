"""Picks the best of each n-best list by first-pass score + lm_weight x log probability + word_bonus x words."""

import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np

from word_rnn.errors import WordRnnError, import_extra
from word_rnn.messages import one_line
from word_rnn.runtime.nbest import Candidate
from word_rnn.runtime.scoring import UNKNOWN_WORD_PENALTY, LineScore

DEFAULT_LM_WEIGHT = 1.0
# Recognisers' scores come in any scale, so the grid is geometric, and the bonus is a multiple of the weight.
_LM_WEIGHTS = (0.0, *np.geomspace(1e-3, 1e3, 49).tolist())
_BONUS_RATIOS = (0.0, 1.0, -1.0, 2.0, -2.0, 3.0, 4.0, -4.0, 5.0, 6.0, 8.0)


@dataclass(frozen=True)
class Tuning:
    lm_weight: float
    word_bonus: float
    wer_before: float  # of the first pass alone
    wer_after: float
    wer_oracle: float  # of the best choice in each list


class Rescorer:
    def __init__(self, lists: dict[str, list[Candidate]], score: Callable[[list[str]], list[LineScore]]) -> None:
        self._names = list(lists)
        self._candidates = [candidate for candidates in lists.values() for candidate in candidates]
        self._sizes = np.array([len(candidates) for candidates in lists.values()])
        self._starts = np.cumsum(self._sizes) - self._sizes
        scores = score([candidate.text for candidate in self._candidates])
        self._first_pass = np.array([candidate.first_pass for candidate in self._candidates])
        self._logprobs = np.array([line.logprob - UNKNOWN_WORD_PENALTY * line.unknown for line in scores])
        self._words = np.array([len(candidate.text.split()) for candidate in self._candidates])

    def best_texts(self, lm_weight: float, word_bonus: float) -> dict[str, str]:
        winners = self._winners(lm_weight, word_bonus)
        return {name: self._candidates[index].text for name, index in zip(self._names, winners, strict=True)}

    def tune(self, references: dict[str, str], lm_weight: float | None, word_bonus: float | None) -> Tuning:
        """Finds whichever of the two weights is not given, by the fewest word errors."""
        if missing := [name for name in self._names if name not in references]:
            raise WordRnnError(f"The references lack {len(missing)} of the ids, such as '{one_line(missing[0])}'.")
        truths = [references[name] for name, size in zip(self._names, self._sizes, strict=True) for _ in range(size)]
        errors = np.array([_word_errors(truth, c.text) for truth, c in zip(truths, self._candidates, strict=True)])
        words = max(1, sum(len(references[name].split()) for name in self._names))

        def error_rate(weights: tuple[float, float]) -> float:
            return float(errors[self._winners(*weights)].sum() / words)

        grid = product(_LM_WEIGHTS if lm_weight is None else [lm_weight], _BONUS_RATIOS)
        best = min(
            ((weight, weight * ratio if word_bonus is None else word_bonus) for weight, ratio in grid), key=error_rate
        )
        oracle = float(np.minimum.reduceat(errors, self._starts).sum() / words)
        return Tuning(*best, error_rate((0, 0)), error_rate(best), oracle)

    def _winners(self, lm_weight: float, word_bonus: float) -> np.ndarray:
        """The index of each list's first candidate with the highest total."""
        totals = self._first_pass + lm_weight * self._logprobs + word_bonus * self._words
        at_maximum = np.flatnonzero(totals == np.maximum.reduceat(totals, self._starts).repeat(self._sizes))
        return at_maximum[np.searchsorted(at_maximum, self._starts)]


def _word_errors(reference: str, hypothesis: str) -> int:
    counts = import_extra("jiwer", "rescore").process_words(_plain(reference), _plain(hypothesis))
    return int(counts.substitutions + counts.deletions + counts.insertions)


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())
