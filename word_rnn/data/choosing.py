"""Chooses which files are read and how, with a line for each decision on the way."""

import mimetypes
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from word_rnn.cache_folder import cache_folder
from word_rnn.data.settings import TextSettings, rules_from_flags
from word_rnn.data.surveying import survey
from word_rnn.data.tokenized import Part
from word_rnn.messages import note
from word_rnn.options import paths_in
from word_rnn.sources.file_labels import file_labels
from word_rnn.sources.finding import Sources, find_sources
from word_rnn.sources.looks import Looks
from word_rnn.sources.notes import QUIET_LOSS, Notes, describe
from word_rnn.sources.rules import BY_FILE, ReadingRules
from word_rnn.sources.supplied import write_python_reference, write_texts
from word_rnn.tokens.tokenizers import TOKENIZERS, Tokenizer

ORIGINAL_DEFAULT = Path("data/tinyshakespeare")


@dataclass(frozen=True)
class Choices:
    """Which files are read, and how."""

    paths: list[Path]  # the files and folders that were named
    sources: Sources
    rules: ReadingRules
    tokenizer: Tokenizer
    decisions: list[str]  # lines for the user

    def parts_of_files(self) -> dict[Path, Part]:
        """Each path that was named is one text. With a label of its own, so is each file."""
        sources = self.sources
        if self.rules.label_by == BY_FILE:
            in_splits = {path for text in sources.texts if text.valid or text.test for path in text.files}
            labels = file_labels(sources.files, in_splits)
            return {path: Part(number, labels[path]) for number, path in enumerate(sources.files)}
        parts: dict[Path, Part] = {}
        for number, text in enumerate(sources.texts):
            for path in text.files:
                parts.setdefault(path, Part(number))
        return parts


@contextmanager
def choose_reading(
    settings: TextSettings,
    *,
    texts: Iterable[str] | None = None,
    rules: ReadingRules | None = None,
    same_text: bool = False,
    exclude: Sequence[Path] = (),
    looks: Looks | None = None,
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
    as_asked = replace(rules, column=settings.column, label_by=settings.label_by)  # so a resumed run finds the same
    look = partial((looks or Looks()).start_of, encoding=settings.input_encoding, rules=as_asked)
    with find_sources(paths, look, settings.column, [*exclude, cache_folder()]) as sources:
        tokenizer = settings.tokenizer or "words"
        decisions: list[str] = []
        if not is_settled:
            rules, tokenizer, decisions = survey(sources, look, settings, rules)
        decisions = _about_left_out(sources) + decisions
        yield Choices([path.resolve() for path in paths], sources, rules, TOKENIZERS[tokenizer], decisions)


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
