"""From `--data_dir` to tokenised training, validation and test text."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from word_rnn.data.cache import joined, tokenize_files
from word_rnn.data.choosing import Choices, choose_reading
from word_rnn.data.corpus import Excerpt
from word_rnn.data.holding_out import hold_out
from word_rnn.data.labels import describe_labels, require_useful
from word_rnn.data.settings import TextSettings
from word_rnn.messages import WordRnnError
from word_rnn.sources.looks import Looks
from word_rnn.sources.notes import Notes, describe, list_files

MIN_TRAINING_TOKENS = 4


@dataclass(frozen=True)
class Splits(Choices):
    train: Excerpt
    valid: Excerpt | None
    test: Excerpt | None

    @property
    def fingerprint(self) -> str:
        """Equal for the same training and validation tokens, however their files were saved."""
        texts = [self.train.text, *([self.valid.text] if self.valid else [])]
        return "+".join(dict.fromkeys(text.fingerprint for text in texts))


def read_corpus(settings: TextSettings, looks: Looks | None = None, **options: Any) -> Splits:
    """The options are those of `choose_reading`."""
    looks = looks or Looks()
    with choose_reading(settings, looks=looks, **options) as choices:
        return _read_splits(choices, settings, looks)


def _read_splits(choices: Choices, settings: TextSettings, looks: Looks) -> Splits:
    sources = choices.sources
    parts = choices.parts_of_files()
    notes_of: dict[Path, Notes] = {}

    def read(paths: list[Path], shuffle: bool = False) -> Excerpt:
        files = {path: parts[path] for path in paths}
        text = tokenize_files(files, choices.tokenizer, settings.input_encoding, choices.rules, shuffle, looks)
        notes_of.update(zip(paths, text.notes, strict=True))
        if all(word.isspace() for word in text.words):
            causes = describe(notes_of) or ["Put text in it, or leave it out."]
            raise WordRnnError(f"{list_files(paths)} is empty: it has no words to learn. {causes[-1]}")
        return Excerpt(text, [(0, len(text))])

    train = read(sources.train, shuffle=choices.rules.has_items)
    valid = read(sources.valid) if sources.valid else None
    test = read(sources.test) if sources.test else None
    if len(train) < MIN_TRAINING_TOKENS:
        cure = f"Training needs at least {MIN_TRAINING_TOKENS} words, and thousands to learn anything."
        raise WordRnnError(f"{list_files(sources.train)} is too short. {cure}")
    decisions = choices.decisions + describe(notes_of)
    if settings.label_by:
        lines = train.count_lines()
        require_useful(lines, settings.label_by)
        decisions.append(describe_labels(lines, choices.rules))
    if not all(text.valid for text in sources.texts):
        spared = {parts[path].text for text in sources.texts if text.valid for path in text.train}
        train, held_out = hold_out(train.text, settings.valid_fraction, choices.rules.has_items, spared)
        valid = joined([valid, held_out]) if valid and held_out else valid or held_out
    return Splits(choices.paths, sources, choices.rules, choices.tokenizer, decisions, train, valid, test)
