"""Learns from a text whether it has full stops, and which quotes and brackets it pairs."""

from typing import Any

import numpy as np

from word_rnn.data.corpus import TokenStream
from word_rnn.model import Model, SamplingDefaults
from word_rnn.sampling.punctuation import is_full_stop
from word_rnn.tokens.words import GLUE
from word_rnn.training import text_habits

# The first of each can open and the second close. Which way round a text uses them differs between languages.
BRACKETS = ["()", "[]", "{}", "（）", "「」", "『』", "《》"]
QUOTES = ["„“", "„”", "“”", "‚‘", "‘’", "«»", "»«", "‹›", "›‹", '""', "''"]
TOKENS_LOOKED_AT = 500_000
MIN_CLOSED_SHARE = 0.5  # of the lines that open a pair
MAX_CLOSED_PER_OPENED = 1.25  # above this, the closing mark has another use too
MIN_SHARE_WITH_FULL_STOP = 0.2  # of the lines that are not blank


def learn_sampling_defaults(train: TokenStream, model: Model) -> SamplingDefaults:
    words = train.vocabulary.words
    ids = train.first(TOKENS_LOOKED_AT)
    is_line_end = ids == train.vocabulary.line_end_id
    lines = np.cumsum(is_line_end)[~is_line_end]
    ids_in_lines = ids[~is_line_end]
    stops = [index for index, word in enumerate(words) if is_full_stop(word)]
    last_places = np.flatnonzero(np.diff(lines, append=-1))
    # A closing quote may follow the full stop.
    ends_in_stop = np.isin(ids_in_lines[last_places], stops) | np.isin(ids_in_lines[last_places - 1], stops)
    full_stops = bool(ends_in_stop.mean() >= MIN_SHARE_WITH_FULL_STOP)

    has_words = model.tokenizer.name == "words"
    is_prose = has_words and full_stops and model.rules.layout == "prose"
    speakers, line_openers = text_habits.words_of_tags(ids, words) if has_words else ([], [])
    return SamplingDefaults(
        full_stops=full_stops,
        pairs=_pairs(words, ids_in_lines, lines, has_spacing=has_words),
        abbreviations=text_habits.abbreviations(ids, words) if has_words else [],
        speakers=speakers,
        line_openers=line_openers,
        heading_openers=text_habits.heading_openers(ids, words) if is_prose else [],
    )


def _pairs(words: list[str], ids: np.ndarray, lines: np.ndarray, has_spacing: bool) -> list[dict[str, Any]]:
    """The pairs that this text uses: where a line has the first mark, it mostly has the second after it."""
    signs = [(index, word) for index, word in enumerate(words) if len(word.strip()) == 1 and not word.isalnum()]
    pairs: list[dict[str, Any]] = []
    for first, second in map(tuple, BRACKETS + QUOTES):
        opening = [index for index, word in signs if word.strip() == first]
        closing = [index for index, word in signs if word.strip() == second]
        if first == second and has_spacing:  # then a straight quote's spacing shows which it is
            opening = [index for index in opening if words[index].startswith(" ") or words[index].endswith(GLUE)]
            closing = [index for index in closing if index not in opening]
        elif first == "'":
            continue  # it cannot be told from an apostrophe
        is_taken = any({*opening, *closing} & {*pair["open"], *pair["close"]} for pair in pairs)
        places = np.flatnonzero(np.isin(ids, opening + closing))
        if is_taken or not opening or not closing or not len(places):
            continue
        opens = np.isin(ids[places], opening)
        closes = np.isin(ids[places], closing)
        starts_line = np.diff(lines[places], prepend=-1) > 0
        is_closed = np.append(closes[1:] & ~starts_line[1:], False)  # by the next such mark, in the same line
        opened = starts_line & opens
        # Brackets and double quotes are meant to close, even where that takes several lines of verse or code.
        is_used = first in '([{"' or is_closed[opened].sum() >= MIN_CLOSED_SHARE * max(1, opened.sum())
        # German has »these« where French has «these». The mark that lines mostly have first is the one that opens.
        closed_first = starts_line & ~opens
        has_other_uses = second in "'’)"  # as an apostrophe or in a smiley, so it can come first too
        if is_used and (opened.sum() >= closed_first.sum() or has_other_uses):
            # An apostrophe, or the mouth of a smiley, closes nothing.
            alone = closes.sum() > MAX_CLOSED_PER_OPENED * opens.sum()
            pairs.append({"open": opening, "close": closing, "alone": bool(alone)})
    return pairs
