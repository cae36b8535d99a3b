"""Chat logs and subtitles: what was said, once, and without the time stamps."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise

from word_rnn.messages import WordRnnError
from word_rnn.sources.formats.speakers import Line
from word_rnn.sources.lines import peek
from word_rnn.sources.notes import Notes

_DATE = r"\d{1,4}\u200f?[./-] ?\d{1,2}\u200f?[./-] ?\d{1,4}\.?"
_CLOCK = r"\d{1,2}[:.]\d\d(?:[:.]\d\d)?"
_TIME = rf"{_CLOCK}(?:\s?[AaPp]\.?\s?[Mm]\.?)?"
# Where a bracket or a dash shows the stamp's end, a short word can be part of it: "at" or "p.m." in any language.
_LOCAL = rf"{_DATE}[,،]?\s+(?:\w{{1,5}}\.?\s?{_CLOCK}|{_CLOCK}\s?\w{{1,5}}\.?)"
_STAMP = re.compile(
    rf"[\u200e\u200f]?(?:\[(?:(?:{_DATE},?\s+)?{_TIME}(?:,\s{_DATE})?|{_LOCAL})\]\s|{_LOCAL}\s[-–]\s"
    rf"|{_DATE}[,،]?\s+{_TIME}(?:\s[-–]|:)?\s|{_TIME}\s(?=<))"
)
_MESSAGE = re.compile(r"<[ @+]?([^\s<>]+)>\s(.*)|([^:]{1,60}):(?:\s(.*))?$")
_OPEN_QUOTE = re.compile(r'^[^"“”]*["“][^"“”]*$')  # as in: Ben changed the subject to "Trip: Rome"
# What the app says for itself: after a direction mark, in angle brackets, or of a file that was sent.
_FROM_THE_APP = re.compile(
    r"(^\u200e.*|\u200e(?:<[^<>]*>|\w+ \w+)$|^<[^\W\d]+:? [^<>]*>$|^\S*\d\.\w{3,4} \([^()]+\)$|^.* \(file attached\)$"
    r"|^(?:image|video|audio|sticker|GIF|document) omitted$)"
)

SUBTITLE_ENDINGS = (".srt", ".vtt", ".ass", ".ssa")

_CUE_START = re.compile(r"^(?: *\d+ *\n)?\s*(?:\d+:)?\d+:\d+[.,]\d+\s*-->\s*(?:\d+:)?\d+:\d+[.,]\d+.*", re.M)
_NOT_A_CUE = re.compile(r"WEBVTT|NOTE\b|STYLE\b|REGION\b")
_DRAWING_OR_REMARK = re.compile(r"\{[^}]*\\p[1-9][^}]*}.*?(?=\{[^}]*\\p0|$)|\{[^}]*}")
_TAG = re.compile(r"\{\\[^}]*}|<\d[\d:.]+>|< */? *[a-zA-Z][\w.-]* */?>|<(?:v|font|span|lang)\b[^>]*>", re.I)


def is_chat(lines: list[str]) -> bool:
    """Many lines have a time and a speaker, and the speakers recur."""
    stamps = list(filter(None, map(_STAMP.match, lines)))
    messages = filter(None, (_MESSAGE.match(stamp.string, stamp.end()) for stamp in stamps))
    speakers = [message[1] or message[3] for message in messages]
    are_many = len(speakers) >= max(2, 0.3 * sum(bool(line.strip()) for line in lines))
    is_only_a_label = len(set(speakers)) == 1 and len(speakers) < len(stamps) / 2  # as "Note:" is in a diary
    return are_many and len(set(speakers)) <= max(3, 0.9 * len(speakers)) and not is_only_a_label


def chat_lines(lines: Iterator[str], notes: Notes) -> Iterator[Line]:
    stamps = 0
    sender = None  # of an attachment, whose caption may follow
    for line in lines:
        speaker, sender = sender, None
        stamp = _STAMP.match(line)
        message = stamp and _MESSAGE.match(line, stamp.end())
        # With no speaker after it and no bracket or dash to close it, a time is one that someone typed.
        if stamp and (message or stamp.group()[-2] in "]-–"):
            stamps += 1
            speaker = ""
            line = line[stamp.end() :]
        if message and not _OPEN_QUOTE.search(message[3] or ""):
            said, *from_app = _FROM_THE_APP.split(message[2] or message[4] or "")
            if from_app:
                notes.leave_out("attachments and the app's notices", from_app[0] if said else line)
                if not said:
                    sender = message[1] or message[3]
                    continue
            speaker = message[1] or message[3]
            line = said
        yield speaker, line
    notes.say(f"is a chat: reading speakers and messages, without its {stamps:,} time stamps. --raw keeps them.")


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
