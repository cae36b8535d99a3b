"""Rules for what may come next in a sample.

A filter takes the next word's log probabilities [vocabulary] and the draft, and changes the first in place.
What else it needs comes before those, and `choose_filters` fills that in.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import regex

from word_rnn.errors import WordRnnError
from word_rnn.predictors.counts import Counts
from word_rnn.predictors.text_predictor import TextPredictor
from word_rnn.sampling.draft import MAX_SENTENCE_TOKENS, Draft
from word_rnn.sampling.punctuation import Punctuation
from word_rnn.sampling.settings import SampleSettings
from word_rnn.sampling.stopping import Ending

Filter = Callable[[np.ndarray, Draft], None]

FOREIGN_WORDS = "foreign_words"  # among a model's facts: the ids that it says only if the prime has them
FLOOR_UNDER_THE_BEST = math.log(8)  # where no word is likely, the floor sinks with the likeliest
LOWER_AT_A_START = math.log(4)  # many words can start a sentence, and none of them can be wrong yet
COMMON_WORD = math.log(1 / 400)  # a log frequency
FREE_REPEAT = 2  # tokens; a longer echo of the recent text costs ECHO_COST nats for each further one
ECHO_COST = 1.0
STUTTER_COST = 5.0  # of saying a word a third time in a row


def choose_filters(
    model: TextPredictor,
    settings: SampleSettings,
    style: dict[str, Any],
    punctuation: Punctuation,
    ending: Ending,
    prime_tokens: list[str],
) -> list[Filter]:
    line_end = model.vocabulary.line_end_id
    chosen: list[Filter] = []
    if style.get("phrases") and model.counts:
        chosen.append(partial(lean_on_phrases, model.counts, style["phrases"], line_end))
    if model.vocabulary.is_open:
        chosen.append(partial(never, [model.vocabulary.unknown_id]))
    if (foreign := model.stored.facts.get(FOREIGN_WORDS)) is not None:
        chosen.append(partial(never, np.setdiff1d(foreign, model.vocabulary.encode(prime_tokens))))
    if settings.ban:
        chosen += banned(model, settings.ban)
    if model.vocabulary.is_open and ending.tokens is None:
        chosen.append(partial(end_long_lines, line_end))
    if settings.no_repeat_ngram:  # a sample that is counted in lines or sentences must be able to end them
        chosen.append(partial(no_repeated_run, punctuation.stops() if ending.tokens is None else []))
    if style:
        chosen.append(partial(start_with_a_word, punctuation.line_ends))
        chosen.append(partial(paired_marks, punctuation, ending, line_end))
    if style.get("no_loops"):
        chosen.append(partial(no_loops, punctuation.line_ends))
    if style.get("no_doubling"):
        chosen.append(partial(no_doubling, punctuation.line_ends))
    if style.get("floor"):
        chosen.append(partial(above_floor, style["floor"]))
    if style.get("rare_words"):
        rarities = np.maximum(0, COMMON_WORD - model.log_frequencies).astype(np.float32)
        chosen.append(partial(favour_rare_words, style["rare_words"] * rarities))
    return chosen


def never(words: list[int] | np.ndarray, logprobs: np.ndarray, draft: Draft) -> None:
    logprobs[words] = -np.inf


def banned(model: TextPredictor, phrases: Sequence[str]) -> list[Filter]:
    spellings = defaultdict(set)
    for index, token in enumerate(model.vocabulary.words):
        spellings[_folded(token)].add(index)
    single: list[int] = []
    several = []
    for phrase in phrases:
        tokens = [spellings[_folded(token)] for token in model.reader.tokens(phrase.strip())]
        if len(tokens) == 1:
            single += tokens[0]
        elif tokens:
            several.append(tokens)
    if len({*single, model.vocabulary.unknown_id} - {-1}) == len(model.vocabulary):
        raise WordRnnError("--ban leaves this model no word to say.")
    return [partial(never, single), *(partial(never_finish, tokens) for tokens in several)]


def never_finish(phrase: list[set[int]], logprobs: np.ndarray, draft: Draft) -> None:
    """`phrase` has the spellings of each of its tokens. The last may not follow the others."""
    *start, last = phrase
    latest_first = zip(reversed(draft.recent), reversed(start), strict=False)
    if len(draft.recent) >= len(start) and all(word in spellings for word, spellings in latest_first):
        _forbid(logprobs, list(last))


def end_long_lines(line_end: int, logprobs: np.ndarray, draft: Draft) -> None:
    if draft.line_length >= MAX_SENTENCE_TOKENS:
        _allow_only(logprobs, [line_end])


def no_repeated_run(exempt: list[int], logprobs: np.ndarray, draft: Draft) -> None:
    assert draft.runs
    _forbid(logprobs, [word for word in draft.runs.repeats() if word not in exempt])


# The rest make up a model's own way of drawing.


def lean_on_phrases(counts: Counts, share: float, line_end: int, logprobs: np.ndarray, draft: Draft) -> None:
    """Mixes in how often each word followed the last one in the corpus, and then the last two.

    Cooling a network makes it fluent but dull. This brings the rare words back, and only where they belong.
    """
    # With no prime, a sample starts as the corpus does after a blank line, if it has any.
    before_last = draft.recent[-2] if len(draft.recent) > 1 else line_end
    last = draft.recent[-1] if draft.recent else line_end
    contexts = np.array([last, counts.find(np.array(before_last), np.array(last))])
    for start, stop in zip(*counts.followers(contexts), strict=True):
        if start == stop:
            break
        words = counts.phrases.keys[start:stop] % counts.vocab_size
        times = counts.phrases.counts[start:stop]
        seen = int(times.sum())
        # A context that many different words followed is trusted less (Witten and Bell).
        weight = (share if draft.recent else 1) * seen / (seen + len(words))
        logprobs += math.log(1 - weight)
        logprobs[words] = np.log(np.exp(logprobs[words]) + weight / seen * times)


def start_with_a_word(line_ends: list[int], logprobs: np.ndarray, draft: Draft) -> None:
    if not draft.recent:
        _forbid(logprobs, line_ends)


def paired_marks(punctuation: Punctuation, ending: Ending, line_end: int, logprobs: np.ndarray, draft: Draft) -> None:
    """Quotes and brackets close in the order that they opened, and before their line or the sample ends."""
    closing = punctuation.pairs[draft.open_pairs[-1]]["close"] if draft.open_pairs else []
    misplaced = []
    for at, pair in enumerate(punctuation.pairs):
        if at in draft.open_pairs:
            misplaced += pair["open"] + pair["close"]
        elif not pair["alone"]:
            misplaced += [word for word in pair["close"] if word not in pair["open"]]
    _forbid(logprobs, [word for word in misplaced if word not in closing])
    if not closing or np.isneginf(logprobs[closing]).all():
        return
    if draft.at_sentence_end and ending.is_near(draft):
        _allow_only(logprobs, closing)
        return
    likeliest = closing[logprobs[closing].argmax()]
    logprobs[likeliest] = np.logaddexp(logprobs[likeliest], logprobs[line_end])
    logprobs[line_end] = -np.inf


def no_loops(line_ends: list[int], logprobs: np.ndarray, draft: Draft) -> None:
    """A word is less likely the longer the stretch of the recent text that it would say again."""
    recent = list(draft.recent)
    if len(recent) > 1 and recent[-1] == recent[-2] and recent[-1] not in line_ends:
        logprobs[recent[-1]] -= STUTTER_COST
    for end in range(FREE_REPEAT - 1, len(recent) - 1):
        echo = 0
        while echo <= end and recent[end - echo] == recent[-1 - echo] and recent[-1 - echo] not in line_ends:
            echo += 1
        if echo >= FREE_REPEAT and recent[end + 1] not in line_ends:
            logprobs[recent[end + 1]] -= ECHO_COST * (echo + 1 - FREE_REPEAT)


def no_doubling(line_ends: list[int], logprobs: np.ndarray, draft: Draft) -> None:
    """The recent text votes for the word that was just said, which is hardly ever right."""
    if draft.recent and draft.recent[-1] not in line_ends:
        logprobs[draft.recent[-1]] -= STUTTER_COST


def above_floor(probability: float, logprobs: np.ndarray, draft: Draft) -> None:
    floor = min(math.log(probability), logprobs.max() - FLOOR_UNDER_THE_BEST)
    if draft.at_sentence_end or not draft.part_length:
        floor -= LOWER_AT_A_START
    logprobs[logprobs < floor] = -np.inf


def favour_rare_words(bonus: np.ndarray, logprobs: np.ndarray, draft: Draft) -> None:
    """Of the words that fit well enough to pass the floor, a rarer one says more; but only the first time.

    The mixture expects a rare word to come again, so each use would make the next likelier, until nothing else is said.
    """
    logprobs += bonus
    said = np.array(draft.recent, int)
    np.subtract.at(logprobs, said, bonus[said])  # once for each use


def _forbid(logprobs: np.ndarray, words: list[int]) -> None:
    """Unless nothing would be left to say."""
    earlier = logprobs[words]
    logprobs[words] = -np.inf
    if logprobs.max() == -np.inf:
        logprobs[words] = earlier


def _allow_only(logprobs: np.ndarray, words: list[int]) -> None:
    allowed = logprobs[words]
    logprobs[:] = -np.inf
    logprobs[words] = allowed


def _folded(token: str) -> str:
    """A word without its case, and without the signs that some tokenizers leave on it."""
    return regex.sub(r"^[\p{P}\s]+|[\p{P}\s]+$", "", token).casefold() or token.strip() or token
