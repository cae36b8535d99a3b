"""Makes several attempts at a draft's next sentence or line, and chooses the best."""

from functools import partial

import numpy as np

from word_rnn.predictors.text_predictor import TextPredictor
from word_rnn.sampling.draft import Draft
from word_rnn.sampling.loop import Draw, write
from word_rnn.sampling.stopping import Ending

# What lowers the merit of a sentence, in nats a token.
SHORTNESS_HANDICAP = 6  # tokens; without it, a stock exclamation would always win
FREE_LENGTH = 20  # tokens; the longer it is, the likelier it is to lose its way
LENGTH_COST = 0.04
GIVEN_UP_AT = 30  # tokens, if another attempt has finished a sentence
FRAGMENT_COST = 5.0
FREE_COPYING = 7  # tokens in a row from the corpus
COPYING_COST = 1.0


def with_best_part(model: TextPredictor, drafts: list[Draft], draw: Draw, ending: Ending, attempts: int) -> list[Draft]:
    """Each draft, one sentence or line longer."""
    origins = {draft.fork(): draft for draft in drafts for _ in range(attempts)}
    finished: dict[Draft, list[Draft]] = {draft: [] for draft in drafts}

    def is_done(attempt: Draft) -> bool:
        origin = origins[attempt]
        if attempt.parts > origin.parts or ending.is_reached(attempt):
            finished[origin].append(attempt)
            return True
        return attempt.part_length >= GIVEN_UP_AT and any(rival.after_sentence for rival in finished[origin])

    write(model.predictor, list(origins), draw, is_done)
    return [max(finished[draft], key=partial(_merit, model)) for draft in drafts]


def _merit(model: TextPredictor, draft: Draft) -> float:
    """How much likelier its new words are in their places than anywhere: apt words count, not common ones."""
    steps = draft.steps[: draft.whole_steps] or draft.steps
    # Quotes and line ends are left out, or a line of dialogue would always win.
    judged = [step for step in steps if step.word not in draft.punctuation.layout_marks]
    # A word that the model knows only from an earlier text earns nothing, so this text's subjects win.
    own = [step for step in judged if model.word_counts[step.word]]
    aptness = sum(step.logprob - model.log_frequencies[step.word] for step in own)
    merit = float(aptness) / (len(judged) + SHORTNESS_HANDICAP)
    merit -= LENGTH_COST * max(0, len(steps) - FREE_LENGTH)
    if model.layout == "prose" and not draft.after_sentence:  # a heading, or a broken sentence
        merit -= FRAGMENT_COST
    if model.counts:
        copied = model.counts.longest_known_run(np.array([step.word for step in steps]))
        merit -= COPYING_COST * max(0, copied - FREE_COPYING)
    return merit
