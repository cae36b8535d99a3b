"""Reads the sources as passages of running text, without the lines that the base must not learn."""

import bz2
from collections.abc import Iterator
from pathlib import Path

import regex

from word_rnn.tokens.tokenizers import TOKENIZERS

# How often the whole run reads each source. Most users' own text is modern, and most of the sources are not.
READINGS = {
    "blogs": 7,
    "forum": 7,
    "magazine": 6,
    "workblogs": 5,
    "fiction-1920-1960": 4,
    "novels-classic": 4,
    "chat": 3,
    "dialogues": 3,
    "everyday": 3,
    "scenarios": 3,
    "sentences": 3,
    "picture-books": 3,
    "verse": 3,
    "fiction-1916-1965": 3,
    "novels-children": 2,
    "novels-victorian": 2,
    "talk": 1,
    "speeches": 1,
    "press-conferences": 1,
}
PROSE = ("blogs", "fiction-1920-1960")  # with no prime, the base writes in their manner
PASSAGE_CHARACTERS = 15_000

Passage = list[str]  # its tokens

TOKENIZER = TOKENIZERS["words"]

_NAME = r"[\p{Lu}\d][\w.']*+"
_NOT_RUNNING_TEXT = regex.compile(
    rf"""
      [^\p{{Ll}}"]*\p{{Lu}}[^\p{{Ll}}"]*$                                       # THE END
    | (?i:chapter|book|part|volume|act|scene|canto|stave)\ ([IVXLC]+|\d+|\p{{Lu}}\w+)\b  # Chapter 2. The storm
    | [IVXLC]+\.\s                                                              # IV. The storm
    | {_NAME}(\ (\w{{1,3}}\ )*{_NAME})+(?<!\.)$                                 # The Tale of Peter Rabbit
    | \[.*\]$                                                                   # [A picture of a storm]
    | {_NAME}(\ {_NAME}){{0,2}}:\s                                              # The Coroner: Where were you?
    """,
    regex.VERBOSE,
)


def listed_words(file_name: str) -> regex.Pattern[str]:
    """Finds the words of one of the lists beside this file."""
    lines = Path(__file__).with_name(file_name).read_text().splitlines()
    words = "|".join(line for line in lines if not line.startswith("#"))
    return regex.compile(rf"\b({words})s?\b", regex.IGNORECASE)


SLURS = listed_words("slurs.txt")


def read_passages(source: Path) -> Iterator[Passage]:
    with bz2.open(source, "rt", encoding="utf-8") as file:
        while lines := file.readlines(PASSAGE_CHARACTERS):
            kept = [line for line in lines if not _NOT_RUNNING_TEXT.match(line) and not SLURS.search(line)]
            yield TOKENIZER.split("".join(kept))
