"""`from utils import TextLoader`, as in hunkim/word-rnn-tensorflow."""

import os
from collections.abc import Iterable

import numpy as np

from word_rnn.data.batches import Batches
from word_rnn.data.corpus import TokenStream, choose_vocabulary
from word_rnn.data.preparing import read_corpus
from word_rnn.data.settings import TextSettings
from word_rnn.messages import WordRnnError, note
from word_rnn.sources.rules import AS_IT_STANDS
from word_rnn.tokens.vocabulary import Vocabulary


class TextLoader:
    """The original's tokens, ids and batches [batch_size, seq_length]. It writes nothing into the data folder."""

    def __init__(self, data_dir: str, batch_size: int, seq_length: int, encoding: str | None = None) -> None:
        self.data_dir = data_dir
        self.batch_size = batch_size
        self.seq_length = seq_length
        settings = TextSettings(os.fspath(data_dir), encoding, tokenizer="classic", valid_fraction=0)
        splits = read_corpus(settings, rules=AS_IT_STANDS, same_text=True)
        for decision in splits.decisions:
            note(decision)
        text = splits.train
        vocabulary = choose_vocabulary(text, len(text), 1, closed=True)
        self.vocab = vocabulary.ids
        self.words = vocabulary.words
        self.vocab_size = len(vocabulary)
        self._stream = TokenStream(text, vocabulary)
        self.create_batches()
        self.reset_batch_pointer()

    def build_vocab(self, sentences: Iterable[str]) -> list[dict[str, int] | list[str]]:
        vocabulary = Vocabulary(sorted(set(sentences)))
        return [vocabulary.ids, vocabulary.words]

    def create_batches(self) -> None:
        batches = Batches(self._stream, self.batch_size, self.seq_length, seed=0, classic=True)
        self.num_batches = batches.per_epoch
        if not self.num_batches:
            raise WordRnnError("Not enough data. Make seq_length and batch_size small.")
        self.tensor = self._stream[np.arange(self.num_batches * self.batch_size * self.seq_length)].astype(int)
        windows = [batches.read(0, position) for position in range(self.num_batches)]
        self.x_batches = [window.inputs.T.astype(int) for window in windows]
        self.y_batches = [window.targets.T.astype(int) for window in windows]

    def next_batch(self) -> tuple[np.ndarray, np.ndarray]:
        batch = self.x_batches[self.pointer], self.y_batches[self.pointer]
        self.pointer += 1
        return batch

    def reset_batch_pointer(self) -> None:
        self.pointer: int = 0
