"""Tokenises files once, into a file of ids in the user's cache, named by the content that made it."""

import json
import shutil
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import nullcontext, suppress
from dataclasses import asdict, dataclass
from itertools import count, islice
from pathlib import Path

import numpy as np
import regex

from word_rnn.cache_folder import digest, forget_unused, made_once
from word_rnn.messages import WordRnnError, note, one_line
from word_rnn.sources.as_learnt import read_as_learnt
from word_rnn.sources.decoding import ending_of
from word_rnn.sources.notes import Notes, list_files
from word_rnn.sources.rules import ReadingRules
from word_rnn.tokens.tokenizers import Tokenizer
from word_rnn.tokens.vocabulary import LINE_END, NO_ID

MAX_TOKEN_CHARACTERS = 10_000
MAX_DISTINCT_WORDS = 10_000_000
BLOCK_IDS = 1 << 20
_PILE_IDS = 1 << 21
_RULES_VERSION = 4  # raise it when a change to decoding, cleaning or a tokenizer changes any id
_UNCHECKED_BYTES = 4_000_000
_RESERVED_BYTES = 100_000_000


@dataclass(frozen=True)
class TokenizedText:
    """Ids here number the words in order of first appearance; no vocabulary has been chosen yet."""

    path: Path  # of int32 ids
    words: list[str]
    notes: list[Notes]  # for each file
    is_cleaned: bool
    fingerprint: str = ""  # once the file is finished; equal for equal tokens, however the text was saved

    def __len__(self) -> int:
        return self.path.stat().st_size // 4

    def id_of(self, word: str) -> int:
        return self.words.index(word) if word in self.words else NO_ID

    def mapped(self) -> np.ndarray:
        return np.asarray(np.memmap(self.path, np.int32, "r"))

    def blocks(self, start: int, stop: int) -> Iterator[np.ndarray]:
        """Read, not mapped: a pass over mapped ids would keep them all resident."""
        for first in range(start, stop, BLOCK_IDS):
            yield np.fromfile(self.path, np.int32, min(BLOCK_IDS, stop - first), offset=4 * first)


def tokenize_files(
    paths: list[Path], tokenizer: Tokenizer, encoding: str | None, rules: ReadingRules, shuffle: bool = False
) -> TokenizedText:
    # The regex library's version stands for that of its Unicode tables.
    recipe = [_RULES_VERSION, regex.__version__, tokenizer.name, encoding, asdict(rules), shuffle]
    recipe += map(ending_of, paths)
    key = digest(paths, recipe)

    def tokenize(folder: Path) -> None:
        text = _write_ids(paths, tokenizer, encoding, rules, folder / "ids")
        if shuffle and LINE_END in text.words:
            _shuffle_items(text)
        fingerprint = digest([text.path], text.words)
        index = {"words": text.words, "fingerprint": fingerprint, "notes": list(map(vars, text.notes))}
        (folder / "words.json").write_text(json.dumps(index), "ascii")
        if key != digest(paths, recipe):
            raise WordRnnError("The text changed while it was being read. Run the command again.")

    entry = made_once(key, tokenize, _is_whole)
    forget_unused()
    index = json.loads((entry / "words.json").read_bytes())
    notes = [Notes(**fields) for fields in index["notes"]]
    return TokenizedText(entry / "ids", index["words"], notes, rules.clean, index["fingerprint"])


def _write_ids(
    paths: list[Path], tokenizer: Tokenizer, encoding: str | None, rules: ReadingRules, output: Path
) -> TokenizedText:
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
    with bar if sys.stderr.isatty() else nullcontext(), output.open("wb") as file:
        for path, notes in zip(paths, all_notes, strict=True):
            for tokens in tokenizer.stream(read_as_learnt(path, encoding, rules, notes), str(path)):
                known = len(ids)
                file.write(np.fromiter(map(ids.__getitem__, tokens), np.int32, len(tokens)).tobytes())
                new_words = islice(reversed(ids), len(ids) - known)
                _check_limits(path, len(ids), longest=max(new_words, key=len, default=""))
                bar.update(task, completed=done + notes.bytes_read)
                if notes.bytes_read and file.tell() >= _UNCHECKED_BYTES:
                    _require_room(output, (done + notes.bytes_read) / max(1, total), paths)
            done += path.stat().st_size
    return TokenizedText(output, list(ids), all_notes, rules.clean)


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


def _is_whole(entry: Path) -> bool:
    with suppress(OSError, WordRnnError, ValueError, KeyError, TypeError):
        index = json.loads((entry / "words.json").read_bytes())
        return bool(index["fingerprint"] == digest([entry / "ids"], index["words"]))
    return False


def whole_items(blocks: Iterable[np.ndarray], line_end: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Blocks of ids that end where an item does, each with the lengths of its items."""
    rest = np.zeros(0, np.int32)
    for block in blocks:
        ids = np.concatenate([rest, block])
        ends = np.flatnonzero(ids == line_end) + 1
        cut = ends[-1] if len(ends) else 0
        rest = ids[cut:]
        if cut:
            yield ids[:cut], np.diff(ends, prepend=0)


def _shuffle_items(text: TokenizedText) -> None:
    """Deals the items at random onto piles that fit in memory, then shuffles each. The order is the same each time."""
    random = np.random.RandomState(0)  # NumPy promises that this generator never changes, so runs can be resumed
    line_end = text.id_of(LINE_END)
    piles = [text.path.with_name(f"pile-{number}") for number in range(len(text) // _PILE_IDS + 1)]
    for ids, lengths in whole_items(text.blocks(0, len(text)), line_end):
        pile_of_id = np.repeat(random.randint(len(piles), size=len(lengths), dtype=np.int32), lengths)
        dealt = ids[np.argsort(pile_of_id, kind="stable")]
        pile_ends = np.cumsum(np.bincount(pile_of_id, minlength=len(piles)))
        for pile, part in zip(piles, np.split(dealt, pile_ends[:-1]), strict=True):
            with pile.open("ab") as file:
                file.write(part.tobytes())
    with text.path.open("wb") as file:
        for pile in piles:
            for ids, lengths in whole_items([np.fromfile(pile, np.int32)], line_end):
                place_of_id = np.repeat(random.permutation(len(lengths)), lengths)
                file.write(ids[np.argsort(place_of_id, kind="stable")].tobytes())
            pile.unlink()
