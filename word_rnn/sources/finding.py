"""Finds the training, validation and test files that `--data_dir` means."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from word_rnn.errors import WordRnnError
from word_rnn.messages import one_line
from word_rnn.sources.decoding import PACKED_ENDINGS, binary_kind_of, read_text, unheard
from word_rnn.sources.formats.records import NoTextColumnError, is_table, parse_table
from word_rnn.sources.rules import AS_IT_STANDS, ReadingRules

_NOT_CORPUS = re.compile(r"(readme|licen[cs]e)(\..*)?|desktop\.ini|.*~", re.IGNORECASE)
_HIDDEN = (".", "__MACOSX")
# What a save folder, a run's log folder or the cache holds. A run must never learn its own output.
_OUR_FOLDER = re.compile(r"(damaged-)?step-\d{8}(-\d+)?|tokens-([0-9a-f]{32}|draft-\w+)")
_OUR_FILE = re.compile(r"events\.out\.tfevents\..*|(words_vocab|config)\.pkl|model\.ckpt-\d+\..*")

_ROLES = {
    "train": "train",
    "training": "train",
    "valid": "valid",
    "validation": "valid",
    "val": "valid",
    "dev": "valid",
    "test": "test",
    "testing": "test",
}
_SPLIT_NAME = re.compile(
    rf"(?P<before>.*[._ -])?(?P<role>{'|'.join(_ROLES)})(?P<after>[_ -][^.]*)?"
    r"(?P<ending>(\.(txt|text|tokens|raw|csv|tsv|json|jsonl|ndjson))*)(\.gz|\.bz2|\.xz)?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Sources:
    train: list[Path]
    valid: list[Path] = field(default_factory=list)
    test: list[Path] = field(default_factory=list)
    left_out: dict[Path, str] = field(default_factory=dict)  # each with the reason

    def describe(self) -> str:
        parts = {"training": self.train, "validation": self.valid, "test": self.test}
        return "; ".join(f"{role} {list_files(paths)}" for role, paths in parts.items() if paths)


def find_sources(
    data_dir: Path, encoding: str | None = None, rules: ReadingRules = AS_IT_STANDS, exclude: Sequence[Path] = ()
) -> Sources:
    """`exclude` has the folders that the run itself writes to."""
    if not os.path.exists(data_dir):
        given = str(data_dir)
        if "\n" in given or len(given) > 255 or len(given.split()) > 5:
            raise WordRnnError(
                f"There is no folder or file '{one_line(given[:40])}...'. "
                "If that is the text itself, pass it as word_rnn.train(texts=[text]), or save it to a file."
            )
        raise WordRnnError(f"There is no folder or file {data_dir}. Point --data_dir at your text.")
    if data_dir.is_file():
        return Sources([data_dir])
    if not data_dir.is_dir():
        raise WordRnnError(f"{data_dir} is a pipe or a device, which cannot be read twice. Save its text to a file.")
    excluded = {folder.expanduser().resolve() for folder in exclude}
    if rules.version == 1:
        return _first_version(data_dir, encoding, excluded)

    # Sorted as text, because Windows would sort paths without regard to case.
    files = _without_packed_copies(sorted(_walk(data_dir, excluded, set()), key=lambda path: path.parts))
    left_out = {path: "not part of the text, by its name" for path in files if _NOT_CORPUS.fullmatch(path.name)}
    files = [path for path in files if path not in left_out]
    for folder in sorted(excluded):
        if data_dir.resolve() in folder.parents and any(folder.glob("[!.]*")):
            left_out[folder] = "checkpoints, logs and the cache are never text"
    splits = _named_splits(files, data_dir)
    if not splits["train"]:
        held = splits["valid"] + splits["test"]
        others = [path for path in files if path not in held]
        splits["train"] = _text_files(others or files, data_dir, encoding, rules, left_out)
        if not others:
            return Sources(splits["train"], left_out=left_out)
    used = {path for paths in splits.values() for path in paths}
    for path in files:
        if path not in used and path not in left_out:
            left_out[path] = f"{splits['train'][0].name} is the training text, by its name"
    return Sources(splits["train"], splits["valid"], splits["test"], left_out)


def list_files(paths: list[Path], most: int = 8) -> str:
    names = ", ".join(path.name for path in paths[:most])
    return names + (f" and {len(paths) - most:,} more" if len(paths) > most else "")


def _walk(folder: Path, excluded: set[Path], seen: set[Path]) -> Iterator[Path]:
    """Follows links, but enters no folder twice."""
    is_top = not seen
    seen.add(folder.resolve())
    try:
        entries = sorted(folder.iterdir(), key=lambda path: (path.is_symlink(), path.name))
    except OSError as error:
        raise WordRnnError(f"Cannot read {folder}: {error.strerror}.") from error
    names = {path.name for path in entries}
    is_log_folder = bool(names & {"log.jsonl", "graph.dot"}) and any(folder.rglob("events.out.tfevents.*"))
    if not is_top and (is_log_folder or {"config.pkl", "words_vocab.pkl"} <= names):
        return
    for path in entries:
        if path.name.startswith(_HIDDEN) or _OUR_FOLDER.fullmatch(path.name) or _OUR_FILE.fullmatch(path.name):
            continue
        if path.is_file():
            yield path
        elif path.is_dir() and path.resolve() not in excluded and path.resolve() not in seen:
            yield from _walk(path, excluded, seen)


def _named_splits(files: list[Path], folder: Path) -> dict[str, list[Path]]:
    """The files whose names, or whose folder's, say which split they are. A title such as "Night Train" does not."""
    names = {path: _SPLIT_NAME.fullmatch(path.relative_to(folder).parts[0]) for path in files}
    matches = {path: match for path, match in names.items() if match}
    roles_by_family: dict[str, set[str]] = {}
    for match in matches.values():
        roles_by_family.setdefault(_family(match), set()).add(_ROLES[match["role"].lower()])

    splits: dict[str, list[Path]] = {"train": [], "valid": [], "test": []}
    for path, match in matches.items():
        roles = roles_by_family[_family(match)]
        has_partner = "train" in roles and len(roles) > 1
        is_bare = not match["before"] and not match["after"] and path.parent == folder
        is_dotted = (match["before"] or "").endswith(".") and match["role"].islower() and not match["after"]
        if has_partner or is_bare or is_dotted:
            splits[_ROLES[match["role"].lower()]].append(path)
    if not splits["train"]:
        splits["train"] = [path for path in files if path.parent == folder and _is_named("input", path)]
    if not splits["train"]:  # among many texts, only the plainest names mark a split
        splits["valid"] = [path for path in splits["valid"] if path.name.lower().startswith("valid")]
        splits["test"] = [path for path in splits["test"] if path.name.lower().startswith("test.")]
    return splits


