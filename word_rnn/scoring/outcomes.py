"""The closing lines of `score --against`: how many of the pairs the model got right."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from word_rnn.messages import counted, note, one_line
from word_rnn.scoring.tables import RowScore


@dataclass
class _Outcomes:
    of_all: Counter[str] = field(default_factory=Counter)
    of_known_words: Counter[str] = field(default_factory=Counter)

    def add(self, outcome: str, has_unknown_words: bool) -> None:
        self.of_all[outcome] += 1
        self.of_known_words[outcome] += not has_unknown_words

    def __str__(self) -> str:
        line = f"{self.of_all['win']} wins, {self.of_all['tie']} ties, {self.of_all['loss']} losses"
        if pairs := self.of_all.total():
            line += f": {self.of_all['win'] / pairs:.1%} of the pairs are wins"
        if 0 < (known := self.of_known_words.total()) < pairs:
            line += f", and {self.of_known_words['win'] / known:.1%} of the {known} with no unknown word"
        return line


def counting_outcomes(rows: Iterable[RowScore]) -> Iterator[RowScore]:
    """Passes the rows on. When they are through, it gives a line for each file of a folder, and one for all."""
    of_files: dict[str | None, _Outcomes] = defaultdict(_Outcomes)
    total = _Outcomes()
    incomplete = 0
    for score in rows:
        for outcomes in (of_files[score.file], total):
            if score.outcome:
                outcomes.add(score.outcome, bool(score.unknown or score.unknown_against))
        incomplete += not score.outcome
        yield score
    if incomplete:
        note(f"Pairs with an empty cell, which are not counted: {incomplete}")
    names = list(filter(None, of_files))
    for name in names:
        note(f"{one_line(name)}: {of_files[name]}")
    note(f"In {counted(len(names), 'file')}: {total}" if names else str(total))
