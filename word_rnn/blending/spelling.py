"""Gives the parents of a blend the same case, quotes, apostrophes and dashes, so that their words can be matched."""

from dataclasses import replace

import numpy as np

from word_rnn.model import Model
from word_rnn.model_words import with_spelling, with_words
from word_rnn.sources.rules import LINE_BREAK
from word_rnn.tokens.lookalikes import is_rival_quote, quotation_marks


def in_one_spelling(parents: list[Model]) -> list[Model]:
    """That of the first parent's text, and of the next one's for whatever that lacks."""
    rules = replace(
        parents[0].rules,
        lowercase=any(parent.rules.lowercase for parent in parents),
        strip_punctuation=any(parent.rules.strip_punctuation for parent in parents),
    )
    words_of_texts = list(map(_words_of_its_text, parents))
    marks = next(filter(None, map(quotation_marks, words_of_texts)), [])
    wanted = marks + [word for words in words_of_texts for word in words]

    def is_kept(word: str) -> bool:
        return rules.has_items if word == LINE_BREAK else not is_rival_quote(word, marks)

    respelled = []
    for parent in parents:
        parent = with_spelling(replace(parent, rules=rules), wanted, rules)
        respelled.append(with_words(parent, np.flatnonzero(list(map(is_kept, parent.vocabulary.words)))))
    return respelled


def _words_of_its_text(model: Model) -> list[str]:
    """The commonest first."""
    counts = model.word_counts
    return [model.vocabulary.words[word] for word in np.argsort(-counts, kind="stable") if counts[word]]
