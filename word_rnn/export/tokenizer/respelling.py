"""The rules that give a token that the model lacks the spelling of one that it has, as `known_spelling` does."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import product

import regex

from word_rnn.export.tokenizer.patterns import CUT, Rule, any_of, literal, replace
from word_rnn.tokens.lookalikes import ALIKE_SIGNS, APOSTROPHES, known_spelling
from word_rnn.tokens.tokenizers import is_word
from word_rnn.tokens.vocabulary import Vocabulary
from word_rnn.tokens.words import GLUE

_APOSTROPHE = regex.compile(rf"(?<=\w)[{APOSTROPHES}]")
_RUNS = {sign * length for sign in ".-" for length in range(2, 11)}
_FULL_WIDTH = set(map(chr, range(0xFF01, 0xFF5F)))


def respelling_rules(vocabulary: Vocabulary) -> Iterator[Rule]:
    """For text with a CUT on either side of every token."""
    if not vocabulary.is_open:
        return
    known_spaces = any_of(word for word in vocabulary.words if word.isspace())
    yield replace(rf"(?<={CUT})(?!{known_spaces}{CUT})\s+(?={CUT})", "")  # white space is never an unknown word

    unknown = defaultdict(set)  # by the known token that each becomes
    if apostrophes := Counter(_APOSTROPHE.findall(" ".join(vocabulary.words))):
        ((usual, _),) = apostrophes.most_common(1)
        exceptions = [word for word in vocabulary.words if _APOSTROPHE.sub(usual, word) != word]
        yield _usual_apostrophe(usual, exceptions)
        for word in exceptions:
            with_usual = _APOSTROPHE.sub(usual, word)
            unknown[known_spelling(with_usual, vocabulary)].add(with_usual)
    for sign in _signs_in_every_spacing(vocabulary):
        unknown[known_spelling(sign, vocabulary)].add(sign)

    for known in vocabulary.words:
        if others := unknown[known] - {known}:
            yield replace(f"(?<={CUT}){any_of(others)}(?={CUT})", known)


def _usual_apostrophe(usual: str, exceptions: list[str]) -> Rule:
    """The exceptions are words that the model knows with another apostrophe."""
    in_an_exception = [
        f"(?<={CUT}{literal(word[: found.end()])}){literal(word[found.end() :])}{CUT}"
        for word in exceptions
        for found in _APOSTROPHE.finditer(word)
    ]
    others = APOSTROPHES.replace(usual, "")
    return replace(rf"(?<=\w)[{others}]" + "".join(f"(?!{place})" for place in in_an_exception), usual)


def _signs_in_every_spacing(vocabulary: Vocabulary) -> Iterator[str]:
    known = {word.strip(" " + GLUE) for word in vocabulary.words if word.strip() and not is_word(word)}
    return map("".join, product(["", " "], known | ALIKE_SIGNS | _RUNS | _FULL_WIDTH, ["", " ", GLUE]))
