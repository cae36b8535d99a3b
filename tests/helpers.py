"""Made-up text, untrained models and ways to run the commands."""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import word_rnn
from word_rnn.data.corpus import TokenStream, choose_vocabulary
from word_rnn.data.preparing import read_corpus
from word_rnn.data.settings import TextSettings
from word_rnn.export.formats import export
from word_rnn.model import Model
from word_rnn.network import Architecture
from word_rnn.predictors.fitting import Verdicts, fit_mixture
from word_rnn.predictors.network_predictor import NetworkPredictor
from word_rnn.predictors.predictor import Rows
from word_rnn.store.record import Checkpoint, Record
from word_rnn.store.save_folder import SaveFolder
from word_rnn.store.times_seen import with_times_seen
from word_rnn.tokens.tokenizers import TOKENIZERS
from word_rnn.tokens.vocabulary import Vocabulary
from word_rnn.training.facts import with_facts
from word_rnn.training.plan import make_plan
from word_rnn.training.starts.command import Command

ROOT = Path(__file__).parent.parent
STORED = ROOT / "tests/store/formats"
SHARED = ROOT.parent / "shared"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the real corpora and old save folders are not here")
needs_posix = pytest.mark.skipif(os.name != "posix", reason="uses POSIX signals, terminals or limits")

TINY = {"rnn_size": 24, "num_layers": 1, "batch_size": 8, "seq_length": 10, "precision": "float32", "threads": 1}
WORDS = ["<unk>", "\n", "the", "king", "queen", "spoke", "to", "be", "or", "not", ",", ".", "café", "bee", "The"]


class CountSteps(word_rnn.Extension):
    steps = 0

    def after_batch(self, run):
        self.steps += 1

    def state(self):
        return {"steps": self.steps}


def play(lines=300, seed=0, nouns=("king", "queen", "fool", "knight", "café")):
    """A play with a small grammar, and now and then a word that occurs once."""
    chance, speeches = random.Random(seed), []
    for number in range(lines):
        subject, other = chance.sample(nouns, 2)
        verb = chance.choice(["spoke to", "laughed at", "waited for"])
        ending = f", in town{seed}x{number}." if chance.random() < 0.1 else "."
        speeches.append(f"{['ANNA', 'BEN'][number % 2]}:\nThe {subject} {verb} the {other}{ending}\n")
    return "\n".join(speeches)


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def random_model(words=WORDS, tokenizer="words", seed=0, **shape):
    architecture = replace(Architecture("lstm", len(words), 12, 2, 12, True, True, True), **shape)
    chance = np.random.default_rng(seed)
    weights = {name: chance.normal(0, 0.4, size).astype(np.float32) for name, size in architecture.shapes().items()}
    return Model(architecture, TOKENIZERS[tokenizer], Vocabulary(words), weights)


def random_checkpoint(step=1, valid_cost=None, run="run", **model):
    record = Record(run, {"preset": "default"}, {"step": step}, valid_cost)
    return Checkpoint(random_model(**{"seed": step, **model}), record, {"updates": np.array(step)})


def mixed_model(text, tokenizer="words", layout="prose", mix="all", **shape):
    """An untrained network with the counts and the sampling defaults of this text. The counts do the talking."""
    source = write(Path(tempfile.mkdtemp(dir=".")) / "input.txt", text)
    splits = read_corpus(TextSettings(data_dir=str(source), tokenizer=tokenizer, layout=layout, valid_fraction=0.1))
    vocabulary = choose_vocabulary(splits.train, 50_000, 1, closed=tokenizer == "classic")
    train, valid = (excerpt and TokenStream(excerpt, vocabulary) for excerpt in (splits.train, splits.valid))
    model = replace(random_model(vocabulary.words, tokenizer, **shape), rules=splits.rules)
    model = with_facts(model, train, [valid], mix)
    return fit_mixture(model, [verdicts_on(model, valid)] if valid else [], []) if model.mixture else (model, {})


def plan_of(**given):
    return make_plan(Command(given), workers=1)


def verdicts_on(model, stream):
    """As validation gives them, but from NumPy."""
    ids, network = stream.first(len(stream)), NetworkPredictor(model)
    features, _ = network.read(network.start(), Rows([ids]))
    return Verdicts(ids, *network.judge(features, ids)[:2], features)


def as_language_model(model, mix="all"):
    return word_rnn.LanguageModel(replace(random_checkpoint(), model=model), mix)


def save(folder, *checkpoints, keep=0):
    with SaveFolder(folder).locked() as locked:
        locked.is_this_runs = True
        for checkpoint in checkpoints:
            locked.save(checkpoint, keep)
    return folder


def exported_whole(checkpoint, path):
    return export((with_times_seen(checkpoint), Path("nowhere")), "model", path, keep_private=True)[0]


def flags(**options):
    return [part for name, value in options.items() for part in ([f"--{name}"] + [str(value)] * (value is not True))]


def start(*arguments, env=None, **popen):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"} | popen
    return subprocess.Popen([sys.executable, *map(str, arguments)], env=os.environ | (env or {}), **streams)


def run_python(*arguments, **settings):
    process = start(*arguments, **settings)
    out, err = process.communicate(timeout=300)
    return subprocess.CompletedProcess(arguments, process.returncode, out, err)


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return result


def read_log(folder):
    return [json.loads(line) for line in (Path(folder) / "log.jsonl").read_text().splitlines()]


def zipped(path, files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def assert_same_arrays(found, expected):
    assert found.keys() == expected.keys()
    for name, array in expected.items():
        np.testing.assert_array_equal(found[name], array, err_msg=name)
