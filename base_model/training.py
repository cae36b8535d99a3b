"""The base's run. It takes hours, so it goes on from where it was stopped."""

from pathlib import Path
from typing import Any

import word_rnn
from word_rnn.startup import import_tensorflow

SETTINGS: dict[str, Any] = {
    "rnn_size": 640,
    "embedding_size": 256,
    "vocab_size": 60_000,  # room for all the chosen words, and for the signs
    "batch_size": 320,
    "seq_length": 40,
    "sampled_words": 4096,
    "num_epochs": 1,  # the text already holds every reading of every source
    "learning_rate": 0.004,
    "warmup_steps": 200,
    "beta1": 0.9,
    "beta2": 0.99,
    "weight_decay": 0.06,
    "dropout": 0.0,  # it reads its text too few times to learn it by heart
    "average_weights": False,
    "valid_every": 1000,
    "layout": "lines",  # the verse keeps its lines, and the blank ones between poems
    "mix": "recent",  # counts would hold phrases of the text
}


def train(text: Path, work: Path) -> bool:
    """Returns whether the run is finished."""
    import_tensorflow()
    from base_model.optimizer import BaseOptimizer

    folders: dict[str, Any] = {"save_dir": work / "save", "log_dir": work / "logs"}
    summary = word_rnn.train(text, resume=True, make_optimizer=BaseOptimizer, **folders, **SETTINGS)
    return bool(summary["stop_reason"] == "num_epochs")
