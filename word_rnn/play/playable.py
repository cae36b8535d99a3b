"""What the page needs of a model. A `LanguageModel` has it all."""

from collections.abc import Iterable
from typing import Any, Protocol

from word_rnn.predictors.next_words import Prediction
from word_rnn.sampling.accepting import Sample
from word_rnn.scoring.lines import LineScore


class Playable(Protocol):
    @property
    def vocabulary(self) -> tuple[str, ...]: ...

    def generate(self, prime: str = "", n: int | None = None, **options: Any) -> str: ...

    def samples(self, prime: str = "", n: int | None = None, **options: Any) -> list[Sample]: ...

    def score(self, lines: list[str], per_word: bool = False, **options: Any) -> list[LineScore]: ...

    def predict(self, context: str = "", top: int = 10, *, complete: bool = False) -> list[Prediction]: ...

    def unknown_words(self, text: str) -> list[str]: ...

    def encode(self, text: str) -> list[int]: ...

    def decode(self, ids: Iterable[int]) -> str: ...
