"""What --label_by finds in a table, a chat, a play and a folder."""

import json
import shutil
from pathlib import Path

import pytest

from tests.helpers import play, write
from tests.sources.helpers import read_file, read_path, said
from word_rnn import WordRnnError
from word_rnn.data import labels

TURNS = [("Ana", "Shall we go?"), ("Ben Okafor", "Not yet, Ana."), ("Zoë", "It is 10:30 now.")] * 4


def labelled(splits):
    """Each line that was read, after its label."""
    text = splits.train.text
    found = []
    for start, stop, part in text.runs_within(0, len(text)):
        lines = splits.tokenizer.join(text.words[word] for word in text.mapped()[start:stop]).split("\n")[:-1]
        found += [(part.label, line.replace("\u2028", "|")) for line in lines]
    return sorted(found)


def each(form, between="\n"):
    return between.join(form.format(name, words) for name, words in TURNS) + "\n"


CONVERSATIONS = {
    "plain.txt": each("{}: {}"),
    "bold.md": each("**{}:** {}", "\n\n"),
    "play.txt": each("{}:\n{}", "\n\n"),
    "airy.txt": each("{}:\n\n{}", "\n\n"),
    "stamped.txt": each("12/03/2024, 10:15 - {}: {}"),
    "named.csv": "speaker,text\n" + each('{},"{}"'),
    "senders.csv": "Sender,text\n" + each('{},"{}"'),
    "export.json": json.dumps({"messages": [{"from": name, "text": words} for name, words in TURNS]}),
    "roles.jsonl": json.dumps({"turns": [{"role": name, "content": words} for name, words in TURNS]}) + "\n",
}


@pytest.mark.parametrize("name", CONVERSATIONS)
def test_a_turn_is_learnt_under_its_speaker_and_without_the_tag(name):
    assert labelled(read_file(Path(name), CONVERSATIONS[name], label_by="speaker")) == sorted(TURNS)


@pytest.mark.parametrize("form", ["{}. {}", "{}.\n{}", "      {}\n{}"])
def test_a_play_may_have_its_speakers_in_capitals(form):
    turns = [("MRS. HALE", "I know."), ("JACK", "No. Do you?")] * 3
    text = "\n\n".join(["ACT II", *(form.format(*turn) for turn in turns), "[He goes out.]"])
    expected = [*turns, ("", "ACT II"), ("", "[He goes out.]")]
    assert labelled(read_file(Path("a.txt"), text, label_by="speaker")) == sorted(expected)


@pytest.mark.parametrize("form", ["12/03/2024, 10:15 - {}: {}", "\n{}:\n{}"])
def test_a_colon_inside_a_turn_names_no_speaker(form):
    text = each(form) + form.format("Ana", "Come here.\nAddress: the mill\n")
    assert ("Ana", "Come here.|Address: the mill") in labelled(read_file(Path("a.txt"), text, label_by="speaker"))


def test_turns_keep_their_order_as_lines(cli):
    path = write(Path("a.txt"), each("{}: {}"))
    result = cli("text", path, "--label_by", "speaker", "--layout", "lines")
    assert result.out.splitlines() == [words for _, words in TURNS]
    assert "3 labels, with the number of their lines: Ana 4, Ben Okafor 4, Zoë 4." in result.err


def test_a_column_labels_its_rows_whatever_their_case_and_an_empty_cell_labels_none():
    table = 'Mood,post\nsad,so low\n SAD ,"two\nlines"\n,no mood\nglad,so high\nglad,\nglad,up we go\n'
    splits = read_file(Path("a.csv"), table, label_by="mood", column="post")
    expected = [("", "no mood"), ("glad", "so high"), ("glad", "up we go"), ("sad", "so low"), ("sad", "two|lines")]
    assert labelled(splits) == expected and "1 item will be learnt with no label" in said(splits)


