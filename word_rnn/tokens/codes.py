"""Codes: the strings that are no language, and so may be someone's secret.

A code is a number of five or more digits, an e-mail address, a handle, a link, or a mix of letters and digits. It is
found in text, not in tokens, so `555-0142`, `555 0142` and `5550142` are alike under every tokenizer.
"""

from collections.abc import Iterator

import regex

from word_rnn.tokens.words import UNSPACED

_LETTER = rf"[\p{{L}}--{UNSPACED}]"
_WORD = rf"[{_LETTER}\p{{M}}\d_]++"
_LONG_NUMBER = regex.compile(r"\d(?:(?:,|[\p{Zs}\p{Pd}()./]{0,3})\d){4,}")
_JOINED_WORDS = regex.compile(rf"@?{_WORD}(?:(?:://|/?[\-.:/@+=?&#%$!*~]){_WORD})*+", regex.V1)
_ADDRESS_OR_MIX = regex.compile(rf"@|://|\w\.{_LETTER}{{2}}|^(?=.*\d).*{_LETTER}", regex.V1)
_HINT = regex.compile(r"[\d@/]|\.\w")  # every code has one, and most text has none


def codes_in(text: str) -> Iterator[regex.Match[str]]:
    if _HINT.search(text):
        yield from _LONG_NUMBER.finditer(text)
        yield from (joined for joined in _JOINED_WORDS.finditer(text) if _ADDRESS_OR_MIX.search(joined[0]))


def holds_code(text: str) -> bool:
    return any(codes_in(text))
