"""Progress as it is made: a table and bars on a terminal, a bar and a curve in a notebook, and else plain lines."""

import base64
import html
import math
import time
from collections.abc import Iterable
from pathlib import Path
from statistics import fmean

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn

from word_rnn.loop.run import Run
from word_rnn.messages import counted, duration, note
from word_rnn.training.reports.log import Recorder, plot, read_curves

SECONDS_BETWEEN_DRAWINGS = 0.5
_COLUMNS = {  # the title and the format of each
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
SECONDS_BETWEEN_CURVES = 5  # drawing one takes as long as several steps


class Paced(Recorder):
    """Estimates the time left from the pace since the first step of this process, which includes compiling."""

    _first_seconds: float | None = None
    _first_share = 0.0
    _drawn_at = -math.inf
    _step_seconds: tuple[float, ...] = ()  # since the last drawing, as one step's time is jumpy

    def after_batch(self, run: Run) -> None:
        if self._first_seconds is None:
            self._first_seconds = run.progress.elapsed_time
            self._first_share = run.budget.share_used(run.progress)
        super().after_batch(run)
        self._step_seconds += (run.values["time_batch"],)
        if time.monotonic() - self._drawn_at > SECONDS_BETWEEN_DRAWINGS:
            self._drawn_at = time.monotonic()
            self.draw_bars(run, fmean(self._step_seconds))
            self._step_seconds = ()

    def measured_on(self, run: Run) -> str:
        """Step 0 of a new model is only glanced at, so that training starts soon."""
        return "on all of the validation text" if run.progress.best_step == 0 else "on the first few hundred tokens"

    def draw_bars(self, run: Run, step_seconds: float) -> None:
        """If it has any."""

    def pace(self, run: Run, words_per_second: float) -> str:
        share = run.budget.share_used(run.progress)
        left = "?"
        if self._first_seconds is not None and share > self._first_share:
            seconds = run.progress.elapsed_time - self._first_seconds
            left = duration(seconds * (1 - share) / (share - self._first_share))
        return f"{words_per_second:,.0f} words/s, {left} left"


class PrintLines(Paced):
    def record(self, run: Run, report: dict[str, float]) -> None:
        step = run.progress.step
        parts = []
        if "valid_cost" in report:
            figures = f"{report['valid_entropy']:.2f} bits, accuracy {report['valid_accuracy']:.1%}"
            parts.append(f"validation perplexity {report['valid_perplexity']:.2f} ({figures})")
        if step == 0:
            note(f"before training: {', '.join(parts)}, {self.measured_on(run)}")
            return
        total = round(step / run.budget.share_used(run.progress))
        place = f"{step}/{total} (epoch {run.previous.epoch})"
        note(f"{place}, train_loss = {report['cost']:.3f}, time/batch = {report['time_batch']:.3f}")
        if parts or run.progress.position == 0:
            parts += [f"{label} {report[key]:.2f}" for key, label in _EXTRA_FIGURES.items() if key in report]
            parts += [f"rate {report['learning_rate']:.2g}", self.pace(run, report["words_per_second"])]
            note(f"after {counted(report['epoch'], 'epoch')}: {', '.join(parts)}")


class PrintTable(Paced):
    """A row for each validation and epoch, with a star at each new best, above bars for the run and the epoch."""

    def __init__(self) -> None:
        columns = ("{task.description}", BarColumn(20), TaskProgressColumn(), "{task.fields[status]}")
        console = Console(stderr=True)
        self._bars = Progress(*columns, console=console, auto_refresh=False, transient=True, redirect_stdout=False)
        self._total_bar = self._bars.add_task("total", total=1, status="")
        self._epoch_bar = self._bars.add_task("epoch", total=1, status="")

    def before_training(self, run: Run) -> None:
        note("val. is held-out text, ppl is perplexity (lower is better), and * marks the best so far.")
        note(_row(title for title, _ in _COLUMNS.values()))
        self._bars.start()
        self._bars.console.show_cursor(True)  # a second Ctrl-C exits with no chance to bring it back
        super().before_training(run)

    def record(self, run: Run, report: dict[str, float]) -> None:
        if run.progress.position == 0 or "valid_cost" in report:
            row = _row(format(report[key], style) if key in report else "" for key, (_, style) in _COLUMNS.items())
            note(f"{row} *" if run.progress.best_step == run.progress.step else row)
        if run.progress.step == 0:
            note(f"{'':10}(before training, {self.measured_on(run)})")
        if "train_perplexity" in report:
            note(f"{'':10}perplexity on the whole training text: {report['train_perplexity']:.2f}")

    def draw_bars(self, run: Run, step_seconds: float) -> None:
        pace = self.pace(run, run.step_words / step_seconds)
        self._bars.update(self._total_bar, completed=run.budget.share_used(run.progress), status=pace)
        status = f"{1 / step_seconds:.1f} steps/s, cost {run.values['cost']:.2f}"
        self._bars.update(self._epoch_bar, completed=run.progress.epochs % 1, status=status, refresh=True)

    def after_training(self, run: Run) -> None:
        super().after_training(run)
        self._bars.stop()

    def on_error(self, run: Run) -> None:
        self._bars.stop()


def _row(cells: Iterable[str]) -> str:
    return " ".join(f"{cell:>9}" for cell in cells)[3:]


class ShowInNotebook(Paced):
    """Plain HTML and PNG outputs, which need no widgets and stay in the saved notebook."""

    def __init__(self, folder: Path) -> None:
        from IPython.display import DisplayHandle

        self._folder = folder
        self._bar = DisplayHandle()
        self._curve = DisplayHandle()
        self._curve_drawn_at = -math.inf
        self._validation = ""

    def before_training(self, run: Run) -> None:
        self._bar.display(_bar(run.budget.share_used(run.progress), "starting"), raw=True)
        self._curve.display(self._picture(run), raw=True)

    def record(self, run: Run, report: dict[str, float]) -> None:
        if "valid_perplexity" in report:
            self._validation = f", the network's validation perplexity {report['valid_perplexity']:.1f}"
        if time.monotonic() - self._curve_drawn_at > SECONDS_BETWEEN_CURVES:
            self._curve.update(self._picture(run), raw=True)
            self._curve_drawn_at = time.monotonic()

    def draw_bars(self, run: Run, step_seconds: float) -> None:
        self._draw_bar(run, self.pace(run, run.step_words / step_seconds))

    def after_training(self, run: Run) -> None:
        super().after_training(run)
        self._draw_bar(run, f"stopped ({run.progress.stop_reason})")
        self._curve.update(self._picture(run), raw=True)

    def _draw_bar(self, run: Run, state: str) -> None:
        status = f"epoch {run.progress.epochs:.2f}{self._validation}; {state}"
        self._bar.update(_bar(run.budget.share_used(run.progress), status), raw=True)

    def _picture(self, run: Run) -> dict[str, str]:
        picture = plot(read_curves(self._folder, run.progress.step), "cost")
        return {"image/png": base64.b64encode(picture).decode(), "text/plain": "The cost by epoch"}


def _bar(share: float, status: str) -> dict[str, str]:
    text = f"{min(share, 1):.0%}, {status}"
    return {"text/html": f'<progress value="{share:.3f}"></progress> {html.escape(text)}', "text/plain": text}
