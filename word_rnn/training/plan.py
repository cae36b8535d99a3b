"""Everything about a run that can be settled, and refused, before TensorFlow loads."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from word_rnn.architecture import GATES, Architecture, Arrays
from word_rnn.config import MAX_VOCAB_SIZE, TrainSettings
from word_rnn.costs import highest_sane_cost
from word_rnn.errors import WordRnnError
from word_rnn.loop.progress import Progress
from word_rnn.presets import with_derived_values
from word_rnn.runtime.evaluation import read_stream
from word_rnn.runtime.network import Network
from word_rnn.store.checkpoint import Model
from word_rnn.text.batches import Batches, expected_counts
from word_rnn.text.corpus import Corpus, TokenStream, choose_vocabulary
from word_rnn.text.tokenizers import TOKENIZERS
from word_rnn.training.initial_weights import glorot_weights, scaled_weights, with_new_words
from word_rnn.training.origin import Origin, Start, find_origin

MAX_WORDS_FOR_FULL_SOFTMAX = 4000
_NEED_VALIDATION = ("patience", "inverse_time_steps", "halving", "early_stopping")


@dataclass(frozen=True)
class Plan:
    origin: Origin
    settings: TrainSettings  # with the derived values filled in
    corpus: Corpus
    architecture: Architecture
    batches: Batches
    progress: Progress

    @property
    def sampled_words(self) -> int | None:
        softmax, size = self.settings.softmax, self.settings.sampled_words
        is_large = self.architecture.vocab_size > max(MAX_WORDS_FOR_FULL_SOFTMAX, 2 * size)
        return size if softmax == "sampled" or (softmax == "auto" and is_large) else None

    def first_weights(self) -> Arrays:
        counts, seed = expected_counts(self.corpus.train), self.settings.seed
        if self.origin.checkpoint:
            return with_new_words(self.origin.checkpoint.model, counts, seed)
        if self.settings.initializer == "glorot":
            return glorot_weights(self.architecture, seed)
        return scaled_weights(self.architecture, counts, seed)

    def model(self, weights: Arrays) -> Model:
        return Model(self.architecture, TOKENIZERS[self.settings.tokenizer], self.corpus.vocabulary, weights)

    def is_sane(self, weights: Arrays) -> bool:
        """A step's cost is that of the weights before it, so it cannot show that they have just blown up."""
        train, model = self.corpus.train, self.model(weights)
        with np.errstate(all="ignore"):
            (stretch,) = read_stream(
                model, Network(self.architecture, weights), [train[np.arange(min(len(train), 48))]]
            )
        return bool(-stretch.logprobs.mean() <= highest_sane_cost(self.architecture.vocab_size))


def make_plan(given: Mapping[str, Any], workers: int) -> Plan:
    origin = find_origin(given)
    corpus = _corpus(origin, given)
    settings = with_derived_values(origin.settings, len(corpus.train), fine_tuning=origin.start is Start.FINE_TUNE)
    assert settings.batch_size and settings.seq_length
    if settings.batch_size < workers:
        raise WordRnnError(f"--batch_size {settings.batch_size} leaves some of the {workers} workers no row. Raise it.")
    for name in _NEED_VALIDATION:
        if getattr(settings, name) and corpus.valid is None:
            raise WordRnnError(f"--{name} needs validation text. Add a valid.txt, or give --valid_fraction.")
    shape = {field.name: getattr(settings, field.name) for field in fields(Architecture)}
    architecture = replace(Architecture(**shape), vocab_size=len(corpus.vocabulary))
    batches = Batches(corpus.train, settings.batch_size, settings.seq_length, settings.seed)
    plan = Plan(origin, settings, corpus, architecture, batches, _progress(origin, batches, len(corpus.train)))
    _require_memory(plan, settings.batch_size * settings.seq_length)
    return plan


def _corpus(origin: Origin, given: Mapping[str, Any]) -> Corpus:
    settings, splits = origin.settings, origin.splits
    known = origin.checkpoint.model.vocabulary if origin.checkpoint else None
    if known is not None and origin.start is Start.CONTINUE:
        vocabulary = known
    else:
        # A model that has reached the default cap must still be able to learn new words.
        cap = settings.vocab_size + (len(known) if known and "vocab_size" not in given else 0)
        closed = settings.tokenizer == "classic"
        vocabulary = choose_vocabulary(splits.train, min(cap, MAX_VOCAB_SIZE), settings.min_count, known, closed)
    valid, test = (TokenStream(excerpt, vocabulary) if excerpt else None for excerpt in (splits.valid, splits.test))
    return Corpus(vocabulary, TokenStream(splits.train, vocabulary), valid, test, splits.fingerprint)


def _progress(origin: Origin, batches: Batches, tokens: int) -> Progress:
    if origin.checkpoint is None or origin.start is not Start.CONTINUE:
        return Progress(batches.per_epoch)
    record = origin.checkpoint.record
    if "steps_per_epoch" in record.progress:
        saved = Progress(**record.progress)
    else:  # the original recorded only a step
        step = origin.checkpoint.step
        words = record.settings.get("batch_size", 50) * record.settings.get("seq_length", 25)
        per_epoch = max(1, tokens // words)
        saved = Progress(per_epoch, step, *divmod(step, per_epoch), words=step * words)
    position = saved.position * batches.per_epoch // saved.steps_per_epoch  # the same place, if the batch has changed
    return replace(
        saved, steps_per_epoch=batches.per_epoch, position=position, resumed_from=str(origin.path), stop_reason=None
    )


def _require_memory(plan: Plan, batch_tokens: int) -> None:
    shape = plan.architecture
    # Weights, two moments, gradients, the copy to fall back on, and the copies that a save makes.
    for_weights = 40 * shape.parameters
    units = shape.num_layers * shape.rnn_size * (GATES[shape.model] + 2)
    for_batch = batch_tokens * (12 * units + 8 * (plan.sampled_words or shape.vocab_size))
    available = psutil.virtual_memory().total
    with suppress(OSError, ValueError):  # a container's limit
        available = min(available, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    if for_weights + for_batch > available:
        cure = "--rnn_size, --num_layers or --vocab_size" if for_weights > for_batch else "--batch_size or --seq_length"
        raise WordRnnError(
            f"Training {shape.parameters:,} parameters on batches of {batch_tokens:,} tokens needs about "
            f"{(for_weights + for_batch) / 1e9:,.1f} GB of memory, and this machine has "
            f"{available / 1e9:,.1f}. Lower {cure}."
        )
