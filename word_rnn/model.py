"""What passes from training to use: a model's shape, its named NumPy arrays, and JSON values."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from word_rnn.sources.rules import ReadingRules
from word_rnn.tokens.tokenizers import Tokenizer
from word_rnn.tokens.vocabulary import Vocabulary

Arrays = dict[str, np.ndarray]

NORMALIZED_RMS = 0.5
NORMALIZE_EPSILON = 1e-6
# These have a row for each word, so a step that uses few words can update few rows.
WORD_TABLES = ("embedding", "output_embedding", "output_bias")

# Among a model's facts:
WORD_COUNTS = "word_counts"  # [words]: how often its training text has each
TIMES_SEEN = "times_seen"  # [words]: the most often that any of its owner's texts had each. A rare word is private
FOREIGN_WORDS = "foreign_words"  # the ids that it says only if the prime has them
PUBLIC = 2**62  # the times seen of a word that came from a base, and so tells nothing of the owner


@dataclass(frozen=True)
class Cell:
    """The facts of a kind of recurrent cell. `nn/model.py` has its equations."""

    gates: tuple[str, ...]  # as they stand side by side in a layer's kernels
    state_parts: int  # part 0 is the output h; an LSTM's part 1 is its memory c
    gates_per_product: tuple[int, ...]  # a GRU needs its reset gate before it can multiply for its candidate
    learning_rate: float  # what suits Adam at 256 units

    def product_widths(self, units: int) -> list[int]:
        return [gates * units for gates in self.gates_per_product]


CELLS = {
    "lstm": Cell(("input", "forget", "candidate", "output"), 2, (4,), 0.008),
    "gru": Cell(("reset", "update", "candidate"), 1, (2, 1), 0.008),
    "rnn": Cell(("candidate",), 1, (1,), 0.005),
}


@dataclass(frozen=True)
class Architecture:
    model: str
    vocab_size: int
    rnn_size: int
    num_layers: int
    embedding_size: int
    tie_embeddings: bool
    normalize: bool
    residual: bool

    @property
    def cell(self) -> Cell:
        return CELLS[self.model]

    @property
    def output_table(self) -> str:
        return "embedding" if self.tie_embeddings else "output_embedding"

    @property
    def feature_size(self) -> int:
        """The width of what the softmax reads."""
        return self.embedding_size if self.tie_embeddings else self.rnn_size

    @property
    def parameters(self) -> int:
        return sum(math.prod(shape) for shape in self.shapes().values())

    def state_shape(self, rows: Any) -> tuple[int, int, Any, int]:
        return (self.num_layers, self.cell.state_parts, rows, self.rnn_size)

    def shapes(self) -> dict[str, tuple[int, ...]]:
        shapes: dict[str, tuple[int, ...]] = {"embedding": (self.vocab_size, self.embedding_size)}
        gate_units = len(self.cell.gates) * self.rnn_size
        for layer in range(self.num_layers):
            input_kernel, recurrent_kernel, bias = layer_names(layer)
            shapes[input_kernel] = (self.rnn_size if layer else self.embedding_size, gate_units)
            shapes[recurrent_kernel] = (self.rnn_size, gate_units)
            shapes[bias] = (gate_units,)
        if self.feature_size != self.rnn_size:
            shapes["projection"] = (self.rnn_size, self.feature_size)
        if self.normalize:
            shapes["output_gain"] = (self.feature_size,)
        if not self.tie_embeddings:
            shapes["output_embedding"] = (self.vocab_size, self.feature_size)
        shapes["output_bias"] = (self.vocab_size,)
        return shapes

    def check(self, weights: Arrays) -> None:
        """Raises ValueError unless these are the finite float32 weights of such a model."""
        if not 0 < self.num_layers < len(weights):
            raise ValueError(f"it cannot hold {self.num_layers} layers")
        for name, shape in self.shapes().items():
            if name not in weights or weights[name].shape != shape or weights[name].dtype != np.float32:
                raise ValueError(f"{name} should be a float32 array of shape {shape}")
            if not np.isfinite(weights[name]).all():
                raise ValueError(f"{name} is not finite")


def layer_names(layer: int) -> tuple[str, str, str]:
    return f"layer{layer}/input_kernel", f"layer{layer}/recurrent_kernel", f"layer{layer}/bias"


def perplexity(cost: float) -> float:
    return math.exp(min(cost, 700))  # more would overflow


def figures_of(cost: float, accuracy: float) -> dict[str, float]:
    return {"cost": cost, "perplexity": perplexity(cost), "entropy": cost / math.log(2), "accuracy": accuracy}


def highest_sane_cost(vocab_size: int) -> float:
    """Far worse than guessing: only a model that has diverged gets here."""
    return 2 * math.log(vocab_size) + 5


@dataclass(frozen=True)
class SamplingDefaults:
    """How a model writes when no flag says."""

    is_plain: bool = True  # it draws as the original did: 200 tokens, each just by its probability
    full_stops: bool = True  # without them, as in speech transcripts, each line is a sentence
    # Quotes and brackets. Each has the ids that `open` it and that `close` it, and whether the last may stand `alone`.
    pairs: list[dict[str, Any]] = field(default_factory=list)
    opening: list[Any] | None = None  # the network's layers to start from, instead of blank ones
    keeps_secrets: bool = False  # see `sampling/secrets.py`
    common_codes: list[str] = field(default_factory=list)  # of its text, such as a phone number that it gives often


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