def _family(match: re.Match[str]) -> str:
    """What `wiki.train.tokens` and `wiki.test.tokens`, or `train-01.csv` and `test-00.csv`, have in common."""
    after = re.sub(r"[_ -](\d+|of)\b", "", match["after"] or "")
    return f"{match['before'] or ''}*{after}".lower()


def _is_named(pattern: str, path: Path) -> bool:
    return re.fullmatch(pattern + r"\.txt(\.gz|\.bz2|\.xz)?", path.name, re.IGNORECASE) is not None


def _without_packed_copies(paths: list[Path]) -> list[Path]:
    present = set(paths)
    return [path for path in paths if not (path.suffix in PACKED_ENDINGS and path.with_suffix("") in present)]


def _text_files(
    files: list[Path], folder: Path, encoding: str | None, rules: ReadingRules, left_out: dict[Path, str]
) -> list[Path]:
    """Those that hold text. The others are added to `left_out`."""
    binary = {path: f"it is {kind}" for path in files if (kind := binary_kind_of(path, encoding))}
    texts = [path for path in files if path not in binary]
    if not texts:
        reasons = "; ".join(path.name + reason.removeprefix("it") for path, reason in list(binary.items())[:5])
        raise WordRnnError(f"{folder} has no text files{f' ({reasons})' if reasons else ''}. Put a .txt file there.")
    left_out |= binary
    if rules.records and not all(map(is_table, texts)):  # beside plain text, a table may be only a catalogue of it
        for path in filter(is_table, texts):
            try:
                table = parse_table(read_text(path, encoding, notify=unheard), path, rules.column, unheard)
                if not (rules.column and table.find(rules.column)):
                    table.text_column()
            except NoTextColumnError:
                left_out[path] = "no column is clearly text; --column names one"
    return [path for path in texts if path not in left_out]


def _first_version(folder: Path, encoding: str | None, excluded: set[Path]) -> Sources:
    """As runs of checkpoint format 1 found their files, and must again when they are resumed."""

    def may_be_corpus(path: Path) -> bool:
        within = path.relative_to(folder)
        is_hidden = any(part.startswith(_HIDDEN) for part in within.parts)
        is_ours = any((folder / parent).resolve() in excluded for parent in within.parents[:-1])
        return path.is_file() and not is_hidden and not is_ours and not _NOT_CORPUS.fullmatch(path.name)

    at_top = _without_packed_copies(sorted(filter(may_be_corpus, folder.iterdir())))

    def named(pattern: str) -> list[Path]:
        return [path for path in at_top if _is_named(pattern, path)]

    prefix = r"(.*[._ -])?"
    if train := named(prefix + "train") or named("input"):
        return Sources(train, named(prefix + "valid"), named(prefix + "test"))
    files = _without_packed_copies(sorted(filter(may_be_corpus, folder.rglob("*"))))
    left_out: dict[Path, str] = {}
    texts = _text_files(files, folder, encoding, AS_IT_STANDS, left_out)
    held = named("valid") + named("test")
    if others := [path for path in texts if path not in held]:
        return Sources(others, named("valid"), named("test"), left_out)
    return Sources(texts, left_out=left_out)
