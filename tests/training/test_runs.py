"""Whole runs from Python, with the real network."""

import platform
import re
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import word_rnn
from tests.helpers import TINY, assert_same_arrays, contents, flags, play, read_log, write
from tests.training.scripted import stop_at
from word_rnn.store.loading import list_checkpoints, load_checkpoint


def latest(folder):
    checkpoint, _ = load_checkpoint(Path(folder), latest=True, for_training=True)
    return checkpoint.model.weights | checkpoint.training_state


def test_a_run_learns_the_play_and_its_line_breaks(trained):
    assert trained.summary["network_valid_perplexity"] < 2 and trained.summary["stop_reason"] == "num_epochs"
    text = word_rnn.load(trained.save).generate("ANNA:\n", lines=5, temperature=0.3, seed=0)
    assert re.fullmatch(r"((ANNA|BEN):\nThe \w+ \w+ \w+ the \w+\.\n\n){2}", text), text


def test_the_unknown_word_gets_a_trained_probability(trained):
    rare, ordinary = word_rnn.load(trained.save, mix="network").score(
        ["The king spoke to the fool, in zzyzx.", "The zzyzx"], per_word=True, unknown="pooled"
    )
    assert np.exp(rare.words[-3].logprob) > 0.2 and np.exp(ordinary.words[1].logprob) < 0.05


@pytest.mark.parametrize(
    "options", [{"model": "gru", "precision": "bfloat16"}, {"model": "rnn", "softmax": "sampled", "sampled_words": 16}]
)
def test_other_paths_learn_too(corpus, options):
    summary = word_rnn.train(
        corpus, **TINY | options | {"num_layers": 2, "embedding_size": 16, "num_epochs": 4, "learning_rate": 0.02}
    )
    assert summary["network_valid_perplexity"] < 2.2


def test_a_resumed_run_is_the_unbroken_one_bit_for_bit(tmp_path):
    data = write(tmp_path / "play.txt", play(nouns=[f"noun{number}" for number in range(400)]))
    options = TINY | {
        "num_epochs": 4,
        "dropout": 0.2,
        "softmax": "sampled",
        "sampled_words": 128,
        "batch_size": 16,
        "threads": 2,
    }
    options |= {"patience": 1, "cost_threshold": 1, "valid_every": 4, "report_every": 7, "learning_rate": 0.1}
    whole = word_rnn.train(data, save_dir="whole", **options)
    word_rnn.train(data, save_dir="parts", extensions=[stop_at(57)], **options)
    parts = word_rnn.train(save_dir="parts", resume=True)

    assert_same_arrays(latest("parts"), latest("whole"))
    assert load_checkpoint(Path("parts"), latest=True)[0].record.progress[
        "rate_factor"
    ] < 1 and "averaged_at" in latest("parts")
    logs = [
        [(entry["step"], entry["cost"], entry.get("valid_cost")) for entry in read_log(run["log_dir"])]
        for run in (whole, parts)
    ]
    assert logs[0] == logs[1]
    assert [event.step for event in EventAccumulator(parts["log_dir"]).Reload().Scalars("cost")] == [
        entry[0] for entry in logs[0]
    ]


def test_a_finished_run_goes_on_elsewhere_with_other_batches_and_precision(trained, capsys):
    before = contents(trained.save), contents(trained.logs)
    steps = trained.summary["steps"] + 3
    options = {"batch_size": 4, "precision": "bfloat16", "statistics": {"top": np.max}}
    summary = word_rnn.train(init_from=trained.save, log_dir="logs", max_steps=steps, **options)
    assert summary["steps"] == steps and "device has changed" in capsys.readouterr().err
    assert summary["network_valid_perplexity"] <= trained.summary["network_valid_perplexity"] * 1.001
    assert read_log(summary["log_dir"])[-1]["weights/embedding/top"] == latest("save")["embedding"].max()
    assert (contents(trained.save), contents(trained.logs)) == before


def test_fine_tuning_keeps_old_words_and_adds_new_ones(trained, tmp_path, capsys):
    old, first = load_checkpoint(trained.save)[0].model, {}

    class Look(word_rnn.Extension):
        def before_training(self, run):
            first.update(run.updater.weights(), step=run.progress.step, cost=run.values["valid_cost"])

    data = write(tmp_path / "new.txt", play(nouns=("king", "wizard", "dragon")))
    summary = word_rnn.train(data, init_from=trained.save, num_epochs=3, batch_size=8, extensions=[Look()])
    words, kept = load_checkpoint(Path("save"))[0].model.vocabulary.words, len(old.vocabulary)
    assert f" {len(words) - kept} new words" in capsys.readouterr().err
    assert words[:kept] == old.vocabulary.words and set(words[kept : kept + 2]) == {"wizard", "dragon"}
    np.testing.assert_array_equal(first["embedding"][:kept], old.weights["embedding"])
    assert first["step"] == 0 and np.log(summary["network_valid_perplexity"]) < first["cost"] < 2


def test_a_rate_that_is_far_too_high_ends_with_advice_and_saves_no_ruined_model(corpus, cli):
    result = cli("train", *flags(data_dir=corpus, learning_rate=100_000, save_every=1, keep=0, **TINY))
    assert result.status == 1 and "Going back" in result.err and "lower --learning_rate" in result.err
    perplexities = [word_rnn.load(path).score("The king").perplexity for path in list_checkpoints(Path("save"))]
    assert "NOT SAVED" in result.err and max(perplexities) < 100


def test_a_time_limit_ends_the_run_annealed(corpus):
    summary = word_rnn.train(corpus, max_minutes=0.15, num_epochs=10**6, report_every=1, **TINY)
    rates = [entry["learning_rate"] for entry in read_log(summary["log_dir"])[1:]]
    assert summary["stop_reason"] == "max_minutes" and rates[-1] < 0.2 * max(rates)
    assert word_rnn.train(resume=True)["steps"] == summary["steps"]


def test_the_summary_names_the_versions_that_ran(trained):
    versions = {"word_rnn": word_rnn.__version__, "tensorflow": tf.__version__, "numpy": np.__version__}
    assert trained.summary["versions"] == versions | {"python": platform.python_version()}
