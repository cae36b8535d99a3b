"""Codes: the strings that are no language, and so may be someone's secret.

A code is a number of five or more digits, an e-mail address, a handle, a link, or a mix of letters and digits. It is
found in text, not in tokens, so `555-0142`, `555 0142` and `5550142` are alike under every tokenizer.
"""

from collections.abc import Iterator

import regex

from word_rnn.tokens.words import UNSPACED

COMMON_CODE = 5  # times in a text; a password may well be repeated, but seldom so often

_YEAR = r"(?:1[5-9]|20)\d\d"
_DAY_OR_MONTH = r"(?:[0-2]?\d|3[01])"
_DAY_AND_MONTH = rf"{_DAY_OR_MONTH}[-./]{_DAY_OR_MONTH}"
_DATE = rf"\b(?:{_YEAR}[-./]{_DAY_AND_MONTH}|{_DAY_AND_MONTH}[-./]{_YEAR}|{_YEAR}\p{{Pd}}{_YEAR})(?![-./]?\d)"
_BETWEEN_DIGITS = r"(?:,|[\p{Zs}\p{Pd}()./_·]{0,3})"
# A date, or a span of years, is language, so the search skips it.
_LONG_NUMBER = regex.compile(rf"{_DATE}(*SKIP)(*FAIL)|\d(?:{_BETWEEN_DIGITS}\d){{4,}}")

_LETTER = rf"[\p{{L}}--{UNSPACED}]"
_WORD = rf"[{_LETTER}\p{{M}}\d_]++"
_JOINED_WORDS = regex.compile(rf"@?{_WORD}(?:(?:://|/?[\-.:/@+=?&#%$!*~]){_WORD})*+", regex.V1)
_ADDRESS_OR_MIX = regex.compile(rf"@|://|\w\.{_LETTER}{{2}}|^(?=.*\d).*{_LETTER}", regex.V1)

_HINT = regex.compile(r"[\d@/]|\.\w")  # every code has one, and most text has none
# Searches backwards for a place that no code can reach across, whatever text follows.
BETWEEN_CODES = regex.compile(rf"(?r)(?<=\n|{UNSPACED})|(?<=\p{{L}}\p{{P}}*)(?= )", regex.V1)


def codes_in(text: str) -> Iterator[regex.Match[str]]:
    if _HINT.search(text):
        yield from _LONG_NUMBER.finditer(text)
        yield from (joined for joined in _JOINED_WORDS.finditer(text) if _ADDRESS_OR_MIX.search(joined[0]))


def holds_code(text: str) -> bool:
    return not text.isalpha() and any(codes_in(text))
