"""An updater for a small model, on shards of one CPU."""

from dataclasses import replace

import numpy as np

from word_rnn.nn.hardware.cluster import Cluster
from word_rnn.nn.hardware.devices import Hardware
from word_rnn.nn.hardware.replicas import Replicas
from word_rnn.nn.step import StepSettings, TensorFlowUpdater

PLAIN = StepSettings(6, 4, 0, "adam", 0.0, 0.999, 0.0, 1.0, True, None, None, lambda epochs: 0.0)


def make_updater(model, shards=1, counts=None, kind="cpu", precision="float32", **settings):
    hardware = Hardware(kind, "test", ["/cpu:0"], precision, shards)
    replicas = Replicas(hardware.devices, Cluster(), None)
    counts = np.ones(model.architecture.vocab_size) if counts is None else counts
    return TensorFlowUpdater(model.architecture, model.weights, replace(PLAIN, **settings), counts, hardware, replicas)
