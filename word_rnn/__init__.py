"""Word-level recurrent language models. The names here are the public interface; `docs/python.md` describes them."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from word_rnn.errors import WordRnnError
    from word_rnn.loop.run import Extension, Periodic, Phase, Run
    from word_rnn.loop.triggers import any_of, at, every, on_new_best
    from word_rnn.runtime.language_model import LanguageModel, load
    from word_rnn.training.start import train

__version__ = "1.0.0"
__all__ = [
    "Extension",
    "LanguageModel",
    "Periodic",
    "Phase",
    "Run",
    "WordRnnError",
    "any_of",
    "at",
    "every",
    "load",
    "on_new_best",
    "train",
]

_HOMES = {
    "errors": ["WordRnnError"],
    "loop.run": ["Extension", "Periodic", "Phase", "Run"],
    "loop.triggers": ["any_of", "at", "every", "on_new_best"],
    "runtime.language_model": ["LanguageModel", "load"],
    "training.start": ["train"],
}


def __getattr__(name: str) -> Any:
    """Imports a name when it is first used, so that each command loads only what it needs."""
    for module, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(f"word_rnn.{module}"), name)
    raise AttributeError(f"module 'word_rnn' has no attribute {name!r}")
