import errno
import json
import os
import shutil
import sys
import threading
from contextlib import suppress
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.helpers import assert_same_arrays, contents, needs_posix, save, start, write
from tests.helpers import random_checkpoint as bare_checkpoint
from word_rnn.files import sync_file
from word_rnn.messages import WordRnnError
from word_rnn.model import SamplingDefaults
from word_rnn.sources.rules import ReadingRules
from word_rnn.store import checkpoint as format
from word_rnn.store.loading import list_checkpoints, load_checkpoint
from word_rnn.store.save_folder import SaveFolder
from word_rnn.store.times_seen import with_times_seen

PARTS = ["checkpoint.json", "vocabulary.json", "weights.safetensors", "counts.safetensors", "training.safetensors"]


def random_checkpoint(*arguments, **options):
    bare = bare_checkpoint(*arguments, **options)
    extras = {"facts": {"keys": np.arange(9)}, "mixture": {"all": [0.5]}, "sampling": SamplingDefaults(False)}
    return replace(bare, model=replace(bare.model, rules=ReadingRules(layout="prose"), **extras))


def steps(folder):
    return [int(path.name[5:]) for path in list_checkpoints(folder)]


def test_a_moved_folder_loads_whole(tmp_path):
    saved = random_checkpoint()
    loaded, _ = load_checkpoint(save(tmp_path / "a", saved).rename(tmp_path / "b"), for_training=True)
    assert_same_arrays(loaded.model.weights | loaded.training_state, saved.model.weights | saved.training_state)
    assert (loaded.record, loaded.model.vocabulary.words) == (saved.record, saved.model.vocabulary.words)
    assert_same_arrays(loaded.model.facts, with_times_seen(saved).model.facts)
    for part in ("rules", "mixture", "sampling"):
        assert getattr(loaded.model, part) == getattr(saved.model, part)


def test_the_best_and_the_newest_are_kept(tmp_path):
    save(tmp_path, *(random_checkpoint(step, cost) for step, cost in enumerate([5, 3, None, 4, None], 1)), keep=2)
    assert steps(tmp_path) == [5, 4, 2]
    assert (load_checkpoint(tmp_path)[0].step, load_checkpoint(tmp_path, latest=True)[0].step) == (2, 5)
    assert load_checkpoint(tmp_path / "step-00000004")[0].step == 4


def test_sampling_needs_no_training_state(tmp_path):
    (save(tmp_path, random_checkpoint()) / "step-00000001/training.safetensors").unlink()
    assert load_checkpoint(tmp_path)[0].step == 1


@pytest.mark.parametrize(("part", "damage"), [*product(PARTS, ["cut", "altered"]), *product(PARTS[:-1], ["missing"])])
def test_damage_is_named_and_the_previous_checkpoint_is_used(tmp_path, capsys, part, damage):
    path = save(tmp_path, random_checkpoint(1), random_checkpoint(2)) / "step-00000002" / part
    content = path.read_bytes()
    path.unlink()
    if damage != "missing":
        path.write_bytes(content[:-9] if damage == "cut" else content[:-5] + bytes([content[-5] ^ 1]) + content[-4:])
    assert load_checkpoint(tmp_path, for_training=True)[0].step == 1
    assert str(path) in capsys.readouterr().err
    with pytest.raises(WordRnnError, match=part):
        load_checkpoint(path.parent, for_training=True)


@given(part=st.sampled_from(PARTS), place=st.floats(0, 1), removed=st.integers(0, 20), added=st.binary(max_size=9))
def test_any_damage_gives_our_own_error(tmp_path, part, place, removed, added):
    folder, saved = tmp_path / "step-00000001", random_checkpoint()
    shutil.rmtree(folder, ignore_errors=True)
    content = (save(tmp_path, saved) / folder / part).read_bytes()
    cut = int(place * len(content))
    (folder / part).write_bytes(content[:cut] + added + content[cut + removed :])
    try:
        loaded, _ = load_checkpoint(tmp_path, for_training=True)
    except WordRnnError as error:
        assert "step-00000001" in str(error)
    else:  # only white space in the manifest changed
        assert_same_arrays(loaded.model.weights, saved.model.weights)
        assert loaded.record == saved.record


@pytest.mark.parametrize(
    "claim", [{"num_layers": 10**12}, {"rnn_size": 10**9}, {"model": "other"}, {"vocab_size": "x"}]
)
def test_false_claims_under_a_good_checksum_allocate_nothing(tmp_path, claim):
    path = save(tmp_path, random_checkpoint()) / "step-00000001/checkpoint.json"
    manifest = json.loads(path.read_text())
    del manifest["checksum"]
    manifest["architecture"] |= claim
    path.write_text(json.dumps(manifest | {"checksum": format._checksum(manifest)}))
    with pytest.raises(WordRnnError, match="needs the cell" if "model" in claim else "damaged"):
        load_checkpoint(tmp_path)


def test_a_newer_format_is_refused(tmp_path):
    path = save(tmp_path, random_checkpoint(1), random_checkpoint(2)) / "step-00000002/checkpoint.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format_version": format.FORMAT_VERSION + 1}))
    with pytest.raises(WordRnnError, match=f"version {format.FORMAT_VERSION + 1}, from a newer word_rnn"):
        load_checkpoint(tmp_path)


