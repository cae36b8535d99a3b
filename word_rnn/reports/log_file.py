"""`log.jsonl`: one JSON object for each report."""

import json
import math
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from word_rnn.loop.run import Run
from word_rnn.reports.base import Recorder
from word_rnn.store.files import replacing

LOG_NAME = "log.jsonl"


def read_log(folder: Path, last_step: int) -> Iterator[dict[str, float]]:
    with suppress(FileNotFoundError), (folder / LOG_NAME).open("rb") as file:
        for line in file:
            with suppress(ValueError, KeyError, TypeError):  # a killed run can leave half a line
                if (entry := json.loads(line))["step"] <= last_step:
                    yield entry


class WriteLog(Recorder):
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def open(self, run: Run) -> None:
        with replacing(self._folder / LOG_NAME) as draft, draft.open("w") as file:
            file.writelines(json.dumps(entry) + "\n" for entry in read_log(self._folder, run.progress.step))

    def record(self, run: Run, report: dict[str, float]) -> None:
        entry = {key: value if math.isfinite(value) else None for key, value in report.items()}  # JSON has no NaN
        with (self._folder / LOG_NAME).open("a") as file:
            file.write(json.dumps(entry) + "\n")
