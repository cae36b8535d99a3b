import gzip
import os
import shutil
import signal
from itertools import chain
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from tests.helpers import needs_posix, plan_of, play, write
from word_rnn.data import cache, tokenizing
from word_rnn.data.batches import Batches, evaluation_batches
from word_rnn.data.corpus import TokenStream, choose_vocabulary
from word_rnn.data.preparing import read_corpus
from word_rnn.data.settings import TextSettings
from word_rnn.messages import WordRnnError
from word_rnn.sources import looks
from word_rnn.sources.rules import AS_IT_STANDS
from word_rnn.tokens.tokenizers import TOKENIZERS

WHITESPACE = TOKENIZERS["whitespace"]


def splits_of(path, fraction=0):
    settings = TextSettings(str(path), tokenizer="whitespace", valid_fraction=fraction)
    return read_corpus(settings, rules=AS_IT_STANDS, same_text=True)


def stream_of(tmp_path, text):
    train = splits_of(write(tmp_path / "input.txt", text)).train
    return TokenStream(train, choose_vocabulary(train, 10_000, 1))


def words_of(stream):
    return [stream.vocabulary.words[index] for index in stream[np.arange(len(stream))]]


def test_the_vocabulary_is_the_training_texts_by_frequency(tmp_path):
    write(tmp_path / "train.txt", "a b c c c b")
    write(tmp_path / "test.txt", "a zebra c")
    splits = splits_of(tmp_path)
    vocabulary = choose_vocabulary(splits.train, 100, 1)
    assert vocabulary.words == ["<unk>", "\n", "c", "b", "a"]
    assert words_of(TokenStream(splits.test, vocabulary)) == ["a", "<unk>", "c", "\n"]
    assert choose_vocabulary(splits.train, 3, 1).words[2:] == ["c"]
    assert TokenStream(splits.train, choose_vocabulary(splits.train, 100, 2)).unknown_rate == 1 / 7


