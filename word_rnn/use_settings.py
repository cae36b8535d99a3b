"""The options of the commands that use a model, and of the methods behind them. `sample` has more of its own."""

from dataclasses import dataclass
from typing import Any

from word_rnn.messages import WordRnnError
from word_rnn.options import ENCODING, at_least, between, checked_values, one_of, option

MAX_WEIGHT = 1_000_000_000
# Of rescoring. A recogniser has a language model of its own, so ours should only tip the balance.
DEFAULT_LM_WEIGHT = 0.4
DEFAULT_WORD_BONUS = 1.0


@dataclass(frozen=True)
class ScoreSettings:
    per_word: bool = option(False, "a row for each word and each punctuation mark")
    per_written_word: bool = option(False, "a row for each word as written between spaces")
    no_line_end: bool = option(False, "for fragments: do not score the line end")
    unknown: str | None = option(
        None,
        "score an unknown word by its letters, or as any unknown word; without it spelled, unless a network is bare",
        one_of("spelled", "pooled"),
    )


@dataclass(frozen=True)
class UseSettings(ScoreSettings):
    mix: str = option(
        "all",
        "the network with word counts and recent words, with one of them, or alone",
        one_of("all", "counts", "recent", "network"),
    )
    label: str | None = option(None, "read the text under this label, of a model trained with --label_by", value="NAME")
    input_encoding: str | None = option(None, "the text's encoding, where it is not detected", ENCODING, value="NAME")
    column: str | None = option(None, "score this column of a CSV, TSV or JSON table", value="COLUMN")
    context: str | None = option(None, "rows with the same value here form one running text", value="COLUMN")
    order: str | None = option(None, "the numbers that order the rows of a running text", value="COLUMN")
    against: str | None = option(None, "say if each row is likelier than this column", value="COLUMN")
    cache: bool = option(False, "mix in a neural cache of recent words")
    valid: str | None = option(None, "text to fit the cache on; without it, the run's validation text", value="FILE")
    top: int = option(10, "how many words to list", at_least(1))
    candidates: tuple[str, ...] | None = option(None, "rank these words or phrases instead")
    complete: bool = option(False, "the last word is unfinished: list the words that begin so")
    lm_weight: float | None = option(
        None, f"the weight of our log probability; without it {DEFAULT_LM_WEIGHT}, or tuned", between(0, MAX_WEIGHT)
    )
    word_bonus: float | None = option(
        None,
        f"added for each word; without it {DEFAULT_WORD_BONUS:g}, or 0 beside --lm_weight, or tuned",
        between(-MAX_WEIGHT, MAX_WEIGHT),
    )
    references: str | None = option(
        None, "TSV of id and text: tunes the weights and reports word error rates", value="FILE"
    )
    json: bool = option(False, "print JSON")
    port: int | None = option(None, "on 127.0.0.1; without it 7860, or any that is free", between(0, 65_535))


def check(**values: Any) -> None:
    checked_values(UseSettings, values)


def checked_text(text: object, what: str) -> str:
    if not isinstance(text, str):
        raise WordRnnError(f"{what} is {text!r:.60}, not text. For an empty cell, pandas has .fillna('').")
    return text
