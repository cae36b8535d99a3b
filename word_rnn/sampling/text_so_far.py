"""How a sample's text stands: its last words, its open quotes, and how many sentences and lines it has.

A "part" is a sentence or a line. A sentence is known to have ended only when the next one starts.
"""

from typing import NamedTuple

import numpy as np

from word_rnn.sampling.punctuation import Punctuation
from word_rnn.sources.rules import LINE_BREAK
from word_rnn.tokens.vocabulary import LINE_END

MAX_SENTENCE_TOKENS = 1000  # a model that never ends a sentence or a line is made to
RECENT_TOKENS = 200
RECENT_USE = 0.002  # what each recent use adds to a word's frequency
TAIL_CHARACTERS = 10


class Tally(NamedTuple):
    """Of what follows the prime."""

    tokens: int = 0
    characters: int = 0
    parts: int = 0
    sentences: int = 0
    lines: int = 0
    in_part: int = 0  # tokens, since the last part ended
    in_line: int = 0  # tokens, since the last line ended
    after_sentence: bool = False  # whether the last whole part ended one

    def with_token(self, written: str) -> "Tally":
        return self._replace(
            tokens=self.tokens + 1,
            characters=self.characters + len(written),
            in_part=self.in_part + 1,
            in_line=self.in_line + 1,
        )

    def with_part_ended(self, is_sentence: bool) -> "Tally":
        sentences = self.sentences + is_sentence
        return self._replace(parts=self.parts + 1, sentences=sentences, in_part=0, after_sentence=is_sentence)

    def with_line_ended(self) -> "Tally":
        return self._replace(lines=self.lines + 1, in_line=0)


class TextSoFar(NamedTuple):
    """All that a filter may look at."""

    punctuation: Punctuation
    ids: np.ndarray  # the prime's too
    forgets: bool  # all but the recent ids, as it grows
    last_token: str
    tail: str  # the last few characters
    open_pairs: tuple[int, ...]  # of quotes and brackets
    at_full_stop: bool = False
    at_sentence_end: bool = False  # at a full stop that is not that of an abbreviation
    tally: Tally = Tally()
    label: str | None = None  # that it is written under

    @property
    def recent(self) -> np.ndarray:
        return self.ids[-RECENT_TOKENS:]

    def commonness(self, words: np.ndarray, own_uses: int = 0) -> np.ndarray:
        """Each word's frequency, raised if it was just said. Else whatever favours rare words would harp on one."""
        model = self.punctuation.model
        uses = (self.recent[:, None] == words).sum(0) - own_uses
        return model.frequencies[words] + RECENT_USE * uses.clip(0) * model.is_word[words]

    @property
    def at_line_start(self) -> bool:
        return self.last_token in (LINE_END, LINE_BREAK)

    def spelling_of(self, word: int) -> str:
        """The text that the word would add."""
        model = self.punctuation.model
        written = model.reader.join([model.vocabulary.words[word]], self.last_token)
        prime_has_the_space = not self.tally.tokens and self.tail.endswith(" ") and not self.last_token.endswith(" ")
        return written.removeprefix(" ") if prime_has_the_space else written

    def followed_by(self, word: int, written: str) -> "TextSoFar":
        punctuation = self.punctuation
        vocabulary = punctuation.model.vocabulary
        before = self
        if self.at_sentence_end and punctuation.starts_sentence(word, self.open_pairs):
            before = self._with_part_ended(is_sentence=True)
        text = before._replace(
            ids=np.concatenate([self.recent if self.forgets else self.ids, [word]]),
            last_token=vocabulary.words[word],
            tail=self.tail[-TAIL_CHARACTERS:] + written,
            tally=before.tally.with_token(written),
        )
        if word == vocabulary.line_end_id:
            is_bare_sentence = not punctuation.has_full_stops and text.tally.in_line > 1
            text = text._with_part_ended(text.at_full_stop or is_bare_sentence)
            return text._replace(open_pairs=(), tally=text.tally.with_line_ended())
        if text.tally.in_part >= MAX_SENTENCE_TOKENS:
            return text._with_part_ended(is_sentence=True)
        if word in punctuation.line_ends:  # a break inside an item
            return text
        at_full_stop = punctuation.ends_sentence(word, text.at_full_stop)
        return text._replace(
            open_pairs=punctuation.pairs_after(word, text.open_pairs),
            at_full_stop=at_full_stop,
            at_sentence_end=at_full_stop and not punctuation.is_abbreviation(text.tail),
        )

    def _with_part_ended(self, is_sentence: bool) -> "TextSoFar":
        return self._replace(at_full_stop=False, at_sentence_end=False, tally=self.tally.with_part_ended(is_sentence))


def after_prime(punctuation: Punctuation, prime: str, tokens: list[str], forgets: bool) -> TextSoFar:
    ids = punctuation.model.vocabulary.encode(tokens)
    open_pairs: tuple[int, ...] = ()
    for word in ids.tolist():
        open_pairs = () if word in punctuation.line_ends else punctuation.pairs_after(word, open_pairs)
    last_token = tokens[-1] if tokens else LINE_END
    return TextSoFar(punctuation, ids, forgets, last_token, prime[-TAIL_CHARACTERS:], open_pairs)
