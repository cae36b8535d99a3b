"""Text that comes from no file of the user's: strings in memory, and Python's language reference.

Each is written to the cache, so that it is read like any other. The cache forgets, so a run keeps its own copy too.
"""

import json
import os
import re
import shutil
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from word_rnn.cache_folder import ENTRY_NAME, digest, made_once
from word_rnn.files import replacing, sync_file
from word_rnn.messages import WordRnnError

ITEMS_FILE = "given-texts.jsonl"
COPIES = "texts"  # in a save folder
_PLAIN_SENTENCE = re.compile(r"(?!.* version \d)[A-Z]\w*(?: [\w’'“”,;:./-]+| \([\w ’,.-]+\)[,;]?){3,}\.")


def write_texts(texts: Iterable[str] | str, as_records: bool) -> Path:
    """Each string is an item, and a single one a document."""
    if isinstance(texts, str):
        texts = [texts]
    if isinstance(texts, Mapping | bytes) or hasattr(texts, "columns") or not isinstance(texts, Iterable):
        raise WordRnnError(f"texts must be strings, such as a list or one column, not a {type(texts).__name__}.")
    strings = list(texts)
    for index, text in enumerate(strings):
        if not isinstance(text, str):
            raise WordRnnError(f"texts[{index}] is {text!r:.40}, not a string. Leave out what is not text.")
    if not any(text.strip() for text in strings):
        raise WordRnnError("texts is empty: it has no words.")
    if as_records and len(strings) > 1:
        return _write((json.dumps({"text": text}) for text in strings), ITEMS_FILE)
    return _write((text.removesuffix("\n") for text in strings), "texts.txt")


def write_python_reference() -> Path:
    """A corpus that every Python has: the reference's prose, a paragraph a line, without grammar, tables or code."""
    try:
        from pydoc_data.topics import topics
    except ImportError:
        raise WordRnnError("This Python lacks its language reference. Point --data_dir at your text.") from None
    blocks = (block for topic in topics.values() for block in re.split(r"\n\s*\n", topic))
    # Its topics overlap, which would leak held-out text into training.
    return _write(dict.fromkeys(filter(None, map(_prose_of, blocks))), "python-reference.txt")


def keep_copy(text: Path, save_dir: Path) -> None:
    """Of a text that was supplied. The user's own files stay where they are."""
    copy = _copy_in(save_dir, text)
    if text.is_file() and re.fullmatch(ENTRY_NAME, text.parent.name) and not copy.exists():
        copy.parent.mkdir(parents=True, exist_ok=True)
        with replacing(copy) as draft:
            shutil.copyfile(text, draft)
            sync_file(draft)


def find_again(text: Path, saved_in: Path) -> Path:
    """A run's text: the copy that its save folder keeps, if there is one. `saved_in` is that folder, or lies in it."""
    if not re.fullmatch(ENTRY_NAME, text.parent.name):
        return text
    with suppress(OSError):
        os.utime(text.parent)  # so that the cache counts it as in use
    copies = (_copy_in(folder, text) for folder in (saved_in, *saved_in.resolve().parents))
    return next(filter(Path.is_file, copies), text)


def _copy_in(save_dir: Path, text: Path) -> Path:
    return save_dir / COPIES / text.parent.name / text.name


def _prose_of(block: str) -> str:
    """Its whole sentences of plain words. A short first line is a term, above its definition."""
    text = " ".join(re.sub(r'\A.{1,50}\n|["*]|__|\(\)| \[\d+]', "", block.strip("\n")).split())
    sentences = re.split(r"(?<=[a-z)”]\.)(?<!e\.g\.)(?<!i\.e\.) (?=[A-Z(])", text)
    return " ".join(filter(_PLAIN_SENTENCE.fullmatch, sentences))


def _write(lines: Iterable[str], name: str) -> Path:
    text = "".join(line + "\n" for line in lines)
    entry = made_once(digest([], name, text), lambda folder: (folder / name).write_bytes(text.encode(errors="replace")))
    return entry / name
