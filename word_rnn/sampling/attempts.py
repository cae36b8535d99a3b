"""Makes several attempts at a draft's next sentence or line, and chooses the best."""

from functools import partial

import numpy as np

from word_rnn.predictors.counts import ORDER
from word_rnn.predictors.text_predictor import TextPredictor
from word_rnn.sampling.draft import Draft, Step
from word_rnn.sampling.loop import Draw, IsDone, write
from word_rnn.tokens.words import UNSPACED_LETTER

ATTEMPTS = 4
STARTS = 2  # with more, a uniform text would get the rare broken line, as the only one that is new
GIVEN_UP_AT = 24  # tokens, if another attempt has finished: a long sentence loses its way
SHORTNESS_HANDICAP = 3  # tokens; without it, a stock exclamation would always win
COPIED_WORDS = 6


def with_best_part(model: TextPredictor, drafts: list[Draft], draw: Draw, is_over: IsDone) -> list[Draft]:
    """Each draft, one sentence or line longer. Where every attempt is a copy, it starts afresh."""
    best: dict[Draft, Draft] = {}
    for _ in range(STARTS):
        wanting = [draft for draft in drafts if draft not in best or best[draft].copies > draft.copies]
        starts = [draft.fork() for draft in wanting]
        best |= zip(wanting, _best_attempts(model, starts, draw, is_over), strict=True)
    return [best[draft] for draft in drafts]


def _best_attempts(model: TextPredictor, drafts: list[Draft], draw: Draw, is_over: IsDone) -> list[Draft]:
    # A line's first token is drawn only once. So blank lines, speakers and speech come as often as in the text.
    fresh = {draft: draft.length for draft in drafts if draft.at_line_start and not draft.part_length}
    write(model.predictor, list(fresh), draw, lambda draft: draft.length > fresh[draft])

    origins = {draft.fork(): draft for draft in drafts for _ in range(ATTEMPTS)}
    finished: dict[Draft, list[Draft]] = {draft: [] for draft in drafts}

    def is_done(attempt: Draft) -> bool:
        origin = origins[attempt]
        if attempt.whole_steps or is_over(attempt):
            attempt.copies += _is_copy(model, _new_steps(attempt))
            finished[origin].append(attempt)
            return True
        return attempt.part_length >= GIVEN_UP_AT and any(rival.copies == origin.copies for rival in finished[origin])

    write(model.predictor, list(origins), draw, is_done)
    return [max(finished[draft], key=partial(_rank, model)) for draft in drafts]


def _rank(model: TextPredictor, draft: Draft) -> tuple[int, float]:
    """A copy loses. Otherwise it counts how much likelier the words are in their places than anywhere."""
    # Quotes and line ends are left out, or a line of dialogue would always win.
    steps = [step for step in _new_steps(draft) if step.word not in draft.punctuation.layout_marks]
    gain = sum(step.logprob - model.log_frequencies[step.word] for step in steps)
    handicap = 0 if model.layout == "lines" else SHORTNESS_HANDICAP  # it would make lines of verse too long
    return -draft.copies, gain / max(1, len(steps) + handicap)


def _is_copy(model: TextPredictor, steps: list[Step]) -> bool:
    """Whether many of its words, or all, stand in phrases of the training text. A speaker's name is too short."""
    ids = np.array([step.word for step in steps])
    if not model.counts or len(ids) < ORDER:
        return False
    is_in_a_phrase = np.convolve(model.counts.has_phrases(ids), np.ones(ORDER)) > 0
    is_word = model.is_word[ids]
    copied = [model.vocabulary.words[word] for word in ids[is_word & is_in_a_phrase]]
    words = sum(0.5 if UNSPACED_LETTER.match(token) else 1 for token in copied)  # a Chinese word has about two tokens
    is_all_copied = bool(is_in_a_phrase[is_word].all())
    return words >= COPIED_WORDS or (is_all_copied and len(copied) >= ORDER - 1)


def _new_steps(draft: Draft) -> list[Step]:
    return draft.steps[: draft.whole_steps] or draft.steps
