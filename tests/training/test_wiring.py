"""What a run does with its settings, its text and its folders. The network's steps are scripted."""

import errno
import json
import math
import os
import re
import shutil
from pathlib import Path

import pytest

import word_rnn
from tests.helpers import (
    STORED,
    CountSteps,
    assert_same_arrays,
    contents,
    exported_whole,
    flags,
    needs_posix,
    plan_of,
    play,
    read_log,
    write,
)
from tests.loop.fakes import At
from tests.training.scripted import SMALL, latest, scripted, stop_at, train
from word_rnn import Phase, WordRnnError
from word_rnn.store import save_folder
from word_rnn.store.loading import list_checkpoints


@pytest.fixture
def text():
    write(Path("text/train.txt"), play(40))
    write(Path("text/valid.txt"), play(4, seed=1))
    write(Path("text/test.txt"), play(4, seed=2))
    return Path("text")


def measured(folder="save", split="valid", **options):
    return pytest.approx(
        word_rnn.load(folder, **options).evaluate(f"text/{split}.txt", unknown="pooled").perplexity, rel=1e-3
    )


def test_a_best_model_whose_save_failed_is_saved_later(text, monkeypatch, capsys):
    best = train(text, save_dir="unbroken", max_steps=30, valid_every=2)
    assert best["best_step"] < 30
    real = save_folder.write_checkpoint

    def full_once(checkpoint, folder):
        if checkpoint.step == best["best_step"]:
            monkeypatch.setattr(save_folder, "write_checkpoint", real)
            raise OSError(errno.ENOSPC, "No space left on device")
        real(checkpoint, folder)

    monkeypatch.setattr(save_folder, "write_checkpoint", full_once)
    summary = train(text, max_steps=30, valid_every=2)
    assert "NOT SAVED" in capsys.readouterr().err
    assert summary["valid_perplexity"] == best["valid_perplexity"] == measured()


def test_a_best_model_without_training_state_is_carried_to_a_new_folder(text):
    first = train(text, save_dir="old", max_steps=30, valid_every=2)
    Path(first["checkpoint"], "training.safetensors").unlink()
    before = contents(Path("old"))
    summary = train(init_from="old", max_steps=31, extensions=[stop_at(31)])
    assert (summary["best_step"], summary["valid_perplexity"]) == (first["best_step"], measured())
    assert contents(Path("old")) == before and summary["log_dir"] != first["log_dir"]


def test_with_the_best_cut_the_figures_are_those_of_the_next_best(text, capsys):
    first = train(text, max_steps=30, valid_every=2)
    write(Path(first["checkpoint"], "weights.safetensors"), b"cut")
    summary = train(resume=True)
    assert "is lost or damaged" in capsys.readouterr().err
    assert first["valid_perplexity"] < summary["valid_perplexity"] == measured()


def test_resuming_falls_back_from_a_damaged_checkpoint(text, capsys):
    train(text, max_steps=10, save_every=5, report_every=2)
    expected = latest().model.weights
    write(Path("save/step-00000010/weights.safetensors"), b"cut")
    summary = train(resume=True)
    assert "step-00000005 instead" in capsys.readouterr().err
    assert Path("save/damaged-step-00000010/weights.safetensors").read_bytes() == b"cut"
    assert_same_arrays(latest().model.weights, expected)
    assert [entry["step"] for entry in read_log(summary["log_dir"])] == [0, 2, 4, 6, 8, 10]


def test_deleted_training_state_gives_a_fresh_optimiser(text, capsys):
    train(text, max_steps=10, save_every=5)
    Path("save/step-00000010/training.safetensors").unlink()
    train(resume=True, max_steps=12)
    assert "optimiser starts afresh" in capsys.readouterr().err
    assert latest().training_state["updates"] == 2 and not list(Path("save").glob("damaged*"))


def test_the_only_checkpoint_goes_on_though_its_training_state_is_cut(text, capsys):
    write(Path(train(text, max_steps=2)["checkpoint"], "training.safetensors"), b"cut")
    assert train(resume=True, max_steps=3)["steps"] == 3
    assert "optimiser starts afresh" in capsys.readouterr().err


