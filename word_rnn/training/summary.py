"""The lines that open a run, and `summary.json`."""

import json
import time
from dataclasses import asdict
from pathlib import Path
from typing import Any

from word_rnn.costs import perplexity
from word_rnn.data.checks import is_english, preview, warnings_about
from word_rnn.files import replacing
from word_rnn.loop.run import Run
from word_rnn.messages import counted, note, warn
from word_rnn.nn.hardware.description import Hardware
from word_rnn.predictors.mixture import MIXES
from word_rnn.store.checkpoint import PERPLEXITIES
from word_rnn.store.loading import Found
from word_rnn.training.plan import Plan
from word_rnn.training.resume import describe_source

SHORT_TEXT = 1_000_000  # tokens


def print_decisions(plan: Plan) -> None:
    for line in plan.splits.decisions + preview(plan.splits):
        note(line)
    for problem in warnings_about(plan.splits, plan.corpus.vocabulary, may_change_tokenizer=not plan.earlier):
        warn(problem)
    if plan.continued:
        return
    if plan.settings.base and not is_english(plan.splits.train):
        warn("This text does not look like English, which is all that the base knows. It may do better without --base.")
    could_use_a_base = not plan.earlier and plan.settings.tokenizer == "words"
    if could_use_a_base and len(plan.corpus.train) < SHORT_TEXT and is_english(plan.splits.train):
        note("This is too little text to learn English from. For better sentences, add --base english.")


def print_opening(plan: Plan, hardware: Hardware, replicas: int) -> None:
    settings = plan.settings
    corpus = plan.corpus
    shape = plan.architecture
    device = hardware.description + (f", {replicas} replicas" if replicas > 1 else "")
    held_out = f"{len(corpus.valid):,} for validation" if corpus.valid else "none for validation"
    unknown = f"unknown rate {corpus.train.unknown_rate:.2%} in training"
    unknown += f", {corpus.valid.unknown_rate:.2%} in validation" if corpus.valid else ""
    sampled = settings.sample_size(shape)
    softmax = f"sampled softmax ({sampled:,} words)" if sampled else "full softmax"
    cap = max(settings.vocab_size, len(corpus.vocabulary))
    limits = {"epoch": settings.num_epochs, "step": settings.max_steps, "minute": settings.max_minutes}
    length = " or ".join(counted(limit, unit) for unit, limit in limits.items() if limit)
    batch = f"{settings.batch_size} x {settings.seq_length} words"
    note(f"device:     {device}; precision {hardware.precision}; {hardware.kernels} kernels")
    note(f"files:      {plan.splits.sources.describe()}")
    note(f"words:      {len(corpus.train):,} for training, {held_out}")
    note(f"vocabulary: {len(corpus.vocabulary):,} types (cap {cap:,}); {unknown}")
    note(f"model:      {shape.num_layers} x {shape.rnn_size} {shape.model}, {shape.parameters:,} parameters, {softmax}")
    note(f"plan:       {length}; {counted(plan.batches.per_epoch, 'step')} an epoch, of {batch}")
    if plan.continued:
        note(f"Continuing {plan.continued.path} from step {plan.progress.step:,}.")
        earlier_device = plan.continued.checkpoint.record.device
        if earlier_device not in (None, hardware.label):
            warn(f"The device has changed: it was {earlier_device}, and is now {hardware.label}.")
    elif plan.earlier:
        added = len(corpus.vocabulary) - len(plan.earlier.checkpoint.model.vocabulary)
        note(f"Starting from {describe_source(plan.earlier.path)}, and fine-tuning it: {added:,} new words added.")
        if "counts" in MIXES[settings.mix] and "base" not in plan.given:
            note("The counts are made anew, from this text alone. Only the network remembers the earlier text.")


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
    best = None if progress.best_cost is None else perplexity(progress.best_cost)
    return {
        "steps": progress.step,
        "epochs": progress.epochs,
        "words": progress.words,
        "corpus_words": len(plan.corpus.train),
        "vocab_size": len(plan.corpus.vocabulary),
        "parameters": plan.architecture.parameters,
        "seconds": time.perf_counter() - origin,
        "words_per_second": run.updater.words_per_second,
        **dict.fromkeys([*PERPLEXITIES, "checkpoint", "log_dir"]),
        "valid_perplexity": best if plan.settings.mix == "network" else None,
        "network_valid_perplexity": best,
        "best_step": progress.best_step,
        "stop_reason": progress.stop_reason,
        "resumed_from": progress.resumed_from,
        "base": plan.settings.base,
        "device": hardware.kind,
        "precision": hardware.precision,
        "profile": dict(run.profile.seconds),
        "functions": {name: asdict(times) for name, times in run.updater.times.items()},
    }
