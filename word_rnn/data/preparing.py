"""From `--data_dir` to tokenised training, validation and test text, with a line for each decision on the way."""

import math
import mimetypes
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from word_rnn.cache_folder import cache_folder
from word_rnn.data.cache import tokenize_files
from word_rnn.data.corpus import Excerpt, hold_out
from word_rnn.data.settings import TextSettings, rules_from_flags
from word_rnn.messages import WordRnnError, note
from word_rnn.options import as_setting, paths_in
from word_rnn.sources import layout
from word_rnn.sources.documents import Document, first_look
from word_rnn.sources.finding import Sources, find_sources
from word_rnn.sources.formats.records import is_table
from word_rnn.sources.notes import QUIET_LOSS, Notes, describe, list_files
from word_rnn.sources.rules import ReadingRules
from word_rnn.sources.supplied import find_again, write_python_reference, write_texts
from word_rnn.tokens.tokenizers import TOKENIZERS, Tokenizer

ORIGINAL_DEFAULT = Path("data/tinyshakespeare")
MIN_TRAINING_TOKENS = 4
MAX_SURVEYED_FILES = 40

_LAYOUTS = {
    "prose": "Reading prose: a paragraph is one line, however it was wrapped, and a sample is a few sentences. "
    "--layout lines keeps the lines.",
    "lines": "Reading lines: they keep their order and indentation, and a sample is a run of them. For one post or "
    "poem a sample, use --layout items; --layout prose joins the lines.",
    "items": "Reading independent items, such as jokes or names: they are shuffled, and a sample is one of them. "
    "--layout lines keeps their order.",
}


@dataclass(frozen=True)
class Choices:
    """Which files are read, and how."""

    paths: list[Path]  # the files and folders that were named
    sources: Sources
    rules: ReadingRules
    tokenizer: Tokenizer
    decisions: list[str]  # lines for the user


@dataclass(frozen=True)
class Splits(Choices):
    train: Excerpt
    valid: Excerpt | None
    test: Excerpt | None

    @property
    def fingerprint(self) -> str:
        """Equal for the same training and validation tokens, however their files were saved."""
        texts = [self.train.text, *([self.valid.text] if self.valid else [])]
        return "+".join(dict.fromkeys(text.fingerprint for text in texts))


@contextmanager
def choose_reading(
    settings: TextSettings,
    *,
    texts: Iterable[str] | None = None,
    rules: ReadingRules | None = None,
    same_text: bool = False,
    exclude: Sequence[Path] = (),
) -> Iterator[Choices]:
    """`rules` are those of a stored model. With `same_text` they hold in full, and nothing is decided anew.

    The files can be read only within this block, since those of a zip are then deleted.
    """
    is_settled = rules is not None and same_text
    if rules is None or not same_text:
        rules = rules_from_flags(settings, inherited=rules)
    elif settings.column and rules.records:
        rules = replace(rules, column=settings.column)
    paths = _locate(settings, texts, rules)
    as_asked = replace(rules, column=settings.column)  # so that a resumed run finds the same files
    with find_sources(paths, settings.input_encoding, as_asked, [*exclude, cache_folder()]) as sources:
        tokenizer = settings.tokenizer or "words"
        decisions: list[str] = []
        if not is_settled:
            rules, tokenizer, decisions = _survey(sources.train, settings, rules)
        decisions = _about_left_out(sources) + decisions
        yield Choices([path.resolve() for path in paths], sources, rules, TOKENIZERS[tokenizer], decisions)


def read_corpus(settings: TextSettings, **options: Any) -> Splits:
    """The options are those of `choose_reading`."""
    with choose_reading(settings, **options) as choices:
        return _read_splits(choices, settings)


def _read_splits(choices: Choices, settings: TextSettings) -> Splits:
    sources = choices.sources
    notes_of: dict[Path, Notes] = {}

    def read(paths: list[Path], shuffle: bool = False) -> Excerpt:
        text = tokenize_files(paths, choices.tokenizer, settings.input_encoding, choices.rules, shuffle)
        notes_of.update(zip(paths, text.notes, strict=True))
        if all(word.isspace() for word in text.words):
            causes = describe(notes_of) or ["Put text in it, or leave it out."]
            raise WordRnnError(f"{list_files(paths)} is empty: it has no words to learn. {causes[-1]}")
        return Excerpt(text, [(0, len(text))])

    train = read(sources.train, shuffle=choices.rules.has_items)
    valid = read(sources.valid) if sources.valid else None
    test = read(sources.test) if sources.test else None
    if len(train) < MIN_TRAINING_TOKENS:
        cure = f"Training needs at least {MIN_TRAINING_TOKENS} words, and thousands to learn anything."
        raise WordRnnError(f"{list_files(sources.train)} is too short. {cure}")
    if valid is None:
        train, valid = hold_out(train.text, settings.valid_fraction, choices.rules.has_items)
    decisions = choices.decisions + describe(notes_of)
    return Splits(choices.paths, sources, choices.rules, choices.tokenizer, decisions, train, valid, test)


