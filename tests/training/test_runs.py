"""Whole runs from Python."""

import re
from pathlib import Path

import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import word_rnn
from tests.helpers import TINY, assert_same_arrays, contents, flags, play, read_log, write
from tests.loop.fakes import At
from word_rnn import Phase, WordRnnError
from word_rnn.store.loading import list_checkpoints, load_checkpoint


def latest(folder):
    checkpoint, _ = load_checkpoint(Path(folder), latest=True, for_training=True)
    return checkpoint.model.weights | checkpoint.training_state


def stop_at(step):
    return At(step, lambda run: run.stop("interrupted"), Phase.DECIDE)


def test_a_run_learns_the_play_and_its_line_breaks(trained):
    assert trained.summary["valid_perplexity"] < 2 and trained.summary["stop_reason"] == "num_epochs"
    text = word_rnn.load(trained.save).generate("ANNA:\n", lines=5, temperature=0.3, seed=0)
    assert re.fullmatch(r"((ANNA|BEN):\nThe \w+ \w+ \w+ the \w+\.\n\n){2}", text), text


def test_the_unknown_word_gets_a_trained_probability(trained):
    rare, ordinary = word_rnn.load(trained.save).score(
        ["The king spoke to the fool, in zzyzx.", "The zzyzx"], per_word=True
    )
    assert np.exp(rare.words[-3].logprob) > 0.2 and np.exp(ordinary.words[1].logprob) < 0.05


@pytest.mark.parametrize(
    "options", [{"model": "gru", "precision": "bfloat16"}, {"model": "rnn", "softmax": "sampled", "sampled_words": 16}]
)
def test_other_paths_learn_too(corpus, options):
    summary = word_rnn.train(
        corpus, **TINY | options | {"num_layers": 2, "embedding_size": 16, "num_epochs": 4, "learning_rate": 0.02}
    )
    assert summary["valid_perplexity"] < 2.2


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
    word_rnn.train(data, save_dir="parts", extensions=[stop_at(30)], **options)
    word_rnn.train(save_dir="parts", resume=True, extensions=[stop_at(57)])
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


def test_a_finished_run_goes_on_only_with_a_higher_limit(corpus, capsys):
    first = word_rnn.train(corpus, num_epochs=1, **TINY)
    again = word_rnn.train(resume=True)
    assert "already reached its --num_epochs" in capsys.readouterr().err
    assert (again["steps"], again["valid_perplexity"]) == (first["steps"], first["valid_perplexity"])
    further = word_rnn.train(resume=True, max_steps=first["steps"] + 9, batch_size=4)
    assert (further["steps"], further["log_dir"]) == (first["steps"] + 9, first["log_dir"])


def test_continuing_elsewhere_leaves_the_source_alone_and_brings_its_best(trained, corpus):
    before = contents(trained.save), contents(trained.logs)
    summary = word_rnn.train(
        corpus, init_from=trained.save, log_dir="logs", max_steps=trained.summary["steps"] + 3, learning_rate=30
    )
    assert summary["valid_perplexity"] == trained.summary["valid_perplexity"]
    assert_same_arrays(load_checkpoint(Path("save"))[0].model.weights, load_checkpoint(trained.save)[0].model.weights)
    assert (contents(trained.save), contents(trained.logs)) == before


def test_resuming_falls_back_from_a_damaged_checkpoint(corpus, capsys):
    word_rnn.train(corpus, max_steps=10, save_every=5, report_every=2, **TINY)
    expected = latest("save")
    write(Path("save/step-00000010/weights.safetensors"), b"cut")
    summary = word_rnn.train(resume=True)
    assert "step-00000005 instead" in capsys.readouterr().err
    assert_same_arrays(latest("save"), expected)
    assert [entry["step"] for entry in read_log(summary["log_dir"])] == [0, 2, 4, 6, 8, 10]


