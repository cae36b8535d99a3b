"""The classic tokenizer has no unknown word and no line end. Their id is -1, which must never mean the last word."""

from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import word_rnn
from tests.helpers import mixed_model, play, random_checkpoint, write
from word_rnn.predictors.batching import state_after
from word_rnn.predictors.mixture import MIXES, Mixture, stored_counts
from word_rnn.predictors.predictor import Rows, select
from word_rnn.sampling.copying import Fingerprinter
from word_rnn.sampling.filters import no_echo

TEXT = "zodiacs ANNA:\n" + play(600)  # the last word of the vocabulary occurs once


@pytest.fixture(scope="module")
def fitted():
    return mixed_model(TEXT, "classic", "lines")


@pytest.mark.parametrize("mix", MIXES)
@pytest.mark.parametrize("context", ["", "The", "qqq", "The qqq spoke qqq The qqq"])
def test_the_last_word_gets_nothing_that_is_meant_for_unknown_ones(fitted, mix, context):
    model = fitted[0]
    predictor = Mixture(model, mix)
    assert model.vocabulary.words[-1] == "zodiacs"
    state = select(state_after(predictor, model.vocabulary.encode(context.split())), [0, 0])
    probabilities = np.exp(predictor.logprobs(state))
    assert probabilities.sum(1) == pytest.approx([1, 1], abs=1e-5)
    network = np.exp(Mixture(model, "network").logprobs(state))
    assert (probabilities[:, -1] <= network[:, -1] + 0.003).all()


def test_an_unknown_word_is_not_read_as_the_last_one(fitted):
    counts = stored_counts(fitted[0])
    last = counts.vocab_size - 1
    anna, the = fitted[0].vocabulary.encode(["ANNA:", "The"])
    assert counts.has_phrases(np.array([last, anna, -1, anna]), 2).tolist() == [True, False, False]
    # The key of a word and then -1 is also the key of the word before it and then the last one.
    words = np.arange(counts.vocab_size)
    assert not counts.has_phrases(np.column_stack([words, -np.ones_like(words)]).ravel(), 2).any()
    after_unknown = counts.advance(counts.start(), Rows([np.array([the, -1])]))
    assert after_unknown.tolist() == counts.start().tolist() and not counts.guess_next(after_unknown).trust[:, 1:].any()
    assert len(Fingerprinter(["a", "z."])(np.array([0, -1, 0]))) == 1


@pytest.mark.parametrize("mix", MIXES)
def test_an_unknown_word_scores_alike_in_every_way_and_never_well(fitted, mix):
    model = word_rnn.LanguageModel(replace(random_checkpoint(), model=fitted[0]), mix)
    line = "The qqq spoke to the qqq"
    by_word = model.score(line, per_word=True, unknown="pooled")
    assert by_word.logprob == pytest.approx(model.score(line, unknown="pooled").logprob, abs=1e-3)
    assert max(word.logprob for word in by_word.words if word.unknown) < -np.log(len(model.vocabulary))


def test_the_neural_cache_does_not_take_all_unknown_words_for_one(fitted):
    model = word_rnn.LanguageModel(replace(random_checkpoint(), model=fitted[0]))
    junk = write(Path("junk.txt"), " ".join(f"qq{number}" for number in range(200)))
    assert model.evaluate(junk, cache=True, valid=junk).perplexity == pytest.approx(model.evaluate(junk).perplexity)


def test_the_counts_have_a_true_perplexity(fitted):
    assert 1 < fitted[1]["ngram_valid_perplexity"] < 10


def test_an_unknown_word_in_a_prime_does_not_forbid_the_last_one(fitted):
    probabilities = np.ones(len(fitted[0].vocabulary))
    no_echo(fitted[0], None, probabilities, SimpleNamespace(recent=np.array([-1])))
    assert (probabilities == 1).all()
