import csv
import io
import json
import os
import sys
from pathlib import Path

import pytest

from tests.helpers import ROOT, needs_posix, random_checkpoint, run_python, save, start, write


@pytest.fixture(autouse=True)
def _files(tmp_path):
    save(tmp_path / "save", random_checkpoint())
    write(tmp_path / "lines.txt", "the king spoke\n\nto be zzyzx\nthe king spoke")


def table(text):
    return list(csv.DictReader(io.StringIO(text), delimiter="\t"))


def test_sample_prints_the_prime_once_and_names_unknown_words(cli):
    result = cli(
        "sample",
        "--prime",
        "zzyzx the",
        "-n",
        5,
        "-c",
        3,
        "--no-repeat-ngram=2",
        "--json",
        "--save-dir",
        "save/step-00000001",
    )
    samples = [json.loads(line) for line in result.out.splitlines()]
    assert [(sample["text"].count("zzyzx the"), list(sample)) for sample in samples] == [(1, ["text", "logprob"])] * 3
    assert "zzyzx" in result.err


def test_score_gives_a_row_for_each_line(cli):
    rows = table(cli("score", "lines.txt").out)
    assert [(row["text"], row["tokens"], row["unknown"]) for row in rows[1:3]] == [
        ("", "1", "0"),
        ("to be zzyzx", "4", "1"),
    ]
    assert len(rows) == 4 and rows[0] == rows[3]
    words = table(cli("score", "lines.txt", "--per_word").out)
    assert sum(float(word["logprob"]) for word in words if word["line"] == "3") == pytest.approx(
        float(rows[2]["logprob"]), abs=1e-3
    )
    line = json.loads(cli("score", "lines.txt", "--per_word", "--json").out.splitlines()[0])
    assert list(line) == ["text", "logprob", "tokens", "unknown", "perplexity", "words"]
    assert list(line["words"][0]) == ["word", "logprob", "surprisal", "entropy", "unknown"]


def test_score_answers_a_pipe_line_by_line():
    with start("-m", "word_rnn", "score", "--json", stdin=-1) as process:
        for line in ("to be", "or not"):
            print(line, file=process.stdin, flush=True)
            assert json.loads(process.stdout.readline())["text"] == line


def test_eval_predict_neighbors_and_info(cli):
    assert list(json.loads(cli("eval", "lines.txt", "--json").out)) == [
        "tokens",
        "unknown",
        "perplexity",
        "perplexity_known",
        "bits_per_token",
        "bits_per_character",
    ]
    assert "cache_weight" in cli("eval", "lines.txt", "--cache").out
    assert [row["unknown"] for row in table(cli("predict", "to", "--candidates", "zzyzx", "be").out)] == ["0", "1"]
    assert (
        len(json.loads(cli("predict", "to", "--top", 3, "--json").out))
        == len(table(cli("neighbors", "king", "--top", 3).out))
        == 3
    )
    assert json.loads(cli("info", "--json").out)["vocab_size"] == 15


def test_rescore(cli):
    write(Path("lists.tsv"), "b\t-1\tqqq zzz\na\t-5\tto be\nb\t-2\tthe king\n")
    write(Path("truth.tsv"), "a\tto be\nb\tthe king\n")
    assert cli("rescore", "lists.tsv").out == "b\tthe king\na\tto be\n"
    assert cli("rescore", "lists.tsv", "--lm_weight", 0).out.startswith("b\tqqq zzz")
    assert "50.00% before, 0.00% after, 0.00% at best" in cli("rescore", "lists.tsv", "--references", "truth.tsv").err


@pytest.mark.parametrize("command", [["score"], ["eval"], ["rescore"]])
def test_every_command_reads_text_however_it_was_saved(cli, command):
    plain = write(Path("a.txt"), "a\t1\tthe café\nb\t2\tto be\n")
    other = write(Path("b.txt"), "a\t1\tthe café\r\nb\t2\tto be".encode("utf-16"))
    assert cli(*command, other).out == cli(*command, plain).out != ""


