"""`word_rnn.train`: the one place that wires a run, in the order in which it happens."""

import math
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from word_rnn.costs import highest_sane_cost
from word_rnn.data.batches import expected_counts
from word_rnn.files import private_files
from word_rnn.loop import deciding
from word_rnn.loop.main_loop import MainLoop
from word_rnn.loop.measuring import MakeReport, Validate
from word_rnn.loop.profile import Profile
from word_rnn.loop.run import DIVERGED, Extension, Run
from word_rnn.loop.signals import Requests, listening
from word_rnn.loop.triggers import Trigger, any_of, every, on_new_best
from word_rnn.messages import WordRnnError
from word_rnn.model import Arrays
from word_rnn.nn.hardware.allocator import return_freed_memory
from word_rnn.nn.hardware.workers import Cluster, read_cluster
from word_rnn.options import checked_values, lists_options
from word_rnn.sources.decoding import Source
from word_rnn.startup import import_tensorflow
from word_rnn.store.save_folder import SaveFolder, require_writable
from word_rnn.termination import exit_if_terminated
from word_rnn.train_settings import StepSettings, TrainSettings
from word_rnn.training import recipe, resume, saving, summary
from word_rnn.training.closing import explaining_a_stop, print_closing
from word_rnn.training.finishing import JudgedText, finished
from word_rnn.training.plan import Plan, make_plan
from word_rnn.training.reports import inspection, report_extensions

if TYPE_CHECKING:  # this imports TensorFlow, which takes seconds, so it waits until the plan is known to be sound
    from word_rnn.nn.optimizer import Optimizer
    from word_rnn.nn.step import TensorFlowUpdater

    MakeOptimizer = Callable[[Sequence[str], Arrays, StepSettings], Optimizer]  # given the words and first weights

MAX_STEPS_WITHOUT_VALIDATION = 5000
TOKENS_BEFORE_TRAINING = 250  # of each text, for the figures at step 0


@lists_options(TrainSettings)
def train(
    data_dir: Source | Sequence[Source] | None = None,
    *,
    texts: Iterable[str] | None = None,
    extensions: Iterable[Extension] = (),
    statistics: Mapping[str, inspection.Statistic] | None = None,
    make_optimizer: "MakeOptimizer | None" = None,
    **options: Any,
) -> dict[str, Any]:
    """Trains a model and returns the run's summary. The options, listed below, are the flags of `word-rnn train`.

    `data_dir` is a path, or a list of them.
    `texts` is text from memory, in place of `data_dir`: each string is an item, and a single one a document.
    `extensions` join the loop. `statistics` are more figures for `param_stats` to report, by name.
    `make_optimizer` lets `base_model/` bring its own. It is no part of the public interface.
    """
    started = time.perf_counter()
    profile = Profile()
    cluster = read_cluster()
    named = {name: value for name, value in {"data_dir": data_dir, **options}.items() if value is not None}
    given = checked_values(TrainSettings, named)
    if texts is not None and "data_dir" in given:
        raise WordRnnError("Give either data_dir or texts, not both.")
    own_extensions = list(extensions)
    if not all(isinstance(extension, Extension) for extension in own_extensions):
        raise WordRnnError("Each extension must be an instance of a subclass of word_rnn.Extension.")
    asked = TrainSettings(**given)
    resume.require_a_run_or_a_text(asked, has_texts=texts is not None)

    # Of several workers, only the chief has a folder, and only it prints and writes.
    is_chief = cluster.index == 0
    lock = SaveFolder(Path(asked.save_dir)).locked() if is_chief else nullcontext()
    with private_files(), lock as folder, explaining_a_stop(folder):
        with profile.section("initialization"):
            # 1. Read the text, settle all that can be refused, and count its phrases.
            with profile.section("read_text"):
                plan = make_plan(given, cluster.size, texts)
            settings = plan.settings
            if folder:
                require_writable(Path(settings.log_dir).expanduser(), "--log_dir")
                summary.print_decisions(plan)
            with profile.section("read_text"):
                plan = plan.with_facts()
            with profile.section("import_tensorflow"):
                import_tensorflow()

            # 2. Build the network, and the extensions around its steps.
            with profile.section("build"):
                updater = _build_updater(plan, cluster, make_optimizer)
                run = Run(plan.progress, updater, recipe.budget(settings), profile)
                texts_judged = _judged_texts(plan, updater)
                fallback = _add_steering(run, plan, texts_judged)
                reporting = any_of(every(settings.report_every), every(1, "epochs"), _validation_trigger(plan))
                if folder:
                    summary.print_opening(plan, updater.hardware, updater.replicas.count)
                    log_folder = saving.claim_folders(plan, folder)
                    run.extensions += report_extensions(plan, log_folder, reporting, statistics or {})
                    due = any_of(every(settings.save_every), every(60 * settings.save_minutes, "seconds"), on_new_best)
                    snapshot = partial(saving.snapshot, plan, log_folder.name, updater.hardware.label, fallback)
                    run.extensions.append(saving.Save(due, snapshot, partial(folder.save, keep=settings.keep)))
                # The report is made last in its phase, so that it has the values of the user's extensions.
                run.extensions += [*own_extensions, MakeReport(reporting)]

                # 3. Take up an earlier run where it stopped.
                if plan.continued:
                    saving.restore(plan.continued, run, fallback)
                    resume.stop_if_finished(run, plan.continued.checkpoint.record, settings)

        # 4. Train.
        exit_if_terminated()
        origin = started - run.progress.elapsed_time
        run.progress.elapsed_time = time.perf_counter() - origin
        rate = partial(recipe.learning_rate, settings)
        loop = MainLoop(run, plan.batches.read, rate, updater.replicas.total, is_chief)
        stored = None
        try:
            loop.train()
            # 5. Weigh the best network against its helpers. All is saved, so even a first signal ends the run at once.
            with profile.section("fit_mixture"), listening(Requests(stop=True)):
                fallback.kept = None  # fitting needs the room
                return_freed_memory()
                if folder and (found := folder.model_in_use()):
                    stored = finished(found, plan, texts_judged)
        finally:
            # 6. Report on the model that the folder really holds.
            result = summary.summarize(plan, run, updater.hardware, origin)
            if folder:
                summary.write(result, stored or folder.model_in_use(), log_folder)
        if folder:
            if run.requests.stop and not stored:  # it came before the first step
                raise KeyboardInterrupt
            print_closing(plan, run, result, stored)
    if run.progress.stop_reason == DIVERGED:
        clip = "" if settings.grad_clip else ", and with --grad_clip 1"
        raise WordRnnError(
            f"Training diverged. Start again with a lower --learning_rate than {settings.learning_rate:g}{clip}. "
            "Any checkpoint saved before is whole."
        )
    return result


