"""What each release stored opens whole, gives the same probabilities, and goes on training.

Each folder of `formats/` has a tiny model that an earlier release wrote, named by its format's version. Its
`expected.json` is what that release gave, or the first one that mended it. It is never recorded again.
"""

import json
import shutil
from pathlib import Path

import pytest

import word_rnn
from tests.helpers import STORED, CountSteps, assert_same_arrays, contents
from tests.training.scripted import latest, train
from word_rnn.store.checkpoint import FORMAT_VERSION
from word_rnn.store.loading import load_checkpoint

EXPECTED = {path.parent.name: json.loads(path.read_text("utf-8")) for path in sorted(STORED.glob("*/expected.json"))}
FOLDERS = [name for name in EXPECTED if (STORED / name / "save").is_dir()]
UPGRADE_STEPS = {"sample": ["--keep_private"], "eval": ["--unknown=pooled"]}  # from CHANGELOG.md


def lay_out(name):
    shutil.copytree(STORED / name, ".", dirs_exist_ok=True)


def output_of(cli, command):
    """Each line of output: a JSON value, or a list of cells."""
    name, *flags = command.split()
    lines = cli(name, *flags, *UPGRADE_STEPS.get(name, [])).out.splitlines()
    if "--json" in command:
        return [json.loads(line) for line in lines]
    return [[number_or_text(cell) for cell in line.split("\t")] for line in lines]


def number_or_text(cell):
    try:
        return float(cell)
    except ValueError:
        return cell


def assert_holds(found, expected, place):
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


def version_of(checkpoint):
    return json.loads((checkpoint / "checkpoint.json").read_text())["format_version"]


def test_each_version_has_a_stored_model():
    assert {version_of(path) for path in STORED.glob("*/save/step-*")} == set(range(1, FORMAT_VERSION + 1))


@pytest.mark.parametrize("name", EXPECTED)
def test_the_commands_print_what_they_did(cli, name):
    lay_out(name)
    for command, expected in EXPECTED[name]["commands"].items():
        assert_holds(output_of(cli, command), expected, command)


@pytest.mark.parametrize("name", FOLDERS)
def test_a_checkpoint_opens_as_a_zip_too(name):
    _, folder = load_checkpoint(STORED / name / "save")
    line = "The king spoke to zodiacs."
    assert word_rnn.load(shutil.make_archive("model", "zip", folder)).score(line) == word_rnn.load(folder).score(line)


@pytest.mark.parametrize("name", [name for name in FOLDERS if "resumed" in EXPECTED[name]])
def test_a_stopped_run_goes_on_to_the_same_figures(name):
    lay_out(name)
    assert_holds(word_rnn.train(resume=True, threads=1), EXPECTED[name]["resumed"], "summary")


def test_an_extension_of_format_1_gets_its_state_back():
    lay_out("1-stopped")
    counter = CountSteps()
    assert train(resume=True, extensions=[counter])["steps"] == counter.steps > 74


def test_a_finished_run_is_left_alone():
    lay_out("1-finished")
    before = contents(Path("save/step-00000040"))
    assert train(resume=True)["steps"] == 40
    assert contents(Path("save/step-00000040")) == before


def test_fitting_an_old_checkpoint_stores_its_upgraded_arrays_too():
    lay_out("2-classic")
    shutil.rmtree("save/step-00000012")
    before = latest()
    train(resume=True, max_steps=before.step)
    after = latest()
    assert after.record.is_fitted and not before.record.is_fitted
    assert [version_of(path) for path in Path("save").glob("*/")] == [FORMAT_VERSION]
    assert_same_arrays(after.model.facts | after.training_state, before.model.facts | before.training_state)


@pytest.mark.parametrize("name", ["2-classic", "3-resumed-from-2"])
def test_counts_that_favoured_the_last_word_are_mended(name):
    model = load_checkpoint(STORED / name / "save")[0].model
    assert model.vocabulary.words[-1] == "zodiacs"
    assert model.facts["phrases/shares"][len(model.vocabulary) - 1] < 0.05


def test_fine_tuning_from_format_1_reads_a_table_and_cleans_it():
    Path("posts.csv").write_text("id,text\n" + "".join(f"{n},The wizard &amp; the king met.\n" for n in range(40)))
    train("posts.csv", init_from=STORED / "1-stopped/save", max_steps=1)
    words = set(latest().model.vocabulary.words)
    assert "wizard" in words and not {"amp", "39"} & words
