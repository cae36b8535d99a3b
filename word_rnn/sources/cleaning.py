"""Takes out of a text what is not language: markup and odd white space and, when asked, case and punctuation."""

import html
import re
from html.entities import html5

import regex

from word_rnn.sources.rules import ReadingRules

MAX_INDENTATION = 200

# <s> and </s> count only at the edge of a line: elsewhere they strike text out.
MARKER = re.compile(r"<\|(?:startoftext|endoftext|begin_of_text|end_of_text)\|>|^[ \t]*<s>|</s>[ \t]*(?:<s>|$)", re.M)

_ATTRIBUTES = r"""(?: +[\w-]+=(?:"[^"<>\n]*"|'[^'<>\n]*'|[^\s"'<>]+))* */?"""
_BREAKING_TAG = re.compile(rf"<(?:br|/p|/li|/div|/h[1-6]|/blockquote){_ATTRIBUTES}>", re.I)
_SIMPLE_TAGS = "a|b|i|u|p|em|strong|span|div|font|sub|sup|small|code|pre|ul|ol|li|img|hr|h[1-6]|blockquote"
_SIMPLE_TAG = re.compile(rf"</?(?:{_SIMPLE_TAGS}){_ATTRIBUTES}>", re.I)
# The semicolon is required, or "&copy=1" in an address would become "©=1". Posts are often escaped twice.
_ENTITY = re.compile(r"&(?:amp;)*(#[0-9]{1,7};|#[xX][0-9a-fA-F]{1,6};|[a-zA-Z][a-zA-Z0-9]{1,30};)")
_ITALICS = re.compile(r"_(?<![\w@#/]_)([^\s_](?:[^_\n]{0,2000}[^\s_])?)_(?!\w)")
_INVISIBLE = ("\u200b", "\u200e", "\u200f", "\u2060")

# What stands inside "don't" or "3.5" is spelling, not punctuation.
_PUNCTUATION = regex.compile(r"(?<=\w)['’](?=\w)(*SKIP)(*FAIL)|(?<=\d)[.,:](?=\d)(*SKIP)(*FAIL)|\p{P}")
_UNSPACED_PUNCTUATION = regex.compile(r"(?<=[\p{Han}\p{Hiragana}\p{Katakana}])\p{P}+")


def clean(text: str, rules: ReadingRules) -> str:
    """Works line by line, so the result does not depend on where a long text was cut."""
    if rules.strip_markup:
        text = without_markup(text)
    if rules.lowercase:
        text = text.lower()
    if rules.clean:
        for character in _INVISIBLE:
            text = text.replace(character, "")
    if not rules.clean and not rules.strip_punctuation:
        return text
    lines = text.split("\n")
    bare = _without_punctuation(text).split("\n") if rules.strip_punctuation else lines
    spaced = [" ".join(line.split()) for line in bare]
    if rules.keeps_indentation:
        for number, line in enumerate(lines):
            if line != spaced[number] and spaced[number]:
                spaced[number] = indentation(line) + spaced[number]
    return "\n".join(spaced)


def without_markup(text: str) -> str:
    if "<" in text:
        text = _SIMPLE_TAG.sub("", _BREAKING_TAG.sub("\n", text))
    if "&" in text:
        text = _ENTITY.sub(_character, text)
    if "_" in text:
        text = _ITALICS.sub(r"\1", text)
    return text


def indentation(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))][:MAX_INDENTATION]


def _character(entity: re.Match[str]) -> str:
    name = entity.group(1)
    if name.startswith("#") or name in html5:
        return html.unescape("&" + name)
    return entity.group().replace("&amp;", "&")


def _without_punctuation(text: str) -> str:
    """A sign becomes a space, so that "well-off" is two words; but not in scripts that have no spaces."""
    return _PUNCTUATION.sub(" ", _UNSPACED_PUNCTUATION.sub("", text))