def _build_updater(plan: Plan, cluster: Cluster, make_optimizer: "MakeOptimizer | None") -> "TensorFlowUpdater":
    from word_rnn.nn.hardware.devices import set_up
    from word_rnn.nn.optimizer import Optimizer
    from word_rnn.nn.step import TensorFlowUpdater

    settings = plan.settings
    hardware, replicas = set_up(settings, settings.model, cluster)
    # Small whole numbers add up exactly, so equal starts give exactly a multiple.
    start = [plan.progress.step, int(plan.splits.fingerprint[:8], 16), settings.seed, plan.architecture.parameters]
    if replicas.total([float(value) for value in start]) != [cluster.size * value for value in start]:
        cure = "Give all the same flags, text and --save_dir."
        raise WordRnnError(f"The workers differ in text, model or checkpoint. {cure}")
    counts = expected_counts(plan.corpus.train)
    weights = plan.starting_weights()
    usual = partial(Optimizer, one_square_a_word=plan.one_square_a_word)
    optimizer = partial(make_optimizer, plan.corpus.vocabulary.words) if make_optimizer else usual
    return TensorFlowUpdater(plan.architecture, weights, settings, counts, hardware, replicas, optimizer)


def _judged_texts(plan: Plan, updater: "TensorFlowUpdater") -> dict[str, JudgedText]:
    corpus = plan.corpus
    streams = {"valid": corpus.valid, "test": corpus.test, "train": corpus.train if plan.settings.eval_train else None}
    total = updater.replicas.total
    return {name: JudgedText(name, stream, updater.judge, total) for name, stream in streams.items() if stream}


def _add_steering(run: Run, plan: Plan, texts: dict[str, JudgedText]) -> deciding.KeepFallback:
    """Extensions that measure and decide. Every worker runs them, and all come to the same decisions."""
    settings = plan.settings
    corpus = plan.corpus
    measures = {name: text.measure for name, text in texts.items()}
    sane_cost = highest_sane_cost(len(corpus.vocabulary))
    fallback = deciding.KeepFallback(on_new_best if corpus.valid else _validation_trigger(plan), plan.is_sane)

    def glance(text: str) -> dict[str, float]:
        return plan.glance(run.updater.weights(), getattr(corpus, text), TOKENS_BEFORE_TRAINING)

    add = run.extensions.append
    add(Validate(_validation_trigger(plan), measures, glance, sane_cost, starts_trained=corpus.train.known_words > 0))
    add(fallback)
    add(deciding.GuardAgainstDivergence(settings.on_divergence, sane_cost, fallback))
    if settings.max_minutes:
        closing_tokens = recipe.closing_effort(settings, plan.architecture) * sum(len(t.stream) for t in texts.values())
        add(deciding.LeaveTimeToFinish(60 * settings.max_minutes, closing_tokens, plan.progress.elapsed_time))
    if settings.patience:
        back_to = fallback if settings.rollback else None
        add(deciding.DivideOnPlateau(settings.patience, settings.cost_threshold, settings.divide_lr, back_to))
    if settings.inverse_time_steps:
        add(deciding.MarkFirstFailure(settings.cost_threshold))
    if settings.halving:
        add(deciding.HalveUntilNoGain(settings.cost_threshold))
    if settings.min_learning_rate:
        add(deciding.StopAtMinimumRate(settings.min_learning_rate, settings.warmup_steps or 0))
    if settings.target_cost:
        add(deciding.StopAtTargetCost(settings.target_cost, "valid_cost" if corpus.valid else "cost"))
    if settings.early_stopping:
        add(deciding.StopEarly(settings.early_stopping))
    return fallback


def _validation_trigger(plan: Plan) -> Trigger:
    if plan.settings.valid_every:
        return every(plan.settings.valid_every)
    return every(1 / math.ceil(plan.batches.per_epoch / MAX_STEPS_WITHOUT_VALIDATION), "epochs")
