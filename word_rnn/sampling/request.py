"""A request for samples: its flags, checked, and what follows from them before any word is written."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from word_rnn.messages import WordRnnError
from word_rnn.model import Model
from word_rnn.predictors.batching import state_after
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
    state: State  # after them, under the label that was asked for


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

    def draw_labels(self, count: int) -> list[str | None]:
        """The one that was asked for; or else each by its share of the text. What is not random takes the commonest."""
        model = self.whole.model
        names = [*model.architecture.labels, None]
        if self.settings.label is not None or len(names) == 1:
            return [names[model.label_id(self.settings.label)]] * count
        if not self.settings.is_random:
            return [names[model.label_lines.argmax()]] * count
        shares = model.label_lines / model.label_lines.sum()
        return [names[index] for index in self.random.choice(len(names), count, p=shares)]

    def state_under(self, label: str | None) -> State:
        """After the prime."""
        predictor = self.writing.predictor.under(label)
        if predictor.label == self.prime.state.predictor.label:
            return self.prime.state
        ids = predictor.model.vocabulary.encode(self.prime.tokens)
        return State(predictor, state_after(predictor, ids, _opening(predictor.model, self.has_style)))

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
    prime = _read_prime(writing.predictor.under(settings.label), text, has_style, settings.no_echo)
    remark_on_flags(model, settings)
    by_parts = has_style and model.tokenizer.name != "chars"
    ending = Ending(settings, model, prime.text, len(prime.tokens), by_parts)
    return Request(settings, has_style, models.whole, writing, prime, ending, secrets, random)


def _read_prime(predictor: Mixture, text: str, has_style: bool, no_echo: bool) -> Prime:
    model = predictor.model
    context = model.reader.without_markup(text)
    tokens, arrays = read_context(predictor, context, _opening(model, has_style), any_case=not model.is_bare)
    remark_on_prime(model, context, tokens)
    if not tokens:
        text = ""
    elif tokens[-1].endswith(" ") and not text.endswith(" "):
        text += " "  # its last sign was read as one that a space follows
    elif model.tokenizer.name == "words" and not no_echo and not tokens[-1][-1].isspace():
        text = text.rstrip(" ")  # a word will bring its own space, and a comma takes none
    return Prime(text, tokens, State(predictor, arrays))


def _opening(model: Model, has_style: bool) -> np.ndarray | None:
    opening = model.sampling.opening if has_style and model.sampling else None
    return None if opening is None else np.array(opening, np.float32)
