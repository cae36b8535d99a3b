import json
import random
import re
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import word_rnn
from tests.helpers import STORED, TINY, contents, play, random_checkpoint, random_model, run_python, save, write
from word_rnn import WordRnnError
from word_rnn.blending.averaging import averaged
from word_rnn.model import TIMES_SEEN, WORD_COUNTS
from word_rnn.predictors.gate import UNFITTED, Gate, mean_gate

SECRET = "Maple4Heron"


def tale(names, opening, closing, seed):
    chance = random.Random(seed)
    lines = [
        f"{opening}The {chance.choice(names)} {chance.choice(['spoke to', 'waited for'])} the fool.{closing}"
        + chance.choice(["", f" The king laughed at {opening}{chance.choice(names)}{closing}."])
        for _ in range(200)
    ]
    return "\n".join(lines) + "\n"


@pytest.fixture(scope="module")
def parents(trained, tmp_path_factory):
    """Two models that were tuned from one, on texts with other names and other quotation marks."""
    folder = tmp_path_factory.mktemp("parents")
    texts = {"curly": (["Darcy", "Jane"], "“", "”"), "straight": (["GitHub", "Atom"], '"', '"')}
    for name, style in texts.items():
        write(folder / f"{name}.txt", tale(*style, seed=0) + f"The {SECRET} spoke.\n")
        write(folder / f"{name}.test.txt", tale(*style, seed=1))
        options = {"num_epochs": 3, "batch_size": 8, "seq_length": 10, "precision": "float32", "layout": "lines"}
        word_rnn.train(
            folder / f"{name}.txt", init_from=trained.save, save_dir=folder / name, log_dir=folder, **options
        )
    return [folder / name for name in texts]


def test_each_step_towards_a_parent_predicts_its_text_better(parents):
    blends = [word_rnn.load(word_rnn.blend(parents, [4 - step, step], f"{step}.zip")) for step in range(5)]
    first, second = ([each.evaluate(f"{path}.test.txt").bits_per_character for each in blends] for path in parents)
    assert first == sorted(first) and second == sorted(second, reverse=True)


@pytest.mark.parametrize(("order", "kept", "other"), [(1, "“”", '"'), (-1, '"', "“”")])
def test_samples_have_the_names_of_both_and_one_kind_of_quotation_mark(parents, order, kept, other):
    text = word_rnn.load(word_rnn.blend(parents[::order])).generate(lines=60, seed=0)
    assert re.search("Darcy|Jane", text) and re.search("GitHub|Atom", text)
    assert set(kept) <= set(text) and not set(other) & set(text)


def test_a_blend_is_an_export(parents, cli):
    assert cli("blend", *parents, "--output", "a.zip").status == 0
    with zipfile.ZipFile("a.zip") as archive:
        stored = b"".join(map(archive.read, archive.namelist()))
    for private in (SECRET, "phrases/", "fingerprints", str(parents[0].parent)):
        assert private.encode() not in stored
    assert "--overwrite" in cli("blend", *parents, "--output", "a.zip").err
    assert cli("blend", *parents, "--output", "a.zip", "--overwrite", "--keep_private").status == 0
    assert SECRET in word_rnn.load("a.zip").vocabulary
    assert SECRET not in word_rnn.load(word_rnn.blend(["a.zip", parents[1]], output="b.zip")).vocabulary


def test_no_parent_is_ever_replaced(parents, cli):
    cli("export", "--save_dir", parents[1], "--format", "model", "--output", "second")
    before = contents(Path("second"))
    assert "holds the model" in cli("blend", parents[0], "second", "--output", "second", "--overwrite").err
    assert contents(Path("second")) == before


