"""Subtitles: what is said, once, and a cue a line."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise

from word_rnn.errors import WordRnnError
from word_rnn.sources.decoding import peek

SUBTITLE_ENDINGS = (".srt", ".vtt", ".ass", ".ssa")

_CUE_START = re.compile(r"^(?: *\d+ *\n)?\s*(?:\d+:)?\d+:\d+[.,]\d+\s*-->\s*(?:\d+:)?\d+:\d+[.,]\d+.*", re.M)
_NOT_A_CUE = re.compile(r"WEBVTT|NOTE\b|STYLE\b|REGION\b")
_DRAWING_OR_REMARK = re.compile(r"\{[^}]*\\p[1-9][^}]*}.*?(?=\{[^}]*\\p0|$)|\{[^}]*}")
_TAG = re.compile(r"\{\\[^}]*}|<\d[\d:.]+>|< */? *[a-zA-Z][\w.-]* */?>|<(?:v|font|span|lang)\b[^>]*>", re.I)


def subtitle_lines(lines: Iterator[str], name: str, ending: str) -> Iterator[str]:
    dialogue = (_DRAWING_OR_REMARK.sub("", line.split(",", 9)[-1]) for line in lines if line.startswith("Dialogue:"))
    cues = dialogue if ending in (".ass", ".ssa") else _cues(lines, name)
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
    return re.sub(r"\\[nN]", "\n", _TAG.sub("", cue)).replace("\\h", " ").strip()
