"""What of a model may go to other people: not its text's phrases, fingerprints or rare words."""

from dataclasses import replace

import numpy as np

from word_rnn.data.corpus import TokenStream
from word_rnn.data.rereading import reread
from word_rnn.export.unknown_share import with_rare_words_as_unknown
from word_rnn.messages import WordRnnError, counted
from word_rnn.model import FOREIGN_WORDS, PUBLIC, TIMES_SEEN, WORD_COUNTS, Model
from word_rnn.model_words import with_labels, with_words
from word_rnn.sampling.copying import FINGERPRINTS
from word_rnn.sampling.foreign_words import foreign_words
from word_rnn.sources.rules import BY_SPEAKER
from word_rnn.store.record import Checkpoint
from word_rnn.tokens.codes import COMMON_CODE, holds_code
from word_rnn.tokens.tokenizers import is_word
from word_rnn.tokens.vocabulary import LINE_END, UNKNOWN, Vocabulary

FEWEST_TIMES = 3  # that a text must have a new word, for others to get it


def rare_words(checkpoint: Checkpoint) -> np.ndarray:
    """[words]: whether each must stay behind."""
    words = np.array(checkpoint.model.vocabulary.words, object)
    is_ours = np.isin(words, [UNKNOWN, LINE_END])
    fewest_times = [COMMON_CODE if holds_code(word) else FEWEST_TIMES for word in words]
    is_rare = (_times_seen(checkpoint) < fewest_times) & ~is_ours
    if is_rare.any() and not any(map(is_word, words[~is_rare & ~is_ours])):
        cure = "Train on more text or with --base english, or give --keep_private."
        raise WordRnnError(f"The text has no word {FEWEST_TIMES} times, so an export would know none. {cure}")
    return is_rare


def with_ids_in_place(model: Model, is_rare: np.ndarray) -> Model:
    """The network for a graph. Its rare words keep their ids, but have no spelling."""
    words = ["" if rare else word for word, rare in zip(model.vocabulary.words, is_rare, strict=True)]
    return replace(with_rare_words_as_unknown(model, is_rare), vocabulary=Vocabulary(words))


def without_private_text(checkpoint: Checkpoint, is_rare: np.ndarray) -> Checkpoint:
    """A whole model of the other words."""
    model = with_rare_words_as_unknown(checkpoint.model, is_rare)
    kept = _in_a_neutral_order(model, np.flatnonzero(~is_rare))
    model = with_words(model, kept)
    record = checkpoint.record
    is_inherited = kept < record.known_words
    known_words = int(is_inherited.sum())
    if WORD_COUNTS in model.facts:
        model = _without_small_counts(model, is_inherited)
    model = replace(model, common_codes=[])
    settings = record.settings | {"mix": next(iter(model.mixture), "network")}
    # The figures were those of the model with all its words and counts.
    record = replace(record, settings=settings, known_words=known_words, corpus=None, figures={}, valid_cost=None)
    return Checkpoint(model, record)


def shareable(checkpoint: Checkpoint) -> Checkpoint:
    checkpoint = replace(checkpoint, model=without_private_labels(checkpoint.model))
    return without_private_text(checkpoint, rare_words(checkpoint))


def without_private_labels(model: Model) -> Model:
    """A speaker's name was part of the text, and a label may be a phone number. If rare, they are private."""
    of_a_name = FEWEST_TIMES if model.rules.label_by == BY_SPEAKER else 0
    fewest_lines = [COMMON_CODE if holds_code(label) else of_a_name for label in model.architecture.labels]
    return with_labels(model, np.flatnonzero(model.label_lines[:-1] >= fewest_lines).tolist())


def what_is_left_out(model: Model, exported: Model, is_rare: np.ndarray) -> str:
    parts = ["the text's counted phrases and fingerprints"] if FINGERPRINTS in model.facts else []
    if is_rare.any():
        parts.append(counted(is_rare.sum(), "rare word"))
    if labels := len(model.architecture.labels) - len(exported.architecture.labels):
        parts.append(counted(labels, "rare label"))
    if not parts:
        return "Nothing had to be left out: it holds no phrases or rare words of a private text."
    left_out = f"Left out, so that it can be shared: {', and '.join(parts)}. --keep_private keeps them."
    return f"{left_out}\nA word or a name that the text has {FEWEST_TIMES} times or more stays in."


def _times_seen(checkpoint: Checkpoint) -> np.ndarray:
    """A model that holds no counts may have only an estimate. If its text is still there, that is counted."""
    model = checkpoint.model
    record = checkpoint.record
    times = model.facts[TIMES_SEEN].copy()
    is_exact = WORD_COUNTS in model.facts
    if not is_exact and (splits := reread(record.settings, model.rules, model.tokenizer, record.corpus)):
        new = slice(record.known_words, None)
        times[new] = TokenStream(splits.train, model.vocabulary).counts[new]
    return times


def _in_a_neutral_order(model: Model, ids: np.ndarray) -> np.ndarray:
    """The base's words as they were, then the commonest first. Equally common ones go by their spelling."""
    vocabulary = model.vocabulary
    times = model.facts[TIMES_SEEN]

    def rank(word: int) -> tuple[int, str]:
        if times[word] == PUBLIC or word in (vocabulary.unknown_id, vocabulary.line_end_id):
            return -PUBLIC, ""
        return -times[word], vocabulary.words[word]

    return np.array(sorted(ids.tolist(), key=rank))


def _without_small_counts(model: Model, is_inherited: np.ndarray) -> Model:
    """That a diary has `pregnant` once is private too, though the base knows the word."""
    words = model.vocabulary.words
    counts = model.facts[WORD_COUNTS]
    is_telling = (counts < FEWEST_TIMES) & np.array([is_word(word) for word in words])
    counts = np.where(is_telling, 0, counts)
    foreign = foreign_words(words, counts, is_inherited)
    return replace(model, facts=model.facts | {WORD_COUNTS: counts, FOREIGN_WORDS: foreign})
