"""The `words` tokenizer's rules: how text splits into words and signs, and joins again unchanged.

A word never holds a space, so it has one id wherever it stands. Signs remember the spacing:

    He said: "well-off".      He | said | : | ␣" | well | - | off | " | .

- A sign keeps the space before it.
- Before a word, a space is implied after another word or a closing sign, unless a script without spaces is involved.
- Where the text differs from that, a space or GLUE is added to the sign before, or stands as a token after a word.

`export/tokenizer/cutting.py` says the same for other languages, and a test holds the two together.
"""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain, pairwise
from typing import NamedTuple

import regex

from word_rnn.sources.rules import LINE_BREAK, UNSPACED_SCRIPTS
from word_rnn.tokens.vocabulary import LINE_END, UNKNOWN

GLUE = "\r"  # "no space here". No text holds this character, because line ends are all LF by now.

UNSPACED = rf"[\p{{L}}&&[{UNSPACED_SCRIPTS}ーｰ]]"
LETTER = rf"[[\p{{L}}\p{{N}}]--{UNSPACED}]"
IN_WORD = rf"[{LETTER}\p{{M}}\u200c\u200d\xad]"
_WORD = rf"{LETTER}{IN_WORD}*+(?:(?:['’_]|(?<=\d)[.,:/](?=\d)){LETTER}{IN_WORD}*+)*+"
URL = rf"""(?:https?://|www\.)[{IN_WORD}[!-~]--[<>"]]*[{IN_WORD}/=]"""
EMAIL = r"[a-zA-Z0-9][a-zA-Z0-9._+\-]{0,63}+@[a-zA-Z0-9\-]++(?:\.[a-zA-Z0-9\-]++)+"
EXTENDER = r"[\p{M}\p{Emoji_Modifier}\U000e0020-\U000e007f]|\u200d\p{Extended_Pictographic}?"
_SIGN = rf"\.{{2,}}|-{{2,}}|(?:\p{{Regional_Indicator}}{{2}}|[^ ])(?:{EXTENDER})*+"
_PIECE = regex.compile(rf" *+(?:\n|{UNSPACED}\p{{M}}*+|{UNKNOWN}|{URL}|{EMAIL}|[#@]?{_WORD}|{_SIGN})| +", regex.V1)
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
WORD_START = rf"[#@]?{LETTER}|{UNKNOWN}"
CLOSING = r"""[[\p{Pe}\p{Pf}\p{Terminal_Punctuation}"'%…]--[\u3000-\u303f\uff00-\uffef]]"""
_SPACED_WORD = regex.compile(WORD_START, regex.V1)
UNSPACED_LETTER = regex.compile(UNSPACED, regex.V1)
_CLOSING_SIGN = regex.compile(f"{CLOSING}+", regex.V1)

# No piece reaches across the start of a match, so text can be cut there.
BOUNDARY = regex.compile(rf"(?r)(?<! )[ \n{UNSPACED}]", regex.V1)
INDENTED_BOUNDARY = regex.compile(rf"(?r)(?<! )\n|(?<![ \t\n{LINE_BREAK}])[ {UNSPACED}]", regex.V1)


class _Role(NamedTuple):
    token: str
    is_word: bool
    takes_space_before: bool
    takes_space_after: bool
    corrections: tuple[str, str]  # what must be put before it: if no space is implied there, and if one is


@lru_cache(maxsize=1 << 16)
def _role(piece: str) -> _Role:
    bare = piece.lstrip(" ")
    space = " " if piece.startswith(" ") else ""
    if _SPACED_WORD.match(bare):
        return _Role(bare, True, True, True, (space, "" if space else GLUE))
    if UNSPACED_LETTER.match(bare):
        return _Role(bare, True, False, False, (space, space))
    return _Role(space + bare, False, False, bool(_CLOSING_SIGN.fullmatch(space + bare)), ("", ""))


def _correct_spacing(tokens: list[str], previous: _Role, correction: str) -> None:
    if previous.is_word or previous.token.endswith(LINE_END):
        tokens.append(correction)
    else:
        tokens[-1] += correction


_SplitChunk = tuple[list[str], _Role, _Role]  # its tokens, and the roles of its first and last piece


class _Chunks(dict[str, _SplitChunk]):
    """Most of a text is the same few chunks again and again, so each short one is split only once."""

    def __missing__(self, chunk: str) -> _SplitChunk:
        roles = list(map(_role, _PIECE.findall(chunk)))
        # So that there is only one line-end token.
        tokens = [" ", LINE_END] if roles[0].token == " \n" else [roles[0].token]
        for previous, role in pairwise(roles):
            if correction := role.corrections[previous.takes_space_after]:
                _correct_spacing(tokens, previous, correction)
            tokens.append(role.token)
        if len(self) >= _CHUNKS_REMEMBERED:
            self.clear()
        if len(chunk) < 40:
            self[chunk] = tokens, roles[0], roles[-1]
        return tokens, roles[0], roles[-1]


class _IndentedChunks(_Chunks):
    def __missing__(self, chunk: str) -> _SplitChunk:
        if len(chunk) == 1 or chunk[0] not in _ENDS:
            return super().__missing__(chunk)
        return [chunk[0], chunk[1:]], _role(LINE_END), _role(LINE_END)


_chunks = _Chunks()
_indented_chunks = _IndentedChunks()


def split(texts: Iterable[str], pattern: re.Pattern[str] = _CHUNK, chunks: _Chunks = _chunks) -> Iterator[list[str]]:
    tokens: list[str] = []
    previous = _role(LINE_END)
    plain_word = _role(" word")
    for text in texts:
        for chunk, plain_words in pattern.findall(text):
            its_tokens, first, last = chunks[chunk]
            if correction := first.corrections[previous.takes_space_after]:
                _correct_spacing(tokens, previous, correction)
            tokens += its_tokens
            previous = last
            if plain_words:
                if not previous.takes_space_after:
                    _correct_spacing(tokens, previous, " ")
                tokens += plain_words.split()
                previous = plain_word
        yield tokens[:-1]
        del tokens[:-1]  # the last one may still get a correction
    yield tokens


def split_indented(texts: Iterable[str]) -> Iterator[list[str]]:
    """A line's indentation is one token, so that each depth has its own."""
    # Indentation is found after a line end, so the first line borrows one.
    texts = iter(texts)
    batches = split(chain([LINE_END + next(texts, "")], texts), _INDENTED_CHUNK, _indented_chunks)
    first = next(tokens for tokens in batches if tokens)
    return chain([first[1:]], batches)


def spell(previous: str, token: str) -> str:
    """The text that `token` adds after `previous`."""
    if previous.endswith(" ") and token.startswith(" "):  # a model can draw these in a row
        return token[1:].removesuffix(GLUE)
    if _role(previous).takes_space_after and _role(token).takes_space_before:
        return " " + token.removesuffix(GLUE)
    return token.removesuffix(GLUE)
