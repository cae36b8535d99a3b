"""Counts the word errors of transcripts against their references."""

import unicodedata

import regex

from word_rnn.errors import WordRnnError, import_extra
from word_rnn.messages import note, one_line, warn
from word_rnn.scoring.rescoring.nbest import Transcript
from word_rnn.tokens.words import UNSPACED

_WORD = regex.compile(rf"{UNSPACED}\p{{M}}*|[\S--{UNSPACED}]+", regex.V1)
_PUNCTUATION = regex.compile(r"\p{P}")
_MANY_NEEDLESS_ERRORS = 0.05  # for each word of the references


def words_of(text: str) -> list[str]:
    """In a script without spaces, each character counts as a word."""
    return _WORD.findall(unicodedata.normalize("NFC", text))


def count_errors(reference: str, transcript: str) -> int:
    jiwer = import_extra("jiwer", "rescore")
    counts = jiwer.process_words(" ".join(words_of(reference)), " ".join(words_of(transcript)))
    return int(counts.substitutions + counts.deletions + counts.insertions)


def check_references(references: dict[str, str], lists: dict[str, list[Transcript]]) -> None:
    """Refuses references that cannot judge these lists, and tells of those that would mislead."""
    if missing := [name for name in lists if name not in references]:
        raise WordRnnError(f"The references lack {len(missing)} of the ids, such as '{one_line(missing[0])}'.")
    if not any(references[name] for name in lists):
        raise WordRnnError("The references are all blank, so there is no error rate. Each line is: id, tab, text.")
    _warn_of_other_style([(references[name], max(transcripts).text) for name, transcripts in lists.items()])
    if unused := [name for name in references if name not in lists]:
        note(
            f"No list has the id of {len(unused)} of the references, such as '{one_line(unused[0])}'. "
            "The error rates leave those out."
        )


def _warn_of_other_style(pairs: list[tuple[str, str]]) -> None:
    """Looks for errors that go away when case or punctuation is ignored."""

    def errors(ignore_case: bool, ignore_punctuation: bool) -> int:
        texts = [text for pair in pairs for text in pair]
        if ignore_case:
            texts = [text.casefold() for text in texts]
        if ignore_punctuation:
            texts = [_PUNCTUATION.sub("", text) for text in texts]
        return sum(map(count_errors, texts[::2], texts[1::2]))

    real_errors = errors(ignore_case=True, ignore_punctuation=True)
    needless = {
        "case": errors(ignore_case=False, ignore_punctuation=True) - real_errors,
        "punctuation": errors(ignore_case=True, ignore_punctuation=False) - real_errors,
    }
    words = sum(len(words_of(reference)) for reference, _ in pairs)
    if causes := [cause for cause, count in needless.items() if count >= _MANY_NEEDLESS_ERRORS * words]:
        warn(
            f"The references differ from the hypotheses in {' and '.join(causes)}, which counts as word errors "
            "and misleads the tuning. Write both in the same way."
        )
