"""A sample while it is being written, and the rule for when it is finished."""

from collections import deque
from copy import copy
from typing import NamedTuple

from word_rnn.predictors.predictor import State
from word_rnn.predictors.text_predictor import TextPredictor
from word_rnn.sampling.punctuation import Punctuation, is_abbreviation
from word_rnn.sampling.settings import BEAM_SEARCH, SampleSettings
from word_rnn.tokens.vocabulary import LINE_END

USUAL_TOKENS = 200
NEARLY_USUAL_TOKENS = 185  # the sentence that passes this is the last, which makes about 200
MAX_SENTENCE_TOKENS = 1000  # a model that never ends a sentence or a line is made to
RECENT_TOKENS = 200


class Step(NamedTuple):
    word: int
    text: str  # what it adds
    logprob: float


class Draft:
    """A "part" is a sentence or a line. It is known to have ended only when the next one starts."""

    def __init__(
        self, model: TextPredictor, punctuation: Punctuation, prime: str, tokens: list[str], state: State
    ) -> None:
        self._model = model
        self._punctuation = punctuation
        self.state = state  # before the unread word
        self.unread: int | None = None
        self.steps: list[Step] = []  # those that have not been taken yet
        self.whole_steps = 0  # how many of them belong to parts that have ended
        self.logprob = 0.0
        self.length = self.characters = self.parts = self.sentences = self.lines = 0
        self.part_length = self.line_length = 0
        self.at_full_stop = False
        self.after_sentence = False  # whether the last whole part ended one
        self._at_abbreviation = False
        self._last_token = tokens[-1] if tokens else LINE_END
        self.tail = prime[-10:]  # the end of the text
        self.open_pairs: tuple[int, ...] = ()
        ids = model.vocabulary.encode(tokens).tolist()
        self.recent = deque(ids, RECENT_TOKENS)
        for word in ids:
            self.open_pairs = () if word in punctuation.line_ends else punctuation.pairs_after(word, self.open_pairs)
        self.runs: Runs | None = None

    @property
    def at_sentence_end(self) -> bool:
        return self.at_full_stop and not self._at_abbreviation

    def fork(self) -> "Draft":
        twin = copy(self)
        twin.steps = self.steps.copy()
        twin.recent = self.recent.copy()
        twin.runs = self.runs.copy() if self.runs else None
        return twin

    def add(self, word: int, logprob: float) -> None:
        punctuation = self._punctuation
        if self.at_sentence_end and punctuation.starts_sentence(word, self.open_pairs):
            self._end_part(is_sentence=True)
        self._write(word, logprob)
        if word == self._model.vocabulary.line_end_id:
            is_bare_sentence = not punctuation.has_full_stops and self.line_length > 1
            self._end_part(self.at_full_stop or is_bare_sentence)
            self.lines += 1
            self.line_length = 0
            self.open_pairs = ()
        elif self.part_length >= MAX_SENTENCE_TOKENS:
            self._end_part(is_sentence=True)
        elif word not in punctuation.line_ends:
            self.open_pairs = punctuation.pairs_after(word, self.open_pairs)
            self.at_full_stop = punctuation.ends_sentence(word, self.at_full_stop)
            self._at_abbreviation = self.at_full_stop and is_abbreviation(self.tail, logprob)

    def take(self, only_whole: bool) -> list[Step]:
        """Hands steps over, so that an endless sample needs no more memory than a short one."""
        count = self.whole_steps if only_whole else len(self.steps)
        taken = self.steps[:count]
        self.steps = self.steps[count:]
        self.whole_steps = 0
        return taken

    def _write(self, word: int, logprob: float) -> None:
        token = self._model.vocabulary.words[word]
        text = self._model.reader.join([token], self._last_token)
        if not self.length and self.tail.endswith(" ") and not self._last_token.endswith(" "):
            text = text.removeprefix(" ")  # the prime was typed with it
        self.steps.append(Step(word, text, logprob))
        self.unread = word
        self.logprob += logprob
        self.length += 1
        self.part_length += 1
        self.line_length += 1
        self.characters += len(text)
        self._last_token = token
        self.tail = self.tail[-10:] + text
        self.recent.append(word)
        if self.runs:
            self.runs.add(word)

    def _end_part(self, is_sentence: bool) -> None:
        self.whole_steps = len(self.steps)
        self.parts += 1
        self.sentences += is_sentence
        self.after_sentence = is_sentence
        self.part_length = 0
        self.at_full_stop = False


