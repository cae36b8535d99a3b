"""Writes drafts that go on from a request's prime, in the way that its flags ask."""

from collections.abc import Callable, Iterator
from functools import cache

from more_itertools import chunked

from word_rnn.predictors.batching import rows_at_once
from word_rnn.sampling import loop
from word_rnn.sampling.attempts import ATTEMPTS, with_best_part
from word_rnn.sampling.draft import Draft, Finished, Kept
from word_rnn.sampling.drawing import Drawer
from word_rnn.sampling.filters import choose_filters, secret_filters, style_filters
from word_rnn.sampling.likeliest import likeliest_drafts
from word_rnn.sampling.novelty import Novelty
from word_rnn.sampling.phrases import banned_phrase
from word_rnn.sampling.remarks import remark_on_bans, remark_on_drafts
from word_rnn.sampling.request import Request
from word_rnn.sampling.settings import BEAM_SEARCH
from word_rnn.sampling.steering import choose_steerings
from word_rnn.sampling.text_so_far import after_prime

REWRITES = 5  # of a post that is a copy or a repeat; the last try stays, or a uniform text would give nothing


class Writer:
    def __init__(self, request: Request) -> None:
        self._request = request
        self._posts: set[str] = set()  # the letters of each so far
        self._ending = ending = request.ending
        self._novelty = Novelty(request.whole, request.writing.whole_ids, request.secrets)
        settings = request.settings
        predictor = request.writing.predictor
        model = predictor.model
        prime = request.prime

        so_far = after_prime(request.writing.punctuation, prime.text, prime.tokens, not settings.no_repeat_ngram)
        self._start_under = cache(lambda label: Draft(request.state_under(label), so_far._replace(label=label)))
        must_end_lines = ending.tokens is None  # since the sample is counted in them, or in sentences
        bans = {ban: phrase for ban in settings.ban if (phrase := banned_phrase(model, ban))}
        filters = secret_filters(model, request.secrets)
        filters += choose_filters(model, so_far, list(bans.values()), settings.no_repeat_ngram, must_end_lines)
        if request.has_style:
            filters += style_filters(predictor, self._novelty, ending)
        self._draw = Drawer(settings, filters, model.vocabulary.line_end_id, request.random)
        self.steerings = choose_steerings(predictor, self._draw, ending, list(bans.values()))
        remark_on_bans(bans, so_far.punctuation, must_end_lines)
        rows = rows_at_once(predictor, len(prime.tokens) + ending.expected_tokens)
        self._drafts_at_once = max(1, rows // (ATTEMPTS if ending.by_parts else 1))

    def pieces(self) -> Iterator[str]:
        """One sample's text, as it is made."""
        (draft,) = self._starts(1)
        while not draft.stop:
            (draft,) = self._written_on([draft], pause=lambda draft: bool(self._ending.trimmed(draft.kept.text)))
            if piece := self._ending.trimmed(draft.kept.text):
                yield piece
            # What has been handed over is forgotten, so an endless sample needs no more memory than a short one.
            draft = draft._replace(kept=Kept(text=draft.kept.text.removeprefix(piece)))
        remark_on_drafts(self._request.settings, [self._finished(draft)])

    def finished_drafts(self, count: int) -> list[Finished]:
        request = self._request
        if request.settings.pick == BEAM_SEARCH:
            drafts = likeliest_drafts(request, self._starts(1)[0], self._draw, count, self._drafts_at_once)
            return list(map(self._finished, drafts))
        # A post is judged whole, since its first word or sentence may leave the attempts nothing but a copy.
        finished: list[Finished] = []
        starts = self._starts(count)
        for _ in range(REWRITES if request.rewrites_copies else 0):
            again = []
            for draft in self._drafts(starts):
                if self._is_new(draft):
                    finished.append(self._finished(draft))
                else:  # under the same label, or those with few things to say would lose their share
                    again.append(self._start_under(draft.so_far.label))
            starts = again
        return finished + list(map(self._finished, self._drafts(starts)))

    def _starts(self, count: int) -> list[Draft]:
        return list(map(self._start_under, self._request.draw_labels(count)))

    def _drafts(self, starts: list[Draft]) -> Iterator[Draft]:
        for drafts in chunked(starts, self._drafts_at_once):
            for steering in self.steerings:
                drafts = [steering.steered(draft) for draft in self._written_on(drafts, pause=steering.is_due)]
            yield from self._written_on(drafts)

    def _written_on(self, drafts: list[Draft], pause: Callable[[Draft], bool] = lambda draft: False) -> list[Draft]:
        """Until each is finished, or `pause` holds."""

        def is_over(attempt: Draft) -> bool:  # nothing of an attempt is kept before it has won
            return self._ending.is_reached(attempt) or pause(attempt)

        def job(draft: Draft) -> loop.Job:
            while True:
                draft = self._ending.settled(draft)
                if draft.stop or pause(draft):
                    return draft
                if self._ending.by_parts:
                    draft = yield from with_best_part(draft, self._novelty, is_over)
                else:
                    draft = yield from loop.with_one_more_word(draft)

        return loop.write([job(draft) for draft in drafts], self._draw)

    def _is_new(self, draft: Draft) -> bool:
        if not self._ending.by_parts:  # to a model of letters, every name is made of known phrases
            return not self._request.secrets.are_in(draft.kept.text)
        return not (draft.copies or self._novelty.has_counted_phrases(draft.kept.words) or self._is_a_repeat(draft))

    def _is_a_repeat(self, draft: Draft) -> bool:
        """Whether an earlier post had the same words, whatever their case and marks."""
        letters = "".join(filter(str.isalnum, draft.kept.text.casefold()))
        is_a_repeat = letters in self._posts
        self._posts.add(letters)
        return is_a_repeat

    def _finished(self, draft: Draft) -> Finished:
        """In the whole model's ids, and with any secret starred out."""
        request = self._request
        text = request.secrets.starred_out(draft.kept.text, request.prime.text)
        kept = Kept(request.writing.whole_ids[draft.kept.words], text, draft.kept.logprob)
        return Finished(kept, draft.so_far, draft.copies, draft.stop)
