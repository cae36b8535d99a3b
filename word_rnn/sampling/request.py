"""Answers a request for samples: has drafts written, and tries again for those that will not do."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np

from word_rnn.messages import WordRnnError, note
from word_rnn.predictors.text_predictor import TextPredictor
from word_rnn.sampling.copying import FINGERPRINTS, Fingerprinter, longest_copied_runs, read_compared_text
from word_rnn.sampling.draft import Draft
from word_rnn.sampling.remarks import remark_on_drafts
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


class Request:
    def __init__(self, model: TextPredictor, options: Mapping[str, Any]) -> None:
        settings = sample_settings(options)
        if settings.lines and not model.vocabulary.is_open:
            raise WordRnnError("This model has the original's tokens, which have no line ends. Use -n, not --lines.")
        if settings.unique and FINGERPRINTS not in model.stored.facts:
            note(
                "This model does not know its corpus's sentences, so --unique only rules out empty samples and repeats."
            )
        # Any drawing option turns the model's own style off.
        self._has_style = not (model.sampling.is_plain or options.keys() & DRAWING_OPTIONS)
        self._model = model
        self._settings = settings
        self.writer = Writer(model, settings, self._has_style)
        self._ending = self.writer.ending
        self._fingerprinter = Fingerprinter(model.vocabulary.words) if settings.unique else None
        self._echo = "" if settings.no_echo else self.writer.prime

    def stream(self) -> Iterator[str]:
        """The text in pieces, as it is made, unless it can be judged only as a whole."""
        settings = self._settings
        may_be_rejected = settings.needs_checking or self.writer.rewrites_copies
        if may_be_rejected or settings.count != 1 or settings.pick == BEAM_SEARCH:
            return iter([self.one_text()])
        return chain([self._echo], self.writer.pieces())

    def one_text(self) -> str:
        if self._settings.count != 1:
            raise WordRnnError("generate() gives one text. For several, call samples(count=...).")
        return self.samples(with_logprobs=False)[0].text

    def samples(self, with_logprobs: bool = True) -> list[Sample]:
        """A caller that does not look at each `logprob` can save the time that it takes to get them right."""
        settings = self._settings
        if settings.count * self._ending.expected_tokens > MAX_TOKENS:
            raise WordRnnError(
                f"That is over {MAX_TOKENS:,} tokens in all, which is the limit. Ask for less, or for one sample "
                "with no --json and nothing to check, which is printed as it is made."
            )
        drafts, samples = zip(*self._accepted()[: settings.count], strict=True)
        remark_on_drafts(settings, drafts, self.writer.secrets)
        if not (self._has_style and with_logprobs):
            return list(samples)
        # The model's own style leaves a part of the model out. These are the figures of the whole, as in `score`.
        prime = self._model.vocabulary.encode(self.writer.prime_tokens)
        sequences = [np.array(draft.kept_words) for draft in drafts]
        scores = self._model.score_each(self._model.state_after(prime), sequences, read_before=len(prime))
        return [replace(sample, logprob=float(own[:, 0].sum())) for sample, own in zip(samples, scores, strict=True)]

    def _accepted(self) -> list[tuple[Draft, Sample]]:
        settings = self._settings
        corpus = read_compared_text(self._model, settings) if settings.corpus is not None else None
        accepted: list[tuple[Draft, Sample]] = []
        flaws = Counter[str]()
        seen: set[str] = set()
        size = settings.count
        fruitless = 0
        for _ in range(MAX_ROUNDS if settings.is_random else 1):
            drafts = list(self.writer.write(size))
            tokens = [[self._model.vocabulary.words[word] for word in draft.kept_words] for draft in drafts]
            runs = longest_copied_runs(corpus, tokens) if corpus else [None] * len(drafts)
            for draft, copied in zip(drafts, runs, strict=True):
                sample = Sample(self._echo + self._ending.trimmed(draft.kept_text), draft.kept_logprob, copied)
                flaw = self._flaw(draft, sample, seen)
                if flaw:
                    flaws[flaw] += 1
                    fruitless += 1
                else:
                    accepted.append((draft, sample))
                    seen.add(sample.text)
                    fruitless = 0
            missing = settings.count - len(accepted)
            if missing <= 0 or not flaws:
                return accepted
            if settings.is_steered:  # such samples are slow to write, and a batch of them is no faster
                size = missing
            elif settings.max_copied is None:
                size = max(MIN_ROUND, min(settings.count, 4 * missing))
            if settings.max_copied is None and fruitless >= FRUITLESS_DRAWS:
                break
        ((flaw, _),) = flaws.most_common(1)
        shortfall = f"Only {len(accepted):,} of {settings.count:,} samples could be made: the others {flaw}"
        if not accepted or settings.max_copied is not None:
            raise WordRnnError(shortfall)
        note(shortfall)
        return accepted

    def _flaw(self, draft: Draft, sample: Sample, seen: set[str]) -> str | None:
        """How the sentence "the others ..." ends, if this sample will not do."""
        settings = self._settings
        if draft.is_too_long or len(sample.text) > (settings.max_chars or len(sample.text)):
            return f"were longer than --max_chars {settings.max_chars}. Raise it."
        if not all(steering.is_met(draft.kept_words) for steering in self.writer.steerings):
            return "had no place for the words of --contains or --ends_with. Allow a longer sample."
        if len(sample.text) < settings.min_chars:
            return f"were shorter than --min_chars {settings.min_chars}. Lower it, or ask for more --lines."
        if settings.max_copied is not None and (sample.copied or 0) > settings.max_copied:
            return f"copied more than --max_copied {settings.max_copied} tokens. Raise the limit or --temperature."
        if settings.unique and (not draft.kept_text.strip() or sample.text in seen or self._is_old(draft)):
            return "were repeats or in the corpus. A higher --temperature gives more that are new."
        return None

    def _is_old(self, draft: Draft) -> bool:
        """Whether it holds nothing but sentences or lines of the corpus."""
        known = self._model.stored.facts.get(FINGERPRINTS)
        if known is None or self._fingerprinter is None:
            return False
        tokens = self._model.context_tokens(self.writer.prime + self._ending.trimmed(draft.kept_text))
        return self._fingerprinter.are_all_in(self._model.vocabulary.encode(tokens), known)
