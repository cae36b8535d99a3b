"""What a vocabulary's tokens mean for sentences: which end one, which can start one, and which come in pairs."""

from functools import cached_property

import regex

from word_rnn.model import Model, SamplingDefaults
from word_rnn.sources.rules import LINE_BREAK
from word_rnn.tokens.tokenizers import surface
from word_rnn.tokens.vocabulary import LINE_END

_CLOSING = r"""[\p{Pe}\p{Pf}\p{Pi}"']"""
_FULL_STOP = regex.compile(rf"[\p{{Sentence_Terminal}}…]{_CLOSING}*\s*$")
_TRAILING = regex.compile(rf"{_CLOSING}+\s*| +")
_OPENING = regex.compile(r"""(?: [\p{Ps}\p{Pi}\p{Pf}"'¿¡]|[\p{Ps}¿¡])\s*""")
_TITLE = regex.compile(r"\b(?!I\.)\p{Lu}[b-df-hj-np-tv-xz]{0,3}\.\s*$")  # an initial, Mr., Mrs., Dr., St.; not "I"
_BEFORE_PERIOD = regex.compile(r"(?<![\p{L}.])([\p{L}.]+)\.\s*$")
# Common ones that seldom end a sentence, and that a short text has too rarely to show it. Not so `etc.` or `Inc.`
_ABBREVIATIONS = """
    Messrs Mme Mlle Prof Rev Revd Hon Gen Col Capt Lieut Maj Adm Sen Rep Gov Pres Supt Insp Fig Vol Sra Dra
    vs Vs v cf viz e.g i.e E.g I.e approx pp vol ca bzw vgl z.B d.h
"""


class Punctuation:
    def __init__(self, model: Model) -> None:
        self.model = model
        self._words = words = model.vocabulary.words
        defaults = model.sampling or SamplingDefaults()
        self.line_ends = [index for index, word in enumerate(words) if word in (LINE_END, LINE_BREAK)]
        self.pairs = defaults.pairs
        self._opens = {word: at for at, pair in enumerate(self.pairs) for word in pair["open"]}
        self._closes = {word: at for at, pair in enumerate(self.pairs) for word in pair["close"]}
        self.layout_marks = {*self.line_ends, *self._opens, *self._closes}
        self._abbreviations = {*_ABBREVIATIONS.split(), *(words[word] for word in defaults.abbreviations)}
        self._has_capitals = sum(word[:1].isupper() for word in words[:1000]) >= min(len(words), 1000) / 50
        self.has_full_stops = defaults.full_stops and any(map(is_full_stop, words))

    def ends_sentence(self, word: int, had_ended: bool) -> bool:
        """Closing quotes and brackets after a full stop still belong to its sentence."""
        token = self._words[word]
        return self.has_full_stops and (is_full_stop(token) or (had_ended and bool(_TRAILING.fullmatch(token))))

    def is_abbreviation(self, text: str) -> bool:
        """Whether the period at the end of this text belongs to its last word."""
        found = _BEFORE_PERIOD.search(text)
        return bool(_TITLE.search(text) or (found and found[1] in self._abbreviations))

    def starts_sentence(self, word: int, open_pairs: tuple[int, ...]) -> bool:
        token = self._words[word]
        if word in self._opens:
            return self._closes.get(word) not in open_pairs
        if token[:1].isalnum():
            return not (self._has_capitals and token[0].islower())
        return bool(_OPENING.fullmatch(token))

    @cached_property
    def full_stops(self) -> list[int]:
        """The signs that end a sentence."""
        return [index for index, word in enumerate(self._words) if not word[:1].isalnum() and is_full_stop(word)]

    def closing_marks(self, open_pairs: tuple[int, ...]) -> list[int]:
        """Those of the pair that opened last."""
        return self.pairs[open_pairs[-1]]["close"] if open_pairs else []

    def pairs_after(self, word: int, open_pairs: tuple[int, ...]) -> tuple[int, ...]:
        if self._closes.get(word) in open_pairs:
            return tuple(pair for pair in open_pairs if pair != self._closes[word])
        if word in self._opens and self._opens[word] not in open_pairs:
            return (*open_pairs, self._opens[word])
        return open_pairs


def is_colon(token: str) -> bool:
    return surface(token) in (":", "：")


def is_full_stop(token: str) -> bool:
    return bool(_FULL_STOP.search(token))
