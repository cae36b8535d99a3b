"""What TensorBoard shows of a run: curves, settings, the graph and the embedding projector."""

import json
import math
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from word_rnn.architecture import Architecture
from word_rnn.files import replacing
from word_rnn.loop.run import Run
from word_rnn.tokens.tokenizers import label
from word_rnn.training.reports.events import EventFile
from word_rnn.training.reports.log import Recorder

PROJECTED_WORDS = 10_000  # the commonest; the projector's page is slow with more
FIRST_PROJECTED_WORDS = 200
SECONDS_BETWEEN_PROJECTIONS = 60
FIRST_CHART = "Training and validation cost"  # charts are sorted by tag, capitals first
_PROJECTOR_CONFIG = "projector_config.pbtxt"
_NOT_BY_STEP = ("step", "epoch", "elapsed_time", "epoch_cost")
_BY_EPOCH = {"epoch/cost": "epoch_cost", "epoch/valid_cost": "valid_cost", "epoch/valid_perplexity": "valid_perplexity"}


class WriteTensorBoard(Recorder):
    def __init__(self, events: EventFile, settings: dict[str, Any], architecture: Architecture) -> None:
        self._events = events
        self._settings = settings
        self._architecture = architecture
        self._needs_graph = not events.earlier_files

    def before_training(self, run: Run) -> None:
        self._events.drop_lost_steps()
        self._events.text("settings", json.dumps(self._settings, indent=1, ensure_ascii=False), run.progress.step)
        super().before_training(run)

    def record(self, run: Run, report: dict[str, float]) -> None:
        by_step = {_tag(key): report[key] for key in report if key not in _NOT_BY_STEP and math.isfinite(report[key])}
        self._events.scalars(by_step, run.progress.step)
        if "epoch_cost" in report:
            by_epoch = {tag: report[key] for tag, key in _BY_EPOCH.items() if key in report}
            self._events.scalars(by_epoch, run.progress.epoch)

    def after_batch(self, run: Run) -> None:
        super().after_batch(run)
        if self._needs_graph:  # not before the first step, which it would delay
            self._needs_graph = False
            self._write_graph()

    def _write_graph(self) -> None:
        from word_rnn.nn.graph import as_graphviz, trace_forward  # no other report needs TensorFlow

        graph = trace_forward(self._architecture, self._settings["batch_size"])
        self._events.write(0, graph_def=graph.as_graph_def(add_shapes=True).SerializeToString())
        (self._events.folder / "graph.dot").write_text(as_graphviz(graph))


def _tag(key: str) -> str:
    """TensorBoard groups curves by what precedes a slash."""
    return re.sub("^(valid|test|train)_", r"\1/", key)


class ChartCosts(Recorder):
    """A chart has one line for each run that has its tag. So each of the two costs goes in a small run of its own."""

    def __init__(self, folder: Path, first_step: int) -> None:
        self._events = {
            "cost": EventFile(folder / "training", first_step),
            "valid_cost": EventFile(folder / "validation", first_step),
        }

    def before_training(self, run: Run) -> None:
        for events in self._events.values():
            events.drop_lost_steps()
        super().before_training(run)

    def record(self, run: Run, report: dict[str, float]) -> None:
        for key, events in self._events.items():
            if math.isfinite(report.get(key, math.nan)):
                events.scalars({FIRST_CHART: report[key]}, run.progress.step)


class ProjectEmbedding(Recorder):
    def __init__(self, folder: Path, words: list[str], counts: np.ndarray) -> None:
        self._folder = folder
        self._words = words
        self._ids = np.argsort(-counts, kind="stable")[:PROJECTED_WORDS]
        self._written_at = 0.0

    def before_training(self, run: Run) -> None:
        # TensorBoard looks for a projector only when it first sees a run. A small one keeps the start quick.
        if not (self._folder / _PROJECTOR_CONFIG).exists():
            self._write(run, self._ids[:FIRST_PROJECTED_WORDS], prefix="first_")

    def record(self, run: Run, report: dict[str, float]) -> None:
        is_stale = run.progress.elapsed_time - self._written_at > SECONDS_BETWEEN_PROJECTIONS
        if run.progress.stop_reason or (is_stale and run.progress.step > 0 and run.progress.position == 0):
            self._written_at = run.progress.elapsed_time
            self._write(run, self._ids)

    def _write(self, run: Run, ids: np.ndarray, prefix: str = "") -> None:
        """An open TensorBoard keeps a table by its name, so one of another length needs a `prefix`."""
        table = f"{prefix}embedding.tsv"  # not binary, which TensorBoard now and then mistakes for text
        labels = f"{prefix}words.tsv"
        config = f'embeddings {{ tensor_name: "{prefix}words" tensor_path: "{table}" metadata_path: "{labels}" }}'
        files: dict[str, Iterable[str]] = {
            table: _tsv_rows(run.updater.weights()["embedding"][ids]),
            labels: (label(self._words[index]) for index in ids),
            _PROJECTOR_CONFIG: [config],
        }
        for name, lines in files.items():
            with replacing(self._folder / name) as draft, draft.open("w", encoding="utf-8", newline="") as file:
                file.writelines(line + "\n" for line in lines)


def _tsv_rows(vectors: np.ndarray) -> Iterator[str]:
    """Half precision is enough for a picture, and has so few values that each need be formatted only once."""
    every_value = np.arange(2**16, dtype=np.uint16).view(np.float16)
    texts = np.array([f"{value:.4g}" for value in every_value.tolist()], dtype=object)
    for row in vectors.astype(np.float16).view(np.uint16):
        yield "\t".join(texts[row].tolist())
