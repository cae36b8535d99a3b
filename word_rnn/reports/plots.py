"""`loss.png` and `accuracy.png`."""

from collections import defaultdict
from pathlib import Path

from word_rnn.loop.run import Run
from word_rnn.reports.base import Recorder
from word_rnn.reports.log_file import read_log
from word_rnn.store.files import replacing

SECONDS_BETWEEN_DRAWINGS = 60
_PLOTS = {"loss": ("cost", "cost (nats a token)"), "accuracy": ("accuracy", "share of next words guessed")}
_CURVES = {"": ("training", "-"), "valid_": ("validation", "o-"), "train_": ("whole training text", "s--")}


class DrawPlots(Recorder):
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._points: dict[str, list[tuple[float, float]]] = defaultdict(list)

    def open(self, run: Run) -> None:
        self._drawn_at = run.progress.elapsed_time
        for entry in read_log(self._folder, run.progress.step) if run.progress.step else ():
            self._remember(entry)

    def record(self, run: Run, report: dict[str, float]) -> None:
        self._remember(report)
        if run.progress.stop_reason is None and run.progress.elapsed_time - self._drawn_at > SECONDS_BETWEEN_DRAWINGS:
            self._drawn_at = run.progress.elapsed_time
            self._draw()

    def after_training(self, run: Run) -> None:
        super().after_training(run)
        self._draw()

    def _remember(self, entry: dict[str, float]) -> None:
        for key in (prefix + figure for figure, _ in _PLOTS.values() for prefix in _CURVES):
            if entry.get(key) is not None:
                self._points[key].append((entry["epoch"], entry[key]))

    def _draw(self) -> None:
        from matplotlib.figure import Figure  # not pyplot, which needs a screen or a global setting

        for name, (key, label) in _PLOTS.items():
            figure = Figure(figsize=(7, 4))
            figure.subplots_adjust(0.1, 0.12, 0.97, 0.96)
            axes = figure.add_subplot(xlabel="epoch", ylabel=label)
            for prefix, (curve, style) in _CURVES.items():
                if points := self._points[prefix + key]:
                    axes.plot(*zip(*points, strict=True), style, label=curve, markersize=4)
            axes.grid(alpha=0.3)
            if axes.lines:
                axes.legend(loc="upper right" if name == "loss" else "lower right")
            with replacing(self._folder / f"{name}.png") as draft:
                figure.savefig(draft)
