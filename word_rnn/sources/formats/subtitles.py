"""Subtitles: what was said, once, and without the numbers and times."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise

from word_rnn.messages import WordRnnError
from word_rnn.sources.lines import peek

SUBTITLE_ENDINGS = (".srt", ".vtt", ".ass", ".ssa")

_CUE_START = re.compile(r"^(?: *\d+ *\n)?\s*(?:\d+:)?\d+:\d+[.,]\d+\s*-->\s*(?:\d+:)?\d+:\d+[.,]\d+.*", re.M)
_NOT_A_CUE = re.compile(r"WEBVTT|NOTE\b|STYLE\b|REGION\b")
_DRAWING_OR_REMARK = re.compile(r"\{[^}]*\\p[1-9][^}]*}.*?(?=\{[^}]*\\p0|$)|\{[^}]*}")
_READING = re.compile(r"<r[tp]\b[^>]*>.*?(?=</r[tp]>|</ruby>|$)", re.I)  # in small letters, above a Japanese word
_TAG = re.compile(r"\{\\[^}]*}|<\d[\d:.]+>|< */? *[a-zA-Z][\w.-]* */?>|<(?:v|font|span|lang)\b[^>]*>", re.I)


def subtitle_lines(lines: Iterator[str], name: str, ending: str) -> Iterator[str]:
    cues = _dialogue(lines) if ending in (".ass", ".ssa") else _cues(lines, name)
    sample, plain_cues = peek(filter(None, map(_plain, cues)), 10_000)
    # Automatic captions roll: each cue begins with the line that the one before ended on.
    repeats = sum(before.split("\n")[-1] == cue.split("\n")[0] for before, cue in pairwise(sample))
    is_rolling = repeats > len(sample) / 2
    last_line = None
    for cue in plain_cues:
        first, _, rest = cue.partition("\n")
        said = rest if is_rolling and first == last_line else cue
        last_line = cue.split("\n")[-1]
        # Within a cue, a line break only fits the screen, unless a dash starts another speaker's line.
        yield re.sub(r"\n(?![-–] ?)", " ", said)


def _dialogue(lines: Iterator[str]) -> Iterator[str]:
    """Of SubStation Alpha. The text is the last of the fields that the line `Format:` lists, and may hold commas."""
    commas_before_text = 9
    for line in lines:
        kind, _, fields = line.strip().partition(":")
        if kind.lower() == "format" and fields.strip().lower().endswith("text"):
            commas_before_text = fields.count(",")
        elif kind.lower() == "dialogue":
            yield _DRAWING_OR_REMARK.sub("", fields.split(",", commas_before_text)[-1])


def _cues(lines: Iterator[str], name: str) -> Iterator[str]:
    """Of SubRip or WebVTT."""
    for _, numbered in groupby(enumerate(lines, 1), lambda entry: bool(entry[1].strip())):
        numbers, block = zip(*numbered, strict=True)
        before_times, *cues = _CUE_START.split("\n".join(block))
        if cues or _NOT_A_CUE.match(before_times):
            yield from cues
        elif "-->" in before_times or (block[0].strip().isdigit() and len(block) > 1):
            model = "00:00:00,000 --> 00:00:01,000"
            raise WordRnnError(f"{name}, line {numbers[0]:,}: this subtitle's times are not like {model}. Mend them.")
        else:  # a blank line inside a cue leaves text without times
            yield before_times


def _plain(cue: str) -> str:
    cue = re.sub(r"(?i:<br */?>|(?<=</v>)(?=<v))|\\[nN]", "\n", _READING.sub("", cue))
    return _TAG.sub("", cue).replace("\\h", " ").strip()
