"""Rules for what may come next in a sample.

A filter takes the next word's probabilities [vocabulary] and the text so far, and changes the first in place. They need
not sum to 1 afterwards. What else it needs comes before those, and the two lists fill that in.
"""

import math
from collections.abc import Callable
from functools import cache, partial

import numpy as np

from word_rnn.messages import WordRnnError
from word_rnn.model import FOREIGN_WORDS, Model
from word_rnn.predictors.mixture import Mixture
from word_rnn.sampling.novelty import Novelty
from word_rnn.sampling.phrases import Phrase, ends_of, followers
from word_rnn.sampling.punctuation import is_colon
from word_rnn.sampling.secrets import Secrets
from word_rnn.sampling.stopping import Ending
from word_rnn.sampling.text_so_far import MAX_SENTENCE_TOKENS, TextSoFar
from word_rnn.sources.rules import LINE_BREAK
from word_rnn.tokens.vocabulary import LINE_END, NO_ID

Filter = Callable[[np.ndarray, TextSoFar], object]

MAX_HEADING_TOKENS = 20
MIN_P = 0.07  # of the likeliest token's probability
MIN_P_AT_A_START = 0.01  # many words can start a sentence, and none of them can be wrong yet
RARITY_POWER = 0.5
MIN_P_FOR_A_VOICE = 0.02
VOICE_POWER = 2
MAX_LEAD = 1.5  # without a limit, a label's favourite word would be in every sample
FREE_ECHO = 3  # words in a row that a sample may say again at no cost
ECHO_COST = 3.0  # nats; a ban would force nonsense where only one word fits


def choose_filters(
    model: Model, start: TextSoFar, bans: list[Phrase], no_repeat_ngram: int, must_end_lines: bool
) -> list[Filter]:
    """Those that hold however a sample is drawn."""
    is_allowed = np.ones(len(model.vocabulary), np.float32)
    is_allowed[model.facts.get(FOREIGN_WORDS, [])] = 0
    is_allowed[start.ids[start.ids != NO_ID]] = 1
    is_allowed[[word for phrase in bans if len(phrase) == 1 for word in phrase[0]]] = 0
    if model.vocabulary.is_open:
        is_allowed[model.vocabulary.unknown_id] = 0
    if not is_allowed.any():
        raise WordRnnError("--ban leaves this model no word to say.")
    chosen: list[Filter] = [partial(only_allowed, is_allowed)]
    chosen += [partial(never_finish, phrase) for phrase in bans if len(phrase) > 1]
    if model.sampling and model.tokenizer.name == "words":
        words = model.vocabulary.words
        indentations = [index for index, word in enumerate(words) if not word.strip(" \t") and word != " "]
        chosen.append(partial(only_at_a_line_start, indentations, model.sampling.line_openers))
        colons = [index for index, word in enumerate(words) if is_colon(word)] if model.sampling.speakers else []
        chosen.append(partial(no_tag_within_a_line, set(model.sampling.speakers), colons))
        if model.rules.layout == "prose" and start.punctuation.has_full_stops:
            openers = model.sampling.heading_openers
            chosen.append(partial(no_heading, openers, bool(np.isin(start.ids, openers).any())))
    if model.vocabulary.is_open and must_end_lines:
        chosen.append(partial(end_long_lines, model.vocabulary.line_end_id))
    if no_repeat_ngram:
        exempt = start.punctuation.line_ends + start.punctuation.full_stops if must_end_lines else []
        chosen.append(partial(no_repeated_run, no_repeat_ngram, exempt))
    return chosen


def secret_filters(model: Model, secrets: Secrets) -> list[Filter]:
    ids = model.vocabulary.encode(secrets.words & model.vocabulary.ids.keys())
    if len(ids) == len(model.vocabulary):
        raise WordRnnError("All that this model could say may be private. --keep_private allows it.")
    return [lambda probabilities, _: secrets.withhold(ids, probabilities)] if len(ids) else []


def style_filters(predictor: Mixture, novelty: Novelty, ending: Ending) -> list[Filter]:
    """How a model draws when no flag says. `attempts.py` has the rest of that."""
    model = predictor.model
    chosen: list[Filter] = [partial(first_token, model), partial(paired_marks, model, ending)]
    if model.tokenizer.name == "chars":  # letters repeat all the time, and a rare one says no more than a common one
        return [*chosen, min_p]
    chosen.append(partial(no_echo, model, novelty))
    if model.architecture.labels:
        chosen.append(
            partial(in_its_voice, model, cache(lambda label: predictor.network.liking(model.label_id(label))))
        )
    return [*chosen, partial(telling_words, model, model.is_word.astype(np.float32))]


def only_allowed(is_allowed: np.ndarray, probabilities: np.ndarray, text: TextSoFar) -> None:
    probabilities *= is_allowed


def never_finish(phrase: Phrase, probabilities: np.ndarray, text: TextSoFar) -> None:
    *start, last = phrase
    if ends_of(start, text.ids[-len(start) :].tolist()):
        forbid(probabilities, last)


def only_at_a_line_start(
    indentations: list[int], line_openers: list[int], probabilities: np.ndarray, text: TextSoFar
) -> None:
    """An item's first line is never indented."""
    if text.last_token != (LINE_BREAK if text.punctuation.model.rules.has_items else LINE_END):
        forbid(probabilities, indentations)
    if not text.last_token.isspace():
        forbid(probabilities, line_openers)


