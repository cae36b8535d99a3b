"""Looks at the text before training: how it reads, whether it is English, and whether its figures will mislead."""

import zlib
from collections.abc import Iterator
from functools import partial
from itertools import islice

import numpy as np

from word_rnn.data.corpus import Excerpt, TokenStream
from word_rnn.data.hashing import sequence_hashes, stirred
from word_rnn.data.preparing import Splits
from word_rnn.data.shuffling import whole_items
from word_rnn.messages import one_line
from word_rnn.sources.rules import LINE_BREAK
from word_rnn.tokens.vocabulary import LINE_END, UNKNOWN, Vocabulary

MAX_REPEATED_SHARE = 0.2
MAX_UNKNOWN_SHARE = 0.1
_FILTER_BITS = 22
_MIN_SAMPLE = 5
_PREVIEW_CHARACTERS = 100
# These make up a fifth or more of English prose, and an eighth even of posts. Other languages share only a few.
_SMALL_WORDS = "the of and to that it you with he she is was for this not have be my we they are but"
_LEAST_SMALL_SHARE = 0.08


def preview(splits: Splits) -> list[str]:
    """Two lines from well inside the training text, past any title page."""
    text = splits.train.text
    start = len(text) // 3
    ids = next(text.blocks(start, min(start + 2000, len(text))))
    joined = splits.tokenizer.join(text.words[index] for index in ids)
    lines = [line for line in joined.split("\n") if line.strip()]
    shown = []
    for line in lines[1:3] or lines:  # the first is probably cut
        line = one_line(line.replace(LINE_BREAK, " / ").expandtabs(4))
        shown.append("  | " + (line if len(line) <= _PREVIEW_CHARACTERS else line[:_PREVIEW_CHARACTERS] + "..."))
    return [
        "Part of the text as it will be learnt (word-rnn text, with the same path and flags, prints it all):",
        *shown,
    ]


def is_english(excerpt: Excerpt) -> bool:
    """And so whether the English base suits it."""
    small_words = set(_SMALL_WORDS.split())
    counts = excerpt.count_words()
    is_small = [word.lower() in small_words for word in excerpt.text.words]
    is_word = [word[0].isalpha() for word in excerpt.text.words]
    return bool(counts[is_small].sum() > _LEAST_SMALL_SHARE * counts[is_word].sum())


def warnings_about(splits: Splits, vocabulary: Vocabulary, may_change_tokenizer: bool = True) -> list[str]:
    held_out = {role: excerpt for role, excerpt in (("validation", splits.valid), ("test", splits.test)) if excerpt}
    if not held_out:
        return []
    shares = _repeated_shares(splits, {**held_out, "training": splits.train})
    warnings = [
        f"{shares[role]:.0%} of the {role} text is also in the training text, so its perplexity will look better "
        "than that of new text. Remove the repeated files or passages."
        for role in held_out
        if shares[role] > MAX_REPEATED_SHARE
    ]
    # A small held-out part can miss the repeats by luck.
    if not warnings and not splits.sources.valid and shares["training"] > 2 * MAX_REPEATED_SHARE:
        warnings.append(
            f"{shares['training']:.0%} of the training text occurs in it more than once, so validation text that is "
            "held out from it can be training text too. Remove the repeated files or passages."
        )
    for role, excerpt in held_out.items():
        share = _unknown_share(excerpt, vocabulary)
        if share > MAX_UNKNOWN_SHARE:
            effect = "guessing <unk> is easy, so the perplexity will look better than it is"
            if not vocabulary.is_open:
                effect = "each counts as the least likely word, so the final perplexity will be high"
            cure = _cure_for_unknown_words(splits, vocabulary, may_change_tokenizer)
            warnings.append(f"{share:.0%} of the {role} words are unknown, and {effect}. {cure}")
            break
    return warnings


