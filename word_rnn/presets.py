"""The presets, and the defaults that depend on the corpus. `docs/performance.md` has the evidence for them."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from word_rnn.config import MAX_VOCAB_SIZE, TrainSettings
from word_rnn.messages import note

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

MAX_EPOCHS_IN_A_TIME_BUDGET = 60


def implied_by(given: Mapping[str, Any]) -> dict[str, Any]:
    """What some flags mean for others that were left out."""
    if "decay_rate" in given or "decay_after" in given:
        return {"schedule": "exponential"}
    # While a rate is on its way down, a flat validation cost is normal; these would mistake it for a plateau.
    if any(given.get(name) for name in ("patience", "inverse_time_steps", "halving")):
        return {"schedule": "constant"}
    return {}


def with_derived_values(settings: TrainSettings, tokens: int, fine_tuning: bool) -> TrainSettings:
    """Fills in what was left to the corpus, which has this many training tokens."""
    rows, steps = _batch_shape(settings, tokens)
    steps_per_epoch, epochs = tokens // (rows * steps), settings.num_epochs
    if not (epochs or settings.max_steps):
        epochs = MAX_EPOCHS_IN_A_TIME_BUDGET if settings.max_minutes else _suitable_epochs(tokens)
    total_steps = min((epochs or math.inf) * steps_per_epoch, settings.max_steps or math.inf)
    derived: dict[str, Any] = {
        "num_epochs": epochs,
        "embedding_size": settings.rnn_size,
        "learning_rate": _suitable_rate(settings) / (4 if fine_tuning else 1),
        "warmup_steps": int(min(50, total_steps // 10)),
        "weight_decay": _suitable_weight_decay(settings, tokens, steps_per_epoch),
    }
    missing = {name: value for name, value in derived.items() if getattr(settings, name) is None}
    return replace(settings, batch_size=rows, seq_length=steps, **missing)


def dropout_rate(settings: TrainSettings, parameters_per_token: float, epochs_done: float) -> float:
    """Text that is read for the first time cannot be overfitted, so dropout grows with each rereading.

    It grows further the more room the model has to learn the text by heart.
    """
    if settings.dropout is not None:
        return settings.dropout
    ceiling = min(0.8, max(0.05, 0.2 + 0.14 * math.log(parameters_per_token)))
    return ceiling * epochs_done / (epochs_done + 4)


def averaging_lag(settings: TrainSettings, epochs_done: float) -> float:
    """0 for no averaging. While the model still learns fast, an average would only trail behind it."""
    return min(0.2, 0.02 * epochs_done) if settings.average_weights and epochs_done >= 2 else 0.0


def _suitable_epochs(tokens: int) -> int:
    return round(min(14, max(1, 6 * (1e6 / tokens) ** 0.5)))


def _suitable_rate(settings: TrainSettings) -> float:
    if settings.optimizer == "sgd":
        return 1.0
    return round(
        {"lstm": 0.008, "gru": 0.008, "rnn": 0.005}[settings.model] * min(1.0, 256 / settings.rnn_size) ** 0.5, 5
    )


def _suitable_weight_decay(settings: TrainSettings, tokens: int, steps_per_epoch: int) -> float:
    """Set by how much of its weights a model should forget in an epoch, which changes little with the corpus."""
    if settings.optimizer == "sgd":
        return 0.0
    per_step = min(0.02, 0.9 * (tokens / 1e6) ** 0.17 / steps_per_epoch)
    return float(f"{per_step / max(settings.learning_rate or 0, _suitable_rate(settings)):.3g}")


def _batch_shape(settings: TrainSettings, tokens: int) -> tuple[int, int]:
    usual_rows, usual_steps = (50, 25) if tokens > 100_000 else (32, 20)
    asked = settings.batch_size or usual_rows, settings.seq_length or usual_steps
    steps = min(asked[1], tokens)
    # A batch that nobody asked for leaves room for several steps an epoch.
    rows = max(1, min(asked[0], tokens // (steps * (1 if settings.batch_size else 4))))
    if (rows, steps) != asked:
        note(f"With only {tokens:,} words, the batch shrinks from {asked[0]} x {asked[1]} to {rows} x {steps}.")
    return rows, steps
