"""The questions that the page asks, and their answers, as plain values. `static/` shows them."""

import inspect
import os
import re
from collections.abc import Callable
from dataclasses import asdict
from functools import cached_property, lru_cache, partial
from typing import Any

from word_rnn.messages import WordRnnError, held_notes
from word_rnn.play import colours, edits, offers
from word_rnn.play.playable import Playable
from word_rnn.sampling.punctuation import is_full_stop
from word_rnn.tokens.reader import Reader

MAX_CHARACTERS = 5000
SAMPLES = 5
QUESTIONS = ("opening", "offers", "colours", "sentence", "samples", "placed")
_EXAMPLE_CHARACTERS = 160
_LINES_REMEMBERED = 500
_NAMES_ON_THE_PAGE = {"--contains": "“Must hold”", "--temperature": "The temperature"}


class Answers:
    """`before` and `after` are the text on either side of the caret. An empty `label` is none."""

    def __init__(self, model: Playable, reader: Reader) -> None:
        self._model = model
        self._reader = reader
        self._pieces = lru_cache(_LINES_REMEMBERED)(partial(colours.pieces, model, reader))  # a key changes only one

    def question(self, name: str, values: dict[str, str]) -> Callable[[], dict[str, Any]]:
        """What gives the answer and its remarks. Raises if the page cannot have asked this."""
        if name not in QUESTIONS or not isinstance(values, dict) or {type(each) for each in values.values()} - {str}:
            raise LookupError(name)
        method = getattr(self, name)
        inspect.signature(method).bind(**values)

        def ask() -> dict[str, Any]:
            with held_notes():  # they are worded for a terminal, and the page shows unknown words in its own way
                try:
                    _require_modest(values)
                    return {"answer": method(**values)}
                except WordRnnError as error:
                    return {"remark": _in_the_pages_words(str(error))}

        return ask

    def opening(self) -> dict[str, Any]:
        return {"example": self._example, "labels": self._model.labels}

    def offers(self, before: str, after: str, label: str) -> list[dict[str, Any]]:
        return list(map(asdict, offers.at_the_caret(self._model, self._reader, before, after, label or None)))

    def colours(self, text: str, label: str) -> list[dict[str, Any]]:
        lines = (self._pieces(line, label or None) for line in text.split("\n"))
        return [asdict(piece) for line in lines for piece in [colours.Piece("\n"), *line]][1:]

    def sentence(self, before: str, after: str, label: str) -> dict[str, str]:
        """A name or a line of verse has no full stop. It gets its line end, so that the next one is a new one."""
        written = self._one_sentence(before, label=label or None)
        kept = os.path.commonprefix([before, written]) if before.strip() else before
        sentence = written.removeprefix(kept)
        if not is_full_stop(sentence) and not after.startswith("\n"):
            sentence += "\n"
        return asdict(edits.before_more_text(edits.Edit(sentence, cut_before=before.removeprefix(kept)), after))

    def samples(self, prime: str, contains: str, temperature: str, label: str) -> dict[str, Any]:
        """Without a temperature, the model draws in the way that suits it best."""
        options: dict[str, Any] = {"contains": contains.strip() or None, "label": label or None}
        if temperature:
            options["temperature"] = _number(temperature)
        # One by one, since the original's models would start all the samples of a batch from the same random word.
        texts = [self._one_sentence(prime, **options).rstrip() for _ in range(SAMPLES)]
        return {"texts": texts, "unknown": self._model.unknown_words(prime)}

    def placed(self, before: str, after: str, sample: str, prime: str) -> dict[str, str]:
        """How to put a sample at the caret. If the text ends in the sample's prime, that is not written twice."""
        return asdict(edits.before_more_text(edits.of_a_sample(before, sample, prime.strip()), after))

    def _one_sentence(self, prime: str, **options: Any) -> str:
        """A post may end without a full stop, and the next post is no part of its sentence."""
        written = self._model.generate(prime, sentences=1, **options)
        end = re.compile(r"(?<=\S)\n").search(written, len(prime) + 1)
        may_be_cut = self._reader.rules.has_items and not options.get("contains")
        return written[: end.start()] if end and may_be_cut else written

    @cached_property
    def _example(self) -> str:
        """Most of a sentence of the model's own, so that the page opens in the middle of writing."""
        sentences = [sample.text.strip() for sample in self._model.samples(sentences=1, count=8, seed=0)]
        sentence = min(sentences, key=lambda text: abs(len(text) - _EXAMPLE_CHARACTERS))
        most = sentence[: min(len(sentence) * 4 // 5, _EXAMPLE_CHARACTERS)]
        return most.rsplit(" ", 1)[0]


def _require_modest(values: dict[str, str]) -> None:
    if max(map(len, values.values()), default=0) > MAX_CHARACTERS:
        raise WordRnnError(f"The model reads up to {MAX_CHARACTERS:,} characters here. Your text is kept.")


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise WordRnnError("The temperature must be a number.") from None


def _in_the_pages_words(message: str) -> str:
    """A sentence about a flag that the page has no field for is of no use here."""
    for flag, name in _NAMES_ON_THE_PAGE.items():
        message = message.replace(flag, name)
    sentences = re.split(r"(?<=\.) ", message)
    return " ".join(each for each in sentences if not re.search(r"(?<!\S)--?[a-z]", each)) or sentences[0]
