"""Writes the word vectors for TensorBoard's embedding projector."""

from pathlib import Path

import numpy as np

from word_rnn.files import replacing
from word_rnn.loop.run import Run
from word_rnn.tokens.tokenizers import label
from word_rnn.training.reports.log import Recorder

PROJECTED_WORDS = 10_000  # the commonest; the projector's page is slow with more
FIRST_PROJECTED_WORDS = 200
SECONDS_BETWEEN_PROJECTIONS = 60
_PROJECTOR_CONFIG = "projector_config.pbtxt"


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
