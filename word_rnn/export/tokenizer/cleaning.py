"""The rules that tidy typed text, as `Reader.tokens` does before it splits."""

from collections import defaultdict
from collections.abc import Iterator

import regex

from word_rnn.export.tokenizer.patterns import CUT, END, START, Rule, any_of, replace
from word_rnn.model import Model
from word_rnn.sources.cleaning import INVISIBLE, PUNCTUATION, UNSPACED_PUNCTUATION
from word_rnn.sources.rules import LINE_BREAK
from word_rnn.tokens.spacing import AFTER_A_WORD, ALONE, CLOSING_MARK, OPENING_MARK, Spacing

_BLANK = r"[^\S\n]"


def cleaning_rules(model: Model) -> Iterator[Rule]:
    rules = model.rules
    yield replace(CUT, "")
    yield replace("\r\n?", "\n")
    if rules.lowercase:
        yield {"type": "Lowercase"}
        yield replace("i\u0307", "i")
    if rules.clean:
        yield replace(any_of(INVISIBLE), "")
    if rules.strip_punctuation:
        yield replace(UNSPACED_PUNCTUATION.pattern, "")
        yield replace(PUNCTUATION.pattern, " ")
    if rules.clean or rules.strip_punctuation:
        yield from _plain_spaces(model)
    if model.tokenizer.name in ("words", "chars"):
        known = any_of(word for word in model.vocabulary.words if word.isspace())
        if rules.keeps_indentation:
            yield replace(rf"(?!{known})\t", "    ")
        yield replace(rf"(?!{known})[^\S \n]", " ")
    if model.reader.spacing:
        yield from _usual_spacing(model.reader.spacing, "".join(model.vocabulary.words))
    if model.reader.has_breaks:
        yield replace(rf"(?!{START})\n(?=\n*[^\n])", LINE_BREAK)
    if model.tokenizer.normalizes:
        yield {"type": "NFC"}


def _plain_spaces(model: Model) -> Iterator[Rule]:
    if model.tokenizer.name == "chars":  # after "the ", it must start a new word
        yield replace(rf"{_BLANK}+(?=\n)|{START}{_BLANK}+{END}", "")
    else:
        yield replace(rf"{_BLANK}+(?![^\n])", "")
    yield replace(rf"(?<=\S){_BLANK}+", " ")
    if not model.rules.keeps_indentation:
        yield replace(rf"(?<![^\n]){_BLANK}+", "")
    elif model.rules.has_items:
        yield replace(rf"{START}{_BLANK}+", "")


def _usual_spacing(spacing: Spacing, characters: str) -> Iterator[Rule]:
    """Only the space is replaced, so the marks that need the same cure share a rule."""
    closing = defaultdict(set)  # by the space that is typed, and the space that it becomes
    opening = defaultdict(set)
    for typed in ("", " "):
        for mark in set(regex.findall(CLOSING_MARK, characters)):
            closing[typed, spacing.closing(typed + mark).removesuffix(mark)].add(mark)
        for mark in set(regex.findall(OPENING_MARK, characters)):
            opening[typed, spacing.opening(mark + typed).removeprefix(mark)].add(mark)
    for typed, usual in ((" ", ""), ("", " ")):
        if marks := closing[typed, usual]:
            yield replace(f"{AFTER_A_WORD}{typed}(?=({any_of(marks)}){ALONE})", usual)
        if marks := opening[typed, usual]:
            yield replace(rf"(?<={any_of(marks)})(?<!\S[\s\S]){typed}(?=\w)", usual)
