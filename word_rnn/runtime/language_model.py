"""The Python face of a trained model."""

import os
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, overload

import numpy as np

from word_rnn.errors import WordRnnError
from word_rnn.messages import note
from word_rnn.options import checked_values
from word_rnn.runtime.copying import checked_samples
from word_rnn.runtime.evaluation import Evaluation, evaluate_stream, read_stream
from word_rnn.runtime.generation import Generator, Sample, context_tokens
from word_rnn.runtime.network import Network
from word_rnn.runtime.neural_cache import CacheSettings, fit_cache
from word_rnn.runtime.prediction import Neighbor, Prediction, likeliest_words, nearest_words, rank_candidates
from word_rnn.runtime.sample_settings import SampleSettings
from word_rnn.runtime.scoring import LineScore, score_lines
from word_rnn.store.checkpoint import Checkpoint
from word_rnn.store.loading import load_checkpoint
from word_rnn.text.corpus import MAX_DEFAULT_HELD_OUT, TokenStream
from word_rnn.text.decoding import Source, read_text
from word_rnn.text.reading import read_splits
from word_rnn.text.sources import find_sources
from word_rnn.text.tokenizers import surface

_LINES_AT_ONCE = 4096


def load(path: str | os.PathLike[str] = "save") -> "LanguageModel":
    """Loads a save folder's best checkpoint, or the one checkpoint named."""
    return LanguageModel(load_checkpoint(Path(path))[0])


class LanguageModel:
    """Get one from `word_rnn.load`. No method changes it, so threads can share it."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self._model, self._record = checkpoint.model, checkpoint.record
        self._network = Network(self._model.architecture, self._model.weights)

    def generate(self, prime: str = "", n: int = 200, **options: Any) -> str:
        """The prime and its continuation. The options are the flags of `word-rnn sample`."""
        if options.get("count", 1) != 1:
            raise WordRnnError("generate() gives one text. For several, call samples(count=...).")
        return self.samples(prime, n, **options)[0].text

    def samples(self, prime: str = "", n: int = 200, **options: Any) -> list[Sample]:
        """`count` continuations from one batch, each with its log probability."""
        settings = SampleSettings(**checked_values(SampleSettings, {"prime": prime, "n": n, **options}))
        generator = Generator(self._model, self._network, settings)
        if settings.corpus is not None:
            return checked_samples(generator, self._model.tokenizer, Path(settings.corpus), settings)
        if settings.max_copied is not None:
            raise WordRnnError("--max_copied needs --corpus, the text to compare with.")
        return [Sample(generator.text(ids), logprob) for ids, logprob in generator.continuations(settings.count)]

    def stream(self, prime: str = "", n: int = 200, **options: Any) -> Iterator[str]:
        """The text of `generate` in pieces, as it is made. A sample that must be checked comes in one piece."""
        settings = SampleSettings(**checked_values(SampleSettings, {"prime": prime, "n": n, **options}))
        if settings.corpus is not None or settings.max_copied is not None or settings.count != 1:
            return iter([self.generate(prime, n, **options)])
        return Generator(self._model, self._network, settings).stream()

    @overload
    def score(self, lines: str, per_word: bool = False) -> LineScore: ...  # type: ignore[overload-overlap]
    @overload
    def score(self, lines: Iterable[str], per_word: bool = False) -> list[LineScore]: ...
    def score(self, lines: str | Iterable[str], per_word: bool = False) -> LineScore | list[LineScore]:
        """One line, or each of many, on its own: from a line start, up to and including its line end."""
        if isinstance(lines, str):
            return self.score([lines], per_word)[0]
        scores, remaining = [], (line.removesuffix("\n").removesuffix("\r") for line in lines)
        while batch := list(islice(remaining, _LINES_AT_ONCE)):
            scores += score_lines(self._model, self._network, batch, per_word)
        return scores

    def evaluate(
        self, file: Source, cache: bool = False, valid: Source | None = None, input_encoding: str | None = None
    ) -> Evaluation:
        """A file as one stream. The neural cache is fitted on `valid`, or else on the run's validation text."""
        if valid is not None and not cache:
            raise WordRnnError("--valid is the text that fits the cache, so it needs --cache.")
        settings = self._fit_cache(valid, input_encoding) if cache else None
        stretches = read_stream(self._model, self._network, self._read_ids(file, input_encoding))
        return evaluate_stream(stretches, self._model.vocabulary.unknown_id, settings)

    def predict(self, context: str = "", top: int = 10, candidates: Iterable[str] | None = None) -> list[Prediction]:
        """The `top` likeliest next words, or all the candidates, likeliest first."""
        if candidates is not None:
            phrases = [candidates] if isinstance(candidates, str) else candidates
            return rank_candidates(self._model, self._network, context, phrases)
        return likeliest_words(self._model, self._network, context, _checked_top(top))

    def neighbors(self, word: str, top: int = 10) -> list[Neighbor]:
        """The words nearest to this one in the embedding."""
        return nearest_words(self._model, word, _checked_top(top))

    def unknown_words(self, text: str) -> list[str]:
        """The text's words that are not in the vocabulary, each once."""
        tokens = context_tokens(self._model, text)
        return list(dict.fromkeys(surface(token) for token in tokens if token not in self._model.vocabulary.ids))

    def _read_ids(self, file: Source, encoding: str | None) -> Iterator[np.ndarray]:
        return map(self._model.vocabulary.encode, self._model.tokenizer.stream(read_text(file, encoding)))

    def _fit_cache(self, valid: Source | None, encoding: str | None) -> CacheSettings:
        ids = self._read_ids(valid, encoding) if valid is not None else self._validation_ids()
        if ids is None:
            note("The run's validation text is not at hand, so the cache has default settings. --valid FILE fits them.")
            return CacheSettings()
        return fit_cache(read_stream(self._model, self._network, ids))

    def _validation_ids(self) -> Iterator[np.ndarray] | None:
        settings = self._record.settings
        encoding = settings.get("input_encoding")
        try:
            sources = find_sources(Path(settings["data_dir"]), encoding)
            splits = read_splits(sources, self._model.tokenizer, encoding, settings.get("valid_fraction"))
        except (WordRnnError, KeyError):
            return None
        if splits.valid is None or splits.fingerprint != self._record.corpus:
            return None
        stream = TokenStream(splits.valid, self._model.vocabulary)
        return iter([stream[np.arange(min(len(stream), MAX_DEFAULT_HELD_OUT))]])


def _checked_top(top: int) -> int:
    if top < 1:
        raise WordRnnError(f"--top must be at least 1, not {top}.")
    return top
