"""Fine-tuning: a run that starts from a trained model, and goes on with another text."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from word_rnn.data.corpus import TokenStream, choose_vocabulary
from word_rnn.data.preparing import Splits
from word_rnn.data.settings import MAX_VOCAB_SIZE
from word_rnn.messages import WordRnnError
from word_rnn.model import Arrays, Model
from word_rnn.model_words import with_spelling
from word_rnn.network import Architecture
from word_rnn.store.loading import load_checkpoint
from word_rnn.tokens.vocabulary import Vocabulary
from word_rnn.train_settings import TrainSettings
from word_rnn.training.new_words import with_new_words
from word_rnn.training.recipe import PRESETS, overlay
from word_rnn.training.starts.command import Command
from word_rnn.training.starts.inheriting import fixed_by_model, inherited_settings


@dataclass(frozen=True)
class RunFromAModel:
    settings: TrainSettings
    splits: Splits
    vocabulary: Vocabulary  # the model's words, and then the text's new ones
    model: Model
    path: Path

    @property
    def known_words(self) -> int:
        return len(self.model.vocabulary)

    def weights(self, architecture: Architecture, train: TokenStream) -> Arrays:
        return with_new_words(self.model, train)


def start_from_a_model(command: Command, source: Path) -> RunFromAModel:
    checkpoint, path = load_checkpoint(source, needs_facts=False)  # its best; the new text is counted anew
    # Of the earlier run's settings, only those hold that say what the model is, and where and how text is read.
    earlier = inherited_settings(command, checkpoint, source)
    reading = {
        "data_dir": earlier.data_dir,
        "input_encoding": earlier.input_encoding,
        "column": None if command.names_a_text else earlier.column,
        "label_by": None if command.names_a_text else earlier.label_by,
        "raw": earlier.raw and "column" not in command.given,
    }
    fixed = fixed_by_model(checkpoint)
    settings = overlay(PRESETS[fixed["preset"]] | fixed | reading, command.given)
    splits = command.read(settings, checkpoint)
    model = _in_the_spelling_of(splits, checkpoint.model)
    vocabulary = _with_the_texts_words(model.vocabulary, splits, settings, is_capped="vocab_size" in command.given)
    return RunFromAModel(settings, splits, vocabulary, model, path)


def _in_the_spelling_of(splits: Splits, model: Model) -> Model:
    counts = splits.train.count_words()
    text_words = [splits.train.text.words[index] for index in np.argsort(-counts, kind="stable") if counts[index]]
    return with_spelling(model, text_words, splits.rules)


def _with_the_texts_words(known: Vocabulary, splits: Splits, settings: TrainSettings, is_capped: bool) -> Vocabulary:
    if settings.base and is_capped and settings.vocab_size < len(known):
        raise WordRnnError(f"--vocab_size must leave room for the {len(known):,} words that the model has.")
    # A model that has reached the default cap must still be able to learn new words.
    cap = settings.vocab_size + (0 if is_capped else len(known))
    return choose_vocabulary(splits.train, min(cap, MAX_VOCAB_SIZE), settings.min_count, known)
