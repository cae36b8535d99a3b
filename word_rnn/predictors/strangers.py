"""The words of the text so far that the model lacks. Such a word, like a name, is likely to come again."""

from collections.abc import Iterable, Mapping

from word_rnn.tokens.tokenizers import is_word
from word_rnn.tokens.vocabulary import Vocabulary

MAX_STRANGERS = 1000

Strangers = Mapping[str, int]  # how often each came, with the newest last


def with_strangers(strangers: Strangers, tokens: Iterable[str], vocabulary: Vocabulary) -> Strangers:
    """After these tokens too."""
    new = [token for token in tokens if token not in vocabulary.ids and is_word(token)]
    if not new:
        return strangers
    counts = dict(strangers)
    for word in new:
        counts[word] = counts.pop(word, 0) + 1
        if len(counts) > MAX_STRANGERS:
            del counts[next(iter(counts))]
    return counts