class Runs:
    """Every run of `length` tokens in a text, kept so that what would repeat one can be looked up."""

    def __init__(self, length: int, ids: list[int]) -> None:
        self._last = deque[int](maxlen=length - 1)
        self._followers: dict[tuple[int, ...], tuple[int, ...]] = {}
        for word in ids:
            self.add(word)

    def add(self, word: int) -> None:
        followers = self.repeats()
        if len(self._last) == self._last.maxlen and word >= 0 and word not in followers:
            self._followers[tuple(self._last)] = (*followers, word)
        self._last.append(word)

    def repeats(self) -> tuple[int, ...]:
        return self._followers.get(tuple(self._last), ())

    def copy(self) -> "Runs":
        twin = copy(self)
        twin._last = self._last.copy()
        twin._followers = self._followers.copy()
        return twin


class Ending:
    def __init__(self, settings: SampleSettings, model: TextPredictor, prime: str, prime_tokens: int) -> None:
        self._settings = settings
        self._layout = model.layout
        self.prime_characters = 0 if settings.no_echo else len(prime)
        self.tokens = None if settings.lines or settings.sentences else settings.n
        self.is_usual = not (settings.lines or settings.sentences) and settings.n is None
        if self.is_usual and not model.sampling:  # older models have no other default
            self.is_usual = False
            self.tokens = USUAL_TOKENS
        if self.tokens is not None and settings.pick == BEAM_SEARCH:
            self.tokens -= prime_tokens
        self.in_whole_parts = self.is_usual or bool(settings.sentences)
        self.is_an_item = self.is_usual and self._layout == "items"
        # --max_chars may cut a text short, but not a sample that was asked for in sentences, lines or items.
        self.must_be_whole = self.is_an_item or bool(settings.sentences or settings.lines)

    @property
    def expected_tokens(self) -> int:
        """A rough guess, by which memory is planned."""
        if self.tokens is not None:
            return max(self.tokens, 1)
        parts = 1 if self.is_an_item else self._settings.lines or self._settings.sentences
        return max(25 * parts if parts else USUAL_TOKENS, self._settings.min_chars // 4)

    def is_near(self, draft: Draft) -> bool:
        """Whether the sentence that is being written may be the last."""
        if self._settings.max_chars:
            return True
        if self._settings.sentences:
            return draft.sentences + 1 >= self._settings.sentences
        return self.is_usual and draft.length >= NEARLY_USUAL_TOKENS

    def is_reached(self, draft: Draft) -> bool:
        settings = self._settings
        if self.tokens is not None:
            return draft.length >= self.tokens
        if settings.lines:
            return draft.lines >= settings.lines
        if settings.sentences:
            return draft.sentences >= settings.sentences or draft.parts >= MAX_SENTENCE_TOKENS * settings.sentences
        if self.is_an_item:
            return draft.lines > 0
        return draft.part_length <= 1 and self._is_usual_end(draft)

    def _is_usual_end(self, draft: Draft) -> bool:
        """At the end of a part. Verse, plays and code end with a line, and with a sentence too if one ends soon."""
        if not draft.whole_steps or draft.length - draft.part_length <= NEARLY_USUAL_TOKENS:
            return False
        unfinished = sum(len(step.text) for step in draft.steps[draft.whole_steps :])
        if self.prime_characters + draft.characters - unfinished <= self._settings.min_chars + 1:
            return False
        if self._layout == "lines" and draft.line_length:
            return False
        return draft.after_sentence or draft.length > 1.5 * USUAL_TOKENS
