"""Whether a text is in English, and so whether the English base suits it."""

from word_rnn.data.corpus import Excerpt

# These make up a fifth or more of English prose, and an eighth even of posts. Other languages share only a few.
_SMALL_WORDS = "the of and to that it you with he she is was for this not have be my we they are but"
_LEAST_SHARE = 0.08


def is_english(excerpt: Excerpt) -> bool:
    small_words = set(_SMALL_WORDS.split())
    small = words = 0
    for word, count in zip(excerpt.text.words, excerpt.count_words().tolist(), strict=True):
        if word[0].isalpha():
            words += count
            small += count if word.lower() in small_words else 0
    return small > _LEAST_SHARE * words
