"""Text that comes from no file of the user's: strings in memory, and Python's language reference.

Each is written to the cache, so that it is read, and a run on it resumed, like any other.
"""

import json
import re
import uuid
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from word_rnn.errors import WordRnnError
from word_rnn.files import file_digest

ITEMS_FILE = "given-texts.jsonl"


def write_texts(texts: Iterable[str] | str, folder: Path, as_records: bool) -> Path:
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
        return _write((json.dumps({"text": text}) for text in strings), folder, ITEMS_FILE)
    return _write((text.removesuffix("\n") for text in strings), folder, "texts.txt")


def write_python_reference(folder: Path) -> Path:
    """A corpus that every Python has: the reference's prose, a paragraph a line, without grammar, tables or code."""
    try:
        from pydoc_data.topics import topics
    except ImportError:
        raise WordRnnError("This Python lacks its language reference. Point --data_dir at your text.") from None
    blocks = (block for topic in topics.values() for block in re.split(r"\n\s*\n", topic))
    # Its topics overlap, which would leak held-out text into training.
    paragraphs = dict.fromkeys(filter(None, map(_prose_of, blocks)))
    return _write(iter(paragraphs), folder, "python-reference.txt")


def _prose_of(block: str) -> str:
    """A block's whole sentences, without those that spell out code or only lead up to an example."""
    if re.search(r"::=|>>>|^\s*[-=*+~^|]{3}|^\s*[|#]|^\s*(Changed|New|Added|Deprecated) (in|since)", block, re.M):
        return ""
    lines = block.strip("\n").split("\n")
    if len(lines) > 1 and len(lines[0]) < 50:  # a term, above its definition
        lines = lines[1:]
    text = " ".join(" ".join(lines).split())
    text = re.sub(r"^(\*|\d+\.) ", "", text)
    text = re.sub(r" \[\d+\]", "", text)  # footnotes
    text = re.sub(r"\*{1,2}(\w[^*]*)\*{1,2}", r"\1", text)  # emphasis
    text = re.sub(r'"(?:__)?([A-Za-z][\w.]*?)(?:__)?(?:\(\))?"', r"\1", text)  # names, set as code
    sentences = re.split(r"(?<=[a-z)”]\.)(?<!e\.g\.)(?<!i\.e\.) (?=[A-Z(])", text)
    return " ".join(filter(_is_plain_sentence, sentences))


def _is_plain_sentence(sentence: str) -> bool:
    is_whole = re.fullmatch(r"[A-Z].*\.", sentence) and sentence.count("(") == sentence.count(")")
    return bool(is_whole) and len(sentence.split()) >= 4 and not re.search(r'["{}|\\=\[\]<>*]|__', sentence)


def _write(lines: Iterator[str], folder: Path, name: str) -> Path:
    """The folder is named by the content, so that runs on different texts can go on side by side."""
    draft = folder / f"tokens-draft-{uuid.uuid4().hex}"
    try:
        with draft.open("w", encoding="utf-8", errors="replace", newline="") as file:
            file.writelines(line + "\n" for line in lines)
        home = folder / f"tokens-{file_digest(draft)[:32]}"
        home.mkdir(mode=0o700, exist_ok=True)
        return draft.replace(home / name)
    except OSError as error:
        raise WordRnnError(f"Cannot write to {folder}: {error.strerror}. Make room or set WORD_RNN_CACHE.") from None
    finally:
        draft.unlink(missing_ok=True)
