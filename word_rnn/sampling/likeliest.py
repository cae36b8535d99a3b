"""`--pick 2`: the likeliest ways to go on from a prime, as far as beam search finds them."""

from collections.abc import Iterator

import numpy as np
from more_itertools import chunked

from word_rnn.messages import WordRnnError, note
from word_rnn.predictors.batching import remembered
from word_rnn.sampling import loop
from word_rnn.sampling.beam import beam_search
from word_rnn.sampling.draft import Draft
from word_rnn.sampling.drawing import Drawer
from word_rnn.sampling.request import Request

MAX_REMEMBERED = 400_000  # words over all hypotheses, at a kilobyte or two each


def likeliest_drafts(request: Request, start: Draft, draw: Drawer, count: int, drafts_at_once: int) -> list[Draft]:
    """The best comes first."""
    ending = request.ending
    if ending.is_reached(start):
        note("Beam search counts the prime in -n, which leaves no room for more. Raise -n.")
        return [start] * count
    width = max(request.settings.width, count)
    tokens = len(request.prime.tokens) + ending.expected_tokens
    if width * remembered(request.writing.predictor, tokens) > MAX_REMEMBERED:
        raise WordRnnError(
            f"A beam of {width:,} hypotheses of this length would remember over {MAX_REMEMBERED:,} "
            "recent words, which is the limit. Lower --width or --count, or add --mix counts."
        )

    def predict(drafts: list[Draft]) -> Iterator[np.ndarray]:
        for batch in chunked(drafts, drafts_at_once):
            weights = draw.filtered(loop.predict(batch), [draft.so_far for draft in batch])
            yield from np.log(weights, out=np.full_like(weights, -np.inf), where=weights > 0)

    found = beam_search(start, predict, Draft.followed_by, ending.is_reached, width)
    return sorted(map(ending.settled, found), key=lambda draft: -draft.logprob)[:count]
