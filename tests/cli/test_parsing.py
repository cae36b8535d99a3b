import json
import shlex
from dataclasses import dataclass

import pytest

import word_rnn
from tests.helpers import ROOT
from word_rnn.cli.main import COMMANDS, command_parser
from word_rnn.cli.parsing import Parser
from word_rnn.options import checked_values, option

RELEASES = ("tests/released/expected.json", "tests/store/format2/expected.json")


@dataclass(frozen=True)
class Settings:
    """Settings"""

    ban: tuple[str, ...] = option((), "words")
    no_echo: bool = option(False, "a switch")


def parse(line):
    parser = Parser("program", "")
    parser.add_positional("text", "some text", nargs="?")
    parser.add_settings(Settings)
    return vars(parser.parse_args(line.split()))


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_help_fits_one_screen_and_starts_with_examples_that_parse(cli, command):
    lines = cli(*command.split(), "--help").out.splitlines()
    assert len(lines) < 24 and max(map(len, lines)) <= 80  # the prompt needs a line too
    assert lines[0] == "Examples:" and "word-rnn" in lines[1]
    for example in lines[1 : lines.index("")]:
        words = shlex.split(example, comments=True)
        name, *arguments = words[words.index("word-rnn") + 1 :]
        end = next((place for place, word in enumerate(arguments) if word in ("<", ">", "|")), None)
        command_parser(name).parse_args(arguments[:end])


@pytest.mark.parametrize("command", COMMANDS)
def test_the_full_help_lists_every_flag(cli, command):
    parser = command_parser(command)
    listed = cli(command, "--help-all").out.replace(",", " ").split()
    assert set(parser.main_flags) <= set(parser._option_string_actions) <= set(listed)


@pytest.mark.parametrize("release", RELEASES)
def test_abbreviations_of_released_flags_keep_their_meaning(release):
    for command, flags in json.loads((ROOT / release).read_text("utf-8"))["flags"].items():
        parser = command_parser(command)
        for flag in flags:
            for end in range(3, len(flag)):
                if [other for other in flags if other.startswith(flag[:end])] == [flag]:
                    assert parser._spelled_out(flag[:end]) == flag, "a new flag belongs in a tuple like _THIRD_FLAGS"


def test_lists_and_switches():
    assert parse("--ban a b --no-echo --ban c") == {"text": None, "ban": ["a", "b", "c"], "no_echo": True}
    assert parse("-- --no-echo") == {"text": "--no-echo"}
    for given, expected in [(["a", "b"], ("a", "b")), ("word", ("word",)), ({"a"}, ("a",)), ([], ())]:
        assert checked_values(Settings, {"ban": given}) == {"ban": expected}
    for wrong in (3, ["a", 3], b"word"):
        with pytest.raises(word_rnn.WordRnnError, match="--ban must be a list of words"):
            checked_values(Settings, {"ban": wrong})


def test_train_takes_one_path(cli, monkeypatch):
    calls = []
    monkeypatch.setattr(word_rnn, "train", lambda **options: calls.append(options))
    for line in ("book.txt --resume", "--resume book.txt", "--resume --data-dir book.txt"):
        assert cli("train", *line.split()).status == 0
    assert calls == [{"data_dir": "book.txt", "resume": True}] * 3
    assert "Put the files in a folder" in cli("train", "a.txt", "b.txt").err
    assert "given twice" in cli("train", "a.txt", "--data_dir", "b.txt").err


def test_dir_lists_the_public_names():
    assert {"train", "load", "LanguageModel", "WordRnnError", "every"} <= set(dir(word_rnn))
    assert all(getattr(word_rnn, name) for name in dir(word_rnn))