def reread(
    settings: Mapping[str, Any], rules: ReadingRules, tokenizer: Tokenizer, fingerprint: str | None
) -> Splits | None:
    """The text of an earlier run with these stored settings, if it is still there and the same."""
    if not settings.get("data_dir"):
        return None
    given = {option.name: settings[option.name] for option in fields(TextSettings) if option.name in settings}
    saved_in = Path(settings.get("save_dir", ""))
    given["data_dir"] = as_setting([find_again(path, saved_in) for path in paths_in(settings["data_dir"])])
    exclude = [Path(settings[name]) for name in ("save_dir", "log_dir") if settings.get(name)]
    try:
        text_settings = replace(TextSettings(**given), tokenizer=tokenizer.name)
        splits = read_corpus(text_settings, rules=rules, same_text=True, exclude=exclude)
    except WordRnnError:
        return None
    return splits if splits.fingerprint == fingerprint else None


def _locate(settings: TextSettings, texts: Iterable[str] | None, rules: ReadingRules) -> list[Path]:
    if texts is not None:
        return [write_texts(texts, as_records=rules.records)]
    if settings.data_dir is not None:
        return paths_in(settings.data_dir)
    if (ORIGINAL_DEFAULT / "input.txt").exists():
        return [ORIGINAL_DEFAULT]
    note(f"No --data_dir, and no {ORIGINAL_DEFAULT / 'input.txt'}: training on the Python language reference.")
    return [write_python_reference()]


def _about_left_out(sources: Sources) -> list[str]:
    """A warning, unless the file is small beside the training text, or a picture or the like."""
    small = QUIET_LOSS * sum(path.stat().st_size for path in sources.train)
    notes_of = {}
    for path, reason in sources.left_out.items():
        is_media = re.match("image|audio|video", mimetypes.guess_type(path)[0] or "")
        is_loss = path.is_file() and path.stat().st_size > small and not is_media
        notes_of[path] = Notes({f"is left out: {reason}.": is_loss})
    return describe(notes_of)


def _survey(paths: list[Path], settings: TextSettings, rules: ReadingRules) -> tuple[ReadingRules, str, list[str]]:
    """From the start of the files, decides what the flags left open. Returns rules, tokenizer and decisions."""
    surveyed = paths[:: math.ceil(len(paths) / MAX_SURVEYED_FILES)]
    if rules.column:
        surveyed = list(dict.fromkeys(surveyed + [path for path in paths if is_table(path)][:1]))
    documents = [first_look(path, settings.input_encoding, rules) for path in surveyed]
    columns = {document.column for document in documents if document.column}
    if rules.column and not columns:
        raise WordRnnError(f"{paths[0]} is not a table with a column {rules.column!r}. Leave --column out.")

    wrapped = [rules.clean and document.is_wrapped() for document in documents]
    votes: Counter[str] = Counter()  # in characters, so that a book outweighs a note
    for document, is_wrapped in zip(documents, wrapped, strict=True):
        votes[_layout_of(document, is_wrapped, rules)] += sum(map(len, document.first_texts))
    chosen = votes.most_common(1)[0][0] if settings.layout == "auto" else settings.layout
    may_unwrap = settings.layout != "lines" and rules.clean and (chosen == "prose" or any(wrapped))
    unwrap = "where wrapped" if may_unwrap else "never"
    rules = replace(
        rules,
        column=rules.column or (columns.pop() if len(columns) == 1 else None),
        strip_markup=rules.clean and any(document.is_markdown or not document.sample.is_code for document in documents),
        layout=chosen,
        unwrap="always" if settings.layout == "prose" else unwrap,
        blank_lines_end_items=settings.layout == "items",
    )

    decisions = []
    if settings.layout == "auto" and not rules.leaves_lines_alone:
        decisions.append(_LAYOUTS[chosen] + (" --layout files makes a sample a whole file." if paths[1:] else ""))
        if chosen != "prose" and may_unwrap:
            decisions.append("Text that was wrapped is joined into paragraphs. --layout lines keeps its lines.")
    tokenizer = settings.tokenizer
    if tokenizer is None and rules.clean:
        texts = [text for document in documents for text in document.first_texts]
        if chosen == "items" and layout.are_names([text.strip() for text in texts if text.strip()]):
            tokenizer = "chars"
            decisions.append("The items are a word or so each: learning by character. --tokenizer overrides that.")
        elif layout.is_segmented("\n".join(texts)):
            tokenizer = "whitespace"
            decisions.append("The text is already split into words: keeping them. --tokenizer overrides that.")
    return rules, tokenizer or "words", decisions


def _layout_of(document: Document, is_wrapped: bool, rules: ReadingRules) -> str:
    if document.kind == "records":
        return "items"
    if document.kind == "turns" or not rules.clean:
        return "lines"
    if is_wrapped or document.sample.has_paragraph_lines():
        return "prose"
    return "items" if document.sample.is_list() else "lines"
