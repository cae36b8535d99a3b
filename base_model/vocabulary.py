"""Chooses the words that the base will know."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping

from more_itertools import chunked, flatten

from base_model.sources import Passage, listed_words

VOCABULARY_SIZE = 50_000
PASSAGES_IN_A_BOOK = 60

RUDE_WORDS = listed_words("rude_words.txt")
PERSONAL = re.compile(r"[@#]\w|://|www\.|\d{5}")  # a handle, a tag, an address, or a number that is no quantity


def choose_words(passages: Mapping[str, list[Passage]], readings: Mapping[str, int]) -> set[str]:
    """Each book votes with the square root of its count, so a word of many books beats the hero of one."""
    votes: dict[str, float] = defaultdict(float)
    sources_by_word: dict[str, set[str]] = defaultdict(set)
    for source, of_source in passages.items():
        for book in chunked(of_source, PASSAGES_IN_A_BOOK):
            for word, count in Counter(flatten(book)).items():
                votes[word] += readings[source] * count**0.5
                sources_by_word[word].add(source)
    # What only one source says is its own: a nickname in a chat, a witness's name, a blogger's pet word.
    shared = [word for word, sources in sources_by_word.items() if len(sources) > 1]
    fit_to_say = [word for word in shared if not RUDE_WORDS.search(word) and not PERSONAL.search(word)]
    return set(sorted(fit_to_say, key=lambda word: -votes[word])[:VOCABULARY_SIZE])
