"""What passes from training to use. It is all named NumPy arrays and JSON values."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from word_rnn.architecture import Architecture, Arrays
from word_rnn.sources.rules import ReadingRules
from word_rnn.tokens.reader import Reader
from word_rnn.tokens.tokenizers import Tokenizer
from word_rnn.tokens.vocabulary import Vocabulary


@dataclass(frozen=True)
class Model:
    """All that sampling, scoring and export need. The defaults describe a network alone, which takes text as it is."""

    architecture: Architecture
    tokenizer: Tokenizer
    vocabulary: Vocabulary
    weights: Arrays
    reading: ReadingRules = ReadingRules()
    tables: Arrays = field(default_factory=dict)  # counts and other facts of the training text, of any dtype
    mixture: dict[str, Any] = field(default_factory=dict)  # how the network is weighed against its helpers
    sampling: dict[str, Any] = field(default_factory=dict)  # how to draw text when no flag says

    @cached_property
    def reader(self) -> Reader:
        return Reader(self.reading, self.tokenizer, self.vocabulary)
