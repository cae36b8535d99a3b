"""`word_rnn.train`: the one place that wires a run, in the order in which it happens."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from word_rnn.data.batches import expected_counts
from word_rnn.files import private_files
from word_rnn.loop.main_loop import MainLoop
from word_rnn.loop.measuring import MakeReport
from word_rnn.loop.profile import Profile
from word_rnn.loop.run import DIVERGED, Extension, Run
from word_rnn.loop.signals import Requests, listening
from word_rnn.loop.triggers import any_of, every, on_new_best
from word_rnn.messages import WordRnnError
from word_rnn.model import Arrays
from word_rnn.nn.hardware.allocator import return_freed_memory
from word_rnn.nn.hardware.workers import Cluster, read_cluster
from word_rnn.options import checked_values, lists_options
from word_rnn.sources.names import Source
from word_rnn.startup import collecting_garbage_seldom, import_tensorflow, require_training_packages
from word_rnn.store.save_folder import SaveFolder, require_writable
from word_rnn.termination import exit_if_terminated
from word_rnn.train_settings import StepSettings, TrainSettings
from word_rnn.training import recipe, summary
from word_rnn.training.closing import explaining_a_stop, print_closing
from word_rnn.training.course import measuring_and_deciding, validation_trigger
from word_rnn.training.finishing import JudgedText, finished
from word_rnn.training.folders import claim_folders
from word_rnn.training.opening import print_decisions, print_opening
from word_rnn.training.plan import Plan, make_plan
from word_rnn.training.saving import Save
from word_rnn.training.snapshots import restore, snapshot
from word_rnn.training.starts.choosing import require_a_run_or_a_text
from word_rnn.training.starts.command import Command
from word_rnn.training.starts.resumed import stop_if_finished

if TYPE_CHECKING:  # this imports TensorFlow, which takes seconds, so it waits until the plan is known to be sound
    from word_rnn.nn.optimizer import Optimizer
    from word_rnn.nn.step import TensorFlowUpdater
    from word_rnn.training.reports.inspection import Statistic

    MakeOptimizer = Callable[[Sequence[str], Arrays, StepSettings], Optimizer]  # given the words and first weights


@lists_options(TrainSettings)
def train(
    data_dir: Source | Sequence[Source] | None = None,
    *,
    texts: Iterable[str] | None = None,
    extensions: Iterable[Extension] = (),
    statistics: "Mapping[str, Statistic] | None" = None,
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
    require_training_packages()
    from word_rnn.training.reports import report_extensions

    profile = Profile()
    cluster = read_cluster()
    named = {name: value for name, value in {"data_dir": data_dir, **options}.items() if value is not None}
    given = checked_values(TrainSettings, named)
    if texts is not None and "data_dir" in given:
        raise WordRnnError("Give either data_dir or texts, not both.")
    own_extensions = list(extensions)
    if not all(isinstance(extension, Extension) for extension in own_extensions):
        raise WordRnnError("Each extension must be an instance of a subclass of word_rnn.Extension.")
    command = Command(given, texts)
    require_a_run_or_a_text(command)

    # Of several workers, only the chief has a folder, and only it prints and writes.
    is_chief = cluster.index == 0
    lock = SaveFolder(command.save_dir).locked() if is_chief else nullcontext()
    with collecting_garbage_seldom(), private_files(), lock as folder, explaining_a_stop(folder):
        with profile.section("initialization"):
            # 1. Read the text, settle all that can be refused, and count its phrases.
            with profile.section("read_text"):
                plan = make_plan(command, cluster.size)
            settings = plan.settings
            if folder:
                require_writable(Path(settings.log_dir).expanduser(), "--log_dir")
                print_decisions(plan)
            with profile.section("read_text"):
                plan = plan.with_facts()
            with profile.section("import_tensorflow"):
                import_tensorflow()

            # 2. Build the network, and the extensions around its steps.
            with profile.section("build"):
                updater = _build_updater(plan, cluster, make_optimizer)
                run = Run(plan.progress, updater, recipe.budget(settings), profile)
                texts_judged = _judged_texts(plan, updater)
                run.extensions += measuring_and_deciding(plan, updater, texts_judged)
                reporting = any_of(every(settings.report_every), every(1, "epochs"), validation_trigger(plan))
                if folder:
                    print_opening(plan, updater.hardware, updater.replicas.count)
                    log_folder = claim_folders(plan, folder)
                    run.extensions += report_extensions(plan, log_folder, reporting, statistics or {})
                    due = any_of(every(settings.save_every), every(60 * settings.save_minutes, "seconds"), on_new_best)
                    take = partial(snapshot, plan, log_folder.name, updater.hardware.label)
                    run.extensions.append(Save(due, take, partial(folder.save, keep=settings.keep)))
                # The report is made last in its phase, so that it has the values of the user's extensions.
                run.extensions += [*own_extensions, MakeReport(reporting)]

                # 3. Take up an earlier run where it stopped.
                if plan.resumed:
                    restore(plan.resumed, run)
                    stop_if_finished(run, plan.resumed.checkpoint.record, settings)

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
                run.best.release_weights()  # fitting needs the room
                return_freed_memory()
                if folder and (found := folder.model_in_use()):
                    stored = finished(folder, found, plan, texts_judged)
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
    counts = expected_counts(plan.train)
    weights = plan.starting_weights()
    usual = partial(Optimizer, one_square_a_word=plan.one_square_a_word)
    optimizer = partial(make_optimizer, plan.blank.vocabulary.words) if make_optimizer else usual
    return TensorFlowUpdater(plan.architecture, weights, settings, counts, hardware, replicas, optimizer)


def _judged_texts(plan: Plan, updater: "TensorFlowUpdater") -> dict[str, JudgedText]:
    streams = {"valid": plan.valid, "test": plan.test, "train": plan.train if plan.settings.eval_train else None}
    total = updater.replicas.total
    return {name: JudgedText(name, stream, updater.judge, total) for name, stream in streams.items() if stream}
