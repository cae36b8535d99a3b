"""Everything about a run that can be settled, and refused, before TensorFlow loads."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, fields, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from word_rnn.costs import figures_of, highest_sane_cost
from word_rnn.data.batches import Batches, expected_counts
from word_rnn.data.corpus import Corpus, TokenStream, choose_vocabulary
from word_rnn.data.preparing import Splits, read_corpus
from word_rnn.data.settings import MAX_VOCAB_SIZE
from word_rnn.loop.progress import Progress
from word_rnn.messages import WordRnnError, note
from word_rnn.model import WORD_COUNTS, Arrays, Model
from word_rnn.network import Architecture
from word_rnn.nn.hardware.limits import require_memory
from word_rnn.options import as_setting, paths_in
from word_rnn.predictors.mixture import MIXES
from word_rnn.predictors.network import NetworkPredictor
from word_rnn.predictors.predictor import Rows
from word_rnn.sources.supplied import find_again
from word_rnn.store.loading import BASES, load_checkpoint
from word_rnn.train_settings import TrainSettings
from word_rnn.training import recipe, resume
from word_rnn.training.facts import with_facts
from word_rnn.training.initial_weights import glorot_weights, in_the_spelling_of, scaled_weights, with_new_words
from word_rnn.training.resume import Earlier
from word_rnn.training.secrets import with_secrets_marked

_NEED_VALIDATION = ("patience", "inverse_time_steps", "halving", "early_stopping")
_TOKENS_TO_JUDGE_SANITY = 48


@dataclass(frozen=True)
class Plan:
    given: dict[str, Any]  # the options that the user named, over all the times that the run was started
    settings: TrainSettings  # every option, with the derived values filled in
    earlier: Earlier | None
    splits: Splits
    corpus: Corpus
    batches: Batches
    progress: Progress
    blank: Model  # all of the model but its weights

    @property
    def architecture(self) -> Architecture:
        return self.blank.architecture

    @property
    def continued(self) -> Earlier | None:
        return self.earlier if self.earlier and self.earlier.is_continued else None

    @property
    def one_square_a_word(self) -> bool:
        """Adam keeps a mean square for each weight. In fine-tuning, most words get too few updates to tell so many."""
        state = self.continued.checkpoint.training_state if self.continued else {}
        if "square/embedding" in state:
            return bool(state["square/embedding"].shape[1] == 1)
        return bool(self.corpus.train.known_words and self.settings.sample_size(self.architecture))

    def with_facts(self) -> "Plan":
        """With what the model learns from its text by counting. A long text takes seconds."""
        settings = self.settings
        model = self.blank
        is_counted = WORD_COUNTS in model.facts
        is_bare = not is_counted if self.continued else settings.preset == "classic"
        if not (is_bare and settings.mix == "network"):  # a bare network is all that the original had
            if "counts" in MIXES[settings.mix] and not is_counted and not settings.quiet:
                note("Counting the text's phrases...")
            model = with_facts(model, self.corpus, settings.mix)
        start = self.earlier.checkpoint.model if self.earlier else None
        return replace(self, blank=with_secrets_marked(model, self.corpus.train, start, settings.preset != "classic"))

    def starting_weights(self) -> Arrays:
        if self.continued:
            return self.continued.checkpoint.model.weights
        if self.earlier:
            return with_new_words(self.earlier.checkpoint.model, self.corpus.train)
        if self.settings.initializer == "glorot":
            return glorot_weights(self.architecture, self.settings.seed)
        return scaled_weights(self.architecture, expected_counts(self.corpus.train), self.settings.seed)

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
        cost = self.glance(weights, self.corpus.train, _TOKENS_TO_JUDGE_SANITY)["cost"]
        return cost <= highest_sane_cost(self.architecture.vocab_size)


def make_plan(given: Mapping[str, Any], workers: int, texts: Iterable[str] | None = None) -> Plan:
    """`given` has only the options that the user named."""
    earlier, settings, splits = _starting_point(given, texts)
    settings = replace(settings, data_dir=as_setting(splits.paths), tokenizer=splits.tokenizer.name)
    corpus = _corpus(splits, settings, earlier, is_capped="vocab_size" in given)
    continued = earlier if earlier and earlier.is_continued else None
    settings = recipe.with_derived_values(settings, len(corpus.train), corpus.train.new_share)
    assert settings.batch_size and settings.seq_length
    if settings.batch_size < workers:
        raise WordRnnError(f"--batch_size {settings.batch_size} leaves some of the {workers} workers no row. Raise it.")
    for name in _NEED_VALIDATION:
        if getattr(settings, name) and corpus.valid is None:
            raise WordRnnError(f"--{name} needs validation text. Add a valid.txt, or give --valid_fraction.")
    shape = {field.name: getattr(settings, field.name) for field in fields(Architecture)}
    architecture = replace(Architecture(**shape), vocab_size=len(corpus.vocabulary))
    batch_tokens = settings.batch_size * settings.seq_length
    require_memory(architecture, batch_tokens, settings.sample_size(architecture))
    classic = settings.tokenizer == "classic"
    batches = Batches(corpus.train, settings.batch_size, settings.seq_length, settings.seed, classic)
    blank = Model(architecture, splits.tokenizer, corpus.vocabulary, {}, splits.rules)
    if continued:
        given = {**continued.checkpoint.record.given, **given}
        progress = resume.continued_progress(continued, batches.per_epoch, len(corpus.train))
        blank = replace(blank, facts=continued.checkpoint.model.facts)
    else:
        progress = Progress(batches.per_epoch)
    return Plan(dict(given), settings, earlier, splits, corpus, batches, progress, blank)


def _starting_point(
    given: Mapping[str, Any], texts: Iterable[str] | None
) -> tuple[Earlier | None, TrainSettings, Splits]:
    """A run is new; or it continues an earlier one, on the same text; or it fine-tunes one, on other text."""
    asked = TrainSettings(**given)
    save_dir = Path(asked.save_dir).expanduser()
    source = resume.source_of(asked)
    if source is None:
        settings = recipe.overlay(recipe.PRESETS[asked.preset], given)
        return None, settings, read_corpus(settings, texts=texts, exclude=_own_folders(settings))

    is_text_named = "data_dir" in given or texts is not None
    must_continue = asked.resume and source == save_dir
    # A run continues from its latest checkpoint and is fine-tuned from its best. The likelier one is loaded first.
    may_be_other_text = is_text_named and not must_continue
    load_best = partial(load_checkpoint, source, needs_facts=False)  # fine-tuning counts anew
    checkpoint, path = load_best() if may_be_other_text else resume.load_latest(source)
    rules = checkpoint.model.rules
    fixed = resume.fixed_by_model(checkpoint)
    resume.refuse_contradictions(given, fixed, source)
    settings = resume.continued_settings(checkpoint, given)
    exclude = _own_folders(settings) + _own_folders(resume.continued_settings(checkpoint, {}))
    if not is_text_named and settings.data_dir:
        found = [find_again(text, path) for text in paths_in(settings.data_dir)]
        if lost := [text for text in found if not text.exists()]:
            raise WordRnnError(f"The run's text is no longer in {lost[0]}. Say where it is with --data_dir.")
        settings = replace(settings, data_dir=as_setting(found))
    if isinstance(texts, Iterator):  # other text is read again, to decide how it is best read
        texts = list(texts)
    splits = None
    try:
        if source not in BASES.values():  # whose run no one continues
            splits = read_corpus(settings, texts=texts, rules=rules, same_text=True, exclude=exclude)
    except WordRnnError:  # the old rules need not suit other text, which may lack their column
        if must_continue:
            raise
    if splits and resume.is_same_text(checkpoint, splits):
        if may_be_other_text:
            checkpoint, path = resume.load_latest(source)
            settings = resume.continued_settings(checkpoint, given)
        resume.refuse_contradictions(given, resume.fixed_by_run(checkpoint), source)
        return resume.to_continue(checkpoint, path, source, save_dir), settings, splits
    if splits and must_continue:
        named = {**given, "data_dir": " ".join(map(str, splits.paths))}
        flags = [f"--{name} {named[name]}" for name in ("data_dir", "input_encoding", "column") if name in named]
        raise WordRnnError(
            f"The text of {' '.join(flags)} is not what the run in "
            f"{source} was trained on: it has changed, or an earlier release misread it (word-rnn text shows how it "
            f"is read now). To train that model further on it, use --init_from {source} instead of --resume."
        )

    text = {"data_dir": settings.data_dir, "input_encoding": settings.input_encoding}
    if not is_text_named:
        text["column"] = settings.column
        checkpoint, path = load_best()
    settings = recipe.overlay(recipe.PRESETS[fixed["preset"]] | fixed | text, given)
    splits = read_corpus(settings, texts=texts, rules=rules, exclude=exclude)
    return Earlier(replace(checkpoint, model=in_the_spelling_of(splits, checkpoint.model)), path), settings, splits


def _own_folders(settings: TrainSettings) -> list[Path]:
    """What runs write is never text, even inside the data folder."""
    return [Path(name).expanduser() for name in (settings.save_dir, settings.log_dir, settings.init_from) if name]


def _corpus(splits: Splits, settings: TrainSettings, earlier: Earlier | None, is_capped: bool) -> Corpus:
    known = earlier.checkpoint.model.vocabulary if earlier else None
    if known and earlier and earlier.is_continued:
        vocabulary = known
        known_words = earlier.checkpoint.record.known_words
    else:
        known_words = len(known) if known else 0
        if settings.base and is_capped and settings.vocab_size < known_words:
            raise WordRnnError(f"--vocab_size must leave room for the {known_words:,} words that the model has.")
        # A model that has reached the default cap must still be able to learn new words.
        cap = settings.vocab_size + (0 if is_capped else known_words)
        closed = settings.tokenizer == "classic"
        vocabulary = choose_vocabulary(splits.train, min(cap, MAX_VOCAB_SIZE), settings.min_count, known, closed)
    valid = TokenStream(splits.valid, vocabulary) if splits.valid else None
    test = TokenStream(splits.test, vocabulary) if splits.test else None
    return Corpus(vocabulary, TokenStream(splits.train, vocabulary, known_words), valid, test)
