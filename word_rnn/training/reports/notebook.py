"""Progress in a notebook: a bar and the curve of the cost, both redrawn in place."""

import base64
import html
import math
import time
from pathlib import Path

from word_rnn.loop.run import Run
from word_rnn.training.reports.console import Paced
from word_rnn.training.reports.log import plot, read_curves

SECONDS_BETWEEN_CURVES = 5  # drawing one takes as long as several steps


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
