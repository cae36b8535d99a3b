"""What a beginner reads at the end of a run."""

import re
import shlex
from pathlib import Path

import pytest

import word_rnn
from tests.helpers import flags, play, write
from tests.training.scripted import SMALL, scripted, stop_at, train
from word_rnn.training import closing


@pytest.fixture
def text():
    write(Path("text/train.txt"), play(40))
    write(Path("text/valid.txt"), play(4, seed=1))
    return Path("text")


def test_a_run_ends_with_one_figure_a_sample_and_a_command_that_works(text, cli):
    with scripted():
        output = cli("train", *flags(data_dir=text, save_dir="my model", num_epochs=1, **SMALL)).err
    ending = output[output.index("Stopped (") :]
    perplexity = word_rnn.load("my model").evaluate("text/valid.txt").perplexity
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
    assert capsys.readouterr().err.endswith("To continue: word-rnn train --resume --save_dir save\n")


@pytest.mark.parametrize(("platform", "quoted"), [("win32", '"my R&D"'), ("linux", "'my R&D'")])
def test_a_folder_is_quoted_for_the_platforms_shell(monkeypatch, platform, quoted):
    monkeypatch.setattr("sys.platform", platform)
    assert closing._quoted("my R&D") == quoted


def test_help_lists_the_options():
    assert "num_epochs=" in word_rnn.train.__doc__ and "ends_with=None" in word_rnn.LanguageModel.generate.__doc__
