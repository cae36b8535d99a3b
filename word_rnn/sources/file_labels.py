"""The labels that `--label_by file` gives."""

import os
import re
from collections import Counter
from pathlib import Path

from word_rnn.sources.names import PACKED_ENDINGS

_ROLE = re.compile(r"(?i)(^|[._ -])(train(ing)?|val(id|idation)?|dev|test(ing)?|input)\d*$")


def file_labels(files: list[Path], has_splits: bool) -> dict[Path, str]:
    """Each file's name without its ending, after as many of its folders as tell it from the others.

    `blog/train.txt` and `blog/valid.txt` are both `blog`.
    """
    parts_of = {file: _telling_parts(file, has_splits) for file in files}
    different = set(parts_of.values())
    endings = Counter(parts[start:] for parts in different for start in range(len(parts)))

    def label(parts: tuple[str, ...]) -> str:
        shortest_first = (parts[start:] for start in reversed(range(len(parts))))
        return "/".join(next((ending for ending in shortest_first if endings[ending] == 1), parts[-1:]))

    return {file: label(parts) for file, parts in parts_of.items()}


def _telling_parts(file: Path, has_splits: bool) -> tuple[str, ...]:
    name = Path(file.stem).stem if file.suffix in PACKED_ENDINGS else file.stem
    folders = Path(os.path.abspath(file)).parts[1:-1]
    if has_splits or name in ("train", "input"):
        return tuple(filter(None, (_ROLE.sub("", part) for part in (*folders, name))))
    return (*folders, name)
