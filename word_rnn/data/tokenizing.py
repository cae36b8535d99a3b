"""Reads files, splits their text into tokens, and writes the ids of those to a file."""

import shutil
import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import count, islice
from pathlib import Path

import numpy as np

from word_rnn.data.labels import LabelNames
from word_rnn.data.tokenized import Part, Runs, TokenizedText
from word_rnn.messages import WordRnnError, note, one_line
from word_rnn.sources.as_learnt import read_by_label
from word_rnn.sources.notes import Notes, list_files
from word_rnn.sources.rules import ReadingRules
from word_rnn.tokens.tokenizers import Tokenizer

MAX_TOKEN_CHARACTERS = 10_000
MAX_DISTINCT_WORDS = 10_000_000
_UNCHECKED_BYTES = 4_000_000
_RESERVED_BYTES = 100_000_000


def write_ids(
    files: Mapping[Path, Part], tokenizer: Tokenizer, encoding: str | None, rules: ReadingRules, output: Path
) -> TokenizedText:
    """Each file belongs to its part, but for the rows or turns that have a label of their own."""
    from tqdm import tqdm  # slow to import, and most commands prepare no text

    if rules.keeps_indentation:
        tokenizer = tokenizer.with_indentation()
    ids: dict[str, int] = defaultdict(count().__next__)  # a new word gets the next id
    runs = Runs()
    labels = LabelNames(rules)
    paths = list(files)
    all_notes = [Notes() for _ in paths]
    total = sum(path.stat().st_size for path in paths)
    done = 0
    if total > 20e6 and not sys.stderr.isatty():
        note(f"Preparing {total / 1e6:,.0f} MB of text.")
    bar = tqdm(desc="Preparing text", total=total, unit="B", unit_scale=True, leave=False, disable=None)
    with bar, output.open("wb") as file:
        for path, notes in zip(paths, all_notes, strict=True):
            for label, tokens in _labelled_tokens(path, tokenizer, encoding, rules, notes):
                runs.add(Part(files[path].text, labels.name_of(label or files[path].label)), len(tokens))
                known = len(ids)
                file.write(np.fromiter(map(ids.__getitem__, tokens), np.int32, len(tokens)).tobytes())
                new_words = islice(reversed(ids), len(ids) - known)
                _check_limits(path, len(ids), longest=max(new_words, key=len, default=""))
                bar.update(done + notes.bytes_read - bar.n)
                if notes.bytes_read and file.tell() >= _UNCHECKED_BYTES:
                    _require_room(output, (done + notes.bytes_read) / max(1, total), paths)
            done += path.stat().st_size
    return TokenizedText(output, list(ids), all_notes, rules.clean, runs.parts, runs.as_array())


def _labelled_tokens(
    path: Path, tokenizer: Tokenizer, encoding: str | None, rules: ReadingRules, notes: Notes
) -> Iterator[tuple[str, list[str]]]:
    for label, pieces in read_by_label(path, encoding, rules, notes):
        yield from ((label, tokens) for tokens in tokenizer.stream(pieces, str(path)) if tokens)


def _require_room(output: Path, share_read: float, paths: list[Path]) -> None:
    """A small archive can hold more text than the disk has room for. The ids so far show what all will take."""
    written = output.stat().st_size
    to_come = written / share_read - written
    free = shutil.disk_usage(output.parent).free
    if to_come + _RESERVED_BYTES > free:
        raise WordRnnError(
            f"Once prepared, the words of {list_files(paths, 3)} need about {(written + to_come) / 1e9:,.1f} GB, which "
            f"would fill the disk of {output.parent.parent}. Make room, set WORD_RNN_CACHE, or use less text."
        )


def _check_limits(path: Path, distinct_words: int, longest: str) -> None:
    if len(longest) > MAX_TOKEN_CHARACTERS:
        raise WordRnnError(
            f"{path} has a word of {len(longest):,} characters ('{one_line(longest[:30])}...'); the limit is "
            f"{MAX_TOKEN_CHARACTERS:,}. Remove it, or choose another --tokenizer."
        )
    if distinct_words > MAX_DISTINCT_WORDS:
        raise WordRnnError(
            f"{path} takes the text past {MAX_DISTINCT_WORDS:,} different words, which is the limit. "
            "Remove ids and codes from it, or use --tokenizer chars."
        )