def no_tag_within_a_line(speakers: set[int], colons: list[int], probabilities: np.ndarray, text: TextSoFar) -> None:
    """A speaker's name may come anywhere, but with a colon only where it opens the line."""
    if len(text.ids) and text.ids[-1] in speakers:
        words = text.punctuation.model.vocabulary.words
        before_the_name = next((word for word in text.recent[::-1] if word not in speakers), None)
        if before_the_name is not None and not words[before_the_name].isspace():
            forbid(probabilities, colons)


def no_heading(openers: list[int], prime_has_opener: bool, probabilities: np.ndarray, text: TextSoFar) -> None:
    """A paragraph neither begins as a heading does, nor stops short with no mark. But the prime may be a heading."""
    may_be_heading = not text.tally.tokens or (prime_has_opener and not text.tally.lines)
    if text.at_line_start:
        forbid(probabilities, openers)
    elif text.last_token[-1].isalnum() and text.tally.in_line <= MAX_HEADING_TOKENS and not may_be_heading:
        forbid(probabilities, text.punctuation.line_ends)


def end_long_lines(line_end: int, probabilities: np.ndarray, text: TextSoFar) -> None:
    if text.tally.in_line >= MAX_SENTENCE_TOKENS:
        allow_only(probabilities, [line_end])


def no_repeated_run(length: int, exempt: list[int], probabilities: np.ndarray, text: TextSoFar) -> None:
    forbid(probabilities, list(set(followers(text.ids, length - 1)) - {NO_ID, *exempt}))


def first_token(model: Model, probabilities: np.ndarray, text: TextSoFar) -> None:
    """No sample starts with a blank line. In prose it opens a quotation only as often as any sentence does."""
    if len(text.ids):
        return
    forbid(probabilities, text.punctuation.line_ends)
    quote = int(probabilities.argmax())
    if model.rules.layout == "prose" and text.punctuation.pairs_after(quote, ()):
        other_sentences = model.frequencies[text.punctuation.full_stops].sum() - model.frequencies[quote]
        if other_sentences > 0:
            odds = model.frequencies[quote] / other_sentences
            probabilities[quote] = min(probabilities[quote], odds * np.delete(probabilities, quote).sum())


def paired_marks(model: Model, ending: Ending, probabilities: np.ndarray, text: TextSoFar) -> None:
    """Quotes and brackets close in the order that they opened, and before their line or the sample ends."""
    closing = text.punctuation.closing_marks(text.open_pairs)
    misplaced = []
    for at, pair in enumerate(text.punctuation.pairs):
        if at in text.open_pairs:
            misplaced += pair["open"] + pair["close"]
        elif not pair["alone"]:
            misplaced += [word for word in pair["close"] if word not in pair["open"]]
    forbid(probabilities, [word for word in misplaced if word not in closing])
    if not closing or not probabilities[closing].any():
        return
    if text.at_sentence_end and ending.is_near(text.tally):
        allow_only(probabilities, closing)
    elif model.vocabulary.is_open:
        likeliest = closing[probabilities[closing].argmax()]
        probabilities[likeliest] += probabilities[model.vocabulary.line_end_id]
        probabilities[model.vocabulary.line_end_id] = 0


def no_echo(model: Model, novelty: Novelty, probabilities: np.ndarray, text: TextSoFar) -> None:
    """A sample seldom repeats its own phrases. It never doubles a word, unless the training text does."""
    words = text.recent[model.is_word[text.recent] & (text.recent != NO_ID)]
    probabilities[followers(words, FREE_ECHO)] *= math.exp(-ECHO_COST)
    if len(words) and not novelty.is_ever_doubled(words[-1]):
        forbid(probabilities, [words[-1]])


def in_its_voice(model: Model, liking: Callable[[str], np.ndarray], probabilities: np.ndarray, text: TextSoFar) -> None:
    """Min-p leaves the words that anyone would say. So first, of those that fit, the label's own are favoured."""
    words = np.flatnonzero(model.is_word & (probabilities > MIN_P_FOR_A_VOICE * probabilities.max()))
    if text.label is None or not len(words):
        return
    chances = probabilities[words]
    likings = liking(text.label)[words]
    leads = likings * (chances / likings).sum() / chances.sum()  # how much likelier each is with the label than without
    favoured = chances * np.minimum(leads, MAX_LEAD) ** VOICE_POWER
    probabilities[words] = favoured / favoured.sum() * chances.sum()


def min_p(probabilities: np.ndarray, text: TextSoFar) -> np.ndarray:
    """Most nonsense comes from unlikely words, so they are dropped (Nguyen et al. 2024). It gives those that stay."""
    share = MIN_P_AT_A_START if text.at_line_start or text.at_sentence_end else MIN_P
    likely = np.flatnonzero(probabilities > share * probabilities.max())
    allow_only(probabilities, likely)
    return likely


def telling_words(model: Model, is_word: np.ndarray, probabilities: np.ndarray, text: TextSoFar) -> None:
    """Min-p; and of the words that it leaves, which all fit, the rarer ones say more and so are favoured."""
    of_all_words = probabilities @ is_word
    likely = min_p(probabilities, text)
    words = likely[model.is_word[likely]]
    favoured = probabilities[words] / text.commonness(words) ** RARITY_POWER
    # Words stay as likely against signs as they were, or else lines and paragraphs would change in length.
    probabilities[words] = favoured / favoured.sum() * of_all_words


def forbid(probabilities: np.ndarray, words: list[int]) -> None:
    """Unless nothing would be left to say."""
    earlier = probabilities[words]
    probabilities[words] = 0
    if not probabilities.max():
        probabilities[words] = earlier


def allow_only(probabilities: np.ndarray, words: list[int] | np.ndarray) -> None:
    allowed = probabilities[words]
    probabilities.fill(0)
    probabilities[words] = allowed
