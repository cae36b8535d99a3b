"""Makes a sample say a given phrase, in a place where it fits.

Many scouts write on side by side. Each place in each is a chance for the phrase, and one of the likeliest is taken.
"""

import heapq
import math
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from word_rnn.messages import WordRnnError
from word_rnn.predictors.batching import rows_at_once
from word_rnn.predictors.mixture import Mixture
from word_rnn.sampling import loop
from word_rnn.sampling.draft import Draft, Stop
from word_rnn.sampling.drawing import Drawer
from word_rnn.sampling.filters import allow_only
from word_rnn.sampling.phrases import Phrase, ends_of, wanted_phrase
from word_rnn.sampling.stopping import Ending

SCOUTS = 64
HORIZON = 24  # tokens that a scout writes
TEMPERATURE = 0.5  # of the draw among places; at 1, the many poor places would outweigh the few good ones
WEIGHT_OF_THE_WAY = 0.05  # of the log probability of a scout's own words, which no rival attempt has checked
MOST_CLOSING_MARKS = 4


class _Place(NamedTuple):
    """A draft that has begun the phrase."""

    draft: Draft
    chance: float  # a logarithm

    def saying(self, spellings: list[int], probabilities: np.ndarray, counts: bool = True) -> "_Place":
        """With the likeliest of these spellings."""
        word = spellings[probabilities[spellings].argmax()]
        logprob = math.log(probabilities[word])
        return _Place(self.draft.followed_by(word, logprob), self.chance + (logprob if counts else 0))


@dataclass(frozen=True)
class Steering:
    predictor: Mixture
    draw: Drawer
    ending: Ending
    phrase: Phrase
    is_last: bool  # the sample ends on the phrase

    def is_due(self, draft: Draft) -> bool:
        return not self.is_last or self.ending.can_end_within(draft.so_far.tally, HORIZON + len(self.phrase))

    def is_met(self, ids: np.ndarray) -> bool:
        ends = ends_of(self.phrase, ids.tolist())
        return bool(ends) and not (self.is_last and self.predictor.model.is_word[ids[ends[-1] :]].any())

    def steered(self, draft: Draft) -> Draft:
        """The draft, up to and with the phrase. If that fits nowhere, the draft is finished as it is."""
        places = self._find_places(draft)
        for spellings in self.phrase[1:] if places else []:
            predictions = loop.predict([place.draft for place in places])
            places = [place.saying(spellings, chances) for place, chances in zip(places, predictions, strict=True)]
        if self.is_last:
            places = self._closed(places)
        likeliest_first = sorted(places, key=attrgetter("chance"), reverse=True)
        settled = (self._settled(place.draft) for place in likeliest_first)
        return next(filter(self._holds_phrase, settled), draft._replace(stop=draft.stop or Stop.STEERED))

    def _find_places(self, draft: Draft) -> list[_Place]:
        """The likeliest places, each with the phrase's first token said."""
        written = draft.so_far.tally.tokens
        count = min(SCOUTS, rows_at_once(self.predictor, len(draft.so_far.recent) + written))

        def goes_on(scout: Draft) -> bool:
            tally = scout.so_far.tally
            return not scout.stop and self.ending.has_room(tally) and tally.tokens <= written + HORIZON

        places: list[_Place] = []
        scouts = [draft] * count
        while scouts := list(filter(goes_on, map(self.ending.settled, scouts))):
            probabilities = loop.predict(scouts)
            # Scouts that have not yet parted offer the same place, which counts once.
            rows = {scout.so_far.recent.tobytes(): row for row, scout in enumerate(scouts) if self._is_place(scout)}
            for row in rows.values():
                # The highest of logarithms with Gumbel noise is a draw by their probabilities.
                noise = TEMPERATURE * self.draw.random.gumbel() if self.draw.settings.is_random else 0
                way_there = WEIGHT_OF_THE_WAY * scouts[row].logprob
                places.append(_Place(scouts[row], way_there + noise).saying(self.phrase[0], probabilities[row]))
            places = heapq.nlargest(count, places, key=attrgetter("chance"))
            scouts = loop.with_drawn_words(scouts, probabilities, self.draw)
        return places

    def _is_place(self, scout: Draft) -> bool:
        if self.ending.tokens is None:
            return True
        to_spare = self.ending.tokens - scout.so_far.tally.tokens - len(self.phrase)
        for_a_mark = int(self.predictor.model.vocabulary.is_open and self.ending.tokens > len(self.phrase))
        return to_spare == for_a_mark if self.is_last else to_spare >= 0

    def _closed(self, places: list[_Place]) -> list[_Place]:
        """With each one's sentence and line ended."""
        closed: list[_Place] = []
        for _ in range(MOST_CLOSING_MARKS):
            still_open: list[_Place] = []
            for draft, chance in places:
                draft = self.ending.settled(draft)
                (closed if draft.stop or draft.so_far.at_line_start else still_open).append(_Place(draft, chance))
            predictions = loop.predict([place.draft for place in still_open]) if still_open else []
            places = list(map(self._with_closing_mark, still_open, predictions))
        return closed + places

    def _with_closing_mark(self, place: _Place, probabilities: np.ndarray) -> _Place:
        """How likely a full stop is there adds to the place's chance."""
        so_far = place.draft.so_far
        vocabulary = self.predictor.model.vocabulary
        allowed = probabilities.copy()
        if vocabulary.is_open:  # the original's tokens have their full stops on them, so the next word shows an end
            marks = [*so_far.punctuation.closing_marks(so_far.open_pairs), vocabulary.line_end_id]
            allow_only(allowed, marks if so_far.at_full_stop else marks + so_far.punctuation.full_stops)
        mark = int(self.draw.filtered([allowed], [so_far]).argmax())
        return place.saying([mark], probabilities, counts=not so_far.at_full_stop)

    def _settled(self, draft: Draft) -> Draft:
        draft = self.ending.settled(draft)
        ends_here = self.is_last and self.ending.has_default_length and not draft.stop
        return draft._replace(stop=Stop.STEERED) if ends_here else draft

    def _holds_phrase(self, draft: Draft) -> bool:
        if draft.stop:
            return self.is_met(draft.kept.words) and draft.stop != Stop.TOO_LONG
        return not self.is_last


def choose_steerings(predictor: Mixture, draw: Drawer, ending: Ending, bans: list[Phrase]) -> list[Steering]:
    settings = draw.settings
    steerings = []
    wanted = [("--contains", text) for text in dict.fromkeys(settings.contains or ())]
    for flag, text in [*wanted, ("--ends_with", settings.ends_with)]:
        if text is not None:
            phrase = wanted_phrase(predictor.model, text, flag)
            if any(ends_of(ban, [spellings[0] for spellings in phrase]) for ban in bans):
                raise WordRnnError(f"{flag} asks for what --ban rules out. Leave one of them out.")
            steerings.append(Steering(predictor, draw, ending, phrase, is_last=flag == "--ends_with"))
    return steerings
