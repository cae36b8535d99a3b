"""Continues a prime. At each step: predict, filter, choose a word, and add it to the draft."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from word_rnn.errors import WordRnnError
from word_rnn.predictors.predictor import Rows
from word_rnn.predictors.spacing import read_context
from word_rnn.predictors.text_predictor import TextPredictor
from word_rnn.sampling import filters
from word_rnn.sampling.beam import beam_search
from word_rnn.sampling.draft import Draft, Ending, Runs
from word_rnn.sampling.drawing import draw
from word_rnn.sampling.punctuation import Punctuation
from word_rnn.sampling.settings import DRAW_AFTER_LINE_END, SampleSettings
from word_rnn.sources.decoding import tidy

OPENING_STATE = "opening_state"  # a fine-tuned model's table of the layers that its own way of drawing starts from
MAX_REMEMBERED_BY_A_BEAM = 400_000  # words over all its hypotheses, at a kilobyte or two each
# What lowers the merit of a sentence, in nats a token.
SHORTNESS_HANDICAP = 6  # tokens; without it, a stock exclamation would always win
FREE_LENGTH = 20  # tokens; the longer it is, the likelier it is to lose its way
LENGTH_COST = 0.04
GIVEN_UP_AT = 30  # tokens, if another attempt has finished a sentence
FRAGMENT_COST = 5.0
FREE_COPYING = 7  # tokens in a row from the corpus
COPYING_COST = 1.0


class _Contest:
    """Several attempts at one draft's next sentence or line."""

    def __init__(self, draft: Draft, attempts: int) -> None:
        self._parts = draft.parts
        self.live = [draft.fork() for _ in range(attempts)]
        self.finished: list[Draft] = []

    def sort_out(self, ending: Ending) -> None:
        attempts = self.live
        self.live = []
        for attempt in attempts:
            if attempt.parts > self._parts or ending.is_reached(attempt):
                self.finished.append(attempt)
            elif attempt.part_length < GIVEN_UP_AT or not any(other.after_sentence for other in self.finished):
                self.live.append(attempt)


