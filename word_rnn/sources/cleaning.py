"""Takes out of a text what is not language: markup and odd white space and, when asked, case and punctuation."""

import html
import re
from collections.abc import Iterator
from html.entities import html5

import regex

from word_rnn.sources.notes import Notes
from word_rnn.sources.rules import ReadingRules

MAX_INDENTATION = 200

# <s> and </s> count only at the edge of a line: elsewhere they strike text out.
MARKER = re.compile(r"<\|(?:startoftext|endoftext|begin_of_text|end_of_text)\|>|^[ \t]*<s>|</s>[ \t]*(?:<s>|$)", re.M)

_ATTRIBUTES = r"""(?: +[\w-]+=(?:"[^"<>\n]*"|'[^'<>\n]*'|[^\s"'<>]+))* */?"""
_BREAKING_TAG = re.compile(rf"<(?:br|/p|/li|/div|/h[1-6]|/blockquote){_ATTRIBUTES}>", re.I)
_BLOCKS = "p|div|pre|ul|ol|li|hr|h[1-6]|blockquote"
_NAMES = f"{_BLOCKS}|br|a|b|i|u|em|strong|span|font|sub|sup|small|code|img"
_TAG = re.compile(rf"</?(?:{_NAMES}){_ATTRIBUTES}>", re.I)
_SURELY_A_TAG = re.compile(rf"<(?:/(?:{_NAMES})|br|hr|img|li|a(?= +href=)){_ATTRIBUTES}>", re.I)
_BLOCK_AFTER_TEXT = re.compile(rf"<(?<=[^\s>]<)(?:{_BLOCKS}){_ATTRIBUTES}>", re.I)
# The semicolon is required, or "&copy=1" in an address would become "©=1". Posts are often escaped twice.
_ENTITY = re.compile(r"&(?:amp;)*(#[0-9]{1,7};|#[xX][0-9a-fA-F]{1,6};|[a-zA-Z][a-zA-Z0-9]{1,30};)")
_ITALICS = re.compile(r"_(?<![\w@#/=}]_)(?=[^\s\w]{0,3}\w)([^\s_](?:[^_\n]{0,2000}[^\s_])?)_(?!\w)")
_SNAKE_CASE = re.compile(r"_(?<=[^\W_]_)[^\W_]")
SOFT_HYPHEN = "\xad"  # shows where a word may be broken
INVISIBLE = (SOFT_HYPHEN, "\u200b", "\u200e", "\u200f", "\u2060")

# What stands inside "don't" or "3.5" is spelling, not punctuation.
PUNCTUATION = regex.compile(r"\p{P}(?!(?<=\w['’])\w|(?<=\d[.,:])\d)")
UNSPACED_PUNCTUATION = regex.compile(r"(?<=[\p{Han}\p{Hiragana}\p{Katakana}])\p{P}+")


def clean(text: str, rules: ReadingRules) -> str:
    """Works line by line, so the result does not depend on where a long text was cut."""
    if rules.lowercase:
        text = text.lower().replace("i\u0307", "i")  # Python leaves the dot of a Turkish İ on top of the i's own
    if rules.clean:
        for character in INVISIBLE:
            text = text.replace(character, "")
    if not rules.clean and not rules.strip_punctuation:
        return text
    lines = text.split("\n")
    bare = without_punctuation(text).split("\n") if rules.strip_punctuation else lines
    # The only printable white space is the plain space, so most lines need not be split.
    spaced = [line.strip() if line.isprintable() and "  " not in line else " ".join(line.split()) for line in bare]
    if rules.keeps_indentation:
        for number, line in enumerate(lines):
            if line != spaced[number] and spaced[number]:
                spaced[number] = indentation(line) + spaced[number]
    return "\n".join(spaced)


def without_soft_hyphens(lines: Iterator[str]) -> Iterator[str]:
    """A word that was broken at the end of a line moves to the next, whole."""
    begun = ""
    for line in lines:
        if begun:
            line = indentation(line) + begun + line.lstrip(" \t")
            begun = ""
        if SOFT_HYPHEN in line and line.rstrip().endswith(SOFT_HYPHEN):
            line, _, begun = line.rstrip().rpartition(" ")
            if not line.strip():
                continue
        yield line.replace(SOFT_HYPHEN, "")
    if begun:
        yield begun.replace(SOFT_HYPHEN, "")


def has_html(text: str) -> bool:
    """`1<a>c` and `the mean <p>` are no tags, unless the text closes some, or has one that needs no closing."""
    return "<" in text and _SURELY_A_TAG.search(text) is not None


def without_markup(text: str, notes: Notes, is_html: bool = False) -> str:
    if "<" in text and (is_html or has_html(text)):
        notes.leave_out("HTML tags", *_TAG.findall(text))
        text = _TAG.sub("", _BLOCK_AFTER_TEXT.sub("\n", _BREAKING_TAG.sub("\n", text)))
    if "_" in text:  # among names_like_this, the ends of two words can pair up by chance
        is_technical = len(_SNAKE_CASE.findall(text)) > 2 * len(_ITALICS.findall(text))
        text = _ITALICS.sub(lambda match: match[0] if is_technical and " " in match[1] else match[1], text)
    return _ENTITY.sub(_character, text) if "&" in text else text


def indentation(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))][:MAX_INDENTATION]


def _character(entity: re.Match[str]) -> str:
    name = entity.group(1)
    if name.startswith("#") or name in html5:
        return html.unescape("&" + name)
    return entity.group().replace("&amp;", "&")


def without_punctuation(text: str) -> str:
    """A sign becomes a space, so that "well-off" is two words; but not in scripts that have no spaces."""
    return PUNCTUATION.sub(" ", UNSPACED_PUNCTUATION.sub("", text))
