import itertools
import random
import unicodedata

import pytest

from tests.helpers import SHARED, needs_shared, play, write
from tests.sources.helpers import lines_of, paragraphs, read_file, read_path, said, sentences, wrapped
from word_rnn.data import shuffling, tokenized
from word_rnn.sources import layout

PROSE = paragraphs()
NAMES = ["".join(parts) for parts in itertools.product(["ba", "lo", "mi", "ru", "te"], repeat=3)]
CODE = "def f(_a_):\n    if _a_ &lt; 2:\n        return g(_a_)\n\n\tx = '<b>'\n" * 3
LICENCE = "\n\n1. By reading this Project Gutenberg-tm work you agree.\n\nOther terms.\n\nHear about new eBooks.\n"


@pytest.mark.parametrize(
    "content",
    [
        wrapped(PROSE),
        wrapped(PROSE, 40),
        wrapped(PROSE, 100, "\n\n\n").replace("\n", " \r\n"),
        wrapped(PROSE, between="\n", initial_indent="   "),
        wrapped(PROSE, initial_indent="  ", subsequent_indent="  "),
        "\n".join(PROSE),
        "\n\n".join(PROSE).replace(". ", ".\xa0 "),
    ],
    ids=["wrapped", "narrow", "wide", "indented starts", "margin", "a line each", "odd spaces"],
)
def test_prose_is_a_paragraph_a_line_however_it_was_wrapped(tmp_path, content):
    splits = read_file(tmp_path / "a.txt", content)
    assert lines_of(splits) == PROSE
    assert splits.rules.layout == "prose" and "--layout lines" in said(splits)
    assert any(f"| {paragraph[:40]}" in said(splits) for paragraph in PROSE)


def test_a_word_that_was_wrapped_at_its_hyphen_is_whole_again(tmp_path):
    prose = [paragraph.replace("old ", "old-").replace("the ", "the-") for paragraph in PROSE]
    assert "-\n" in wrapped(prose)
    assert lines_of(read_file(tmp_path / "a.txt", wrapped(prose))) == prose


def test_a_hyphen_that_waits_for_its_word_keeps_its_space(tmp_path):
    assert lines_of(read_file(tmp_path / "a.txt", "the pre-\nand post-war years", layout="prose")) == [
        "the pre- and post-war years"
    ]


def test_wrapped_chinese_is_joined_without_spaces(tmp_path):
    paragraph = "老师早上寻找报纸，我们今天看见咖啡。" * 9
    lines = [paragraph[start : start + 35] for start in range(0, len(paragraph), 35)]
    assert lines_of(read_file(tmp_path / "a.txt", "\n\n".join(["\n".join(lines)] * 3))) == [paragraph] * 3


@pytest.mark.parametrize(
    "content",
    [
        play(30),
        CODE,
        "\n".join(sentences(50)) + "\n",
        "\n".join(sentences(50)).lower().replace(".", "") + "\n",
        "".join(line[0].upper() + line[1:] + "\n" for line in wrapped(PROSE, between="\n").splitlines()),
        "".join(paragraph.lower()[:140].strip() + "\n" for paragraph in PROSE),
    ],
    ids=["play", "code", "sentences", "transcript", "verse", "posts"],
)
def test_other_text_keeps_its_lines_and_indentation(tmp_path, content):
    splits = read_file(tmp_path / "a.txt", content)
    assert splits.rules.layout == "lines"
    assert lines_of(splits) == content.splitlines()


def test_each_depth_of_indentation_is_one_token(tmp_path):
    assert {"    ", "        ", "\t"} < set(read_file(tmp_path / "a.py", CODE).train.text.words)


def test_a_given_layout_beats_the_guess(tmp_path):
    assert lines_of(read_file(tmp_path / "a.txt", wrapped(PROSE), layout="lines")) == wrapped(PROSE).splitlines()
    verses = "One,\nTwo.\n\nThree,\nFour.\n\nFive,\nSix.\n"
    assert lines_of(read_file(tmp_path / "a.txt", verses, layout="prose"))[0] == "One, Two."
    assert "Three,|Four." in lines_of(read_file(tmp_path / "a.txt", verses, layout="items"))


@pytest.mark.parametrize("settings", [{"raw": True}, {"tokenizer": "whitespace"}])
def test_raw_and_whitespace_leave_a_text_file_alone(tmp_path, settings):
    content = "\n<s> _a_ &amp; b </s>\n" + wrapped(PROSE) + "End of the Project Gutenberg EBook" + LICENCE
    assert lines_of(read_file(tmp_path / "a.txt", content, **settings)) == content.splitlines()


