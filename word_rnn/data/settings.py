"""The options of `train` that say which text to learn, and how to read it."""

from dataclasses import dataclass

from word_rnn.messages import WordRnnError
from word_rnn.options import ENCODING, SOME_TEXT, Heading, Paths, at_least, between, one_of, option
from word_rnn.sources.rules import BY_FILE, ReadingRules
from word_rnn.tokens.tokenizers import TOKENIZERS

MAX_VOCAB_SIZE = 2_000_000


@dataclass(frozen=True)
class TextSettings:
    _text = Heading("Text")
    data_dir: Paths | None = option(
        None,
        "files, folders or zips; without it data/tinyshakespeare, or else Python's language reference",
    )
    input_encoding: str | None = option(None, "the text's encoding, where it is not detected", ENCODING)
    column: str | None = option(None, "the column of a CSV or TSV file, or the path in JSON, that holds the text")
    label_by: str | None = option(
        None, "learn each row, turn or file under a label: a column's name, speaker or file", SOME_TEXT, value="WHAT"
    )
    layout: str = option(
        "auto",
        "prose joins wrapped lines; lines keeps them; items are separate short texts; with files, each file is one",
        one_of("auto", "prose", "lines", "items", "files"),
    )
    raw: bool = option(False, "read files as they are: choose no column, clean nothing, join no lines")
    lowercase: bool = option(False, "read all text in lower case, now and whenever the model is used")
    strip_punctuation: bool = option(False, "leave punctuation out, now and whenever the model is used")
    tokenizer: str | None = option(
        None, "how text is split into tokens, the units that are learnt; without it, usually words", one_of(*TOKENIZERS)
    )
    vocab_size: int = option(
        50_000, "the most words to keep; rarer ones become the unknown word, <unk>", between(3, MAX_VOCAB_SIZE)
    )
    min_count: int = option(1, "words seen fewer times become <unk>", at_least(1))
    valid_fraction: float | None = option(
        None,
        "the share set aside to test the model, if there is no validation file; without it 0.05, up to 100,000 tokens",
        between(0, 0.5),
    )


def rules_from_flags(settings: TextSettings, inherited: ReadingRules | None) -> ReadingRules:
    """What is settled before any text is seen. A model that is fine-tuned passes on how it treats text."""
    if settings.raw and settings.column:
        raise WordRnnError("--raw reads a table as plain text, so --column has no meaning with it. Leave one out.")
    if settings.raw and settings.label_by not in (None, BY_FILE):
        raise WordRnnError("--raw looks for no columns or speakers, so only --label_by file works with it.")
    if settings.label_by and settings.tokenizer == "classic":
        raise WordRnnError(
            "The classic tokenizer has no line ends, which --label_by needs. Choose another --tokenizer."
        )
    wants_cleaning = settings.tokenizer not in ("whitespace", "classic") or (inherited is not None and inherited.clean)
    clean = wants_cleaning and not settings.raw
    return ReadingRules(
        records=not settings.raw,
        column=settings.column,
        clean=clean,
        strip_markup=clean,
        lowercase=settings.lowercase or (inherited is not None and inherited.lowercase),
        strip_punctuation=settings.strip_punctuation or (inherited is not None and inherited.strip_punctuation),
        label_by=settings.label_by,
    )
