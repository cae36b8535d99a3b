"""Learns from a text which of its words are abbreviations, and which belong to speakers' tags."""

from collections import Counter

import numpy as np

from word_rnn.sampling.punctuation import is_colon
from word_rnn.sources.formats.speakers import MIN_TAGGED_SHARE
from word_rnn.sources.rules import LINE_BREAK
from word_rnn.tokens.vocabulary import LINE_END

MIN_USES = 3
MAX_TAG_TOKENS = 6  # a name and its colon
MAX_ABBREVIATION = 8  # letters
MIN_SHARE_WITH_PERIOD = 0.9
MAX_CHANCE = 0.01


def abbreviations(ids: np.ndarray, words: list[str]) -> list[int]:
    """Words that nearly always have a period, and that never end a line where a sentence's last word would have."""
    is_period = np.array([word == "." for word in words])[ids]
    ends_line = np.array([word in (LINE_END, LINE_BREAK) for word in words])[ids]
    before_periods = np.flatnonzero(is_period[1:-1])
    at_line_ends = before_periods[ends_line[before_periods + 2]]
    uses, with_period, last_in_line = (
        np.bincount(some, minlength=len(words)) for some in (ids, ids[before_periods], ids[at_line_ends])
    )
    chance_of_never = (1 - len(at_line_ends) / max(1, len(before_periods))) ** with_period
    is_one = (with_period >= np.maximum(MIN_USES, MIN_SHARE_WITH_PERIOD * uses)) & (last_in_line == 0)
    found = np.flatnonzero(is_one & (chance_of_never < MAX_CHANCE)).tolist()
    return [word for word in found if words[word].isalpha() and len(words[word]) <= MAX_ABBREVIATION]


def words_of_tags(ids: np.ndarray, words: list[str]) -> tuple[list[int], list[int]]:
    """Of tags such as `Ana:`: the words of their names, and those first words that only ever open a line."""
    is_space = np.array([word.isspace() for word in words])[ids]
    colons = {index for index, word in enumerate(words) if is_colon(word)}
    starts = np.flatnonzero(~is_space & np.append(True, is_space[:-1]))
    tags = Counter[tuple[int, ...]]()
    for start in starts:
        head = ids[start : start + MAX_TAG_TOKENS].tolist()
        end = next((at for at, word in enumerate(head) if word in colons or words[word].isspace()), 0)
        if end and head[end] in colons:
            tags[tuple(head[:end])] += 1
    recurring = [tag for tag, uses in tags.items() if uses >= MIN_USES]
    if sum(tags[tag] for tag in recurring) < MIN_TAGGED_SHARE * len(starts):
        return [], []
    elsewhere = set(np.delete(ids, starts).tolist())
    return sorted({word for tag in recurring for word in tag}), sorted({tag[0] for tag in recurring} - elsewhere)