@needs_posix
def test_the_locale_changes_nothing():
    arguments = [ROOT / "sample.py", "--prime", "the cafe\u0301", "--seed", 1]
    plain_c = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    result = run_python(*arguments, env=plain_c)
    assert result.stdout == run_python(*arguments).stdout != "" and not result.stderr


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("train --data_dir nowhere", "no folder or file nowhere"),
        ("train --data_dir empty.txt", "empty.txt is empty"),
        ("train --data_dir one.txt", "at least 4 words"),
        ("train --data_dir book.pdf", "is a PDF"),
        ("train --data_dir lines.txt --input_encoding klingon", "--input_encoding must be"),
        ("train --data_dir lines.txt --batch_size 4 --log_dir one.txt", "Cannot write to one.txt"),
        ("train --data_dir lines.txt --save_dir one.txt", "Cannot write to one.txt"),
        ("train --data_dir lines.txt --patience 2", "needs validation text"),
        ("train --data_dir lines.txt --min_count 99", "No word is left"),
        ("train --data_dir lines.txt --rnn_size 16000 --num_layers 60", "GB of memory"),
        ("train --init_from nowhere", "no folder or file nowhere"),
        ("train --batch_size 0", "--batch_size must be from 1"),
        ("train --vocab_size 2000001", "to 2,000,000"),
        ("train --num_layers 65", "to 64"),
        ("train --rnn_size 16385", "to 16,384"),
        ("train --learning_rate nan", "finite"),
        ("train --model transformer", "one of lstm, gru, rnn"),
        ("train --rnn_size big", "invalid int"),
        ("sample --save_dir .", "no model in ."),
        ("sample The old man", "old man. Put quotes around"),
        ("sample The poet.zip", "--save_dir before a model"),
        ("sample --colour red", "--colour. See"),
        ("train My Documents/book.docx", "put it in quotes"),
        ("sample --temperature -1", "--temperature must be at least 0"),
        ("sample --top_p 2", "at most 1"),
        ("sample --max_copied 2", "needs --corpus"),
        ("score nowhere.txt", "Cannot read nowhere.txt"),
        ("eval nothing.txt", "empty"),
        ("rescore lines.txt", "line 1"),
        ("neighbors zzyzx", "'zzyzx' is not in the model's vocabulary"),
        ("convert --output new", "not a save folder of word-rnn-tensorflow"),
        ("dance", "invalid choice"),
    ],
)
def test_a_mistake_is_named_briefly_without_tensorflow(cli, monkeypatch, command, cause):
    for name, content in {"empty.txt": " \n", "nothing.txt": "", "one.txt": "word", "book.pdf": "%PDF-1.4"}.items():
        write(Path(name), content)
    monkeypatch.setattr("word_rnn.training.train.import_tensorflow", lambda: pytest.fail("TensorFlow was loaded"))
    result = cli(*command.split())
    assert (
        result.status and not result.out and cause in result.err.splitlines()[-1] and len(result.err.splitlines()) <= 2
    )


def test_help_and_the_runtime_do_not_import_tensorflow():
    script = (
        "import sys, word_rnn; from word_rnn.cli.main import COMMANDS, command_parser\n"
        "[command_parser(name).format_help() for name in COMMANDS]; model = word_rnn.load('save')\n"
        "model.generate(), model.score('a'), model.evaluate('lines.txt'), model.predict('a')\n"
        "print('tensorflow' in sys.modules)"
    )
    assert run_python("-c", script).stdout == "False\n"


def test_a_run_needs_nothing_that_windows_lacks(corpus, cli, monkeypatch):
    for name in ("SIGHUP", "SIGUSR1", "SIGUSR2"):
        monkeypatch.delattr(f"signal.{name}", raising=False)
    monkeypatch.delattr(os, "sched_getaffinity", raising=False)
    monkeypatch.setattr("platform.libc_ver", lambda: ("", ""))
    monkeypatch.setitem(sys.modules, "resource", None)
    assert cli("train", "--data_dir", corpus, "--max_steps", 1, "--rnn_size", 4).status == 0


def test_a_model_file_is_not_taken_for_a_prime(cli):
    assert "give --save_dir poet.zip" in cli("sample", write(Path("poet.zip"), "")).err
