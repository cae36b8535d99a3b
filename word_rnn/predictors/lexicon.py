"""What follows from the spelling of a model's words. Each part is built when it is first needed."""

from functools import cached_property

from word_rnn.predictors.completions import Completions
from word_rnn.predictors.next_words import NextWords
from word_rnn.predictors.spelling import Spelling
from word_rnn.tokens.tokenizers import surface
from word_rnn.tokens.vocabulary import Vocabulary


class Lexicon:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary

    @cached_property
    def spelling(self) -> Spelling:
        """Of the words that are not in the vocabulary."""
        return Spelling([surface(word) for word in self._vocabulary.words])

    @cached_property
    def next_words(self) -> NextWords:
        return NextWords(self._vocabulary)

    @cached_property
    def completions(self) -> Completions:
        return Completions(self._vocabulary)