@pytest.mark.parametrize(
    ("start", "end"),
    [
        ("*** START OF THIS PROJECT GUTENBERG EBOOK X ***", "End of the Project Gutenberg EBook of X, by Y"),
        ("*** START OF THE PROJECT GUTENBERG EBOOK A\nLONG TITLE ***", "*** END OF THE PROJECT GUTENBERG EBOOK X ***"),
        ("***START OF THE PROJECT GUTENBERG EBOOK X***\n\nE-text prepared by Z", "End of Project Gutenberg's X"),
        ("*END*THE SMALL PRINT! FOR PUBLIC DOMAIN ETEXTS*END*\n\nProduced by Z", "End of Project Gutenberg Etext of X"),
    ],
)
def test_project_gutenbergs_wrapping_is_left_out(tmp_path, start, end):
    body = wrapped([f"_{PROSE[2]}_", *PROSE])
    book = f"The Project Gutenberg EBook of X\n\nTitle: X\n\n{start}\n\n{body}\n{end}{LICENCE}\n"
    splits = read_file(tmp_path / "a.txt", book * 2)
    assert lines_of(splits) == [PROSE[2], *PROSE] * 2
    assert "Project Gutenberg" in said(splits)


def test_the_end_of_the_licence_and_a_repeated_notice_are_left_out_too(tmp_path):
    notice = "<<THIS ELECTRONIC VERSION OF A BOOK IS\nNOT FOR SALE.>>"
    body = wrapped([notice, *PROSE[:9], notice, *PROSE[9:]])
    edge = "*** {} OF THIS PROJECT GUTENBERG EBOOK X ***\n\n"
    book = f"{edge.format('START')}{body}\n{edge.format('END')}{LICENCE}\n*** END: FULL LICENSE ***\n"
    assert lines_of(read_file(tmp_path / "a.txt", book)) == PROSE


@pytest.mark.parametrize("mention", ["Project Gutenberg has books.", "End of Project Gutenberg's monopoly, he said."])
def test_a_mere_mention_of_project_gutenberg_stays(tmp_path, mention):
    lines = [mention, *sentences(5), "I read an ebook."]
    assert lines_of(read_file(tmp_path / "a.txt", "\n".join(lines))) == lines


def test_markup_becomes_plain_text(tmp_path):
    lines = {
        "it&#39;s <b>so</b> &amp;amp; _very much_ &gt; that": "it's so & very much > that",
        "a<li>b<div>c</div>d<hr>e x<sup>2</sup>": "a\nb\nc\nd\ne x2",
        '<a href="x">one</a><br />two': "one\ntwo",
        "a <unk> if a < b, @_me_ snake_case_name x.org/?a&copy=1 &lt;i&gt;": (
            "a <unk> if a < b, @_me_ snake_case_name x.org/?a&copy=1 <i>"
        ),
    }
    splits = read_file(tmp_path / "a.txt", "\n".join(lines))
    assert lines_of(splits) == "\n".join(lines.values()).splitlines()
    assert "HTML" in said(splits)


@pytest.mark.parametrize(
    "content",
    [
        "So happy ^_^ and so sad -_- and happy ^_^ and sad -_- again",
        "The sum $\\hat{x}_{t} + \\hat{y}_{t}$ at https://x.org/?a=_b_&c",
        "Set max_line_length and min_count.\nThe _id field and the class_ argument are needed.",
    ],
)
def test_underscores_that_are_not_italics_stay(tmp_path, content):
    assert lines_of(read_file(tmp_path / "a.txt", content)) == content.splitlines()


def test_code_is_judged_by_the_file(tmp_path):
    write(tmp_path / "a.txt", "\n".join(["It was _so_ late.", *sentences(99)]))
    write(tmp_path / "b.py", CODE)
    lines = lines_of(read_path(tmp_path))
    assert lines[0] == "It was so late." and lines[100:] == CODE.splitlines()


def test_a_turkish_capital_i_becomes_a_plain_one(tmp_path):
    for form in ("NFC", "NFD"):
        content = unicodedata.normalize(form, "İÇİN İki için iki")
        assert lines_of(read_file(tmp_path / "a.txt", content, lowercase=True)) == ["için iki için iki"]


def test_struck_words_do_not_shuffle_a_story(tmp_path):
    splits = read_file(tmp_path / "a.txt", wrapped([*PROSE[:3], "<s>struck out</s>", *PROSE[3:]]))
    assert lines_of(splits) == [*PROSE[:3], "struck out", *PROSE[3:]]


