"""A model in one file: it gives what its folder gave, and a bad one is refused."""

import json
import shutil
import struct
import tracemalloc
import zipfile
from pathlib import Path

import numpy as np
import pytest

import word_rnn
from tests.helpers import exported_whole, play, random_checkpoint, write, zipped
from tests.training.scripted import train
from word_rnn import WordRnnError
from word_rnn.store.checkpoint import FORMAT_VERSION
from word_rnn.store.loading import load_checkpoint


@pytest.fixture
def shared(trained, cli):
    assert (
        cli(
            "export", "--save_dir", trained.save, "--format", "model", "--output", "out/bot.zip", "--keep_private"
        ).status
        == 0
    )
    return Path("out/bot.zip")


def rewritten(path, change, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    change(parts)
    zipped(path, parts, method)


def test_it_is_one_small_file_with_nearly_the_same_figures(trained, corpus, shared):
    assert list(shared.parent.iterdir()) == [shared]
    whole, packed = (word_rnn.load(path).evaluate(corpus / "play.test.txt") for path in (trained.save, shared))
    assert packed.perplexity == pytest.approx(whole.perplexity, rel=0.005)
    with zipfile.ZipFile(shared) as archive:
        assert archive.getinfo("weights.safetensors").file_size < 2.5 * trained.summary["parameters"]
        assert "training.safetensors" not in archive.namelist()
        assert str(corpus).encode() not in archive.read("checkpoint.json")


@pytest.mark.parametrize(
    "command",
    ["sample", "predict The", "score a.txt", "eval a.txt", "info", "neighbors king", "rescore a.tsv"],
)
def test_every_command_opens_it(cli, shared, command):
    write(Path("a.txt"), play(3))
    write(Path("a.tsv"), "a\t-1\tThe king\n")
    result = cli(*command.split(), "--save_dir", shared)
    assert result.status == 0 and result.out


def test_it_opens_under_any_name_and_unzipped(shared):
    expected = word_rnn.load(shared).generate(seed=1)
    shutil.unpack_archive(shared, "unzipped")
    assert word_rnn.load("unzipped").generate(seed=1) == expected
    assert word_rnn.load(shared.rename("bot.model")).generate(seed=1) == expected


def test_it_can_be_trained_further_and_fine_tuned(trained, corpus, shared):
    steps = trained.summary["steps"] + 1
    assert train(corpus, init_from=shared, max_steps=steps)["resumed_from"] == str(shared)
    train(write(Path("new.txt"), play(nouns=("king", "wizard"))), init_from=shared, save_dir="new", max_steps=1)
    assert "wizard" in word_rnn.load("new").vocabulary
    with pytest.raises(WordRnnError, match="Name it with --init_from"):
        train(corpus, save_dir=shared)


def test_packing_keeps_untied_tables_and_rows_of_zeros():
    checkpoint = random_checkpoint(tie_embeddings=False)
    checkpoint.model.weights["embedding"][3] = 0
    loaded, _ = load_checkpoint(exported_whole(checkpoint, Path("a.ZIP")))
    assert loaded.model.weights.keys() == checkpoint.model.weights.keys()
    for name, values in checkpoint.model.weights.items():
        np.testing.assert_allclose(loaded.model.weights[name], values, atol=np.abs(values).max() / 250)


def test_packing_keeps_the_small_changes_that_a_short_fine_tuning_makes_to_a_layer():
    checkpoint = random_checkpoint()
    loaded, _ = load_checkpoint(exported_whole(checkpoint, Path("a.zip")))
    name = "layer0/recurrent_kernel"
    np.testing.assert_allclose(loaded.model.weights[name], checkpoint.model.weights[name], rtol=1e-3, atol=1e-7)


def test_a_file_that_is_there_is_not_overwritten(shared):
    before = shared.read_bytes()
    with pytest.raises(WordRnnError, match="already exists"):
        exported_whole(random_checkpoint(), shared)
    assert shared.read_bytes() == before


def test_a_cut_or_altered_file_is_refused_or_loads_unchanged():
    path = exported_whole(random_checkpoint(), Path("a.zip"))
    whole = path.read_bytes()
    expected = word_rnn.load(path).score("the king")
    for length in range(0, len(whole), 211):
        path.write_bytes(whole[:length])
        with pytest.raises(WordRnnError, match="a.zip is damaged"):
            word_rnn.load(path)
    for place in [*range(0, len(whole), 37), *range(len(whole) - 250, len(whole))]:  # the index is at the end
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0xFF]) + whole[place + 1 :])
        try:
            assert word_rnn.load(path).score("the king") == expected
        except WordRnnError as error:
            assert "a.zip" in str(error)


def test_a_newer_one_says_to_upgrade(shared):
    newer = json.dumps({"format_version": FORMAT_VERSION + 1})
    rewritten(shared, lambda parts: parts.update({"checkpoint.json": newer}))
    with pytest.raises(WordRnnError, match="from a newer word_rnn"):
        word_rnn.load(shared)


def test_another_zip_is_named_as_such(trained):
    with pytest.raises(WordRnnError, match="not a model.*unzip it"):
        word_rnn.load(shutil.make_archive("save", "zip", trained.save))


def test_the_limit_holds_for_reading_and_for_writing(shared, monkeypatch):
    monkeypatch.setattr("word_rnn.archives.MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(WordRnnError, match="the limit is"):
        word_rnn.load(shared)
    with pytest.raises(WordRnnError, match="as a folder"):
        exported_whole(random_checkpoint(), Path("out/large.zip"))
    assert list(shared.parent.iterdir()) == [shared]


@pytest.mark.parametrize("method", [zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2])
def test_a_part_that_understates_its_size_is_not_unpacked(shared, method):
    rewritten(shared, lambda parts: parts.update({"checkpoint.json": bytes(30_000_000)}), method)
    shared.write_bytes(shared.read_bytes().replace(struct.pack("<I", 30_000_000), struct.pack("<I", 100)))
    tracemalloc.start()
    with pytest.raises(WordRnnError, match="damaged"):
        word_rnn.load(shared)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 3_000_000
