"""Declares a setting once, with its help and its check. Flags, Python arguments and saved settings derive from it."""

import difflib
import inspect
import math
import numbers
import os
import typing
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from functools import cache
from typing import Any

from word_rnn.errors import WordRnnError


@dataclass(frozen=True)
class Check:
    allows: Callable[[Any], bool]
    wording: str
    choices: tuple[Any, ...] = ()


@dataclass(frozen=True)
class Option:
    name: str
    kind: type
    optional: bool
    default: Any
    help: str
    check: Check | None
    flags: tuple[str, ...]
    group: str

    def checked(self, value: Any) -> Any:
        """The value as this option's plain type, or an error that gives the allowed values."""
        if value is None and self.optional:
            return None
        if isinstance(value, os.PathLike):
            value = os.fspath(value)
        accepted, wording = _KINDS[self.kind]
        fits = isinstance(value, accepted) and isinstance(value, bool) == (self.kind is bool)
        if not fits or (self.kind is float and not math.isfinite(value)):
            raise WordRnnError(f"{self.flags[0]} must be {wording}, not {value!r}.")
        if self.check and not self.check.allows(value):
            raise WordRnnError(f"{self.flags[0]} must be {self.check.wording}, not {value!r}.")
        return self.kind(value)


_KINDS: dict[type, tuple[type, str]] = {
    int: (numbers.Integral, "a whole number"),
    float: (numbers.Real, "a finite number"),
    str: (str, "text"),
    bool: (bool, "true or false"),
}


def at_least(low: float) -> Check:
    return Check(lambda value: value >= low, f"at least {low:,}")


def between(low: float, high: float) -> Check:
    return Check(lambda value: low <= value <= high, f"from {low:,} to {high:,}")


def positive(high: float = math.inf) -> Check:
    return Check(lambda value: 0 < value <= high, "above 0" + (f" and at most {high:,}" if high < math.inf else ""))


def one_of(*choices: Any) -> Check:
    return Check(choices.__contains__, "one of " + ", ".join(map(str, choices)), choices)


def option(default: Any, help: str, check: Check | None = None, flags: tuple[str, ...] = ()) -> Any:
    return field(default=default, metadata={"help": help, "check": check, "flags": flags})


@cache
def options_of(settings: type) -> dict[str, Option]:
    """A settings class's options. Each is grouped under the docstring of the base class that declares it."""
    hints = typing.get_type_hints(settings)
    groups = {name: base.__doc__ for base in settings.__mro__ for name in inspect.get_annotations(base)}
    options = {}
    for declared in fields(settings):
        name, metadata = declared.name, declared.metadata
        kind, *none = typing.get_args(hints[name]) or [hints[name]]
        flags = metadata["flags"] or (f"--{name}",)
        options[name] = Option(
            name, kind, bool(none), declared.default, metadata["help"], metadata["check"], flags, str(groups[name])
        )
    return options


def checked_values(settings: type, values: Mapping[str, Any]) -> dict[str, Any]:
    options = options_of(settings)
    for name in values.keys() - options.keys():
        similar = difflib.get_close_matches(name, options, 1)
        raise WordRnnError(f"There is no option {name!r}." + (f" Did you mean {similar[0]!r}?" if similar else ""))
    return {name: options[name].checked(value) for name, value in values.items()}
