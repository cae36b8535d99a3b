"""A mark is read with the spacing that the model's text gives it."""

from pathlib import Path

import pytest

import word_rnn
from tests.helpers import as_language_model, mixed_model, write


@pytest.fixture(scope="module")
def base():
    return word_rnn.load(base="english")


@pytest.mark.parametrize(
    ("spaced", "usual"),
    [
        ("The cat slept , and woke .", "The cat slept, and woke."),
        ("Who came ? Anna ; then Ben : at last !", "Who came? Anna; then Ben: at last!"),
        ('It was ( they say ) "gone ."', 'It was (they say) "gone."'),
    ],
)
def test_spaced_marks_score_as_usual_ones(base, spaced, usual):
    assert base.encode(spaced) == base.encode(usual)
    assert base.evaluate(write(Path("a.txt"), spaced)) == base.evaluate(write(Path("b.txt"), usual))


@pytest.mark.parametrize("text", ["Well . . . no", "It is good :) I think", "It fell by .5 today", "I use .NET daily"])
def test_a_mark_that_is_part_of_something_keeps_its_space(base, text):
    assert base.decode(base.encode(text)).count(" ") == text.count(" ")


def test_a_mark_in_a_row_of_its_own_costs_what_it_does_on_its_word(base):
    def total(*cells):
        table = write(Path("a.tsv"), "item\tpart\n" + "".join(f"1\t{cell}\n" for cell in cells))
        return sum(row.logprob for row in base.score_table(table, "part", context="item"))

    assert total("When he came", ",", "we left", ".") == pytest.approx(total("When he came,", "we left."))


def test_a_model_whose_text_spaces_its_marks_reads_them_so():
    model = as_language_model(mixed_model("Quoi ? Non, rien.\n\n" * 99 + "Quoi? Non , rien.\n\n" * 3)[0])
    assert model.decode(model.encode("Quoi? Non , rien.")) == "Quoi ? Non, rien."


def test_where_both_spacings_are_common_each_is_read_as_typed():
    model = as_language_model(mixed_model("Quoi ? Non.\n\nQuoi? Non.\n\nQuoi? Non.\n\n" * 40)[0])
    assert model.encode("Quoi ? Non.") != model.encode("Quoi? Non.")
