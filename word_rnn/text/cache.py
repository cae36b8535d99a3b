"""Tokenises files once, into a file of ids in the user's cache, named by the content that made it."""

import atexit
import hashlib
import json
import os
import shutil
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from itertools import count, islice
from pathlib import Path

import numpy as np
import platformdirs
import regex

from word_rnn.checksums import file_digest
from word_rnn.errors import WordRnnError
from word_rnn.messages import note, one_line, warn
from word_rnn.text.decoding import read_text
from word_rnn.text.tokenizers import Tokenizer

MAX_TOKEN_CHARACTERS = 10_000
MAX_DISTINCT_WORDS = 10_000_000
UNUSED_DAYS_KEPT = 30
_RULES_VERSION = 1  # raise it when a change to decoding or a tokenizer changes any id
_BLOCK_IDS = 1 << 20


@dataclass(frozen=True)
class TokenizedText:
    """Ids here number the words in order of first appearance; no vocabulary has been chosen yet."""

    path: Path  # of int32 ids
    words: list[str]
    fingerprint: str  # equal for equal tokens, however the files were saved

    def __len__(self) -> int:
        return self.path.stat().st_size // 4

    def mapped(self) -> np.ndarray:
        return np.asarray(np.memmap(self.path, np.int32, "r"))

    def blocks(self, start: int, stop: int) -> Iterator[np.ndarray]:
        """Read, not mapped: a pass over mapped ids would keep them all resident."""
        for first in range(start, stop, _BLOCK_IDS):
            yield np.fromfile(self.path, np.int32, min(_BLOCK_IDS, stop - first), offset=4 * first)


def cache_folder() -> Path:
    folder = Path(os.environ.get("WORD_RNN_CACHE") or platformdirs.user_cache_dir("word_rnn"))
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        warn(f"Cannot cache in {folder} ({error.strerror}), so each run prepares its text anew. Set WORD_RNN_CACHE.")
        folder = Path(tempfile.mkdtemp(prefix="word_rnn-"))
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


def tokenize_files(paths: list[Path], tokenizer: Tokenizer, encoding: str | None, cache: Path) -> TokenizedText:
    key = _key(paths, tokenizer, encoding)
    entry = cache / f"tokens-{key}"
    if (text := _load(entry)) is not None:
        return text
    _forget_unused(cache)
    draft = Path(tempfile.mkdtemp(prefix="tokens-draft-", dir=cache))
    try:
        words = _write_ids(paths, tokenizer, encoding, draft / "ids")
        index = {"words": words, "fingerprint": _fingerprint(draft / "ids", words)}
        (draft / "words.json").write_text(json.dumps(index), "ascii")
        if key != _key(paths, tokenizer, encoding):
            raise WordRnnError("The text changed while it was being read. Run the command again.")
        if _load(entry) is None:  # another run may have prepared the same text meanwhile
            shutil.rmtree(entry, ignore_errors=True)
            draft.rename(entry)
    except OSError as error:
        if _load(entry) is None:
            raise WordRnnError(
                f"Cannot write to {cache}: {error.strerror}. Make room, or set WORD_RNN_CACHE."
            ) from error
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return TokenizedText(entry / "ids", words, str(index["fingerprint"]))


def _write_ids(paths: list[Path], tokenizer: Tokenizer, encoding: str | None, output: Path) -> list[str]:
    from rich.console import Console
    from rich.progress import Progress

    ids: dict[str, int] = defaultdict(count().__next__)
    total, done = sum(path.stat().st_size for path in paths), 0
    if total > 20e6 and not sys.stderr.isatty():
        note(f"Preparing {total / 1e6:,.0f} MB of text.")
    bar = Progress(console=Console(stderr=True), transient=True)
    task = bar.add_task("Preparing text", total=total)

    def show(bytes_read: int) -> None:
        bar.update(task, completed=done + bytes_read)

    with bar if sys.stderr.isatty() else nullcontext(), output.open("wb") as file:
        for path in paths:
            for tokens in tokenizer.stream(read_text(path, encoding, show)):
                known = len(ids)
                file.write(np.fromiter(map(ids.__getitem__, tokens), np.int32, len(tokens)).tobytes())
                _check_limits(path, len(ids), max(islice(reversed(ids), len(ids) - known), key=len, default=""))
            done += path.stat().st_size
    return list(ids)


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
            return TokenizedText(entry / "ids", index["words"], index["fingerprint"])
    return None


def _forget_unused(cache: Path) -> None:
    for entry in cache.glob("tokens-*"):
        with suppress(OSError):
            if time.time() - entry.stat().st_mtime > UNUSED_DAYS_KEPT * 86400:
                shutil.rmtree(entry)


def _key(paths: list[Path], tokenizer: Tokenizer, encoding: str | None) -> str:
    # The regex library's version stands for that of its Unicode tables.
    return _digest([_RULES_VERSION, regex.__version__, tokenizer.name, encoding, *map(file_digest, paths)])


def _fingerprint(ids: Path, words: list[str]) -> str:
    return _digest([file_digest(ids), words])


def _digest(values: list[object]) -> str:
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()[:32]
