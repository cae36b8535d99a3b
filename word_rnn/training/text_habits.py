"""Learns from a text which of its words are abbreviations, and which belong to speakers' tags or to headings."""

from collections import Counter

import numpy as np
import regex

from word_rnn.sampling.filters import MAX_HEADING_TOKENS
from word_rnn.sampling.punctuation import is_colon
from word_rnn.sources.formats.speakers import MIN_TAGGED_SHARE
from word_rnn.sources.rules import LINE_BREAK
from word_rnn.tokens.tokenizers import is_word
from word_rnn.tokens.vocabulary import LINE_END

MIN_USES = 3
MAX_TAG_TOKENS = 6  # a name and its colon
MIN_SHARE_WITH_PERIOD = 0.9
MAX_CHANCE = 0.01
_HEADING = regex.compile(
    r"""
      .*\w                                          # The storm
    | \P{Ll}*\p{Lu}{2}\P{Ll}*                       # THE STORM.
    | (\p{Lu}\w+\ )?(\d+|[IVXLC]+)(\ [.:-].*)       # Chapter 2. The storm.
    """,
    regex.VERBOSE,
)
_SHORT_WORD = regex.compile(r"[\p{L}\p{M}]{2,8}")


def abbreviations(ids: np.ndarray, words: list[str]) -> list[int]:
    """Words that nearly always have a period, but neither end a line nor come before a sentence's usual first words."""

    def count(some_ids: np.ndarray) -> np.ndarray:
        return np.bincount(some_ids, minlength=len(words))

    uses = count(ids)
    used = {words[word] for word in np.flatnonzero(uses)}
    opens_sentences = np.array([word == "I" or (word[:1].isupper() and word.lower() in used) for word in words])
    ends_lines = np.array([word in (LINE_END, LINE_BREAK) for word in words])
    periods = 1 + np.flatnonzero(np.array([word == "." for word in words])[ids[1:-1]])
    before, after = ids[periods - 1], ids[periods + 1]

    with_period = count(before)
    is_one = with_period >= np.maximum(MIN_USES, MIN_SHARE_WITH_PERIOD * uses)
    is_one &= count(before[opens_sentences[after]]) < with_period / 2
    is_one &= count(before[ends_lines[after]]) == 0
    is_one &= (1 - ends_lines[after].sum() / max(1, len(periods))) ** with_period < MAX_CHANCE  # of never ending one
    return [word for word in np.flatnonzero(is_one).tolist() if _SHORT_WORD.fullmatch(words[word])]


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


def heading_openers(ids: np.ndarray, words: list[str]) -> list[int]:
    """Of prose: the words that open more headings than paragraphs, such as `Chapter`."""
    lead = Counter[int]()
    for line in np.split(ids, 1 + np.flatnonzero(ids == words.index(LINE_END))):
        tokens = [words[word].strip() for word in line[:-1][: MAX_HEADING_TOKENS + 1]]
        if tokens and is_word(tokens[0]):
            is_heading = len(tokens) <= MAX_HEADING_TOKENS and _HEADING.fullmatch(" ".join(tokens))
            lead[int(line[0])] += 1 if is_heading else -1
    return sorted(word for word in lead if lead[word] > 0)
