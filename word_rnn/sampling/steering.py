"""Makes a sample say a given phrase, in a place where it fits.

Many scouts write on side by side. Each place in each is a chance for the phrase, and one of the likeliest is taken.
"""

import heapq
import math
from dataclasses import dataclass

import numpy as np

from word_rnn.messages import WordRnnError
from word_rnn.predictors.text_predictor import TextPredictor
from word_rnn.sampling import loop
from word_rnn.sampling.draft import Draft
from word_rnn.sampling.drawing import Drawer
from word_rnn.sampling.filters import allow_only
from word_rnn.sampling.phrases import Phrase, ends_of, wanted_phrase
from word_rnn.sampling.stopping import Ending

SCOUTS = 64
HORIZON = 24  # tokens that a scout writes
TEMPERATURE = 0.5  # of the draw among places; at 1, the many poor places would outweigh the few good ones
WEIGHT_OF_THE_WAY = 0.05  # of the log probability of a scout's own words, which no rival attempt has checked
MOST_CLOSING_MARKS = 4


@dataclass(frozen=True)
class Steering:
    model: TextPredictor
    draw: Drawer
    ending: Ending
    phrase: Phrase
    is_last: bool  # the sample ends on the phrase

    def is_due(self, draft: Draft) -> bool:
        return not self.is_last or self.ending.can_end_within(draft, HORIZON + len(self.phrase))

    def is_met(self, ids: list[int]) -> bool:
        ends = ends_of(self.phrase, ids)
        return bool(ends) and not (self.is_last and self.model.is_word[ids[ends[-1] :]].any())

    def steered(self, draft: Draft) -> Draft:
        """The draft, up to and with the phrase. If that fits nowhere, the draft is finished as it is."""
        chances = self._find_places(draft)
        drafts = list(chances)
        for spellings in self.phrase[1:] if drafts else []:
            for other, probabilities in zip(drafts, loop.predict(self.model.predictor, drafts), strict=True):
                chances[other] += _say(other, spellings, probabilities)
        if self.is_last:
            self._close(chances)
        draft.is_finished = True
        return max(filter(self._holds_phrase, drafts), key=chances.__getitem__, default=draft)

    def _find_places(self, draft: Draft) -> dict[Draft, float]:
        """Drafts that have just said the phrase's first token, each with the log of its chance."""
        best: dict[Draft, float] = {}
        scouts = [draft.fork() for _ in range(min(SCOUTS, self.model.rows_at_once(len(draft.recent) + draft.length)))]

        def note_places_and_draw(probabilities: list[np.ndarray], drafts: list[Draft]) -> list[int]:
            nonlocal best
            # Scouts that have not yet parted offer the same place, which counts once.
            rows = {scout.recent.tobytes(): row for row, scout in enumerate(drafts) if self._is_place(scout)}
            for row in rows.values():
                other = drafts[row].fork()
                # The highest of logarithms with Gumbel noise is a draw by their probabilities.
                noise = TEMPERATURE * self.draw.random.gumbel() if self.draw.settings.is_random else 0
                way_there = WEIGHT_OF_THE_WAY * other.logprob
                best[other] = _say(other, self.phrase[0], probabilities[row]) + way_there + noise
            best = dict(heapq.nlargest(len(scouts), best.items(), key=lambda place: place[1]))
            return self.draw(probabilities, drafts)

        def is_done(scout: Draft) -> bool:
            return self.ending.settle(scout) or not self.ending.has_room(scout) or scout.length > draft.length + HORIZON

        loop.write(self.model.predictor, [loop.until(is_done, scouts)], note_places_and_draw)
        return best

    def _is_place(self, scout: Draft) -> bool:
        if self.ending.tokens is None:
            return True
        to_spare = self.ending.tokens - scout.length - len(self.phrase)
        for_a_mark = int(self.model.vocabulary.is_open and self.ending.tokens > len(self.phrase))
        return to_spare == for_a_mark if self.is_last else to_spare >= 0

    def _close(self, chances: dict[Draft, float]) -> None:
        """Ends each draft's sentence and its line. How likely a full stop is there adds to its chance."""
        drafts = list(chances)
        line_end = [self.model.vocabulary.line_end_id] if self.model.vocabulary.is_open else []
        for _ in range(MOST_CLOSING_MARKS):
            if not (drafts := [draft for draft in drafts if not (self.ending.settle(draft) or draft.at_line_start)]):
                break
            for draft, probabilities in zip(drafts, loop.predict(self.model.predictor, drafts), strict=True):
                marks = draft.punctuation.closing_marks(draft.open_pairs) + line_end
                allowed = probabilities.copy()
                if line_end:  # the original's tokens have their full stops on them, so the next word shows an end
                    allow_only(allowed, marks if draft.at_full_stop else marks + draft.punctuation.full_stops)
                mark = int(self.draw.filtered([allowed], [draft]).argmax())
                if not draft.at_full_stop:
                    chances[draft] += math.log(probabilities[mark])
                _say(draft, [mark], probabilities)

    def _holds_phrase(self, draft: Draft) -> bool:
        self.ending.settle(draft)
        draft.is_finished |= self.is_last and self.ending.has_default_length
        if draft.is_finished:
            return self.is_met(draft.kept_words) and not draft.is_too_long
        return not self.is_last


def choose_steerings(model: TextPredictor, draw: Drawer, ending: Ending, bans: list[Phrase]) -> list[Steering]:
    settings = draw.settings
    steerings = []
    for flag, text in {"--contains": settings.contains, "--ends_with": settings.ends_with}.items():
        if text is not None:
            phrase = wanted_phrase(model, text, flag)
            if any(ends_of(ban, [spellings[0] for spellings in phrase]) for ban in bans):
                raise WordRnnError(f"{flag} asks for what --ban rules out. Leave one of them out.")
            steerings.append(Steering(model, draw, ending, phrase, is_last=flag == "--ends_with"))
    return steerings


def _say(draft: Draft, spellings: list[int], probabilities: np.ndarray) -> float:
    """Appends the likeliest spelling, and gives its log probability."""
    word = spellings[probabilities[spellings].argmax()]
    logprob = math.log(probabilities[word])
    draft.append(word, logprob)
    return logprob
