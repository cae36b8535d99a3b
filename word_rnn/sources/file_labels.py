"""The labels that `--label_by file` gives."""

import os
import re
from collections import Counter
from collections.abc import Container
from pathlib import Path

from word_rnn.sources.names import PACKED_ENDINGS

_ROLE = re.compile(r"(?i)(^|[._ -])(train(ing)?|val(id|idation)?|dev|test(ing)?|input)\d*$")


def file_labels(files: list[Path], in_splits: Container[Path]) -> dict[Path, str]:
    """Each file's name without its ending, after as many of its folders as tell it from the others.

    `blog/train.txt` and `blog/valid.txt` are both `blog`, if they are `in_splits`.
    """
    parts_of = {file: _telling_parts(file, file in in_splits) for file in files}
    different = set(map(_folded, parts_of.values()))
    endings = Counter(parts[start:] for parts in different for start in range(len(parts)))

    def label(parts: tuple[str, ...]) -> str:
        shortest_first = (parts[start:] for start in reversed(range(len(parts))))
        return "/".join(next((ending for ending in shortest_first if endings[_folded(ending)] == 1), parts[-1:]))

    return {file: label(parts) for file, parts in parts_of.items()}


def _folded(parts: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(map(str.casefold, parts))


def _telling_parts(file: Path, is_of_a_split: bool) -> tuple[str, ...]:
    name = Path(file.stem).stem if file.suffix in PACKED_ENDINGS else file.stem
    folders = Path(os.path.abspath(file)).parts[1:-1]
    if is_of_a_split or name in ("train", "input"):
        return tuple(filter(None, (_ROLE.sub("", part) for part in (*folders, name))))
    return (*folders, name)
