"""Writes `tokenizer.json`."""

import json

from word_rnn.export.tokenizer.cleaning import cleaning_rules
from word_rnn.export.tokenizer.cutting import cutting_rules, joining_rules
from word_rnn.export.tokenizer.patterns import CUT, replace
from word_rnn.export.tokenizer.respelling import respelling_rules
from word_rnn.model import Model
from word_rnn.sources.rules import LINE_BREAK
from word_rnn.tokens.vocabulary import UNKNOWN


def tokenizer_json(model: Model) -> str:
    name = model.tokenizer.name
    vocabulary = model.vocabulary
    reading = [
        *cleaning_rules(model),
        *cutting_rules(name, model.rules.keeps_indentation),
        *respelling_rules(vocabulary),
    ]
    writing = joining_rules(name)
    if model.reader.has_breaks:
        writing.append(replace(LINE_BREAK, "\n"))

    # No token holds a CUT, so no text can give a key that has one.
    ids = {word or f"{CUT}{index}": index for index, word in enumerate(vocabulary.words)}
    unknown = UNKNOWN if vocabulary.is_open else CUT + UNKNOWN
    ids.setdefault(unknown, len(ids))
    # With no pieces of words, this is `WordLevel`. But in that, the JavaScript library overlooks the unknown word.
    whole_words = {
        "type": "WordPiece",
        "unk_token": unknown,
        "continuing_subword_prefix": CUT + CUT,
        "max_input_chars_per_word": max(map(len, ids)),
        "vocab": ids,
    }
    tokenizer: dict[str, object] = {
        "version": "1.0",
        "added_tokens": [],
        "normalizer": {"type": "Sequence", "normalizers": reading},
        "pre_tokenizer": {"type": "Split", "pattern": {"Regex": CUT}, "behavior": "Removed", "invert": False},
        "post_processor": None,
        "decoder": {"type": "Sequence", "decoders": writing},
        "model": whole_words,
    }
    return json.dumps(tokenizer)
