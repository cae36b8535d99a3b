"""The second release: its flags, keys and Python arguments, and what it did with a stopped run of format 2.

`expected.json` is what that release gave. It has no bare sample, since the default way of drawing may change.
"""

import inspect
import json
import shutil
from operator import attrgetter

import pytest

import word_rnn
from tests.helpers import ROOT
from tests.released.observe import output_of
from tests.released.test_released import assert_holds
from word_rnn.cli.main import command_parser

STORED = ROOT / "tests/store/format2"
EXPECTED = json.loads((STORED / "expected.json").read_text("utf-8"))


@pytest.fixture(autouse=True)
def _a_copy():
    shutil.copytree(STORED, ".", dirs_exist_ok=True)


@pytest.mark.parametrize("command", EXPECTED["commands"])
def test_a_command_prints_what_it_did(cli, command):
    assert_holds(output_of(cli, command), EXPECTED["commands"][command])


def test_it_resumes_to_the_same_figures():
    assert_holds(word_rnn.train("posts.csv", resume=True, threads=1), EXPECTED["resumed"])


def test_info_has_every_key(cli):
    (info,) = output_of(cli, "info --json")
    assert set(EXPECTED["info_keys"]) <= set(info) and set(EXPECTED["setting_keys"]) <= set(info["settings"])


@pytest.mark.parametrize("command", EXPECTED["flags"])
def test_every_flag_is_still_taken(command):
    assert set(EXPECTED["flags"][command]) <= set(command_parser(command)._option_string_actions)


@pytest.mark.parametrize("name", EXPECTED["arguments"])
def test_a_function_takes_its_arguments_by_place_and_by_name(name):
    """A star marks those that could be given only by name."""
    signature = inspect.signature(attrgetter(name)(word_rnn))
    by_place = [argument for argument in EXPECTED["arguments"][name] if not argument.startswith("*")]
    assert [argument for argument in signature.parameters if argument != "self"][: len(by_place)] == by_place
    signature.bind_partial(**{argument.lstrip("*"): None for argument in EXPECTED["arguments"][name]})
