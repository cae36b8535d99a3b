import csv
import errno
import io
import json
import os
import threading
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.helpers import needs_posix, random_checkpoint, run_python, save, start, write
from word_rnn.cli.printing import print_rows
from word_rnn.messages import held_notes, note, warn

FORMULAS = ["=1+1", "+2+3", "-2+3", "@SUM(A1)", '=HYPERLINK("x","y")', " =A1", "-A1", "- SUM (1)", "--x|'y'!z", "-a+b"]
NOT_FORMULAS = ["-", "--", "=", "+", "@", "- Yes, he said.", "-Oui !", "-- Well, no", "-0.5", "+3", "a=b", ""]


@pytest.fixture(autouse=True)
def _files(tmp_path):
    save(tmp_path / "save", random_checkpoint())
    write(tmp_path / "lines.txt", "the king spoke\n=1+1\n")


def printed_cells(capsys, cells):
    print_rows([cells])
    return next(csv.reader(io.StringIO(capsys.readouterr().out), delimiter="\t"))


def with_closed(descriptor, *arguments):
    return run_python("-m", "word_rnn", *arguments, preexec_fn=lambda: os.close(descriptor))


@given(st.lists(st.text(), min_size=2, max_size=2))
def test_any_text_is_one_cell(capsys, cells):
    print_rows([cells])
    out = capsys.readouterr().out
    assert len(out.splitlines()) == out.count("\t") == 1 and "\x1b" not in out
    (found,) = csv.reader(io.StringIO(out), delimiter="\t")
    assert all(cell in (text, f"'{text}") for cell, text in zip(found, cells, strict=True) if text.isprintable())


def test_a_spreadsheet_runs_no_cell(capsys, cli):
    assert printed_cells(capsys, FORMULAS) == [f"'{cell}" for cell in FORMULAS]
    assert printed_cells(capsys, NOT_FORMULAS) == NOT_FORMULAS
    assert printed_cells(capsys, [-2, -2.5, -1e-9, -float("inf")]) == ["-2", "-2.5000", "-1.000e-09", "-inf"]
    assert "\n'=1+1\t" in cli("score", "lines.txt").out
    assert json.loads(cli("score", "lines.txt", "--json").out.splitlines()[1])["text"] == "=1+1"


def test_notes_are_held_for_one_thread_and_one_block(capsys):
    with held_notes() as notes:
        warn("held")
        other = threading.Thread(target=note, args=["other thread"])
        other.start()
        other.join()
    note("after")
    assert (notes, capsys.readouterr().err) == (["warning: held"], "other thread\nafter\n")


@needs_posix
@pytest.mark.parametrize(("descriptor", "command", "name"), [(0, "score", "input"), (1, "sample", "output")])
def test_a_closed_stream_that_is_needed_is_named(descriptor, command, name):
    result = with_closed(descriptor, command)
    assert result.returncode == 1 and result.stderr.startswith(f"error: Standard {name} is closed")
    assert len(result.stderr.splitlines()) == 1


@needs_posix
@pytest.mark.parametrize("descriptor", [0, 2])
def test_a_closed_stream_that_is_not_needed_changes_nothing(descriptor):
    result = with_closed(descriptor, "predict", "zzyzx", "--json", "--top", 3)
    assert result.returncode == 0 and len(json.loads(result.stdout)) == 3


@needs_posix
def test_a_closed_pipe_ends_quietly():
    write(Path("long.txt"), "to be or not to be\n" * 9000)
    with start("-m", "word_rnn", "score", "long.txt", "--per_word") as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == ("", 0)


def test_einval_is_a_closed_pipe_only_when_it_comes_from_stdout(cli, monkeypatch):
    def refuse(*arguments, **options):
        raise OSError(errno.EINVAL, "Invalid argument")

    with monkeypatch.context() as patch:
        patch.setattr("word_rnn.cli.sample.run_sample", refuse)
        result = cli("sample")
    assert (result.status, result.err) == (1, "error: Invalid argument.\n")

    class WindowsPipe(io.StringIO):
        write = refuse

    monkeypatch.setattr("sys.stdout", WindowsPipe())
    result = cli("sample", "-n", 3)
    assert (result.status, result.err) == (0, "")


def test_a_sample_sent_to_a_pipe_is_exact(cli):
    assert cli("sample", "=1 \x1b[2J\tthe", "-n", 1).out.startswith("=1 \x1b[2J\tthe")
