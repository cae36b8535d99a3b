"""Looks at the model as it learns: samples its text, describes its weights, and warns if it is not doing well."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from statistics import median
from textwrap import indent

import numpy as np

from word_rnn.loop.run import Extension, Periodic, Phase, Run
from word_rnn.loop.triggers import Trigger, every
from word_rnn.messages import held_notes, note, warn
from word_rnn.model import Arrays, Model
from word_rnn.predictors.mixture import Mixture
from word_rnn.sampling.request import make_request
from word_rnn.sampling.samples import one_text
from word_rnn.sampling.writing_models import WritingModels
from word_rnn.training.reports.events import EventFile

SAMPLE_TOKENS = 50
SECONDS_BETWEEN_SAMPLES = 20
PERCENTILES = (0.13, 2.28, 15.87, 50, 84.13, 97.72, 99.87)  # a normal distribution's mean, and 1 to 3 σ from it
OVERFIT_RISE = 0.03  # nats above the best validation cost
OVERFIT_GAP = 1.0  # nats between the validation and the training cost
OVERFIT_VALIDATIONS = 3
STEPS_TO_JUDGE_SPEED = 20

Statistic = Callable[[np.ndarray], float]


class ShowSamples(Periodic):
    """TensorBoard always gets samples; the console only if `sample_every` asks for them."""

    def __init__(self, sample_every: int | None, model_with: Callable[[Arrays], Model], events: EventFile) -> None:
        super().__init__(every(sample_every) if sample_every else every(SECONDS_BETWEEN_SAMPLES, "seconds"))
        self._on_console = bool(sample_every)
        self._model_with = model_with
        self._events = events

    def act(self, run: Run) -> None:
        options = {"n": SAMPLE_TOKENS, "temperature": 1, "seed": run.progress.step}
        network = Mixture(self._model_with(run.updater.weights()), "network")
        with held_notes():
            text = one_text(make_request(WritingModels(network), options))
        self._events.text("sample", text, run.progress.step)
        if self._on_console:
            note(indent(text.strip("\n"), "  | ", lambda line: True))


@dataclass
class ParameterStatistics(Periodic):
    phase = Phase.MEASURE
    may_fail = True
    trigger: Trigger
    events: EventFile
    extra: Mapping[str, Statistic]

    def act(self, run: Run) -> None:
        for kind, arrays in (("weights", run.updater.weights()), ("gradients", run.updater.gradients())):
            for name, array in arrays.items():
                ordered = np.sort(array, None)  # one sort makes the percentiles and the histogram cheap
                figures = describe(ordered) | {key: float(function(array)) for key, function in self.extra.items()}
                run.values.update({f"{kind}/{name}/{key}": value for key, value in figures.items()})
                self.events.histogram(f"{kind}/{name}", ordered, run.progress.step)


@np.errstate(all="ignore")  # the gradients of a refused step may be infinite
def describe(values: np.ndarray) -> dict[str, float]:
    percentiles = np.percentile(values, PERCENTILES)
    return {
        "mean": float(values.mean()),
        "std": float(values.std()),
        "min": float(values.min()),
        "max": float(values.max()),
        "norm": float(np.sqrt(np.square(values).sum())),
        "zeros": int(np.count_nonzero(values == 0)),
        **{f"p{percent:g}": float(value) for percent, value in zip(PERCENTILES, percentiles, strict=True)},
    }


class WarnOfOverfitting(Extension):
    _kept_attributes = ("signs", "warned")
    signs = 0  # validations in a row that looked overfitted
    warned = False

    def after_batch(self, run: Run) -> None:
        cost = run.values.get("valid_cost")
        if cost is None or run.progress.best_cost is None:
            return
        is_worse = cost > run.progress.best_cost + OVERFIT_RISE and cost > run.values["cost"] + OVERFIT_GAP
        self.signs = self.signs + 1 if is_worse else 0
        if self.signs >= OVERFIT_VALIDATIONS and not self.warned:
            self.warned = True
            warn(
                f"The model is overfitting: it is learning the training text by heart, and has been getting worse on "
                f"held-out text since step {run.progress.best_step}. That checkpoint is kept, and sampling uses it. "
                "More text helps most; else try fewer --num_epochs, more --dropout or a smaller --rnn_size."
            )


class WarnOfSlowdown(Extension):
    def __init__(self, earlier_words_per_second: float) -> None:
        self._earlier = earlier_words_per_second
        self._speeds: list[float] = []

    def after_batch(self, run: Run) -> None:
        if len(self._speeds) < STEPS_TO_JUDGE_SPEED:
            self._speeds.append(run.step_words / run.values["time_batch"])
            if len(self._speeds) == STEPS_TO_JUDGE_SPEED and median(self._speeds) < self._earlier / 2:
                warn(
                    f"This run is much slower than before: {median(self._speeds):,.0f} words a second, "
                    f"against {self._earlier:,.0f}. Check the device and precision above, and what else is running."
                )
