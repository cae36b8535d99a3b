import re
from dataclasses import replace

import pytest

from tests.helpers import as_language_model, random_model
from tests.sampling import models
from word_rnn.play.answers import SAMPLES, Answers
from word_rnn.sources.rules import ReadingRules
from word_rnn.store.loading import load_checkpoint


def ask(model, question, mix="all", **values):
    values = values if question == "placed" else {"label": ""} | values
    return Answers(as_language_model(model, mix), model.reader).question(question, values)()


def around(text):
    """The caret is at the |, or else at the end."""
    before, _, after = text.partition("|")
    return {"before": before, "after": after}


def edited(text, edit):
    before, after = around(text).values()
    assert before.endswith(edit["cut_before"]) and after.startswith(edit["cut_after"])
    return before.removesuffix(edit["cut_before"]) + edit["adds"] + after.removeprefix(edit["cut_after"])


def offers(model, text):
    """The text as it would be after a click on each word."""
    return {
        offer["word"]: edited(text, offer["edit"]) for offer in reversed(ask(model, "offers", **around(text))["answer"])
    }


def samples(model, mix="counts", prime="", contains="", temperature=""):
    return ask(model, "samples", mix, prime=prime, contains=contains, temperature=temperature)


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
        ("ANNA:\nThe |spoke.", "king", "ANNA:\nThe king spoke."),
        ("ANNA:\nThe| spoke.", "king", "ANNA:\nThe king spoke."),
        ("The king spoke to the |.", "fool", "The king spoke to the fool."),
        ("The king spoke to the queen |in", ",", "The king spoke to the queen, in"),
        ("The k|ing spoke", "knight", "The knight spoke"),
        ("The cafe", "café", "The café"),
    ],
)
def test_a_taken_word_is_spaced_as_the_corpus_would(trained, text, word, expected):
    assert offers(load_checkpoint(trained.save)[0].model, text)[word] == expected


def test_a_half_typed_word_is_offered_only_its_endings(trained):
    assert set(offers(load_checkpoint(trained.save)[0].model, "The k")) == {"king", "knight"}


def test_an_apostrophe_goes_on_to_a_word_if_one_has_it_and_else_closes_a_quotation():
    model = random_model(["<unk>", "\n", "I", "don", "don't", "go", "'", " '"])
    assert offers(model, "I don'") == {"don't": "I don't"} and offers(model, "I dont") == {"don't": "I don't"}
    assert offers(model, "I 'go'")["I"] == "I 'go' I"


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
    assert "".join(piece["text"] for piece in ask(model, "colours", text=typed)["answer"]) == typed


def test_each_token_has_its_own_colour_under_its_typed_spelling():
    stored = random_model(["<unk>", "\n", "the", "king", "--", "don't"])
    model = as_language_model(stored)
    pieces = ask(stored, "colours", text="king—don’t the")["answer"]
    bits = [token.surprisal for token in model.score("king--don't the", per_word=True, no_line_end=True).words]
    shown = [(piece["bits"], piece["text"]) for piece in pieces if piece["bits"]]
    assert shown == list(zip(bits, ["king", "—", "don’t", "the"], strict=True))


def test_a_second_name_is_a_new_one():
    text = ""
    for _ in range(2):
        text = edited(text, ask(models.stored("names"), "sentence", "counts", **around(text))["answer"])
    assert re.fullmatch(r"[a-z]+\n[a-z]+\n", text)


def test_a_typed_space_never_stays_before_a_mark():
    start = "Nell saw the red boat "
    texts = samples(models.stored(), prime=start)["answer"]["texts"]
    texts.append(edited(start, ask(models.stored(), "sentence", "counts", **around(start))["answer"]))
    assert all(re.match("Nell saw the red boat[.!]", text) for text in texts)


@pytest.mark.parametrize(
    ("text", "prime", "expected"),
    [
        ("", "", "Nell ran."),
        ("Then |.", "", "Then Nell ran."),
        ("Stop.|Go.", "", "Stop. Nell ran. Go."),
        ("He said, “|”", "", "He said, “Nell ran.”"),
        ("Then Nell ", "Nell ", "Then Nell ran."),
    ],
)
def test_a_sample_is_fitted_in(text, prime, expected):
    answer = ask(random_model(), "placed", sample="Nell ran.", prime=prime, **around(text))["answer"]
    assert edited(text, answer) == expected


def test_the_samples_of_an_old_model_have_their_own_starts():
    old = random_model([f"word{number}." for number in range(300)], "classic")
    assert len({text.split()[0] for text in samples(old, "all")["answer"]["texts"]}) >= 3


def test_samples_hold_the_word_and_an_unknown_prime_is_named():
    answer = samples(models.stored(), prime="Привет", contains="Horse")["answer"]
    assert sum("horse" in text for text in answer["texts"]) == SAMPLES and answer["unknown"] == ["Привет"]


@pytest.mark.parametrize("request_", [{"contains": "Zqx"}, {"temperature": "-1"}, {"temperature": "hot"}])
def test_a_remark_names_no_flag(request_):
    remark = samples(models.stored(), **request_)["remark"]
    assert "--" not in remark and re.search("know 'Zqx'|temperature must", remark)
