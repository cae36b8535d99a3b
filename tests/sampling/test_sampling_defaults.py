"""What a new model writes when it is given no flags, and the flags that shape a sample."""

import re
from dataclasses import replace
from pathlib import Path

import pytest

import word_rnn
from tests.helpers import as_language_model, mixed_model, random_checkpoint, save
from tests.sampling.models import NAMES, model, stored, story, texts
from word_rnn import WordRnnError


def count_sentences(text):
    """An untrained network can end a line or a quotation with "Mr.", and that ends its sentence too."""
    return len(re.findall(r"[.!]”?(?=\s*[A-Z“(]|\Z)", text.replace("Mr. ", "Mr ")))


@pytest.mark.parametrize("marks", ["“”", "„“", "»«", '""'])
def test_a_bare_sample_is_about_200_tokens_in_whole_sentences_with_paired_marks(marks):
    opening, closing = marks
    for text in texts("story", opening, closing, count=4):
        assert 180 <= len(model("story", opening, closing).encode(text)) <= 260
        assert re.fullmatch(rf"(?s)[A-Z{opening}].*(?<!Mr)[.!]{closing}?", text), text
        for line in text.splitlines():
            assert re.fullmatch(f"({opening}{closing})*", re.sub(f"[^{marks}]", "", line)), line
            assert re.fullmatch(r"(\(\))*", re.sub(r"[^()]", "", line)), line


@pytest.mark.parametrize("options", [{}, {"temperature": 0.3}, {"pick": 2, "count": 2}])
@pytest.mark.parametrize("sentences", [1, 3])
def test_exactly_so_many_sentences(sentences, options):
    assert {count_sentences(text) for text in texts(sentences=sentences, **options)} == {sentences}


def test_a_single_quote_closes_only_what_is_open_unless_the_text_has_it_alone():
    def may_stand_alone(text):
        stored_model = mixed_model(text)[0]
        words = stored_model.vocabulary.words
        return [pair["alone"] for pair in stored_model.sampling.pairs if "’" in words[pair["close"][0]]]

    assert may_stand_alone(story("‘", "’")) == [False]
    assert may_stand_alone(story("‘", "’") + "It is the kings’ boat.\n\n" * 100) == [True]


def test_a_quotation_that_the_prime_opens_is_closed():
    assert all(text.count("“") == text.count("”") == 1 for text in texts(prime="“Nell saw", sentences=1))


def test_a_play_starts_with_a_speaker_and_ends_with_a_whole_line():
    assert all(re.fullmatch(r"(?s)(ANNA|BEN):\n.*\.", text) for text in texts("play", count=4))


def test_n_and_lines_keep_their_meaning():
    assert {len(model().encode(text)) for text in texts(n=37)} == {37}
    assert {(text.count("\n"), text[-1]) for text in texts(lines=2)} == {(2, "\n")}


def test_a_given_temperature_has_none_of_the_defaults_on_top():
    bare = as_language_model(replace(stored(), sampling=None))
    styled = as_language_model(stored())
    plain = styled.generate(n=60, seed=1, temperature=1)
    assert plain == bare.generate(n=60, seed=1) != styled.generate(n=60, seed=1)


def test_a_samples_logprob_is_its_score_whatever_drew_it():
    for sample in model().samples(lines=1, count=4, seed=0):
        assert sample.logprob == pytest.approx(model().score(sample.text).logprob, abs=1e-3)


@pytest.mark.parametrize("options", [{}, {"n": 50}, {"sentences": 2, "temperature": 0.8}, {"lines": 2}])
def test_streaming_gives_the_same_text(options):
    pieces = list(model().stream("The king", seed=3, **options))
    assert len(pieces) > 2 and "".join(pieces) == model().generate("The king", seed=3, **options)


def test_a_model_of_items_gives_one_item_for_each_sample():
    names = texts("names", count=50)
    assert len(names) == 50 and sum(name in NAMES for name in names) > 40 and all(map(str.isalpha, names))


