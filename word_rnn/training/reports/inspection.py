"""Looks at the model as it learns: a sample of its text, and statistics of its weights and gradients."""

from collections.abc import Callable, Mapping
from textwrap import indent

import numpy as np

from word_rnn.architecture import Arrays
from word_rnn.loop.run import Periodic, Phase, Run
from word_rnn.loop.triggers import Trigger, every
from word_rnn.messages import note
from word_rnn.model import Model
from word_rnn.predictors.text_predictor import TextPredictor
from word_rnn.sampling.request import Request
from word_rnn.training.reports.events import EventFile

SAMPLE_TOKENS = 50
SECONDS_BETWEEN_SAMPLES = 20
PERCENTILES = (0.13, 2.28, 15.87, 50, 84.13, 97.72, 99.87)  # a normal distribution's mean, and 1 to 3 σ from it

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
        model = TextPredictor(self._model_with(run.updater.weights()), "network")
        text = Request(model, options).one_text()
        self._events.text("sample", text, run.progress.step)
        if self._on_console:
            note(indent(text.strip("\n"), "  | ", lambda line: True))


class ParameterStatistics(Periodic):
    phase = Phase.MEASURE
    may_fail = True

    def __init__(self, trigger: Trigger, events: EventFile, extra: Mapping[str, Statistic]) -> None:
        super().__init__(trigger)
        self._events = events
        self._extra = extra

    def act(self, run: Run) -> None:
        for kind, arrays in (("weights", run.updater.weights()), ("gradients", run.updater.gradients())):
            for name, array in arrays.items():
                ordered = np.sort(array, None)  # one sort makes the percentiles and the histogram cheap
                figures = describe(ordered) | {key: float(function(array)) for key, function in self._extra.items()}
                run.values.update({f"{kind}/{name}/{key}": value for key, value in figures.items()})
                self._events.histogram(f"{kind}/{name}", ordered, run.progress.step)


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
