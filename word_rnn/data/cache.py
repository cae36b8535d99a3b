"""Tokenises files once, into a file of ids in the user's cache, named by the content that made it."""

import json
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import regex

from word_rnn.cache_folder import digest, forget_unused, made_once
from word_rnn.data.shuffling import shuffle_items
from word_rnn.data.tokenized import TokenizedText
from word_rnn.data.tokenizing import write_ids
from word_rnn.messages import WordRnnError
from word_rnn.sources.looks import Looks
from word_rnn.sources.names import ending_of
from word_rnn.sources.notes import Notes
from word_rnn.sources.rules import ReadingRules
from word_rnn.tokens.tokenizers import Tokenizer
from word_rnn.tokens.vocabulary import LINE_END

_RULES_VERSION = 5  # raise it when a change to decoding, cleaning or a tokenizer changes any id


def tokenize_files(
    paths: list[Path], tokenizer: Tokenizer, encoding: str | None, rules: ReadingRules, shuffle: bool, looks: Looks
) -> TokenizedText:
    # The regex library's version stands for that of its Unicode tables.
    recipe = [_RULES_VERSION, regex.__version__, tokenizer.name, encoding, asdict(rules), shuffle]
    recipe += map(ending_of, paths)
    digests = list(map(looks.digest_of, paths))

    def tokenize(folder: Path) -> None:
        text = write_ids(paths, tokenizer, encoding, rules, folder / "ids")
        if shuffle and LINE_END in text.words:
            shuffle_items(text)
        fingerprint = digest([text.path], text.words)
        index = {"words": text.words, "fingerprint": fingerprint, "notes": list(map(vars, text.notes))}
        (folder / "words.json").write_text(json.dumps(index), "ascii")
        if digests != list(map(looks.digest_of, paths)):
            raise WordRnnError("The text changed while it was being read. Run the command again.")

    entry = made_once(digest([], digests, recipe), tokenize, _is_whole)
    forget_unused()
    index = json.loads((entry / "words.json").read_bytes())
    notes = [Notes(**fields) for fields in index["notes"]]
    return TokenizedText(entry / "ids", index["words"], notes, rules.clean, index["fingerprint"])


def _is_whole(entry: Path) -> bool:
    with suppress(OSError, WordRnnError, ValueError, KeyError, TypeError):
        index = json.loads((entry / "words.json").read_bytes())
        return bool(index["fingerprint"] == digest([entry / "ids"], index["words"]))
    return False
