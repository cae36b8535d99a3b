import html
import re
from dataclasses import replace

import pytest

from tests.helpers import as_language_model, random_model
from tests.sampling import models
from word_rnn.messages import held_notes
from word_rnn.play import views
from word_rnn.sources.rules import ReadingRules
from word_rnn.store.loading import load_checkpoint


def offers(model, text):
    """The text as it would be after a click on each word."""
    buttons = views.next_words(as_language_model(model), model.reader, text)
    after = {}
    for word, adds, back in re.findall(r'(?s)data-word="(.*?)" data-adds="(.*?)" data-back="(\d+)"', buttons):
        place = len(text) - int(back)
        after.setdefault(html.unescape(word), text[:place] + html.unescape(adds) + text[place:])
    return after


@pytest.mark.parametrize(
    ("text", "word", "expected"),
    [
        ("The", "king", "The king"),
        ("The king spoke to the queen", ".", "The king spoke to the queen."),
        ("The king spoke to the queen ", ",", "The king spoke to the queen, "),
        ("The king spoke to the queen,", "in", "The king spoke to the queen, in"),
        ("The ", "king", "The king"),
        ("The kn", "knight", "The knight"),
        ("", "ANNA", "ANNA"),
        ("ANNA:", "<eos>", "ANNA:\n"),
        ("ANNA:\nThe zzyzx", "spoke", "ANNA:\nThe zzyzx spoke"),
    ],
)
def test_a_taken_word_is_spaced_as_the_corpus_would(trained, text, word, expected):
    assert offers(load_checkpoint(trained.save)[0].model, text)[word] == expected


def test_a_half_typed_word_is_offered_only_its_endings(trained):
    assert set(offers(load_checkpoint(trained.save)[0].model, "The k")) == {"king", "knight"}


@pytest.mark.parametrize(
    ("tokenizer", "text", "word", "expected"),
    [
        ("chars", "a b", "a", "a ba"),
        ("chars", "a", "▁", "a "),
        ("words", "你", "好", "你好"),
        ("whitespace", "a", ",", "a ,"),
    ],
)
def test_other_tokenizers_and_scripts_get_their_own_spacing(tokenizer, text, word, expected):
    model = random_model(["<unk>", "\n", " ", "a", "b", ",", "你", "好"], tokenizer)
    assert offers(model, text)[word] == expected


@pytest.mark.parametrize("tokenizer", ["words", "whitespace", "chars", "classic"])
@pytest.mark.parametrize(
    "rules", [{}, {"clean": True, "strip_markup": True}, {"lowercase": True, "strip_punctuation": True}]
)
def test_the_coloured_text_is_exactly_the_typed_one(tokenizer, rules):
    words = ["<unk>", "\n", "the", "king", "--", "don't", "very"]
    model = replace(random_model(words, tokenizer), rules=ReadingRules(**rules))
    typed = "  The king—in the  middle,\tdon’t be _very_ <b>İYİ</b> &amp; {x} \n\n你好 (well-off)."
    coloured = views.coloured(as_language_model(model), model.reader, typed)
    assert html.unescape(re.sub("</?span.*?>", "", coloured)) == typed


def test_each_token_has_its_own_colour_under_its_typed_spelling():
    stored = random_model(["<unk>", "\n", "the", "king", "--", "don't"])
    model = as_language_model(stored)
    shown = re.findall(r'title="(.*?) bits".*?>(.*?)<', views.coloured(model, stored.reader, "king—don’t the"))
    bits = [f"{token.surprisal:.1f}" for token in model.score("king--don't the", per_word=True, no_line_end=True).words]
    assert shown == list(zip(bits, ["king", "—", "don’t", "the"], strict=True))


def test_a_second_name_is_a_new_one():
    first = views.next_sentence(models.model("names"), "")
    both = first + views.next_sentence(models.model("names"), first)
    assert re.fullmatch(r"[a-z]+\n[a-z]+\n", both)


def test_the_samples_of_an_old_model_have_their_own_starts():
    old = as_language_model(random_model([f"word{number}." for number in range(300)], "classic"))
    assert len(set(re.findall(r"</b>(\S+?)[ <]", views.samples(old, "", "", None)))) >= 3


def test_samples_hold_the_word_and_an_unknown_prime_is_named():
    with held_notes() as notes:
        assert views.samples(models.model(), "Привет", "Horse", None).count("horse") >= views.SAMPLES
    assert "unknown: Привет" in notes[0]
