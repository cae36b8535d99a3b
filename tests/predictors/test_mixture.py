import functools
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import word_rnn
from tests.helpers import as_language_model, mixed_model, play, random_model
from word_rnn.messages import WordRnnError
from word_rnn.predictors import batching, recent
from word_rnn.predictors.contexts import read_context
from word_rnn.predictors.gate import UNFITTED, Opinions, fit_gate
from word_rnn.predictors.mixture import MIXES, Mixture
from word_rnn.predictors.predictor import Rows, join
from word_rnn.training import facts

sequences = st.lists(st.lists(st.integers(0, 14), min_size=1, max_size=25).map(np.array), min_size=1, max_size=5)


@functools.cache
def fitted():
    return mixed_model(play(1200), layout="lines")


@pytest.mark.parametrize("mix", MIXES)
@settings(max_examples=20)
@given(texts=sequences)
def test_it_sums_to_one_and_gives_the_same_figures_in_any_batch(monkeypatch, mix, texts):
    monkeypatch.setattr(recent, "REMEMBERED", 9)
    monkeypatch.setattr(batching, "TOKENS_AT_ONCE", 7)
    predictor = Mixture(fitted()[0], mix)
    together = batching.score_each(predictor, predictor.start(), texts)
    with_entropy = batching.score_each(predictor, predictor.start(), texts, with_entropy=True)
    for ids, in_batch, in_full in zip(texts, together, with_entropy, strict=True):
        state = predictor.start()
        word_by_word = []
        for word in ids:
            logprobs = predictor.logprobs(state)[0]
            assert np.exp(logprobs).sum() == pytest.approx(1, abs=1e-5)
            word_by_word.append([logprobs[word], -(np.exp(logprobs) * logprobs).sum() / math.log(2)])
            state = predictor.advance(state, Rows([np.array([word])]))
        whole_line = predictor.score(predictor.start(), Rows([ids]))[0].logprobs
        np.testing.assert_allclose(in_full, word_by_word, atol=1e-4)
        np.testing.assert_allclose([whole_line, in_batch[:, 0]], [in_full[:, 0]] * 2, atol=1e-4)


def test_joined_states_predict_as_they_did_apart():
    model = Mixture(fitted()[0])
    states = [read_context(model, text)[1] for text in ("", "The king spoke to the", "ANNA")]
    apart = [model.logprobs(state)[0] for state in states]
    np.testing.assert_allclose(model.logprobs(join(states)), apart, atol=1e-4)


def test_a_vote_never_sees_the_word_that_it_predicts():
    helper = recent.Recent(width=2, word_counts=np.ones(10))
    ids = np.array([7, 8, 7, 9, 8])
    votes = helper.guess_each(helper.start(), Rows([ids]), np.ones((5, 2), np.float32))
    assert (votes.of(ids)[:, 0] > 0).tolist() == [False, False, True, False, True]
    assert not votes.trust[0].any()
    assert votes.of(np.full(5, 8))[3, -1] == 1  # what followed the last 7


def test_a_rare_word_gets_more_of_the_topics_votes():
    helper = recent.Recent(width=2, word_counts=np.array([9999, 0]))
    features = np.ones((2, 2), np.float32)
    state = helper.advance(helper.start(), Rows([np.array([1, 0])]), features)
    alike, topic, _ = helper.guess_next(state, features[:1]).of(np.array([1]))[0]
    assert alike < 0.5 and topic > 0.95


def test_the_figures_are_those_of_the_stored_model(trained, corpus):
    for prefix, mix in (("", "all"), ("network_", "network")):
        found = word_rnn.load(trained.save, mix=mix).evaluate(corpus / "play.test.txt", unknown="pooled").perplexity
        assert found == pytest.approx(trained.summary[f"{prefix}test_perplexity"], rel=2e-3)


def test_fitting_finds_that_the_counts_beat_an_untrained_network():
    figures = fitted()[1]
    assert figures["valid_perplexity"] < 1.05 * figures["ngram_valid_perplexity"]
    assert figures["valid_perplexity"] < 0.1 * figures["network_valid_perplexity"]
    assert figures["test_perplexity"] is None


def opinions_where(first_is_right, clue):
    probabilities = np.where(first_is_right[:, None], [0.5, 0.01], [0.01, 0.5])
    return Opinions(probabilities, np.ones_like(probabilities), clue[:, None])


def test_a_gate_is_kept_only_where_it_wins_on_other_text():
    random = np.random.default_rng(0)
    clue, places = random.normal(size=3000), np.arange(3000)
    telling = opinions_where(clue > 0, clue)
    assert np.exp(fit_gate(telling, places, may_have_units=True).logprobs(telling)).mean() > 0.45
    # This clue means one thing in some stretches, and the opposite in those between.
    misleading = opinions_where((clue > 0) == (places // 300 % 2 == 0), clue)
    assert not fit_gate(misleading, places, may_have_units=True).output.size
    assert fit_gate(telling.take(places[:20]), places[:20], may_have_units=True) is UNFITTED


def test_helpers_that_only_do_harm_are_silenced():
    opinions = opinions_where(np.full(200, True), np.zeros(200))
    assert np.exp(fit_gate(opinions, np.arange(200), may_have_units=True).logprobs(opinions)) == pytest.approx(0.5)


def test_only_what_was_asked_for_is_stored():
    model, figures = mixed_model(play(), mix="recent")
    assert not any(name.startswith("phrases") for name in model.facts) and figures["ngram_valid_perplexity"] is None
    assert Mixture(model).mix == "recent" and as_language_model(model).generate(seed=0)
    for lacking in (model, random_model()):
        with pytest.raises(WordRnnError, match="without what --mix counts needs"):
            Mixture(lacking, "counts")


def test_the_counts_of_a_long_text_are_bounded_and_come_from_across_it(monkeypatch):
    monkeypatch.setattr(facts, "MAX_COUNTED_TOKENS", 400)
    monkeypatch.setattr(facts, "COUNTED_STRETCH", 40)
    model, _ = mixed_model("the first half is here.\n" * 300 + "and last comes this.\n" * 300, layout="lines")
    counts = model.facts["phrases/counts"][: len(model.vocabulary)]
    assert counts.sum() == 400 and counts[model.vocabulary.encode(["first", "last"])].min() > 20