@pytest.mark.parametrize("options", [{"valid_every": 99}, {"valid_every": 4}, {"valid_every": 4, "valid_fraction": 0}])
def test_a_resumed_run_rolls_back_to_the_same_weights(options):
    data = write(Path("play.txt"), play(40))
    options |= {"max_steps": 18, "refused_steps": [11]}
    train(data, save_dir="whole", **options)
    train(data, extensions=[stop_at(10)], **options)
    train(resume=True, refused_steps=[11])
    assert latest().training_state["updates"] < 17
    assert_same_arrays(latest().model.weights, latest("whole").model.weights)


@pytest.mark.parametrize(("above", "rolls_back"), [(-0.01, False), (0.01, True)])
def test_a_cost_is_too_high_above_twice_that_of_guessing_and_five_more(text, capsys, above, rolls_back):
    cost = 2 * math.log(train(text, max_steps=1)["vocab_size"]) + 5 + above
    train(text, max_steps=3, extensions=[At(2, lambda run: run.values.update(cost=cost), Phase.MEASURE)])
    assert ("Going back" in capsys.readouterr().err) == rolls_back


def settings_on_resuming(**given):
    return plan_of(resume=True, **given).settings


def test_derived_values_follow_their_sources_and_given_ones_stay(text):
    train(text, max_steps=2, optimizer="sgd")
    fresh = plan_of(data_dir="text", max_steps=2, **SMALL).settings
    resumed = settings_on_resuming(optimizer="adam")
    assert (resumed.learning_rate, resumed.weight_decay) == (fresh.learning_rate, fresh.weight_decay) != (1, 0)
    train(resume=True, max_steps=4, learning_rate=0.5, schedule="linear")
    resumed = settings_on_resuming(optimizer="adam", patience=2)
    assert (resumed.learning_rate, resumed.schedule) == (0.5, "linear") and resumed.weight_decay > 0


def test_a_run_of_format_1_keeps_its_rate_and_decay_unless_they_must_follow_a_flag():
    shutil.copytree(STORED / "1-stopped", ".", dirs_exist_ok=True)
    unchanged, changed = settings_on_resuming(), settings_on_resuming(optimizer="sgd")
    assert (unchanged.learning_rate, unchanged.weight_decay, unchanged.mix) == (0.08, 0.174, "network")
    assert (changed.learning_rate, changed.weight_decay) == (1, 0)


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"num_epochs": 1}, "num_epochs"),
        ({"target_cost": 9}, "target_cost"),
        ({"min_learning_rate": 0.005, "decay_rate": 0.5, "warmup_steps": 0}, "min_learning_rate"),
        ({"early_stopping": 1, "valid_every": 1, "inverse_time_steps": 5}, "early_stopping"),
        ({"halving": True, "valid_every": 1}, "halving"),
    ],
)
def test_each_stop_is_printed_and_stands_until_a_limit_is_raised(text, cli, options, reason):
    with scripted():
        assert f"Stopped ({reason})" in cli("train", *flags(data_dir=text, **SMALL | options)).err
        assert re.search(f"stop_reason +{reason}", cli("info").out)
        before = contents(Path("save"))
        assert f"already reached its --{reason}" in cli("train", "--resume").err
        assert contents(Path("save")) == before
        step = latest().step
        cli("train", "--resume", "--num_epochs", 99)
        assert latest().step > step


def test_an_error_at_a_report_leaves_no_gap_in_the_log(text):
    with pytest.raises(ZeroDivisionError):
        train(text, max_steps=6, report_every=2, extensions=[At(4, lambda run: 1 / 0, Phase.DECIDE)])
    assert [entry["step"] for entry in read_log(train(resume=True)["log_dir"])] == [0, 2, 4, 6]


@pytest.mark.parametrize("phase", [Phase.MEASURE, Phase.DECIDE, Phase.SUMMARIZE])
def test_a_value_added_before_the_report_is_logged_each_time(text, phase):
    class Add(word_rnn.Extension):
        def after_batch(self, run):
            run.values["mine"] = run.progress.step

    Add.phase = phase
    summary = train(text, max_steps=5, report_every=2, extensions=[Add()])
    assert [entry.get("mine") for entry in read_log(summary["log_dir"])] == [None, 2, 4, 5]


