"""Whatever happens to a save folder, a model loads, the figures are its own, and no best is lost in silence."""

import errno
import io
import shutil
import tempfile
from contextlib import redirect_stderr
from itertools import count
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

import word_rnn
from tests.helpers import play, write
from tests.loop.fakes import At
from tests.training.scripted import stop_at, train
from word_rnn import Phase, WordRnnError
from word_rnn.store import save_folder
from word_rnn.store.loading import list_checkpoints, load_checkpoint

PARTS = ["checkpoint.json", "vocabulary.json", "weights.safetensors", "training.safetensors"]
STEPS = st.integers(1, 8)
MISHAPS = st.one_of(
    st.none(),
    st.tuples(st.sampled_from(["stop", "error", "kill", "failed save", "kill in a rename"]), st.integers(1, 6)),
)


class Killed(BaseException):
    """Nothing handles it, so the folder is left as a dead process would leave it."""


def raising(error):
    def action(run):
        raise error

    return action


def failing_once(real, call, error):
    calls = count(1)

    def maybe(*arguments):
        if next(calls) == call:
            raise error
        return real(*arguments)

    return maybe


class Validations(word_rnn.Extension):
    def __init__(self):
        self.perplexities = []

    def after_batch(self, run):
        if "valid_perplexity" in run.values:
            self.perplexities.append(run.values["valid_perplexity"])


class AnyHistory(RuleBasedStateMachine):
    @initialize(steps=STEPS)
    def begin(self, steps):
        self.root = Path(tempfile.mkdtemp(dir="."))
        self.names = count()
        for seed in (0, 1):
            write(self.root / f"text{seed}/train.txt", play(8, seed, nouns=("king", "fool", f"noun{seed}")))
            write(self.root / f"text{seed}/valid.txt", play(2, seed + 2, nouns=("king", "fool")))
        self.folder = self.root / "save"
        self.sit(None, self.root / "text0", max_steps=steps, valid_every=2, save_every=3)

    def teardown(self):
        if hasattr(self, "root"):
            shutil.rmtree(self.root)

    def perplexity(self, folder):
        data = Path(load_checkpoint(folder)[0].record.settings["data_dir"])
        return word_rnn.load(folder).evaluate(data / "valid.txt", unknown="pooled").perplexity

    def whole(self):
        found = []
        for path in list_checkpoints(self.folder):
            try:
                found.append(load_checkpoint(path, for_training=True)[0])
            except WordRnnError:
                continue
        return found

    def sit(self, mishap, *data, first_step=0, folder=None, **options):
        """Runs one command. Returns its summary, or None if it did not get that far; and what it said."""
        kind, when = mishap or (None, 0)
        folder = folder or self.folder
        seen = Validations()
        extensions = {
            "stop": [stop_at(first_step + when)],
            "error": [At(first_step + when, raising(ZeroDivisionError()), Phase.DECIDE)],
            "kill": [At(first_step + when, raising(Killed()), Phase.DECIDE)],
        }.get(kind, [])
        with pytest.MonkeyPatch.context() as patch, redirect_stderr(io.StringIO()) as said:
            if kind == "failed save":
                full = OSError(errno.ENOSPC, "No space left on device")
                patch.setattr(save_folder, "write_checkpoint", failing_once(save_folder.write_checkpoint, when, full))
            if kind == "kill in a rename":
                patch.setattr(Path, "rename", failing_once(Path.rename, when + 2, Killed()))
            try:
                logs = self.root / "logs"
                summary = train(*data, save_dir=folder, log_dir=logs, extensions=[seen, *extensions], **options)
            except (Killed, ZeroDivisionError):
                return None, said.getvalue()
            except WordRnnError as error:
                assert kind == "failed save" and "No space left" in str(error), error
                return None, said.getvalue()
        if summary["valid_perplexity"]:
            assert summary["valid_perplexity"] == pytest.approx(self.perplexity(folder), rel=1e-4)
        assert summary["checkpoint"] == str(load_checkpoint(folder)[1])
        if seen.perplexities:
            assert summary["valid_perplexity"] <= min(seen.perplexities)
        return summary, said.getvalue()

    @rule(steps=STEPS, mishap=MISHAPS, elsewhere=st.booleans())
    def go_on(self, steps, mishap, elsewhere):
        newest = self.whole()[0]
        options = {"first_step": newest.step, "max_steps": newest.step + steps}
        source = self.folder
        if elsewhere:
            target = self.root / f"save{next(self.names)}"
            summary, said = self.sit(mishap, init_from=source, folder=target, **options)
            if not list_checkpoints(target):
                assert summary is None
                return
            self.folder = target
        else:
            summary, said = self.sit(mishap, resume=True, **options)
        assert self.whole()[0].step >= newest.step
        promised = newest.record.progress["best_cost"]
        if promised is not None and "lost or damaged" not in said:
            assert load_checkpoint(self.folder)[0].record.valid_cost <= promised

    @rule(steps=STEPS, mishap=MISHAPS, seed=st.integers(0, 3), fine_tune=st.booleans())
    def start_anew_in_the_used_folder(self, steps, mishap, seed, fine_tune):
        old = load_checkpoint(self.folder)[0]
        data = self.root / ("text0" if old.record.settings["data_dir"].endswith("1") else "text1")
        start = {"init_from": self.folder, "mix": "network"} if fine_tune else {}
        _, said = self.sit(mishap, data, max_steps=steps, valid_every=2, save_every=3, seed=seed, **start)
        assert "moves to" in said or (mishap and not said)  # it can be killed while it tidies up after the last
        kept = [path / "checkpoint.json" for path in self.folder.rglob(f"step-{old.step:08d}")]
        assert any(f'"run": "{old.record.run}"' in path.read_text() for path in kept if path.exists())

    @precondition(lambda self: len(self.whole()) > 1)
    @rule(index=st.integers(0, 2), part=st.sampled_from(PARTS), cut=st.booleans())
    def damage(self, index, part, cut):
        checkpoints = list_checkpoints(self.folder)
        path = checkpoints[index % len(checkpoints)] / part
        if cut and path.exists():
            path.write_bytes(path.read_bytes()[:-9])
        else:
            path.unlink(missing_ok=True)

    @precondition(lambda self: len(self.whole()) > 1)
    @rule()
    def delete_the_best(self):
        shutil.rmtree(load_checkpoint(self.folder)[1])

    @invariant()
    def the_best_whole_model_loads_with_its_own_figures(self):
        checkpoint, _ = load_checkpoint(self.folder)
        costs = [other.record.valid_cost for other in self.whole() if other.record.valid_cost is not None]
        if costs:
            assert checkpoint.record.valid_cost <= min(costs)
            assert checkpoint.record.figures["valid_perplexity"] == pytest.approx(self.perplexity(self.folder), 1e-4)


TestAnyHistory = AnyHistory.TestCase
TestAnyHistory.settings = settings(max_examples=20, stateful_step_count=10)
