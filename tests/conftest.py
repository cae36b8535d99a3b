import itertools
import os
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

import word_rnn
from tests.helpers import ROOT, TINY, play, write
from word_rnn.cli.main import main
from word_rnn.startup import import_tensorflow

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=200, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
import_tensorflow()
# For the processes that start from here: two test at once, and threads that wait for a busy core are very slow.
os.environ["OPENBLAS_NUM_THREADS"] = "1"


@pytest.fixture(scope="session", autouse=True)
def _outside_the_checkout(tmp_path_factory):
    """Fixtures that serve several tests write files too, before any test has a folder of its own."""
    os.chdir(tmp_path_factory.mktemp("fixtures"))
    os.environ["WORD_RNN_CACHE"] = str(tmp_path_factory.mktemp("cache"))
    os.environ["PYTHONPATH"] = str(ROOT)


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def _with_repeatable_chance(monkeypatch):
    """Draws without a seed differ from one another, but are the same each time that a test runs."""
    default_rng = np.random.default_rng
    seeds = itertools.count(1000)
    monkeypatch.setattr(np.random, "default_rng", lambda seed=None: default_rng(next(seeds) if seed is None else seed))


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpus")
    write(folder / "play.train.txt", play())
    write(folder / "play.valid.txt", play(60, seed=1))
    write(folder / "play.test.txt", play(60, seed=2))
    return folder


@pytest.fixture(scope="session")
def trained(corpus, tmp_path_factory):
    """A finished run with every report on. Tests must not change it."""
    folder = tmp_path_factory.mktemp("trained")
    options = TINY | {
        "num_epochs": 6,
        "learning_rate": 0.02,
        "report_every": 20,
        "param_stats": True,
        "eval_train": True,
    }
    summary = word_rnn.train(corpus, save_dir=folder / "save", log_dir=folder / "logs", **options)
    return SimpleNamespace(
        save=folder / "save", logs=folder / "logs", run=next((folder / "logs").iterdir()), summary=summary
    )


@pytest.fixture
def cli(capsys):
    """Runs a command in this process."""

    def run(*arguments):
        capsys.readouterr()
        try:
            status = main(list(map(str, arguments)))
        except SystemExit as exit:
            status = exit.code
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return run
