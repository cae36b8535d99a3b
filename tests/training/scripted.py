"""Runs of the real `word_rnn.train` in milliseconds: only TensorFlow and the reports are replaced."""

import math
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import word_rnn
from tests.helpers import verdicts_on
from tests.loop.fakes import At
from word_rnn.store.loading import load_checkpoint
from word_rnn.training import train as wiring
from word_rnn.training.reports.log import WriteLog

SMALL = {"rnn_size": 4, "num_layers": 1, "batch_size": 4, "seq_length": 5, "mix": "network", "initializer": "glorot"}


class ScriptedUpdater:
    """Each step pushes the output bias at random, by its number alone, so validation gets better and worse."""

    words_per_second = None
    hardware = SimpleNamespace(kind="cpu", precision="float32", kernels="fast", description="cpu", label="cpu")
    replicas = SimpleNamespace(count=1, total=list)

    def __init__(self, plan, refused_steps):
        self.plan = plan
        self.refused_steps = refused_steps
        self.times = {}
        self.restore(plan.starting_weights(), {})

    def update(self, batch, progress, learning_rate):
        if progress.step + 1 in self.refused_steps:
            return {"cost": math.nan, "words": batch.targets.size}
        bias = self.arrays["output_bias"]
        push = np.random.default_rng([self.plan.settings.seed, progress.step]).normal(0, 0.3, bias.shape)
        self.arrays["output_bias"] = (0.9 * bias + push).astype(np.float32)
        self.updates += 1
        return {"cost": 1.0, "words": batch.targets.size}

    def judge(self, stream, weights=None):
        yield verdicts_on(self.plan.model(weights or self.arrays), stream)

    def weights(self):
        return dict(self.arrays)

    def training_state(self):
        return {"updates": np.array(self.updates)}

    def restore(self, weights, training_state):
        self.arrays = dict(weights)
        self.updates = int(training_state.get("updates", 0))


@contextmanager
def scripted(refused_steps=()):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(wiring, "_build_updater", lambda plan, *_: ScriptedUpdater(plan, refused_steps))
        patch.setattr("word_rnn.training.reports.report_extensions", lambda plan, folder, *_: [WriteLog(folder)])
        yield


def train(*data, refused_steps=(), **options):
    """A new run is small. One that starts from another keeps its shape."""
    small = {} if options.keys() & {"resume", "init_from", "base"} else SMALL
    with scripted(refused_steps):
        return word_rnn.train(*data, **small | options)


def stop_at(step):
    return At(step, lambda run: run.stop("interrupted"), word_rnn.Phase.DECIDE)


def latest(folder="save"):
    return load_checkpoint(Path(folder), latest=True, for_training=True)[0]
