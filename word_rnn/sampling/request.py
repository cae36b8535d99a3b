"""Answers a request for samples: has them written, cuts them to size, and draws again for those that will not do."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from word_rnn.errors import WordRnnError
from word_rnn.messages import note
from word_rnn.model import Model
from word_rnn.predictors.text_predictor import TextPredictor
from word_rnn.sampling.copying import FINGERPRINTS, Fingerprinter, longest_copied_runs, read_compared_text
from word_rnn.sampling.draft import Draft, Step
from word_rnn.sampling.settings import BEAM_SEARCH, DRAWING_OPTIONS, sample_settings
from word_rnn.sampling.writer import Writer

MAX_TOKENS = 10_000_000  # of all the samples of a request that are held in memory
MAX_ROUNDS = 30
MIN_ROUND = 8  # samples
FRUITLESS_DRAWS = 100  # in a row; then the rest of a request is given up


@dataclass(frozen=True)
class Sample:
    text: str  # the prime, then its continuation
    logprob: float  # of the continuation, at temperature 1
    copied: int | None = None  # the longest run of tokens that is also in the corpus, if one was given


def samples(model: TextPredictor, options: Mapping[str, Any]) -> list[Sample]:
    return _Request(model, options).samples()


def one_text(model: TextPredictor, options: Mapping[str, Any]) -> str:
    return _Request(model, options).one_text()


def stream(model: TextPredictor, options: Mapping[str, Any]) -> Iterator[str]:
    request = _Request(model, options)
    settings = request.settings
    if settings.needs_checking or settings.count != 1 or settings.pick == BEAM_SEARCH:
        return iter([request.one_text()])
    return request.pieces()


def quick_sample(model: Model, tokens: int, seed: int) -> str:
    return one_text(TextPredictor(model), {"n": tokens, "seed": seed})


@dataclass
class _Continuation:
    words: list[int] = field(default_factory=list)
    text: str = ""
    logprob: float = 0.0
    is_cut: bool = False  # by --stop or --max_chars
    is_too_long: bool = False


class _Request:
    def __init__(self, model: TextPredictor, options: Mapping[str, Any]) -> None:
        self._model = model
        self.settings = settings = sample_settings(options)
        if settings.unique and not model.sampling:
            note(
                "This model does not know its corpus's sentences, so --unique only rules out empty samples and repeats."
            )
        style = {} if any(name in options for name in DRAWING_OPTIONS) else model.sampling.get("style", {})
        self._writer = Writer(model, settings, style)
        self._ending = self._writer.ending
        self._echo = "" if settings.no_echo else self._writer.prime
        if settings.pick == BEAM_SEARCH and self._ending.tokens is not None and self._ending.tokens <= 0:
            note("Beam search counts the prime in -n, which leaves no room for more. Raise -n.")

    def pieces(self) -> Iterator[str]:
        yield self._echo
        draft = self._writer.new_draft()
        held_back = ""  # white space, with which a sample of whole sentences does not end
        is_done = self._ending.is_reached(draft)
        while not is_done:
            (draft,) = self._writer.write_on([draft])
            is_done = self._ending.is_reached(draft)
            text = held_back + "".join(step.text for step in self._take(draft, is_done))
            piece = self._trimmed(text)
            held_back = text[len(piece) :]
            if piece:
                yield piece

    def one_text(self) -> str:
        if self.settings.count != 1:
            raise WordRnnError("generate() gives one text. For several, call samples(count=...).")
        return self.samples()[0].text

    def samples(self) -> list[Sample]:
        settings = self.settings
        if settings.count * self._ending.expected_tokens > MAX_TOKENS:
            raise WordRnnError(
                f"That is over {MAX_TOKENS:,} tokens in all, which is the limit. Ask for less, or for one sample "
                "with no --json and nothing to check, which is printed as it is made."
            )
        corpus = read_compared_text(self._model, settings) if settings.corpus is not None else None
        accepted: list[Sample] = []
        flaws = Counter[str]()
        seen: set[str] = set()
        size = settings.count
        fruitless = 0
        for _ in range(MAX_ROUNDS if settings.is_random else 1):
            batch = self._write(size)
            tokens = [[self._model.vocabulary.words[word] for word in written.words] for written in batch]
            runs = longest_copied_runs(corpus, tokens) if corpus else [None] * len(batch)
            for written, copied in zip(batch, runs, strict=True):
                sample = Sample(self._echo + written.text, written.logprob, copied)
                flaw = self._flaw(written, sample, seen)
                if flaw:
                    flaws[flaw] += 1
                    fruitless += 1
                else:
                    accepted.append(sample)
                    seen.add(sample.text)
                    fruitless = 0
            if len(accepted) >= settings.count or not flaws:
                return accepted[: settings.count]
            if settings.max_copied is None:
                size = max(MIN_ROUND, min(settings.count, 4 * (settings.count - len(accepted))))
                if fruitless >= FRUITLESS_DRAWS:
                    break
        ((flaw, _),) = flaws.most_common(1)
        shortfall = f"Only {len(accepted):,} of {settings.count:,} samples could be made: the others {flaw}"
        if not accepted or settings.max_copied is not None:
            raise WordRnnError(shortfall)
        note(shortfall)
        return accepted

    def _write(self, count: int) -> list[_Continuation]:
        results = [_Continuation() for _ in range(count)]
        if self.settings.pick == BEAM_SEARCH:
            found = self._writer.search(count)
            for draft, result in zip(found, results, strict=False):
                self._append(result, self._take(draft, is_done=True))
            del results[len(found) :]
        else:
            for first in range(0, count, self._writer.drafts_at_once):
                self._write_side_by_side(results[first : first + self._writer.drafts_at_once])
        for result in results:
            result.text = self._trimmed(result.text)
        return results

    def _write_side_by_side(self, results: list[_Continuation]) -> None:
        live = [(self._writer.new_draft(), result) for result in results]
        live = [(draft, result) for draft, result in live if not self._ending.is_reached(draft)]
        while live:
            drafts = self._writer.write_on([draft for draft, _ in live])
            going_on = []
            for draft, (_, result) in zip(drafts, live, strict=True):
                is_done = self._ending.is_reached(draft)
                self._append(result, self._take(draft, is_done))
                if not is_done and not result.is_cut:
                    going_on.append((draft, result))
            live = going_on

    def _take(self, draft: Draft, is_done: bool) -> list[Step]:
        """A sample of whole parts leaves out the word that showed that its last one had ended."""
        return draft.take(only_whole=self._ending.in_whole_parts or (self._writer.compares_parts and not is_done))

    def _append(self, result: _Continuation, steps: list[Step]) -> None:
        """Up to the stop text, and as far as there is room: in whole parts, or else in whole tokens."""
        stop = self.settings.stop
        max_chars = self.settings.max_chars
        earlier = _Continuation(result.words.copy(), result.text, result.logprob) if max_chars else result
        for step in steps:
            searched = max(0, len(result.text) - len(stop or ""))
            text = result.text + step.text
            if stop and (place := text.find(stop, searched)) >= 0:
                result.text = text[:place]
                result.is_cut = True
                return
            if max_chars and len(self._echo) + len(self._trimmed(text)) > max_chars:
                if self._ending.is_usual:
                    vars(result).update(vars(earlier))
                result.is_cut = True
                result.is_too_long = self._ending.must_be_whole or not result.words
                return
            result.words.append(step.word)
            result.text = text
            result.logprob += step.logprob

    def _trimmed(self, text: str) -> str:
        return text.rstrip() if self._ending.in_whole_parts else text

    def _flaw(self, written: _Continuation, sample: Sample, seen: set[str]) -> str | None:
        """How the sentence "the others ..." ends, if this sample will not do."""
        settings = self.settings
        if written.is_too_long or len(sample.text) > (settings.max_chars or len(sample.text)):
            return f"were longer than --max_chars {settings.max_chars}. Raise it."
        if len(sample.text) < settings.min_chars:
            return f"were shorter than --min_chars {settings.min_chars}. Lower it, or ask for more --lines."
        if settings.max_copied is not None and (sample.copied or 0) > settings.max_copied:
            return f"copied more than --max_copied {settings.max_copied} tokens. Raise the limit or --temperature."
        if settings.unique and (not written.text.strip() or sample.text in seen or self._is_old(written)):
            return "were repeats or in the corpus. A higher --temperature gives more that are new."
        return None

    def _is_old(self, written: _Continuation) -> bool:
        """Whether it holds nothing but sentences or lines of the corpus."""
        known = self._model.stored.tables.get(FINGERPRINTS)
        ids = self._model.vocabulary.encode(self._model.context_tokens(self._writer.prime + written.text))
        return known is not None and self._fingerprinter.are_all_in(ids, known)

    @cached_property
    def _fingerprinter(self) -> Fingerprinter:
        return Fingerprinter(self._model.vocabulary.words)
