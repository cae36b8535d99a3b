"""An export replaces nothing unasked, and never the model that it is made from."""

from dataclasses import replace
from pathlib import Path

import pytest

import word_rnn
from tests.helpers import contents, random_checkpoint, save, write
from word_rnn.export import formats

OUTPUTS = [("model", "a.zip"), ("model", "a"), ("onnx", "a"), ("word2vec", "a"), ("saved_model", "a")]


@pytest.fixture
def export(cli):
    save(Path("save"), random_checkpoint(1), random_checkpoint(2))
    return lambda format, output, *flags: cli("export", "--format", format, "--output", output, *flags)


def refuses(run, *arguments):
    before = contents(Path())
    result = run(*arguments)
    assert result.status == 1 and contents(Path()) == before
    return result.err


@pytest.mark.parametrize(("format", "output"), OUTPUTS)
def test_a_file_is_replaced_only_with_overwrite(export, format, output):
    write(Path(output), "my thesis")
    assert "--overwrite" in refuses(export, format, output)
    assert export(format, output, "--overwrite").status == 0
    assert "--overwrite" in refuses(export, format, output)
    assert export(format, output, "--overwrite").status == 0
    assert b"my thesis" not in contents(Path()).values() and not list(Path().glob(".*"))


def test_the_files_beside_it_are_safe_too(export):
    write(Path("a.vocabulary.json"), "mine")
    write(Path(".b"), "mine")
    assert "a.vocabulary.json already exists" in refuses(export, "onnx", "a")
    assert export("onnx", "b").status == 0 and Path(".b").read_text() == "mine"


@pytest.mark.parametrize("format", ["model", "word2vec"])
@pytest.mark.parametrize("output", ["save", ".", "save/step-00000002", "save/step-00000001/weights.safetensors"])
def test_the_save_folder_is_never_replaced(export, format, output):
    refuses(export, format, output, "--overwrite")


@pytest.mark.parametrize("format", ["model", "onnx"])
def test_nor_is_the_file_that_is_being_read(export, format):
    export("model", "a.zip")
    assert "being exported" in refuses(export, format, "./a.zip", "--overwrite", "--save_dir", "a.zip")


@pytest.mark.parametrize("format", ["model", "saved_model"])
def test_nor_is_a_folder_of_other_things_or_of_another_run(export, format):
    write(Path("letters/a.txt"), "Dear Anna")
    save(Path("run"), random_checkpoint())
    for folder in ("letters", "run"):
        assert "more than an export" in refuses(export, format, folder, "--overwrite")


def test_nor_is_an_earlier_run_that_has_lost_its_training_state(export):
    save(Path("save/previous/first"), replace(random_checkpoint(), training_state={}))
    assert "more than an export" in refuses(export, "model", "save/previous/first", "--overwrite")


def test_an_empty_folder_is_filled_in_place(export, monkeypatch):
    Path("empty").mkdir()
    monkeypatch.chdir("empty")
    assert export("model", ".", "--save_dir", "../save").status == 0 and word_rnn.load(".").generate(n=3)


def test_a_failed_export_leaves_the_earlier_one(export, monkeypatch):
    def fail(checkpoint, path):
        path.mkdir()
        raise OSError(28, "No space left on device")

    export("model", "a")
    monkeypatch.setattr(formats, "write_save_folder", fail)
    assert "No space" in refuses(export, "model", "a", "--overwrite")
    assert word_rnn.load("a").generate(n=3)
