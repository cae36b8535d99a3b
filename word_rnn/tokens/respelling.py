"""Spells a model's words as a new text does, so that the text's own marks take over what the model knows.

The model has:   ␣"   don't   "   --   won't
The text has:    ␣“   don’t   ”   ␣–␣
It becomes:      ␣“   don’t   ”   ␣–␣   won’t
"""

import re
from collections.abc import Iterable

from word_rnn.sources.cleaning import clean
from word_rnn.sources.rules import ReadingRules
from word_rnn.tokens.lookalikes import known_spelling
from word_rnn.tokens.vocabulary import Vocabulary
from word_rnn.tokens.words import GLUE

# What a sign can be for, and every way to write it. Many books put speech in single quotes, so these count too.
_USES = {
    "a quotation opens a line": re.compile(rf"[“‘„‚«]|[\"'»]{GLUE}"),
    "a quotation opens": re.compile(r" [“‘„‚«»\"']"),
    "a quotation closes": re.compile(r"[”’»\"']"),
    "a dash": re.compile(r" ?(--+|[—–―]) ?| - "),
}
_APOSTROPHE = re.compile(r"(?<=\w)['’](?=\w)")


def respelled(vocabulary: Vocabulary, text_words: list[str], rules: ReadingRules) -> dict[str, int]:
    """The model's words in their order, each with the id that it had. `text_words` come commonest first."""
    ids = _as_the_rules_read(vocabulary.words, rules)
    if apostrophe := _first_apostrophe(text_words):
        ids = _merged((_APOSTROPHE.sub(apostrophe, word), index) for word, index in ids.items())
    for use in _USES.values():
        ours = next(filter(use.fullmatch, ids), None)
        theirs = next(filter(use.fullmatch, text_words), None)
        if ours and theirs:
            ids = _swapped(ids, ours, theirs)
    return _with_other_signs(ids, text_words)


def _as_the_rules_read(words: list[str], rules: ReadingRules) -> dict[str, int]:
    """Without the words that the model will never be given again."""
    no_punctuation = ReadingRules(strip_punctuation=rules.strip_punctuation)
    return _merged(
        (clean(word, ReadingRules(lowercase=True)) if rules.lowercase else word, index)
        for index, word in enumerate(words)
        if clean(word, no_punctuation).split() == word.split()
    )


def _merged(words: Iterable[tuple[str, int]]) -> dict[str, int]:
    """Where two words have become one, the first stays, since it is the commoner: `i` is what `I` was."""
    ids: dict[str, int] = {}
    for word, index in words:
        ids.setdefault(word, index)
    return ids


def _first_apostrophe(words: list[str]) -> str | None:
    return next((found.group() for found in map(_APOSTROPHE.search, words) if found), None)


def _swapped(ids: dict[str, int], first: str, second: str) -> dict[str, int]:
    names = {first: second, second: first}
    return {names.get(word, word): index for word, index in ids.items()}


def _with_other_signs(ids: dict[str, int], text_words: list[str]) -> dict[str, int]:
    """A sign that is still new replaces the likest known one, unless the text uses that as well."""
    known = Vocabulary(list(ids))
    used = set(text_words)
    names: dict[str, str] = {}
    for word in text_words:
        likest = known_spelling(word, known)
        if likest not in used:
            names.setdefault(likest, word)
    return {names.get(word, word): index for word, index in ids.items()}
