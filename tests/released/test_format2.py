"""A stopped run of checkpoint format 2, with reading rules, counts, a fitted mixture and sampling defaults."""

import json
import shutil

import pytest

import word_rnn
from tests.helpers import ROOT
from tests.released.observe import output_of
from tests.released.test_released import assert_holds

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
