import shlex
from dataclasses import dataclass

import pytest

import word_rnn
from word_rnn.cli.main import COMMANDS, command_parser
from word_rnn.cli.parsing import Parser
from word_rnn.options import checked_values, option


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


def test_lists_and_switches():
    assert parse("--ban a b --no-echo --ban c") == {"text": None, "ban": ["a", "b", "c"], "no_echo": True}
    assert parse("-- --no-echo") == {"text": "--no-echo"}
    for given, expected in [(["a", "b"], ("a", "b")), ("word", ("word",)), ({"a"}, ("a",)), ([], ())]:
        assert checked_values(Settings, {"ban": given}) == {"ban": expected}
    for wrong in (3, ["a", 3], b"word"):
        with pytest.raises(word_rnn.WordRnnError, match="--ban must be a list of words"):
            checked_values(Settings, {"ban": wrong})


def test_paths_add_up_however_they_are_given(cli, monkeypatch):
    calls = []
    monkeypatch.setattr(word_rnn, "train", lambda **options: calls.append(options))
    for line in ("a b --resume", "--resume a --data_dir b", "--data-dir a --resume --data_dir b"):
        assert cli("train", *line.split()).status == 0
    assert calls == [{"data_dir": ["a", "b"], "resume": True}] * 3


@pytest.mark.parametrize(
    "line",
    [
        "train --num_epochs 1 --num-epochs 2",
        "train --rollback --no_rollback",
        "sample --label a --label b",
        "sample -c 2 --count 3",
        "score --save_dir a --save_dir b",
        "export --format onnx --output a --output b",
    ],
)
def test_a_second_value_is_refused_and_never_dropped(cli, line):
    result = cli(*line.split())
    assert result.status == 2 and "is given twice" in result.err


def test_the_same_value_twice_is_no_mistake():
    assert command_parser("sample").parse_args(["-c", "2", "--count", "2"]).count == 2


def test_dir_lists_the_public_names():
    assert {"train", "load", "LanguageModel", "WordRnnError", "every"} <= set(dir(word_rnn))
    assert all(getattr(word_rnn, name) for name in dir(word_rnn))
