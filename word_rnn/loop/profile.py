"""Where a run's time goes, by nested section."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass


@dataclass
class CompiledTimes:
    """A compiled function's first call, which traces and compiles it, apart from its other calls."""

    compile_seconds: float = 0.0
    calls: int = 0
    call_seconds: float = 0.0

    @contextmanager
    def timing(self) -> Iterator[None]:
        start = time.perf_counter()
        yield
        if self.compile_seconds:
            self.calls += 1
            self.call_seconds += time.perf_counter() - start
        else:
            self.compile_seconds = time.perf_counter() - start


class Profile:
    def __init__(self, clock: Callable[[], float] = time.perf_counter) -> None:
        self.clock = clock
        self.seconds: dict[str, float] = defaultdict(float)  # by slash-separated path, in order of first entry
        self._path: list[str] = []

    @contextmanager
    def section(self, name: str) -> Iterator[None]:
        self._path.append(name)
        path = "/".join(self._path)
        start = self.clock()
        self.seconds.setdefault(path, 0.0)
        try:
            yield
        finally:
            self.seconds[path] += self.clock() - start
            self._path.pop()

    def table(self) -> str:
        rows = list(self._rows(""))
        total = sum(seconds for depth, _, seconds in rows if depth == 0) or 1.0
        lines = [f"{'  ' * depth + name:<40}{seconds:10.2f}{seconds / total:8.1%}" for depth, name, seconds in rows]
        return "\n".join([f"{'Section':<40}{'Seconds':>10}{'Share':>8}", *lines])

    def _rows(self, parent: str) -> Iterator[tuple[int, str, float]]:
        children = {path: seconds for path, seconds in self.seconds.items() if path.rpartition("/")[0] == parent}
        for path, seconds in children.items():
            yield path.count("/"), path.rpartition("/")[2], seconds
            yield from self._rows(path)
        if parent and children:
            yield parent.count("/") + 1, "Other", self.seconds[parent] - sum(children.values())
