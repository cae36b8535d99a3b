"""When a sample is finished, and which of its last words stay."""

import math

from word_rnn.predictors.text_predictor import TextPredictor
from word_rnn.sampling.draft import MAX_SENTENCE_TOKENS, Draft, Step
from word_rnn.sampling.settings import BEAM_SEARCH, SampleSettings

USUAL_TOKENS = 200
NEARLY_USUAL_TOKENS = 185  # the sentence that passes this is the last, which makes about 200
CHARACTERS_A_TOKEN = 4


class Ending:
    def __init__(
        self, settings: SampleSettings, model: TextPredictor, prime: str, prime_tokens: int, by_parts: bool
    ) -> None:
        """`by_parts` says that the sample is written a sentence or a line at a time."""
        self._settings = settings
        self._layout = model.layout
        self._by_parts = by_parts
        self._prime_characters = 0 if settings.no_echo else len(prime)
        is_counted_in_parts = bool(settings.lines or settings.sentences)
        self.has_default_length = not is_counted_in_parts and settings.n is None and not model.sampling.is_plain
        self.is_an_item = self.has_default_length and self._layout == "items"
        self._in_whole_parts = self.has_default_length or bool(settings.sentences)
        # --max_chars may cut a text short, but not a sample that was asked for in sentences, lines or items.
        self._must_be_whole = self.is_an_item or is_counted_in_parts
        self.tokens = None  # to write, if that is how the sample is counted
        if not (is_counted_in_parts or self.has_default_length):
            asked = USUAL_TOKENS if settings.n is None else settings.n
            self.tokens = asked - prime_tokens if settings.pick == BEAM_SEARCH else asked

    def settle(self, draft: Draft) -> bool:
        """Keeps the steps that are sure to stay, and says whether the draft is finished."""
        if draft.is_finished:
            return True
        draft.is_finished = self.is_reached(draft)
        # A word that shows that a sentence has ended belongs to the next one, which may never be written.
        holds_back = self._in_whole_parts or (self._by_parts and not draft.is_finished)
        sure = draft.whole_steps if holds_back else len(draft.steps)
        self._keep(draft, draft.steps[:sure])
        draft.steps = draft.steps[sure:]
        draft.whole_steps = 0
        return draft.is_finished

    def trimmed(self, text: str) -> str:
        return text.rstrip() if self._in_whole_parts else text

    @property
    def expected_tokens(self) -> int:
        """A rough guess, by which memory is planned."""
        if self.tokens is not None:
            return max(self.tokens, 1)
        parts = 1 if self.is_an_item else self._settings.lines or self._settings.sentences
        return max(25 * parts if parts else USUAL_TOKENS, self._settings.min_chars // CHARACTERS_A_TOKEN)

    def is_near(self, draft: Draft) -> bool:
        """Whether the sentence that is being written may be the last."""
        if self._settings.max_chars:
            return True
        if self._settings.sentences:
            return draft.sentences + 1 >= self._settings.sentences
        return self.has_default_length and draft.length >= NEARLY_USUAL_TOKENS

    def can_end_within(self, draft: Draft, tokens: int) -> bool:
        settings = self._settings
        if self.tokens is not None:
            return draft.length + tokens >= self.tokens
        if settings.lines:
            return draft.lines + 1 >= settings.lines
        if settings.sentences:
            return draft.sentences + 1 >= settings.sentences
        characters = self._prime_characters + draft.characters + CHARACTERS_A_TOKEN * tokens
        is_full = draft.length + tokens >= NEARLY_USUAL_TOKENS or characters >= (settings.max_chars or math.inf)
        return self.is_an_item or (is_full and characters >= settings.min_chars)

    def has_room(self, draft: Draft) -> bool:
        return self._prime_characters + draft.characters < (self._settings.max_chars or math.inf)

    def is_reached(self, draft: Draft) -> bool:
        settings = self._settings
        if self.tokens is not None:
            return draft.length >= self.tokens
        if settings.lines:
            return draft.lines >= settings.lines
        if settings.sentences:
            return draft.sentences >= settings.sentences or draft.length > MAX_SENTENCE_TOKENS * settings.sentences
        if self.is_an_item:
            return draft.lines > 0
        return draft.part_length <= 1 and self._is_default_end(draft)

    def _is_default_end(self, draft: Draft) -> bool:
        """At the end of a part. Verse, plays and code end with a line, and with a sentence too if one ends soon."""
        if not draft.whole_steps or draft.length - draft.part_length <= NEARLY_USUAL_TOKENS:
            return False
        unfinished = sum(len(step.text) for step in draft.steps[draft.whole_steps :])
        if self._prime_characters + draft.characters - unfinished <= self._settings.min_chars + 1:
            return False
        if self._layout == "lines" and draft.line_length:
            return False
        return draft.after_sentence or draft.length > 1.5 * USUAL_TOKENS

    def _keep(self, draft: Draft, steps: list[Step]) -> None:
        """Up to the --stop text, and as far as --max_chars leaves room."""
        stop = self._settings.stop
        max_chars = self._settings.max_chars
        text = draft.kept_text
        for count, step in enumerate(steps):
            longer = text + step.text
            if stop and (place := longer.find(stop, max(0, len(text) - len(stop)))) >= 0:
                draft.keep(steps[:count], longer[:place])
                draft.is_finished = draft.has_met_stop = True
                return
            if max_chars and self._prime_characters + len(self.trimmed(longer)) > max_chars:
                if not self.has_default_length:  # which leaves out all of a sentence that does not fit
                    draft.keep(steps[:count], text)
                draft.is_finished = True
                draft.is_too_long = self._must_be_whole or not draft.kept_words
                return
            text = longer
        draft.keep(steps, text)
