"""Statistics of each weight and gradient, at the steps that report."""

from collections.abc import Callable, Mapping

import numpy as np

from word_rnn.loop.run import Periodic, Phase, Run
from word_rnn.loop.triggers import Trigger
from word_rnn.reports.events import EventFile

PERCENTILES = (0.13, 2.28, 15.87, 50, 84.13, 97.72, 99.87)  # a normal distribution's mean, and 1 to 3 σ from it

Statistic = Callable[[np.ndarray], float]


class ParameterStatistics(Periodic):
    phase = Phase.MEASURE
    may_fail = True

    def __init__(self, trigger: Trigger, events: EventFile, extra: Mapping[str, Statistic]) -> None:
        super().__init__(trigger)
        self._events, self._extra = events, extra

    def act(self, run: Run) -> None:
        for kind, arrays in (("weights", run.updater.weights()), ("gradients", run.updater.gradients())):
            for name, array in arrays.items():
                ordered = np.sort(array, None)  # one sort gives the percentiles, extremes, zeros and histogram
                figures = describe(ordered) | {key: float(function(array)) for key, function in self._extra.items()}
                run.values.update({f"{kind}/{name}/{key}": value for key, value in figures.items()})
                self._events.histogram(f"{kind}/{name}", ordered, run.progress.step)


def describe(ordered: np.ndarray) -> dict[str, float]:
    """Of a sorted vector."""
    size, zero = ordered.size, ordered.dtype.type(0)
    with np.errstate(all="ignore"):  # the gradients of a refused step may be infinite
        mean = float(ordered.mean())
        squares = ordered - ordered.dtype.type(mean)
        variance = float(np.square(squares, out=squares).mean())
        places = np.array(PERCENTILES) / 100 * (size - 1)
        below, above = ordered[np.floor(places).astype(int)], ordered[np.ceil(places).astype(int)]
        percentiles = below + (above - below) * (places % 1)
    return {
        "mean": mean,
        "std": variance**0.5,
        "min": float(ordered[0]),
        "max": float(ordered[-1]),
        "norm": (size * (variance + mean * mean)) ** 0.5,
        "zeros": int(np.searchsorted(ordered, zero, "right") - np.searchsorted(ordered, zero, "left")),
        **{f"p{percent:g}": float(value) for percent, value in zip(PERCENTILES, percentiles, strict=True)},
    }
