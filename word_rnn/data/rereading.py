"""Finds the text of a stored model's run again."""

from collections.abc import Mapping
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from word_rnn.data.preparing import Splits, read_corpus
from word_rnn.data.settings import TextSettings
from word_rnn.messages import WordRnnError
from word_rnn.options import as_setting, paths_in
from word_rnn.sources.rules import ReadingRules
from word_rnn.sources.supplied import find_again
from word_rnn.tokens.tokenizers import Tokenizer


def reread(
    settings: Mapping[str, Any], rules: ReadingRules, tokenizer: Tokenizer, fingerprint: str | None
) -> Splits | None:
    """The text of an earlier run with these stored settings, if it is still there and the same."""
    if not settings.get("data_dir"):
        return None
    given = {option.name: settings[option.name] for option in fields(TextSettings) if option.name in settings}
    saved_in = Path(settings.get("save_dir", ""))
    given["data_dir"] = as_setting([find_again(path, saved_in) for path in paths_in(settings["data_dir"])])
    exclude = [Path(settings[name]) for name in ("save_dir", "log_dir") if settings.get(name)]
    try:
        text_settings = replace(TextSettings(**given), tokenizer=tokenizer.name)
        splits = read_corpus(text_settings, rules=rules, same_text=True, exclude=exclude)
    except WordRnnError:
        return None
    return splits if splits.fingerprint == fingerprint else None
