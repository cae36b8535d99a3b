"""What passes from training to use: a model's shape, its named NumPy arrays, and JSON values."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from word_rnn.data.labels import folded, listed
from word_rnn.messages import WordRnnError, one_line
from word_rnn.network import Architecture
from word_rnn.sources.rules import ReadingRules
from word_rnn.tokens.reader import Reader
from word_rnn.tokens.tokenizers import Tokenizer, is_word, label
from word_rnn.tokens.vocabulary import NO_ID, Vocabulary

Arrays = dict[str, np.ndarray]
MOST_LABELS_LISTED = 60


# Among a model's facts:
WORD_COUNTS = "word_counts"  # [words]: how often its training text has each
TIMES_SEEN = "times_seen"  # [words]: the most often that any of its owner's texts had each. A rare word is private
FOREIGN_WORDS = "foreign_words"  # the ids that it says only if the prime has them
LABEL_LINES = "label_lines"  # [labels + 1]: how many lines of its text have each label, and last, how many have none
PUBLIC = 2**62  # the times seen of a word that came from a base, and so tells nothing of the owner


def check_weights(architecture: Architecture, weights: Arrays) -> None:
    """Raises ValueError unless these are the finite float32 weights of such a network."""
    if not 0 < architecture.num_layers < len(weights):
        raise ValueError(f"it cannot hold {architecture.num_layers} layers")
    for name, shape in architecture.shapes().items():
        if name not in weights or weights[name].shape != shape or weights[name].dtype != np.float32:
            raise ValueError(f"{name} should be a float32 array of shape {shape}")
        if not np.isfinite(weights[name]).all():
            raise ValueError(f"{name} is not finite")


@dataclass(frozen=True)
class SamplingDefaults:
    """How a model writes when no flag says."""

    full_stops: bool = True  # without them, as in speech transcripts, each line is a sentence
    # Quotes and brackets. Each has the ids that `open` it and that `close` it, and whether the last may stand `alone`.
    pairs: list[dict[str, Any]] = field(default_factory=list)
    opening: list[Any] | None = None  # the network's layers to start from, instead of blank ones
    # Each of these is a list of ids:
    abbreviations: list[int] = field(default_factory=list)  # words whose period ends no sentence
    speakers: list[int] = field(default_factory=list)  # the words of the names in tags such as `Ana:`
    line_openers: list[int] = field(default_factory=list)  # words of such tags that stand nowhere else
    heading_openers: list[int] = field(default_factory=list)  # where one opens a line, that is mostly a heading


ID_LISTS = ("abbreviations", "speakers", "line_openers", "heading_openers")


@dataclass(frozen=True)
class Model:
    """All that sampling, scoring and export need. The defaults describe a bare network, which takes text as it is."""

    architecture: Architecture
    tokenizer: Tokenizer
    vocabulary: Vocabulary
    weights: Arrays
    rules: ReadingRules = ReadingRules()
    facts: Arrays = field(default_factory=dict)  # about the training text, such as its counts
    mixture: dict[str, Any] = field(default_factory=dict)  # how the network is weighed against its helpers
    sampling: SamplingDefaults | None = None
    keeps_secrets: bool = False  # see `sampling/secrets.py`
    common_codes: list[str] = field(default_factory=list)  # of its text, such as a phone number that it gives often
    expects_strangers: bool = False  # to come again, when it scores; see `predictors/strangers.py`

    @property
    def is_bare(self) -> bool:
        """As the original's models are: it draws each word just by its probability, and spells no unknown word."""
        return self.sampling is None

    @cached_property
    def reader(self) -> Reader:
        return Reader(self.rules, self.tokenizer, self.vocabulary, self.word_counts)

    @cached_property
    def fingerprint(self) -> str:
        """Equal for equal weights."""
        digest = hashlib.sha256()
        for name in sorted(self.weights):
            digest.update(np.ascontiguousarray(self.weights[name]).data)
        return digest.hexdigest()

    @property
    def word_counts(self) -> np.ndarray:
        return self.facts.get(WORD_COUNTS, np.zeros(len(self.vocabulary)))

    @property
    def label_lines(self) -> np.ndarray:
        return self.facts.get(LABEL_LINES, np.append(np.zeros(len(self.architecture.labels), np.int64), 1))

    def label_id(self, label: str | None) -> int:
        """NO_ID stands for no label."""
        labels = self.architecture.labels
        if label is None:
            return NO_ID
        if not labels:
            raise WordRnnError("This model has no labels. Leave out --label, or train one with --label_by.")
        ids = {folded(known): index for index, known in enumerate(labels)}
        if folded(label) not in ids:
            rest = " word-rnn info lists them all." if len(labels) > MOST_LABELS_LISTED else ""
            known = listed(labels, MOST_LABELS_LISTED)
            raise WordRnnError(f"The model has no label '{one_line(label)}'. Its labels are: {known}.{rest}")
        return ids[folded(label)]

    @cached_property
    def frequencies(self) -> np.ndarray:
        counts = self.word_counts + 1
        return counts / counts.sum()

    @cached_property
    def is_word(self) -> np.ndarray:
        return np.array([token.isalnum() or is_word(token) for token in self.vocabulary.words])

    @cached_property
    def tokens_by_label(self) -> dict[str, str]:
        """Backwards, so that <eos> is the line end even if the training text has such a word."""
        return {label(token): token for token in reversed(self.vocabulary.words)}

    @cached_property
    def white_space(self) -> dict[str, str]:
        """The tokens that cannot be seen, by the names that they are shown with, such as <eos>."""
        return {label(token): token for token in self.vocabulary.words if token.isspace()}
