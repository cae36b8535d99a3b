"""Finds the training, validation and test files that `--data_dir` means."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from word_rnn.errors import WordRnnError
from word_rnn.messages import note
from word_rnn.text.decoding import binary_kind_of

ORIGINAL_DEFAULT = Path("data/tinyshakespeare")

_TEXT_ENDING = r"\.txt(\.gz|\.bz2|\.xz)?"
_NOT_CORPUS = re.compile(r"(readme|licen[cs]e)(\..*)?|desktop\.ini|.*~", re.IGNORECASE)


@dataclass(frozen=True)
class Sources:
    train: list[Path]
    valid: list[Path] = field(default_factory=list)
    test: list[Path] = field(default_factory=list)

    def describe(self) -> str:
        parts = {"training": self.train, "validation": self.valid, "test": self.test}
        return "; ".join(f"{role} {list_files(paths)}" for role, paths in parts.items() if paths)


def find_sources(data_dir: Path, encoding: str | None = None) -> Sources:
    if not data_dir.exists():
        raise WordRnnError(f"There is no folder or file {data_dir}. Point --data_dir at your text.")
    if data_dir.is_file():
        return Sources([data_dir])
    if not data_dir.is_dir():
        raise WordRnnError(f"{data_dir} is a pipe or a device, which cannot be read twice. Save its text to a file.")
    files = sorted(path for path in data_dir.iterdir() if _may_be_corpus(path, data_dir))

    def named(pattern: str) -> list[Path]:
        return _without_packed_copies([p for p in files if re.fullmatch(pattern + _TEXT_ENDING, p.name, re.IGNORECASE)])

    prefix = r"(.*[._ -])?"
    if train := named(prefix + "train") or named("input"):
        return Sources(train, named(prefix + "valid"), named(prefix + "test"))
    valid, test = named("valid"), named("test")
    train = _text_files(data_dir, encoding)
    if others := [path for path in train if path not in valid + test]:
        return Sources(others, valid, test)
    return Sources(train)


def list_files(paths: list[Path], most: int = 8) -> str:
    names = ", ".join(path.name for path in paths[:most])
    return names + (f" and {len(paths) - most:,} more" if len(paths) > most else "")


def write_python_reference(folder: Path) -> Path:
    """A corpus that every Python has. Its topics overlap, which would leak held-out text into training."""
    try:
        from pydoc_data.topics import topics
    except ImportError:
        raise WordRnnError("This Python lacks its language reference. Point --data_dir at your text.") from None
    paragraphs = dict.fromkeys(part.strip("\n") for topic in topics.values() for part in topic.split("\n\n"))
    # Rules and table borders are layout, not language.
    text = "\n\n".join(re.sub(r"(?m)^[-=*+~^ |]{4,}$\n?", "", paragraph).rstrip() for paragraph in paragraphs)
    path = folder / "python-reference.txt"
    if not path.exists() or path.read_bytes() != text.encode():
        path.write_bytes(text.encode())
    return path


def _may_be_corpus(path: Path, root: Path) -> bool:
    hidden = any(part.startswith((".", "__MACOSX")) for part in path.relative_to(root).parts)
    return path.is_file() and not hidden and not _NOT_CORPUS.fullmatch(path.name)


def _without_packed_copies(paths: list[Path]) -> list[Path]:
    present = set(paths)
    return [path for path in paths if not (path.suffix in (".gz", ".bz2", ".xz") and path.with_suffix("") in present)]


def _text_files(folder: Path, encoding: str | None) -> list[Path]:
    files = _without_packed_copies(sorted(path for path in folder.rglob("*") if _may_be_corpus(path, folder)))
    kinds = {path: binary_kind_of(path, encoding) for path in files}
    skipped = "; ".join([f"{path.name} is {kind}" for path, kind in kinds.items() if kind][:5])
    texts = [path for path, kind in kinds.items() if not kind]
    if not texts:
        raise WordRnnError(f"{folder} has no text files{f' ({skipped})' if skipped else ''}. Put a .txt file there.")
    if skipped:
        note(f"Skipping {len(files) - len(texts):,} of {len(files):,} files as not text: {skipped}.")
    return texts
