"""--contains and --ends_with."""

import re
from dataclasses import replace
from pathlib import Path

import pytest

import word_rnn
from tests.helpers import STORED, as_language_model, random_checkpoint, save
from tests.sampling.models import by_its_counts, counting_model, model, stored, story, texts
from word_rnn import WordRnnError

LENGTHS = [
    {},
    {"sentences": 1},
    {"sentences": 3, "temperature": 0.8},
    {"lines": 2},
    {"n": 30},
    {"max_chars": 90},
    {"min_chars": 150, "max_chars": 220},
    {"sentences": 2, "prime": "Nell saw"},
]


@pytest.mark.parametrize("length", LENGTHS)
def test_a_sample_holds_the_phrase_and_ends_on_the_word_at_the_length_that_was_asked(length):
    samples = model("narration").samples(count=3, seed=0, contains="well-KNOWN fool", ends_with="Horse", **length)
    assert len(samples) == 3
    for text in (sample.text for sample in samples):
        assert re.fullmatch(rf"(?s){length.get('prime', '')}.*well-known fool.*horse\.\n?", text), text
        assert length.get("min_chars", 0) <= len(text) <= length.get("max_chars", 2000)
        assert "n" not in length or len(model("narration").encode(text)) == length["n"]
        assert "lines" not in length or text.count("\n") == length["lines"]
        assert "sentences" not in length or text.count(".") == length["sentences"]


@pytest.mark.parametrize("flag", ["contains", "ends_with"])
def test_the_word_stands_where_it_fits(flag):
    """It is so rare that free samples hardly have it, and only one word ever comes before it."""
    rare = by_its_counts(counting_model("Nell hid the rusty revolver.\n\n" + story()))
    assert not any("revolver" in sample.text for sample in rare.samples(sentences=1, count=8, seed=0, temperature=1))
    samples = rare.samples(sentences=1, count=8, seed=0, **{flag: "revolver"})
    assert sum("rusty revolver" in sample.text for sample in samples) >= 7


def test_a_quotation_closes_after_the_last_word():
    speeches = texts(prime="“Nell saw", ends_with="boat", sentences=2, count=4)
    assert all(re.fullmatch("“Nell saw.* boat[.!]”", text) for text in speeches)


def test_a_word_may_wait_for_the_line_in_which_it_fits():
    speeches = texts("play", prime="ANNA", contains="fool", lines=2)
    assert all(re.fullmatch(r"ANNA:\nThe .*fool.*\n", text) for text in speeches)


def test_a_model_of_characters_is_steered_by_letters():
    assert set(texts("names", ends_with="N")) <= {"ben", "dan", "finn", "jon"}
    assert set(texts("names", contains="rl")) == {"carla"}


def test_words_that_keep_their_signs_are_found():
    first_format = word_rnn.load(STORED / "1-stopped/save")
    assert re.search(r"noun3\W*\Z", first_format.generate(ends_with="NOUN3", n=20, seed=0))
    for tokenizer in ("whitespace", "classic"):
        plain = as_language_model(replace(random_checkpoint(words=["the", "End.", "end,"], tokenizer=tokenizer).model))
        assert re.search(r"(?i)the end[.,]\Z", plain.generate(ends_with="the end", n=6, seed=0))


def test_a_seed_repeats_and_a_greedy_sample_needs_none():
    assert texts(contains="lamp", count=2) == texts(contains="lamp", count=2)
    assert len({model().generate(contains="lamp", sentences=1, temperature=0) for _ in range(3)}) == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"contains": "red zebra"}, "does not know 'zebra'. Give --contains"),
        ({"ends_with": "<unk>"}, "does not know '<unk>'. Give --ends_with"),
        ({"contains": " "}, "--contains is empty"),
        ({"contains": "red boat", "ban": "bo*"}, "what --ban rules out"),
        ({"contains": "boat", "pick": 2}, "Leave out --pick 2"),
        ({"ends_with": "the red boat", "n": 2}, "had no place"),
    ],
)
def test_what_cannot_be_done_is_refused(options, message):
    with pytest.raises(WordRnnError, match=message):
        model().generate(seed=0, **options)


def test_the_command_steers_and_keeps_its_abbreviations(cli):
    save(Path("save"), replace(random_checkpoint(), model=stored()))
    steering = ["--contains", "lamp", "--ends-with", "boat"]
    lines = cli("sample", *steering, "--sentences", 2, "--cou", 2, "--mix", "counts").out
    assert lines.count("lamp") >= 2 and re.search(r"boat\W+\Z", lines)