class Writer:
    def __init__(self, model: TextPredictor, settings: SampleSettings, style: dict[str, Any]) -> None:
        """`style` is the model's own way of drawing, or empty to draw just as the settings say."""
        vocabulary = model.vocabulary
        if settings.lines and not vocabulary.is_open:
            raise WordRnnError("This model has the original's tokens, which have no line ends. Use -n, not --lines.")
        self._model = model
        self._settings = settings
        self._random = np.random.default_rng(settings.seed)
        self._temperature = style.get("temperature", settings.temperature)
        self._best_of = style.get("best_of", 1)
        self.compares_parts = self._best_of > 1

        self.prime = tidy(settings.prime)
        if not self.prime.strip() and not vocabulary.is_open:  # the original's models start from a random word
            self.prime = str(self._random.choice(vocabulary.words))
        opening = model.stored.tables.get(OPENING_STATE) if style else None
        self.prime_tokens, state = read_context(model, self.prime, opening)
        if not self.prime_tokens:
            self.prime = ""
        elif self.prime_tokens[-1].endswith(" ") and not self.prime.endswith(" "):
            self.prime += " "  # its last sign was read as one that a space follows

        punctuation = Punctuation(vocabulary.words, model.sampling)
        self._layout_marks = {*punctuation.line_ends, *punctuation.paired_marks}
        self._start = Draft(model, punctuation, self.prime, self.prime_tokens, state)
        if settings.no_repeat_ngram:
            self._start.runs = Runs(settings.no_repeat_ngram, vocabulary.encode(self.prime_tokens).tolist())
        self.ending = Ending(settings, model, self.prime, len(self.prime_tokens))
        self._filters = self._choose_filters(punctuation, style)
        self._row_tokens = len(self.prime_tokens) + self.ending.expected_tokens
        self.drafts_at_once = max(1, model.rows_at_once(self._row_tokens) // self._best_of)

    def new_draft(self) -> Draft:
        return self._start.fork()

    def write_on(self, drafts: list[Draft]) -> list[Draft]:
        """Each draft one word longer or, where the best of several is kept, one sentence or line longer."""
        if not self.compares_parts:
            self._add_a_word(drafts)
            return drafts
        contests = [_Contest(draft, self._best_of) for draft in drafts]
        while live := [attempt for contest in contests for attempt in contest.live]:
            self._add_a_word(live)
            for contest in contests:
                contest.sort_out(self.ending)
        return [max(contest.finished, key=self._merit) for contest in contests]

    def search(self, count: int) -> list[Draft]:
        """The likeliest continuations that beam search finds, best first."""
        if self.ending.is_reached(self._start):
            return [self.new_draft() for _ in range(count)]
        width = max(self._settings.width, count)
        if width * self._model.remembered(self._row_tokens) > MAX_REMEMBERED_BY_A_BEAM:
            raise WordRnnError(
                f"A beam of {width:,} hypotheses of this length would remember over {MAX_REMEMBERED_BY_A_BEAM:,} "
                "recent words, which is the limit. Lower --width or --count, or add --mix counts."
            )

        def predict(drafts: list[Draft]) -> Iterator[np.ndarray]:
            for first in range(0, len(drafts), self.drafts_at_once):
                block = drafts[first : first + self.drafts_at_once]
                yield from self._filtered(self._predict(block), block)

        def extend(parent: Draft, word: int, logprob: float) -> Draft:
            draft = parent.fork()
            draft.add(word, logprob)
            return draft

        found = beam_search(self.new_draft(), predict, extend, self.ending.is_reached, width)
        return sorted(found, key=lambda draft: -draft.logprob)[:count]

    def _add_a_word(self, drafts: list[Draft]) -> None:
        logprobs = self._predict(drafts)
        chosen = self._choose(self._filtered(logprobs.copy(), drafts), drafts)
        for draft, word, row in zip(drafts, chosen.tolist(), logprobs, strict=True):
            draft.add(word, float(row[word]))

    def _predict(self, drafts: list[Draft]) -> np.ndarray:
        """[drafts, vocabulary]. First each draft's state reads the word that was added last."""
        predictor = self._model.predictor
        state = predictor.join([draft.state for draft in drafts])
        if drafts[0].unread is not None:
            state = predictor.advance(state, Rows(np.array([[draft.unread] for draft in drafts])))
            for row, draft in enumerate(drafts):
                draft.state = predictor.select(state, np.array([row]))
        return predictor.logprobs(state)

    def _filtered(self, logprobs: np.ndarray, drafts: list[Draft]) -> np.ndarray:
        for row, draft in zip(logprobs, drafts, strict=True):
            for apply in self._filters:
                apply(row, draft)
        return logprobs

    def _choose(self, logprobs: np.ndarray, drafts: list[Draft]) -> np.ndarray:
        settings = self._settings
        if not settings.is_random:
            return logprobs.argmax(1)
        drawn = draw(logprobs, self._temperature, settings.top_k, settings.top_p, self._random)
        if settings.sample == DRAW_AFTER_LINE_END:
            line_end = self._model.vocabulary.line_end_id
            at_line_start = [not draft.recent or draft.recent[-1] == line_end for draft in drafts]
            return np.where(at_line_start, drawn, logprobs.argmax(1))
        return drawn

    def _merit(self, draft: Draft) -> float:
        """How much likelier its new words are in their places than anywhere: apt words count, not common ones."""
        steps = draft.steps[: draft.whole_steps] or draft.steps
        # Quotes and line ends are left out, or a line of dialogue would always win.
        judged = [step for step in steps if step.word not in self._layout_marks]
        # A word that the model knows only from an earlier text earns nothing, so this text's subjects win.
        own = [step for step in judged if self._model.word_counts[step.word]]
        aptness = sum(step.logprob - self._model.log_frequencies[step.word] for step in own)
        merit = float(aptness) / (len(judged) + SHORTNESS_HANDICAP)
        merit -= LENGTH_COST * max(0, len(steps) - FREE_LENGTH)
        if self._model.layout == "prose" and not draft.after_sentence:  # a heading, or a broken sentence
            merit -= FRAGMENT_COST
        if self._model.counts:
            copied = self._model.counts.longest_known_run(np.array([step.word for step in steps]))
            merit -= COPYING_COST * max(0, copied - FREE_COPYING)
        return merit

    def _choose_filters(self, punctuation: Punctuation, style: dict[str, Any]) -> list[filters.Filter]:
        model = self._model
        settings = self._settings
        line_end = model.vocabulary.line_end_id
        chosen = []
        if style.get("phrases") and model.counts:
            chosen.append(filters.lean_on_phrases(model.counts, style["phrases"], line_end))
        if model.vocabulary.is_open:
            chosen.append(filters.never([model.vocabulary.unknown_id]))
        if (foreign := model.stored.tables.get(filters.FOREIGN_WORDS)) is not None:
            chosen.append(filters.never(np.setdiff1d(foreign, model.vocabulary.encode(self.prime_tokens))))
        if settings.ban:
            chosen += filters.banned(model, settings.ban)
        if model.vocabulary.is_open and self.ending.tokens is None:
            chosen.append(filters.end_long_lines(line_end))
        if settings.no_repeat_ngram:  # a sample that is counted in lines or sentences must be able to end them
            chosen.append(filters.no_repeated_run(punctuation.stops() if self.ending.tokens is None else []))
        if style:
            chosen.append(filters.start_with_a_word(punctuation.line_ends))
            chosen.append(filters.paired_marks(punctuation, self.ending, line_end))
        if style.get("no_loops"):
            chosen.append(filters.no_loops(punctuation.line_ends))
        if style.get("no_doubling"):
            chosen.append(filters.no_doubling(punctuation.line_ends))
        if style.get("floor"):
            chosen.append(filters.above_floor(style["floor"]))
        if style.get("rare_words"):
            chosen.append(filters.favour_rare_words(model.log_frequencies, style["rare_words"]))
        return chosen
