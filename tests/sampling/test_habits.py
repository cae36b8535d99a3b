"""Indentation, speakers' tags, abbreviations and possessives."""

import random
import re
from dataclasses import replace

import pytest

from tests.helpers import as_language_model, mixed_model, random_model
from tests.sampling.models import by_its_counts, counting_model, model
from word_rnn.model import SamplingDefaults
from word_rnn.model_words import with_words

WAYS = [{}, {"temperature": 1}]


def babble(text, layout, **options):
    """An untrained network tries each token everywhere."""
    stored = mixed_model(text, layout=layout, mix="network")[0]
    return [sample.text for sample in as_language_model(stored).samples(count=20, n=60, seed=0, **options)]


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("layout", ["lines", "items"])
def test_indentation_comes_only_where_a_line_starts(layout, way):
    samples = babble("The rain\n    came down,\n\ton us\n\n" * 50, layout, **way)
    lines = "\n".join(samples).split("\n")
    assert any(line.startswith("    ") for line in lines)
    assert not any(re.search(r"\S(  |\t)|     ", line) for line in lines)
    assert layout == "lines" or not any(sample.startswith((" ", "\t")) for sample in samples)


@pytest.mark.parametrize("way", WAYS)
def test_a_speakers_tag_comes_only_where_a_line_starts(way):
    text = "\n".join(babble("Ana: hello Ben\nBen: so: hello\nZOE: so\n" * 50, "lines", **way))
    assert re.search(r"(?m)^(Ana|Ben|ZOE):", text) and re.search(r"(hello|so) Ben", text)
    assert not re.search(r"(hello|so|:) ?(Ana|ZOE|Ben:)", text)


@pytest.mark.parametrize("abbreviation", ["Messrs", "vs", "Prof"])
def test_a_common_abbreviation_ends_no_sentence_however_rare_it_is(abbreviation):
    stored = counting_model(f"It went to {abbreviation}. Fox today. Then it came back.\n\n" * 99)
    stored = replace(stored, sampling=replace(stored.sampling, abbreviations=[]))
    assert by_its_counts(stored).generate("It", sentences=1, temperature=0) == f"It went to {abbreviation}. Fox today."


def test_other_abbreviations_are_learnt_from_the_text():
    chance = random.Random(0)
    lines = [f"Thanks. The man saw Senor. {chance.choice(['Fox', 'Ruiz'])} at the mill." for _ in range(99)]
    stored = counting_model("\n\n".join(lines))
    assert [stored.vocabulary.words[word] for word in stored.sampling.abbreviations] == ["Senor"]
    assert by_its_counts(stored).generate("Thanks", sentences=1, temperature=0) == "Thanks."
    assert by_its_counts(stored).generate("Thanks. The", sentences=1, temperature=0).endswith("at the mill.")


def test_these_habits_follow_their_words_to_other_ids():
    before = replace(random_model(), sampling=SamplingDefaults(abbreviations=[3], speakers=[4, 5], line_openers=[5]))
    after = with_words(before, random_model().vocabulary.encode(["<unk>", "\n", "queen", "king"])).sampling
    assert (after.abbreviations, after.speakers, after.line_openers) == ([3], [2], [])


@pytest.mark.parametrize("ban", ["father", "FATHER", "*ther", "my father"])
@pytest.mark.parametrize("tokenizer", ["words", "whitespace"])
def test_a_banned_word_takes_its_possessive_with_it(ban, tokenizer):
    words = ["<unk>", "\n", "my", "father", "father's", "Father’s", "fathers"]
    text = as_language_model(random_model(words, tokenizer)).generate(n=500, ban=ban, seed=0, temperature=9)
    assert "my fathers" in text and not re.search(r"(?i)my father\b", text)


def test_each_of_several_phrases_comes(cli):
    for sample in model("narration").samples(count=3, seed=0, contains=["coat", "well-known fool", "lost"]):
        assert all(phrase in sample.text for phrase in ("coat", "well-known fool", "lost"))
    text = cli("sample", "--base", "english", "--contains", "letter", "--contains", "garden", "She", "-n", "30").out
    assert text.startswith("She") and "letter" in text.lower() and "garden" in text.lower()


@pytest.mark.parametrize("way", WAYS)
def test_prose_has_no_heading_unless_the_prime_begins_one(way):
    chapter = "Chapter {0}. A storm.\n\nTHE END.\n\nIV\n\nRain at sea\n\n" + "Rain fell at sea. A storm came.\n\n" * 4
    stored = counting_model("".join(map(chapter.format, range(60))))
    assert {stored.vocabulary.words[word] for word in stored.sampling.heading_openers} == {"Chapter", "THE", "IV"}
    lines = by_its_counts(stored).generate(n=600, seed=0, **way).splitlines()[:-1]
    assert len(lines) > 20 and all(line.startswith(("Rain", "A")) for line in lines)
    assert "Rain at sea" not in lines and by_its_counts(stored).generate("IV", lines=1, temperature=0).strip() == "IV"
    primed = by_its_counts(stored).samples("Rain at", lines=1, count=20, seed=0, **way)
    assert all(sample.text.strip().endswith(".") for sample in primed)
