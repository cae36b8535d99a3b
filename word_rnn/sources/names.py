"""What the name of a file says."""

import os

STANDARD_INPUT = "-"
PACKED_ENDINGS = (".gz", ".bz2", ".xz")
Source = str | os.PathLike[str]


def name_of(source: Source) -> str:
    return "standard input" if source == STANDARD_INPUT else os.fspath(source)


def ending_of(source: Source) -> str:
    """`.csv` for `Jokes.CSV` and for `jokes.csv.gz`."""
    stem, ending = os.path.splitext(os.fspath(source).lower())
    return os.path.splitext(stem)[1] if ending in PACKED_ENDINGS else ending
