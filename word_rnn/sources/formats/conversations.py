"""Chat logs: who said what, without the time stamps."""

import re
from collections.abc import Iterator

from word_rnn.sources.formats.speakers import Line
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
