"""The options of `train` that shape a step, and say where it runs. `training/recipe.py` derives what is left None."""

import math
from dataclasses import dataclass

from word_rnn.architecture import Architecture
from word_rnn.options import Heading, at_least, between, one_of, option, positive

MAX_WORDS_FOR_FULL_SOFTMAX = 4000


@dataclass(frozen=True)
class StepSettings:
    _optimizer = Heading("Optimiser")
    batch_size: int | None = option(
        None, "rows in a batch; without it 50, or fewer for a small corpus", between(1, 65_536)
    )
    seq_length: int | None = option(
        None, "time steps in a batch; without it 25, or fewer for a small corpus", between(1, 4096)
    )
    optimizer: str = option("adam", "Adam with decoupled weight decay, or plain SGD", one_of("adam", "sgd"))
    learning_rate: float | None = option(
        None, "the highest rate; without it, one that suits the model", positive(1_000_000)
    )
    beta1: float = option(0.0, "Adam's momentum: its decay of the mean gradient", between(0, 0.999))
    beta2: float = option(0.999, "Adam's decay of the mean squared gradient", between(0, 0.99999))
    weight_decay: float | None = option(
        None, "decoupled weight decay; without it, more for a smaller corpus", at_least(0)
    )
    dropout: float | None = option(
        None, "a fixed share of units to drop; without it, more as the text is reread", between(0, 0.9)
    )
    average_weights: bool = option(True, "from the third epoch on, validate and save a running average of the weights")
    grad_clip: float = option(1.0, "the largest global gradient norm; 0 for no limit", at_least(0))
    softmax: str = option("auto", "for training; auto samples above 4,000 words", one_of("auto", "full", "sampled"))
    sampled_words: int = option(1536, "words in each step's sampled softmax", at_least(16))
    seed: int = option(0, "for first weights, batches, dropout and sampled words", between(0, 2**31 - 1))

    _hardware = Heading("Hardware")
    device: str = option("auto", "auto uses the GPUs if there are any", one_of("auto", "cpu", "gpu"))
    precision: str = option(
        "auto", "of matrix products; auto is bfloat16 where the device has it", one_of("auto", "float32", "bfloat16")
    )
    kernels: str = option(
        "fast", "plain runs the equations of nn/model.py as they are written, in float32", one_of("fast", "plain")
    )
    threads: int | None = option(None, "CPU cores to use; without it, all", between(1, 1024))
    gpu_mem: float | None = option(None, "the share of each GPU's memory to use at most", positive(1))

    def sample_size(self, architecture: Architecture) -> int | None:
        """The words in each step's softmax, or None for all."""
        is_large = architecture.vocab_size > max(MAX_WORDS_FOR_FULL_SOFTMAX, 2 * self.sampled_words)
        is_sampled = self.softmax == "sampled" or (self.softmax == "auto" and is_large)
        return self.sampled_words if is_sampled else None

    def dropout_rate(self, parameters_per_token: float, epochs_done: float) -> float:
        """Text that is read for the first time cannot be overfitted, so dropout grows with each rereading.

        It grows further the more room the model has to learn the text by heart.
        """
        if self.dropout is not None:
            return self.dropout
        ceiling = min(0.8, max(0.05, 0.2 + 0.14 * math.log(parameters_per_token)))
        return ceiling * epochs_done / (epochs_done + 4)

    def averaging_lag(self, epochs_done: float) -> float:
        """0 for no averaging. While the model still learns fast, an average would only trail behind it."""
        return min(0.2, 0.02 * epochs_done) if self.average_weights and epochs_done >= 2 else 0.0
