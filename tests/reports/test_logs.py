"""The logs through full disks and kills, over the real loop with a fake updater."""

import numpy as np
import pytest
from tensorboard.backend.event_processing.plugin_event_accumulator import EventAccumulator
from tensorboard.util.tensor_util import make_ndarray

from tests.helpers import needs_posix, read_log
from tests.loop.fakes import At, FakeUpdater, run_loop
from word_rnn.loop.progress import Progress
from word_rnn.loop.run import Extension, Phase
from word_rnn.messages import held_notes
from word_rnn.training.reports.events import EventFile
from word_rnn.training.reports.log import Recorder, WriteLog
from word_rnn.training.reports.projector import ProjectEmbedding
from word_rnn.training.reports.tensorboard import FIRST_CHART, WriteTensorBoard


class ReportEachStep(Extension):
    phase = Phase.SUMMARIZE

    def __init__(self, cost):
        self.cost = cost

    def after_batch(self, run):
        run.report = None
        if run.progress.stop_reason is None:
            run.report = {"step": run.progress.step, "cost": self.cost}
            if run.progress.position == 0:
                run.report.update(epoch_cost=self.cost, valid_cost=self.cost + 1)


@pytest.fixture(autouse=True)
def _no_graph(monkeypatch):
    monkeypatch.setattr(WriteTensorBoard, "after_batch", Recorder.after_batch)


def sitting(folder, first, last, *others, cost=1.0):
    """Reports the steps after `first`, up to `last`. An epoch has four."""
    progress = Progress(4, step=first, epoch=first // 4, position=first % 4)
    writers = [WriteLog(folder), WriteTensorBoard(EventFile(folder, first), {}, None)]
    run_loop(ReportEachStep(cost), *writers, *others, progress=progress, steps=last + 1)


def curve(reader, tag):
    return [(event.step, float(make_ndarray(event.tensor_proto))) for event in reader.Reload().Tensors(tag)]


def test_no_curve_repeats_a_step_after_kills(tmp_path):
    sitting(tmp_path, 0, 13, cost=1)
    (first_file,) = tmp_path.glob("events.*")
    first_file.write_bytes(first_file.read_bytes()[:-5])  # killed within a write
    sitting(tmp_path, 6, 14, cost=2)
    sitting(tmp_path, 9, 12, cost=3)
    by_step = list(enumerate([1] * 6 + [2] * 3 + [3] * 3, 1))
    assert [(entry["step"], entry["cost"]) for entry in read_log(tmp_path)] == by_step
    assert curve(EventAccumulator(str(tmp_path)), "cost") == by_step
    assert curve(EventAccumulator(str(tmp_path)), "epoch/cost") == [(1, 1), (2, 2), (3, 3)]
    assert curve(EventAccumulator(str(tmp_path / "training")), FIRST_CHART) == by_step
    assert curve(EventAccumulator(str(tmp_path / "validation")), FIRST_CHART) == [(4, 2), (8, 3), (12, 4)]


def test_a_tensorboard_that_stays_open_forgets_the_lost_steps(tmp_path):
    sitting(tmp_path, 0, 9, cost=1)
    reader = EventAccumulator(str(tmp_path)).Reload()
    sitting(tmp_path, 2, 9, cost=2)
    assert curve(reader, "cost") == list(enumerate([1] * 2 + [2] * 7, 1))


@needs_posix
@pytest.mark.parametrize("pattern", ["events.*", "log.jsonl"])
def test_the_logs_go_on_after_a_cut_write(tmp_path, pattern):
    import resource

    usual = resource.getrlimit(resource.RLIMIT_FSIZE)

    def fill_disk(run):
        resource.setrlimit(resource.RLIMIT_FSIZE, (next(tmp_path.glob(pattern)).stat().st_size + 9, usual[1]))

    def free_disk(run=None):
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)

    try:
        with held_notes() as notes:  # pytest's stderr is a file too
            sitting(tmp_path, 0, 7, At(2, fill_disk), At(3, free_disk))
    finally:
        free_disk()
    assert any("File too large" in note for note in notes)
    assert [step for step, _ in curve(EventAccumulator(str(tmp_path)), "cost")] == [1, 2, 4, 5, 6, 7]
    assert [entry["step"] for entry in read_log(tmp_path) if entry["step"] != 3] == [1, 2, 4, 5, 6, 7]


def test_the_projector_is_there_as_text_before_the_first_step_ends(tmp_path, monkeypatch):
    vectors = np.random.default_rng(0).normal(size=(3, 5)).astype(np.float32)
    monkeypatch.setattr(FakeUpdater, "weights", lambda self: {"embedding": vectors})
    seen = []
    read = At(1, lambda run: seen.append(np.loadtxt(tmp_path / "first_embedding.tsv", delimiter="\t")), Phase.DECIDE)
    monkeypatch.setattr("word_rnn.training.reports.projector.FIRST_PROJECTED_WORDS", 2)
    report = At(2, lambda run: setattr(run, "report", {"cost": 1.0}), Phase.SUMMARIZE)
    run_loop(ProjectEmbedding(tmp_path, ["rare", "\n", "the"], np.array([1, 5, 9])), read, report, steps=2)
    np.testing.assert_allclose(seen[0], vectors[[2, 1]], rtol=2e-3)
    np.testing.assert_allclose(np.loadtxt(tmp_path / "embedding.tsv", delimiter="\t"), vectors[::-1], rtol=2e-3)
    assert (tmp_path / "words.tsv").read_text().split() == ["the", "<eos>", "rare"]
    assert 'tensor_path: "embedding.tsv"' in (tmp_path / "projector_config.pbtxt").read_text()
