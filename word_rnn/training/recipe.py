"""The presets, the defaults that depend on the corpus, and the learning rate of each step."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from word_rnn.data.settings import MAX_VOCAB_SIZE
from word_rnn.loop.progress import Budget, Progress
from word_rnn.messages import note
from word_rnn.network import CELLS, WORD_TABLES, Architecture
from word_rnn.train_settings import TrainSettings

PRESETS: dict[str, dict[str, Any]] = {
    "default": {},
    "medium": {"rnn_size": 384, "batch_size": 64, "seq_length": 35, "sampled_words": 2048},
    "large": {"rnn_size": 640, "embedding_size": 384, "batch_size": 96, "seq_length": 35, "sampled_words": 3072},
    "classic": {
        "tokenizer": "classic",
        "vocab_size": MAX_VOCAB_SIZE,
        "valid_fraction": 0.0,
        "tie_embeddings": False,
        "normalize": False,
        "residual": False,
        "initializer": "glorot",
        "mix": "network",
        "batch_size": 50,
        "seq_length": 25,
        "learning_rate": 0.002,
        "beta1": 0.9,
        "weight_decay": 0.0,
        "dropout": 0.0,
        "average_weights": False,
        "grad_clip": 5.0,
        "softmax": "full",
        "schedule": "exponential",
        "warmup_steps": 0,
        "num_epochs": 50,
        "report_every": 50,
        "precision": "float32",
        "gpu_mem": 0.666,
    },
}

BUDGET = ("num_epochs", "max_steps", "max_minutes")
# When a run is continued with a new value for one on the right, the one on the left is derived again.
DERIVED_FROM = {
    "learning_rate": ("optimizer",),
    "weight_decay": ("optimizer", "learning_rate", "batch_size", "seq_length"),
    "warmup_steps": (*BUDGET, "batch_size", "seq_length"),
    "layer_rate_share": (*BUDGET, "batch_size", "seq_length"),
}
MAX_EPOCHS_IN_A_TIME_BUDGET = 60
HELPERS_EFFORT = 1.5  # of fitting the mixture on a token, against training on one
DECAY_SHARE = 0.7  # of a linear schedule: the rate holds, then falls to zero over this last part
FAMILIAR_EPOCHS = 2
FAMILIAR_RATE_SHARE = 0.2  # of a new model's rate
BASE_LAYER_RATE_SHARE = 0.15  # a base's layers know far more grammar than one text can teach, and forget it easily
STEPS_TO_LEARN_A_FORM = 10  # such as speakers' tags, with the layers at the whole rate
TOKENS_TO_TEACH_GRAMMAR = 2_000_000  # from a text so long, the layers learn at the whole rate too
ALL_STRANGE_AT = 0.6  # of a text's tokens are new to the model, as in another language


def overlay(base: Mapping[str, Any], given: Mapping[str, Any]) -> TrainSettings:
    """A preset or a saved run, under the user's flags and what they imply."""
    values = dict(base)
    if any(name in given for name in BUDGET):  # a new limit replaces all: one that was left would end the run first
        values |= dict.fromkeys(BUDGET)
    if "decay_rate" in given or "decay_after" in given:
        values["schedule"] = "exponential"
    elif any(given.get(name) for name in ("patience", "inverse_time_steps", "halving")):
        values["schedule"] = "constant"  # under a falling rate, these would take a normal flat cost for a plateau
    return TrainSettings(**{**values, **given})


