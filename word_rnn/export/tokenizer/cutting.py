"""For each of our tokenizers: rules that put a CUT around every token, and rules that join tokens again.

A rule cannot know where the last token began. So it looks at the characters on either side of a place.
"""

from word_rnn.export.tokenizer.patterns import CUT, END, START, Rule, replace
from word_rnn.sources.rules import LINE_BREAK, UNSPACED_SCRIPTS
from word_rnn.tokens.vocabulary import UNKNOWN
from word_rnn.tokens.words import CLOSING, EMAIL, EXTENDER, GLUE, IN_WORD, LETTER, UNSPACED, URL, WORD_START

_FUSE = {"type": "Fuse"}
_IN_UNKNOWN = "|".join(f"(?<={UNKNOWN[:cut]}){UNKNOWN[cut:]}" for cut in range(1, len(UNKNOWN)))
_OF_AN_EMOJI = r"[\ufe0e\ufe0f\u20e3]"  # these count as marks, but follow no letter
_SPACED_END = rf"[{IN_WORD}--[{UNSPACED_SCRIPTS}{_OF_AN_EMOJI}]]"  # what a word of a script with spaces can end in
_FLAG_HALF = r"\p{Regional_Indicator}"
_IN_A_TOKEN = "|".join(
    [
        rf"(?<={_SPACED_END}){IN_WORD}",
        rf"(?<={_SPACED_END})['’_]{LETTER}|(?<={_SPACED_END}['’_]){LETTER}",  # don't
        r"(?<=\d)[.,:/]\d|(?<=\d[.,:/])\d",  # 3.5
        rf"(?<=[#@]){LETTER}",
        _IN_UNKNOWN,
        r"(?<=\.)\.|(?<=-)-",
        rf"{EXTENDER}|(?<=\u200d)\p{{Extended_Pictographic}}",
        rf"(?<={_FLAG_HALF})(?<!{_FLAG_HALF}{{2}}){_FLAG_HALF}|(?<={_FLAG_HALF}{{3}}){_FLAG_HALF}",
    ]
)
_LONGEST_DOTS = 30  # a look behind must have a limit


def cutting_rules(tokenizer: str, keeps_indentation: bool) -> list[Rule]:
    if tokenizer == "words":
        return _cut_words(keeps_indentation)
    if tokenizer == "chars":
        return [replace(f"(?!{_IN_UNKNOWN})", CUT)]
    spaces = r"\s+" if tokenizer == "classic" else r"[^\S\n]+"
    return [replace(f"{spaces}|{START}|{END}", CUT), replace("\n", f"{CUT}\n{CUT}")]


def joining_rules(tokenizer: str) -> list[Rule]:
    """Each token gets a CUT at each end that takes a space. Where two of them meet, there is one."""
    if tokenizer == "chars":
        return [_FUSE]
    if tokenizer == "words":
        ends = [replace(START, CUT), replace(f"{END}(?:{_after_a_spaced_end('')})", CUT)]
        ends.append(replace(f"{START}{CUT}(?!{WORD_START})", ""))
    else:
        ends = [replace(rf"{START}(?!\n)|(?<!\n){END}", CUT)]
    return [*ends, _FUSE, replace(CUT + CUT, " "), replace(f"[{CUT}{GLUE}]", "")]


def _cut_words(keeps_indentation: bool) -> list[Rule]:
    a_sign = rf"(?!{WORD_START}|{UNSPACED}|[\n{LINE_BREAK}])"
    # A sign keeps the space before it, unless that is indentation, which is one token.
    in_spacing = rf"(?<=\S ){a_sign}|(?<=[ \t])[ \t]" if keeps_indentation else f"(?<= ){a_sign}"
    after_a_spaced_end = f"(?:{_after_a_spaced_end(CUT)})"
    after_a_sign = rf"(?<=[^{IN_WORD}{UNSPACED}\s]{CUT}|{_OF_AN_EMOJI}{CUT})(?<!{UNKNOWN}{CUT})"
    return [
        replace(rf"(?<![{IN_WORD}#@])(?:{URL}|{EMAIL})", UNKNOWN),  # its signs would look like any others
        replace(r"(?<=\S) {2,}" if keeps_indentation else " {2,}", " "),
        replace(f"(?!{_IN_A_TOKEN}|{in_spacing})", CUT),
        replace(f"(?={WORD_START}){after_a_spaced_end}", GLUE + CUT),
        replace(f"(?= {CUT}(?:{WORD_START})){after_a_spaced_end} {CUT}", ""),  # an implied space
        # A space or GLUE that is still there before a word joins the sign in front of it.
        replace(f"{CUT}(?=[ {GLUE}]{CUT}(?:{WORD_START}|{UNSPACED})){after_a_sign}", ""),
    ]


def _after_a_spaced_end(end: str) -> str:
    """After a word or a closing sign that a CUT precedes and `end` follows."""
    closing_sign = f"{CUT}{CLOSING}{{1,{_LONGEST_DOTS}}}"
    return f"(?<={_SPACED_END}{end})|(?<={UNKNOWN}{end})|(?<={closing_sign}{end})"
