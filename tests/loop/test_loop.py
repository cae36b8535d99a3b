import signal

import pytest

from tests.helpers import needs_posix
from tests.loop.fakes import At, run_loop, saver, scheduled, validate
from word_rnn.loop.deadline import LeaveTimeToFinish
from word_rnn.loop.progress import Progress
from word_rnn.loop.run import Extension, Periodic, Phase
from word_rnn.loop.triggers import any_of, at, every, on_new_best
from word_rnn.messages import WordRnnError
from word_rnn.training.saving import Save

EVENTS = [name for name in vars(Extension) if name.startswith(("before", "after", "on_"))]


def spy(events):
    return type("Spy", (Extension,), {name: lambda self, run, name=name: events.append(name) for name in EVENTS})()


def send(step, name):
    return At(step, lambda run: signal.raise_signal(getattr(signal, name)))


class Steps(Periodic):
    def __init__(self, trigger):
        super().__init__(trigger)
        self.steps = []

    def act(self, run):
        self.steps.append(run.progress.step)


def test_the_events_of_a_resumed_run():
    events = []
    run = run_loop(spy(events), progress=Progress(2, step=1, position=1, resumed_from="here"), steps=3)
    step = ["before_batch", "after_batch"]
    assert events == ["before_training", "on_resumption", *step, "after_epoch", "before_epoch", *step, "after_training"]
    assert run.updater.batches == [(0, 1), (1, 0)]


@pytest.mark.parametrize(
    ("budget", "steps", "reason"),
    [
        ({"epochs": 2, "steps": 99}, 8, "num_epochs"),
        ({"epochs": 9, "steps": 5}, 5, "max_steps"),
        ({"seconds": 6.5}, 7, "max_minutes"),
    ],
)
def test_the_nearest_limit_ends_the_run_annealed(budget, steps, reason):
    run = run_loop(schedule=scheduled("linear", 1.0), **budget)
    assert (run.progress.step, run.progress.stop_reason, run.progress.words) == (steps, reason, 10 * steps)
    assert run.updater.rates[0] == 1 and 0 < run.updater.rates[-1] <= 1 / steps / 0.7 + 1e-9


def test_a_time_limit_leaves_time_for_the_last_validation():
    run = run_loop(LeaveTimeToFinish(100, closing_tokens=50), seconds=100)
    assert run.progress.stop_reason == "max_minutes" and 90 < run.progress.elapsed_time <= 95


@pytest.mark.parametrize("start_up", [0, 55, 130])
@pytest.mark.parametrize("spent", [0, 1000])
def test_most_of_a_time_limit_trains_however_slow_the_start_and_the_end(start_up, spent):
    class Compile(Extension):
        def before_batch(self, run):
            run.updater.time += 30 * (run.progress.step == 0)

    leave_time = LeaveTimeToFinish(spent + 100, closing_tokens=900, seconds_spent=spent)
    progress = Progress(4, elapsed_time=spent + start_up)
    run = run_loop(Compile(), leave_time, schedule=scheduled("linear", 1.0), progress=progress, seconds=spent + 100)
    assert (run.progress.stop_reason, run.progress.step) == ("max_minutes", 61)
    assert run.updater.rates[-1] < 0.1 * max(run.updater.rates)


@pytest.mark.parametrize(
    ("schedule", "rates"),
    [
        (scheduled("constant", 4, warmup_steps=4), [1, 2, 3, 4, 4, 4]),
        (scheduled("exponential", 4, decay_rate=0.5), [4, 4, 2, 2, 1, 1]),
        (scheduled("exponential", 4, decay_rate=0.5, decay_after=1), [4, 4, 4, 4, 2, 2]),
    ],
)
def test_schedules(schedule, rates):
    assert run_loop(schedule=schedule, progress=Progress(2), steps=6).updater.rates == rates


