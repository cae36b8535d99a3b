"""The lines that open and close a run, and `summary.json`."""

import json
import math
import shlex
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

from word_rnn.loop.extensions.validation import Validate
from word_rnn.loop.profile import CompiledTimes
from word_rnn.loop.run import INTERRUPTED, Run
from word_rnn.messages import note, warn
from word_rnn.nn.devices import Hardware
from word_rnn.nn.updater import TensorFlowUpdater
from word_rnn.reports.console import duration
from word_rnn.store.files import replacing
from word_rnn.training.origin import Start
from word_rnn.training.plan import Plan


def print_opening(plan: Plan, hardware: Hardware, replicas: int) -> None:
    settings, corpus, shape, earlier = plan.settings, plan.corpus, plan.architecture, plan.origin.checkpoint
    held_out = f"{len(corpus.valid):,} for validation" if corpus.valid else "none for validation"
    unknown = f"unknown rate {corpus.train.unknown_rate:.2%} in training"
    unknown += f", {corpus.valid.unknown_rate:.2%} in validation" if corpus.valid else ""
    softmax = f"sampled softmax ({plan.sampled_words:,} words)" if plan.sampled_words else "full softmax"
    cap = max(settings.vocab_size, len(corpus.vocabulary))
    limits = {"epochs": settings.num_epochs, "steps": settings.max_steps, "minutes": settings.max_minutes}
    lines = {
        "device": f"{hardware.describe()}{f', {replicas} replicas' * (replicas > 1)}; precision {hardware.precision}",
        "files": plan.origin.sources.describe(),
        "words": f"{len(corpus.train):,} for training, {held_out}",
        "vocabulary": f"{len(corpus.vocabulary):,} types (cap {cap:,}); {unknown}",
        "model": f"{shape.num_layers} x {shape.rnn_size} {shape.model}, {shape.parameters:,} parameters, {softmax}",
        "plan": " or ".join(f"{limit:,.12g} {unit}" for unit, limit in limits.items() if limit)
        + f"; {plan.batches.per_epoch:,} steps an epoch, of {settings.batch_size} x {settings.seq_length} words",
    }
    note("\n".join(f"{name + ':':<12}{text}" for name, text in lines.items()))
    if earlier and plan.origin.start is Start.FINE_TUNE:
        added = len(corpus.vocabulary) - len(earlier.model.vocabulary)
        note(f"Fine-tuning {plan.origin.path} on other text: {added:,} new words added, with a fresh schedule.")
    elif earlier:
        note(f"Continuing {plan.origin.path} from step {plan.progress.step:,}.")
        if earlier.record.device not in (None, device_label(hardware)):
            warn(f"The device has changed: it was {earlier.record.device}, and is now {device_label(hardware)}.")


def device_label(hardware: Hardware) -> str:
    return f"{hardware.describe()} in {hardware.precision}"


def summarize(plan: Plan, run: Run, updater: TensorFlowUpdater, hardware: Hardware, seconds: float) -> dict[str, Any]:
    progress = run.progress
    best = next(extension.best for extension in run.extensions if isinstance(extension, Validate))
    return {
        "steps": progress.step,
        "epochs": progress.epochs,
        "words": progress.words,
        "corpus_words": len(plan.corpus.train),
        "vocab_size": len(plan.corpus.vocabulary),
        "parameters": plan.architecture.parameters,
        "seconds": seconds,
        "words_per_second": updater.words_per_second,
        "valid_perplexity": best.get("valid_perplexity"),
        "test_perplexity": best.get("test_perplexity"),
        "best_step": progress.best_step,
        "stop_reason": progress.stop_reason,
        "resumed_from": progress.resumed_from,
        "device": hardware.kind,
        "precision": hardware.precision,
        "profile": dict(run.profile.seconds),
        "functions": {name: asdict(times) for name, times in updater.times.items()},
    }


def write_summary(summary: dict[str, Any], folder: Path) -> None:
    try:
        with replacing(folder / "summary.json") as draft:
            draft.write_text(json.dumps(summary, indent=1) + "\n")
    except OSError as error:
        warn(f"Cannot write the summary to {folder}: {error.strerror}.")


def print_closing(plan: Plan, run: Run, summary: dict[str, Any], times: dict[str, CompiledTimes]) -> None:
    if plan.settings.profile:
        note(run.profile.table())
        note(f"\n{'Function':<12}{'Compile':>10}{'Calls':>10}{'Seconds':>10}")
        for name, spent in times.items():
            note(f"{name:<12}{spent.compile_seconds:10.2f}{spent.calls:10,}{spent.call_seconds:10.2f}")
    steps, speed = f"{summary['steps']:,} steps, {round(summary['epochs'], 2):g} epochs", summary["words_per_second"]
    note(f"Stopped ({summary['stop_reason']}) after {steps} and {duration(summary['seconds'])}.")
    if speed:
        step_time = times["train"].call_seconds / times["train"].calls
        note(
            f"Speed: {speed:,.0f} words a second, {1000 * step_time:.1f} ms a step, "
            f"{speed * 86400 / 1e6:,.0f} million words a day."
        )
    if best := summary["valid_perplexity"]:
        note(f"Best validation perplexity: {best:.2f} (cost {math.log(best):.3f}) at step {summary['best_step']:,}.")
    if summary["test_perplexity"]:
        note(f"Test perplexity: {summary['test_perplexity']:.2f}.")
    if summary["checkpoint"]:
        note(f"Model: {summary['checkpoint']}. Logs: {summary['log_dir']}.")
    if summary["stop_reason"] == INTERRUPTED and summary["checkpoint"]:
        program = ["python", sys.argv[0]] if Path(sys.argv[0]).name == "train.py" else ["word-rnn", "train"]
        note(f"To continue: {shlex.join([*program, '--resume', '--save_dir', plan.settings.save_dir])}")
