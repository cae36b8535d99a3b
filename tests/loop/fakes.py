"""A loop around a fake updater and a fake clock: each step takes a second and adds 1 to the only weight."""

from dataclasses import asdict
from functools import partial
from types import SimpleNamespace

import numpy as np

from word_rnn.costs import figures_of
from word_rnn.loop.main_loop import MainLoop
from word_rnn.loop.measuring import Validate
from word_rnn.loop.profile import Profile
from word_rnn.loop.progress import Budget, Progress
from word_rnn.loop.run import Extension, Phase, Run
from word_rnn.loop.triggers import every
from word_rnn.train_settings import TrainSettings
from word_rnn.training.recipe import learning_rate
from word_rnn.training.saving import Save


class FakeUpdater:
    def __init__(self, costs):
        self.costs, self.time, self.weight, self.rates, self.batches = costs, 0.0, 0, [], []

    def update(self, batch, progress, learning_rate):
        self.time += 1
        self.weight += 1
        self.rates.append(learning_rate)
        self.batches.append(batch)
        return {"cost": self.costs.get(progress.step + 1, 1.0), "words": 10}

    def weights(self):
        return {"weight": np.array(self.weight)}

    def training_state(self):
        return {}

    def restore(self, weights, training_state):
        self.weight = int(weights["weight"])


class At(Extension):
    """Does something after one step."""

    def __init__(self, step, action, phase=Phase.REPORT):
        self.step, self.action, self.phase = step, action, phase

    def after_batch(self, run):
        if run.progress.step == self.step:
            self.action(run)


def validate(costs, trigger=None, **other_data):
    """Gives these costs in turn, after 9 for the untrained model."""
    remaining = iter(costs)
    return Validate(
        trigger or every(1),
        {"valid": lambda: figures_of(next(remaining), 0.5), **other_data},
        lambda text: figures_of(9.0, 0.0),
        10,
    )


def saver(saves, trigger=None):
    """Adds the progress of each checkpoint to `saves`."""

    def snapshot(run):
        return SimpleNamespace(step=run.progress.step, progress=asdict(run.progress))

    return Save(trigger or every(None), snapshot, lambda checkpoint: saves.append(checkpoint.progress))


def scheduled(schedule, rate, **settings):
    return partial(learning_rate, TrainSettings(schedule=schedule, learning_rate=rate, **settings))


def run_loop(*extensions, schedule=None, costs=None, progress=None, **budget):
    updater = FakeUpdater(costs or {})
    run = Run(progress or Progress(4), updater, Budget(**budget), Profile(lambda: updater.time), list(extensions))
    MainLoop(run, lambda *place: place, schedule or scheduled("constant", 1.0), total=list, is_chief=True).train()
    return run
