"""Reads a prime, and writes drafts that go on from it in the way that the flags ask."""

from collections.abc import Iterator

import numpy as np
from more_itertools import chunked

from word_rnn.messages import WordRnnError, note
from word_rnn.model_words import with_words
from word_rnn.predictors.text_predictor import TextPredictor, read_context
from word_rnn.sampling import loop
from word_rnn.sampling.attempts import ATTEMPTS, add_best_part
from word_rnn.sampling.beam import beam_search
from word_rnn.sampling.draft import Draft
from word_rnn.sampling.drawing import Drawer
from word_rnn.sampling.filters import choose_filters, secret_filters, style_filters
from word_rnn.sampling.novelty import Novelty
from word_rnn.sampling.phrases import banned_phrase
from word_rnn.sampling.punctuation import Punctuation
from word_rnn.sampling.remarks import remark_on_bans, remark_on_drafts, remark_on_flags, remark_on_prime
from word_rnn.sampling.secrets import Secrets
from word_rnn.sampling.settings import BEAM_SEARCH, SampleSettings
from word_rnn.sampling.shortlist import shortlist
from word_rnn.sampling.steering import choose_steerings
from word_rnn.sampling.stopping import Ending
from word_rnn.sources.decoding import tidy

MAX_REMEMBERED_BY_A_BEAM = 400_000  # words over all its hypotheses, at a kilobyte or two each
REWRITES = 5  # of a post that is a copy; the last try stays, or a uniform text would give nothing


