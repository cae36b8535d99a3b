"""Using a model reads only what that use needs."""

import shutil
from pathlib import Path

import pytest

from tests.helpers import play, write
from tests.training.scripted import train
from word_rnn.data import choosing

OF_THE_NETWORK = [
    "score lines.txt --mix network",
    "eval lines.txt --mix network",
    "predict The --mix network",
    "sample --mix network --temperature 1 --seed 0",
    "neighbors king",
    "export --format word2vec --output vectors.txt --overwrite",
]


@pytest.fixture(autouse=True)
def _a_model(trained):
    shutil.copytree(trained.save, "save")
    write(Path("lines.txt"), play(3))


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_bytes(b"cut")], ids=["missing", "cut"])
def test_with_all_counts_damaged_the_network_still_gives_what_it_gave(cli, damage):
    before = [cli(*command.split()).out for command in OF_THE_NETWORK]
    for path in Path("save").rglob("counts.safetensors"):
        damage(path)
    after = [cli(*command.split()) for command in OF_THE_NETWORK]
    assert [result.out for result in after] == before
    assert all(result.status == 0 and "counts.safetensors is" in result.err for result in after)
    assert cli("sample", "--mix", "network", "--unique").out.strip()
    assert train(write(Path("other.txt"), play(40, seed=7)), init_from="save", save_dir="tuned", max_steps=1)["steps"]
    refusal = cli("sample")
    assert refusal.status == 1 and "--mix network" in refusal.err


@pytest.mark.parametrize(
    ("command", "printed"),
    [
        ("neighbors kign", "'kign' is not in the model's vocabulary"),
        ("sample --unique --prime ANNA", "ANNA"),
        ("score lines.txt", "logprob"),
        ("eval lines.txt --cache --valid lines.txt", "cache_weight"),
        ("info", "checkpoint_step"),
    ],
)
def test_the_training_text_is_not_looked_for(cli, monkeypatch, command, printed):
    monkeypatch.setattr(choosing, "find_sources", lambda *_: pytest.fail("it looked"))
    result = cli(*command.split())
    assert printed in result.out + result.err and result.status == command.startswith("neighbors")
