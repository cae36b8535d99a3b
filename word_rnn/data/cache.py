"""Tokenises files once, into a file of ids in the user's cache, named by the content that made it."""

import atexit
import hashlib
import json
import os
import shutil
import signal
import sys
import tempfile
import threading
import time
import uuid
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import asdict, dataclass
from itertools import count, islice
from pathlib import Path

import numpy as np
import platformdirs
import regex

from word_rnn.data.items import read_blocks, shuffle_items
from word_rnn.errors import WordRnnError
from word_rnn.files import file_digest
from word_rnn.messages import note, one_line, warn
from word_rnn.sources.decoding import ending_of
from word_rnn.sources.documents import read_as_learnt
from word_rnn.sources.finding import list_files
from word_rnn.sources.rules import AS_IT_STANDS, ReadingRules
from word_rnn.tokens.tokenizers import Tokenizer
from word_rnn.tokens.vocabulary import LINE_END

MAX_TOKEN_CHARACTERS = 10_000
MAX_DISTINCT_WORDS = 10_000_000
UNUSED_DAYS_KEPT = 30
_RULES_VERSION = 3  # raise it when a change to decoding, cleaning or a tokenizer changes any id
_UNCHECKED_BYTES = 4_000_000
_RESERVED_BYTES = 100_000_000

Notices = list[tuple[int, str]]  # a file's number, and what was decided about it


@dataclass(frozen=True)
class TokenizedText:
    """Ids here number the words in order of first appearance; no vocabulary has been chosen yet."""

    path: Path  # of int32 ids
    words: list[str]
    fingerprint: str  # equal for equal tokens, however the files were saved
    notices: Notices
    is_cleaned: bool

    def __len__(self) -> int:
        return self.path.stat().st_size // 4

    def mapped(self) -> np.ndarray:
        return np.asarray(np.memmap(self.path, np.int32, "r"))

    def blocks(self, start: int, stop: int) -> Iterator[np.ndarray]:
        return read_blocks(self.path, start, stop)


def cache_folder() -> Path:
    folder = Path(os.environ.get("WORD_RNN_CACHE") or platformdirs.user_cache_dir("word_rnn")).expanduser()
    try:
        _new_draft(folder).rmdir()
    except OSError as error:
        warn(f"Cannot cache in {folder} ({error.strerror}), so each run prepares its text anew. Set WORD_RNN_CACHE.")
        folder = Path(tempfile.mkdtemp(prefix="word_rnn-"))
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


def tokenize_files(
    paths: list[Path],
    tokenizer: Tokenizer,
    encoding: str | None,
    cache: Path,
    rules: ReadingRules = AS_IT_STANDS,
    shuffle: bool = False,
) -> TokenizedText:
    # The regex library's version stands for that of its Unicode tables.
    recipe: list[object] = [_RULES_VERSION, regex.__version__, tokenizer.name, encoding, asdict(rules), shuffle]
    key = _key(recipe, paths)
    entry = cache / f"tokens-{key}"
    if (cached := _load(entry)) is not None:
        return cached
    _forget_unused(cache)
    try:
        with _drafting(cache) as draft:
            words, notices = _write_ids(paths, tokenizer, encoding, rules, draft / "ids")
            if shuffle and LINE_END in words:
                shuffle_items(draft / "ids", words.index(LINE_END))
            fingerprint = _fingerprint(draft / "ids", words)
            index = {"words": words, "fingerprint": fingerprint, "notices": notices, "is_cleaned": rules.clean}
            (draft / "words.json").write_text(json.dumps(index), "ascii")
            if key != _key(recipe, paths):
                raise WordRnnError("The text changed while it was being read. Run the command again.")
            if _load(entry) is None:  # another run may have prepared the same text meanwhile
                shutil.rmtree(entry, ignore_errors=True)
                draft.rename(entry)
    except OSError as error:
        if (cached := _load(entry)) is not None:
            return cached
        raise WordRnnError(f"Cannot write to {cache}: {error.strerror}. Make room or set WORD_RNN_CACHE.") from None
    return TokenizedText(entry / "ids", words, fingerprint, notices, rules.clean)


def _new_draft(cache: Path) -> Path:
    """Not by `tempfile`, which on Windows goes on trying names for ever in a folder that is not writable."""
    draft = cache / f"tokens-draft-{uuid.uuid4().hex}"
    draft.mkdir(mode=0o700, parents=True)
    return draft


@contextmanager
def _drafting(cache: Path) -> Iterator[Path]:
    """A folder that is removed afterwards, even on SIGTERM, which would otherwise end Python on the spot."""
    is_main_thread = threading.current_thread() is threading.main_thread()
    takes_signal = is_main_thread and signal.getsignal(signal.SIGTERM) == signal.SIG_DFL
    draft = _new_draft(cache)
    try:
        if takes_signal:
            signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
        yield draft
    finally:
        shutil.rmtree(draft, ignore_errors=True)
        if takes_signal:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _write_ids(
    paths: list[Path], tokenizer: Tokenizer, encoding: str | None, rules: ReadingRules, output: Path
) -> tuple[list[str], Notices]:
    from rich.console import Console
    from rich.progress import Progress

    if rules.keeps_indentation:
        tokenizer = tokenizer.with_indentation()
    ids: dict[str, int] = defaultdict(count().__next__)  # a new word gets the next id
    notices: Notices = []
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
        for number, path in enumerate(paths):
            about_file: list[str] = []
            pieces = read_as_learnt(path, encoding, rules, about_file.append, on_read)
            for tokens in tokenizer.stream(pieces, str(path)):
                known = len(ids)
                file.write(np.fromiter(map(ids.__getitem__, tokens), np.int32, len(tokens)).tobytes())
                new_words = islice(reversed(ids), len(ids) - known)
                _check_limits(path, len(ids), longest=max(new_words, key=len, default=""))
            notices += [(number, notice) for notice in about_file]
            done += path.stat().st_size
    return list(ids), notices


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


def _load(entry: Path) -> TokenizedText | None:
    with suppress(OSError, ValueError, KeyError, TypeError):
        index = json.loads((entry / "words.json").read_bytes())
        if index["fingerprint"] == _fingerprint(entry / "ids", index["words"]):
            os.utime(entry)
            return TokenizedText(entry / "ids", **index)
    return None


def _forget_unused(cache: Path) -> None:
    for entry in cache.glob("tokens-*"):
        with suppress(OSError):
            days = 1 if entry.name.startswith("tokens-draft-") else UNUSED_DAYS_KEPT  # a killed run leaves its draft
            if time.time() - entry.stat().st_mtime > days * 86400:
                shutil.rmtree(entry)


def _key(recipe: list[object], paths: list[Path]) -> str:
    try:
        return _digest([*recipe, *((ending_of(path), file_digest(path)) for path in paths)])
    except OSError as error:
        raise WordRnnError(f"Cannot read {error.filename}: {error.strerror}.") from error


def _fingerprint(ids: Path, words: list[str]) -> str:
    return _digest([file_digest(ids), words])


def _digest(values: list[object]) -> str:
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()[:32]