def test_a_second_run_keeps_the_first_model_and_says_where(corpus, capsys):
    word_rnn.train(corpus, max_steps=3, **TINY)
    first = latest("save")
    word_rnn.train(corpus, max_steps=2, seed=1, **TINY)
    assert_same_arrays(latest(re.search(r"moves to (\S+)\.", capsys.readouterr().err)[1]), first)
    assert load_checkpoint(Path("save"))[0].step == 2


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
    assert first["step"] == 0 and np.log(summary["valid_perplexity"]) < first["cost"] < 2


def test_a_rate_that_is_far_too_high_ends_with_advice_and_saves_no_ruined_model(corpus, cli):
    result = cli("train", *flags(data_dir=corpus, learning_rate=100_000, save_every=1, keep=0, **TINY))
    assert result.status == 1 and "Going back" in result.err and "lower --learning_rate" in result.err
    perplexities = [word_rnn.load(path).score("The king").perplexity for path in list_checkpoints(Path("save"))]
    assert "NOT SAVED" in result.err and max(perplexities) < 100


def test_a_time_limit_ends_the_run_annealed(corpus):
    summary = word_rnn.train(corpus, max_minutes=0.2, num_epochs=10**6, report_every=1, **TINY)
    rates = [entry["learning_rate"] for entry in read_log(summary["log_dir"])[1:]]
    assert summary["stop_reason"] == "max_minutes" and rates[-1] < 0.2 * max(rates)
    assert word_rnn.train(resume=True)["steps"] == summary["steps"]


def test_thirty_words_shrink_the_batch(tmp_path, capsys):
    summary = word_rnn.train(write(tmp_path / "a.txt", " ".join(f"w{n}" for n in range(30))), rnn_size=8)
    assert "batch shrinks" in capsys.readouterr().err and summary["valid_perplexity"] is None
    assert word_rnn.load("save").generate(n=5)


def test_without_data_it_trains_on_the_python_reference(capsys):
    assert word_rnn.train(max_steps=2, **TINY)["vocab_size"] > 2000
    assert "Python language reference" in capsys.readouterr().err


def test_an_extension_keeps_its_state_and_cannot_spoil_a_save(corpus, capsys):
    class Count(word_rnn.Extension):
        steps = 0

        def after_batch(self, run):
            self.steps += 1

        def state(self):
            return {"steps": self.steps}

    class Unsavable(word_rnn.Extension):
        def state(self):
            return {"file": object()}

    with pytest.raises(ZeroDivisionError):
        word_rnn.train(
            corpus, max_steps=9, extensions=[Count(), Unsavable(), At(4, lambda run: 1 / 0, Phase.SAVE)], **TINY
        )
    assert len(list_checkpoints(Path("save"))) == 1 and "Unsavable is not saved" in capsys.readouterr().err
    summary = word_rnn.train(
        resume=True, precision="bfloat16", extensions=[count := Count()], statistics={"top": np.max}
    )
    assert count.steps == 9 and "device has changed" in capsys.readouterr().err
    assert read_log(summary["log_dir"])[-1]["weights/embedding/top"] == latest("save")["embedding"].max()


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"target_cost": 2}, "target_cost"),
        ({"min_learning_rate": 0.005, "decay_rate": 0.5, "warmup_steps": 0}, "min_learning_rate"),
        ({"early_stopping": 1, "valid_every": 1, "optimizer": "sgd", "inverse_time_steps": 5}, "early_stopping"),
        ({"halving": True}, "halving"),
    ],
)
def test_each_stop_is_printed_and_stored(corpus, cli, options, reason):
    assert f"Stopped ({reason})" in cli("train", *flags(data_dir=corpus, num_epochs=50, **TINY | options)).err
    assert re.search(f"stop_reason +{reason}", cli("info").out)


def test_unknown_and_mistyped_options_are_named(corpus):
    with pytest.raises(WordRnnError, match="Did you mean 'num_epochs'"):
        word_rnn.train(corpus, num_epoch=1)
    with pytest.raises(WordRnnError, match="--rnn_size must be a whole number"):
        word_rnn.train(corpus, rnn_size="big")
