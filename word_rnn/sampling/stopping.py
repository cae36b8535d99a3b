"""When a sample is finished, and which of its last words stay."""

import math

from word_rnn.model import Model
from word_rnn.sampling.draft import Draft, Kept, Step, Stop
from word_rnn.sampling.settings import BEAM_SEARCH, SampleSettings
from word_rnn.sampling.text_so_far import MAX_SENTENCE_TOKENS, Tally

USUAL_TOKENS = 200
NEARLY_USUAL_TOKENS = 185  # the sentence that passes this is the last, which makes about 200
CHARACTERS_A_TOKEN = 4


class Ending:
    def __init__(self, settings: SampleSettings, model: Model, prime: str, prime_tokens: int, by_parts: bool) -> None:
        """`by_parts` says that the sample is written a sentence or a line at a time."""
        self._settings = settings
        self._has_lines = model.rules.layout == "lines"
        self.by_parts = by_parts
        self._prime_characters = 0 if settings.no_echo else len(prime)
        is_counted_in_parts = bool(settings.lines or settings.sentences)
        self.has_default_length = not is_counted_in_parts and settings.n is None and not model.is_bare
        self.is_an_item = self.has_default_length and model.rules.has_items
        self._in_whole_parts = self.has_default_length or bool(settings.sentences)
        # --max_chars may cut a text short, but not a sample that was asked for in sentences, lines or items.
        self._must_be_whole = self.is_an_item or is_counted_in_parts
        self.tokens = None  # to write, if that is how the sample is counted
        if not (is_counted_in_parts or self.has_default_length):
            asked = USUAL_TOKENS if settings.n is None else settings.n
            self.tokens = asked - prime_tokens if settings.pick == BEAM_SEARCH else asked

    def settled(self, draft: Draft) -> Draft:
        """With those steps kept that are sure to stay; and with a reason to stop, if it is finished."""
        if draft.stop:
            return draft
        is_reached = self.is_reached(draft)
        # A word that shows that a sentence has ended belongs to the next one, which may never be written.
        holds_back = self._in_whole_parts or (self.by_parts and not is_reached)
        sure = draft.whole_steps if holds_back else len(draft.steps)
        kept, cut = self._with_steps(draft.kept, draft.steps[:sure])
        stop = cut or (Stop.LENGTH if is_reached else None)
        return draft._replace(kept=kept, steps=draft.steps[sure:], whole_steps=0, stop=stop)

    def trimmed(self, text: str) -> str:
        return text.rstrip() if self._in_whole_parts else text

    @property
    def expected_tokens(self) -> int:
        """A rough guess, by which memory is planned."""
        if self.tokens is not None:
            return max(self.tokens, 1)
        parts = 1 if self.is_an_item else self._settings.lines or self._settings.sentences
        return max(25 * parts if parts else USUAL_TOKENS, self._settings.min_chars // CHARACTERS_A_TOKEN)

    def is_near(self, tally: Tally) -> bool:
        """Whether the sentence that is being written may be the last."""
        if self._settings.max_chars:
            return True
        if self._settings.sentences:
            return tally.sentences + 1 >= self._settings.sentences
        return self.has_default_length and tally.tokens >= NEARLY_USUAL_TOKENS

    def can_end_within(self, tally: Tally, tokens: int) -> bool:
        settings = self._settings
        if self.tokens is not None:
            return tally.tokens + tokens >= self.tokens
        if settings.lines:
            return tally.lines + 1 >= settings.lines
        if settings.sentences:
            return tally.sentences + 1 >= settings.sentences
        characters = self._prime_characters + tally.characters + CHARACTERS_A_TOKEN * tokens
        is_full = tally.tokens + tokens >= NEARLY_USUAL_TOKENS or characters >= (settings.max_chars or math.inf)
        return self.is_an_item or (is_full and characters >= settings.min_chars)

    def has_room(self, tally: Tally) -> bool:
        return self._prime_characters + tally.characters < (self._settings.max_chars or math.inf)

    def is_reached(self, draft: Draft) -> bool:
        settings = self._settings
        tally = draft.so_far.tally
        if self.tokens is not None:
            return tally.tokens >= self.tokens
        if settings.lines:
            return tally.lines >= settings.lines
        if settings.sentences:
            return tally.sentences >= settings.sentences or tally.tokens > MAX_SENTENCE_TOKENS * settings.sentences
        if self.is_an_item:
            return tally.lines > 0
        return tally.in_part <= 1 and self._is_default_end(draft)

    def _is_default_end(self, draft: Draft) -> bool:
        """At the end of a part. Verse, plays and code end with a line, and with a sentence too if one ends soon."""
        tally = draft.so_far.tally
        if not draft.whole_steps or tally.tokens - tally.in_part <= NEARLY_USUAL_TOKENS:
            return False
        unfinished = sum(len(step.text) for step in draft.steps[draft.whole_steps :])
        if self._prime_characters + tally.characters - unfinished <= self._settings.min_chars + 1:
            return False
        if self._has_lines and tally.in_line:
            return False
        return tally.after_sentence or tally.tokens > 1.5 * USUAL_TOKENS

    def _with_steps(self, kept: Kept, steps: tuple[Step, ...]) -> tuple[Kept, Stop | None]:
        """Up to the --stop text, and as far as --max_chars leaves room. If either cuts it, the reason comes too."""
        stop_text = self._settings.stop
        max_chars = self._settings.max_chars
        text = kept.text
        for count, step in enumerate(steps):
            longer = text + step.text
            if stop_text and (place := longer.find(stop_text, max(0, len(text) - len(stop_text)))) >= 0:
                return kept.with_steps(steps[:count], longer[:place]), Stop.STOP_TEXT
            if max_chars and self._prime_characters + len(self.trimmed(longer)) > max_chars:
                if not self.has_default_length:  # which leaves out all of a sentence that does not fit
                    kept = kept.with_steps(steps[:count], text)
                return kept, Stop.TOO_LONG if self._must_be_whole or not len(kept.words) else Stop.FULL
            text = longer
        return kept.with_steps(steps, text) if steps else kept, None
