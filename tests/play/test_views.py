import re

import pytest

import word_rnn
from tests.helpers import random_checkpoint, save
from word_rnn.play import views


@pytest.mark.parametrize(
    ("text", "word", "expected"),
    [
        ("The", "king", "The king"),
        ("The king spoke to the queen", ".", "The king spoke to the queen."),
        ("The king spoke to the queen,", "in", "The king spoke to the queen, in"),
        ("The ", "king", "The king"),
        ("", "ANNA", "ANNA"),
        ("ANNA:", "<eos>", "ANNA:\n"),
        ("ANNA:\nThe zzyzx", "spoke", "ANNA:\nThe zzyzx spoke"),
    ],
)
def test_a_taken_word_is_spaced_as_the_corpus_would(trained, text, word, expected):
    assert views.with_word(word_rnn.load(trained.save), text, word) == expected


@pytest.mark.parametrize(
    ("tokenizer", "text", "word", "expected"),
    [
        ("chars", "a b", "a", "a ba"),
        ("chars", "a", "▁", "a "),
        ("words", "你", "好", "你好"),
        ("whitespace", "a", ",", "a ,"),
    ],
)
def test_other_tokenizers_and_scripts_get_their_own_spacing(tmp_path, tokenizer, text, word, expected):
    save(tmp_path, random_checkpoint(words=["<unk>", "\n", " ", "a", "b", ",", "你", "好"], tokenizer=tokenizer))
    assert views.with_word(word_rnn.load(tmp_path), text, word) == expected


def test_the_coloured_text_keeps_its_spaces_and_lines(trained):
    coloured = views.coloured(word_rnn.load(trained.save), "ANNA:\n\nThe king (well-off) spoke, to the café.")
    assert re.sub("</?span.*?>", "", coloured) == "ANNA:<br><br>The king (well-off) spoke, to the café."
