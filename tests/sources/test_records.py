import csv
import gzip
import io
import json

import pytest

from tests.helpers import write
from tests.sources.helpers import lines_of, read_file, said
from word_rnn.errors import WordRnnError
from word_rnn.sources.formats import records
from word_rnn.sources.formats.records import read_table

TEXTS = ['He said "no", twice; then left.', "Two lines\nin one café", "A plain one here", '"Quoted," she began.']
ROWS = [{"id": number, "joke": text, "score": "1,5"} for number, text in enumerate(TEXTS)]


def sheet(separator=",", **options):
    file = io.StringIO()
    writer = csv.DictWriter(file, ROWS[0], delimiter=separator, **options)
    writer.writeheader()
    writer.writerows(ROWS)
    return file.getvalue()


FORMS = {
    "plain.csv": sheet(),
    "semicolons.csv": "\ufeff" + sheet(";"),
    "declared.csv": "sep=;\r\n" + sheet(";"),
    "quoted.CSV": sheet(quoting=csv.QUOTE_ALL),
    "title.csv": "My jokes\n\n" + sheet(),
    "padded title.csv": "My jokes,,\n,,\n" + sheet() + ",,\n\n",
    "no header.csv": sheet().split("\n", 1)[1],
    "excel.tsv": sheet("\t").encode("utf-16"),
    "western.csv": sheet(";").encode("cp1252"),
    "packed.csv.gz": gzip.compress(sheet().encode()),
    "lines.jsonl": "\n\n".join(map(json.dumps, ROWS)),
    "lines.json": "\n".join(map(json.dumps, ROWS)),
    "list.json": json.dumps(ROWS, indent=2),
    "inside.json": json.dumps({"version": 1, "data": [{"post": row} for row in ROWS]}),
    "two lists.json": json.dumps({"users": [{"id": number} for number in range(300)], "posts": ROWS}),
    "labels.csv": sheet().replace("id,", "kind,").replace("\n0,", "\nreview,"),
    "strings.json": json.dumps(TEXTS),
    "columns.json": json.dumps({"id": {"0": 0, "1": 1, "2": 2, "3": 3}, "joke": dict(enumerate(TEXTS))}),
}


@pytest.mark.parametrize("name", FORMS)
def test_a_table_gives_the_same_ids_however_it_was_saved(tmp_path, name):
    splits = read_file(tmp_path / name, FORMS[name])
    assert sorted(lines_of(splits)) == sorted(text.replace("\n", "|") for text in TEXTS)
    assert splits.fingerprint == read_file(tmp_path / "clean.csv", sheet()).fingerprint
    assert "--column" in said(splits)


def test_rows_have_the_line_where_they_start(tmp_path):
    table = read_table(write(tmp_path / "a.csv", "Title\n" + sheet()))
    assert table.columns == ["id", "joke", "score"]
    assert [(line, row["id"]) for line, row in table.rows] == [(3, "0"), (4, "1"), (6, "2"), (7, "3")]


def test_quotation_marks_in_unquoted_tsv_are_text(tmp_path):
    words = ['"Hello', "there", 'you"', '"', '"So," he said']
    table = read_table(write(tmp_path / "a.tsv", "n\tword\n" + "".join(f"1\t{word}\n" for word in words)))
    assert [row["word"] for _, row in table.rows] == words


def test_commas_in_a_single_column_are_text(tmp_path):
    lines = ["Well, I never", "Oh, is that so", "Yes, it is"]
    assert sorted(lines_of(read_file(tmp_path / "a.csv", "\n".join(["text", *lines])))) == sorted(lines)


