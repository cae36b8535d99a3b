"""Log probabilities of lines and of their words."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import pairwise, repeat

import numpy as np
from more_itertools import chunked

from word_rnn.costs import perplexity
from word_rnn.messages import WordRnnError
from word_rnn.predictors.batching import score_each
from word_rnn.predictors.mixture import Mixture
from word_rnn.predictors.strangers import Strangers
from word_rnn.predictors.unknown_words import POOLED, unknown_logprobs, unknown_rule
from word_rnn.scoring.unknown_warning import UnknownTally
from word_rnn.tokens.reader import Reader
from word_rnn.tokens.tokenizers import surface
from word_rnn.tokens.vocabulary import LINE_END
from word_rnn.use_settings import ScoreSettings

LINES_AT_ONCE = 4096  # an even number, so that the two sentences of a pair are rounded alike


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

    @property
    def surprisal(self) -> float:
        return _bits(self.logprob)


class Scorer:
    """Scores texts in one way, and keeps count of their unknown words."""

    def __init__(self, predictor: Mixture, settings: ScoreSettings, if_bare: str = POOLED) -> None:
        if settings.per_word and settings.per_written_word:
            raise WordRnnError("--per_word and --per_written_word are two kinds of row. Give one of them.")
        self.predictor = predictor
        self.model = model = predictor.model
        self.lists_words = settings.per_word or settings.per_written_word
        self.unknown_words = UnknownTally(model.vocabulary)
        self._unknown_rule = unknown_rule(model, settings.unknown, if_bare)
        self._settings = settings
        self._line_end = "" if settings.no_line_end else LINE_END
        self.line_end_tokens = len(model.reader.tokens(self._line_end))

    def score_lines(self, lines: Iterable[str]) -> Iterator[LineScore]:
        """Each on its own, from a line start."""
        for batch in chunked(lines, LINES_AT_ONCE):
            tokens = [self.model.reader.tokens(line.rstrip(" ") + self._line_end) for line in batch]
            figures = self.figures_from_line_start([self.model.vocabulary.encode(each) for each in tokens])
            yield from map(self.summarize, batch, tokens, figures, repeat({}))

    def figures_from_line_start(self, sequences: list[np.ndarray]) -> list[np.ndarray]:
        """For each sequence of ids [tokens, 2]: log probability and entropy."""
        # A repeat is scored once. That also makes it tie exactly, whatever the rounding in a batch.
        distinct = {ids.tobytes(): ids for ids in sequences}
        found = score_each(self.predictor, self.predictor.start(), list(distinct.values()), self.lists_words)
        figures = dict(zip(distinct, found, strict=True))
        return [figures[ids.tobytes()] for ids in sequences]

    def summarize(self, text: str, tokens: list[str], figures: np.ndarray, strangers: Strangers) -> LineScore:
        """A text's score, from its tokens, the figures of their ids, and the strangers that came before it."""
        self.unknown_words.add(tokens)
        logprobs = figures[:, 0] + unknown_logprobs(self.predictor, tokens, self._unknown_rule, strangers)
        unknown = (self.model.vocabulary.encode(tokens) == self.model.vocabulary.unknown_id).tolist()
        words = None
        if self.lists_words:
            words = list(map(_word_score, map(surface, tokens), logprobs.tolist(), figures[:, 1].tolist(), unknown))
            if self._settings.per_written_word:
                words = self._as_written(text, tokens, words)
        logprob = float(logprobs.sum())
        return LineScore(text, logprob, len(tokens), sum(unknown), perplexity(-logprob / max(1, len(tokens))), words)

    def _as_written(self, text: str, tokens: list[str], scores: list[WordScore]) -> list[WordScore]:
        """Adds up the tokens of each written word. The line end keeps its own row."""
        words = text.split()
        end = len(tokens) - 1 if tokens[-1:] == [LINE_END] else len(tokens)
        edges = word_edges(self.model.reader, words, tokens[:end])
        written = []
        for word, (start, stop) in zip(words, pairwise(edges), strict=True):
            parts = scores[start:stop]
            logprob = math.fsum(part.logprob for part in parts)
            entropy = parts[0].entropy if parts else 0.0
            written.append(_word_score(word, logprob, entropy, any(part.unknown for part in parts)))
        return written + scores[end:]


def word_edges(reader: Reader, words: list[str], tokens: list[str]) -> list[int]:
    """Where each written word starts among a text's tokens, and where the last ends. White space goes with the next.

    words   The   well-known         king,
    tokens  The | well | - | known | king | ,      edges 0, 1, 4, 6
    """
    # No token holds a space, so a word has as many as it has on its own.
    alone = {word: _visible(reader.tokens(word)) for word in set(words)}
    expected = [token for word in words for token in alone[word]]
    owners = [index for index, word in enumerate(words) for _ in alone[word]]
    if len(expected) != len(_visible(tokens)):
        # The reader has removed something that depends on its place, such as <s>. What is left is found by comparing.
        expected_owners = [*owners, len(words) - 1]
        owners = []
        for _, start, stop, first, last in SequenceMatcher(None, expected, _visible(tokens)).get_opcodes():
            owners += [expected_owners[min(start + offset, stop)] for offset in range(last - first)]
    ends = [0] + [place + 1 for place, token in enumerate(tokens) if not token.isspace()]
    return [ends[bisect_left(owners, index)] for index in range(len(words))] + [len(tokens)]


def _visible(tokens: list[str]) -> list[str]:
    return [surface(token) for token in tokens if not token.isspace()]


def _word_score(word: str, logprob: float, entropy: float, unknown: bool) -> WordScore:
    return WordScore(word, logprob, _bits(logprob), entropy, unknown)


def _bits(logprob: float) -> float:
    return abs(logprob) / math.log(2)
