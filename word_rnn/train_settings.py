"""The options of `train`, after those in `data/settings.py`. None means off, or derived in `training/recipe.py`."""

import math
import re
from dataclasses import dataclass

from word_rnn.data.settings import TextSettings
from word_rnn.network import CELLS, Architecture
from word_rnn.options import Check, Heading, at_least, between, one_of, option, positive
from word_rnn.store.loading import BASES

MAX_WORDS_FOR_FULL_SOFTMAX = 4000
_FOLDER_NAME = Check(
    lambda name: bool(re.fullmatch(r'[^./\\:*?"<>|\x00-\x1f][^/\\:*?"<>|\x00-\x1f]{0,79}', name)),
    "a folder's name: up to 80 characters, with no dot first and none of / \\ : * ? \" < > |",
)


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
    layer_rate_share: float | None = option(
        None, "of that rate, for the layers' matrices; without it 1, or less when a base is fine-tuned", between(0, 1)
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
        "fast",
        "fast ones stand in for the equations of network.py where they agree; plain runs those, in float32",
        one_of("fast", "plain"),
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


@dataclass(frozen=True)
class ModelSettings(TextSettings):
    _model = Heading("Model")
    base: str | None = option(None, "start from the model that ships with word_rnn, and fine-tune it", one_of(*BASES))
    preset: str = option(
        "default", "a set of defaults, which other flags beat", one_of("default", "classic", "medium", "large")
    )
    model: str = option("lstm", "the recurrent cell", one_of(*CELLS))
    rnn_size: int = option(256, "units in each layer", between(1, 16_384))
    num_layers: int = option(2, "recurrent layers", between(1, 64))
    embedding_size: int | None = option(None, "the width of a word's vector; without it, rnn_size", between(1, 16_384))
    tie_embeddings: bool = option(True, "use one table of word vectors for input and output")
    normalize: bool = option(True, "RMS-normalise the embeddings and the last layer's output")
    residual: bool = option(True, "add each layer's input to its output, from the second layer on")
    initializer: str = option("scaled", "first weights: ours, or the original's", one_of("scaled", "glorot"))
    mix: str = option(
        "all",
        "the helpers stored with the network: counts of the training text, votes of the recent text, both or none",
        one_of("all", "counts", "recent", "network"),
    )


@dataclass(frozen=True)
class TrainSettings(StepSettings, ModelSettings):
    _schedule = Heading("Learning rate schedule")
    schedule: str = option(
        "linear",
        "linear holds the rate, then lowers it to zero by the end",
        one_of("linear", "exponential", "constant"),
    )
    warmup_steps: int | None = option(
        None, "steps over which the rate rises; without it 50, or a tenth of a short run", at_least(0)
    )
    decay_rate: float = option(0.97, "the rate's factor each epoch; selects the exponential schedule", positive(1))
    decay_after: int = option(0, "epochs to leave out of that decay; selects the exponential schedule", at_least(0))
    patience: int | None = option(None, "failed validations after which the rate is divided", at_least(1))
    cost_threshold: float = option(1.003, "a validation fails if its cost is above the best times this", at_least(1))
    divide_lr: float = option(2.0, "what the rate is divided by when patience runs out", at_least(1))
    rollback: bool = option(True, "go back to the best weights when patience runs out")
    inverse_time_steps: float | None = option(
        None, "after a failed validation, divide the rate by 1 + steps since / this", positive()
    )
    halving: bool = option(False, "once validation stalls, halve the rate at each; stop when it stalls again")
    on_divergence: str = option("rollback", "what to do when the cost explodes", one_of("rollback", "warn", "stop"))

    _stopping = Heading("Stopping")
    num_epochs: int | None = option(
        None, "passes over the text; without any limit, what suits the corpus's size", at_least(1)
    )
    max_steps: int | None = option(None, "steps to train for", at_least(1))
    max_minutes: float | None = option(None, "minutes to run for, start-up and the last save included", positive())
    min_learning_rate: float | None = option(None, "stop when the rate falls below this", positive())
    target_cost: float | None = option(
        None, "stop at this validation cost, or training cost if nothing is held out", positive()
    )
    early_stopping: int | None = option(
        None, "stop after this many validations in a row without a new best", at_least(1)
    )

    _saving = Heading("Saving and continuing")
    save_dir: str = option("save", "the folder for checkpoints")
    save_every: int = option(1000, "steps between saves; 0 for none", at_least(0))
    save_minutes: float = option(10.0, "minutes between saves; 0 for none", at_least(0))
    keep: int = option(2, "recent checkpoints to keep besides the best; 0 keeps all", at_least(0))
    init_from: str | None = option(None, "a save folder, checkpoint or .zip to continue, or to fine-tune on other text")
    resume: bool = option(False, "continue the run in save_dir")

    _reports = Heading("Validation and reports")
    log_dir: str = option("logs", "the folder that gets a folder for each run")
    run_name: str | None = option(None, "the run's name there and in TensorBoard; without it, the time", _FOLDER_NAME)
    valid_every: int | None = option(
        None, "steps between validations; without it each epoch, and within long ones", at_least(1)
    )
    eval_train: bool = option(False, "evaluate the whole training text at each validation too")
    report_every: int = option(100, "steps between reports", at_least(1))
    sample_every: int | None = option(
        None, "print a sample every so many steps; without it, TensorBoard gets one now and then", at_least(1)
    )
    param_stats: bool = option(False, "statistics and histograms of weights and gradients at each report")
    profile: bool = option(False, "print where the time went")
    quiet: bool = option(False, "print no progress, only notes and warnings")
