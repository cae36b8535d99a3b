"""A run's summary, which `train` returns and writes to `summary.json`."""

import json
import platform
import sys
import time
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from word_rnn import __version__
from word_rnn.costs import perplexity
from word_rnn.files import replacing
from word_rnn.loop.run import Run
from word_rnn.messages import warn
from word_rnn.nn.hardware.description import Hardware
from word_rnn.store.loading import Found
from word_rnn.store.record import PERPLEXITIES
from word_rnn.training.plan import Plan


def write(summary: dict[str, Any], stored: Found | None, log_folder: Path) -> None:
    """Puts in the figures of the checkpoint that `load` gives, in place of those that the loop measured."""
    summary |= dict.fromkeys([*PERPLEXITIES, "best_step"]) | {"log_dir": str(log_folder)}
    if stored:
        checkpoint, path = stored
        summary["checkpoint"] = str(path)
        summary["best_step"] = None if checkpoint.record.valid_cost is None else checkpoint.step
        summary |= {name: checkpoint.record.figures.get(name) for name in PERPLEXITIES}
    try:
        with replacing(log_folder / "summary.json") as draft:
            draft.write_text(json.dumps(summary, indent=1) + "\n")
    except OSError as error:
        warn(f"Cannot write the summary to {log_folder}: {error.strerror}.")


def summarize(plan: Plan, run: Run, hardware: Hardware, origin: float) -> dict[str, Any]:
    """What every worker knows, even one that has no folder."""
    progress = run.progress
    best = None if run.best.cost is None else perplexity(run.best.cost)
    return {
        "steps": progress.step,
        "epochs": progress.epochs,
        "words": progress.words,
        "corpus_words": len(plan.train),
        "vocab_size": plan.architecture.vocab_size,
        "parameters": plan.architecture.parameters,
        "seconds": time.perf_counter() - origin,
        "words_per_second": run.updater.words_per_second,
        **dict.fromkeys([*PERPLEXITIES, "checkpoint", "log_dir"]),
        "valid_perplexity": best if plan.settings.mix == "network" else None,
        "network_valid_perplexity": best,
        "best_step": run.best.step,
        "stop_reason": progress.stop_reason,
        "resumed_from": progress.resumed_from,
        "base": plan.settings.base,
        "device": hardware.kind,
        "precision": hardware.precision,
        "versions": _versions(),
        "profile": dict(run.profile.seconds),
        "functions": {name: asdict(times) for name, times in run.updater.times.items()},
    }


def _versions() -> dict[str, str]:
    return {
        "word_rnn": __version__,
        "tensorflow": sys.modules["tensorflow"].__version__,
        "numpy": np.__version__,
        "python": platform.python_version(),
    }
