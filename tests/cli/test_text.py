import json
import subprocess
import sys
from pathlib import Path

import pytest

import word_rnn
from tests.helpers import TINY, write
from tests.sources.helpers import lines_of, paragraphs, read_path, said, sentences, wrapped

POEMS = ["\n".join(sentences(2, seed)) + "\n\n" + sentences(1, -seed)[0] for seed in range(30)]


def test_it_prints_the_text_and_says_how_it_read_it_without_tensorflow():
    write(Path("a.txt"), wrapped(paragraphs()).replace("miller", "_miller_"))
    program = "import sys; from word_rnn.cli.main import main; main(['text', 'a.txt'])"
    program += "; assert 'tensorflow' not in sys.modules"
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert result.stdout.splitlines() == paragraphs()
    assert "--layout lines" in result.stderr and "_italics_" in result.stderr
    assert "word-rnn text" in said(read_path("a.txt"))


def test_it_takes_the_text_flags_and_includes_what_is_held_out(cli):
    write(Path("data/train.csv"), "a,b\nOne more,Two!\n")
    write(Path("data/valid.csv"), "a,b\nThree more,Four?\n")
    assert cli("text", "--data-dir", "data", "--column", "b", "--lowercase", "--strip_punctuation").out == "two\nfour\n"


@pytest.mark.parametrize(
    ("name", "content"), [("a.json", json.dumps(POEMS)), ("a.txt", wrapped(paragraphs()))], ids=["items", "prose"]
)
def test_training_on_its_output_gives_the_same_ids(cli, name, content):
    copy = write(Path("copy.txt"), cli("text", write(Path(name), content)).out)
    assert read_path(copy).fingerprint == read_path(name).fingerprint


@pytest.mark.parametrize(("arguments", "cause"), [(["none.txt"], "no folder or file"), (["a.txt"], "empty")])
def test_a_mistake_prints_only_its_cause(cli, arguments, cause):
    write(Path("a.txt"), "\n")
    result = cli("text", *arguments)
    assert (result.status, result.out) == (1, "") and cause in result.err


def test_with_layout_files_a_file_is_an_item_and_a_sample_is_one(cli):
    for number, poem in enumerate(POEMS):
        write(Path(f"poems/{number}.txt"), f"Title\n{poem}\nEnd\n")
    assert sorted(lines_of(read_path("poems", layout="files"))) == sorted(
        f"Title\n{poem}\nEnd".replace("\n", "|") for poem in POEMS
    )
    word_rnn.train("poems", layout="files", **TINY | {"num_epochs": 9, "learning_rate": 0.02})
    word_rnn.train("poems", layout="files", resume=True, num_epochs=10)
    samples = word_rnn.load().samples(count=20, seed=0)
    assert sum(sample.text.startswith("Title\n") and sample.text.endswith("\nEnd") for sample in samples) >= 15
