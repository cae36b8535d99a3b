import json
import math

import pytest

from tests.loop.fakes import At, run_loop, saver, scheduled, validate
from word_rnn.costs import figures_of
from word_rnn.loop.deciding import (
    DivideOnPlateau,
    HalveUntilNoGain,
    MarkFirstFailure,
    StopAtMinimumRate,
    StopAtTargetCost,
    StopEarly,
)
from word_rnn.loop.divergence import GuardAgainstDivergence, KeepFallback
from word_rnn.loop.measuring import MakeReport
from word_rnn.loop.run import Phase
from word_rnn.loop.triggers import every
from word_rnn.training.reports.inspection import WarnOfOverfitting, WarnOfSlowdown
from word_rnn.training.reports.log import Recorder


class Reports(Recorder):
    def __init__(self):
        self.seen = []

    def record(self, run, report):
        self.seen.append(report)


def ending(run):
    return run.progress.step, run.progress.stop_reason


def test_validation_before_during_and_after_with_the_test_set_on_a_new_best():
    reports, validation = Reports(), validate([3, 4, 2], every(2), test=lambda: figures_of(1.0, 0.25))
    run_loop(validation, MakeReport(every(2)), reports, steps=5)
    found = [(report["step"], report["valid_cost"], "test_cost" in report) for report in reports.seen]
    assert found == [(0, 9, False), (2, 3, True), (4, 4, False), (5, 2, True)]
    assert reports.seen[-1]["valid_perplexity"] == math.exp(2) and reports.seen[-1]["valid_entropy"] == 2 / math.log(2)


def test_a_diverged_model_is_never_the_best():
    assert run_loop(validate([50, math.nan]), steps=2).progress.best_step is None


def test_reports_hold_the_means_of_their_window_and_epoch():
    reports = Reports()
    run_loop(MakeReport(every(2)), reports, costs={1: 2, 2: 4, 3: math.nan, 4: 9}, steps=4)
    assert [(report["cost"], report.get("epoch_cost")) for report in reports.seen] == [(3, None), (9, 5)]


def test_stops():
    assert ending(run_loop(validate([5, 4, 3, 2]), StopAtTargetCost(3, "valid_cost"), steps=9)) == (3, "target_cost")
    assert ending(run_loop(validate([5, 6, 4, 6, 6]), StopEarly(2), steps=9)) == (5, "early_stopping")
    schedule = scheduled("exponential", 1, warmup_steps=4, decay_rate=0.5)
    assert ending(run_loop(StopAtMinimumRate(0.3, 4), schedule=schedule, steps=99)) == (9, "min_learning_rate")


def test_patience_divides_the_rate_and_brings_back_the_best_weights():
    # 4.1 is within the threshold, so it neither takes patience nor refills it.
    costs = validate([5, 6, 4, 6, 4.1, 6, 6, 6])
    run = run_loop(costs, DivideOnPlateau(2, 1.05, 4, rolls_back=True), steps=8)
    assert run.updater.rates == [1] * 6 + [0.25] * 2
    assert (run.updater.weight, run.progress.rate_factor) == (3, 1 / 16)


def test_a_division_outlasts_the_schedule():
    schedule = scheduled("exponential", 1, decay_rate=0.5)
    run = run_loop(validate([5, 6, 4, 3, 2]), DivideOnPlateau(1, 1, 4, rolls_back=False), schedule=schedule, steps=5)
    assert run.updater.rates == [1, 1, 0.25, 0.25, 0.125] and run.updater.weight == 5


def test_inverse_time_decay_starts_at_the_first_failure():
    schedule = scheduled("constant", 1, inverse_time_steps=2)
    run = run_loop(validate([5, 6, 7, 4, 3]), MarkFirstFailure(1), schedule=schedule, steps=5)
    assert run.updater.rates == [1, 1, 1, 1 / 1.5, 1 / 2]


def test_halving_goes_on_until_it_no_longer_helps():
    run = run_loop(validate([5, 4, 3.999, 3, 2, 2]), HalveUntilNoGain(1.003), steps=99)
    assert run.updater.rates == [1, 1, 1, 0.5, 0.25, 0.125] and ending(run) == (6, "halving")


def diverge(reaction, costs):
    fallback, saved = KeepFallback(every(2), lambda weights: weights["weight"] != 6), []
    run = run_loop(GuardAgainstDivergence(reaction, 10), fallback, saver(saved), costs=costs, steps=20)
    return run, [progress["step"] for progress in saved]


@pytest.mark.parametrize("cost", [math.nan, math.inf, 11])
def test_divergence_rolls_back_and_lowers_the_rate(cost):
    run, saved = diverge("rollback", {5: cost})
    assert (run.updater.weight, run.updater.rates[5], saved) == (19, 1 / 3, [20])


def test_weights_that_have_just_blown_up_are_not_fallen_back_on():
    assert diverge("rollback", {7: math.nan})[0].updater.weight == 4 + 13


@pytest.mark.parametrize(
    ("reaction", "expected"), [("rollback", (9, "diverged")), ("stop", (4, "diverged")), ("warn", (20, "max_steps"))]
)
def test_lasting_divergence_stops_without_saving(reaction, expected):
    run, saved = diverge(reaction, dict.fromkeys(range(4, 15), math.nan))
    assert ending(run) == expected and bool(saved) == (reaction == "warn")


@pytest.mark.parametrize(("apart", "reason"), [(999, "diverged"), (1001, "max_steps")])
def test_a_thousand_healthy_steps_forgive_a_failure(apart, reason):
    fallback = KeepFallback(every(None), lambda weights: True)
    costs = dict.fromkeys(range(1, 6 * apart, apart), math.nan)
    run = run_loop(GuardAgainstDivergence("rollback", 10), fallback, costs=costs, steps=5100)
    assert run.progress.stop_reason == reason


@pytest.mark.parametrize(
    "make", [lambda: StopEarly(3), lambda: DivideOnPlateau(3, 1, 2, rolls_back=False), lambda: HalveUntilNoGain(1)]
)
def test_decisions_survive_a_save_and_load(make):
    costs, first, second = [5, 6, 4, 6, 6, 6, 6], make(), make()
    unbroken = run_loop(validate(costs), make(), steps=7).progress
    validation = validate(costs)
    progress = run_loop(validation, first, At(2, lambda run: run.stop("interrupted"), Phase.DECIDE), steps=7).progress
    second.restore(json.loads(json.dumps(first.state())))
    progress.stop_reason = None
    assert second.state() == first.state() != make().state()
    assert run_loop(validation, second, progress=progress, steps=7).progress == unbroken


@pytest.mark.parametrize(("costs", "warnings"), [([3, 4, 5, 6, 7, 8], 1), ([3, 3.01, 3.02, 3.01, 4, 2], 0)])
def test_overfitting_is_warned_of_once(capsys, costs, warnings):
    run_loop(validate(costs), WarnOfOverfitting(), steps=6)
    assert capsys.readouterr().err.count("overfitting") == warnings


@pytest.mark.parametrize(("earlier", "warnings"), [(50, 1), (15, 0)])
def test_a_much_slower_sitting_is_warned_of(capsys, earlier, warnings):
    run_loop(WarnOfSlowdown(earlier), steps=50)
    assert capsys.readouterr().err.count("much slower") == warnings
