"""Extensions that tell a person about a run: on the console or in a notebook, in files and in TensorBoard."""

import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from word_rnn.architecture import Architecture
from word_rnn.loop.run import Extension
from word_rnn.loop.triggers import Trigger
from word_rnn.messages import in_notebook
from word_rnn.model import Model
from word_rnn.training.reports.console import PrintLines, PrintTable
from word_rnn.training.reports.events import EventFile
from word_rnn.training.reports.inspection import ParameterStatistics, ShowSamples, Statistic
from word_rnn.training.reports.log import DrawPlots, WriteLog
from word_rnn.training.reports.notebook import ShowInNotebook
from word_rnn.training.reports.tensorboard import ChartCosts, ProjectEmbedding, WriteTensorBoard
from word_rnn.training.reports.warnings import WarnOfOverfitting, WarnOfSlowdown


def report_extensions(
    *,
    folder: Path,
    settings: dict[str, Any],
    first_step: int,
    architecture: Architecture,
    words: list[str],
    counts: np.ndarray,
    current_model: Callable[[], Model],
    report_trigger: Trigger,
    statistics: Mapping[str, Statistic],
    earlier_words_per_second: float | None,
) -> list[Extension]:
    """Checkpoints and the profile know an extension by its class name, so a renamed class would lose its state."""
    events = EventFile(folder, first_step)
    plots = DrawPlots(folder)
    extensions: list[Extension] = [
        WriteLog(folder),
        ProjectEmbedding(folder, words, counts),  # before any event, which makes TensorBoard look for its files
        WriteTensorBoard(events, settings, architecture),
        ChartCosts(folder, first_step),
        plots,
    ]
    if not settings["quiet"]:
        extensions.append(_progress_display(plots))
    extensions += [
        ShowSamples(settings["sample_every"], current_model, events),
        WarnOfOverfitting(),
    ]
    if settings["param_stats"] or statistics:
        extensions.append(ParameterStatistics(report_trigger, events, statistics))
    if earlier_words_per_second:
        extensions.append(WarnOfSlowdown(earlier_words_per_second))
    return extensions


def _progress_display(plots: DrawPlots) -> Extension:
    if in_notebook():
        return ShowInNotebook(plots)
    if sys.stderr is not None and sys.stderr.isatty():
        return PrintTable()
    return PrintLines()