def test_posts_are_items_where_they_show_it_and_otherwise_a_line_says_how_to_get_them(tmp_path):
    posts = [f"@ann {text}" if number % 3 == 0 else text for number, text in enumerate(sentences(30))]
    assert read_file(tmp_path / "a.txt", "\n".join(posts)).rules.layout == "items"
    assert "For one post or poem a sample, use --layout items" in said(read_file(tmp_path / "b.txt", play(30)))


def test_markdown_keeps_its_lines_and_loses_its_plumbing(tmp_path):
    kept = ["# Soup", "- one leek", "- two pears", "```", "x = a[_b_](c) &lt; 2", "y", "```", "| a | b |", "|---|---|"]
    kept.append("Write `<b>` or `_x_`.")
    head = "---\ntitle: Soup\n---\n![a pot](pot.png)\n\nSee [the\nbook](https://x.org/a_(b)) _now_.\n\n"
    content = head + "\n".join(kept) + "\n\n[book]: https://x.org\n\n" + wrapped(PROSE)
    assert lines_of(read_file(tmp_path / "a.md", content)) == ["See the book now.", *kept, *PROSE]


@pytest.mark.parametrize("form", ["<|startoftext|>{}<|endoftext|>\n", "{}\n<|endoftext|>\n", "<s> {} </s>\n"])
def test_markers_bound_items(tmp_path, form):
    poems = ["one, two\n  three", "four five", "six\n\nseven"]
    splits = read_file(tmp_path / "a.txt", "".join(map(form.format, poems)))
    assert sorted(lines_of(splits)) == ["four five", "one, two|  three", "six||seven"]


def test_a_list_of_names_is_learnt_by_character_shuffled_and_held_out_whole(tmp_path, monkeypatch):
    monkeypatch.setattr(shuffling, "_PILE_IDS", 200)
    monkeypatch.setattr(tokenized, "BLOCK_IDS", 101)
    splits = read_file(tmp_path / "a.txt", "\n".join(NAMES), valid_fraction=0.2)
    train = lines_of(splits, splits.train)
    valid = lines_of(splits, splits.valid)
    assert splits.tokenizer.name == "chars" and "--tokenizer" in said(splits)
    assert sorted(train + valid) == NAMES and len(valid) == 25
    assert 0.35 < sum(a < b for a, b in itertools.pairwise(train)) / len(train) < 0.65
    assert read_path(tmp_path / "a.txt", tokenizer="words").tokenizer.name == "words"


def test_sorted_sentences_are_items_but_a_word_a_line_of_running_text_is_not(tmp_path):
    splits = read_file(tmp_path / "a.txt", "\n".join(sorted(sentences(50))))
    assert (splits.rules.layout, splits.tokenizer.name) == ("items", "words")
    assert read_file(tmp_path / "b.txt", "\n".join(" ".join(sentences(20)).split())).rules.layout == "lines"


def test_chinese_that_is_split_into_words_keeps_them(tmp_path):
    chance = random.Random(0)
    content = "".join(" ".join(chance.choices(["老师", "寻找", "自行车", "我们"], k=5)) + " 。\n" for _ in range(30))
    assert "自行车" in read_file(tmp_path / "a.txt", content).train.text.words
    assert "自" in read_file(tmp_path / "a.txt", content.replace(" ", "")).train.text.words


def test_an_endless_line_is_cut_between_words(tmp_path, monkeypatch):
    monkeypatch.setattr(layout, "MAX_PASSAGE_CHARACTERS", 500)
    lines = lines_of(read_file(tmp_path / "a.txt", " ".join(PROSE).replace(".", "." + " " * 1200, 1)))
    assert " ".join(lines).split() == " ".join(PROSE).split() and max(map(len, lines)) <= 500


@needs_shared
@pytest.mark.parametrize(
    ("name", "expected", "first"),
    [
        ("books/en_pride_and_prejudice.txt", "prose", "PRIDE AND PREJUDICE"),
        ("books/de_die_verwandlung.txt", "prose", "DIE VERWANDLUNG"),
        ("tinyshakespeare", "lines", "First Citizen:"),
    ],
)
def test_real_books(name, expected, first):
    splits = read_path(SHARED / "data" / name)
    assert splits.rules.layout == expected
    assert lines_of(splits)[0] == first
    assert not {"Gutenberg", "_"} & set(splits.train.text.words)
