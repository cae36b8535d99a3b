"""A checkpoint in memory: a model, the record of its run, and what the next step would need."""

from dataclasses import dataclass, field
from typing import Any

from word_rnn.model import Arrays, Model

# Among a record's figures: those of the whole model, of its network alone, and of its counts alone.
PERPLEXITIES = [f"{part}{text}_perplexity" for part in ("", "network_", "ngram_") for text in ("valid", "test")]


@dataclass(frozen=True)
class Record:
    """The run that made a checkpoint, as JSON values."""

    run: str  # also the name of its log folder
    settings: dict[str, Any]  # every option, the derived ones too
    progress: dict[str, Any]
    valid_cost: float | None = None  # the network's, with these very weights; the lowest marks the best checkpoint
    figures: dict[str, Any] = field(default_factory=dict)  # all else that was measured of this very model
    is_fitted: bool = False  # whether the model has had the fitting that ends a run
    given: dict[str, Any] = field(default_factory=dict)  # the options that the user named
    known_words: int = 0  # so many, at the start of the vocabulary, came trained from the model that was fine-tuned
    corpus: str | None = None  # a fingerprint; the original's folders have none
    device: str | None = None
    words_per_second: float | None = None
    extensions: dict[str, dict[str, Any]] = field(default_factory=dict)


@dataclass(frozen=True)
class Checkpoint:
    model: Model
    record: Record
    training_state: Arrays = field(default_factory=dict)  # empty unless it was asked for, and is there

    @property
    def step(self) -> int:
        return int(self.record.progress["step"])
