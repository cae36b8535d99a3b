"""Changes to the text at the caret, with the spaces that they need."""

import re
from dataclasses import dataclass, replace

import regex

from word_rnn.play.playable import Playable
from word_rnn.sources.rules import UNSPACED_SCRIPTS

_WHITE_SPACE = re.compile(r"(<eos>|<br>|▁|\\t)+")  # as the model names it
_MARKS = ".,;:!?。，！？"
_SPACED = rf"[^\s{UNSPACED_SCRIPTS}\u3000-\u303f\uff00-\uffef]"
_TAKES_A_SPACE_AFTER = regex.compile(rf"(?r)(?![\p{{Ps}}\p{{Pi}}\p{{Pd}}]|(?<!\S)[\"']){_SPACED}\Z")
_TAKES_A_SPACE_BEFORE = regex.compile(rf"(?=[\w\p{{Ps}}\p{{Pi}}]|[\"']\w){_SPACED}")


@dataclass(frozen=True)
class Edit:
    adds: str
    cut_before: str = ""  # what it replaces, on either side of the caret
    cut_after: str = ""


def of_a_word(model: Playable, line: str, word: str) -> Edit:
    """At the end of this line. A comma goes before a space that was typed."""
    if _WHITE_SPACE.fullmatch(word):
        return Edit(re.sub("<eos>|<br>", "\n", word).replace("▁", " ").replace("\\t", "\t"))
    written = line.rstrip(" ")
    typed_spaces = line.removeprefix(written)
    if not written or (typed_spaces and word[0].isalnum()):
        return Edit(word)
    if _needs_space(model, written, word):
        return Edit(word if typed_spaces else f" {word}")
    return Edit(word + typed_spaces, cut_before=typed_spaces)


def of_a_sample(before: str, sample: str, prime: str) -> Edit:
    typed_prime = re.search(rf"(?<!\w){re.escape(prime)} *\Z", before) if prime else None
    if typed_prime:
        return Edit(sample.lstrip(), cut_before=typed_prime[0])
    return Edit(_space_between(before, sample) + sample)


def before_more_text(edit: Edit, after: str) -> Edit:
    """So that it neither runs into what follows, nor doubles the space or the mark there."""
    if after[:1] in tuple(_MARKS):
        return replace(edit, adds=edit.adds.rstrip(_MARKS + " \n"))
    if after.startswith(" "):
        return replace(edit, adds=edit.adds.rstrip(" ") or edit.adds)
    return replace(edit, adds=edit.adds + _space_between(edit.adds, after))


def _space_between(left: str, right: str) -> str:
    return " " if _TAKES_A_SPACE_AFTER.search(left) and _TAKES_A_SPACE_BEFORE.match(right) else ""


def _needs_space(model: Playable, line: str, word: str) -> bool:
    """That depends on the language, so the model is asked."""
    joined, spaced = line + word, f"{line} {word}"
    joined_ids, spaced_ids = model.encode(joined), model.encode(spaced)
    if joined_ids == spaced_ids:  # the model knows only one of the spacings
        return model.decode(spaced_ids[-2:]).endswith(f" {word}")
    if len(joined_ids) != len(spaced_ids):  # two words have run together, unless the space is a token of its own
        return model.vocabulary[spaced_ids[-2]] != "▁"
    joined_score, spaced_score = model.score([joined, spaced], no_line_end=True)
    return spaced_score.logprob > joined_score.logprob
