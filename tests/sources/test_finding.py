import gzip
import json
import re
from functools import partial

import pytest

from tests.helpers import needs_posix, write
from tests.sources.helpers import lines_of, read_path, said, sentences
from word_rnn.data.preparing import read_corpus
from word_rnn.data.rereading import reread
from word_rnn.data.settings import TextSettings
from word_rnn.messages import WordRnnError
from word_rnn.sources.documents import first_look
from word_rnn.sources.finding import find_sources
from word_rnn.sources.rules import ReadingRules


def found(folder, files):
    for name in files.split(","):
        write(folder / name, gzip.compress(b"text") if name.endswith(".gz") else "text")
    with find_sources([folder], partial(first_look, encoding=None, rules=ReadingRules(records=True)), None) as sources:
        splits = (sources.train, sources.valid, sources.test)
    return " | ".join(",".join(path.name for path in paths) for paths in splits)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ("x.train.txt,x.valid.txt,x.test.txt,input.txt", "x.train.txt | x.valid.txt | x.test.txt"),
        ("ptb.train.txt,notes.txt", "ptb.train.txt |  | "),
        ("train.txt,train.txt.gz,test.txt,notes.txt", "train.txt |  | test.txt"),
        ("input.txt,constrain.txt", "input.txt |  | "),
        ("b.md,a.txt,Z.txt,sub/c.txt,README.md,.hidden,.git/config", "Z.txt,a.txt,b.md,c.txt |  | "),
        ("novel.txt,valid.txt", "novel.txt | valid.txt | "),
        ("novel.txt,test.txt", "novel.txt |  | test.txt"),
        ("test.txt", "test.txt |  | "),
    ],
)
def test_which_files_a_folder_means(tmp_path, files, expected):
    assert found(tmp_path, files) == expected


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ("Emma.txt,Night Train.txt,The Acid Test.txt", "Emma.txt,Night Train.txt,The Acid Test.txt |  | "),
        ("emma.txt,night_train.txt,acid_test.txt", "acid_test.txt,emma.txt,night_train.txt |  | "),
        ("a.txt,test.py,train.py", "a.txt,test.py,train.py |  | "),
        ("w.train.tokens,w.valid.tokens,w.test.tokens", "w.train.tokens | w.valid.tokens | w.test.tokens"),
        ("train.csv,test.csv", "train.csv |  | test.csv"),
        ("train.txt,dev.txt", "train.txt | dev.txt | "),
        ("Train.txt,validation.txt.gz", "Train.txt | validation.txt.gz | "),
        ("my_train.txt,my_val.txt", "my_train.txt | my_val.txt | "),
        ("train-00.jsonl,train-01.jsonl,test-00.jsonl", "train-00.jsonl,train-01.jsonl |  | test-00.jsonl"),
        ("train/a.txt,train/b.txt,test/c.txt", "a.txt,b.txt |  | c.txt"),
        ("a.txt,test/b.txt", "a.txt,b.txt |  | "),
        ("cats.txt,training.txt", "cats.txt,training.txt |  | "),
        ("cats.txt,train.txt", "cats.txt,train.txt |  | "),
        ("cats.txt,dogs.txt,test.txt", "cats.txt,dogs.txt,test.txt |  | "),
        ("Emma.txt,Night.Train.txt", "Emma.txt,Night.Train.txt |  | "),
        ("dev/a.txt,food/b.txt,training/c.txt", "a.txt,b.txt,c.txt |  | "),
        ("dev/a.txt,training/c.txt", "c.txt | a.txt | "),
        ("notes.txt,training.txt,validation.txt", "training.txt | validation.txt | "),
        ("test.txt,train1.txt,train2.txt", "train1.txt,train2.txt |  | test.txt"),
        ("tale.docx,tale.txt", "tale.txt |  | "),
    ],
)
def test_splits_are_found_by_their_usual_names_and_never_by_accident(tmp_path, files, expected):
    assert found(tmp_path, files) == expected


@needs_posix
def test_linked_folders_are_read_once(tmp_path):
    write(tmp_path / "elsewhere/b.txt", "text")
    write(tmp_path / "data/a.txt", "text")
    (tmp_path / "data/more").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "data/loop").symlink_to(tmp_path / "data")
    assert [path.name for path in read_path(tmp_path / "data", valid_fraction=0).sources.train] == ["a.txt", "b.txt"]


