"""What other programs put into a file changes nothing, and what only looks like that stays."""

import json
from pathlib import Path

import pytest

import word_rnn
from tests.helpers import write

TIMES = "00:00:01.000 --> 00:00:03.000"


@pytest.fixture
def text_of(cli):
    return lambda name, content, *flags: cli("text", write(Path(name), content), *flags).out.splitlines()


@pytest.mark.parametrize("fields", ["Start, Text", "Layer, Start, End, Style, Name, L, R, V, Effect, Extra, Text"])
def test_subtitles_have_the_fields_that_they_list(text_of, fields):
    dialogue = "Dialogue: " + "0," * fields.count(",") + "Well, we walk, swim, or wait."
    content = f"[V4+ Styles]\nFormat: Name, Fontname\n[Events]\nFormat: {fields}\n{dialogue}\n"
    assert text_of("a.ass", content) == ["Well, we walk, swim, or wait."]


def test_the_readings_above_the_words_of_subtitles_are_left_out(text_of):
    content = f"WEBVTT\n\n{TIMES}\n<ruby>傘<rt>かさ</rt></ruby>と<ruby>雨<rt>あめ</ruby>です。\n"
    assert text_of("a.vtt", content) == ["傘と雨です。"]


def test_a_soft_hyphen_changes_nothing(text_of, trained):
    broken = "The mil\xadler saw the wind\xad\r\nmill turn.\n"
    assert text_of("a.txt", broken, "--layout", "prose") == ["The miller saw the windmill turn."]
    assert text_of("a.txt", broken, "--layout", "lines") == ["The miller saw the", "windmill turn."]
    model = word_rnn.load(trained.save)
    assert model.score("The que\xaden spoke.").logprob == model.score("The queen spoke.").logprob


def test_a_chatbots_conversation_is_read_as_it_was_left(text_of):
    def turn(role, words, time, parent):
        return {
            "message": {"author": {"role": role}, "create_time": time, "content": {"parts": [words]}},
            "parent": parent,
        }

    mapping = {
        "last": turn("assistant", "Because the sea pulls it back.", 1714560029.5, "again"),
        "root": {"message": None, "parent": None},
        "asked": turn("user", "When does the tide turn here?", 1714560000.0, "root"),
        "dropped": turn("assistant", "Nobody can know such a thing.", 1714560010.0, "asked"),
        "kept": turn("assistant", "It turns at about six tonight.", 1714560020.0, "found"),
        "found": turn("tool", "Tide tables for every harbour. " * 20, 1714560015.0, "asked"),
        "again": turn("user", "And why does it turn at all?", 1714560030.0, "kept"),
    }
    lines = text_of("conversations.json", json.dumps([{"title": "Tide", "mapping": mapping, "current_node": "last"}]))
    assert [line[:14] for line in lines] == ["user: When doe", "assistant: It ", "user: And why ", "assistant: Bec"]


def test_letters_are_mended_only_in_a_file_that_is_garbled(text_of):
    sound = ["MINHA IRMÃ CHEGOU", "Ela disse «IRMÃ» ontem", "ERA A IRMÃ… E MAIS NADA"]
    assert text_of("a.csv", "\n".join(["text", *sound])) == sound
    meant = ["ESTÁ BEM OU NÃO", "Um café por favor"]
    garbled = [text.encode().decode("latin-1") for text in meant]
    assert text_of("b.json", json.dumps(garbled)) == meant


def test_tags_are_html_only_in_a_file_that_closes_some(text_of):
    lines = ["Suppose 1<a>c for now.", "The mean is <p> here."]
    assert text_of("a.txt", "\n".join(lines)) == lines
    assert text_of("b.csv", "text\nOne thing<p>and more\nAll of <b>this</b> too")[:2] == ["One thing", "and more"]


@pytest.mark.parametrize(("content", "rows"), [("a\nb\rc\nd\n", 3), ("a\r\r\nb\r\r\n", 2), ("a\rb\rc\r\n", 3)])
def test_a_stray_carriage_return_starts_no_row(trained, content, rows):
    assert len(list(word_rnn.load(trained.save).score_file(write(Path("a.txt"), content)))) == rows


def test_a_row_of_totals_is_named(trained, cli):
    path = write(Path("a.tsv"), "u1\t-2\tthe king\nu1\t-3\tthe fool\nSum\t-5\t\n")
    assert "line 3: 'Sum'" in cli("rescore", path, "--save_dir", trained.save).err


def test_text_writes_utf8_to_a_new_file_and_nothing_if_it_fails(cli):
    path = write(Path("a.txt"), "Le café est fermé.\r\n".encode("utf-16"))
    assert cli("text", path, "--output", "out/b.txt").out == ""
    assert Path("out/b.txt").read_bytes() == "Le café est fermé.\n".encode()
    assert "already exists" in cli("text", path, "--output", path).err
    assert cli("text", write(Path("empty.txt"), ""), "--output", "out/c.txt").status == 1
    assert [path.name for path in Path("out").iterdir()] == ["b.txt"]
