"""Runs contestants in separate processes and in turns, so that a noisy machine treats them alike."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from typing import Any

ROOT = Path(__file__).parent.parent
TUNED_ALLOCATOR = {
    "MALLOC_MMAP_THRESHOLD_": "2000000000",
    "MALLOC_TRIM_THRESHOLD_": "4000000000",
    "MALLOC_TOP_PAD_": "268435456",
}

Figures = dict[str, Any]
Contestant = Callable[[], Figures]


@dataclass(frozen=True)
class Bench:
    data: Path  # holds the corpora of data/README.md
    scratch: Path
    torch_python: str
    rounds: int
    _default_runs: dict[Path, Figures] = field(default_factory=dict)

    def run(self, *command: object, env: Mapping[str, str] | None = None) -> Figures:
        """The whole process's seconds and peak memory, with the JSON object that it printed last, if any."""
        # Where these are set to work around old OpenBLAS builds, they slow a current NumPy.
        environment = {key: value for key, value in os.environ.items() if not key.startswith("OPENBLAS_")}
        environment |= {"WORD_RNN_CACHE": str(self.scratch / "cache"), **(env or {})}
        environment.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")  # word_rnn asks for it, so Keras and the limit get it too
        with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
            start = time.perf_counter()
            process = subprocess.Popen(list(map(str, command)), stdout=output, stderr=errors, cwd=ROOT, env=environment)
            _, status, usage = os.wait4(process.pid, 0)
            figures = {"process_seconds": time.perf_counter() - start, "peak_mb": usage.ru_maxrss * 1024 / 1e6}
            if status:
                errors.seek(0)
                raise SystemExit(f"{command} failed:\n{errors.read().decode()[-3000:]}")
            output.seek(max(0, output.tell() - 2000))
            last = (output.read().splitlines() or [b""])[-1]
        return figures | (json.loads(last) if last.startswith(b'{"') else {})

    def module(self, name: str, *arguments: object, env: Mapping[str, str] | None = None) -> Contestant:
        python = self.torch_python if "torch" in name else sys.executable
        return lambda: self.run(python, "-m", f"benchmarks.{name}", *arguments, env=env)

    def train(self, data: Path, flags: str = "") -> Contestant:
        def contestant() -> Figures:
            folder = Path(tempfile.mkdtemp(dir=self.scratch))
            places = ["--data_dir", data, "--save_dir", folder / "save", "--log_dir", folder]
            figures = self.run(sys.executable, "train.py", *places, *flags.split())
            summary = json.loads(next(folder.glob("*/summary.json")).read_text())
            return figures | summary | {"save_dir": folder / "save"}

        return contestant

    def default_run(self, data: Path) -> Figures:
        """A run with no flags. Several sections use its model, so it is made once."""
        if data not in self._default_runs:
            self._default_runs[data] = self.train(data)()
        return self._default_runs[data]

    def in_turns(self, contestants: Mapping[str, Contestant], rounds: int | None = None) -> dict[str, Figures]:
        """The median of each number that a contestant gives; of anything else, its last value."""
        results: dict[str, list[Figures]] = {name: [] for name in contestants}
        for number in range(rounds or self.rounds):
            for name, contestant in contestants.items():
                results[name].append(figures := contestant())
                print(f"round {number + 1}: {name}: {figures['process_seconds']:.1f} s", file=sys.stderr, flush=True)
        return {
            name: {
                key: median(run[key] for run in runs) if isinstance(value, int | float) else value
                for key, value in runs[-1].items()
            }
            for name, runs in results.items()
        }


def median_milliseconds(job: Callable[[], object], times: int = 200) -> float:
    seconds = []
    for _ in range(times):
        start = time.perf_counter()
        job()
        seconds.append(time.perf_counter() - start)
    return 1000 * median(seconds)


def print_table(header: list[str], rows: list[list[str]]) -> None:
    for row in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(row) + " |")
    print(flush=True)
