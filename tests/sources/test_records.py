import csv
import gzip
import io
import json
import re

import pytest

from tests.helpers import write
from tests.sources.helpers import lines_of, read_file, read_path, said, sentences
from word_rnn.messages import WordRnnError
from word_rnn.sources.formats import json_records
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
    "unnamed.csv": sheet().replace("\r\n", ",,\r\n").replace(",,\r\n2", ",aside,\r\n2"),
    "script.js": "window.jokes.part0 = " + json.dumps(ROWS, indent=1) + ";",
    "deep.json": json.dumps({"about": "Some jokes", "a": {"b": [{"c": ROWS[:1]}, {"c": ROWS[1:]}]}}),
    "by id.json": json.dumps([{"title": "Jokes", "all": {f"x-{row['id']}0": {"it": row} for row in ROWS}}]),
    "by title.json": json.dumps(dict(zip(["Rain", "Old snow", "Sun", "Fog"], TEXTS, strict=True))),
    "by category.json": json.dumps({"short": TEXTS[:1], "long": TEXTS[1:]}),
    "by equal category.json": json.dumps({"short": TEXTS[:2], "long": TEXTS[2:]}),
    "by letter.json": json.dumps({"text": dict(zip("abcd", TEXTS, strict=True)), "n": dict.fromkeys("abcd", 1)}),
    "with a gap.json": json.dumps({**dict(zip("abcd", TEXTS, strict=True)), "e": None}),
    "by poet.json": json.dumps({"Ann": {"Rain": TEXTS[0]}, "Bo": dict(zip("abc", TEXTS[1:], strict=True))}),
    "replies.json": json.dumps([{**ROWS[0], "replies": [{**ROWS[1], "replies": ROWS[2:]}]}]),
    "replies.jsonl": json.dumps({**ROWS[0], "replies": [{**ROWS[1], "replies": ROWS[2:]}]}),
    "late.json": json.dumps([{"id": number, "type": "service"} for number in range(201)] + ROWS),
    "parts.json": json.dumps({"text": " ".join(TEXTS), "segments": [{"text": text} for text in TEXTS]}),
    "values.json": json.dumps([[text, 1] for text in TEXTS]),
    "split.json": json.dumps({"columns": ["joke", "n"], "data": [[text, 1] for text in TEXTS]}),
    "garbled.json": json.dumps([text.encode().decode("latin-1") for text in TEXTS]),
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
    table = read_table(write(tmp_path / "a.csv", "Title\n" + sheet()), None, "joke")
    assert table.columns == ["id", "joke", "score"]
    assert [(line, row["id"]) for line, row in next(table.groups)] == [(3, "0"), (4, "1"), (6, "2"), (7, "3")]


def test_quotation_marks_in_unquoted_tsv_are_text(tmp_path):
    words = ['"Hello', "there", 'you"', '"', '"So," he said']
    table = read_table(write(tmp_path / "a.tsv", "n\tword\n" + "".join(f"1\t{word}\n" for word in words)), None, "word")
    assert [row["word"] for _, row in next(table.groups)] == words


@pytest.mark.parametrize("header", ["text", "joke"])
@pytest.mark.parametrize("sign", ",;")
def test_signs_in_a_single_column_are_text(tmp_path, header, sign):
    lines = [f"Well{sign} I never", f"Oh{sign} is that so", f"Yes{sign} it is", f"It cost 1{sign}000 pounds"]
    for column in (None, header):
        splits = read_file(tmp_path / "a.csv", "\n".join([header, *lines]), column=column)
        assert sorted(lines_of(splits)) == sorted(lines)


@pytest.mark.parametrize(
    ("header", "starts"),
    [
        ("", ["pos", "neg", "neg", "pos"]),
        ("", ["review", "note", "review", "note"]),
        ("kind,remark\n", ["note", "review", "note", "note"]),
        ("Timestamp,Please tell us what you thought of the day\n", ["1/5/2024 10:00:00 AM"] * 4),
    ],
)
def test_a_row_of_data_is_never_a_header_or_a_title(tmp_path, header, starts):
    texts = ["Loved it", "Very good", *sentences(2)]
    content = header + "".join(f"{start},{text}\n" for start, text in zip(starts, texts, strict=True))
    assert sorted(lines_of(read_file(tmp_path / "a.csv", content))) == sorted(texts)


def test_a_column_of_labels_loses_to_the_words_even_if_it_is_called_text(tmp_path):
    content = "text,body\n" + "".join(f"yes,{text}\n" for text in sentences(9))
    assert sorted(lines_of(read_file(tmp_path / "a.csv", content))) == sorted(sentences(9))
    assert re.search("warning: .*'text', not 'body'", said(read_path(tmp_path / "a.csv", column="text")))


@pytest.mark.parametrize("column", ["people.notes.remark", "people[].notes[].remark", "remark", "notes"])
def test_any_path_can_be_named(tmp_path, column):
    document = {"posts": sentences(9), "people": [{"notes": [{"remark": text}]} for text in TEXTS[2:]]}
    assert sorted(lines_of(read_file(tmp_path / "a.json", json.dumps(document), column=column))) == sorted(TEXTS[2:])
    assert sorted(lines_of(read_path(tmp_path / "a.json"))) == sorted(sentences(9))


def test_the_wordiest_path_wins_and_its_rival_is_named(tmp_path):
    records = [{"ask": text[:-9], "reply": text} for text in sentences(9)]
    splits = read_file(tmp_path / "a.json", json.dumps(records))
    assert sorted(lines_of(splits)) == sorted(sentences(9)) and "'reply', not 'ask'" in said(splits)


def test_a_dialogue_in_a_record_is_one_item(tmp_path):
    asked = {"role": "user", "content": [{"type": "text", "text": "who is it"}, {"type": "image", "url": "x"}]}
    turns = [asked, {"role": "bot", "tool_calls": [{"id": 1}]}, {"role": "bot", "content": "it is me"}]
    content = (json.dumps({"messages": turns}) + "\n") * 2
    assert lines_of(read_file(tmp_path / "a.jsonl", content)) == ["user: who is it|bot: it is me"] * 2
    assert (
        lines_of(read_path(tmp_path / "a.jsonl", column="messages.content")) == ["user: who is it", "bot: it is me"] * 2
    )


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
        ("a.jsonl", '{"text": "cut\n{"text": "fine"}\n', "line 1: not valid JSON"),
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
    assert "no 'text' in 2 of its records, from line 2 on" in said(read_file(tmp_path / "a.jsonl", content))


def test_only_a_single_json_document_has_a_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(json_records, "MAX_JSON_CHARACTERS", 100)
    with pytest.raises(WordRnnError, match="over 100 characters.*JSON Lines"):
        read_file(tmp_path / "a.json", json.dumps(ROWS * 2))
    assert len(lines_of(read_file(tmp_path / "a.jsonl", "\n".join(map(json.dumps, ROWS * 2))))) == 8


def test_raw_reads_a_table_as_it_stands(tmp_path):
    assert lines_of(read_file(tmp_path / "a.csv", "id,text\n1,a &amp; b\n", raw=True)) == ["id,text", "1,a &amp; b"]
