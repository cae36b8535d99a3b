"""A run's files are its owner's alone, earlier runs take little room, and no text or signal goes unnoticed."""

import os
import signal
import stat
from contextlib import suppress
from pathlib import Path

import pytest

import word_rnn
from tests.helpers import TINY, contents, needs_posix, play, write
from tests.training.scripted import latest, stop_at, train
from word_rnn.cli import main
from word_rnn.store.loading import checkpoints_in, load_checkpoint
from word_rnn.training import facts
from word_rnn.training import train as wiring


@pytest.fixture
def text():
    return write(Path("a.txt"), play(60))


def is_private(path):
    return not stat.S_IMODE(path.stat().st_mode) & 0o077


@needs_posix
def test_only_the_owner_can_open_what_a_run_writes(cli):
    earlier = os.umask(0o022)
    word_rnn.train(texts=[play(60)], max_steps=2, **TINY)
    assert os.umask(earlier) == 0o022
    assert all(is_private(path) for top in ("save", "logs") for path in [Path(top), *Path(top).rglob("*")])


@needs_posix
def test_a_resumed_run_closes_its_older_folders_but_not_the_users(text):
    train(text, max_steps=2)
    folders = [*checkpoints_in(Path("save")), *Path("logs").iterdir()]
    for folder in [Path("save"), *folders]:
        folder.chmod(0o755)
    train(resume=True, max_steps=3)
    assert all(map(is_private, folders)) and not is_private(Path("save"))


def test_each_earlier_run_keeps_its_best_model_and_the_run_says_how_much_lies_there(text, capsys):
    best = {}
    for seed in range(3):
        train(text, max_steps=6, valid_every=1, save_every=1, seed=seed, run_name=f"run{seed}")
        best[f"run{seed}"] = word_rnn.load().score("The king spoke.")
    assert "Earlier runs take 0.0 MB in save" in capsys.readouterr().err
    for name in ("run0", "run1"):
        folder = Path("save/previous", name)
        assert word_rnn.load(folder).score("The king spoke.") == best[name]
        assert len(checkpoints_in(folder)) == 1 and not list(folder.rglob("training.safetensors"))


@pytest.mark.parametrize("options", [{"extensions": [stop_at(4)]}, {"keep": 0}], ids=["stopped", "keep"])
def test_a_run_that_was_cut_short_or_told_what_to_keep_stays_whole(text, options):
    train(text, max_steps=6, save_every=1, run_name="first", **options)
    before = {path: content for path, content in contents(Path("save")).items() if path.name != ".lock"}
    train(text, max_steps=1)
    assert contents(Path("save/previous/first")) == before


def test_several_texts_are_all_read_and_their_run_resumes(text, cli):
    table = write(Path("more/posts.csv"), "id,text\n" + "1,The wizard waved.\n" * 9)
    assert cli("text", "--data_dir", text, "--data_dir", "more", table).out.count("wizard") == 9
    train([text, table.parent], max_steps=2)
    assert {"king", "wizard"} <= set(latest().model.vocabulary.words)
    assert train(resume=True, max_steps=3)["resumed_from"]
    assert load_checkpoint(Path("save"))[0].record.settings["data_dir"] == [
        str(text.resolve()),
        str(table.parent.resolve()),
    ]
    with pytest.raises(word_rnn.WordRnnError, match="no folder or file gone.txt"):
        train([text, "gone.txt"])
    with pytest.raises(word_rnn.WordRnnError, match="a path, or a list of paths"):
        train([])


@needs_posix
@pytest.mark.parametrize(
    ("module", "stage"), [(wiring, "make_plan"), (facts, "count_phrases"), (wiring, "_build_updater")]
)
def test_sigterm_before_the_first_step_says_that_nothing_was_saved(text, capsys, monkeypatch, module, stage):
    monkeypatch.setattr(module, stage, lambda *_: signal.raise_signal(signal.SIGTERM))
    with pytest.raises(SystemExit, match="143"):
        word_rnn.train(text)
    assert "Nothing new was saved, and nothing in save is lost" in capsys.readouterr().err
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL


@needs_posix
def test_a_sigterm_that_an_import_swallows_still_stops_the_run(text, capsys, monkeypatch):
    def careless_import():
        with suppress(BaseException):
            signal.raise_signal(signal.SIGTERM)

    monkeypatch.setattr(wiring, "import_tensorflow", careless_import)
    with pytest.raises(SystemExit, match="143"):
        train(text)
    assert "Nothing new was saved" in capsys.readouterr().err


@needs_posix
def test_sigterm_while_a_command_starts_is_answered(cli, monkeypatch):
    monkeypatch.setattr(main, "command_parser", lambda _: signal.raise_signal(signal.SIGTERM))
    result = cli("train")
    assert result.status == 143 and "Nothing was saved" in result.err
