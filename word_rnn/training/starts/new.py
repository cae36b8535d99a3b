"""A new run: it takes its words from its text, and starts from random weights."""

from dataclasses import dataclass

from word_rnn.data.batches import expected_counts
from word_rnn.data.corpus import TokenStream, choose_vocabulary
from word_rnn.data.preparing import Splits
from word_rnn.model import Arrays
from word_rnn.network import Architecture
from word_rnn.tokens.vocabulary import Vocabulary
from word_rnn.train_settings import TrainSettings
from word_rnn.training.random_weights import glorot_weights, scaled_weights
from word_rnn.training.recipe import PRESETS, overlay
from word_rnn.training.starts.command import Command


@dataclass(frozen=True)
class NewRun:
    settings: TrainSettings
    splits: Splits
    vocabulary: Vocabulary
    known_words = 0  # so many, at the start of the vocabulary, were learnt from another text
    model = None  # that it starts from

    def weights(self, architecture: Architecture, train: TokenStream) -> Arrays:
        if self.settings.initializer == "glorot":
            return glorot_weights(architecture, self.settings.seed)
        return scaled_weights(architecture, expected_counts(train), self.settings.seed)


def start_new(command: Command) -> NewRun:
    settings = overlay(PRESETS[command.asked.preset], command.given)
    splits = command.read(settings)
    closed = splits.tokenizer.name == "classic"
    vocabulary = choose_vocabulary(splits.train, settings.vocab_size, settings.min_count, closed=closed)
    return NewRun(settings, splits, vocabulary)
