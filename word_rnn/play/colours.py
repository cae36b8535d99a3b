"""A text cut into pieces, with how much each word surprises the model."""

from dataclasses import dataclass
from itertools import pairwise

from word_rnn.play.playable import Playable
from word_rnn.scoring.lines import word_edges
from word_rnn.tokens.reader import Reader


@dataclass(frozen=True)
class Piece:
    text: str
    bits: float | None = None  # white space has none
    unknown: bool = False


def pieces(model: Playable, reader: Reader, line: str, label: str | None) -> list[Piece]:
    """A line is scored on its own, as by `word-rnn score`."""
    (score,) = model.score([line], per_word=True, no_line_end=True, label=label)
    parts = reader.cut(score.text)
    written = parts[1::2]
    edges = word_edges(reader, written, reader.tokens(score.text.rstrip(" ")))
    found = [Piece(parts[0])]
    for word, (start, stop), space in zip(written, pairwise(edges), parts[2::2], strict=True):
        own = (score.words or [])[start:stop]
        bits = sum(token.surprisal for token in own) if own else None
        found += [Piece(word, bits, any(token.unknown for token in own)), Piece(space)]
    return found