def test_a_second_run_keeps_the_first_model_and_says_where(text, capsys):
    train(text, max_steps=3)
    first = latest().model.weights
    train(text, max_steps=2, seed=1)
    assert_same_arrays(latest(re.search(r"moves to (\S+)\.", capsys.readouterr().err)[1]).model.weights, first)
    assert latest().step == 2


def test_a_run_never_reads_its_own_folders():
    write(Path("chapter.txt"), play(40))
    first = train(".", max_steps=4, save_dir="out", log_dir="curves", extensions=[stop_at(2)])
    assert train(resume=True, save_dir="out")["corpus_words"] == first["corpus_words"]
    assert train(".", init_from="out", save_dir="more", max_steps=6)["resumed_from"]


def test_a_tilde_is_the_home_folder(text, monkeypatch, cli):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(Path("home").resolve()))
    train(text, max_steps=2, save_dir="~/a", log_dir="~/logs")
    assert train(resume=True, save_dir="~/a", max_steps=3)["resumed_from"]
    train(init_from="~/a", save_dir="~/b", max_steps=4)
    assert (
        word_rnn.load("~/b").generate(n=2) and json.loads(cli("info", "--save_dir", "~/b", "--json").out)["steps"] == 4
    )
    assert sorted(os.listdir("home")) == ["a", "b", "logs"] and not Path("~").exists()


def test_a_run_takes_its_name_and_never_anothers_folder(text):
    assert [Path(train(text, max_steps=2, run_name="mine")["log_dir"]).name for _ in range(2)] == ["mine", "mine-2"]
    assert Path(train(resume=True, run_name="mine", max_steps=3)["log_dir"]).name == "mine-2"
    with pytest.raises(WordRnnError, match="--run_name must be a folder's name"):
        train(text, run_name="../mine")


def test_texts_from_memory_train_resume_and_fine_tune(capsys):
    items = [f"The king spoke to knight number {number}." for number in range(60)]
    train(texts=iter(items), lowercase=True, max_steps=2)
    assert "the king spoke" in capsys.readouterr().err
    assert train(resume=True, max_steps=3)["steps"] == 3
    train(texts=(item.replace("king", "Wizard") for item in items), init_from="save", save_dir="new", max_steps=1)
    assert "counts are made anew" in capsys.readouterr().err
    model = latest("new").model
    assert model.rules.lowercase and {"king", "wizard"} <= set(model.vocabulary.words)
    with pytest.raises(WordRnnError, match="texts="):
        train("The king spoke to the fool. " * 50)
    with pytest.raises(WordRnnError, match="not both"):
        train("text", texts=items)


def test_fine_tuning_needs_neither_the_old_column_nor_the_old_kind_of_file(text):
    table = write(Path("a.csv"), "id,joke\n" + "".join(f"{n},The king spoke {n} times.\n" for n in range(60)))
    train(table, column="joke", max_steps=2)
    other = write(Path("b.csv"), table.read_text().replace("joke", "text").replace("king", "fool"))
    for number, data in enumerate([other, text]):
        assert train(data, init_from="save", save_dir=f"new{number}", max_steps=1)["steps"] == 1
        assert "fool" in latest(f"new{number}").model.vocabulary.words


def test_the_summary_names_the_mixture_the_network_and_the_counts(text, capsys, cli):
    summary = train(text, max_steps=6, valid_every=2, mix="all")
    printed = capsys.readouterr().err
    assert f"Validation perplexity: {summary['valid_perplexity']:.2f}." in printed
    assert f"Test perplexity: {summary['test_perplexity']:.2f}." in printed
    for split in ("valid", "test"):
        assert summary[f"{split}_perplexity"] == measured(split=split)
        assert summary[f"network_{split}_perplexity"] == measured(split=split, mix="network")
        assert summary[f"ngram_{split}_perplexity"] < summary[f"network_{split}_perplexity"]
    described = json.loads(cli("info", "--json").out)
    assert all(described[key] == value for key, value in summary.items() if key.endswith("perplexity"))