class Writer:
    def __init__(self, model: TextPredictor, settings: SampleSettings, has_style: bool) -> None:
        self.secrets = Secrets(model.stored, settings)
        whole = model
        self._own_ids = np.arange(len(model.vocabulary))  # the whole model's id for each of ours
        if has_style:
            model, self._own_ids = _part_that_writes(whole, settings)
        self._novelty = Novelty(whole, self._own_ids, self.secrets)
        vocabulary = model.vocabulary
        self._model = model
        self._settings = settings
        self._makes_attempts = has_style and model.tokenizer.name != "chars"
        random = np.random.default_rng(settings.seed)

        prime = tidy(settings.prime)
        if not prime.strip() and not vocabulary.is_open:  # the original's models start from a random word
            words = [word for word in vocabulary.words if word not in self.secrets.words]
            prime = str(random.choice(words or [""]))
        opening = model.sampling.opening if has_style else None
        context = model.reader.without_markup(prime)
        tokens, state = read_context(model, context, opening, any_case=not model.sampling.is_plain)
        remark_on_prime(model, context, tokens)
        if not tokens:
            prime = ""
        elif tokens[-1].endswith(" ") and not prime.endswith(" "):
            prime += " "  # its last sign was read as one that a space follows
        self.prime_tokens = tokens
        self.prime = prime

        punctuation = Punctuation(vocabulary.words, model.sampling)
        self._start = Draft(model, punctuation, prime, tokens, state)
        self._start.forgets = not settings.no_repeat_ngram
        self.ending = Ending(settings, model, prime, len(tokens), by_parts=self._makes_attempts)
        self.rewrites_copies = has_style and self.ending.is_an_item
        must_end_lines = self.ending.tokens is None  # since the sample is counted in them, or in sentences
        bans = {ban: phrase for ban in settings.ban if (phrase := banned_phrase(model, ban))}
        filters = secret_filters(model, self.secrets)
        filters += choose_filters(model, self._start, list(bans.values()), settings.no_repeat_ngram, must_end_lines)
        if has_style:
            filters += style_filters(model, self._novelty, self.ending)
        self._draw = Drawer(settings, filters, vocabulary.line_end_id, random)
        self.steerings = choose_steerings(model, self._draw, self.ending, list(bans.values()))
        remark_on_flags(model, settings)
        remark_on_bans(bans, punctuation, must_end_lines)
        self._row_tokens = len(tokens) + self.ending.expected_tokens
        self._drafts_at_once = max(1, model.rows_at_once(self._row_tokens) // (ATTEMPTS if self._makes_attempts else 1))

    def pieces(self) -> Iterator[str]:
        draft = self._start.fork()
        yield from self.secrets.starred_out_as_made(self._pieces_of(draft), self.prime)
        remark_on_drafts(self._settings, [draft], self.secrets)

    def _pieces_of(self, draft: Draft) -> Iterator[str]:
        while not draft.is_finished:
            self._write_on([draft], pause=lambda draft: bool(self.ending.trimmed(draft.kept_text)))
            if piece := self.ending.trimmed(draft.kept_text):
                yield piece
            # What has been handed over is forgotten, so an endless sample needs no more memory than a short one.
            draft.kept_text = draft.kept_text.removeprefix(piece)
            draft.kept_words.clear()

    def write(self, count: int) -> Iterator[Draft]:
        for draft in self._search(count) if self._settings.pick == BEAM_SEARCH else self._new_drafts(count):
            draft.kept_words = self._own_ids[draft.kept_words].tolist()
            draft.kept_text = self.secrets.starred_out(draft.kept_text, self.prime)
            yield draft

    def _new_drafts(self, count: int) -> Iterator[Draft]:
        """A post is judged whole, since its first word or sentence may leave the attempts nothing but a copy."""

        def is_copy(draft: Draft) -> bool:
            if not self._makes_attempts:  # to a model of letters, every name is made of known phrases
                return self.secrets.are_in(draft.kept_text)
            return draft.copies > 0 or self._novelty.has_counted_phrases(draft.kept_words)

        for _ in range(REWRITES if self.rewrites_copies else 0):
            new = [draft for draft in self._drafts(count) if not is_copy(draft)]
            count -= len(new)
            yield from new
        yield from self._drafts(count)

    def _drafts(self, count: int) -> Iterator[Draft]:
        for drafts in chunked((self._start.fork() for _ in range(count)), self._drafts_at_once):
            for steering in self.steerings:
                self._write_on(drafts, pause=steering.is_due)
                drafts = [steering.steered(draft) for draft in drafts]
            self._write_on(drafts)
            for draft in drafts:
                draft.state = {}  # it can take megabytes
                yield draft

    def _write_on(self, drafts: list[Draft], pause: loop.IsDone = lambda draft: False) -> None:
        """Until each is finished, or `pause` holds."""

        def is_over(attempt: Draft) -> bool:  # nothing of an attempt is kept before it has won
            return self.ending.is_reached(attempt) or pause(attempt)

        def job(draft: Draft) -> loop.Job:
            while not (self.ending.settle(draft) or pause(draft)):
                if self._makes_attempts:
                    yield from add_best_part(self._model, self._novelty, draft, is_over)
                else:
                    yield [draft]

        loop.write(self._model.predictor, [job(draft) for draft in drafts], self._draw)

    def _search(self, count: int) -> list[Draft]:
        """The likeliest continuations that beam search finds, best first."""
        if self.ending.is_reached(self._start):
            note("Beam search counts the prime in -n, which leaves no room for more. Raise -n.")
            return [self._start] * count
        width = max(self._settings.width, count)
        if width * self._model.remembered(self._row_tokens) > MAX_REMEMBERED_BY_A_BEAM:
            raise WordRnnError(
                f"A beam of {width:,} hypotheses of this length would remember over {MAX_REMEMBERED_BY_A_BEAM:,} "
                "recent words, which is the limit. Lower --width or --count, or add --mix counts."
            )

        def predict(drafts: list[Draft]) -> Iterator[np.ndarray]:
            for batch in chunked(drafts, self._drafts_at_once):
                weights = self._draw.filtered(loop.predict(self._model.predictor, batch), batch)
                yield from np.log(weights, out=np.full_like(weights, -np.inf), where=weights > 0)

        def extend(parent: Draft, word: int, logprob: float) -> Draft:
            draft = parent.fork()
            draft.append(word, logprob)
            return draft

        found = beam_search(self._start.fork(), predict, extend, self.ending.is_reached, width)
        for draft in found:
            self.ending.settle(draft)
        return sorted(found, key=lambda draft: -draft.logprob)[:count]


def _part_that_writes(model: TextPredictor, settings: SampleSettings) -> tuple[TextPredictor, np.ndarray]:
    """What a model draws from in its own style, and its id for each word of that.

    The recent text would bring each word back until nothing else is said, and the counts would recite the training
    text. So the network writes alone, unless the counts are asked for, or must help it to spell.
    """
    ids = np.arange(len(model.vocabulary))
    if model.counts and (model.asked_mix == "counts" or model.tokenizer.name == "chars"):
        return TextPredictor(model.stored, "counts"), ids
    if not (settings.is_steered or settings.ban):
        ids = shortlist(model, model.reader.without_markup(tidy(settings.prime)))
    is_shorter = len(ids) < len(model.vocabulary)
    return TextPredictor(with_words(model.stored, ids) if is_shorter else model.stored, "network"), ids
