"""What TensorBoard shows of a run: curves, settings, the graph and the embedding projector."""

import io
import json
import math
import os
import re
import time
from pathlib import Path
from typing import Any

import numpy as np
from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import HistogramProto, Summary
from tensorboard.plugins.text.summary_v2 import text_pb
from tensorboard.summary.writer.record_writer import RecordWriter

from word_rnn.files import replacing
from word_rnn.loop.run import Run
from word_rnn.messages import printable
from word_rnn.network import Architecture
from word_rnn.tokens.tokenizers import label
from word_rnn.training.reports.log import Recorder, append_whole

HISTOGRAM_BUCKETS = 30
PROJECTED_WORDS = 10_000  # the commonest; the projector's page is slow with more
FIRST_PROJECTED_WORDS = 200
SECONDS_BETWEEN_PROJECTIONS = 60
FIRST_CHART = "Training and validation cost"  # charts are sorted by tag, capitals first
_PROJECTOR_CONFIG = "projector_config.pbtxt"
_NOT_BY_STEP = ("step", "epoch", "elapsed_time", "epoch_cost")
_BY_EPOCH = {"epoch/cost": "epoch_cost", "epoch/valid_cost": "valid_cost", "epoch/valid_perplexity": "valid_perplexity"}


class EventFile:
    """TensorBoard shows all the files of a folder as one run. Its own writer stops for good at a failed write."""

    def __init__(self, folder: Path, first_step: int) -> None:
        self.folder = folder
        self.earlier_files = list(folder.glob("events.out.tfevents.*"))
        self.first_step = first_step
        self._path = folder / f"events.out.tfevents.{time.time():.6f}"  # read in the order of their names

    def drop_lost_steps(self) -> None:
        """A killed run wrote steps after its checkpoint. TensorBoard cannot purge them from a curve by epoch."""
        for path in self.earlier_files:
            os.truncate(path, _length_up_to(path, self.first_step))

    def scalars(self, values: dict[str, float], step: int) -> None:
        points = [Summary.Value(tag=tag, simple_value=value) for tag, value in values.items()]
        self.write(step, summary=Summary(value=points))

    def histogram(self, tag: str, ordered: np.ndarray, step: int) -> None:
        """`ordered` is a sorted vector."""
        low, high = float(ordered[0]), float(ordered[-1])
        if not np.isfinite([low, high]).all():
            return
        limits = np.linspace(low, high, HISTOGRAM_BUCKETS + 1).astype(ordered.dtype)[1:]
        counts = np.diff(np.searchsorted(ordered, limits, "right"), prepend=0).tolist()
        histogram = HistogramProto(min=low, max=high, num=ordered.size, bucket_limit=limits.tolist(), bucket=counts)
        self.write(step, summary=Summary(value=[Summary.Value(tag=tag, histo=histogram)]))

    def text(self, tag: str, text: str, step: int) -> None:
        self.write(step, summary=text_pb(tag, as_code_block(text)))

    def write(self, step: int, **content: object) -> None:
        if not (self._path.exists() and self._path.stat().st_size):
            opening = _record(0, file_version="brain.Event:2")
            if self.first_step:
                # Tells a TensorBoard that is open to forget the lost steps. Twice, as it ignores a run's first START.
                opening += 2 * _record(self.first_step + 1, session_log=SessionLog(status=SessionLog.START))
            self.folder.mkdir(exist_ok=True)
            append_whole(self._path, opening)
        append_whole(self._path, _record(step, **content))


def as_code_block(text: str) -> str:
    """TensorBoard renders Markdown. Inside a fence longer than any in the text, nothing is markup."""
    fence = "`" + max(["``", *re.findall("`+", text)], key=len)
    return f"{fence}\n{printable(text)}\n{fence}"


def _record(step: int, **content: object) -> bytes:
    record = io.BytesIO()
    RecordWriter(record).write(Event(wall_time=time.time(), step=step, **content).SerializeToString())
    return record.getvalue()


def _length_up_to(path: Path, last_step: int) -> int:
    """The bytes before the first record that is cut short, or that shows a later step."""
    length = 0
    file_size = path.stat().st_size
    with path.open("rb") as file:
        while header := file.read(12):  # a record is 8 bytes of size, a checksum of 4, the event, and another checksum
            size = int.from_bytes(header[:8], "little")
            if length + 16 + size > file_size:
                break
            event = Event.FromString(file.read(size + 4)[:size])
            if event.HasField("summary") and event.step > last_step:
                break
            length = file.tell()
    return length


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
