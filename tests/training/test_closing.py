"""What a beginner reads at the end of a run."""

import re
import shlex
import signal
from pathlib import Path

import pytest

import word_rnn
from tests.helpers import TINY, contents, flags, needs_posix, play, write
from tests.training.scripted import SMALL, ScriptedUpdater, latest, scripted, stop_at, train
from word_rnn.nn import evaluating
from word_rnn.training import closing, facts, finishing


@pytest.fixture
def text():
    write(Path("text/train.txt"), play(40))
    write(Path("text/valid.txt"), play(4, seed=1))
    return Path("text")


def test_a_run_ends_with_one_figure_a_sample_and_a_command_that_works(text, cli):
    with scripted():
        output = cli("train", *flags(data_dir=text, save_dir="my model", num_epochs=1, **SMALL)).err
    ending = output[output.index("Stopped (") :]
    perplexity = word_rnn.load("my model").evaluate("text/valid.txt", unknown="pooled").perplexity
    ending = re.sub("warning: .*\n.*\n", "", ending)  # that one epoch is too few
    assert ending.count("erplexity") == 1 and f"picked each word from {perplexity:.0f} at random" in ending
    assert re.search(r"A sample:\n  \| \S", ending)
    program, *arguments = shlex.split(ending.splitlines()[-1].removeprefix("To write more: "))
    assert program == "word-rnn" and cli(*arguments).out.strip()


def test_the_next_command_is_in_the_manner_of_the_last(text, capsys, monkeypatch):
    monkeypatch.setattr("sys.argv", ["train.py"])
    train(text, max_steps=2)
    assert capsys.readouterr().err.endswith("To write more: python sample.py --save_dir save\n")


def test_an_interrupted_run_says_how_to_go_on(text, capsys):
    train(text, max_steps=9, extensions=[stop_at(2)])
    warning, command = capsys.readouterr().err.splitlines()[-2:]
    assert "barely trained" in warning and command == "To continue: word-rnn train --resume --save_dir save"


@pytest.mark.parametrize("limit", [{"max_steps": 1}, {"max_minutes": 1e-9}])
def test_a_barely_trained_network_gets_a_warning_and_a_command_that_ends_it(text, cli, limit):
    with scripted():
        output = cli("train", *flags(data_dir=text, **SMALL | limit | {"mix": "all"})).err
        assert re.search("warning: The network is barely trained: it has had 1 step, .* the counts do the work", output)
        assert ("over --max_minutes" in output) == ("max_minutes" in limit)
        assert "after 1 step, " in output and " 1 steps" not in output
        later = cli(*shlex.split(re.search("To train on: word-rnn (.*)", output)[1])).err
    assert "14 epochs and" in later and "barely" not in later


def test_a_short_fine_tuning_is_not_taken_for_a_barely_trained_network(trained, text, capsys):
    assert train(text, init_from=trained.save)["steps"] < closing.FEW_STEPS
    assert "barely" not in capsys.readouterr().err


def test_ctrl_c_while_counting_says_that_nothing_is_lost(text, cli, monkeypatch):
    train(text, max_steps=2)
    before = contents(Path("save"))
    monkeypatch.setattr(facts, "count_phrases", lambda *_: signal.raise_signal(signal.SIGINT))
    result = cli("train", text)
    announced, answer = result.err.splitlines()[-2:]
    assert announced.startswith("Counting") and answer.startswith("Stopped. Nothing new was saved")
    assert result.status == 130 and contents(Path("save")) == before


def test_ctrl_c_just_before_the_first_step_is_no_success(text, capsys):
    class Interrupt(word_rnn.Extension):
        def before_training(self, run):
            signal.raise_signal(signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        train(text, extensions=[Interrupt()])
    assert "Nothing new was saved" in capsys.readouterr().err


@pytest.mark.parametrize("name", ["SIGINT", pytest.param("SIGTERM", marks=needs_posix)])
def test_a_signal_while_fitting_says_what_is_saved_and_how_to_finish(text, cli, monkeypatch, name):
    number = getattr(signal, name)
    with scripted():
        with monkeypatch.context() as patch:
            patch.setattr(finishing, "fit_mixture", lambda *_: signal.raise_signal(number))
            result = cli("train", *flags(data_dir=text, max_steps=3, **SMALL | {"mix": "all"}))
        announced, answer, command = result.err.splitlines()[-3:]
        assert "Fitting the mixture" in announced and "saved in save up to step 3" in answer
        assert result.status == 128 + number and word_rnn.load("save").generate(n=3)
        finished = cli(*shlex.split(command.removeprefix("To finish it: word-rnn "))).err
    assert "Validation perplexity" in finished and "Counting" not in finished and latest().step == 3


@pytest.mark.parametrize(("platform", "quoted"), [("win32", '"my R&D"'), ("linux", "'my R&D'")])
def test_a_folder_is_quoted_for_the_platforms_shell(monkeypatch, platform, quoted):
    monkeypatch.setattr("sys.platform", platform)
    assert closing._quoted("my R&D") == quoted


def test_help_lists_the_options():
    assert "num_epochs=" in word_rnn.train.__doc__ and "ends_with=None" in word_rnn.LanguageModel.generate.__doc__


@pytest.mark.parametrize("seed", range(4))
def test_the_last_validation_serves_the_mixture_if_it_is_of_the_best_weights(text, monkeypatch, seed):
    passes, judge = [], ScriptedUpdater.judge

    def noting(updater, stream, weights=None):
        passes.append("again" if weights else "in the loop")
        return judge(updater, stream, weights)

    monkeypatch.setattr(ScriptedUpdater, "judge", noting)
    summary = train(text, mix="all", max_steps=2, valid_every=1, seed=seed)
    assert passes == ["in the loop"] * 2 + ["again"] * (summary["best_step"] == 1)
    assert word_rnn.load().evaluate(text / "valid.txt", unknown="pooled").perplexity == pytest.approx(
        summary["valid_perplexity"], 1e-3
    )


def test_a_text_in_several_parts_gets_the_figures_of_the_whole(corpus, monkeypatch):
    monkeypatch.setattr(evaluating, "TOKENS_IN_A_PART", 150)
    summary = word_rnn.train(corpus, **TINY | {"max_steps": 1})
    for name in ("valid", "test"):
        found = word_rnn.load().evaluate(corpus / f"play.{name}.txt", unknown="pooled")
        assert found.tokens > 300 and found.perplexity == pytest.approx(summary[f"{name}_perplexity"], 2e-3)