@pytest.mark.parametrize(
    ("trigger", "steps"),
    [
        (every(3), [3, 6, 9]),
        (every(0.5, "epochs"), [2, 4, 6, 8]),
        (every(2.5, "seconds"), [3, 5, 8]),
        (at([1, 7]), [1, 7]),
        (any_of(at([1.25], "epochs"), every(4)), [4, 5, 8]),
        (every(None), []),
    ],
)
@pytest.mark.parametrize("pause", [1, 4, 5])
def test_triggers_fire_alike_across_a_save_and_load(trigger, steps, pause):
    acts, saves = Steps(trigger), []
    run_loop(acts, At(pause, lambda run: run.stop("interrupted"), Phase.DECIDE), saver(saves), steps=10)
    run_loop(acts, progress=Progress(**saves[0] | {"stop_reason": None}), steps=10)
    assert acts.steps == [*steps, 10]


def test_a_save_includes_the_decisions_of_its_step_whatever_the_order():
    saves = []

    class Halve(Extension):
        phase = Phase.DECIDE

        def after_epoch(self, run):
            run.progress.rate_factor /= 2

    run_loop(saver(saves, on_new_best), Halve(), validate([3, 4], every(1, "epochs")), steps=5)
    assert [(saved["step"], saved["rate_factor"], saved["best_step"]) for saved in saves] == [(4, 0.5, 4), (5, 0.5, 4)]


@needs_posix
@pytest.mark.parametrize(
    ("name", "saved", "reason"),
    [
        ("SIGINT", [2], "interrupted"),
        ("SIGTERM", [2], "interrupted"),
        ("SIGUSR1", [2, 9], "max_steps"),
        ("SIGUSR2", [4], "interrupted"),
    ],
)
def test_signals(name, saved, reason):
    saves, events, before = [], [], signal.getsignal(getattr(signal, name))
    run = run_loop(send(1, name), saver(saves), spy(events), steps=9)
    assert ([entry["step"] for entry in saves], run.progress.stop_reason) == (saved, reason)
    assert ("on_interrupt" in events) == (reason == "interrupted")
    assert signal.getsignal(getattr(signal, name)) == before


@needs_posix
def test_a_signal_is_answered_before_the_step_is_over(capsys):
    answers = []
    run_loop(send(1, "SIGINT"), At(1, lambda run: answers.append(capsys.readouterr().err), Phase.SAVE), steps=9)
    assert answers[0].startswith("Saving and stopping") and not capsys.readouterr().err


@pytest.mark.parametrize(("name", "exit"), [("SIGINT", KeyboardInterrupt), ("SIGTERM", SystemExit)])
def test_a_second_signal_ends_the_run_at_once_but_not_the_program(name, exit):
    saves = []
    with pytest.raises(exit):
        run_loop(send(1, name), send(1, name), saver(saves), steps=9)
    assert saves == []


def test_a_failing_report_warns_once_and_the_run_goes_on(capsys):
    class Broken(Extension):
        def after_batch(self, run):
            raise KeyError("oops")

    assert run_loop(Broken(), steps=5).progress.step == 5
    assert capsys.readouterr().err.count("Broken failed") == 1


def test_an_exception_saves_first():
    saves, events = [], []
    with pytest.raises(ZeroDivisionError):
        run_loop(At(3, lambda run: 1 / 0, Phase.DECIDE), saver(saves), spy(events), steps=9)
    assert [(entry["step"], entry["stop_reason"]) for entry in saves] == [(3, "error")] and events[-1] == "on_error"


def test_a_failing_save_is_never_silent(capsys):
    def full_disk(checkpoint):
        raise WordRnnError("No space.")

    with pytest.raises(WordRnnError, match="No space"):
        run_loop(Save(every(2), lambda run: run.progress, full_disk), steps=5)
    assert capsys.readouterr().err.count("NOT SAVED. No space.") == 2


def test_the_profile_nests_and_has_a_row_for_each_extension():
    def dawdle(run):
        run.updater.time += 2

    profile = run_loop(At(1, dawdle), steps=6).profile
    assert profile.seconds["training/epoch/train"] == 6 and profile.seconds["training/epoch/after_batch/At"] == 2
    rows = [line.split() for line in profile.table().splitlines()]
    assert ["train", "6.00", "75.0%"] in rows and ["Other", "0.00", "0.0%"] in rows
