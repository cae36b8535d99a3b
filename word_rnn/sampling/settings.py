"""The options of `sample` and of `LanguageModel.generate`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from word_rnn.messages import WordRnnError
from word_rnn.options import ENCODING, SOME_TEXT, Heading, at_least, between, checked_values, one_of, option, positive

BEAM_SEARCH = 2  # of --pick
GREEDY = 0  # of --sample
DRAW_AFTER_LINE_END = 2
# Whoever gives one of these gets just that, with none of the model's own way of drawing.
DRAWING_OPTIONS = ("temperature", "top_k", "top_p", "sample", "pick")


@dataclass(frozen=True)
class SampleSettings:
    _text = Heading("Start and length")
    prime: str = option("", "text to continue")
    n: int | None = option(
        None, "words and marks to write (--pick 2 counts the prime too); without it, about 200", at_least(0), ("-n",)
    )
    sentences: int | None = option(None, "generate this many whole sentences instead", at_least(1))
    lines: int | None = option(None, "generate this many whole lines instead", at_least(1))
    stop: str | None = option(None, "end before this text", SOME_TEXT)
    min_chars: int = option(0, "no sample is shorter", at_least(0))
    max_chars: int | None = option(None, "no sample is longer", at_least(1))
    count: int = option(1, "how many samples to write", between(1, 10_000), ("--count", "-c"))
    no_echo: bool = option(False, "give the continuation without the prime")

    _steering = Heading("Steering")
    label: str | None = option(
        None, "write under this label, of a model trained with --label_by; without it, one is drawn", value="NAME"
    )
    contains: tuple[str, ...] | None = option(
        None, "each sample holds this word or phrase, in any letter case; give it again for more", value="TEXT"
    )
    ends_with: str | None = option(None, "each sample ends on this word or phrase, before its closing marks")

    _drawing = Heading("Drawing; without --temperature, --top_k, --top_p, --sample and --pick, the model's own way")
    temperature: float = option(1.0, "below 1 is safer, above 1 is wilder, 0 is greedy", at_least(0))
    top_k: int = option(0, "draw from the k likeliest words; 0 for all", at_least(0))
    top_p: float = option(1.0, "draw from the likeliest words that hold this much probability", positive(1))
    sample: int = option(1, "0: the likeliest word; 1: draw each word; 2: draw only after a line end", one_of(0, 1, 2))
    pick: int = option(1, "1: word by word; 2: beam search", one_of(1, 2))
    width: int = option(4, "how many texts beam search keeps in the running", between(1, 1_000))
    seed: int | None = option(None, "makes the draws repeatable", at_least(0))

    _rules = Heading("What to avoid")
    ban: tuple[str, ...] = option((), "never these words, in any letter case; * stands for any letters")
    unique: bool = option(False, "no sample is empty, repeated, or taken whole from the training text")
    no_repeat_ngram: int = option(0, "never repeat this many words and marks in a row; 0 allows repeats", at_least(0))
    corpus: str | None = option(None, "the training text; reports the longest run that each sample copied from it")
    max_copied: int | None = option(None, "reject samples that copy more words and marks in a row", at_least(1))
    keep_private: bool = option(False, "allow the long numbers, addresses and codes that the text has only a few times")
    input_encoding: str | None = option(None, "the encoding of --corpus, if it is not detected", ENCODING)

    @property
    def is_random(self) -> bool:
        return self.pick != BEAM_SEARCH and self.sample != GREEDY and self.temperature > 0

    @property
    def is_steered(self) -> bool:
        return bool(self.contains) or self.ends_with is not None

    @property
    def needs_checking(self) -> bool:
        """Whether a sample can be cut or rejected once it is made."""
        return any([self.stop, self.min_chars, self.max_chars, self.unique, self.corpus, self.is_steered])


def sample_settings(options: Mapping[str, Any]) -> SampleSettings:
    settings = SampleSettings(**checked_values(SampleSettings, options))
    if settings.max_copied is not None and settings.corpus is None:
        raise WordRnnError("--max_copied needs --corpus, the text to compare with.")
    if settings.sentences and (settings.lines or settings.n is not None):
        raise WordRnnError("--sentences sets the length, as -n and --lines do. Give only one of them.")
    if settings.max_chars and settings.min_chars > settings.max_chars:
        raise WordRnnError(f"--min_chars {settings.min_chars} is above --max_chars {settings.max_chars}. Swap them.")
    if settings.is_steered and settings.pick == BEAM_SEARCH:
        raise WordRnnError("Beam search cannot be steered by --contains or --ends_with. Leave out --pick 2.")
    return settings
