"""With --layout items, a poem is whole."""

from pathlib import Path

import pytest

from tests.sources.helpers import lines_of, read_file


def poem(number, title):
    stanzas = [f"The rain came down, {number},\n  on stanza {stanza}." for stanza in range(1 + number % 3)]
    return [title.format(number), *stanzas] if title else stanzas


@pytest.mark.parametrize(
    ("title", "after_title", "between_poems"),
    [
        ("Song {}", 1, 1),
        ("SONG {}.", 1, 1),
        ("Who is {}?", 1, 1),
        ("Song {}", 1, 2),
        ("Song {}", 2, 2),
        ("Song {}", 2, 4),
        ("", 1, 2),
    ],
)
def test_titles_and_stanzas_stay_with_their_poem(title, after_title, between_poems):
    poems = [poem(number, title) for number in range(12)]
    written = [first + "\n" * (after_title + 1) + "\n\n".join(rest) for first, *rest in poems]
    text = ("\n" * (between_poems + 1)).join(each.strip() for each in written)
    items = lines_of(read_file(Path("a.txt"), text, layout="items"))
    assert sorted(items) == sorted("||".join(blocks).replace("\n", "|") for blocks in poems)


def test_jokes_of_one_line_and_a_stray_blank_line_join_nothing():
    jokes = [f"Who is there, {number}?\nNobody." if number % 3 else f"One line, {number}." for number in range(30)]
    text = "\n\n".join(jokes[:20]) + "\n\n\n" + "\n\n".join(jokes[20:])
    assert len(lines_of(read_file(Path("a.txt"), text, layout="items"))) == 30


def test_a_long_poem_keeps_its_stanzas_and_its_signature():
    poems = [[f"Ode {number}", *["The rain\ncame down."] * 15, "— A. Poet"] for number in range(5)]
    items = lines_of(read_file(Path("a.txt"), "\n\n".join(map("\n\n".join, poems)), layout="items"))
    assert sorted(items) == ["||".join(blocks).replace("\n", "|") for blocks in poems]
