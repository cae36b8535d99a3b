"""Writes TensorBoard's event file. It builds the records itself, since TensorFlow's summary ops are slow to call."""

import re
import time
from pathlib import Path

import numpy as np
from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import HistogramProto, Summary
from tensorboard.plugins.text.summary_v2 import text_pb
from tensorboard.summary.writer.record_writer import RecordWriter

from word_rnn.messages import printable

_BUCKETS = 30


class EventFile:
    def __init__(self, folder: Path) -> None:
        self.is_first = not any(folder.glob("events.out.tfevents.*"))
        self._path = folder / f"events.out.tfevents.{time.time():.6f}"  # read in the order of their names

    def start(self, step: int) -> None:
        self._write(0, file_version="brain.Event:2")
        if step:  # tells readers to forget the later steps that a killed run wrote
            self._write(step + 1, session_log=SessionLog(status=SessionLog.START))

    def scalars(self, values: dict[str, float], step: int) -> None:
        self._write(step, summary=Summary(value=[Summary.Value(tag=k, simple_value=v) for k, v in values.items()]))

    def histogram(self, tag: str, ordered: np.ndarray, step: int) -> None:
        """`ordered` is a sorted vector."""
        low, high = float(ordered[0]), float(ordered[-1])
        if not np.isfinite([low, high]).all():
            return
        limits = np.linspace(low, high, _BUCKETS + 1).astype(ordered.dtype)[1:]
        counts = np.diff(np.searchsorted(ordered, limits, "right"), prepend=0)
        histogram = HistogramProto(
            min=low, max=high, num=ordered.size, bucket_limit=limits.tolist(), bucket=counts.tolist()
        )
        self._write(step, summary=Summary(value=[Summary.Value(tag=tag, histo=histogram)]))

    def text(self, tag: str, text: str, step: int) -> None:
        self._write(step, summary=text_pb(tag, as_code_block(text)))

    def graph(self, serialized: bytes) -> None:
        self._write(0, graph_def=serialized)

    def _write(self, step: int, **content: object) -> None:
        with self._path.open("ab") as file:
            RecordWriter(file).write(Event(wall_time=time.time(), step=step, **content).SerializeToString())


def as_code_block(text: str) -> str:
    """TensorBoard renders Markdown. Inside a fence longer than any in the text, nothing is markup."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{printable(text)}\n{fence}"
