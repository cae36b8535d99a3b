"""Gives TensorBoard a run's curves, its settings and its graph."""

import json
import math
import re
from typing import Any

from word_rnn.loop.run import Run
from word_rnn.network import Architecture
from word_rnn.training.reports.events import EventFile
from word_rnn.training.reports.log import Recorder

FIRST_CHART = "Training and validation cost"  # charts are sorted by tag, capitals first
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
