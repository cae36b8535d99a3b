"""When an extension acts. A trigger holds no state: it compares the progress before and after a step."""

from collections.abc import Callable
from math import floor

from word_rnn.loop.progress import Progress
from word_rnn.messages import WordRnnError

Trigger = Callable[[Progress, Progress], bool]

_UNITS: dict[str, Callable[[Progress], float]] = {
    "steps": lambda progress: progress.step,
    "epochs": lambda progress: progress.epochs,
    "seconds": lambda progress: progress.elapsed_time,
}
_ROUNDING = 1e-9  # 0.3 epochs are three intervals of 0.1, though 0.3 / 0.1 < 3


def every(interval: float | None, unit: str = "steps") -> Trigger:
    """Fires each `interval` steps, epochs or seconds. With None or 0 it never does."""
    read = _reader(unit)
    if not interval:
        return lambda before, after: False

    def intervals_done(progress: Progress) -> int:
        return floor(read(progress) / interval + _ROUNDING)

    return lambda before, after: intervals_done(after) > intervals_done(before)


def at(points: list[float], unit: str = "steps") -> Trigger:
    """Fires once on reaching each of the points."""
    read = _reader(unit)
    return lambda before, after: any(read(before) < point - _ROUNDING <= read(after) for point in points)


def on_new_best(before: Progress, after: Progress) -> bool:
    """Fires when validation has just found the lowest cost so far."""
    return after.best_step != before.best_step


def any_of(*triggers: Trigger) -> Trigger:
    return lambda before, after: any(trigger(before, after) for trigger in triggers)


def _reader(unit: str) -> Callable[[Progress], float]:
    if unit not in _UNITS:
        raise WordRnnError(f"A trigger's unit must be one of {', '.join(_UNITS)}, not {unit!r}.")
    return _UNITS[unit]
