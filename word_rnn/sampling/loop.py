"""How a language model writes: predict the next word, draw one, append it, and do it again."""

from collections.abc import Callable

import numpy as np

from word_rnn.predictors.predictor import Predictor, Rows, join, select
from word_rnn.sampling.draft import Draft

Draw = Callable[[np.ndarray, list[Draft]], list[int]]  # from log probabilities [drafts, vocabulary], a word for each
IsDone = Callable[[Draft], bool]


def write(predictor: Predictor, drafts: list[Draft], draw: Draw, is_done: IsDone) -> None:
    """Writes on all the drafts side by side, since a batch takes hardly longer than one."""
    while drafts := [draft for draft in drafts if not is_done(draft)]:
        logprobs = predict(predictor, drafts)
        words = draw(logprobs, drafts)
        for row, draft in enumerate(drafts):
            draft.append(words[row], float(logprobs[row, words[row]]))


def predict(predictor: Predictor, drafts: list[Draft]) -> np.ndarray:
    """The log probability of each next word: [drafts, vocabulary]."""
    state = join([draft.state for draft in drafts])
    if drafts[0].unread is not None:  # the predictor has yet to read the words that were appended last
        state = predictor.advance(state, Rows(np.array([[draft.unread] for draft in drafts])))
        for row, draft in enumerate(drafts):
            draft.state = select(state, [row])
    return predictor.logprobs(state)
