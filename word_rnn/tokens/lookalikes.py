"""A model and a text may spell the same thing in two ways: with another quotation mark, dash or spacing.

To use the model, the text takes the model's `known_spelling`. To fine-tune it, the model's words are `respelled`.
"""

import re
import unicodedata
from collections.abc import Iterator
from itertools import chain

from word_rnn.sources.cleaning import clean, without_punctuation
from word_rnn.sources.rules import ReadingRules
from word_rnn.tokens.vocabulary import Vocabulary
from word_rnn.tokens.words import GLUE, split

APOSTROPHES = "'’ʼ`´"
# For each kind of quotation mark: those that can open a quotation, and those that can close it.
_QUOTES = (('"“„«»', '"”“»«'), ("'‘‚‹", "'’‘›"))
_ALWAYS_OPENING = "“„‘‚"
_ALIKE = (("—", "--", "–", "―", "-"), ("-", "‐", "‑", "−"), ("…", "..."))
ALIKE_SIGNS = {*"".join(chain.from_iterable(_QUOTES)), *chain.from_iterable(_ALIKE)}
# What a sign can be for, and every way to write it. Many books put speech in single quotes, so these count too.
_USES = {
    "a quotation opens a line": re.compile(rf"[“‘„‚«]|[\"'»]{GLUE}"),
    "a quotation opens": re.compile(r" [“‘„‚«»\"']"),
    "a quotation closes": re.compile(r"[”’»\"']"),
    "a dash": re.compile(r" ?(--+|[—–―]) ?| - "),
}
_APOSTROPHE = re.compile(r"(?<=\w)['’](?=\w)")
_TO_STRAIGHT = str.maketrans(dict.fromkeys(APOSTROPHES, "'"))


def with_straight_apostrophes(word: str) -> str:
    return word.translate(_TO_STRAIGHT)


def known_spelling(token: str, vocabulary: Vocabulary) -> str:
    """The token itself, if it is known or nothing like it is."""
    if token in vocabulary.ids or token.isspace():
        return token
    return next((other for other in _spellings(token) if other in vocabulary.ids), token)


def _spellings(token: str) -> Iterator[str]:
    """The likest first."""
    if token[0].isalnum():
        for written in APOSTROPHES:
            if written in token:
                yield from (token.replace(written, other) for other in APOSTROPHES)
        return
    sign = token.strip(" " + GLUE)
    before, _, after = token.partition(sign)
    signs = [sign, unicodedata.normalize("NFKC", sign)]
    afters = [after, "", " ", GLUE]
    for opening, closing in _QUOTES:
        if sign in opening + closing and len(sign) == 1:
            opens = bool(before) or after == GLUE or sign in _ALWAYS_OPENING
            signs = [sign, *(opening if opens else closing)]
            afters = [GLUE, ""] if opens else ["", after]
    if set(sign) == {"."} and len(sign) > 1:
        sign = "..."
    if set(sign) == {"-"} and len(sign) > 1:
        sign = "--"
    for group in _ALIKE:
        if sign in group:
            signs += group
    for new_before in (before, "" if before else " "):
        for new_after in afters:
            yield from (new_before + other + new_after for other in signs)


def respelled(vocabulary: Vocabulary, text_words: list[str], rules: ReadingRules) -> dict[str, int]:
    """The model's words in their order, each with the id that it had. `text_words` come commonest first.

    The model has:   ␣"   don't   "   --   won't
    The text has:    ␣“   don’t   ”   ␣–␣
    It becomes:      ␣“   don’t   ”   ␣–␣   won’t     So the text's own marks take over what the model knows.
    """
    ids = vocabulary.ids
    if rules.strip_punctuation:  # the model will never be given those words again
        ids = {word: index for word, index in ids.items() if without_punctuation(word).split() == word.split()}
    if rules.lowercase:
        ids = _renamed(ids, {word: clean(word, ReadingRules(lowercase=True)) for word in ids})
    if apostrophe := next(filter(None, map(_APOSTROPHE.search, text_words)), None):
        ids = _renamed(ids, {word: _APOSTROPHE.sub(apostrophe.group(), word) for word in ids})
    for use in _USES.values():
        ours = next(filter(use.fullmatch, ids), None)
        theirs = next(filter(use.fullmatch, text_words), None)
        if ours and theirs:
            ids = _renamed(ids, {ours: theirs, theirs: ours})
    # A sign that is still new replaces the likest known one, unless the text uses that as well.
    known = Vocabulary(list(ids))
    used = set(text_words)
    names: dict[str, str] = {}
    for word in text_words:
        likest = known_spelling(word, known)
        if likest not in used:
            names.setdefault(likest, word)
    return _renamed(ids, names)


def quotation_marks(text_words: list[str]) -> list[str]:
    """The tokens of a text's usual kind: to open a line, to open elsewhere, and to close. Empty if it has none."""
    for opener in filter(_USES["a quotation opens"].fullmatch, text_words):
        closers = next(closing for opening, closing in _QUOTES if opener[1] in opening)
        closers = opener[1] if opener[1].isascii() else closers[1:].replace(opener[1], "")
        if closer := next((word for word in text_words if len(word) == 1 and word in closers), None):
            return [list(chain.from_iterable(split([opener[1] + "a"])))[0], opener, closer]
    return []


def is_rival_quote(token: str, marks: list[str]) -> bool:
    """Whether it is a double quotation mark of another kind than these."""
    sign = token.strip(" " + GLUE)
    return bool(marks) and len(sign) == 1 and sign in "".join(_QUOTES[0]) and sign not in "".join(marks)


def _renamed(ids: dict[str, int], names: dict[str, str]) -> dict[str, int]:
    """Where two words become one, the first stays, since it is the commoner: `i` is what `I` was."""
    renamed: dict[str, int] = {}
    for word, index in ids.items():
        renamed.setdefault(names.get(word, word), index)
    return renamed