def test_rival_columns_are_listed_and_one_can_be_chosen(tmp_path):
    content = "id,question,answer\n1,Who is there at night,Nobody is there now\n2,Why is that so,It is too late\n"
    with pytest.raises(WordRnnError, match="--column: id, question, answer"):
        read_file(tmp_path / "a.csv", content)
    with pytest.raises(WordRnnError, match="no column 'reply'.*id, question, answer"):
        read_file(tmp_path / "a.csv", content, column="reply")
    for name in ("a.csv", "a.txt"):
        assert "It is too late" in lines_of(read_file(tmp_path / name, content, column="Answer"))
    with pytest.raises(WordRnnError, match="not a table"):
        read_file(tmp_path / "b.txt", "just some words here", column="answer")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "id,text\n1,fine\n2,one, two\n", "line 3: 3 cells"),
        ("a.csv", 'id,text\n1,fine\n2,"never closed\n3,lost\n', "line 3: a quoted cell"),
        ("a.jsonl", '{"text": "fine"}\n\n{"text": "cut\n', "line 3: not valid JSON"),
        ("a.jsonl", '{"text": "fine"}\n{"text": [1, 2]}\n', "line 2: 'text' holds no text"),
        ("a.json", '[\n{"text": "fine"}\n{"text": "no comma"}]', "line 3: not valid JSON"),
        ("a.json", "[" * 100_000, "too deep"),
        ("a.csv", "", "empty"),
        ("a.srt", "1\n00:00:01,000 --> 00:00:02,000\nHi\n\n2\n00:00:03 -> soon\nHo\n", "line 5: this subtitle"),
    ],
    ids=lambda value: value[:20],
)
def test_a_malformed_record_is_named_by_its_line(tmp_path, name, content, message):
    with pytest.raises(WordRnnError, match=f"{name}.*{message}"):
        read_file(tmp_path / name, content)


def test_records_without_text_are_counted(tmp_path):
    content = '{"text": "one two three four"}\n{"text": null}\n{"id": 3}\n'
    assert "left out (2, from line 2 on)" in said(read_file(tmp_path / "a.jsonl", content))


def test_only_a_single_json_document_has_a_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(records, "MAX_JSON_CHARACTERS", 100)
    with pytest.raises(WordRnnError, match="over 100 characters.*JSON Lines"):
        read_file(tmp_path / "a.json", json.dumps(ROWS * 2))
    assert len(lines_of(read_file(tmp_path / "a.jsonl", "\n".join(map(json.dumps, ROWS * 2))))) == 8


def test_raw_reads_a_table_as_it_stands(tmp_path):
    assert lines_of(read_file(tmp_path / "a.csv", "id,text\n1,a &amp; b\n", raw=True)) == ["id,text", "1,a &amp; b"]


SUBTITLES = {
    "a.srt": "1\n00:00:01,000 --> 00:00:02,000\n<i>Who goes</i>\nthere?\n\n2\n00:00:03,000 --> 00:00:04,000\n1984\n",
    "a.vtt": "WEBVTT\n\nNOTE a\n\nid\n00:01.000 --> 00:02.000 line:0\n<v Ann>Who goes\nthere?\n\n"
    "00:03.000 --> 00:04.000\n1984\n",
    "a.ass": "[Events]\nDialogue: 0,0:00:01.00,0:00:02.00,A,,0,0,0,,{\\i1}Who goes\\Nthere?\n"
    "Dialogue: 0,0:00:03.00,0:00:04.00,A,,0,0,0,,1984\n",
}


@pytest.mark.parametrize("name", SUBTITLES)
def test_subtitles_give_what_is_said(tmp_path, name):
    assert lines_of(read_file(tmp_path / name, SUBTITLES[name])) == ["Who goes there?", "1984"]


CHATS = {
    "ios.txt": "[03/04/21, 9:00:11] Ann: at 9:30: ok\nor later\n[03/04/21, 9:01:56] Bo: \u200eimage omitted\n"
    "[03/04/21, 9:02:00] Bo: fine\n",
    "android.txt": "3/4/21, 9:00\u202fAM - Bo joined\n3/4/21, 9:00\u202fAM - Ann: at 9:30: ok\nor later\n"
    "3/4/21, 9:01\u202fPM - Bo: fine\n",
    "irc.log": "[09:00] <Ann> at 9:30: ok\nor later\n[09:01] <@Bo> fine\n",
    "telegram.json": json.dumps(
        {
            "messages": [
                {"from": "Ann", "text": ["at ", {"text": "9:30"}, ": ok\nor later"]},
                {"from": "Bo", "text": "fine"},
            ]
        }
    ),
}


@pytest.mark.parametrize("name", CHATS)
def test_a_chat_keeps_its_speakers_and_its_order(tmp_path, name):
    assert lines_of(read_file(tmp_path / name, CHATS[name])) == ["Ann: at 9:30: ok", "or later", "Bo: fine"]
