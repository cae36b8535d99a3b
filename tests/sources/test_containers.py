import os
import shutil
import subprocess
import time
import zipfile

import pytest

from tests.helpers import contents, needs_posix, write
from tests.sources.helpers import lines_of, paragraphs, read_file, read_path, reader_of, said
from word_rnn.messages import WordRnnError
from word_rnn.sources.formats import containers

needs_pandoc = pytest.mark.skipif(not shutil.which("pandoc"), reason="pandoc is not installed")
PROSE = [*paragraphs(), "The café wasn’t “open”—or so… they said."]
BODY = "<hr>".join(f"<p><em>{text[:9]}</em>{text[9:]}</p>" for text in PROSE)
PAGE = f"<html><head><style>p {{color: red}}</style></head><body>{BODY}<script>go()</script></body></html>"


def zipped(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


@needs_pandoc
@pytest.mark.parametrize("ending", ["html", "epub", "docx", "rtf"])
def test_a_document_gives_its_text_in_training_and_later(tmp_path, ending):
    path = tmp_path / f"book.{ending}"
    command = ["pandoc", "--standalone", "--from=html", "--metadata=pagetitle:Book", "--output", path]
    subprocess.run(command, input=PAGE.replace("<hr>", "").encode(), check=True, capture_output=True)
    splits = read_path(path)
    assert lines_of(splits) == PROSE
    assert reader_of(splits).join(reader_of(splits).file_tokens(path)).splitlines() == PROSE


@needs_pandoc
def test_a_page_is_decoded_as_any_text_and_raw_keeps_its_tags(tmp_path):
    assert lines_of(read_file(tmp_path / "a.html", PAGE.encode("cp1252"))) == PROSE
    assert lines_of(read_path(tmp_path / "a.html", raw=True)) == [PAGE]


@needs_pandoc
def test_a_page_cannot_pull_in_another_file(tmp_path):
    other = write(tmp_path / "other.html", "<p>a private line</p>")
    assert lines_of(read_file(tmp_path / "a.html", f'<iframe src="{other}"></iframe>{BODY}')) == PROSE


@needs_pandoc
@pytest.mark.parametrize(("name", "content"), [("a.docx", "PK\x03\x04 and no more"), ("a.html", "<img src=a.png>")])
def test_a_document_without_text_is_named(tmp_path, name, content):
    with pytest.raises(WordRnnError, match=f"{name} (gave pandoc no text|is empty)"):
        read_file(tmp_path / name, content)


def test_a_missing_document_is_named(tmp_path):
    reader = reader_of(read_file(tmp_path / "a.txt", "one two three four"))
    with pytest.raises(WordRnnError, match="Cannot read .*gone.docx"):
        list(reader.file_tokens(tmp_path / "gone.docx"))


def test_without_pandoc_the_message_says_how_to_get_it(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(WordRnnError, match="a.html .* install pandoc"):
        read_file(tmp_path / "a.html", "<p>a page that was never read</p>")
    write(tmp_path / "b.txt", "one two three four")
    assert "install pandoc" in said(read_path(tmp_path))


@needs_posix
def test_pandoc_has_a_time_limit(tmp_path, monkeypatch):
    write(tmp_path / "pandoc", f"#!/bin/sh\nexec {shutil.which('sleep')} 60\n").chmod(0o700)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(containers, "PANDOC_SECONDS", 0.1)
    with pytest.raises(WordRnnError, match="over 0.1 seconds"):
        read_file(tmp_path / "a.html", "<p>a page that takes long</p>")


def test_a_zip_is_read_as_a_folder(tmp_path):
    files = {"set/train.txt": "\n".join(PROSE[2:]), "set/valid.txt": PROSE[0], "__MACOSX/set/._train.txt": "\0\5"}
    splits = read_path(zipped(tmp_path / "a.zip", files))
    assert (lines_of(splits), splits.sources.describe()) == (PROSE[2:], "training train.txt; validation valid.txt")
    assert read_path(tmp_path).fingerprint == splits.fingerprint
    write(tmp_path / "b.txt", "one two three four")
    assert "a.zip is left out" in said(read_path(tmp_path))


def test_a_zip_writes_nothing_outside_the_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("WORD_RNN_CACHE", str(tmp_path / "cache"))
    assert lines_of(read_path(zipped(tmp_path / "a.zip", {"../../out.txt": PROSE[0]}))) == PROSE[:1]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.zip", "cache"]


@pytest.mark.parametrize("name", ["a.zip", pytest.param("a.html", marks=needs_pandoc)])
def test_no_unpacked_copy_outlasts_its_command(tmp_path, monkeypatch, cli, name):
    monkeypatch.setenv("WORD_RNN_CACHE", str(tmp_path / "cache"))
    zipped(tmp_path / "a.zip", {"diary.txt": "\n".join(PROSE)})
    write(tmp_path / "a.html", PAGE)
    assert PROSE[0] in cli("text", name).out and not contents(tmp_path / "cache")
    assert cli("text", name, "--column", "none").status == 1 and not contents(tmp_path / "cache")
    assert lines_of(read_path(name)) == PROSE
    assert {path.name for path in contents(tmp_path / "cache")} == {"ids", "runs", "words.json"}


@pytest.mark.parametrize("command", ["info --base english", "score gone.txt", "--version"])
def test_any_command_expires_old_entries_and_nothing_else(tmp_path, monkeypatch, cli, command):
    monkeypatch.setenv("WORD_RNN_CACHE", str(tmp_path))
    for name, days in {f"tokens-{'a' * 32}": 31, f"tokens-{'b' * 32}": 29, "tokens-of-mine": 99}.items():
        write(tmp_path / name / "ids", "")
        os.utime(tmp_path / name, (0, time.time() - days * 86400))
    cli(*command.split())
    assert sorted(os.listdir(tmp_path)) == [f"tokens-{'b' * 32}", "tokens-of-mine"]


def test_a_zip_that_is_too_large_or_damaged_is_refused(tmp_path, monkeypatch):
    path = zipped(tmp_path / "a.zip", {"a.txt": "word " * 1000})
    with pytest.raises(WordRnnError, match="Cannot unpack .*cut.zip"):
        read_file(tmp_path / "cut.zip", path.read_bytes()[:-30])
    monkeypatch.setattr(containers, "MAX_UNPACKED_BYTES", 4000)
    with pytest.raises(WordRnnError, match="limit is 4,000 bytes"):
        read_path(path)
