"""The `words` tokenizer's rules: how text splits into words and signs, and joins again unchanged.

A word never holds a space, so it has one id wherever it stands. Signs remember the spacing:

    He said: "well-off".      He | said | : | ␣" | well | - | off | " | .

- A sign keeps the space before it.
- Before a word, a space is implied after another word or a closing sign, unless a script without spaces is involved.
- Where the text differs from that, a space or GLUE is added to the sign before, or stands as a token after a word.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import regex

from word_rnn.sources.rules import LINE_BREAK
from word_rnn.tokens.vocabulary import LINE_END, UNKNOWN

GLUE = "\r"  # "no space here". No text holds this character, because line ends are all LF by now.

UNSPACED = r"[\p{L}&&[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ーｰ]]"
_LETTER = rf"[[\p{{L}}\p{{N}}]--{UNSPACED}]"
_IN_WORD = rf"[{_LETTER}\p{{M}}\u200c\u200d\xad]"
_WORD = rf"{_LETTER}{_IN_WORD}*+(?:(?:['’_]|(?<=\d)[.,:/](?=\d)){_LETTER}{_IN_WORD}*+)*+"
_URL = rf"""(?:https?://|www\.)[{_IN_WORD}[!-~]--[<>"]]*[{_IN_WORD}/=]"""
_EMAIL = r"[a-zA-Z0-9][a-zA-Z0-9._+\-]{0,63}+@[a-zA-Z0-9\-]++(?:\.[a-zA-Z0-9\-]++)+"
_EXTENDER = r"[\p{M}\p{Emoji_Modifier}\U000e0020-\U000e007f]|\u200d\p{Extended_Pictographic}?"
_SIGN = rf"\.{{2,}}|-{{2,}}|(?:\p{{Regional_Indicator}}{{2}}|[^ ])(?:{_EXTENDER})*+"
_PIECE = regex.compile(
    rf" *+(?:\n|{UNSPACED}\p{{M}}*+|{UNKNOWN}|{_URL}|{_EMAIL}|[#@]?{_WORD}|{_SIGN})| +",
    regex.V1,
)
# Words of common Latin or Cyrillic letters with only spaces around them. They are their own tokens.
_PLAIN_WORDS = r"(?: [ a-zA-Zß-öø-ÿа-я]*[a-zA-Zß-öø-ÿа-я](?= ))?"
# A chunk runs from one BOUNDARY to the next: a space, a line end, or one of the commoner unspaced letters.
_CHUNK = re.compile(rf"( *(?:[^ \n][^ \n\u3041-\u3096\u4e00-\u9fa5]*|\n)| +)({_PLAIN_WORDS})")
# The same, where a line's end and the next line's indentation are one chunk.
_ENDS = LINE_END + LINE_BREAK
_INDENTED_CHUNK = re.compile(
    rf"([{_ENDS}][ \t]*| *[^ {_ENDS}][^ {_ENDS}\u3041-\u3096\u4e00-\u9fa5]*| +)({_PLAIN_WORDS})"
)
_CHUNKS_REMEMBERED = 1 << 17
_SPACED_WORD = regex.compile(rf"[#@]?{_LETTER}|{UNKNOWN}", regex.V1)
UNSPACED_LETTER = regex.compile(UNSPACED, regex.V1)
_CLOSING_SIGN = regex.compile(
    r"""[[\p{Pe}\p{Pf}\p{Terminal_Punctuation}"'%…]--[\u3000-\u303f\uff00-\uffef]]+""", regex.V1
)

# No piece reaches across the start of a match, so text can be cut there.
BOUNDARY = regex.compile(rf"(?r)(?<! )[ \n{UNSPACED}]", regex.V1)
INDENTED_BOUNDARY = regex.compile(rf"(?r)(?<! )\n|(?<![ \t\n{LINE_BREAK}])[ {UNSPACED}]", regex.V1)


class _Role(NamedTuple):
    token: str
    is_word: bool
    follows_space: bool
    takes_space_before: bool
    takes_space_after: bool


@lru_cache(maxsize=1 << 16)
def _role(piece: str) -> _Role:
    bare = piece.lstrip(" ")
    follows_space = piece.startswith(" ")
    if _SPACED_WORD.match(bare):
        return _Role(bare, True, follows_space, True, True)
    if UNSPACED_LETTER.match(bare):
        return _Role(bare, True, follows_space, False, False)
    token = " " + bare if follows_space else bare
    return _Role(token, False, follows_space, False, bool(_CLOSING_SIGN.fullmatch(token)))


def _is_spaced_as_implied(role: _Role, space_implied: bool) -> bool:
    return not role.is_word or role.follows_space == (space_implied and role.takes_space_before)


def _correct_spacing(tokens: list[str], previous: _Role, word: _Role) -> None:
    correction = " " if word.follows_space else GLUE
    if previous.is_word or previous.token.endswith(LINE_END):
        tokens.append(correction)
    else:
        tokens[-1] += correction


@dataclass(slots=True)
class _SplitChunk:
    tokens: list[str]
    first: _Role
    last: _Role
    fits_after: tuple[bool, bool]  # whether its start is spaced as implied: after no implied space, and after one


class _Chunks(dict[str, _SplitChunk]):
    """Most of a text is the same few chunks again and again, so each short one is split only once."""

    def __missing__(self, chunk: str) -> _SplitChunk:
        roles = list(map(_role, _PIECE.findall(chunk)))
        # So that there is only one line-end token.
        tokens = [" ", LINE_END] if roles[0].token == " \n" else [roles[0].token]
        for previous, role in pairwise(roles):
            if not _is_spaced_as_implied(role, previous.takes_space_after):
                _correct_spacing(tokens, previous, role)
            tokens.append(role.token)
        if len(self) >= _CHUNKS_REMEMBERED:
            self.clear()
        fits = _is_spaced_as_implied(roles[0], False), _is_spaced_as_implied(roles[0], True)
        entry = _SplitChunk(tokens, roles[0], roles[-1], fits)
        if len(chunk) < 40:
            self[chunk] = entry
        return entry


class _IndentedChunks(_Chunks):
    """A line's indentation is one token, so that each depth has its own."""

    def __missing__(self, chunk: str) -> _SplitChunk:
        if len(chunk) == 1 or chunk[0] not in _ENDS:
            return super().__missing__(chunk)
        return _SplitChunk([chunk[0], chunk[1:]], _role(LINE_END), _role(LINE_END), (True, True))


_chunks = _Chunks()
_indented_chunks = _IndentedChunks()


def split(texts: Iterable[str], indented: bool = False) -> Iterator[list[str]]:
    pattern = _INDENTED_CHUNK if indented else _CHUNK
    chunks = _indented_chunks if indented else _chunks
    tokens: list[str] = []
    previous = _role(LINE_END)
    plain_word = _role(" word")
    for text in texts:
        for chunk, plain_words in pattern.findall(text):
            found = chunks[chunk]
            if not found.fits_after[previous.takes_space_after]:
                _correct_spacing(tokens, previous, found.first)
            tokens += found.tokens
            previous = found.last
            if plain_words:
                if not previous.takes_space_after:
                    _correct_spacing(tokens, previous, plain_word)
                tokens += plain_words.split()
                previous = plain_word
        yield tokens[:-1]
        del tokens[:-1]  # the last one may still get a correction
    yield tokens


def spell(previous: str, token: str) -> str:
    """The text that `token` adds after `previous`."""
    if previous.endswith(" ") and token.startswith(" "):  # a model can draw these in a row
        return token[1:].removesuffix(GLUE)
    if _role(previous).takes_space_after and _role(token).takes_space_before:
        return " " + token.removesuffix(GLUE)
    return token.removesuffix(GLUE)