def test_a_stopped_run_is_fitted_and_a_killed_one_claims_no_figure_for_its_mixture(text, cli):
    def die(run):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(text, max_steps=9, valid_every=2, mix="all", extensions=[At(3, die)])
    described = json.loads(cli("info", "--json").out)
    assert (described["valid_perplexity"], described["network_valid_perplexity"]) == (None, measured(mix="network"))
    assert train(resume=True, extensions=[stop_at(3)])["valid_perplexity"] == measured()


def test_the_classic_preset_stores_a_bare_network(text):
    with scripted():
        word_rnn.train(text, preset="classic", rnn_size=4, max_steps=2)
    train(resume=True, max_steps=3)
    model = latest().model
    assert list(model.facts) == ["times_seen"] and not model.mixture and model.is_bare


def test_a_model_to_share_holds_no_path_and_can_be_trained_further(text):
    train(text, max_steps=2, mix="all", save_dir=Path("save").resolve(), log_dir=Path("logs").resolve())
    train(resume=True, max_steps=4, save_dir=Path("save").resolve())
    written = exported_whole(latest(), Path("shared"))
    assert Path.cwd().name.encode() not in b"".join(contents(written).values())
    assert not (written / "training.safetensors").exists()
    assert word_rnn.load("shared").generate(seed=1) == word_rnn.load(list_checkpoints(Path("save"))[0]).generate(seed=1)
    assert train(text, init_from="shared", save_dir="further", max_steps=5)["steps"] == 5


@needs_posix
@pytest.mark.parametrize("number", [errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP])
def test_a_drive_without_modes_locks_or_folder_syncs_still_takes_saves(text, monkeypatch, capsys, number):
    def refuse(*arguments, **settings):
        raise OSError(number, os.strerror(number))

    real_fsync = os.fsync
    monkeypatch.setattr(os, "fsync", lambda file: refuse() if os.path.isdir(file) else real_fsync(file))
    for name in ("os.chmod", "os.fchmod", "fcntl.flock"):
        monkeypatch.setattr(name, refuse)
    train(text, max_steps=2)
    write(Path("save/.lock"), f"{os.getpid()}\nanother-node\n")  # as a lock by marker file is left by a killed run
    assert train(resume=True, max_steps=4)["steps"] == latest().step == 4
    assert "cannot be locked" in capsys.readouterr().err


def test_a_drive_that_cannot_take_a_save_is_refused_before_training(text, monkeypatch):
    def refuse(*arguments):
        raise OSError(errno.EPERM, "Operation not permitted")

    monkeypatch.setattr(Path, "rename", refuse)
    with pytest.raises(WordRnnError, match="Cannot write to save.*--save_dir"):
        train(text, extensions=[At(1, lambda run: pytest.fail("it trained"), Phase.DECIDE)])


def test_thirty_words_shrink_the_batch(capsys):
    with scripted():
        summary = word_rnn.train(write(Path("a.txt"), " ".join(f"w{n}" for n in range(30))), rnn_size=8)
    assert "batch shrinks" in capsys.readouterr().err and summary["valid_perplexity"] is None
    assert word_rnn.load("save").generate(n=5)


def test_without_data_it_trains_on_the_python_reference(capsys):
    assert len(plan_of().blank.vocabulary) > 2000
    assert "Python language reference" in capsys.readouterr().err


def test_an_extension_keeps_its_state_and_cannot_spoil_a_save(text, capsys):
    class Unsavable(word_rnn.Extension):
        def state(self):
            return {"file": object()}

    with pytest.raises(ZeroDivisionError):
        train(text, max_steps=9, extensions=[CountSteps(), Unsavable(), At(4, lambda run: 1 / 0, Phase.SAVE)])
    assert len(list_checkpoints(Path("save"))) == 1 and "Unsavable is not saved" in capsys.readouterr().err
    train(resume=True, extensions=[count := CountSteps()])
    assert count.steps == 9


def test_unknown_and_mistyped_options_are_named(text):
    with pytest.raises(WordRnnError, match="Did you mean 'num_epochs'"):
        word_rnn.train(text, num_epoch=1)
    with pytest.raises(WordRnnError, match="--rnn_size must be a whole number"):
        word_rnn.train(text, rnn_size="big")
