"""Suggestions for a keyboard, from `predict --complete` and from a state."""

import gc
import pickle
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import word_rnn
from tests.helpers import WORDS, as_language_model, random_checkpoint, random_model, run_python, save
from word_rnn import WordRnnError
from word_rnn.predictors import strangers
from word_rnn.predictors.mixture import Mixture
from word_rnn.sources.rules import ReadingRules

OWN = ["don't", "done", "umbrella", "Umbria", "Monday", "more", "we'll", "well", "cafe", "'", " '"]


def even_model(**changes):
    """Each word is as likely as any other, but for `the`, which beats `The`."""
    model = random_model([*WORDS, *OWN])
    model.weights["output_gain"][:] = 0
    model.weights["output_bias"][:] = [word == "the" for word in model.vocabulary.words]
    return as_language_model(replace(model, **changes))


def offered(context, model=None):
    return [each.word for each in (model or even_model()).predict(context, complete=True)]


@pytest.mark.parametrize(
    ("context", "words"),
    [
        ("to don'", ["don't"]),
        ("to don’", ["don’t"]),
        ("to dont", ["don't"]),
        ("to wel", ["we'll", "well"]),
        ("to we'l", ["we'll"]),
        ("to Umbr", ["Umbria", "Umbrella"]),
        ("to UMBRE", ["UMBRELLA"]),
        ("to mo", ["Monday", "more"]),
        ("to th", ["the"]),
        ("to Th", ["The"]),
        ("to cafe", ["cafe", "café"]),
        ("to café", ["café"]),
        ("to cafe\u0301", ["café"]),
        ("to zz", []),
    ],
)
def test_what_was_typed_is_kept_and_what_was_left_out_is_supplied(context, words):
    assert offered(context) == words


def test_a_model_of_lower_case_keeps_the_typed_capital():
    assert offered("to Don", even_model(rules=ReadingRules(lowercase=True))) == ["Done", "Don't"]


def test_an_apostrophe_that_closes_a_quotation_begins_nothing():
    assert even_model().predict("'to be'", complete=True) == even_model().predict("'to be'")


def test_names_from_the_text_are_offered_though_the_model_lacks_them():
    model = even_model()
    first, second = model.predict("Zanele spoke to Zane. Zanele spoke to zan", complete=True)
    assert (first.word, first.unknown, second.word) == ("Zanele", True, "Zane")
    assert first.probability == pytest.approx(2 / 3)
    assert [each.word for each in model.start("to").after("Zanele").after("spoke").predict(begun="Z")] == ["Zanele"]


def test_a_state_reads_a_mark_with_the_spacing_that_it_is_given():
    model = as_language_model(random_model([*WORDS, *OWN]))
    spaced = model.start("to").after(model.vocabulary.index("▁'"))
    assert model.start("to").after(" '").predict() == spaced.predict() and not spaced.predict(begun="<")


def test_only_the_newest_of_those_names_are_kept(monkeypatch):
    monkeypatch.setattr(strangers, "MAX_STRANGERS", 2)
    assert sorted(offered("Za Zb Zc Za Z")) == ["Za", "Zc"]


@pytest.mark.parametrize("begun", ["", "k", "Th", "Zan"])
def test_a_state_predicts_as_the_model_does_without_reading_its_text_again(trained, monkeypatch, begun):
    model = word_rnn.load(trained.save)
    expected = model.predict(f"Zanele spoke to the {begun}", top=3, complete=True)
    state = model.start("Zanele spoke").after("to").after("the")
    state.logprobs()
    for method in ("advance", "logprobs"):
        monkeypatch.delattr(Mixture, method)
    found = state.predict(3, begun)
    assert [(each.word, each.unknown) for each in found] == [(each.word, each.unknown) for each in expected]
    assert [each.probability for each in found] == pytest.approx([each.probability for each in expected], rel=1e-3)


@pytest.mark.parametrize("arguments", [{"top": 0}, {"begun": None}])
def test_a_state_refuses_bad_arguments(arguments):
    with pytest.raises(WordRnnError):
        even_model().start().predict(**arguments)


def test_the_last_layers_output_is_what_the_softmax_reads():
    model = random_model(normalize=False, residual=False)
    state = as_language_model(model).start("to be").after("or")
    state.hidden[:] = 0  # which is a copy
    scores = model.weights["embedding"] @ state.hidden[-1] + model.weights["output_bias"]
    assert state.hidden.shape == (2, 12)
    np.testing.assert_allclose(state.logprobs(), scores - np.log(np.exp(scores).sum()), atol=1e-5)


def test_a_stored_state_goes_on_in_this_process_and_in_another(trained):
    model = word_rnn.load(trained.save)
    state = model.start("Zanele spoke").after("to")
    Path("state").write_bytes(pickle.dumps(state))
    assert Path("state").stat().st_size < 4000
    (again,) = model.advance([pickle.loads(Path("state").read_bytes())], ["the"])
    np.testing.assert_array_equal(again.logprobs(), state.after("the").logprobs())
    code = "import pickle; state = pickle.load(open('state', 'rb')); print(state.predict(1), state.predict(1, 'Z'))"
    assert run_python("-c", code).stdout.count("word=") == 2


def test_a_stored_state_never_goes_on_with_another_model():
    stored = pickle.dumps(word_rnn.load(save(Path("save"), random_checkpoint(seed=71))).start("to be"))
    gc.collect()
    shutil.move("save", "moved")
    save(Path("save"), random_checkpoint(seed=72))
    with pytest.raises(WordRnnError, match="no longer in"):
        pickle.loads(stored)
    model = word_rnn.load("moved")
    assert pickle.loads(stored).predict() == model.predict("to be")
