"""The labels of a text: their names, and whether they are of any use."""

import unicodedata
from collections.abc import Iterable, Mapping

from word_rnn.messages import WordRnnError, counted, one_line
from word_rnn.sources.rules import BY_FILE, BY_SPEAKER, ReadingRules

MAX_LABELS = 1000
MAX_LABELS_A_LINE = 0.75
_MOST_LISTED = 12
_TOO_MANY = "A label must have examples to be learnt from. Give --label_by something that recurs."


def folded(label: str) -> str:
    """Labels that differ only in case or spacing are the same."""
    return _tidied(label).casefold()


def _tidied(label: str) -> str:
    return unicodedata.normalize("NFC", " ".join(label.split()))


class LabelNames:
    """Spells each label as it was first spelled."""

    def __init__(self, rules: ReadingRules) -> None:
        self._label_by = rules.label_by
        self._names = {"": ""}

    def name_of(self, label: str) -> str:
        name = self._names.setdefault(folded(label), _tidied(label))
        if len(self._names) > MAX_LABELS + 1:
            raise WordRnnError(f"--label_by {self._label_by} gives over {MAX_LABELS:,} labels, the limit. {_TOO_MANY}")
        return name


def require_useful(lines: Mapping[str, int], label_by: str) -> None:
    """`lines` says how many each label has, and "" how many have none."""
    labels = lines.keys() - {""}
    if not labels and label_by == BY_SPEAKER:
        raise WordRnnError("--label_by speaker finds no speakers. A turn must start as 'Ana: Hello' or 'ANA.' does.")
    if not labels:
        raise WordRnnError(f"--label_by {label_by} finds no labels. Give a filled column, or 'speaker' or 'file'.")
    labelled = sum(lines[label] for label in labels)
    if label_by != BY_FILE and len(labels) > MAX_LABELS_A_LINE * labelled:
        found = f"{counted(len(labels), 'label')} to {counted(labelled, 'text')}"
        raise WordRnnError(f"--label_by {label_by} gives {found}, a different one to nearly each. {_TOO_MANY}")


def describe_labels(lines: Mapping[str, int], rules: ReadingRules) -> str:
    unit = "item" if rules.has_items else "line"
    commonest = sorted(lines.keys() - {""}, key=lambda label: (-lines[label], label))
    listing = listed(f"{label} {lines[label]:,}" for label in commonest)
    without = f" {counted(lines[''], unit)} will be learnt with no label." if lines.get("") else ""
    return f"{counted(len(commonest), 'label')}, with the number of their {unit}s: {listing}.{without}"


def listed(labels: Iterable[str], most: int = _MOST_LISTED) -> str:
    names = [one_line(label[:60]) for label in labels]
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if names[most:] else "")