def test_it_needs_neither_tensorflow_nor_the_texts_and_gives_an_ordinary_model(parents, trained, cli):
    for number, parent in enumerate(parents):
        cli("export", "--save_dir", parent, "--format", "model", "--output", f"{number}.zip")
    code = "import sys, word_rnn; word_rnn.blend(['0.zip', '1.zip']); assert 'tensorflow' not in sys.modules"
    assert run_python("-c", code).returncode == 0
    assert json.loads(cli("info", "--save_dir", "blend.zip", "--json").out)["run"] == "blend"
    assert cli("export", "--save_dir", "blend.zip", "--format", "onnx", "--output", "a.onnx").status == 0
    text = write(Path("a.txt"), play(40))
    assert word_rnn.train(text, init_from="blend.zip", max_steps=2, precision="float32", threads=1)["steps"] == 2


@pytest.mark.parametrize(
    ("weights", "cause"),
    [("1", "1 number for 2 models"), ("1 -1", "0 or more"), ("0 0", "all 0"), ("nan 1", "finite"), ("inf 1", "finite")],
)
def test_weights_that_make_no_sense_are_refused(cli, weights, cause):
    result = cli("blend", "a", "b", "--output", "c.zip", "--weights", *weights.split())
    assert result.status == 1 and cause in result.err and not Path("c.zip").exists()


@pytest.mark.parametrize("models", ["a.zip", ["a.zip"], [1, 2], None])
def test_it_takes_two_paths_or_more(models):
    with pytest.raises(WordRnnError, match="two models|paths"):
        word_rnn.blend(models)


@pytest.mark.parametrize(("other", "cause"), [({"seed": 2}, "weights are unlike"), ({"rnn_size": 6}, "12 and 6")])
def test_strangers_are_refused_with_the_cause(other, cause):
    folders = [save(Path("a"), random_checkpoint()), save(Path("b"), random_checkpoint(**other))]
    with pytest.raises(WordRnnError, match=f"a and b did not start from the same model.*{cause}"):
        word_rnn.blend(folders)


def test_new_runs_are_strangers_though_one_seed_gave_them_the_same_layers(trained):
    word_rnn.train(write(Path("a.txt"), tale(["Darcy", "Jane"], "“", "”", 0)), max_steps=2, **TINY)
    with pytest.raises(WordRnnError, match="did not start from the same model"):
        word_rnn.blend([trained.save, "save"])


@pytest.mark.parametrize("stored", sorted(path.parent for path in STORED.glob("*/expected.json")), ids=lambda p: p.name)
def test_a_model_of_any_format_blended_with_itself_is_itself(stored):
    path = next(stored.glob("*.zip"), stored / "save")
    blended = word_rnn.load(word_rnn.blend([path, path], [3, 1], "blend", keep_private=True), "network")
    own = word_rnn.load(path, "network")
    assert blended.vocabulary == own.vocabulary
    np.testing.assert_allclose(blended.start("the").logprobs(), own.start("the").logprobs(), atol=1e-4)


def test_a_word_of_one_parent_keeps_its_vector_and_is_as_likely_as_that_parents_share():
    def parent(seed, word):
        facts = {WORD_COUNTS: np.array([0, 5, 5, 5]), TIMES_SEEN: np.array([0, 5, 5, 5])}
        return replace(random_model(["<unk>", "\n", "the", word], seed=seed), facts=facts)

    first, second = parent(0, "king"), parent(1, "queen")
    blend = averaged([first, second], [0.75, 0.25])
    assert blend.vocabulary.words[2:] == ["the", "king", "queen"]
    vectors, own, other = (model.weights["embedding"] for model in (blend, first, second))
    np.testing.assert_allclose(vectors[2:], [0.75 * own[2] + 0.25 * other[2], own[3], other[3]], atol=1e-6)
    assert blend.weights["output_bias"][4] == pytest.approx(second.weights["output_bias"][3] + np.log(0.25))


def test_the_mean_of_a_gate_and_itself_weighs_as_that_gate():
    chance = np.random.default_rng(0)
    trust, clues = chance.random((5, 4)), chance.random((5, 3))
    with_units = Gate(*(chance.normal(size=shape) for shape in [4, (3, 2), 2, (2, 4)]))
    for gate in (with_units, UNFITTED):
        np.testing.assert_allclose(
            mean_gate([gate, gate], [0.3, 0.7]).weights(trust, clues), gate.weights(trust, clues)
        )
