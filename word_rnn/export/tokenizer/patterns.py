"""Search-and-replace rules, in patterns that mean the same in Rust and in JavaScript."""

from collections.abc import Iterable
from functools import cache
from typing import Any

import regex

Rule = dict[str, Any]

CUT = "\ufeff"  # the byte-order mark, which no tidied text holds
START = r"(?<![\s\S])"
END = r"(?![\s\S])"
_BESIDE_A_CHARACTER = r"(?:(?=[\s\S])|(?<=[\s\S]))"  # or JavaScript would find places in the middle of an emoji

_PART = regex.compile(
    r"""
      (?<set> \[ (?: \\. | [^][] | (?&set) )* \] | \\p\{\w+\} )
    | (?<code> \\u[0-9a-f]{4} )
    | \\.
    | (?<=[*+]|\d\}) (?<possessive> \+ )
    """,
    regex.VERBOSE | regex.DOTALL,
)
_SYNTAX = regex.compile(r"[][\\^$.*+?(){}|]")


def replace(pattern: str, content: str) -> Rule:
    """The pattern is written for the `regex` package. The content is plain text."""
    portable = _PART.sub(_portable, f"(?:{pattern})") + _BESIDE_A_CHARACTER
    return {"type": "Replace", "pattern": {"Regex": portable}, "content": content}


def literal(text: str) -> str:
    return _SYNTAX.sub(r"\\\g<0>", text)


def any_of(texts: Iterable[str]) -> str:
    """Of no texts, it matches nothing."""
    return "(?:{})".format("|".join(map(literal, sorted(texts))) or "(?!)")


def _portable(part: regex.Match[str]) -> str:
    if part["set"]:
        return _as_ranges(part[0])
    if part["code"]:
        return chr(int(part[0].removeprefix("\\u"), 16))
    return "" if part["possessive"] else part[0]


@cache
def _as_ranges(characters: str) -> str:
    """Engines differ in the properties and set operations that they know, so each set is spelled out."""
    runs = regex.findall(f"{characters}+", _all_characters(), regex.V1)
    ends = (dict.fromkeys([run[0], run[-1]]) for run in runs)
    return "[{}]".format("".join("-".join(map(_in_a_set, of_a_run)) for of_a_run in ends))


def _in_a_set(character: str) -> str:
    return f"\\x{ord(character):02x}" if character.isascii() and not character.isalnum() else character


@cache
def _all_characters() -> str:
    return "".join(map(chr, [*range(0xD800), *range(0xE000, 0x110000)]))  # without the halves of surrogate pairs
