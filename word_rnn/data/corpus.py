"""Training, validation and test text as streams of vocabulary ids."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, pairwise

import numpy as np

from word_rnn.data.tokenized import TokenizedText
from word_rnn.messages import WordRnnError
from word_rnn.tokens.lookalikes import known_spelling
from word_rnn.tokens.vocabulary import LINE_END, NO_ID, UNKNOWN, Vocabulary

MIN_TOKENS_TO_HOLD_OUT = 100
# More than this gives no better an estimate, and each validation would take longer.
MAX_DEFAULT_HELD_OUT = 100_000
DEFAULT_VALID_FRACTION = 0.05
_LONGEST_ITEM = 1_000_000  # tokens that are searched for an item's end


@dataclass(frozen=True)
class Excerpt:
    """Some stretches of a tokenised text."""

    text: TokenizedText
    spans: list[tuple[int, int]]  # where each starts and stops

    def __len__(self) -> int:
        return sum(stop - start for start, stop in self.spans)

    def blocks(self) -> Iterator[np.ndarray]:
        for start, stop in self.spans:
            yield from self.text.blocks(start, stop)

    def words_as_read_by(self, vocabulary: Vocabulary) -> list[str]:
        """The text's different words as a Reader gives them, so that `eval` agrees with the figures of training."""
        words = self.text.words
        return [known_spelling(word, vocabulary) for word in words] if self.text.is_cleaned else words

    def count_words(self) -> np.ndarray:
        counts = np.zeros(len(self.text.words), np.int64)
        for block in self.blocks():
            counts += np.bincount(block, minlength=len(counts))
        return counts


class TokenStream:
    """An excerpt as one sequence of vocabulary ids, looked up in the mapped file on demand."""

    def __init__(self, excerpt: Excerpt, vocabulary: Vocabulary, known_words: int = 0) -> None:
        """The first `known_words` of the vocabulary were learnt from an earlier text."""
        self.vocabulary = vocabulary
        self.known_words = known_words
        self._ids = excerpt.text.mapped()
        self._to_vocabulary = vocabulary.encode(excerpt.words_as_read_by(vocabulary))
        self._ends = np.cumsum([stop - start for start, stop in excerpt.spans], dtype=np.int64)
        self._skipped = np.array([stop for _, stop in excerpt.spans]) - self._ends  # of the file, before each span
        counts = excerpt.count_words()
        has_id = self._to_vocabulary != NO_ID
        self.counts = np.bincount(self._to_vocabulary[has_id], counts[has_id], len(vocabulary)).astype(np.int64)
        self.is_met_once = (self.counts == 1) & (np.arange(len(vocabulary)) >= known_words)
        self.new_share = float(self.counts[known_words:].sum() / self.counts.sum())
        self.unknown_rate = float(counts[self._to_vocabulary == vocabulary.unknown_id].sum() / len(self))

    def __len__(self) -> int:
        return int(self._ends[-1])

    def __getitem__(self, positions: np.ndarray) -> np.ndarray:
        in_file = positions + self._skipped[np.searchsorted(self._ends, positions, "right")]
        return self._to_vocabulary[self._ids[in_file]]

    def first(self, tokens: int) -> np.ndarray:
        return self[np.arange(min(len(self), tokens))]


def hold_out(text: TokenizedText, fraction: float | None, has_items: bool) -> tuple[Excerpt, Excerpt | None]:
    """Training text, and validation text. The text is cut, and every second part is held out."""
    size = len(text)
    held = round(min(size * DEFAULT_VALID_FRACTION, MAX_DEFAULT_HELD_OUT) if fraction is None else size * fraction)
    if held == 0 or size < MIN_TOKENS_TO_HOLD_OUT:
        return Excerpt(text, [(0, size)]), None
    cuts = _cut_between_items(text, size - held) if has_items else []
    spans = list(pairwise([0, *(cuts or _cuts_around_stretches(text, held)), size]))
    return Excerpt(text, spans[0::2]), Excerpt(text, spans[1::2])


def _cuts_around_stretches(text: TokenizedText, held: int) -> list[int]:
    """The stretches are spread evenly across the text. Each cut moves on to the start of a line, if one is near."""
    stretches = int(np.clip(held // 100, 1, 20))
    length = held // stretches
    starts = [int((index + 0.5) * len(text) / stretches - length / 2) for index in range(stretches)]
    edges = [edge for start in starts for edge in (start, start + length)]
    line_end = text.id_of(LINE_END)
    return [edge + 1 + int(np.argmax(text.mapped()[edge : edge + max(1, length // 4)] == line_end)) for edge in edges]


def _cut_between_items(text: TokenizedText, near: int) -> list[int]:
    """Items are shuffled, so the last of them are as good a sample as any. There is no cut if all is one item."""
    first = max(0, near - _LONGEST_ITEM)
    nearby = text.mapped()[first : min(len(text) - 1, near + _LONGEST_ITEM)]
    starts = first + 1 + np.flatnonzero(nearby == text.id_of(LINE_END))
    return [int(starts[np.argmin(abs(starts - near))])] if len(starts) else []


def choose_vocabulary(
    train: Excerpt, max_size: int, min_count: int, base: Vocabulary | None = None, closed: bool = False
) -> Vocabulary:
    """The training text's commonest words, after those of `base`. A new closed one is in sorted order."""
    start = base or Vocabulary([] if closed else [UNKNOWN, LINE_END])
    counts = train.count_words()
    commonest = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts >= min_count)]
    words = train.text.words
    new = islice((index for index in commonest if words[index] not in start.ids), max(0, max_size - len(start)))
    # Words that are equally common go by their spelling. In the text's own order they would spell out its rare lines.
    ranked = sorted(new, key=lambda index: (-counts[index], words[index]))
    vocabulary = Vocabulary([*start.words, *(words[index] for index in ranked)])
    if not vocabulary.is_open and counts[vocabulary.encode(words) == NO_ID].any():
        raise WordRnnError(
            f"The classic tokenizer has no unknown word, so it must keep all {np.count_nonzero(counts):,} words. "
            "Lift --vocab_size and --min_count, or use --tokenizer whitespace."
        )
    if len(vocabulary) == 2 and vocabulary.is_open:
        raise WordRnnError("No word is left in the vocabulary. Lower --min_count or raise --vocab_size.")
    return Vocabulary(sorted(vocabulary.words)) if closed and not base else vocabulary
