"""Work is done in batches: large enough to be quick, and small enough that memory stays flat."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

Item = TypeVar("Item")


def batched(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    """As `itertools.batched`, which Python has only from 3.12 on."""
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch
