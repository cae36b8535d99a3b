"""Progress on stderr: a table and bars on a terminal, the original's plain lines otherwise."""

import math
import time
from datetime import timedelta

import rich.progress
from rich.console import Console

from word_rnn.loop.run import Extension, Run
from word_rnn.messages import note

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


class _Progress(Extension):
    def before_training(self, run: Run) -> None:
        self._start = run.progress.elapsed_time, run.budget.share_used(run.progress)
        self._first_step = run.progress.step + 1

    def after_batch(self, run: Run) -> None:
        if run.progress.step == self._first_step:  # it included compiling, so the pace is taken from here
            self._start = run.progress.elapsed_time, run.budget.share_used(run.progress)

    def _time_left(self, run: Run) -> str:
        share = run.budget.share_used(run.progress)
        seconds, gained = run.progress.elapsed_time - self._start[0], share - self._start[1]
        return duration(seconds * (1 - share) / gained) if gained > 0 else "?"


class PrintLines(_Progress):
    def before_training(self, run: Run) -> None:
        super().before_training(run)
        if run.report:
            note(f"before training: validation perplexity {run.report['valid_perplexity']:.2f}")

    def after_batch(self, run: Run) -> None:
        super().after_batch(run)
        self.after_training(run)

    def after_training(self, run: Run) -> None:
        if not (report := run.report):
            return
        step, cost, seconds = run.progress.step, report["cost"], report["time_batch"]
        total = round(step / max(run.budget.share_used(run.progress), 1e-12))
        note(f"{step}/{total} (epoch {run.previous.epoch}), train_loss = {cost:.3f}, time/batch = {seconds:.3f}")
        if "valid_cost" in report or run.progress.position == 0:
            parts = [f"{label} {report[key]:.2f}" for key, label in _EXTRA_FIGURES.items() if key in report]
            if "valid_cost" in report:
                figures = f"{report['valid_entropy']:.2f} bits, accuracy {report['valid_accuracy']:.1%}"
                parts.insert(0, f"validation perplexity {report['valid_perplexity']:.2f} ({figures})")
            pace = f"{report['words_per_second']:,.0f} words/s, {self._time_left(run)} left"
            note(
                f"epoch {round(report['epoch'], 2):g}: "
                + ", ".join([*parts, f"rate {report['learning_rate']:.2g}", pace])
            )


class PrintTable(_Progress):
    """A row for each validation and epoch, above bars for the run and the epoch."""

    def before_training(self, run: Run) -> None:
        super().before_training(run)
        columns = (rich.progress.BarColumn(20), rich.progress.TaskProgressColumn(), "{task.fields[status]}")
        self._bars = rich.progress.Progress(
            "{task.description}",
            *columns,
            console=Console(stderr=True),
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
        )
        self._total, self._epoch = (self._bars.add_task(name, total=1, status="") for name in ("total", "epoch"))
        self._drawn_at = -math.inf
        note("".join(f"{title:>10}" for title, _ in _COLUMNS.values())[1:])
        self._print_row(run)
        self._bars.start()
        self._bars.console.show_cursor(True)  # a second Ctrl-C exits with no chance to bring it back

    def after_batch(self, run: Run) -> None:
        super().after_batch(run)
        if run.progress.position == 0 or "valid_cost" in run.values:
            self._print_row(run)
        if time.monotonic() - self._drawn_at > 0.25:
            self._drawn_at, progress, seconds = time.monotonic(), run.progress, run.values["time_batch"]
            pace = f"{(progress.words - run.previous.words) / seconds:,.0f} words/s, {self._time_left(run)} left"
            self._bars.update(self._total, completed=run.budget.share_used(progress), status=pace)
            status = f"{1 / seconds:.1f} steps/s, cost {run.values['cost']:.2f}"
            self._bars.update(self._epoch, completed=progress.epochs % 1, status=status, refresh=True)

    def after_training(self, run: Run) -> None:
        self._bars.stop()
        self._print_row(run)

    def on_error(self, run: Run) -> None:
        if hasattr(self, "_bars"):
            self._bars.stop()

    def _print_row(self, run: Run) -> None:
        if report := run.report:
            cells = [format(report[key], style) if key in report else "" for key, (_, style) in _COLUMNS.items()]
            note("".join(f"{cell:>10}" for cell in cells)[1:] + "*" * (run.progress.best_step == run.progress.step))
            if "train_perplexity" in report:
                note(f"{'':10}perplexity on the whole training text: {report['train_perplexity']:.2f}")
