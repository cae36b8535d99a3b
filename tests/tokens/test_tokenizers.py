import re
import unicodedata
from itertools import chain, pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.helpers import SHARED, needs_shared
from word_rnn.messages import WordRnnError
from word_rnn.sources.decoding import read_text
from word_rnn.sources.lines import tidy
from word_rnn.tokens.tokenizers import TOKENIZERS, label, surface

WORDS = TOKENIZERS["words"]
TRICKY = [
    *"ab1 \n\t.,:'\"-#@/_(<>中ก😀é…。",
    "  ",
    "\u0301",
    "\u200d",
    "\ufe0f",
    "🇫",
    "<unk>",
    "http://",
    "a@b.c",
    "ᄀ",
    "ᅡ",
]
texts = st.one_of(st.text(), st.lists(st.sampled_from(TRICKY), max_size=30).map("".join))


def normal(text):
    return unicodedata.normalize("NFC", tidy(text))


@given(texts)
def test_words_round_trip_up_to_runs_of_spaces(text):
    assert WORDS.join(WORDS.split(text)) == re.sub(" +", " ", normal(text))


@given(texts)
def test_chars_round_trip(text):
    assert TOKENIZERS["chars"].join(TOKENIZERS["chars"].split(text)) == normal(text)


@given(texts)
def test_whitespace_round_trips_words_and_lines(text):
    joined = TOKENIZERS["whitespace"].join(TOKENIZERS["whitespace"].split(text))
    assert joined == "\n".join(" ".join(line.split()) for line in normal(text).split("\n"))


@pytest.mark.parametrize("tokenizer", [*TOKENIZERS.values(), WORDS.with_indentation()], ids=[*TOKENIZERS, "indented"])
@given(text=texts, cuts=st.lists(st.integers(0, 60), max_size=12))
def test_reading_in_pieces_equals_reading_whole(tokenizer, text, cuts):
    text = tidy(text)
    pieces = [text[start:stop] for start, stop in pairwise([0, *sorted(cuts), None])]
    assert list(chain.from_iterable(tokenizer.stream(pieces))) == tokenizer.split(text)


def test_punctuation_is_split_off_and_contractions_stay():
    text = "\"Don't,\" she said (twice)… it's 3.5%."
    tokens = WORDS.split(text)
    assert "|".join(map(surface, tokens)) == "\"|Don't|,|\"|she|said|(|twice|)|…|it's|3.5|%|."
    assert WORDS.join(tokens) == text


def test_a_word_has_one_token_wherever_it_stands():
    assert WORDS.split('king, king (king) "king"-king\n  king').count("king") == 6


@pytest.mark.parametrize(
    "whole",
    [
        "👩‍👩‍👧",
        "👍🏽",
        "🇫🇷",
        "1️⃣",
        "#tag",
        "@some_name",
        "https://example.org/a?b=1&c=2",
        "me@example.org",
        "1,000.50",
        "12:30",
        "किताबें",
        "می‌خواهم",
    ],
)
def test_these_stay_whole(whole):
    assert [surface(token) for token in WORDS.split(f"see {whole}, then")] == ["see", whole, ",", "then"]


def test_unspaced_scripts_fall_back_to_characters():
    assert WORDS.split("宝玉笑道：コーヒーabc") == [*"宝玉笑道：コーヒー", "abc"]


@pytest.mark.parametrize("name", ["words", "whitespace", "chars"])
def test_line_ends_and_a_literal_unknown_word_are_tokens(name):
    assert TOKENIZERS[name].split("<unk>\r\n\r\na") == ["<unk>", "\n", "\n", "a"]


def test_the_classic_tokenizer_drops_line_ends():
    assert TOKENIZERS["classic"].split("a, b\n\nc") == ["a,", "b", "c"]


@given(texts)
def test_labels_have_no_white_space(text):
    assert all(len(label(token).split()) == 1 for token in WORDS.split(text))


def test_an_endless_word_is_refused_early():
    with pytest.raises(WordRnnError, match="a.txt runs for .* without a break"):
        list(WORDS.stream(iter(lambda: "x" * 100_000, None), "a.txt"))


def test_any_run_of_spaces_is_read():
    assert list(chain.from_iterable(WORDS.stream(["a", *[" " * 500_000] * 5, "b"]))) == ["a", "b"]


@pytest.mark.parametrize("name", ["words", "whitespace", "chars"])
def test_an_endless_pile_of_combining_marks_is_refused(name):
    assert TOKENIZERS[name].split("a" + "\u0301\u0323" * 500)
    with pytest.raises(WordRnnError, match="over 1,000 combining marks"):
        TOKENIZERS[name].split("one a" + "\u0301\u0323" * 100_000)


@needs_shared
@pytest.mark.parametrize("book", ["de_die_verwandlung", "en_pride_and_prejudice", "hi_godan", "zh_hongloumeng"])
def test_real_books_round_trip(book):
    pieces = list(read_text(SHARED / f"data/books/{book}.txt"))
    tokens = list(chain.from_iterable(WORDS.stream(pieces)))
    assert WORDS.join(tokens) == re.sub(" +", " ", normal("".join(pieces)))
    assert len(set(tokens)) < len(tokens) / 5
