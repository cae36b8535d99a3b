"""Tokenises files once, into a file of ids in the user's cache, named by the content that made it."""

import json
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from itertools import count
from pathlib import Path

import numpy as np
import regex

from word_rnn.cache_folder import digest, forget_unused, made_once
from word_rnn.data.corpus import Excerpt
from word_rnn.data.shuffling import shuffle_items
from word_rnn.data.tokenized import Part, Runs, TokenizedText
from word_rnn.data.tokenizing import write_ids
from word_rnn.messages import WordRnnError
from word_rnn.sources.looks import Looks
from word_rnn.sources.names import ending_of
from word_rnn.sources.notes import Notes
from word_rnn.sources.rules import ReadingRules
from word_rnn.tokens.tokenizers import Tokenizer
from word_rnn.tokens.vocabulary import LINE_END

_RULES_VERSION = 7  # raise it when a change to decoding, cleaning or a tokenizer changes any id


def tokenize_files(
    files: Mapping[Path, Part],
    tokenizer: Tokenizer,
    encoding: str | None,
    rules: ReadingRules,
    shuffle: bool,
    looks: Looks,
) -> TokenizedText:
    # The regex library's version stands for that of its Unicode tables.
    recipe = [_RULES_VERSION, regex.__version__, tokenizer.name, encoding, asdict(rules), shuffle]
    recipe += [(ending_of(path), part) for path, part in files.items()]
    digests = list(map(looks.digest_of, files))

    def tokenize(output: Path) -> TokenizedText:
        text = write_ids(files, tokenizer, encoding, rules, output)
        if digests != list(map(looks.digest_of, files)):
            raise WordRnnError("The text changed while it was being read. Run the command again.")
        return shuffle_items(text) if shuffle and LINE_END in text.words else text

    return _cached(digest([], digests, recipe), tokenize)


def joined(excerpts: Sequence[Excerpt]) -> Excerpt:
    """Excerpts of different texts, end to end as one."""

    def copy(output: Path) -> TokenizedText:
        ids: dict[str, int] = defaultdict(count().__next__)
        runs = Runs()
        with output.open("wb") as file:
            for excerpt in excerpts:
                new_ids = np.array([ids[word] for word in excerpt.text.words], np.int32)
                file.writelines(new_ids[block].tobytes() for block in excerpt.blocks())
                for start, stop, part in excerpt.runs():
                    runs.add(part, stop - start)
        return TokenizedText(output, list(ids), [], excerpts[0].text.is_cleaned, runs.parts, runs.as_array())

    text = _cached(digest([], _RULES_VERSION, [(each.text.fingerprint, each.spans) for each in excerpts]), copy)
    return Excerpt(text, [(0, len(text))])


def _cached(key: str, make: Callable[[Path], TokenizedText]) -> TokenizedText:
    def write(folder: Path) -> None:
        text = make(folder / "ids")
        text.runs.tofile(folder / "runs")
        index = {"words": text.words, "parts": text.parts, "is_cleaned": text.is_cleaned}
        index |= {"fingerprint": _fingerprint(text), "notes": list(map(vars, text.notes))}
        (folder / "words.json").write_text(json.dumps(index), "ascii")

    entry = made_once(key, write, _is_whole)
    forget_unused()
    return _read(entry)


def _read(entry: Path) -> TokenizedText:
    index = json.loads((entry / "words.json").read_bytes())
    notes = [Notes(**fields) for fields in index.pop("notes")]
    parts = [Part(*fields) for fields in index.pop("parts")]
    runs = np.fromfile(entry / "runs", np.int64).reshape(2, -1)
    return TokenizedText(entry / "ids", notes=notes, parts=parts, runs=runs, **index)


def _fingerprint(text: TokenizedText) -> str:
    """Stored runs know their text by this, so that of one text with no label must never change."""
    if text.parts == [Part()]:
        return digest([text.path], text.words)
    return digest([text.path, text.path.with_name("runs")], text.words, text.parts)


def _is_whole(entry: Path) -> bool:
    with suppress(OSError, WordRnnError, ValueError, KeyError, TypeError):
        text = _read(entry)
        return text.fingerprint == _fingerprint(text) and int(text.runs[0].max(initial=0)) == len(text)
    return False
