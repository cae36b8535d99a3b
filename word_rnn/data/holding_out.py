"""Sets some of each text aside, to test the model on."""

from collections.abc import Container
from itertools import chain, groupby, pairwise

import numpy as np

from word_rnn.data.corpus import Excerpt
from word_rnn.data.tokenized import TokenizedText
from word_rnn.tokens.vocabulary import LINE_END

MIN_TOKENS_TO_HOLD_OUT = 100
# More than this gives no better an estimate, and each validation would take longer.
MAX_DEFAULT_HELD_OUT = 100_000
DEFAULT_VALID_FRACTION = 0.05
MAX_STRETCHES = 20  # of one text
_LONGEST_ITEM = 1_000_000  # tokens that are searched for an item's end

Span = tuple[int, int]


def hold_out(
    text: TokenizedText, fraction: float | None, has_items: bool, spared: Container[int] = ()
) -> tuple[Excerpt, Excerpt | None]:
    """Training text, and validation text. The user's texts with the numbers in `spared` have the latter already."""
    size = len(text)
    held = round(min(size * DEFAULT_VALID_FRACTION, MAX_DEFAULT_HELD_OUT) if fraction is None else size * fraction)
    spans: list[Span] = []
    if held and size >= MIN_TOKENS_TO_HOLD_OUT:
        if has_items and (cut := _cut_between_items(text, size - held)):
            spans = [(start, stop) for start, stop, part in text.runs_within(cut, size) if part.text not in spared]
        else:
            spans = [span for own in _spans_of_texts(text, spared) for span in _stretches(text, own, held / size)]
    edges = [0, *chain.from_iterable(spans), size]
    rest = [(start, stop) for start, stop in list(pairwise(edges))[::2] if start < stop]
    return Excerpt(text, rest), Excerpt(text, _merged(spans)) if spans else None


def _spans_of_texts(text: TokenizedText, spared: Container[int]) -> list[Span]:
    """Small texts that follow each other count as one, or else a hundred poems would each give a few words."""
    spans = []
    for number, group in groupby(text.runs_within(0, len(text)), lambda run: run[2].text):
        runs = list(group)
        if number not in spared:
            spans.append((runs[0][0], runs[-1][1]))
    small = [(start, stop) for start, stop in spans if (stop - start) * MAX_STRETCHES < len(text)]
    return sorted([*set(spans).difference(small), *_merged(small)])


def _stretches(text: TokenizedText, span: Span, share: float) -> list[Span]:
    """They are spread evenly across the span. Each cut moves on to the start of a line, if one is near."""
    first, last = span
    size = last - first
    held = round(size * share)
    if not held or size < MIN_TOKENS_TO_HOLD_OUT:
        return []
    stretches = int(np.clip(held // 100, 1, MAX_STRETCHES))
    length = held // stretches
    line_end = text.id_of(LINE_END)

    def cut_near(edge: int) -> int:
        return edge + 1 + int(np.argmax(text.mapped()[edge : edge + max(1, length // 4)] == line_end))

    starts = [first + int((index + 0.5) * size / stretches - length / 2) for index in range(stretches)]
    return [(cut_near(start), cut_near(start + length)) for start in starts]


def _cut_between_items(text: TokenizedText, near: int) -> int | None:
    """Items are shuffled, so the last of them are as good a sample as any. There is no cut if all is one item."""
    first = max(0, near - _LONGEST_ITEM)
    nearby = text.mapped()[first : min(len(text) - 1, near + _LONGEST_ITEM)]
    starts = first + 1 + np.flatnonzero(nearby == text.id_of(LINE_END))
    return int(starts[np.argmin(abs(starts - near))]) if len(starts) else None


def _merged(spans: list[Span]) -> list[Span]:
    """Those that touch become one."""
    merged: list[Span] = []
    for start, stop in spans:
        if merged and merged[-1][1] == start:
            start = merged.pop()[0]
        merged.append((start, stop))
    return merged
