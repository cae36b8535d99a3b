"""What a sample took from the corpus: whole sentences, by their fingerprints, and the longest run of tokens."""

import numpy as np

from word_rnn.data.hashing import sequence_hashes
from word_rnn.data.settings import TextSettings
from word_rnn.data.tokenized import TokenizedText
from word_rnn.model import Model
from word_rnn.sampling.punctuation import is_full_stop
from word_rnn.sampling.settings import SampleSettings
from word_rnn.tokens.tokenizers import is_word
from word_rnn.tokens.vocabulary import LINE_END, NO_ID

FINGERPRINTS = "sentence_fingerprints"  # among a model's facts, in order


class Fingerprinter:
    """Gives each sentence or line a number that depends on its words and their order, but not on its signs."""

    def __init__(self, words: list[str]) -> None:
        self._is_end = np.array([word == LINE_END or is_full_stop(word) for word in words])
        self._is_word = np.array([is_word(word) for word in words])

    def is_end(self, ids: np.ndarray) -> np.ndarray:
        return (ids != NO_ID) & self._is_end[np.maximum(ids, 0)]

    def __call__(self, ids: np.ndarray) -> np.ndarray:
        is_end = self.is_end(ids)
        is_word = (ids == NO_ID) | self._is_word[np.maximum(ids, 0)]
        sentence = (np.cumsum(is_end) - is_end)[is_word]
        starts = np.flatnonzero(np.diff(sentence, prepend=-1))
        return sequence_hashes(ids[is_word], starts)

    def are_all_in(self, ids: np.ndarray, known: np.ndarray) -> bool:
        found = self(ids)
        places = known.searchsorted(found)
        return bool(len(found) and (places < len(known)).all() and (known[places] == found).all())


def read_compared_text(model: Model, settings: SampleSettings) -> TokenizedText:
    from word_rnn.data.preparing import read_corpus  # slow to import, and few samples need it

    text = TextSettings(
        data_dir=settings.corpus, input_encoding=settings.input_encoding, tokenizer=model.tokenizer.name
    )
    return read_corpus(text, rules=model.rules, same_text=True).train.text


def longest_copied_runs(text: TokenizedText, samples: list[list[str]]) -> list[int]:
    ids = {word: index for index, word in enumerate(text.words)}
    longest = [0] * len(samples)
    overlap = max(map(len, samples)) + 1
    block = np.zeros(0, np.int32)
    for fresh in text.blocks(0, len(text)):
        block = np.concatenate([block[-overlap:], fresh])
        order = np.argsort(block, kind="stable")
        bounds = np.searchsorted(block[order], np.arange(len(ids) + 2))
        for number, sample in enumerate(samples):
            # run_before[p] is the length of the match that ends just before place p of the block.
            run_before, places = np.zeros(len(block) + 1, np.int32), order[:0]
            for token in sample:
                word = ids.get(token, len(ids))
                earlier, places = places, order[bounds[word] : bounds[word + 1]]
                runs = run_before[places] + 1
                run_before[earlier + 1] = 0
                run_before[places + 1] = runs
                longest[number] = max(longest[number], int(runs.max(initial=0)))
    return longest
