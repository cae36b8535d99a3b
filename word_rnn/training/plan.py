"""Everything about a run that can be settled, and refused, before TensorFlow loads."""

from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from word_rnn.costs import figures_of, highest_sane_cost
from word_rnn.data.batches import Batches
from word_rnn.data.corpus import TokenStream
from word_rnn.data.preparing import Splits
from word_rnn.loop.progress import Progress
from word_rnn.messages import WordRnnError, note
from word_rnn.model import LABEL_LINES, WORD_COUNTS, Arrays, Model
from word_rnn.network import Architecture
from word_rnn.nn.hardware.limits import require_memory
from word_rnn.options import as_setting
from word_rnn.predictors.mixture import MIXES
from word_rnn.predictors.network_predictor import NetworkPredictor
from word_rnn.predictors.predictor import Rows
from word_rnn.train_settings import TrainSettings
from word_rnn.training import recipe
from word_rnn.training.facts import with_facts
from word_rnn.training.labels import labels_to_learn, with_new_labels
from word_rnn.training.secrets import with_secrets_marked
from word_rnn.training.starts.choosing import Start, choose_start
from word_rnn.training.starts.command import Command
from word_rnn.training.starts.resumed import ResumedRun

_NEED_VALIDATION = ("patience", "inverse_time_steps", "halving", "early_stopping")
_TOKENS_TO_JUDGE_SANITY = 48


@dataclass(frozen=True)
class Plan:
    given: dict[str, Any]  # the options that the user named, over all the times that the run was started
    settings: TrainSettings  # every option, with the derived values filled in
    start: Start
    train: TokenStream
    valid: TokenStream | None
    test: TokenStream | None
    batches: Batches
    progress: Progress
    blank: Model  # all of the model but its weights

    @property
    def architecture(self) -> Architecture:
        return self.blank.architecture

    @property
    def splits(self) -> Splits:
        return self.start.splits

    @property
    def resumed(self) -> ResumedRun | None:
        return self.start if isinstance(self.start, ResumedRun) else None

    @property
    def one_square_a_word(self) -> bool:
        """Adam keeps a mean square for each weight. In fine-tuning, most words get too few updates to tell so many."""
        state = self.resumed.checkpoint.training_state if self.resumed else {}
        if "square/embedding" in state:
            return bool(state["square/embedding"].shape[1] == 1)
        return bool(self.train.known_words and self.settings.sample_size(self.architecture))

    def with_facts(self) -> "Plan":
        """With what the model learns from its text by counting. A long text takes seconds."""
        settings = self.settings
        model = self.blank
        is_counted = WORD_COUNTS in model.facts
        is_bare = not is_counted if self.resumed else settings.preset == "classic"
        if not (is_bare and settings.mix == "network"):  # a bare network is all that the original had
            if "counts" in MIXES[settings.mix] and not is_counted and not settings.quiet:
                note("Counting the text's phrases...")
            model = with_facts(model, self.train, [self.valid, self.test], settings.mix)
        keeps_secrets = settings.preset != "classic"
        return replace(self, blank=with_secrets_marked(model, self.train, self.start.model, keeps_secrets))

    def starting_weights(self) -> Arrays:
        weights = self.start.weights(replace(self.architecture, labels=()), self.train)
        return with_new_labels(weights, self.architecture)

    def model(self, weights: Arrays) -> Model:
        return replace(self.blank, weights=weights)

    def glance(self, weights: Arrays, stream: TokenStream, tokens: int) -> dict[str, float]:
        """The cost and accuracy on the first tokens of a text. NumPy does this before TensorFlow could compile it."""
        ids = stream.first(tokens)
        network = NetworkPredictor(self.model(weights))
        with np.errstate(all="ignore"):
            features, _ = network.read(network.start(), Rows([ids]))
            logprobs, highest, _ = network.judge(features, ids)
        return figures_of(float(-logprobs.mean()), float(np.mean(logprobs >= highest)))

    def is_sane(self, weights: Arrays) -> bool:
        """A step's cost is that of the weights before it, so it cannot show that they have just blown up."""
        cost = self.glance(weights, self.train, _TOKENS_TO_JUDGE_SANITY)["cost"]
        return cost <= highest_sane_cost(self.architecture.vocab_size)


def make_plan(command: Command, workers: int) -> Plan:
    start = choose_start(command)
    splits = start.splits
    labels, label_lines = labels_to_learn(splits, start.model)
    train = TokenStream(splits.train, start.vocabulary, start.known_words, labels)
    valid = TokenStream(splits.valid, start.vocabulary, labels=labels) if splits.valid else None
    test = TokenStream(splits.test, start.vocabulary, labels=labels) if splits.test else None

    settings = replace(start.settings, data_dir=as_setting(splits.paths), tokenizer=splits.tokenizer.name)
    settings = recipe.with_derived_values(settings, len(train), train.new_share)
    shape = {field.name: getattr(settings, field.name) for field in fields(Architecture) if field.name != "labels"}
    architecture = replace(Architecture(**shape), vocab_size=len(start.vocabulary), labels=labels)
    _refuse_what_cannot_run(settings, architecture, workers, has_validation=valid is not None)

    assert settings.batch_size and settings.seq_length
    batches = Batches(train, settings.batch_size, settings.seq_length, settings.seed, settings.tokenizer == "classic")
    blank = Model(architecture, splits.tokenizer, start.vocabulary, {}, splits.rules)
    given = command.given
    progress = Progress(batches.per_epoch)
    if isinstance(start, ResumedRun):
        blank = replace(blank, facts=start.model.facts)
        given = start.checkpoint.record.given | given
        progress = start.progress(batches.per_epoch, len(train))
    if labels:
        blank = replace(blank, facts=blank.facts | {LABEL_LINES: label_lines})
    return Plan(given, settings, start, train, valid, test, batches, progress, blank)


def _refuse_what_cannot_run(
    settings: TrainSettings, architecture: Architecture, workers: int, has_validation: bool
) -> None:
    assert settings.batch_size and settings.seq_length
    if settings.batch_size < workers:
        raise WordRnnError(f"--batch_size {settings.batch_size} leaves some of the {workers} workers no row. Raise it.")
    for name in _NEED_VALIDATION:
        if getattr(settings, name) and not has_validation:
            raise WordRnnError(f"--{name} needs validation text. Add a valid.txt, or give --valid_fraction.")
    require_memory(architecture, settings.batch_size * settings.seq_length, settings.sample_size(architecture))
