"""What the user is told about the reading of their files, so that no word is lost unseen."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from word_rnn.messages import note

QUIET_LOSS = 1 / 20  # of a file's words; more is a warning
MUCH = 1 / 8  # of a line's characters, and of a text's lines

_WORD = re.compile(r"[^\W_]+")
_ODD_SIGN = re.compile(r'[0-9<{}\\\]=|]|":|[,;]\w')  # a quick test, which most lines of language fail
_NOT_LANGUAGE = re.compile(
    r"<(?!unk>)[/@#!?]?\w[^<>]*>|[{}]|\\[a-z]+|\[\[|]]"  # markup
    r'|"\w+" ?:.*|=["\w]\S*|(?:[,;|][\w.]+){2,}|\d[0-9a-f]{20,}'  # data
    r"|^(?:\[|\W*\d+\W\d+\W\d+\W+)\d+:\d\d.*|(?:^|\d{4}\D{1,5})\d+:\d\d|\d+:\d\d(?: ?[AP]M)?]?$"  # times
    r"|\d+(?:\W+\d+){3,}|\d{4}\W+\d+\W+\d+|\d+\W\d+\W\d{4}",  # rows of numbers, and dates
    re.ASCII,
)


@dataclass
class Notes:
    """About one file."""

    notices: dict[str, bool] = field(default_factory=dict)  # worded to follow its name; true for a warning
    left_out: dict[str, int] = field(default_factory=dict)  # how many words, of what
    learnt: float = 0  # words
    odd: float = 0  # those words, weighted by the share of the lines around them that are not language
    odd_line: str = ""
    bytes_read: int = 0  # so far
    announced_as: str = ""  # given the file's name here, each notice is printed at once

    def say(self, notice: str, is_warning: bool = False) -> None:
        self.notices[notice] = is_warning
        if self.announced_as:
            note(f"{self.announced_as} {notice}")

    def leave_out(self, what: str, *texts: str) -> None:
        """Whatever takes words out of a text passes them here."""
        if words := len(_WORD.findall(" ".join(texts))):
            self.left_out[what] = self.left_out.get(what, 0) + words

    def learn(self, piece: str) -> str:
        """To be quick, it judges a long piece by five stretches of it."""
        stretches = (piece[start : start + 1000] for start in range(0, len(piece), max(1000, len(piece) // 5)))
        sample = "\n".join(stretches)
        words = len(_WORD.findall(sample)) * len(piece) / max(1, len(sample))
        lines = list(filter(None, sample.splitlines()))
        suspects = filter(_ODD_SIGN.search, lines)
        odd_lines = [line for line in suspects if len("".join(_NOT_LANGUAGE.findall(line))) > MUCH * len(line)]
        self.learnt += words
        self.odd += words * len(odd_lines) / max(1, len(lines))
        self.odd_line = max([self.odd_line, *odd_lines], key=len)[:100]
        return piece


def describe(notes_of: Mapping[Path, Notes]) -> list[str]:
    """A line for each thing that there is to say, however many files it is true of."""
    said: dict[tuple[str, bool], list[Path]] = defaultdict(list)
    losses: dict[tuple[str, bool], list[Path]] = defaultdict(list)
    for path, notes in notes_of.items():
        for notice, warns in notes.notices.items():
            said[notice, warns].append(path)
        if notes.left_out:
            losses["; ".join(notes.left_out), _loss([notes])[1] > QUIET_LOSS].append(path)
    lines = {}
    for (notice, warns), paths in said.items():
        lines[f"{'Each of ' if paths[1:] else ''}{list_files(paths)} {notice}"] = warns
    for (what, warns), paths in losses.items():
        words, share = _loss([notes_of[path] for path in paths])
        lines[f"Leaving out {words:,} words ({share:.1%}) of {list_files(paths)}: {what}. --raw keeps them."] = warns
    if sum(notes.odd - MUCH * notes.learnt for notes in notes_of.values()) > 0:
        path = max(notes_of, key=lambda path: notes_of[path].odd)
        cure = "Take it out of what word-rnn text prints, or name a table's text with --column."
        example = f"From {path.name}: {notes_of[path].odd_line}"
        lines[f"Much of what will be learnt is markup, data or time stamps, not language. {cure} {example}"] = True
    return [f"warning: {line}" if warns else line for line, warns in lines.items()]


def _loss(all_notes: list[Notes]) -> tuple[int, float]:
    words = sum(sum(notes.left_out.values()) for notes in all_notes)
    return words, words / (words + sum(notes.learnt for notes in all_notes))


def list_files(paths: Sequence[Path], most: int = 8) -> str:
    names = ", ".join(path.name for path in paths[:most])
    return names + (f" and {len(paths) - most:,} more" if len(paths) > most else "")
