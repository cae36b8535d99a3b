"""What TensorBoard shows of a run: curves, settings, the graph and the embedding projector."""

import json
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

from word_rnn.loop.run import Run
from word_rnn.reports.base import Recorder
from word_rnn.reports.events import EventFile
from word_rnn.store.files import replacing
from word_rnn.text.tokenizers import label

PROJECTED_WORDS = 10_000  # the commonest; the projector's page is slow with more
SECONDS_BETWEEN_PROJECTIONS = 60
_NOT_CURVES = ("step", "epoch", "elapsed_time", "epoch_cost")


class WriteTensorBoard(Recorder):
    def __init__(self, events: EventFile, settings: dict[str, Any], write_graph: Callable[[], None]) -> None:
        self._events, self._settings, self._write_graph = events, settings, write_graph

    def open(self, run: Run) -> None:
        self._events.text("settings", json.dumps(self._settings, indent=1, ensure_ascii=False), run.progress.step)
        self._needs_graph = self._events.is_first

    def record(self, run: Run, report: dict[str, float]) -> None:
        curves = {_tag(key): value for key, value in report.items() if key not in _NOT_CURVES and math.isfinite(value)}
        self._events.scalars(curves, run.progress.step)
        if "epoch_cost" in report:
            by_epoch = {
                "epoch/cost": "epoch_cost",
                "epoch/valid_cost": "valid_cost",
                "epoch/valid_perplexity": "valid_perplexity",
            }
            self._events.scalars(
                {tag: report[key] for tag, key in by_epoch.items() if key in report}, run.progress.epoch
            )

    def after_batch(self, run: Run) -> None:
        super().after_batch(run)
        if self._needs_graph:  # not before the first step, which it would delay
            self._needs_graph = False
            self._write_graph()


class ProjectEmbedding(Recorder):
    def __init__(self, folder: Path, words: list[str], commonest_first: list[int]) -> None:
        self._folder, self._ids = folder, commonest_first[:PROJECTED_WORDS]
        self._words = words
        self._written_at = -math.inf

    def record(self, run: Run, report: dict[str, float]) -> None:
        is_due = run.progress.elapsed_time - self._written_at > SECONDS_BETWEEN_PROJECTIONS
        if run.progress.stop_reason or (is_due and run.progress.step and run.progress.position == 0):
            self._written_at = run.progress.elapsed_time
            vectors = run.updater.weights()["embedding"][self._ids]
            rows, width = vectors.shape
            files = {
                "embedding.bytes": vectors.astype("<f4").tobytes(),
                "words.tsv": "".join(label(self._words[index]) + "\n" for index in self._ids).encode(),
                "projector_config.pbtxt": (
                    f'embeddings {{ tensor_name: "words" tensor_shape: {rows} tensor_shape: {width} '
                    'tensor_path: "embedding.bytes" metadata_path: "words.tsv" }\n'
                ).encode(),
            }
            for name, content in files.items():
                with replacing(self._folder / name) as draft:
                    draft.write_bytes(content)


def _tag(key: str) -> str:
    """TensorBoard groups curves by what precedes a slash."""
    split, _, figure = key.partition("_")
    return f"{split}/{figure}" if split in ("valid", "test", "train") else key