def test_unique_gives_what_is_new_and_says_when_there_is_no_more(capsys):
    names = texts("names", count=5, unique=True, temperature=1.5)
    assert len(set(names) - set(NAMES) - {""}) == 5
    capsys.readouterr()
    few = texts("names", count=500, unique=True, temperature=1.5, top_k=2, max_chars=3)
    assert 0 < len(few) == len(set(few) - set(NAMES)) < 500
    assert f"Only {len(few)} of 500" in capsys.readouterr().err
    with pytest.raises(WordRnnError, match="Only 0 of 1 .* in the corpus"):
        model("names").generate(unique=True, temperature=0)


def test_unique_sentences_are_not_in_the_corpus():
    corpus = re.sub("[“”]", "", story())
    assert any(text in corpus for text in texts(sentences=1))
    assert not any(f". {text}" in corpus for text in texts(sentences=1, unique=True))


def test_stop_ends_before_its_text_even_inside_a_word():
    whole = model().generate("Nell", n=200, seed=2, temperature=1)
    assert model().generate("Nell", n=200, seed=2, temperature=1, stop="e re") == whole[: whole.index("e re")]


@pytest.mark.parametrize("length", [{}, {"n": 200}, {"sentences": 1}])
def test_no_sample_is_shorter_or_longer_than_asked(length):
    found = texts(min_chars=30, max_chars=70, **length)
    assert len(found) == 12 and all(30 <= len(text) <= 70 for text in found)
    assert "n" in length or all(re.search("[.!]”?$", text) for text in found)


def test_min_chars_lengthens_a_bare_sample():
    assert 2000 <= len(model().generate(min_chars=2000, seed=0)) < 2200


def test_a_banned_word_never_comes_in_any_case():
    assert re.search("King.*well-known", " ".join(texts(count=3)), re.DOTALL)
    assert not re.search("(?i)king|well-known", " ".join(texts(count=3, ban=["KING", "well-known"])))
    assert not any("an" in name for name in texts("names", count=50, ban="AN"))


def test_lines_can_end_though_nothing_may_repeat():
    assert all(len(text.split()) < 60 for text in texts("play", lines=3, no_repeat_ngram=1, temperature=1))


@pytest.mark.parametrize("length", [{"lines": 1}, {"sentences": 1}])
def test_a_line_or_sentence_that_would_never_end_is_ended_after_a_thousand_tokens(length):
    checkpoint = random_checkpoint()
    checkpoint.model.weights["output_bias"][checkpoint.model.vocabulary.ids["be"]] = 1000
    assert word_rnn.LanguageModel(checkpoint).generate(seed=0, **length).split() == ["be"] * 1000


def test_what_would_not_fit_in_memory_is_refused_but_a_stream_is_endless():
    with pytest.raises(WordRnnError, match="over 10,000,000 tokens"):
        model().generate(n=10**12)
    with pytest.raises(WordRnnError, match="over 400,000 .*Lower --width"):
        as_language_model(stored()).generate(n=2000, pick=2, width=1000)
    pieces = model().stream(n=10**12)
    assert "".join(next(pieces) for _ in range(5))


def test_the_command_takes_its_prime_as_text_and_is_silent_when_told(cli):
    save(Path("save"), replace(random_checkpoint(), model=stored()))
    whole = cli("sample", "zzyzx Nell", "--sentences", 1, "--seed", 1)
    rest = cli("sample", "--prime", "zzyzx Nell", "--sentences", 1, "--seed", 1, "--no-echo", "-q")
    assert whole.out == "zzyzx Nell" + rest.out and "zzyzx" in whole.err and not rest.err
    assert "not a line end" in cli("sample", r"Nell\n", "-n", 1).err
    assert "Raise -n" in cli("sample", "Nell saw the", "-n", 2, "--pick", 2).err
    assert "two primes" in cli("sample", "Nell", "--prime", "saw").err
