"""The record of a run in files: `log.jsonl`, with an object for each report, and the plots drawn from it."""

import io
import json
import math
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from word_rnn.files import replacing
from word_rnn.loop.run import Extension, Run

LOG_NAME = "log.jsonl"
SECONDS_BETWEEN_PLOTS = 60
_PLOTS = {"cost": ("loss.png", "cost (nats a token)"), "accuracy": ("accuracy.png", "share of next words guessed")}
_CURVES = {"": ("training", "-"), "valid_": ("validation", "o-"), "train_": ("whole training text", "s--")}

Curves = dict[str, dict[float, float]]  # each figure's value by epoch


class Recorder(Extension):
    """The base of extensions that record every report: before the first step, after any step, or at the end."""

    def record(self, run: Run, report: dict[str, float]) -> None:
        raise NotImplementedError

    def after_batch(self, run: Run) -> None:
        if run.report:
            self.record(run, run.report)

    before_training = after_training = after_batch


def append_whole(path: Path, content: bytes) -> None:
    """All of it or none. Half a record, as a full disk leaves, would hide from readers what is written after it."""
    length = path.stat().st_size if path.exists() else 0
    try:
        with path.open("ab") as file:
            file.write(content)
    except OSError:
        with suppress(OSError):
            os.truncate(path, length)
        raise


def read_log(folder: Path, last_step: int) -> Iterator[dict[str, float]]:
    with suppress(FileNotFoundError), (folder / LOG_NAME).open("rb") as file:
        for line in file:
            with suppress(ValueError, KeyError, TypeError):  # a killed run can leave half a line
                entry = json.loads(line)
                if entry["step"] <= last_step:
                    yield entry


@dataclass
class WriteLog(Recorder):
    folder: Path

    def before_training(self, run: Run) -> None:
        # A killed run may have logged steps after its checkpoint. They will be taken again, so they are dropped.
        with replacing(self.folder / LOG_NAME) as draft, draft.open("w") as file:
            file.writelines(json.dumps(entry) + "\n" for entry in read_log(self.folder, run.progress.step))
        super().before_training(run)

    def record(self, run: Run, report: dict[str, float]) -> None:
        entry = {key: value if math.isfinite(value) else None for key, value in report.items()}  # JSON has no NaN
        append_whole(self.folder / LOG_NAME, f"{json.dumps(entry)}\n".encode())


@dataclass
class DrawPlots(Recorder):
    folder: Path
    drawn_at: float  # the run's elapsed time

    def record(self, run: Run, report: dict[str, float]) -> None:
        if run.progress.stop_reason is None and run.progress.elapsed_time - self.drawn_at > SECONDS_BETWEEN_PLOTS:
            self.draw(run)

    def after_training(self, run: Run) -> None:
        self.draw(run)

    def draw(self, run: Run) -> None:
        self.drawn_at = run.progress.elapsed_time
        curves = read_curves(self.folder, run.progress.step)
        for key, (file_name, _) in _PLOTS.items():
            with replacing(self.folder / file_name) as draft:
                draft.write_bytes(plot(curves, key))


def read_curves(folder: Path, last_step: int) -> Curves:
    curves: Curves = {prefix + key: {} for prefix in _CURVES for key in _PLOTS}
    for entry in read_log(folder, last_step):
        for name, curve in curves.items():
            if entry.get(name) is not None:
                curve[entry["epoch"]] = entry[name]
    return curves


def plot(curves: Curves, key: str) -> bytes:
    """The curves of "cost" or "accuracy", as a PNG."""
    from matplotlib.figure import Figure  # not pyplot, which needs a screen or a global setting

    figure = Figure(figsize=(7, 4))
    figure.subplots_adjust(left=0.1, bottom=0.12, right=0.97, top=0.96)
    axes = figure.add_subplot(xlabel="epoch", ylabel=_PLOTS[key][1])
    for prefix, (name, style) in _CURVES.items():
        if curve := curves[prefix + key]:
            axes.plot(list(curve), list(curve.values()), style, label=name, markersize=4)
    axes.grid(alpha=0.3)
    if axes.lines:
        axes.legend(loc="upper right" if key == "cost" else "lower right")
    picture = io.BytesIO()
    figure.savefig(picture, format="png")
    return picture.getvalue()
