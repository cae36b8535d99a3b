"""Extensions that tell a person about a run: on the console or in a notebook, in files and in TensorBoard."""

import sys
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path

from word_rnn.loop.run import Extension
from word_rnn.loop.triggers import Trigger
from word_rnn.messages import in_notebook
from word_rnn.training.plan import Plan
from word_rnn.training.reports import console, inspection, log, projector, tensorboard
from word_rnn.training.reports.events import EventFile


def report_extensions(
    plan: Plan, folder: Path, report_trigger: Trigger, statistics: Mapping[str, inspection.Statistic]
) -> list[Extension]:
    """Checkpoints and the profile know an extension by its class name, so a renamed class would lose its state."""
    settings = plan.settings
    events = EventFile(folder, plan.progress.step)
    extensions: list[Extension] = [
        log.WriteLog(folder),
        # Before any event, which makes TensorBoard look for its files.
        projector.ProjectEmbedding(folder, plan.blank.vocabulary.words, plan.train.counts),
        tensorboard.WriteTensorBoard(events, asdict(settings), plan.architecture),
        log.DrawPlots(folder, plan.progress.elapsed_time),
    ]
    if not settings.quiet:
        is_terminal = sys.stderr is not None and sys.stderr.isatty()
        on_console = console.PrintTable if is_terminal else console.PrintLines
        extensions.append(console.ShowInNotebook(folder) if in_notebook() else on_console())
    extensions += [inspection.ShowSamples(settings.sample_every, plan.model, events), inspection.WarnOfOverfitting()]
    if settings.param_stats or statistics:
        extensions.append(inspection.ParameterStatistics(report_trigger, events, statistics))
    if plan.resumed and (earlier_speed := plan.resumed.checkpoint.record.words_per_second):
        extensions.append(inspection.WarnOfSlowdown(earlier_speed))
    return extensions
