"""Finds phrases: those of a flag in a vocabulary, in any letter case, and those that a text has said."""

from fnmatch import fnmatchcase
from glob import escape
from operator import contains

import numpy as np
import regex

from word_rnn.messages import WordRnnError, one_line
from word_rnn.model import Model
from word_rnn.tokens.tokenizers import is_word, surface

Phrase = list[list[int]]  # for each of its tokens, the ids that spell it
_ENDINGS = ("", "'s", "’s")


def banned_phrase(model: Model, text: str) -> Phrase:
    """A star in a word stands for any letters. A word's possessive goes with it."""
    if model.tokenizer.name == "chars":  # to which a word is banned inside other words anyway
        text = text.strip("*") or text
    phrase = []
    for number, part in enumerate(regex.split(r"(?<!\S)(?=\S*\*)(\S*[^\s*]\S*)", text.strip())):
        if number % 2:
            pattern = "*".join(map(escape, part.casefold().split("*")))
            words = enumerate(model.vocabulary.words)
            phrase.append([index for index, word in words if _fits(surface(word).casefold(), pattern)])
        else:
            phrase += [_with_possessives(model, token) for token in model.reader.tokens(part.strip(" "))]
    return phrase


def _fits(word: str, pattern: str) -> bool:
    return any(fnmatchcase(word, pattern + ending) for ending in _ENDINGS)


def _with_possessives(model: Model, token: str) -> list[int]:
    endings = _ENDINGS if is_word(token) else [""]
    return [word for ending in endings for word in model.vocabulary.spellings(token + ending)]


def wanted_phrase(model: Model, text: str, flag: str) -> Phrase:
    tokens = model.reader.tokens(text.strip())
    if not tokens:
        raise WordRnnError(f"{flag} is empty, as this model reads it. Give a word or a phrase.")
    words = model.vocabulary.words
    phrase = []
    for number, token in enumerate(tokens, 1):
        typed = surface(token).casefold()
        known = [word for word in model.vocabulary.spellings(token) if word != model.vocabulary.unknown_id]
        bare = [word for word in known if surface(words[word]).casefold() == typed]
        # Some tokenizers leave signs on a word. Only the last word of a phrase may have more of them.
        longer = [word for word in known if surface(words[word]).casefold().startswith(typed)]
        phrase.append(longer if number == len(tokens) else bare)
        if not phrase[-1]:
            raise WordRnnError(f"The model does not know '{one_line(surface(token))}'. Give {flag} another word.")
    return phrase


def ends_of(phrase: Phrase, ids: list[int]) -> list[int]:
    """Each place in the ids where the phrase has just been said."""
    starts = range(len(ids) - len(phrase) + 1)
    return [start + len(phrase) for start in starts if all(map(contains, phrase, ids[start : start + len(phrase)]))]


def followers(ids: np.ndarray, length: int) -> list[int]:
    """What came next at each earlier place where the ids had the same `length` tokens as they end on."""
    places = np.arange(length, len(ids))
    for back in range(1, min(length, len(ids)) + 1):
        places = places[ids[places - back] == ids[-back]]
    return ids[places].tolist()
