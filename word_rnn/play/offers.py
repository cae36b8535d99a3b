"""The words that the page offers at the caret."""

from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile

import regex

from word_rnn.messages import WordRnnError
from word_rnn.play.edits import Edit, before_more_text, of_a_word
from word_rnn.play.playable import Playable
from word_rnn.predictors.next_words import Prediction
from word_rnn.tokens.lookalikes import APOSTROPHES
from word_rnn.tokens.reader import Reader
from word_rnn.tokens.tokenizers import is_word
from word_rnn.tokens.words import IN_WORD

OFFERS = 10
CONTEXT_CHARACTERS = 1000  # they are read again at each key press
_REST_OF_A_WORD = regex.compile(rf"(?:[{APOSTROPHES}]?{IN_WORD})*", regex.V1)


@dataclass(frozen=True)
class Offer:
    word: str
    probability: float
    is_ending: bool  # of the word that the caret is in; or else it is a next word
    edit: Edit


def at_the_caret(model: Playable, reader: Reader, before: str, after: str, label: str | None) -> list[Offer]:
    """A half-typed word's endings come first. Next words follow, if it may be whole already."""
    before = before[-CONTEXT_CHARACTERS:]
    line = before.rpartition("\n")[2]
    begun = _begun_word(reader, line)
    rest = "".join(_REST_OF_A_WORD.findall(after)[:1]) if begun else ""
    endings = _endings(model, before.removesuffix(begun), begun, label) if begun else []
    if not rest:  # from the word itself on, it is likelier to be whole
        endings = list(takewhile(lambda ending: ending.word != begun, endings))
    offers = [Offer(each.word, each.probability, True, Edit(each.word, begun, rest)) for each in endings]
    if offers and (rest or not begun[-1].isalnum() or model.unknown_words(begun)):
        return offers
    for each in model.predict(before, OFFERS, label=label):
        edit = before_more_text(of_a_word(model, line, each.word), after)
        offers.append(Offer(each.word, each.probability, False, edit))
    return [offer for offer in offers if offer.edit.adds]


def _begun_word(reader: Reader, line: str) -> str:
    """With an apostrophe at its end, as in `don'`."""
    stem = line[:-1] if line.endswith(tuple(APOSTROPHES)) else line
    *_, last, space = "", *reader.cut(stem)
    is_begun = is_word(last) and not space and stem.endswith(last)
    return last + line.removeprefix(stem) if is_begun else ""


def _endings(model: Playable, context: str, begun: str, label: str | None) -> list[Prediction]:
    with suppress(WordRnnError):  # a model of characters has no words to finish
        return model.start(context, label).predict(OFFERS, begun)
    return []
