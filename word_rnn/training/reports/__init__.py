"""Extensions that tell a person about a run: on the console or in a notebook, in files and in TensorBoard."""

import sys
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path

from word_rnn.loop.run import Extension
from word_rnn.loop.triggers import Trigger
from word_rnn.messages import in_notebook
from word_rnn.training.plan import Plan
from word_rnn.training.reports.console import PrintLines, PrintTable, ShowInNotebook
from word_rnn.training.reports.events import EventFile
from word_rnn.training.reports.inspection import (
    ParameterStatistics,
    ShowSamples,
    Statistic,
    WarnOfOverfitting,
    WarnOfSlowdown,
)
from word_rnn.training.reports.log import DrawPlots, WriteLog
from word_rnn.training.reports.tensorboard import ProjectEmbedding, WriteTensorBoard


def report_extensions(
    plan: Plan, folder: Path, report_trigger: Trigger, statistics: Mapping[str, Statistic]
) -> list[Extension]:
    """Checkpoints and the profile know an extension by its class name, so a renamed class would lose its state."""
    settings = plan.settings
    events = EventFile(folder, plan.progress.step)
    extensions: list[Extension] = [
        WriteLog(folder),
        # Before any event, which makes TensorBoard look for its files.
        ProjectEmbedding(folder, plan.corpus.vocabulary.words, plan.corpus.train.counts),
        WriteTensorBoard(events, asdict(settings), plan.architecture),
        DrawPlots(folder, plan.progress.elapsed_time),
    ]
    if not settings.quiet:
        is_terminal = sys.stderr is not None and sys.stderr.isatty()
        on_console = PrintTable if is_terminal else PrintLines
        extensions.append(ShowInNotebook(folder) if in_notebook() else on_console())
    extensions += [ShowSamples(settings.sample_every, plan.model, events), WarnOfOverfitting()]
    if settings.param_stats or statistics:
        extensions.append(ParameterStatistics(report_trigger, events, statistics))
    if plan.continued and (earlier_speed := plan.continued.checkpoint.record.words_per_second):
        extensions.append(WarnOfSlowdown(earlier_speed))
    return extensions
