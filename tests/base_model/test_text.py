"""What the base reads, and which words it gets."""

import bz2
from pathlib import Path

import pytest

from base_model import sources, text, vocabulary
from tests.helpers import play, write


def source(name, content):
    return write(Path("sources", f"{name}.txt.bz2"), bz2.compress(content.encode()))


def read(content):
    return "".join(map(sources.TOKENIZER.join, sources.read_passages(source("a", content))))


@pytest.mark.parametrize(
    "line",
    [
        "CHAPTER IV. ALL SETTLED.",
        "Chapter 2. The storm",
        "IV. The storm",
        "The Tale of Peter Rabbit",
        "[A picture of a storm]",
        "The Coroner: Where were you?",
        "The gipsies left.",
    ],
)
def test_headings_tags_and_slurs_are_left_out(line):
    assert read(f"It rained.\n{line}\nIt stopped.\n") == "It rained.\nIt stopped.\n"


def test_running_text_stays():
    lines = 'Part of it fell.\n"STOP!"\nI met Peter Rabbit.\nShe said: no.\nok thanks\nGood night\n\n'
    assert read(lines) == lines


def test_a_word_must_be_shared_polite_and_impersonal():
    common = sources.TOKENIZER.split("the crap cat of @ann, ann@example.org or 5550142")
    known = vocabulary.choose_words({"a": [[*common, "zorblax99"]], "b": [common]}, {"a": 9, "b": 1})
    assert known == {"the", "cat", "of", ",", "or"}


def test_each_source_is_written_as_often_as_it_is_read(monkeypatch):
    monkeypatch.setattr(sources, "PASSAGE_CHARACTERS", 500)
    source("a", play(100))
    source("b", "The king met Quillon.\n" * 100)
    text.write_text(Path("sources"), {"a": 1, "b": 3}, Path("text"))
    written, held_out = (Path("text", name).read_text() for name in ("train.txt", "valid.txt"))
    line = "The king <unk> <unk>."
    assert 0 < held_out.count(line) < 100 and written.count(line) == 3 * (100 - held_out.count(line))