def test_an_older_checkpoint_that_claims_a_newer_format_is_passed_over(tmp_path, capsys):
    path = save(tmp_path, random_checkpoint(1), random_checkpoint(2)) / "step-00000001/checkpoint.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format_version": format.FORMAT_VERSION + 1}))
    assert load_checkpoint(save(tmp_path, random_checkpoint(3)))[0].step == 3
    assert f"step-00000001 is in format version {format.FORMAT_VERSION + 1}" in capsys.readouterr().err


@pytest.mark.parametrize("stage", range(7))
def test_a_death_while_a_run_takes_a_folder_over_leaves_one_whole_run(tmp_path, monkeypatch, stage):
    save(tmp_path, random_checkpoint(10, 1.0, "old"), random_checkpoint(99, run="old"))
    calls = iter(range(99))
    real = Path.rename

    def rename(*paths):
        if next(calls) == stage:
            raise KeyboardInterrupt
        return real(*paths)

    with SaveFolder(tmp_path).locked() as folder, monkeypatch.context() as patch, suppress(KeyboardInterrupt):
        patch.setattr(Path, "rename", rename)
        folder.take_over([random_checkpoint(10, 2.0, "new"), random_checkpoint(60, run="new")])
    for _ in ("as it was left", "once a run has tidied it"):
        best, newest = (load_checkpoint(tmp_path, latest)[0] for latest in (False, True))
        assert (best.record.run, best.step, newest.step) == (("new", 10, 60) if stage else ("old", 10, 99))
        save(tmp_path)
    assert len(list(tmp_path.rglob("step-*"))) == (4 if stage else 2)


@needs_posix
def test_on_macos_a_sync_reaches_the_drive(tmp_path, monkeypatch):
    commands = []
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr("fcntl.F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr("fcntl.fcntl", lambda file, command: commands.append(command))
    sync_file(write(tmp_path / "file", "text"))
    assert commands == [51]


@pytest.mark.parametrize(
    "failure", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()], ids=["full disk", "death"]
)
@pytest.mark.parametrize("new_run", [False, True])
def test_a_failure_at_any_stage_of_a_save_loses_nothing(tmp_path, monkeypatch, failure, new_run):
    for stage in range(100):
        folder, calls = save(tmp_path / str(stage), random_checkpoint(1, 2.0), random_checkpoint(2)), iter(range(999))

        def failing(real, calls=calls, stage=stage):
            def call(*arguments, **settings):
                if next(calls) == stage:
                    raise failure
                return real(*arguments, **settings)

            return call

        with SaveFolder(folder).locked() as locked, monkeypatch.context() as patch:
            locked.is_this_runs = not new_run
            for owner, name in [(os, "fsync"), (os, "rename"), (os, "unlink"), (Path, "rename"), (Path, "mkdir")]:
                patch.setattr(owner, name, failing(getattr(owner, name)))
            try:
                locked.save(random_checkpoint(3, 1.0), keep=1)
            except (WordRnnError, KeyboardInterrupt) as error:
                assert error is failure or "No space left" in str(error)
        whole = {
            load_checkpoint(path, for_training=True)[0].step
            for path in folder.rglob("step-*")
            if ".unfinished" not in str(path)
        }
        assert whole >= {1, 2} or (3 in whole and not new_run)
        assert load_checkpoint(folder)[0].step in (1, 3)
        assert load_checkpoint(save(folder, random_checkpoint(4, 0.5)))[0].step == 4
        assert not list(folder.glob(".unfinished*"))
        if next(calls) <= stage:
            break
    assert 8 < stage < 99


def test_weights_that_are_not_finite_are_never_saved(tmp_path):
    bad = random_checkpoint(2)
    bad.model.weights["embedding"][0, 0] = np.nan
    with pytest.raises(WordRnnError, match="not finite"):
        save(tmp_path, random_checkpoint(1), bad)
    assert steps(tmp_path) == [1]


def test_a_new_run_moves_the_old_model_aside_only_at_its_first_save(tmp_path):
    before = contents(save(tmp_path, random_checkpoint(7, run="first")) / "step-00000007")
    with SaveFolder(tmp_path).locked() as folder:
        archive = folder.archive()
        assert steps(tmp_path) == [7]
        folder.save(random_checkpoint(7, seed=99), keep=1)
    assert archive == tmp_path / "previous/first" and contents(archive / "step-00000007") == before


def test_a_second_trainer_is_refused_but_a_dead_one_does_not_block(tmp_path):
    script = (
        "import pathlib; from word_rnn.store.save_folder import SaveFolder\n"
        "with SaveFolder(pathlib.Path('.')).locked(): print(flush=True); __import__('time').sleep(60)"
    )
    with start("-c", script) as holder:
        holder.stdout.readline()
        with pytest.raises(WordRnnError, match="Another run"):
            save(tmp_path, random_checkpoint())
        holder.kill()
    assert steps(save(tmp_path, random_checkpoint())) == [1]


def test_an_unwritable_folder_is_named(tmp_path):
    with pytest.raises(WordRnnError, match="Cannot write to .*--save_dir"):
        save(write(tmp_path / "file", "") / "save")


def test_loading_while_a_trainer_saves_and_prunes(tmp_path, capsys):
    save(tmp_path, random_checkpoint(1))
    checkpoints = [random_checkpoint(step) for step in range(2, 60)]
    trainer, seen = threading.Thread(target=lambda: save(tmp_path, *checkpoints, keep=1)), []
    trainer.start()
    while trainer.is_alive():
        seen.append(load_checkpoint(tmp_path)[0].step)
    assert len(set(seen)) > 3 and seen == sorted(seen) and not capsys.readouterr().err
