"""Training, validation and test text as streams of vocabulary ids."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from word_rnn.data.labels import folded
from word_rnn.data.tokenized import Part, TokenizedText
from word_rnn.messages import WordRnnError
from word_rnn.tokens.lookalikes import known_spelling
from word_rnn.tokens.vocabulary import LINE_END, NO_ID, UNKNOWN, Vocabulary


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

    def runs(self) -> Iterator[tuple[int, int, Part]]:
        for start, stop in self.spans:
            yield from self.text.runs_within(start, stop)

    def count_lines(self) -> Counter[str]:
        """Of each label. Those with no label are under ""."""
        line_end = self.text.id_of(LINE_END)
        by_part = np.zeros(len(self.text.parts), np.int64)
        for position, stop in self.spans:
            for block in self.text.blocks(position, stop):
                parts = self.text.parts_at(position + np.flatnonzero(block == line_end))
                by_part += np.bincount(parts, minlength=len(by_part))
                position += len(block)
        lines = Counter[str]()
        for part, amount in zip(self.text.parts, by_part.tolist(), strict=True):
            lines[part.label] += amount
        return lines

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

    def __init__(
        self, excerpt: Excerpt, vocabulary: Vocabulary, known_words: int = 0, labels: Sequence[str] = ()
    ) -> None:
        """The first `known_words` of the vocabulary were learnt from an earlier text. `labels` are the model's."""
        self._text = excerpt.text
        label_ids = {folded(label): index for index, label in enumerate(labels)}
        self._to_label = np.array([label_ids.get(folded(part.label), NO_ID) for part in self._text.parts], np.int32)
        self._has_labels = bool(labels)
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
        return self._to_vocabulary[self._ids[self._in_file(positions)]]

    def labels_at(self, positions: np.ndarray) -> np.ndarray | None:
        """Their ids, or NO_ID for a token that has none. None if the model has no labels at all."""
        return self._to_label[self._text.parts_at(self._in_file(positions))] if self._has_labels else None

    def first(self, tokens: int) -> np.ndarray:
        return self[np.arange(min(len(self), tokens))]

    def _in_file(self, positions: np.ndarray) -> np.ndarray:
        return positions + self._skipped[np.searchsorted(self._ends, positions, "right")]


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