def test_a_rare_label_is_never_all_held_out_and_a_small_one_has_its_share():
    rows = [f"{label},post {number}" for label, size in {"a": 900, "b": 40, "c": 2}.items() for number in range(size)]
    splits = read_file(Path("a.csv"), "\n".join(["kind,text", *rows]), label_by="kind")
    assert +splits.valid.count_lines() == {"a": 45, "b": 2}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (["emma.txt", "dune.v2.txt"], ["dune.v2", "emma"]),
        (["2023/notes.txt", "2024/notes.txt", "2024/list.txt"], ["2023/notes", "2024/notes", "list"]),
        (["train/emma.txt", "train/dune.txt", "valid/emma.txt"], ["dune", "emma"]),
        (["a/notes.txt", "b/Notes.txt", "web dev.txt"], ["a/notes", "b/Notes", "web dev"]),
        (["train.txt", "valid.txt"], ["books"]),
    ],
)
@pytest.mark.parametrize("path", ["books", "books.zip"])
def test_a_file_is_labelled_by_its_name(files, expected, path):
    for name in files:
        write(Path("books", name), "Some words are here.\n")
    shutil.make_archive("books", "zip", "books")
    splits = read_path(path, label_by="file")
    assert [label for label, _ in labelled(splits)] == expected
    assert not splits.valid or splits.valid.count_lines().keys() <= set(expected)


POSTS = "id,mood,text\n" + "".join(f"{number},sad,what a day this is {'!' * number}\n" for number in range(30))


@pytest.mark.parametrize(
    ("name", "content", "options", "cause"),
    [
        ("a.csv", POSTS, {"label_by": "id"}, "a different one to nearly each"),
        ("a.csv", POSTS, {"label_by": "mod"}, "Its columns are: id, mood, text"),
        ("a.csv", "text\nsome words\nsome more\n", {"label_by": "text"}, "is the text itself"),
        ("a.csv", POSTS, {"label_by": "mood", "raw": True}, "--raw"),
        ("a.txt", "Only prose is here.\n" * 9, {"label_by": "speaker"}, "finds no speakers"),
        ("a.txt", play(9), {"label_by": "mood"}, "finds no labels"),
        ("a.txt", play(9), {"label_by": "file", "tokenizer": "classic"}, "classic"),
    ],
    ids=range(7),
)
def test_useless_labels_are_refused_with_the_cause(name, content, options, cause):
    with pytest.raises(WordRnnError, match=cause):
        read_file(Path(name), content, **options)


def test_too_many_labels_are_refused_as_they_are_read(monkeypatch):
    monkeypatch.setattr(labels, "MAX_LABELS", 10)
    with pytest.raises(WordRnnError, match="over 10 labels"):
        read_file(Path("a.csv"), POSTS.replace("sad", "glad"), label_by="id")


def test_words_that_only_look_like_a_tag_stay_in_the_text_and_are_nobodys():
    text = each("{}: {}") + "The password is: otter\n"
    assert labelled(read_file(Path("a.txt"), text, label_by="speaker")) == [
        ("", "The password is: otter"),
        *sorted(TURNS),
    ]


@pytest.mark.parametrize(
    ("form", "speaker"), [("NORA. {}", "NORA"), ("_Nora._ {}", "Nora"), ("Nora (00:10): {}", "Nora")]
)
def test_a_tag_takes_none_of_the_speech(form, speaker):
    speeches = ["OK. I will.", "YES."] * 2
    text = "\n\n".join(map(form.format, speeches))
    assert labelled(read_file(Path("a.txt"), text, label_by="speaker")) == [
        (speaker, line) for line in sorted(speeches)
    ]


def test_a_caption_is_its_senders_and_a_notice_is_nobodys():
    stamp = "12/03/2024, 10:15 - "
    text = each(stamp + "{}: {}") + f"{stamp}Ana: IMG-1.jpg (file attached)\nMy car\n"
    found = labelled(read_file(Path("a.txt"), text + f'{stamp}Ben named it "Trip: Rome"\n', label_by="speaker"))
    assert set(found) == {*TURNS, ("Ana", "My car"), ("", 'Ben named it "Trip: Rome"')}
