"""Declares a setting once, with its help and its check. Flags, Python arguments and saved settings derive from it."""

import difflib
import inspect
import math
import numbers
import os
import typing
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cache
from pathlib import Path
from typing import Any

from word_rnn.messages import WordRnnError

Function = typing.TypeVar("Function")
Paths = list[str] | str  # as a setting, one path is no list


class Heading(str):
    """In a settings class, the title in the help of the options that follow it."""


@dataclass(frozen=True)
class Check:
    allows: Callable[[Any], bool]
    wording: str
    choices: tuple[Any, ...] = ()

    def require(self, flag: str, value: Any) -> None:
        if not self.allows(value):
            raise WordRnnError(f"{flag} must be {self.wording}, not {value!r}.")


@dataclass(frozen=True)
class Option:
    name: str
    kind: type
    optional: bool
    default: Any
    help: str
    check: Check | None
    flags: tuple[str, ...]
    value: str  # what the help calls its value, if not by its kind
    group: str

    def checked(self, value: Any) -> Any:
        """The value as this option's plain type, or an error that gives the allowed values."""
        if value is None and self.optional:
            return None
        if isinstance(value, os.PathLike):
            value = os.fspath(value)
        if self.kind in (tuple, list) and isinstance(value, str):
            value = [value]  # one word, not its letters
        _KINDS[self.kind].require(self.flags[0], value)
        if self.kind is list:
            return as_setting(value)
        if self.check:
            self.check.require(self.flags[0], value)
        return self.kind(value)


def as_setting(paths: Sequence[str | os.PathLike[str]]) -> Paths:
    names = [os.fspath(path) for path in paths]
    return names[0] if len(names) == 1 else names


def paths_in(setting: Paths) -> list[Path]:
    return [Path(os.path.expanduser(name)) for name in ([setting] if isinstance(setting, str) else setting)]


def _is_number(value: Any, kind: type) -> bool:
    return isinstance(value, kind) and not isinstance(value, bool)


def _is_words(value: Any) -> bool:
    return isinstance(value, Collection) and all(isinstance(word, str) for word in value)


def _is_paths(value: Any) -> bool:
    return isinstance(value, Sequence) and bool(value) and all(isinstance(path, str | os.PathLike) for path in value)


_KINDS: dict[type, Check] = {
    int: Check(lambda value: _is_number(value, numbers.Integral), "a whole number"),
    float: Check(lambda value: _is_number(value, numbers.Real) and math.isfinite(value), "a finite number"),
    str: Check(lambda value: isinstance(value, str), "text"),
    bool: Check(lambda value: isinstance(value, bool), "true or false"),
    tuple: Check(_is_words, "a list of words"),
    list: Check(_is_paths, "a path, or a list of paths"),
}


def _is_encoding(name: str) -> bool:
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        return False
    return True


ENCODING = Check(_is_encoding, "the name of a text encoding, such as utf-8 or cp1251")
SOME_TEXT = Check(bool, "some text")


def at_least(low: float) -> Check:
    return Check(lambda value: value >= low, f"at least {low:,}")


def between(low: float, high: float) -> Check:
    return Check(lambda value: low <= value <= high, f"from {low:,} to {high:,}")


def positive(high: float = math.inf) -> Check:
    wording = "above 0" if high == math.inf else f"above 0 and at most {high:,}"
    return Check(lambda value: 0 < value <= high, wording)


def one_of(*choices: Any) -> Check:
    return Check(choices.__contains__, "one of " + ", ".join(map(str, choices)), choices)


def option(default: Any, help: str, check: Check | None = None, flags: tuple[str, ...] = (), value: str = "") -> Any:
    return field(default=default, metadata={"help": help, "check": check, "flags": flags, "value": value})


@cache
def options_of(settings: type) -> dict[str, Option]:
    hints = typing.get_type_hints(settings)
    groups = {}
    heading = "Options"
    for base in reversed(settings.__mro__):
        for name, value in vars(base).items():
            heading = value if isinstance(value, Heading) else heading
            groups[name] = heading
    options = {}
    for declared in fields(settings):
        name = declared.name
        optional = type(None) in typing.get_args(hints[name])
        hint = typing.get_args(hints[name])[0] if optional else hints[name]
        kind = typing.get_origin(hint) or hint  # of `tuple[str, ...]`, that is `tuple`
        details = {**declared.metadata, "flags": declared.metadata["flags"] or (f"--{name}",)}
        options[name] = Option(name, kind, optional, declared.default, group=groups[name], **details)
    return options


def lists_options(settings: type) -> Callable[[Function], Function]:
    """For a function that takes `**options`: adds them to what `help` shows."""

    def with_options(function: Function) -> Function:
        lines = [f"{name}={each.default!r}: {each.help}" for name, each in options_of(settings).items()]
        function.__doc__ = "\n".join([inspect.getdoc(function) or "", "", *lines])
        return function

    return with_options


def checked_values(settings: type, values: Mapping[str, Any]) -> dict[str, Any]:
    options = options_of(settings)
    for name in values.keys() - options.keys():
        similar = difflib.get_close_matches(name, options, 1)
        hint = f" Did you mean {similar[0]!r}?" if similar else ""
        raise WordRnnError(f"There is no option {name!r}.{hint}")
    return {name: options[name].checked(value) for name, value in values.items()}
