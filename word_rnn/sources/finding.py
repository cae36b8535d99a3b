"""Finds the training, validation and test files that `--data_dir` means."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from more_itertools import unique_everseen

from word_rnn.cache_folder import ENTRY_NAME, scratch_folder
from word_rnn.messages import WordRnnError, one_line
from word_rnn.sources.documents import Document
from word_rnn.sources.formats.containers import DOCUMENTS
from word_rnn.sources.formats.zips import unpack
from word_rnn.sources.names import PACKED_ENDINGS, ending_of
from word_rnn.sources.notes import list_files
from word_rnn.sources.split_names import named_splits

_NOT_CORPUS = re.compile(r"(?i)(readme|licen[cs]e)(\..*)?|desktop\.ini|.*~")
# What is hidden, and what a save folder, a log folder or the cache holds. A run must never learn its own output.
_UNSEEN = re.compile(
    rf"\..*|__MACOSX|(damaged-)?step-\d{{8}}(-\d+)?|{ENTRY_NAME}"
    r"|events\.out\.tfevents\..*|(words_vocab|config)\.pkl|model\.ckpt-\d+\..*"
)

Look = Callable[[Path], Document]  # gives the start of a file


@dataclass(frozen=True)
class Sources:
    train: list[Path]
    valid: list[Path] = field(default_factory=list)
    test: list[Path] = field(default_factory=list)
    left_out: dict[Path, str] = field(default_factory=dict)  # each with the reason
    texts: tuple["Sources", ...] = ()  # the same for each path that was named

    @property
    def files(self) -> list[Path]:
        return self.train + self.valid + self.test

    def describe(self) -> str:
        parts = {"training": self.train, "validation": self.valid, "test": self.test}
        return "; ".join(f"{role} {list_files(paths)}" for role, paths in parts.items() if paths)


@contextmanager
def find_sources(paths: list[Path], look: Look, column: str | None, exclude: Sequence[Path] = ()) -> Iterator[Sources]:
    """`exclude` has the folders that the run itself writes to. The files of a zip exist only within this block."""
    with scratch_folder() as scratch:
        parts = [_sources_in(path, look, column, exclude, scratch / str(at)) for at, path in enumerate(paths)]
        train, valid, test = (_each_once(getattr(part, role) for part in parts) for role in ("train", "valid", "test"))
        read = {*train, *valid, *test}
        left_out = {path: reason for part in parts for path, reason in part.left_out.items() if path not in read}
        yield Sources(train, valid, test, left_out, tuple(parts))


def _each_once(lists: Iterable[list[Path]]) -> list[Path]:
    """A file may be named beside its folder."""
    return list(unique_everseen(chain.from_iterable(lists), key=os.path.abspath))


def _sources_in(data_dir: Path, look: Look, column: str | None, exclude: Sequence[Path], scratch: Path) -> Sources:
    if not os.path.exists(data_dir):
        given = str(data_dir)
        if "\n" in given or len(given) > 255 or len(given.split()) > 5:
            cure = "If that is the text itself, pass it as word_rnn.train(texts=[text]), or save it to a file."
            raise WordRnnError(f"There is no folder or file '{one_line(given[:40])}...'. {cure}")
        raise WordRnnError(f"There is no folder or file {data_dir}. If your text's path has spaces, put it in quotes.")
    if not data_dir.is_file() and not data_dir.is_dir():
        raise WordRnnError(f"{data_dir} is a pipe or a device, which cannot be read twice. Save its text to a file.")
    excluded = {folder.expanduser().resolve() for folder in exclude}
    files = list(_walk(data_dir, excluded, set())) if data_dir.is_dir() else [data_dir]
    if all(path.suffix.lower() == ".zip" for path in files):  # beside other files, a zip is more likely their copy
        folders = [unpack(archive, scratch / str(at) / archive.stem) for at, archive in enumerate(files)]
        files = [file for folder in folders for file in _walk(folder, set(), set())]
    elif data_dir.is_file():
        return Sources(files)

    left_out = {path: "it is not text to learn, by its name" for path in files if _NOT_CORPUS.fullmatch(path.name)}
    copies = (path for path in files if path.suffix in DOCUMENTS and path.with_suffix(".txt").is_file())
    left_out |= dict.fromkeys(copies, "it is a copy of the .txt file beside it, by its name")
    ours = (folder for folder in sorted(excluded) if data_dir.resolve() in folder.parents and any(folder.glob("[!.]*")))
    left_out |= dict.fromkeys(ours, "checkpoints, logs and the cache are never text")
    files = [path for path in files if path not in left_out]
    train, valid, test = named_splits(files)
    named = {*train, *valid, *test}
    others = [path for path in files if path not in named]
    if train:
        left_out |= dict.fromkeys(others, f"{train[0].name} is the training text, by its name")
        return Sources(train, valid, test, left_out)
    left_out |= _strays(others or files, look, column)
    if not (train := [path for path in others or files if path not in left_out]):
        reasons = "".join(f" {path.name} is left out: {reason}." for path, reason in list(left_out.items())[:3])
        raise WordRnnError(f"{data_dir} has no text files.{reasons or ' Put a .txt file there.'}")
    return Sources(train, valid, test, left_out) if others else Sources(train, left_out=left_out)


def _walk(folder: Path, excluded: set[Path], seen: set[Path]) -> Iterator[Path]:
    """In the order of their names, on any system. Follows links, but enters no folder twice."""
    is_top = not seen
    seen.add(folder.resolve())
    try:
        names = set(os.listdir(folder))
    except OSError as error:
        raise WordRnnError(f"Cannot read {folder}: {error.strerror}.") from error
    is_log_folder = bool(names & {"log.jsonl", "graph.dot"}) and any(folder.rglob("events.out.tfevents.*"))
    if not is_top and (is_log_folder or {"config.pkl", "words_vocab.pkl"} <= names):
        return
    for path in (folder / name for name in sorted(names) if not _UNSEEN.fullmatch(name)):
        if path.is_file() and not (path.suffix in PACKED_ENDINGS and path.stem in names):  # a packed copy
            yield path
        elif path.is_dir() and path.resolve() not in excluded and path.resolve() not in seen:
            yield from _walk(path, excluded, seen)


def _strays(files: list[Path], look: Look, column: str | None) -> dict[Path, str]:
    """The files that have no text to learn, each with the reason."""
    strays = {}
    plain: list[Path] = []
    conversations: list[Path] = []
    tables: dict[Path, bool] = {}  # and whether their text is in doubt
    for path in files:
        try:
            document = look(path)
        except WordRnnError as error:
            strays[path] = str(error).replace(f"{path}, ", "").replace(str(path), "it").removesuffix(".")
            continue
        if not document.first_texts:
            strays[path] = "it is empty"
        elif document.column and document.kind == "records" and document.labels is None:
            tables[path] = document.has_rivals
        else:
            (conversations if document.column else plain).append(path)
    # An export lists its users and channels beside its messages, and a folder of tales may have a catalogue.
    for path, is_in_doubt in tables.items():
        if not column and ((conversations and ending_of(path) == ".json") or (plain and is_in_doubt)):
            strays[path] = "it seems only to describe the other files; --column can name its text"
    return strays
