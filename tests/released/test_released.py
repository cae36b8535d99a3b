"""The first release's figures, flags, keys and tags. Later releases may add to them, but not change them."""

import json

import pytest

import word_rnn
from tests.released import observe
from word_rnn.cli.main import command_parser

EXPECTED = json.loads((observe.HERE / "expected.json").read_text("utf-8"))


def assert_holds(found, expected, place="result"):
    """Objects may have gained keys, and numbers may differ by rounding on another processor."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_holds(found[key], value, f"{place}[{key!r}]")
    elif isinstance(expected, list):
        assert len(found) == len(expected), place
        for index, value in enumerate(expected):
            assert_holds(found[index], value, f"{place}[{index}]")
    elif isinstance(expected, float):
        assert found == pytest.approx(expected, rel=1e-3), place
    else:
        assert found == expected, place


@pytest.mark.parametrize("command", observe.COMMANDS)
def test_a_command_prints_what_it_did(cli, command):
    observe.lay_out()
    assert_holds(observe.output_of(cli, command), EXPECTED["commands"][command])


def test_a_stopped_run_resumes_to_the_same_figures():
    observe.lay_out()
    found = observe.resume()
    assert_holds(found["figures"], EXPECTED["resumed"]["figures"])
    for kind, names in EXPECTED["resumed"]["names"].items():
        assert set(names) - set(found["names"][kind]) == set(), kind


@pytest.mark.parametrize("command", EXPECTED["flags"])
def test_every_flag_is_still_taken(command):
    assert set(EXPECTED["flags"][command]) <= set(command_parser(command)._option_string_actions)


def test_every_python_name_is_still_there():
    assert all(getattr(word_rnn, name) for name in EXPECTED["python"])
