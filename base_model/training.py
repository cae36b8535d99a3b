"""The base's run. It takes hours, so it goes on from where it was stopped."""

from pathlib import Path
from typing import Any

import word_rnn

SETTINGS: dict[str, Any] = {
    "rnn_size": 384,
    "embedding_size": 256,
    "batch_size": 128,
    "seq_length": 32,
    "sampled_words": 2048,
    "max_steps": 16_000,
    "dropout": 0.0,  # it reads its text too few times to learn it by heart
    "average_weights": False,
    "layout": "lines",  # the verse keeps its lines, and the blank ones between poems
    "mix": "recent",  # counts would hold phrases of the text
}


def train(text: Path, work: Path) -> bool:
    """Returns whether the run is finished."""
    summary = word_rnn.train(text, save_dir=work / "save", log_dir=work / "logs", resume=True, **SETTINGS)
    return bool(summary["stop_reason"] == "max_steps")