def with_derived_values(settings: TrainSettings, tokens: int, new_share: float) -> TrainSettings:
    """Fills in what was left to the corpus. It has this many training tokens, and this share is of new words.

    Fine-tuning on familiar text is short and gentle. The stranger the text, the more it is like starting afresh.
    """
    between = partial(_between, new_share)
    rows, steps = _batch_shape(settings, tokens)
    steps_per_epoch = tokens // (rows * steps)
    epochs = settings.num_epochs
    if not (epochs or settings.max_steps):
        most = round(between(FAMILIAR_EPOCHS, MAX_EPOCHS_IN_A_TIME_BUDGET))
        epochs = most if settings.max_minutes else suitable_epochs(tokens, new_share)
    total_steps = min((epochs or math.inf) * steps_per_epoch, settings.max_steps or math.inf)
    rate = _suitable_rate(settings)
    derived: dict[str, Any] = {
        "num_epochs": epochs,
        "embedding_size": settings.rnn_size,
        "learning_rate": round(between(FAMILIAR_RATE_SHARE * rate, rate), 5),
        "layer_rate_share": round(between(_layer_rate_share(settings, tokens, total_steps), 1.0), 2),
        "warmup_steps": int(min(50, total_steps // 10)),
        "weight_decay": between(0.0, _suitable_weight_decay(settings, tokens, steps_per_epoch)),
    }
    missing = {name: value for name, value in derived.items() if getattr(settings, name) is None}
    return replace(settings, batch_size=rows, seq_length=steps, **missing)


def budget(settings: TrainSettings) -> Budget:
    return Budget(settings.num_epochs, settings.max_steps, 60 * settings.max_minutes if settings.max_minutes else None)


def learning_rate(settings: TrainSettings, progress: Progress, share_used: float) -> float:
    """The rate of the next step. This is the one place that sets it."""
    assert settings.learning_rate
    rate = settings.learning_rate * progress.rate_factor
    if settings.warmup_steps and progress.step < settings.warmup_steps:
        rate *= (progress.step + 1) / settings.warmup_steps
    if settings.schedule == "linear":
        rate *= min(1.0, (1 - share_used) / DECAY_SHARE)
    elif settings.schedule == "exponential":
        rate *= settings.decay_rate ** max(0, progress.epoch - settings.decay_after)
    if settings.inverse_time_steps and progress.first_failure_step is not None:
        rate /= 1 + (progress.step - progress.first_failure_step) / settings.inverse_time_steps
    return rate


def closing_effort(settings: TrainSettings, architecture: Architecture) -> float:
    """About how long a held-out token takes at a run's end, against training on one. Its softmax has every word."""
    layers = sum(math.prod(shape) for name, shape in architecture.shapes().items() if name not in WORD_TABLES)
    evaluated = layers + architecture.feature_size * architecture.vocab_size
    trained = layers + architecture.feature_size * (settings.sample_size(architecture) or architecture.vocab_size)
    # Training does three products for each one of evaluation, which however runs at about half the rate.
    return max(1.0, 2 * evaluated / (3 * trained)) + (0 if settings.mix == "network" else HELPERS_EFFORT)


def suitable_epochs(tokens: int, new_share: float) -> int:
    afresh = round(min(14, max(1, 6 * (1e6 / tokens) ** 0.5)))
    return round(_between(new_share, FAMILIAR_EPOCHS, afresh))


def _between(new_share: float, familiar: float, afresh: float) -> float:
    strangeness = min(1.0, new_share / ALL_STRANGE_AT)
    return (1 - strangeness) * min(familiar, afresh) + strangeness * afresh


def _suitable_rate(settings: TrainSettings) -> float:
    if settings.optimizer == "sgd":
        return 1.0
    return round(CELLS[settings.model].learning_rate * min(1.0, 256 / settings.rnn_size) ** 0.5, 5)


def _layer_rate_share(settings: TrainSettings, tokens: int, total_steps: float) -> float:
    if not settings.base:
        return 1.0
    return min(1.0, max(BASE_LAYER_RATE_SHARE, STEPS_TO_LEARN_A_FORM / total_steps, tokens / TOKENS_TO_TEACH_GRAMMAR))


def _suitable_weight_decay(settings: TrainSettings, tokens: int, steps_per_epoch: int) -> float:
    """Set by how much of its weights a model should forget in an epoch, which changes little with the corpus."""
    if settings.optimizer == "sgd":
        return 0.0
    per_step = min(0.02, 0.9 * (tokens / 1e6) ** 0.17 / steps_per_epoch)
    return float(f"{per_step / max(settings.learning_rate or 0, _suitable_rate(settings)):.3g}")


def _batch_shape(settings: TrainSettings, tokens: int) -> tuple[int, int]:
    usual_rows, usual_steps = (50, 25) if tokens > 100_000 else (32, 20)
    asked_rows = settings.batch_size or usual_rows
    asked_steps = settings.seq_length or usual_steps
    steps = min(asked_steps, tokens)
    least_steps_per_epoch = 1 if settings.batch_size else 4
    rows = max(1, min(asked_rows, tokens // (steps * least_steps_per_epoch)))
    if (rows, steps) != (asked_rows, asked_steps):
        note(f"With only {tokens:,} words, the batch shrinks from {asked_rows} x {asked_steps} to {rows} x {steps}.")
    return rows, steps
