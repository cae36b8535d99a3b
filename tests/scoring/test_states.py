import io
import pickle

import numpy as np
import pytest

import word_rnn
from tests.helpers import WORDS, random_checkpoint
from tests.scoring.models import SIGNS
from word_rnn import LanguageModel, WordRnnError
from word_rnn.predictors import states


@pytest.fixture(params=["trained", "untrained", "original"])
def model(request, trained):
    if request.param == "trained":
        return word_rnn.load(trained.save)
    if request.param == "untrained":
        return LanguageModel(random_checkpoint(words=SIGNS))
    return LanguageModel(random_checkpoint(words=sorted(WORDS[2:]), tokenizer="classic"))


def test_steps_add_up_to_the_lines_score(model):
    words = ["The", "king", "spoke", "to", "the", "well-known", "zzyzx"]
    state = model.start()
    total = 0
    for word in [*words, "<eos>"]:
        total += state.logprob(word)
        state = state.after(word)
    assert total == pytest.approx(model.score(" ".join(words)).logprob, abs=1e-3)


def test_logprobs_are_those_of_the_vocabulary_and_stay_as_they_are(model):
    state = model.start("The king")
    logprobs = state.logprobs()
    state.logprobs()[:] = 0
    state.after("spoke").logprobs()
    assert np.exp(logprobs).sum() == pytest.approx(1, abs=1e-4)
    assert [state.logprob(word) for word in model.vocabulary] == pytest.approx(logprobs)
    assert [state.logprob(index) for index in np.arange(len(logprobs))] == pytest.approx(logprobs)


def test_many_states_advance_as_each_does_alone(model, monkeypatch):
    monkeypatch.setattr(states, "STATES_TOGETHER", 3)
    contexts = ["", "The king spoke to " * 20 + "the", "The", "The queen", "The", "to"]
    words = ["The", "queen", "king spoke to", "", "zzyzx", "the"]
    advanced = model.advance(map(model.start, contexts), words)
    for state, context, word in zip(advanced, contexts, words, strict=True):
        expected = model.start(f"{context} {word}".strip()).logprobs()
        np.testing.assert_allclose(state.logprobs(), expected, atol=1e-3)


def size_of(state):
    """Without the model, which all states share."""
    file = io.BytesIO()
    pickler = pickle.Pickler(file)
    pickler.persistent_id = lambda value: "shared" if value is state.predictor or hasattr(value, "cache_info") else None
    pickler.dump(state)
    return file.tell()


def test_a_state_stops_growing_with_its_context(trained):
    model = word_rnn.load(trained.save)
    long, longer = (model.start("The king spoke. " * times).after("The") for times in (600, 1200))
    assert size_of(longer) < 1.01 * size_of(long)


def test_text_comes_back_from_its_ids():
    model = LanguageModel(random_checkpoint(words=SIGNS))
    text = '"The well-known king -- to be, or "not".\n'
    assert model.decode(model.encode(text)) == text
    assert [model.vocabulary[index] for index in model.encode('to "zzyzx\n')] == ["to", '▁"', "<unk>", "<eos>"]


def test_mistakes_are_named():
    model = LanguageModel(random_checkpoint())
    with pytest.raises(WordRnnError, match="a word for each state"):
        model.advance([model.start()], ["to", "be"])
    with pytest.raises(WordRnnError, match="this model"):
        model.advance([LanguageModel(random_checkpoint()).start()], ["to"])
    for index in (15, -1, 2.0, None):
        with pytest.raises(WordRnnError, match="from 0 to 14"):
            model.decode([index])
    assert model.advance([], []) == []
