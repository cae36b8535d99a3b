"""The user's cache: a folder for each thing that was made from their text, named by the content that made it."""

import atexit
import hashlib
import json
import os
import re
import shutil
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import cache
from pathlib import Path

import platformdirs

from word_rnn.files import file_digest
from word_rnn.messages import WordRnnError, warn
from word_rnn.termination import exiting_on_sigterm

UNUSED_DAYS_KEPT = 30
ENTRY_NAME = r"tokens-([0-9a-f]{32}|draft-\w+)"  # as a regular expression


def cache_folder() -> Path:
    return _usable(_chosen_folder())


def scratch_folder() -> AbstractContextManager[Path]:
    """A private folder that is removed afterwards. It is in the cache, so one that a killed run leaves will expire."""
    return _drafting(cache_folder())


def digest(paths: list[Path], *recipe: object) -> str:
    """A name that only the same content of these files, and the same JSON values, will have."""
    try:
        values = [*map(file_digest, paths), *recipe]
    except OSError as error:
        raise WordRnnError(f"Cannot read {error.filename}: {error.strerror}.") from error
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()[:32]


def made_once(key: str, make: Callable[[Path], object], is_whole: Callable[[Path], object] = os.listdir) -> Path:
    """The folder that `make` has filled, now or in an earlier run. No one ever sees it half filled."""
    entry = cache_folder() / f"tokens-{key}"

    def is_made() -> bool:
        return entry.exists() and bool(is_whole(entry))

    try:
        if not is_made():
            with _drafting(entry.parent) as draft:
                make(draft)
                if not is_made():  # another run may have made the same meanwhile
                    shutil.rmtree(entry, ignore_errors=True)
                    draft.rename(entry)
        os.utime(entry)
    except OSError as error:
        if not is_made():
            cure = "Make room or set WORD_RNN_CACHE."
            raise WordRnnError(f"Cannot write to {entry.parent}: {error.strerror}. {cure}") from None
    return entry


def forget_unused() -> None:
    for entry in _chosen_folder().glob("tokens-*"):
        with suppress(OSError):
            days = 1 if entry.name.startswith("tokens-draft-") else UNUSED_DAYS_KEPT  # a killed run leaves its draft
            if re.fullmatch(ENTRY_NAME, entry.name) and time.time() - entry.stat().st_mtime > days * 86400:
                shutil.rmtree(entry)


def _chosen_folder() -> Path:
    return Path(os.environ.get("WORD_RNN_CACHE") or platformdirs.user_cache_dir("word_rnn")).expanduser()


@cache
def _usable(folder: Path) -> Path:
    try:
        with _drafting(folder):
            return folder
    except OSError as error:
        warn(f"Cannot cache in {folder} ({error.strerror}), so each run prepares its text anew. Set WORD_RNN_CACHE.")
    folder = Path(tempfile.mkdtemp(prefix="word_rnn-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


@contextmanager
def _drafting(folder: Path) -> Iterator[Path]:
    # Not by `tempfile`, which on Windows goes on trying names for ever in a folder that is not writable.
    draft = folder / f"tokens-draft-{uuid.uuid4().hex}"
    with exiting_on_sigterm():
        try:
            draft.mkdir(mode=0o700, parents=True)
            yield draft
        finally:
            shutil.rmtree(draft, ignore_errors=True)
