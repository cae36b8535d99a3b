"""Resuming with another value of any option either goes on learning with no jump, or is refused by name."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import word_rnn
from tests.helpers import play, write
from tests.training.scripted import latest, stop_at
from word_rnn import WordRnnError
from word_rnn.nn import step
from word_rnn.options import options_of
from word_rnn.train_settings import TrainSettings

OPTIONS = options_of(TrainSettings)
RUN = {"rnn_size": 8, "num_layers": 1, "batch_size": 24, "seq_length": 3, "sampled_words": 16, "num_epochs": 20}
RUN |= {
    "precision": "float32",
    "threads": 1,
    "learning_rate": 0.01,
    "weight_decay": 2.0,
    "warmup_steps": 0,
    "mix": "network",
}
STEPS_BEFORE = 30  # by then the weights are being averaged
# Where the rule in `other_values` would give no sensible value.
OTHER_VALUES = {
    "data_dir": ["other.txt"],
    "input_encoding": ["cp1252", "utf-16"],
    "column": ["text"],
    "init_from": ["save"],
    "valid_fraction": [0.2],
    "beta1": [0.9],
    "dropout": [0.0, 0.3],
    "decay_after": [1],
    "cost_threshold": [1.1],
    "num_epochs": [30],
    "max_steps": [500],
    "max_minutes": [60],
    "min_learning_rate": [1e-9],
    "target_cost": [0.01],
    "gpu_mem": [0.5],
}
# These make the model or its text what they are. Every other option can be changed.
REFUSED = {"data_dir", "layout", "raw", "lowercase", "strip_punctuation", "tokenizer", "vocab_size"}
REFUSED |= {"min_count", "valid_fraction", "base", "preset", "model", "rnn_size", "num_layers", "embedding_size"}
REFUSED |= {"tie_embeddings", "normalize", "residual", "mix", "run_name", "label_by"}
REFUSED_VALUES = {"input_encoding": "utf-16", "device": "gpu"}
HARMLESS_VALUES = {"layout": ("auto", "lines"), "tokenizer": ("words",)}  # what the run has already


def other_values(name):
    option = OPTIONS[name]
    usual = RUN.get(name, option.default)
    if name in OTHER_VALUES:
        return OTHER_VALUES[name]
    if option.check and option.check.choices:
        return [choice for choice in option.check.choices if choice != usual]
    if option.kind is bool:
        return [not usual]
    if option.kind is str:
        return ["other"]
    return [(usual or 1) + 1 if option.kind is int else (usual or 2) / 2]


@pytest.fixture(scope="module", autouse=True)
def _quickly():
    """The real step, but with no reports, and compiled only once for all the options that do not reach it."""
    real = step.TensorFlowUpdater
    built = {}

    def updater(architecture, weights, settings, counts, hardware, replicas, make_optimizer):
        reach_it = [name for name, option in OPTIONS.items() if option.group == "Optimiser"]
        key = repr([*(getattr(settings, name) for name in reach_it), hardware])
        if key not in built:
            built[key] = real(architecture, weights, settings, counts, hardware, replicas, make_optimizer)
        return built[key]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("word_rnn.training.reports.report_extensions", lambda *_: [])
        patch.setattr(step, "TensorFlowUpdater", updater)
        yield


@pytest.fixture(scope="module")
def stopped(tmp_path_factory, _quickly):
    folder = tmp_path_factory.mktemp("stopped")
    data = write(folder / "play.txt", play(80, nouns=[f"noun{number}" for number in range(200)]))
    word_rnn.train(data, save_dir=folder / "save", log_dir=folder, extensions=[stop_at(STEPS_BEFORE)], **RUN)
    assert "averaged_at" in latest(folder / "save").training_state
    return folder / "save"


def unaveraged(checkpoint):
    weights = checkpoint.model.weights
    return np.concatenate([checkpoint.training_state.get(f"latest/{name}", weights[name]) for name in weights], None)


@pytest.mark.parametrize("name", [name for name in OPTIONS if name not in ("resume", "save_dir")])
def test_resuming_with_another_value(stopped, name):
    write(Path("other.txt"), play(seed=5))
    before = latest(stopped)
    for number, value in enumerate(other_values(name)):
        folder = shutil.copytree(stopped, f"copy{number}")
        options = {"threads": 1, name: value}
        must_refuse = (name in REFUSED and value not in HARMLESS_VALUES.get(name, ())) or REFUSED_VALUES.get(
            name
        ) == value
        try:
            word_rnn.train(resume=True, save_dir=folder, extensions=[stop_at(STEPS_BEFORE + 2)], **options)
        except WordRnnError as error:
            assert must_refuse, error
            assert f"--{name}" in str(error).replace("--no_", "--")
            assert latest(folder).step == STEPS_BEFORE
            continue
        assert not must_refuse
        after = latest(folder)
        assert after.step == STEPS_BEFORE + 2
        assert not np.array_equal(after.model.weights["embedding"], before.model.weights["embedding"]), "it is frozen"
        assert 0 < np.linalg.norm(unaveraged(after) - unaveraged(before)) < 0.1 * np.linalg.norm(unaveraged(before))
        rows = [np.linalg.norm(c.model.weights["embedding"], axis=1) for c in (before, after)]
        assert (rows[1] / rows[0]).min() > 0.75
