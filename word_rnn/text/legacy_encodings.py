"""Judges bytes that are not UTF-8: are they safe to read as Western European, and if not, what are they?"""

import re
from collections import Counter

WESTERN = "cp1252"  # Latin-1 with typographic punctuation added

_PUNCTUATION = "‘’‚“”„«»‹›–—…•·¡¿§°£€©®™\xa0\xad"
_ALPHABETS = ("äöüßé", "àâæçéèêëîïôœùûü", "áéíñóúüºª", "áàâãçéêíóôõúºª", "àèéìòù", "åäöé", "æøåé")
_UTF8_SEQUENCE = re.compile(rb"[\xc2-\xdd][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}")
_HIGH_BYTES = re.compile(rb"[\x80-\xff]")
_SIGN_INSIDE_WORD = re.compile(rb"[A-Za-z][\xa1\xa3\xa7\xa9\xae\xbf\x87\x99][a-z]")


class WesternEvidence:
    """Any bytes decode as Western, so it is believed only while its letters are those of one language.

    Czech, Polish, Turkish or Russian read this way give letters that no one language has together.
    """

    def __init__(self) -> None:
        self._letters: Counter[str] = Counter()
        self._bytes = self._oddities = 0  # a few occur by chance

    def still_holds(self, block: bytes) -> bool:
        self._oddities += len(_UTF8_SEQUENCE.findall(block)) + len(_SIGN_INSIDE_WORD.findall(block))
        self._bytes += len(block)
        self._letters.update(b"".join(_HIGH_BYTES.findall(block)).decode(WESTERN, "replace").lower())
        total = self._letters.total()
        fitting = max(sum(self._letters[letter] for letter in alphabet + _PUNCTUATION) for alphabet in _ALPHABETS)
        is_one_language = fitting >= 0.95 * total and self._oddities <= 0.02 * total
        return is_one_language and "\ufffd" not in self._letters and total <= 0.25 * self._bytes


def advice(block: bytes) -> str:
    """What to tell someone whose file is not UTF-8."""
    strays = len(_HIGH_BYTES.findall(_UTF8_SEQUENCE.sub(b"", block)))
    if len(_UTF8_SEQUENCE.findall(block)) >= strays:
        return "The rest looks like UTF-8, so the file is damaged there or mixes encodings: mend it."
    from charset_normalizer import from_bytes

    guess = from_bytes(block[: block.rfind(b"\n") + 1 or None]).best()
    if guess is None:
        return "Name its encoding with --input_encoding, or save it as UTF-8."
    return f"It looks like {guess.encoding}: if so, pass --input_encoding {guess.encoding}."
