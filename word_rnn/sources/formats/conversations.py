"""Subtitles and chat logs: what was said, and in a chat by whom, without the time stamps."""

import re
from collections.abc import Iterator
from itertools import groupby

from word_rnn.errors import WordRnnError
from word_rnn.sources.decoding import Notify

SUBTITLE_ENDINGS = (".srt", ".vtt", ".ass", ".ssa")

_CUE_TIMES = re.compile(r"\s*(\d+:)?\d+:\d+[.,]\d+ *--> *(\d+:)?\d+:\d+[.,]\d+")
_NOT_A_CUE = re.compile(r"WEBVTT|NOTE\b|STYLE\b|REGION\b")
_PLAIN_TIMES = "00:00:00,000 --> 00:00:01,000"
_TIME_OR_POSITION_TAG = re.compile(r"<\d[\d:.]+>|\{\\[^}]*\}")

_DATE = r"\d{1,4}[./-] ?\d{1,2}[./-] ?\d{1,4}\.?"
_TIME = r"\d{1,2}[:.]\d\d(?:[:.]\d\d)?(?:\s?[AaPp]\.?\s?[Mm]\.?)?"
_STAMP = re.compile(
    rf"\u200e?(?:\[(?:{_DATE},?\s+)?{_TIME}(?:,\s{_DATE})?\]\s|{_DATE},?\s+{_TIME}(?:\s[-–]|:)?\s|{_TIME}\s(?=<))"
)
_MESSAGE = re.compile(r"<[ @+]?([^\s<>]+)>\s(.*)|([^:]{1,60}):(?:\s(.*))?$")
_ATTACHMENT = re.compile(r"<Media omitted>|<attached: .*>|(image|video|audio|sticker|GIF|document) omitted")


def subtitle_lines(lines: Iterator[str], name: str, ending: str) -> Iterator[str]:
    """A cue a line. Cues are parsed one by one, so that memory stays flat and a bad one has a line number."""
    import pysubs2

    is_substation = ending in (".ass", ".ssa")
    for number, cue in _dialogue(lines) if is_substation else _cues(lines, name):
        try:
            events = pysubs2.SSAFile.from_string(cue, format_="ass" if is_substation else "srt")
        except (ValueError, pysubs2.Pysubs2Error):
            raise WordRnnError(f"{name}, line {number:,}: this is not a subtitle. Mend it, or use --raw.") from None
        for event in events:
            # Within a cue, a line break only fits the screen, unless a dash starts another speaker's line.
            yield re.sub(r"\n(?![-–] ?)", " ", event.plaintext.strip())


def _dialogue(lines: Iterator[str]) -> Iterator[tuple[int, str]]:
    return ((number, line) for number, line in enumerate(lines, 1) if line.startswith("Dialogue:"))


def _cues(lines: Iterator[str], name: str) -> Iterator[tuple[int, str]]:
    """Each cue of SubRip or WebVTT, in the plainest form of SubRip."""
    for is_filled, numbered in groupby(enumerate(lines, 1), lambda entry: bool(entry[1].strip())):
        numbers, block = zip(*numbered, strict=True)
        if not is_filled:
            continue
        times = [index for index, line in enumerate(block) if _CUE_TIMES.match(line)]
        if not times and _NOT_A_CUE.match(block[0]):
            continue
        if not times and ("-->" in "".join(block) or (block[0].strip().isdigit() and len(block) > 1)):
            raise WordRnnError(
                f"{name}, line {numbers[0]:,}: this subtitle's times are not like {_PLAIN_TIMES}. Mend them."
            )
        said = block[times[0] + 1 :] if times else block  # a blank line inside a cue leaves text without times
        yield numbers[0], _TIME_OR_POSITION_TAG.sub("", "\n".join(["1", _PLAIN_TIMES, *said, ""]))


def is_chat(lines: list[str]) -> bool:
    stamps = filter(None, map(_STAMP.match, lines))
    messages = sum(_MESSAGE.match(stamp.string, stamp.end()) is not None for stamp in stamps)
    return messages >= max(2, 0.3 * sum(bool(line.strip()) for line in lines))


def chat_lines(lines: Iterator[str], notify: Notify) -> Iterator[str]:
    left_out = 0
    for line in lines:
        stamp = _STAMP.match(line)
        if stamp is None:  # a message goes on
            yield line
            continue
        message = _MESSAGE.match(line, stamp.end())
        said = (message.group(2) or message.group(4) or "") if message else ""
        # WhatsApp starts its own notices with a direction mark.
        if message and not said.startswith("\u200e") and not _ATTACHMENT.fullmatch(said):
            yield f"{message.group(1) or message.group(3)}: {said}"
        else:
            left_out += 1
    if left_out:
        notify(f"has notices and attachments, which are left out ({left_out:,}). --raw keeps them.")
