"""Answers a request for samples: reads its prime, has drafts written, and tries again for those that will not do."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from word_rnn.batching import batched
from word_rnn.errors import WordRnnError
from word_rnn.messages import note
from word_rnn.predictors.spacing import read_context
from word_rnn.predictors.text_predictor import TextPredictor
from word_rnn.sampling import loop
from word_rnn.sampling.attempts import ATTEMPTS, with_best_part
from word_rnn.sampling.beam import beam_search
from word_rnn.sampling.copying import FINGERPRINTS, Fingerprinter, longest_copied_runs, read_compared_text
from word_rnn.sampling.draft import Draft, Runs
from word_rnn.sampling.drawing import Drawer
from word_rnn.sampling.filters import choose_filters
from word_rnn.sampling.punctuation import Punctuation
from word_rnn.sampling.remarks import remark_on_drafts, remark_on_flags, remark_on_prime
from word_rnn.sampling.settings import BEAM_SEARCH, DRAWING_OPTIONS, sample_settings
from word_rnn.sampling.steering import choose_steerings
from word_rnn.sampling.stopping import Ending
from word_rnn.sampling.style import style_filters
from word_rnn.sources.decoding import tidy

MAX_TOKENS = 10_000_000  # of all the samples of a request that are held in memory
MAX_REMEMBERED_BY_A_BEAM = 400_000  # words over all its hypotheses, at a kilobyte or two each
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
        vocabulary = model.vocabulary
        if settings.lines and not vocabulary.is_open:
            raise WordRnnError("This model has the original's tokens, which have no line ends. Use -n, not --lines.")
        if settings.unique and FINGERPRINTS not in model.stored.facts:
            note(
                "This model does not know its corpus's sentences, so --unique only rules out empty samples and repeats."
            )
        # Any drawing option turns the model's own style off.
        self._has_style = not (model.sampling.is_plain or options.keys() & DRAWING_OPTIONS)
        self._whole_model = model
        if self._has_style:  # the recent text would bring each word back, until nothing else is said
            model = model.without_recent_text
        self._model = model
        self._settings = settings
        self._makes_attempts = self._has_style and model.tokenizer.name != "chars"
        random = np.random.default_rng(settings.seed)

        prime = tidy(settings.prime)
        if not prime.strip() and not vocabulary.is_open:  # the original's models start from a random word
            prime = str(random.choice(vocabulary.words))
        opening = model.sampling.opening if self._has_style else None
        tokens, state = read_context(model, prime, opening, any_case=not model.sampling.is_plain)
        remark_on_prime(model, prime, tokens)
        if not tokens:
            prime = ""
        elif tokens[-1].endswith(" ") and not prime.endswith(" "):
            prime += " "  # its last sign was read as one that a space follows
        self.prime_tokens = tokens
        self._prime = prime
        self._echo = "" if settings.no_echo else prime

        punctuation = Punctuation(vocabulary.words, model.sampling)
        self._start = Draft(model, punctuation, prime, tokens, state)
        if settings.no_repeat_ngram:
            self._start.runs = Runs(settings.no_repeat_ngram, vocabulary.encode(tokens).tolist())
        self._ending = Ending(settings, model, prime, len(tokens), by_parts=self._makes_attempts)
        filters = choose_filters(model, settings, punctuation, self._ending, tokens)
        if self._has_style:
            filters += style_filters(model, punctuation, self._ending)
        self._draw = Drawer(settings, filters, vocabulary.line_end_id, random)
        self._steerings = choose_steerings(model, self._draw, self._ending)
        remark_on_flags(model, settings, punctuation, self._ending.tokens)
        self._row_tokens = len(tokens) + self._ending.expected_tokens
        self._drafts_at_once = max(1, model.rows_at_once(self._row_tokens) // (ATTEMPTS if self._makes_attempts else 1))

    def stream(self) -> Iterator[str]:
        """The text in pieces, as it is made, unless it can be judged only as a whole."""
        settings = self._settings
        if settings.needs_checking or settings.count != 1 or settings.pick == BEAM_SEARCH:
            return iter([self.one_text()])
        return chain([self._echo], self._pieces())

    def one_text(self) -> str:
        if self._settings.count != 1:
            raise WordRnnError("generate() gives one text. For several, call samples(count=...).")
        return self.samples()[0].text

    def samples(self) -> list[Sample]:
        settings = self._settings
        if settings.count * self._ending.expected_tokens > MAX_TOKENS:
            raise WordRnnError(
                f"That is over {MAX_TOKENS:,} tokens in all, which is the limit. Ask for less, or for one sample "
                "with no --json and nothing to check, which is printed as it is made."
            )
        drafts, samples = zip(*self._accepted()[: settings.count], strict=True)
        remark_on_drafts(settings, drafts)
        if not self._has_style:
            return list(samples)
        return [replace(sample, logprob=new) for sample, new in zip(samples, self._rescored(drafts), strict=True)]

    def _accepted(self) -> list[tuple[Draft, Sample]]:
        settings = self._settings
        corpus = read_compared_text(self._model, settings) if settings.corpus is not None else None
        accepted: list[tuple[Draft, Sample]] = []
        flaws = Counter[str]()
        seen: set[str] = set()
        size = settings.count
        fruitless = 0
        for _ in range(MAX_ROUNDS if settings.is_random else 1):
            drafts = list(self._write(size))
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

    def _rescored(self, drafts: Sequence[Draft]) -> Iterator[float]:
        """The log probabilities that the whole model gives, as in `score`."""
        model = self._whole_model
        after_prime = model.state_after(model.vocabulary.encode(self.prime_tokens))
        for batch in batched((np.array(draft.kept_words) for draft in drafts), model.rows_at_once(self._row_tokens)):
            yield from (float(figures[:, 0].sum()) for figures in model.score_each(after_prime, batch))

    def _pieces(self) -> Iterator[str]:
        draft = self._start.fork()
        while not draft.is_finished:
            (draft,) = self._write_on([draft], pause=lambda draft: bool(self._ending.trimmed(draft.kept_text)))
            if piece := self._ending.trimmed(draft.kept_text):
                yield piece
            # What has been handed over is forgotten, so an endless sample needs no more memory than a short one.
            draft.kept_text = draft.kept_text.removeprefix(piece)
            draft.kept_words.clear()
        remark_on_drafts(self._settings, [draft])

    def _write(self, count: int) -> Iterator[Draft]:
        if self._settings.pick == BEAM_SEARCH:
            yield from self._search(count)
            return
        for drafts in batched((self._start.fork() for _ in range(count)), self._drafts_at_once):
            for steering in self._steerings:
                drafts = [steering.steered(draft) for draft in self._write_on(drafts, pause=steering.is_due)]
            for draft in self._write_on(drafts):
                draft.state = {}  # it can take megabytes
                yield draft

    def _write_on(self, drafts: list[Draft], pause: loop.IsDone = lambda draft: False) -> list[Draft]:
        """Until each is finished, or `pause` holds."""

        def is_done(draft: Draft) -> bool:
            return self._ending.settle(draft) or pause(draft)

        def is_over(attempt: Draft) -> bool:  # nothing of an attempt is kept before it has won
            return self._ending.is_reached(attempt) or pause(attempt)

        if not self._makes_attempts:
            loop.write(self._model.predictor, drafts, self._draw, is_done)
        while live := [draft for draft in drafts if not is_done(draft)]:
            longer = with_best_part(self._model, live, self._draw, is_over)
            successors = dict(zip(live, longer, strict=True))
            drafts = [successors.get(draft, draft) for draft in drafts]
        return drafts

    def _search(self, count: int) -> list[Draft]:
        """The likeliest continuations that beam search finds, best first."""
        if self._ending.is_reached(self._start):
            note("Beam search counts the prime in -n, which leaves no room for more. Raise -n.")
            return [self._start] * count
        width = max(self._settings.width, count)
        if width * self._model.remembered(self._row_tokens) > MAX_REMEMBERED_BY_A_BEAM:
            raise WordRnnError(
                f"A beam of {width:,} hypotheses of this length would remember over {MAX_REMEMBERED_BY_A_BEAM:,} "
                "recent words, which is the limit. Lower --width or --count, or add --mix counts."
            )

        def predict(drafts: list[Draft]) -> Iterator[np.ndarray]:
            for batch in batched(drafts, self._drafts_at_once):
                yield from self._draw.filtered(loop.predict(self._model.predictor, batch), batch)

        def extend(parent: Draft, word: int, logprob: float) -> Draft:
            draft = parent.fork()
            draft.append(word, logprob)
            return draft

        found = beam_search(self._start.fork(), predict, extend, self._ending.is_reached, width)
        for draft in found:
            self._ending.settle(draft)
        return sorted(found, key=lambda draft: -draft.logprob)[:count]

    def _flaw(self, draft: Draft, sample: Sample, seen: set[str]) -> str | None:
        """How the sentence "the others ..." ends, if this sample will not do."""
        settings = self._settings
        if draft.is_too_long or len(sample.text) > (settings.max_chars or len(sample.text)):
            return f"were longer than --max_chars {settings.max_chars}. Raise it."
        if not all(steering.is_met(draft.kept_words) for steering in self._steerings):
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
        ids = self._model.vocabulary.encode(
            self._model.context_tokens(self._prime + self._ending.trimmed(draft.kept_text))
        )
        return known is not None and self._fingerprinter.are_all_in(ids, known)

    @cached_property
    def _fingerprinter(self) -> Fingerprinter:
        return Fingerprinter(self._model.vocabulary.words)
