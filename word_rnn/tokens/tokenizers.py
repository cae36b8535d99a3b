"""Splits text into tokens and joins them again. To add a tokenizer, list it in TOKENIZERS."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain

import regex

from word_rnn.messages import WordRnnError, one_line
from word_rnn.sources.lines import tidy
from word_rnn.sources.rules import LINE_BREAK
from word_rnn.tokens import words
from word_rnn.tokens.vocabulary import LINE_END, UNKNOWN

MAX_UNBROKEN_CHARACTERS = 1_000_000
MAX_MARKS_IN_A_ROW = 1_000  # normalising sorts them, in quadratic time
_MARK = regex.compile(r"\p{M}")
_TOO_MANY_MARKS = regex.compile(rf"(?<!\p{{M}})\p{{M}}{{{MAX_MARKS_IN_A_ROW + 1}}}")
_CHARACTER = re.compile(rf"(?s){UNKNOWN}|.")
# Before anything that cannot combine with what precedes it, and is not inside a literal <unk>.
_BEFORE_CHARACTER = regex.compile(r"(?r)(?<!<(?:u|un|unk)?)[^\p{M}\u1100-\u11ff\U00016d67]")
_SPACE = regex.compile(r"\s")
_BEFORE_SPACE = regex.compile(r"(?r)\s")


@dataclass(frozen=True)
class Tokenizer:
    name: str
    boundary: regex.Pattern[str]  # searches backwards for a place where a cut changes no token
    split_texts: Callable[[Iterable[str]], Iterator[list[str]]]  # of consecutive texts that were cut at a `boundary`
    spell: Callable[[str, str], str]  # given the previous token and this one, the text that this one adds
    normalizes: bool = True  # so that é is the same, whether it was saved as one character or as two

    def with_indentation(self) -> "Tokenizer":
        """The variant for text whose indentation matters."""
        return _INDENTED_WORDS if self.name == "words" else self

    def normalize(self, text: str) -> str:
        if not self.normalizes:
            return text
        # A run that long must cover one of every so many characters, so most texts need no full search.
        if _MARK.search(text[::MAX_MARKS_IN_A_ROW]) and _TOO_MANY_MARKS.search(text):
            raise WordRnnError(f"The text has a letter with over {MAX_MARKS_IN_A_ROW:,} combining marks. Remove them.")
        return unicodedata.normalize("NFC", text)

    def stream(self, pieces: Iterable[str], name: str = "The text") -> Iterator[list[str]]:
        """The tokens of a text that arrives in pieces, cut anywhere."""
        return self.split_texts(map(self.normalize, self._recut(pieces, name)))

    def split(self, text: str) -> list[str]:
        return list(chain.from_iterable(self.split_texts([self.normalize(tidy(text))])))

    def join(self, tokens: Iterable[str], previous: str = LINE_END) -> str:
        tokens = list(tokens)
        return "".join(map(self.spell, [previous, *tokens], tokens))

    def _recut(self, pieces: Iterable[str], name: str) -> Iterator[str]:
        rest = ""
        for piece in pieces:
            rest += piece
            if (cut := self.boundary.search(rest)) and cut.start():
                yield rest[: cut.start()]
                rest = rest[cut.start() :]
            elif len(rest) > MAX_UNBROKEN_CHARACTERS and "  " in rest:
                rest = regex.sub(" +", " ", rest)  # only `words` cannot cut a run of spaces, and it reads them as one
            elif len(rest) > MAX_UNBROKEN_CHARACTERS:
                raise WordRnnError(
                    f"{name} runs for over {MAX_UNBROKEN_CHARACTERS:,} characters without a break, from "
                    f"'{one_line(rest[:30])}'. Remove that part, or use --tokenizer chars."
                )
        yield rest


def _split_at_spaces(text: str) -> list[str]:
    tokens: list[str] = []
    for line in text.split(LINE_END):
        tokens += line.split()
        tokens.append(LINE_END)
    return tokens[:-1]


def _spell_with_spaces(previous: str, token: str) -> str:
    return token if LINE_END in (previous, token) else f" {token}"


def _spell_as_it_is(previous: str, token: str) -> str:
    return token


_INDENTED_WORDS = Tokenizer("words", words.INDENTED_BOUNDARY, words.split_indented, words.spell)
TOKENIZERS = {
    "words": Tokenizer("words", words.BOUNDARY, words.split, words.spell),
    "whitespace": Tokenizer("whitespace", _BEFORE_SPACE, partial(map, _split_at_spaces), _spell_with_spaces),
    "chars": Tokenizer("chars", _BEFORE_CHARACTER, partial(map, _CHARACTER.findall), _spell_as_it_is),
    # The original's: no line ends, and no Unicode normalisation, which its vocabularies did not have.
    "classic": Tokenizer("classic", _BEFORE_SPACE, partial(map, str.split), _spell_with_spaces, normalizes=False),
}


def label(token: str) -> str:
    """A token as visible text with no white space in it, for lists of the vocabulary."""
    if token == LINE_BREAK:
        return "<br>"
    visible = one_line(token.replace(LINE_END, "<eos>").replace(" ", "▁").replace(words.GLUE, "⁀"))
    return _SPACE.sub(lambda space: f"\\u{ord(space.group()):04x}", visible)


def surface(token: str) -> str:
    """A token as a reader sees it: without the spacing that it carries."""
    return label(token) if token.isspace() else token.strip(" " + words.GLUE)


def is_word(token: str) -> bool:
    """It has a letter or a digit, so it is neither a sign nor white space."""
    return any(map(str.isalnum, token))