def test_whatever_is_left_out_is_named(tmp_path):
    write(tmp_path / "book.pdf", b"%PDF-1.4")
    with pytest.raises(WordRnnError, match="book.pdf .* a PDF"):
        read_path(tmp_path)
    write(tmp_path / "book.txt", "one two three four")
    write(tmp_path / "README.md", "about")
    write(tmp_path / "sizes.csv", "id,size\n1,20\n")
    lines = said(read_path(tmp_path))
    assert all(f"{name} is left out:" in lines for name in ("book.pdf", "README.md", "sizes.csv"))
    write(tmp_path / "input.txt", "one two three four")
    assert "book.txt, sizes.csv is left out: input.txt is the training text" in said(read_path(tmp_path))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("b.csv", "", "empty"),
        ("b.txt", "", "empty"),
        ("settings.json", '{\n // a comment\n "a": 1\n}', "line 2: not valid JSON"),
        ("meta.json", '{"title": "The Old River", "author": "Ann Mary Lee"}', "describe"),
        ("cover.png", b"\x89PNG\r\n\x1a\n" + bytes(9000), "image/png"),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "",
)
def test_a_stray_file_is_named_and_does_not_stop_the_run(tmp_path, name, content, cause):
    write(tmp_path / "a.txt", "\n".join(sentences(30)))
    write(tmp_path / name, content)
    splits = read_path(tmp_path)
    assert lines_of(splits) == sentences(30)
    assert re.match(f"{name} is left out: .*{cause}", said(splits))


def test_a_large_file_that_is_left_out_gets_a_warning(tmp_path):
    write(tmp_path / "a.txt", "one two three four")
    write(tmp_path / "b.txt", "é".encode() * 9 + b"\xff")
    assert said(read_path(tmp_path)).startswith("warning: b.txt is left out: it is not valid utf-8 at line 1")


def test_the_lists_beside_a_conversation_are_not_learnt(tmp_path):
    messages = [{"type": "message", "user": "U1", "text": text} for text in sentences(3)]
    write(tmp_path / "general/day.json", json.dumps(messages))
    write(tmp_path / "users.json", json.dumps([{"real_name": "Ann Mary Lee"}]))
    assert lines_of(read_path(tmp_path)) == [f"U1: {text}" for text in sentences(3)]


def test_checkpoints_logs_and_the_cache_are_never_text(tmp_path, monkeypatch):
    monkeypatch.setenv("WORD_RNN_CACHE", str(tmp_path / "cache"))
    write(tmp_path / "story.txt", "one two three four")
    first = read_path(tmp_path)
    write(tmp_path / "save/notes.txt", "text")
    settings = TextSettings(data_dir=str(tmp_path))
    old = read_corpus(settings, rules=ReadingRules(), same_text=True, exclude=[tmp_path / "save"])
    assert old.sources.train == [tmp_path / "story.txt"]
    for name in ("other/step-00000040/checkpoint.json", "runs/a/log.jsonl", "runs/a/events.out.tfevents.1"):
        write(tmp_path / name, "{}")
    assert read_corpus(settings, exclude=[tmp_path / "save"]).fingerprint == first.fingerprint


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    assert read_path("~/" + write(tmp_path / "a.txt", "one two three four").name).paths == [tmp_path / "a.txt"]


@pytest.mark.parametrize("text", ["word " * 1000, "Two\nlines"])
def test_text_given_as_a_path_gets_a_hint(text):
    with pytest.raises(WordRnnError, match="texts="):
        read_path(text)


def test_strings_are_items_and_a_single_one_is_a_document():
    texts = [*sentences(30), "two\nlines"]
    items = read_corpus(TextSettings(), texts=iter(texts))
    assert items.rules.layout == "items"
    assert sorted(lines_of(items)) == sorted([*texts[:-1], "two|lines"])
    again = reread({"data_dir": str(items.paths[0])}, items.rules, items.tokenizer, items.fingerprint)
    assert lines_of(again, again.valid) == lines_of(items, items.valid)
    assert reread({"data_dir": str(items.paths[0])}, items.rules, items.tokenizer, "other") is None
    assert lines_of(read_corpus(TextSettings(), texts=["\n".join(texts[:30])])) == texts[:30]


@pytest.mark.parametrize(("texts", "message"), [(["a", float("nan")], r"texts\[1\] is nan"), ([], "empty"), (5, "int")])
def test_what_is_not_strings_is_named(texts, message):
    with pytest.raises(WordRnnError, match=message):
        read_corpus(TextSettings(), texts=texts)


def test_the_built_in_corpus_is_prose_without_repeats(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    splits = read_corpus(TextSettings())
    lines = splits.paths[0].read_text("utf-8").splitlines()
    assert splits.rules.layout == "prose" and len(splits.train) > 20_000
    assert len(lines) == len(set(lines))
    assert all(line.endswith(".") and "::=" not in line and ">>>" not in line for line in lines)
