"""How a language model writes: predict the next word, draw one, append it, and do it again."""

import math
from collections.abc import Callable, Generator
from itertools import islice
from typing import Any

import numpy as np
from more_itertools import flatten

from word_rnn.predictors.states import next_probabilities
from word_rnn.sampling.draft import Draft
from word_rnn.sampling.text_so_far import TextSoFar

Draw = Callable[[list[np.ndarray], list[TextSoFar]], list[int]]  # from each text's probabilities, a word for each
# A job writes one sample. It yields the drafts that need one more word, gets them back with it, and returns the last.
Job = Generator[list[Draft], list[Draft], Draft]


def predict(drafts: list[Draft]) -> list[np.ndarray]:
    """For each draft, the probability of each next word: [vocabulary]."""
    return next_probabilities([draft.state for draft in drafts])


def with_drawn_words(drafts: list[Draft], probabilities: list[np.ndarray], draw: Draw) -> list[Draft]:
    """Each draft, one word longer."""
    words = draw(probabilities, [draft.so_far for draft in drafts])
    choices = zip(drafts, probabilities, words, strict=True)
    return [draft.followed_by(word, math.log(chances[word])) for draft, chances, word in choices]


def with_one_more_word(draft: Draft) -> Job:
    (longer,) = yield [draft]
    return longer


def write(jobs: list[Job], draw: Draw) -> list[Draft]:
    """Does the jobs side by side, since one batch of drafts is much quicker than one draft after another."""
    results: dict[Job, Draft] = {}
    answers: dict[Job, Any] = dict.fromkeys(jobs)  # None starts a job
    while True:
        asked = {}  # by each job that is not done: the drafts that it needs a word for
        for job, answer in answers.items():
            try:
                asked[job] = job.send(answer)
            except StopIteration as end:
                results[job] = end.value
        if not asked:
            return [results[job] for job in jobs]
        drafts = list(flatten(asked.values()))
        probabilities = predict(drafts)
        longer = iter(with_drawn_words(drafts, probabilities, draw))
        answers = {job: list(islice(longer, len(own))) for job, own in asked.items()}
