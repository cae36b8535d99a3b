"""Tokenises files once, into a file of ids in the user's cache, named by the content that made it."""

import hashlib
import json
import shutil
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import nullcontext, suppress
from dataclasses import asdict, dataclass
from itertools import count, islice
from pathlib import Path

import numpy as np
import regex

from word_rnn.cache_folder import forget_unused, made_once
from word_rnn.data.items import read_blocks, shuffle_items
from word_rnn.errors import WordRnnError
from word_rnn.files import file_digest
from word_rnn.messages import note, one_line
from word_rnn.sources.as_learnt import read_as_learnt
from word_rnn.sources.decoding import ending_of
from word_rnn.sources.notes import Notes, list_files
from word_rnn.sources.rules import ReadingRules
from word_rnn.tokens.tokenizers import Tokenizer
from word_rnn.tokens.vocabulary import LINE_END

MAX_TOKEN_CHARACTERS = 10_000
MAX_DISTINCT_WORDS = 10_000_000
_RULES_VERSION = 4  # raise it when a change to decoding, cleaning or a tokenizer changes any id
_UNCHECKED_BYTES = 4_000_000
_RESERVED_BYTES = 100_000_000


@dataclass(frozen=True)
class TokenizedText:
    """Ids here number the words in order of first appearance; no vocabulary has been chosen yet."""

    path: Path  # of int32 ids
    words: list[str]
    fingerprint: str  # equal for equal tokens, however the files were saved
    notes: list[Notes]  # for each file
    is_cleaned: bool

    def __len__(self) -> int:
        return self.path.stat().st_size // 4

    def mapped(self) -> np.ndarray:
        return np.asarray(np.memmap(self.path, np.int32, "r"))

    def blocks(self, start: int, stop: int) -> Iterator[np.ndarray]:
        return read_blocks(self.path, start, stop)


def tokenize_files(
    paths: list[Path], tokenizer: Tokenizer, encoding: str | None, rules: ReadingRules, shuffle: bool = False
) -> TokenizedText:
    # The regex library's version stands for that of its Unicode tables.
    recipe: list[object] = [_RULES_VERSION, regex.__version__, tokenizer.name, encoding, asdict(rules), shuffle]
    key = _key(recipe, paths)

    def tokenize(folder: Path) -> None:
        words, notes = _write_ids(paths, tokenizer, encoding, rules, folder / "ids")
        if shuffle and LINE_END in words:
            shuffle_items(folder / "ids", words.index(LINE_END))
        index = {"words": words, "fingerprint": _fingerprint(folder / "ids", words), "notes": list(map(vars, notes))}
        (folder / "words.json").write_text(json.dumps(index), "ascii")
        if key != _key(recipe, paths):
            raise WordRnnError("The text changed while it was being read. Run the command again.")
        forget_unused()

    entry = made_once(key, tokenize, _is_whole)
    index = json.loads((entry / "words.json").read_bytes())
    notes = [Notes(**fields) for fields in index["notes"]]
    return TokenizedText(entry / "ids", index["words"], index["fingerprint"], notes, rules.clean)


def _write_ids(
    paths: list[Path], tokenizer: Tokenizer, encoding: str | None, rules: ReadingRules, output: Path
) -> tuple[list[str], list[Notes]]:
    from rich.console import Console
    from rich.progress import Progress

    if rules.keeps_indentation:
        tokenizer = tokenizer.with_indentation()
    ids: dict[str, int] = defaultdict(count().__next__)  # a new word gets the next id
    all_notes = [Notes() for _ in paths]
    total = sum(path.stat().st_size for path in paths)
    done = 0
    if total > 20e6 and not sys.stderr.isatty():
        note(f"Preparing {total / 1e6:,.0f} MB of text.")
    bar = Progress(console=Console(stderr=True), transient=True)
    task = bar.add_task("Preparing text", total=total)

    def on_read(bytes_read: int) -> None:
        bar.update(task, completed=done + bytes_read)
        _require_room(output, (done + bytes_read) / max(1, total), paths)

    with bar if sys.stderr.isatty() else nullcontext(), output.open("wb") as file:
        for path, notes in zip(paths, all_notes, strict=True):
            pieces = read_as_learnt(path, encoding, rules, notes, on_read)
            for tokens in tokenizer.stream(pieces, str(path)):
                known = len(ids)
                file.write(np.fromiter(map(ids.__getitem__, tokens), np.int32, len(tokens)).tobytes())
                new_words = islice(reversed(ids), len(ids) - known)
                _check_limits(path, len(ids), longest=max(new_words, key=len, default=""))
            done += path.stat().st_size
    return list(ids), all_notes


def _require_room(output: Path, share_read: float, paths: list[Path]) -> None:
    """A small archive can hold more text than the disk has room for. The ids so far show what all will take."""
    written = output.stat().st_size
    if written < _UNCHECKED_BYTES:
        return
    to_come = written / share_read - written
    free = shutil.disk_usage(output.parent).free
    if to_come + _RESERVED_BYTES > free:
        raise WordRnnError(
            f"The ids of {list_files(paths, 3)} need about {(written + to_come) / 1e9:,.1f} GB, which would fill the "
            f"disk of {output.parent.parent}. Make room, set WORD_RNN_CACHE, or use less text."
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


def _is_whole(entry: Path) -> bool:
    with suppress(OSError, ValueError, KeyError, TypeError):
        index = json.loads((entry / "words.json").read_bytes())
        return bool(index["fingerprint"] == _fingerprint(entry / "ids", index["words"]))
    return False


def _key(recipe: list[object], paths: list[Path]) -> str:
    try:
        return _digest([*recipe, *((ending_of(path), file_digest(path)) for path in paths)])
    except OSError as error:
        raise WordRnnError(f"Cannot read {error.filename}: {error.strerror}.") from error


def _fingerprint(ids: Path, words: list[str]) -> str:
    return _digest([file_digest(ids), words])


def _digest(values: list[object]) -> str:
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()[:32]
