"""Finds a model's own spelling of a token that it does not know: another quotation mark, dash or spacing."""

import unicodedata
from collections.abc import Iterator

from word_rnn.tokens.vocabulary import Vocabulary
from word_rnn.tokens.words import GLUE

_APOSTROPHES = "'’ʼ`´"
# For each kind of quotation mark: those that can open a quotation, and those that can close it.
_QUOTES = (('"“„«»', '"”“»«'), ("'‘‚‹", "'’‘›"))
_ALWAYS_OPENING = "“„‘‚"
_ALIKE = (("—", "--", "–", "―", "-"), ("-", "‐", "‑", "−"), ("…", "..."))


def known_spelling(token: str, vocabulary: Vocabulary) -> str:
    """The token itself, if it is known or nothing like it is."""
    if token in vocabulary.ids or token.isspace():
        return token
    return next((other for other in _spellings(token) if other in vocabulary.ids), token)


def _spellings(token: str) -> Iterator[str]:
    """The likest first."""
    if token[0].isalnum():
        for written in _APOSTROPHES:
            if written in token:
                yield from (token.replace(written, other) for other in _APOSTROPHES)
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
