"""Writes the event files that TensorBoard reads."""

import io
import os
import re
import time
from pathlib import Path

import numpy as np
from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import HistogramProto, Summary
from tensorboard.plugins.text.summary_v2 import text_pb
from tensorboard.summary.writer.record_writer import RecordWriter

from word_rnn.messages import printable
from word_rnn.training.reports.log import append_whole

HISTOGRAM_BUCKETS = 30
RECORD_FRAME_BYTES = 16  # its size and two checksums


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
    from tensorboard.backend.event_processing.event_file_loader import RawEventFileLoader  # slow to import

    length = 0
    for record in RawEventFileLoader(str(path)).Load():
        event = Event.FromString(record)
        if event.HasField("summary") and event.step > last_step:
            break
        length += len(record) + RECORD_FRAME_BYTES
    return length
