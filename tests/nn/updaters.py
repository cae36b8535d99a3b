"""An updater for a small model, on shards of one CPU."""

from dataclasses import replace

import numpy as np

from word_rnn.nn.hardware.description import Hardware
from word_rnn.nn.hardware.replicas import Replicas
from word_rnn.nn.hardware.workers import Cluster
from word_rnn.nn.step import TensorFlowUpdater
from word_rnn.train_settings import StepSettings

PLAIN = StepSettings(batch_size=6, seq_length=4, dropout=0.0, average_weights=False)


def make_updater(model, shards=1, counts=None, kind="cpu", precision="float32", **settings):
    hardware = Hardware(kind, "test", ["/cpu:0"], precision, shards, "fast")
    replicas = Replicas(hardware.devices, Cluster(), None)
    counts = np.ones(model.architecture.vocab_size) if counts is None else counts
    return TensorFlowUpdater(model.architecture, model.weights, replace(PLAIN, **settings), counts, hardware, replicas)