def _repeated_shares(splits: Splits, excerpts: dict[str, Excerpt]) -> dict[str, float]:
    """How much of each excerpt stands elsewhere in the training text: as whole lines, or as long runs of tokens."""
    run_length = 64 if splits.tokenizer.name == "chars" else 16  # too long to recur by chance
    if splits.rules.has_items:
        hashers = [partial(_line_hashes, min_length=1)]
    else:
        hashers = [partial(_line_hashes, min_length=run_length // 2), partial(_run_hashes, run_length=run_length)]
    shares = dict.fromkeys(excerpts, 0.0)
    for hasher in hashers:
        samples = {role: _sample_of(hasher(excerpt)) for role, excerpt in excerpts.items()}
        wanted = np.unique(np.concatenate(list(samples.values())))
        counts = _occurrences(wanted, hasher(splits.train))
        for role, sample in samples.items():
            itself = 1 if excerpts[role] is splits.train else 0
            if len(sample) >= _MIN_SAMPLE:
                share = np.mean(counts[np.searchsorted(wanted, sample)] > itself)
                shares[role] = max(shares[role], float(share))
    return shares


def _sample_of(blocks: Iterator[np.ndarray]) -> np.ndarray:
    thinned = [block[:: len(block) // 2000 + 1].copy() for block in islice(blocks, 50)]
    return np.concatenate([np.zeros(0, np.uint64), *thinned])


def _occurrences(wanted: np.ndarray, blocks: Iterator[np.ndarray]) -> np.ndarray:
    """How often each of the sorted `wanted` hashes is in the blocks."""
    # Most hashes are ruled out by their first bits, which is far quicker than a search.
    shift = np.uint64(64 - _FILTER_BITS)
    may_be_wanted = np.zeros(1 << _FILTER_BITS, bool)
    may_be_wanted[wanted >> shift] = True
    counts = np.zeros(len(wanted), np.int64)
    for hashes in blocks:
        candidates = hashes[may_be_wanted[hashes >> shift]]
        places = np.searchsorted(wanted, candidates).clip(max=len(wanted) - 1)
        counts += np.bincount(places[wanted[places] == candidates], minlength=len(wanted))
    return counts


def _line_hashes(excerpt: Excerpt, min_length: int) -> Iterator[np.ndarray]:
    word_hashes = _word_hashes(excerpt.text.words)
    line_end = excerpt.text.id_of(LINE_END)
    for block in excerpt.blocks():  # a line across two blocks counts as two, which hardly matters
        for ids, lengths in whole_items([block], line_end):
            starts = np.cumsum(lengths) - lengths
            yield sequence_hashes(word_hashes[ids], starts)[lengths > min_length]


def _run_hashes(excerpt: Excerpt, run_length: int) -> Iterator[np.ndarray]:
    word_hashes = _word_hashes(excerpt.text.words)
    for ids in excerpt.blocks():
        hashes = word_hashes[ids]
        length = 1
        while length < run_length:  # two runs side by side make one of twice the length
            hashes = stirred(hashes[:-length]) + hashes[length:]
            length *= 2
        yield hashes


def _word_hashes(words: list[str]) -> np.ndarray:
    """Ids differ from file to file, so words are compared by their spelling."""
    return np.array([zlib.crc32(word.encode("utf-8", "replace")) for word in words], np.uint64)


def _unknown_share(excerpt: Excerpt, vocabulary: Vocabulary) -> float:
    """Of the tokens other than line ends. A literal <unk> was put there on purpose, so it is not counted."""
    counts = dict(zip(excerpt.text.words, excerpt.count_words().tolist(), strict=True))
    unknown = TokenStream(excerpt, vocabulary).unknown_rate * len(excerpt) - counts.get(UNKNOWN, 0)
    return unknown / max(1, len(excerpt) - counts.get(LINE_END, 0))


def _cure_for_unknown_words(splits: Splits, vocabulary: Vocabulary, may_change_tokenizer: bool) -> str:
    if np.count_nonzero(splits.train.count_words()) > len(vocabulary):
        return "Raise --vocab_size or lower --min_count."
    if splits.tokenizer.name == "chars" or not may_change_tokenizer:
        return "Train on more text like it."
    if splits.tokenizer.name == "words":
        return "Train on more text, or try --tokenizer chars."
    return "Train on more text, or try --tokenizer words or chars."