def test_held_out_lines_come_from_across_the_text_and_stay_out_of_training(tmp_path):
    splits = splits_of(write(tmp_path / "input.txt", "".join(f"line {n} x\n" for n in range(10_000))), 0.05)
    vocabulary = choose_vocabulary(splits.train, 50_000, 1)
    everything = choose_vocabulary(splits.valid, 50_000, 1, base=vocabulary)
    train, valid = (
        {int(w) for w in words_of(TokenStream(s, everything)) if w.isdigit()} for s in (splits.train, splits.valid)
    )
    assert sorted(chain(train, valid)) == list(range(10_000))
    assert {number // 1000 for number in valid} == set(range(10))
    assert len(valid) == pytest.approx(500, abs=25)
    assert not any(str(number) in vocabulary.ids for number in valid)


def test_the_cache_goes_by_content(tmp_path, monkeypatch):
    path = write(tmp_path / "data/input.txt", "a b c d")
    first, times = splits_of(path).train.text, path.stat()
    with monkeypatch.context() as patch:
        patch.setattr(cache, "write_ids", None)  # tokenising again would fail
        assert splits_of(write(tmp_path / "copy.txt", "a b c d")).train.text == first
    os.utime(write(path, "a b c e"), ns=(times.st_atime_ns, times.st_mtime_ns))
    assert "e" in splits_of(path).train.text.words
    assert list(path.parent.iterdir()) == [path]


def test_a_damaged_cache_entry_is_made_again(tmp_path):
    path = write(tmp_path / "input.txt", "w x y z w")
    splits_of(path).train.text.path.write_bytes(bytes(24))
    assert splits_of(path).train.text.mapped().tolist() == [0, 1, 2, 3, 0, 4]


def test_an_unwritable_cache_is_only_a_warning(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("WORD_RNN_CACHE", str(write(tmp_path / "file", "") / "cache"))
    assert len(splits_of(write(tmp_path / "input.txt", "a b c d")).train) == 5
    assert "WORD_RNN_CACHE" in capsys.readouterr().err


def test_limits_are_refused_clearly(tmp_path, monkeypatch):
    with pytest.raises(WordRnnError, match="a word of 10,001 characters"):
        splits_of(write(tmp_path / "long.txt", "a b " + "x" * 10_001))
    monkeypatch.setattr(tokenizing, "MAX_DISTINCT_WORDS", 50)
    with pytest.raises(WordRnnError, match="past 50 different words"):
        splits_of(write(tmp_path / "many.txt", " ".join(map(str, range(99)))))


def test_rows_go_on_from_window_to_window_and_cover_the_text(tmp_path):
    stream = stream_of(tmp_path, (" ".join(map(str, range(59))) + "\n") * 2)
    batches = Batches(stream, rows=4, steps=5, seed=0)
    windows = [batches.read(3, position) for position in range(batches.per_epoch)]
    inputs, targets = (np.concatenate([window[part] for window in windows]) for part in (0, 1))
    np.testing.assert_array_equal(inputs[1:], targets[:-1])
    np.testing.assert_array_equal(np.bincount(targets.ravel()), stream.counts)
    assert not windows[0].keeps_state.any() and windows[1].keeps_state.any()


def test_words_seen_once_sometimes_stand_for_the_unknown_word(tmp_path):
    batches = Batches(stream_of(tmp_path, " ".join(f"the w{n}" for n in range(2000))), rows=40, steps=100, seed=0)
    assert np.mean(batches.read(0, 0).targets == 0) == pytest.approx(0.25, abs=0.02)


@pytest.mark.parametrize(("rows", "steps"), [(1, 7), (5, 25), (64, 3), (900, 10)])
def test_evaluation_scores_every_token_once(tmp_path, rows, steps):
    stream = stream_of(tmp_path, play(40))
    for part in (range(len(stream)), range(70, 131)):
        batches, places = zip(*evaluation_batches(stream, part, rows, steps), strict=True)
        targets, places = np.concatenate([batch.targets for batch in batches]).T, np.concatenate(places).T
        np.testing.assert_array_equal(targets[targets >= 0], stream[np.array(part)])
        np.testing.assert_array_equal(places[targets >= 0], range(len(part)))


def test_classic_batches_are_the_same_in_every_epoch(tmp_path):
    batches = Batches(stream_of(tmp_path, " ".join(map(str, range(10, 50)))), rows=2, steps=5, seed=0, classic=True)
    assert batches.read(0, 1).inputs[:, 1].tolist() == batches.read(7, 1).inputs[:, 1].tolist() == [27, 28, 29, 30, 31]


def test_an_archive_whose_ids_would_fill_the_disk_is_refused_early(tmp_path, monkeypatch):
    monkeypatch.setenv("WORD_RNN_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=10**9))
    path = write(tmp_path / "bomb.txt.gz", gzip.compress(b"a b c d\n" * 125_000) * 2000)
    with pytest.raises(WordRnnError, match="bomb.txt.gz need about .* GB"):
        splits_of(path)
    assert list((tmp_path / "cache").iterdir()) == []


@needs_posix
def test_sigterm_leaves_no_draft_in_the_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("WORD_RNN_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(cache, "write_ids", lambda *_: signal.raise_signal(signal.SIGTERM))
    with pytest.raises(SystemExit, match="143"):
        splits_of(write(tmp_path / "input.txt", "a b c d"))
    assert list((tmp_path / "cache").iterdir()) == []
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL


def test_a_run_parses_the_start_of_each_file_once_and_hashes_it_once(trained, monkeypatch):
    files = [write(Path("texts", f"{number}.txt"), play(20, seed=number)) for number in range(3)]
    looked_at, hashed = [], []
    first_look, digest = looks.first_look, looks.digest
    monkeypatch.setattr(looks, "first_look", lambda path, *rest: looked_at.append(path) or first_look(path, *rest))
    monkeypatch.setattr(looks, "digest", lambda paths: hashed.extend(paths) or digest(paths))
    plan_of(data_dir="texts", init_from=str(trained.save))
    assert looked_at == hashed == files


def test_a_text_that_changes_while_it_is_read_is_refused(monkeypatch):
    path = write(Path("growing.txt"), "one two three four five")
    write_ids = cache.write_ids
    monkeypatch.setattr(cache, "write_ids", lambda *rest: write(path, "and so on and on") and write_ids(*rest))
    with pytest.raises(WordRnnError, match="changed while"):
        splits_of(path)
