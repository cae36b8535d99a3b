import itertools
import math

import numpy as np
import pytest

from tests.helpers import SHARED, needs_shared
from word_rnn.predictors.counts import Counts, count_phrases
from word_rnn.predictors.predictor import Rows
from word_rnn.predictors.spelling import Spelling
from word_rnn.tokens.vocabulary import Vocabulary


def guesses_after(counts, context):
    """[word, guess]"""
    state = counts.advance(counts.start(), Rows([np.array(context)]))
    words = np.arange(counts.vocab_size)
    return counts.guess_next(state.repeat(len(words), 0)).of(words)


def test_a_tiny_case_worked_out_by_hand():
    """The ring "a b a b a c", with a fourth word that it lacks. It is so small that the discounts are 0.5, 1 and 1.5.

    Single words count the different words before them: a 2, b 1, c 1. The discounts take 2 of these 4, and spread them
    over 4 words, so p = (1 + 0.5) / 4, (0.5 + 0.5) / 4, the same, and 0.5 / 4.
    After a came b twice and c once. The discounts take 1.5 of these 3, so p(b | a) = 1 / 3 + 0.5 p(b), and so on.
    """
    counts = Counts(count_phrases(np.array([0, 1, 0, 1, 0, 2]), 4, order=2), 4, line_end_id=3, order=2)
    assert guesses_after(counts, [3])[:, 0] == pytest.approx([3 / 8, 1 / 4, 1 / 4, 1 / 8])
    smoothed, raw = guesses_after(counts, [0]).T
    assert smoothed == pytest.approx([3 / 16, 1 / 3 + 1 / 8, 1 / 6 + 1 / 8, 1 / 16])
    assert raw == pytest.approx([0, 2 / 3, 1 / 3, 0])


def test_the_unknown_word_is_as_likely_as_new_words_were():
    ids = np.array([[1, word] for word in range(2, 500)]).ravel()
    counts = Counts(count_phrases(ids, 500, order=2, unknown_id=0), 500, line_end_id=1, order=2)
    after_the_common_word = guesses_after(counts, [1])[:, 0]
    assert after_the_common_word[0] > 50 * after_the_common_word[2]


def test_what_opens_a_line_counts_each_time():
    """All lines end in a full stop, so every phrase that opens one comes after just one word."""
    end, stop, usual, rare, other = range(5)
    lines = [[usual, other, stop, end]] * 80 + [[usual, rare, stop, end]] * 10
    lines += [[other, stop, end]] * 9 + [[rare, stop, end]]
    counts = Counts(count_phrases(np.concatenate(lines), 5, order=5, line_end_id=end), 5, end)
    at_a_start = counts.guess_next(counts.start().repeat(5, 0)).of(np.arange(5))[:, 0]
    assert at_a_start[[usual, other, rare]] == pytest.approx([0.9, 0.09, 0.01], abs=0.015)
    assert guesses_after(counts, [usual])[[other, rare], 0] == pytest.approx([8 / 9, 1 / 9], abs=0.02)
    assert at_a_start.sum() == pytest.approx(1)


def test_keys_do_not_overflow_where_numpys_integers_have_32_bits(monkeypatch):
    """As NumPy 1 has them on Windows."""
    ids = np.random.default_rng(0).integers(49_990, 50_000, 60_000, np.int32)

    def at_a_start():
        counts = Counts(count_phrases(ids, 50_000, order=5), 50_000, line_end_id=49_999)
        guesses = counts.guess_next(counts.start())
        probabilities = np.zeros((1, 50_000), np.float32)
        guesses.add_to(probabilities, np.array([[1.0, 0, 0, 0, 0]]))
        return [*probabilities[0, -10:], guesses.of(ids[:1])[0, 0]]

    def narrowed(make):
        def call(*arguments, **options):
            made = make(*arguments, **options)
            return made.astype(np.int32) if made.dtype == np.int64 and "dtype" not in options else made

        return call

    expected = at_a_start()
    for name in ("array", "arange", "full"):
        monkeypatch.setattr(np, name, narrowed(getattr(np, name)))
    assert at_a_start() == expected == pytest.approx([0.1] * 11, abs=0.03)


def test_which_stretches_the_text_holds():
    counts = Counts(count_phrases(np.arange(2, 20), 20, order=3), 20, line_end_id=1, order=3)
    assert counts.has_phrases(np.array([9, 2, 3, 4, 5, 7, 8]), 3).tolist() == [False, True, True, False, False]


@needs_shared
def test_the_published_perplexity_of_the_penn_treebank():
    train, test = (
        (SHARED / f"data/ptb/ptb.{split}.txt").read_text().replace("\n", " <eos> ").split()
        for split in ("train", "test")
    )
    vocabulary = Vocabulary(sorted(set(train)))
    phrases = count_phrases(
        vocabulary.encode(train), len(vocabulary), 5, vocabulary.ids["<unk>"], vocabulary.ids["<eos>"]
    )
    counts = Counts(phrases, len(vocabulary), vocabulary.ids["<eos>"])
    ids = vocabulary.encode(test)
    probabilities = counts.guess_each(counts.start(), Rows([ids])).of(ids)[:, 0]
    assert math.exp(-np.log(probabilities).mean()) == pytest.approx(141.2, abs=0.3)


def test_a_longer_or_stranger_spelling_costs_more():
    stems = ["walk", "talk", "work", "look", "open", "jump", "paint", "wait", "call", "turn", "hunt"]
    spelling = Spelling([stem + ending for ending in ("", "s", "ed", "ing", "er") for stem in stems])
    likeliest_first = ["painting", "paintinghunting", "xqzvkjxqzvkjxqz"]
    assert sorted(likeliest_first, key=spelling.logprob, reverse=True) == likeliest_first
    assert -math.inf < spelling.logprob("中文") < spelling.logprob("wanting")


def test_spellings_share_one_probability():
    spelling = Spelling(["a", "b", "ab", "ba", "aa", "bb"] * 50)
    words = ("".join(letters) for length in range(6) for letters in itertools.product("ab", repeat=length))
    assert 0.9 < sum(math.exp(spelling.logprob(word)) for word in words) <= 1
