"""Several paths: each is read by its own kind, and has its share of the held-out text."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest

from tests.helpers import play, write
from tests.sources.helpers import lines_of, paragraphs, wrapped
from word_rnn.data import shuffling
from word_rnn.data.preparing import read_corpus
from word_rnn.data.settings import TextSettings


def read(*paths, **settings):
    return read_corpus(TextSettings(data_dir=list(map(str, paths)), **settings))


def numbered(name, lines, ending=".txt"):
    header = "text\n" if ending == ".csv" else ""
    return write(Path(name + ending), header + "".join(f"{name} has line {line} here\n" for line in range(lines)))


def shares(splits):
    """Of each text's name, how much is held out."""
    train, valid = (
        Counter(dict(zip(part.text.words, part.count_words(), strict=True))) for part in (splits.train, splits.valid)
    )
    return {name: valid[name] / (valid[name] + train[name]) for name in ("large", "small")}


@pytest.mark.parametrize("ending", [".txt", ".csv"])
@pytest.mark.parametrize("order", [1, -1])
def test_a_small_text_has_its_share_beside_a_large_one(ending, order):
    paths = [numbered("large", 6000, ending), numbered("small", 60, ending)][::order]
    assert shares(read(*paths)) == pytest.approx({"large": 0.05, "small": 0.05}, abs=0.017)


def test_shuffling_in_piles_keeps_each_item_with_its_text(monkeypatch):
    monkeypatch.setattr(shuffling, "_PILE_IDS", 500)
    text = read(numbered("large", 300, ".csv"), numbered("small", 200, ".csv")).train.text
    for start, stop, part in text.runs_within(0, len(text)):
        assert {text.words[word] for word in text.mapped()[start:stop:6]} == {["large", "small"][part.text]}


@pytest.mark.parametrize("layout", ["lines", "items"])
def test_a_text_with_a_validation_file_keeps_it_and_loses_nothing_more(layout):
    write(Path("own/train.txt"), "large has a line\n" * 400)
    write(Path("own/valid.txt"), "valid words\n")
    splits = read("own", numbered("small", 400), layout=layout)
    assert shares(splits) == pytest.approx({"large": 0, "small": 0.05}, abs=0.01)
    assert "valid words" in lines_of(replace(splits, train=splits.valid))


def test_a_text_has_the_same_items_held_out_when_another_is_added():
    alone = read(numbered("large", 1000, ".csv"))
    together = read("large.csv", numbered("small", 300, ".csv"))
    before, after = ({line for line in lines_of(each, each.valid) if "large" in line} for each in (alone, together))
    assert len(before) > 45 and len(before ^ after) <= 2


def test_many_small_files_give_a_few_long_stretches():
    splits = read(*(numbered(f"poem{letter}", 20) for letter in range(100)), layout="lines")
    assert len(splits.valid.spans) == 6 and len(splits.valid) == pytest.approx(600, abs=30)


def test_among_posts_a_book_is_read_in_paragraphs_and_a_play_in_speeches():
    book = write(Path("book.txt"), wrapped(paragraphs()))
    items = lines_of(read(numbered("large", 2000, ".csv"), book, write(Path("play.txt"), play(30))))
    assert set(paragraphs()) <= set(items) and "large has line 7 here" in items
    assert sum(item.startswith(("ANNA:|The", "BEN:|The")) for item in items) == 30
