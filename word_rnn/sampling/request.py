"""A request for samples: its flags, checked, and what follows from them before any word is written."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from word_rnn.messages import WordRnnError
from word_rnn.predictors.contexts import read_context
from word_rnn.predictors.mixture import Mixture
from word_rnn.predictors.states import State
from word_rnn.sampling.remarks import remark_on_flags, remark_on_prime
from word_rnn.sampling.secrets import Secrets
from word_rnn.sampling.settings import DRAWING_OPTIONS, SampleSettings, sample_settings
from word_rnn.sampling.stopping import Ending
from word_rnn.sampling.writing_models import WritingModel, WritingModels
from word_rnn.sources.lines import tidy


class Prime(NamedTuple):
    text: str
    tokens: list[str]
    state: State  # after them


@dataclass(frozen=True)
class Request:
    settings: SampleSettings
    has_style: bool  # the model draws in its own way, since no flag says how
    whole: Mixture
    writing: WritingModel  # the part of the whole that draws
    prime: Prime
    ending: Ending
    secrets: Secrets
    random: np.random.Generator

    @property
    def rewrites_copies(self) -> bool:
        return self.has_style and self.ending.is_an_item

    @property
    def echo(self) -> str:
        """What each sample starts with."""
        return "" if self.settings.no_echo else self.prime.text


def make_request(models: WritingModels, options: Mapping[str, Any]) -> Request:
    settings = sample_settings(options)
    model = models.whole.model
    if settings.lines and not model.vocabulary.is_open:
        raise WordRnnError("This model has the original's tokens, which have no line ends. Use -n, not --lines.")
    has_style = not (model.is_bare or options.keys() & DRAWING_OPTIONS)
    writing = models.in_its_own_style(settings) if has_style else models.as_loaded
    secrets = Secrets(models.known_codes, settings)
    random = np.random.default_rng(settings.seed)

    text = tidy(settings.prime)
    if not text.strip() and not model.vocabulary.is_open:  # the original's models start from a random word
        words = [word for word in writing.predictor.model.vocabulary.words if word not in secrets.words]
        text = str(random.choice(words or [""]))
    prime = _read_prime(writing.predictor, text, has_style)
    remark_on_flags(model, settings)
    by_parts = has_style and model.tokenizer.name != "chars"
    ending = Ending(settings, model, prime.text, len(prime.tokens), by_parts)
    return Request(settings, has_style, models.whole, writing, prime, ending, secrets, random)


def _read_prime(predictor: Mixture, text: str, has_style: bool) -> Prime:
    model = predictor.model
    opening = model.sampling.opening if has_style and model.sampling else None
    layers = None if opening is None else np.array(opening, np.float32)
    context = model.reader.without_markup(text)
    tokens, arrays = read_context(predictor, context, layers, any_case=not model.is_bare)
    remark_on_prime(model, context, tokens)
    if not tokens:
        text = ""
    elif tokens[-1].endswith(" ") and not text.endswith(" "):
        text += " "  # its last sign was read as one that a space follows
    return Prime(text, tokens, State(predictor, arrays))
