"""What passes from training to use. It is all named NumPy arrays and JSON values."""

from dataclasses import dataclass, field
from typing import Any

from word_rnn.architecture import Architecture, Arrays
from word_rnn.sources.rules import ReadingRules
from word_rnn.tokens.tokenizers import Tokenizer
from word_rnn.tokens.vocabulary import Vocabulary


@dataclass(frozen=True)
class SamplingDefaults:
    """How a model writes when no flag says."""

    is_plain: bool = True  # it draws as the original did: 200 tokens, each just by its probability
    full_stops: bool = True  # without them, as in speech transcripts, each line is a sentence
    # Quotes and brackets. Each has the ids that `open` it and that `close` it, and whether the last may stand `alone`.
    pairs: list[dict[str, Any]] = field(default_factory=list)
    opening: list[Any] | None = None  # the network's layers to start from, instead of blank ones


@dataclass(frozen=True)
class Model:
    """All that sampling, scoring and export need. The defaults describe a network alone, which takes text as it is."""

    architecture: Architecture
    tokenizer: Tokenizer
    vocabulary: Vocabulary
    weights: Arrays
    rules: ReadingRules = ReadingRules()
    facts: Arrays = field(default_factory=dict)  # about the training text, such as its counts
    mixture: dict[str, Any] = field(default_factory=dict)  # how the network is weighed against its helpers
    sampling: SamplingDefaults = SamplingDefaults()
    spells_unknown: bool = False  # by default, an unknown word's letters count in its score
