"""Turns settings into the loop's extensions."""

import math
import sys
from collections.abc import Callable, Mapping
from dataclasses import asdict
from functools import partial
from pathlib import Path

from word_rnn.costs import highest_sane_cost
from word_rnn.loop.extensions.averages import Average
from word_rnn.loop.extensions.divergence import GuardAgainstDivergence
from word_rnn.loop.extensions.fallback import KeepFallback
from word_rnn.loop.extensions.plateau import DivideOnPlateau, HalveUntilNoGain, MarkFirstFailure
from word_rnn.loop.extensions.saving import Save
from word_rnn.loop.extensions.stopping import StopAtMinimumRate, StopAtTargetCost, StopEarly
from word_rnn.loop.extensions.validation import LeaveTimeToFinish, Validate
from word_rnn.loop.run import Extension, Run
from word_rnn.loop.triggers import Trigger, any_of, every, on_new_best
from word_rnn.nn.graph import as_graphviz, trace_forward
from word_rnn.nn.updater import TensorFlowUpdater
from word_rnn.reports.console import PrintLines, PrintTable
from word_rnn.reports.events import EventFile
from word_rnn.reports.log_file import WriteLog
from word_rnn.reports.plots import DrawPlots
from word_rnn.reports.samples import ShowSamples
from word_rnn.reports.statistics import ParameterStatistics, Statistic
from word_rnn.reports.tensorboard import ProjectEmbedding, WriteTensorBoard
from word_rnn.reports.warnings import WarnOfOverfitting, WarnOfSlowdown
from word_rnn.store.checkpoint import Checkpoint
from word_rnn.training.plan import Plan

MAX_STEPS_WITHOUT_VALIDATION = 5000
SECONDS_BETWEEN_SAMPLES = 20


def steering_extensions(plan: Plan, updater: TensorFlowUpdater, best: Checkpoint | None) -> list[Extension]:
    """Those that measure and decide. Every worker runs them, and all come to the same decisions."""
    settings, corpus = plan.settings, plan.corpus
    streams = {"valid": corpus.valid, "test": corpus.test, "train": corpus.train if settings.eval_train else None}
    data = {name: partial(updater.evaluate_stream, stream) for name, stream in streams.items() if stream}
    validation = _validation_trigger(plan)
    fallback = KeepFallback(
        on_new_best if corpus.valid else validation,
        plan.is_sane,
        (best.model.weights, best.training_state) if best else None,
    )
    sane_cost = highest_sane_cost(len(corpus.vocabulary))
    extensions = [
        Validate(validation, data, lambda: updater.evaluate([plan.batches.read(0, 0)]), sane_cost),
        GuardAgainstDivergence(settings.on_divergence, sane_cost, fallback),
        Average(_report_trigger(plan)),
        fallback,
    ]
    if settings.max_minutes:
        extensions.append(LeaveTimeToFinish(60 * settings.max_minutes, sum(len(s) for s in streams.values() if s)))
    if settings.patience:
        back_to = fallback if settings.rollback else None
        extensions.append(DivideOnPlateau(settings.patience, settings.cost_threshold, settings.divide_lr, back_to))
    if settings.inverse_time_steps:
        extensions.append(MarkFirstFailure(settings.cost_threshold))
    if settings.halving:
        extensions.append(HalveUntilNoGain(settings.cost_threshold))
    if settings.min_learning_rate:
        extensions.append(StopAtMinimumRate(settings.min_learning_rate, settings.warmup_steps or 0))
    if settings.target_cost:
        extensions.append(StopAtTargetCost(settings.target_cost, "valid_cost" if corpus.valid else "cost"))
    if settings.early_stopping:
        extensions.append(StopEarly(settings.early_stopping))
    return extensions


def chief_extensions(
    plan: Plan,
    updater: TensorFlowUpdater,
    folder: Path,
    save: Callable[[Run], str],
    statistics: Mapping[str, Statistic],
) -> list[Extension]:
    """Those that print and write."""
    settings, events, on_terminal = plan.settings, EventFile(folder), sys.stderr.isatty()
    events.start(plan.progress.step)
    samples = every(settings.sample_every) if settings.sample_every else every(SECONDS_BETWEEN_SAMPLES, "seconds")
    saves = any_of(every(settings.save_every), every(60 * settings.save_minutes, "seconds"), on_new_best)

    def write_graph() -> None:
        graph = trace_forward(plan.architecture, settings.batch_size or 1)
        events.graph(graph.as_graph_def(add_shapes=True).SerializeToString())
        (folder / "graph.dot").write_text(as_graphviz(graph))

    extensions: list[Extension] = [] if settings.quiet else [PrintTable() if on_terminal else PrintLines()]
    extensions += [
        WriteLog(folder),
        WriteTensorBoard(events, asdict(settings), write_graph),
        ProjectEmbedding(
            folder, plan.corpus.vocabulary.words, (-plan.corpus.train.counts).argsort(kind="stable").tolist()
        ),
        DrawPlots(folder),
        ShowSamples(samples, lambda: plan.model(updater.weights()), events, on_console=bool(settings.sample_every)),
        WarnOfOverfitting(),
        Save(saves, save),
    ]
    if settings.param_stats or statistics:
        extensions.append(ParameterStatistics(_report_trigger(plan), events, statistics))
    earlier = plan.origin.checkpoint if plan.progress.resumed_from else None
    if earlier and earlier.record.words_per_second:
        extensions.append(WarnOfSlowdown(earlier.record.words_per_second))
    return extensions


def _validation_trigger(plan: Plan) -> Trigger:
    if plan.settings.valid_every:
        return every(plan.settings.valid_every)
    return every(1 / math.ceil(plan.batches.per_epoch / MAX_STEPS_WITHOUT_VALIDATION), "epochs")


def _report_trigger(plan: Plan) -> Trigger:
    return any_of(every(plan.settings.report_every), every(1, "epochs"), _validation_trigger(plan))
