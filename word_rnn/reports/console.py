"""Progress on stderr: a table and bars on a terminal, the original's plain lines otherwise."""

import math
import time
from collections.abc import Iterable
from datetime import timedelta
from statistics import fmean

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn

from word_rnn.loop.run import Run
from word_rnn.messages import note
from word_rnn.reports.base import Recorder

SECONDS_BETWEEN_DRAWINGS = 0.5
_COLUMNS = {
    "epoch": ("epoch", ".2f"),
    "step": ("step", ",.0f"),
    "cost": ("cost", ".3f"),
    "valid_cost": ("val. cost", ".3f"),
    "valid_perplexity": ("val. ppl", ".2f"),
    "valid_entropy": ("val. bits", ".2f"),
    "valid_accuracy": ("val. acc", ".1%"),
    "learning_rate": ("rate", ".1e"),
}
_EXTRA_FIGURES = {"train_perplexity": "training perplexity", "test_perplexity": "test perplexity"}


def duration(seconds: float) -> str:
    return str(timedelta(seconds=round(min(seconds, 1e12))))


class _Paced(Recorder):
    """Estimates the time left from the pace of this sitting."""

    def open(self, run: Run) -> None:
        self._start = run.progress.elapsed_time, run.budget.share_used(run.progress)
        self._first_step = run.progress.step + 1

    def after_batch(self, run: Run) -> None:
        if run.progress.step == self._first_step:  # it included compiling, so the pace is taken from here
            self._start = run.progress.elapsed_time, run.budget.share_used(run.progress)
        super().after_batch(run)

    def _pace(self, run: Run, words_per_second: float) -> str:
        share = run.budget.share_used(run.progress)
        seconds, gained = run.progress.elapsed_time - self._start[0], share - self._start[1]
        left = duration(seconds * (1 - share) / gained) if gained > 0 else "?"
        return f"{words_per_second:,.0f} words/s, {left} left"


class PrintLines(_Paced):
    def record(self, run: Run, report: dict[str, float]) -> None:
        step, parts = run.progress.step, []
        if "valid_cost" in report:
            figures = f"{report['valid_entropy']:.2f} bits, accuracy {report['valid_accuracy']:.1%}"
            parts.append(f"validation perplexity {report['valid_perplexity']:.2f} ({figures})")
        if step == 0:
            note(f"before training: {', '.join(parts)}")
            return
        total, cost = round(step / run.budget.share_used(run.progress)), report["cost"]
        place = f"{step}/{total} (epoch {run.previous.epoch})"
        note(f"{place}, train_loss = {cost:.3f}, time/batch = {report['time_batch']:.3f}")
        if parts or run.progress.position == 0:
            parts += [f"{label} {report[key]:.2f}" for key, label in _EXTRA_FIGURES.items() if key in report]
            parts += [f"rate {report['learning_rate']:.2g}", self._pace(run, report["words_per_second"])]
            note(f"epoch {round(report['epoch'], 2):g}: {', '.join(parts)}")


class PrintTable(_Paced):
    """A row for each validation and epoch, with a star at each new best, above bars for the run and the epoch."""

    def __init__(self) -> None:
        columns = ("{task.description}", BarColumn(20), TaskProgressColumn(), "{task.fields[status]}")
        console = Console(stderr=True)
        self._bars = Progress(*columns, console=console, auto_refresh=False, transient=True, redirect_stdout=False)
        self._total, self._epoch = (self._bars.add_task(name, total=1, status="") for name in ("total", "epoch"))
        self._drawn_at, self._step_seconds = -math.inf, list[float]()

    def open(self, run: Run) -> None:
        super().open(run)
        note(_row(title for title, _ in _COLUMNS.values()))
        self._bars.start()
        self._bars.console.show_cursor(True)  # a second Ctrl-C exits with no chance to bring it back

    def record(self, run: Run, report: dict[str, float]) -> None:
        if run.progress.position == 0 or "valid_cost" in report:
            cells = (format(report[key], style) if key in report else "" for key, (_, style) in _COLUMNS.items())
            note(_row(cells) + " *" * (run.progress.best_step == run.progress.step))
        if "train_perplexity" in report:
            note(f"{'':10}perplexity on the whole training text: {report['train_perplexity']:.2f}")

    def after_batch(self, run: Run) -> None:
        super().after_batch(run)
        self._step_seconds.append(run.values["time_batch"])
        if time.monotonic() - self._drawn_at > SECONDS_BETWEEN_DRAWINGS:
            # Over the steps since the last drawing, as one step's time is jumpy.
            progress, seconds = run.progress, fmean(self._step_seconds)
            self._drawn_at, self._step_seconds = time.monotonic(), []
            pace = self._pace(run, (progress.words - run.previous.words) / seconds)
            self._bars.update(self._total, completed=run.budget.share_used(progress), status=pace)
            status = f"{1 / seconds:.1f} steps/s, cost {run.values['cost']:.2f}"
            self._bars.update(self._epoch, completed=progress.epochs % 1, status=status, refresh=True)

    def after_training(self, run: Run) -> None:
        super().after_training(run)
        self._bars.stop()

    def on_error(self, run: Run) -> None:
        self._bars.stop()


def _row(cells: Iterable[str]) -> str:
    return " ".join(f"{cell:>9}" for cell in cells)[3:]
