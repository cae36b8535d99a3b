"""The options of `sample` and of `LanguageModel.generate`."""

from dataclasses import dataclass

from word_rnn.options import at_least, between, one_of, option, positive
from word_rnn.text.decoding import ENCODING


@dataclass(frozen=True)
class SampleSettings:
    """Generation"""

    prime: str = option("", "text to continue")
    n: int = option(200, "tokens to generate; beam search counts the prime too", at_least(0), ("-n",))
    lines: int | None = option(None, "generate this many whole lines instead", at_least(1))
    count: int = option(1, "samples, made in one batch", between(1, 10_000), ("--count", "-c"))
    sample: int = option(1, "0: the likeliest word; 1: draw each word; 2: draw only after a line end", one_of(0, 1, 2))
    pick: int = option(1, "1: word by word; 2: beam search", one_of(1, 2))
    width: int = option(4, "hypotheses that beam search keeps", between(1, 1_000))
    temperature: float = option(1.0, "below 1 is safer, above 1 is wilder, 0 is greedy", at_least(0))
    top_k: int = option(0, "draw from the k likeliest words; 0 for all", at_least(0))
    top_p: float = option(1.0, "draw from the likeliest words that hold this much probability", positive(1))
    no_repeat_ngram: int = option(0, "never repeat a run of this many tokens; 0 allows repeats", at_least(0))
    seed: int | None = option(None, "makes the draws repeatable", at_least(0))
    corpus: str | None = option(None, "the training text; reports the longest run that each sample copied from it")
    max_copied: int | None = option(None, "reject samples that copy more tokens in a row than this", at_least(1))
    input_encoding: str | None = option(None, "the encoding of --corpus, if it is not detected", ENCODING)
