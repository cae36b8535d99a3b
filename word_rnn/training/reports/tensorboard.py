"""What TensorBoard shows of a run: curves, settings, the graph and the embedding projector."""

import json
import math
import re
from pathlib import Path
from typing import Any

import numpy as np

from word_rnn.files import replacing
from word_rnn.loop.run import Run
from word_rnn.model import Architecture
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
        # A chart has one line for each run that has its tag. So each of the two costs goes in a small run of its own.
        small_runs = {"cost": "training", "valid_cost": "validation"}
        self._costs = {key: EventFile(events.folder / name, events.first_step) for key, name in small_runs.items()}

    def before_training(self, run: Run) -> None:
        for events in (self._events, *self._costs.values()):
            events.drop_lost_steps()
        self._events.text("settings", json.dumps(self._settings, indent=1, ensure_ascii=False), run.progress.step)
        super().before_training(run)

    def record(self, run: Run, report: dict[str, float]) -> None:
        figures = {key: value for key, value in report.items() if key not in _NOT_BY_STEP and math.isfinite(value)}
        # TensorBoard groups curves by what precedes a slash.
        by_tag = {re.sub("^(valid|test|train)_", r"\1/", key): value for key, value in figures.items()}
        self._events.scalars(by_tag, run.progress.step)
        for key in self._costs.keys() & figures:
            self._costs[key].scalars({FIRST_CHART: figures[key]}, run.progress.step)
        if "epoch_cost" in report:
            by_epoch = {tag: report[key] for tag, key in _BY_EPOCH.items() if key in report}
            self._events.scalars(by_epoch, run.progress.epoch)

    def after_batch(self, run: Run) -> None:
        super().after_batch(run)
        if self._needs_graph:  # not before the first step, which it would delay
            from word_rnn.nn.graph import as_graphviz, trace_forward  # no other report needs TensorFlow

            self._needs_graph = False
            graph = trace_forward(self._architecture, self._settings["batch_size"])
            self._events.write(0, graph_def=graph.as_graph_def(add_shapes=True).SerializeToString())
            (self._events.folder / "graph.dot").write_text(as_graphviz(graph))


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
        files = {
            table: _as_tsv(run.updater.weights()["embedding"][ids]),
            labels: "".join(label(self._words[index]) + "\n" for index in ids).encode(),
            _PROJECTOR_CONFIG: f"{config}\n".encode(),
        }
        for name, content in files.items():
            with replacing(self._folder / name) as draft:
                draft.write_bytes(content)


def _as_tsv(vectors: np.ndarray) -> bytes:
    """Half precision is enough for a picture, and has so few values that each need be formatted only once."""
    every_value = np.arange(2**16, dtype=np.uint16).view(np.float16)
    cells = np.array([f"{value:.4g}\t" for value in every_value.tolist()], "S16")  # padded with zero bytes
    rows = (cells.take(row).tobytes().translate(None, b"\0") for row in vectors.astype(np.float16).view(np.uint16))
    return b"".join(row[:-1] + b"\n" for row in rows)
