import os
import time
import zipfile

import pytest

from tests.helpers import contents, write, zipped
from tests.sources.helpers import lines_of, paragraphs, read_file, read_path, said
from word_rnn import archives
from word_rnn.messages import WordRnnError

PROSE = paragraphs()
PAGE = "".join(f"<p>{text}</p>" for text in PROSE)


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


@pytest.mark.parametrize("name", ["a.zip", "a.html"])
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
    monkeypatch.setattr(archives, "MAX_UNPACKED_BYTES", 4000)
    with pytest.raises(WordRnnError, match="limit is 4,000 bytes"):
        read_path(path)


@pytest.mark.parametrize("method", [zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
@pytest.mark.parametrize("name", ["a.zip", "a.docx", "a.epub"])
def test_a_compression_that_could_outgrow_its_stated_size_is_refused(tmp_path, name, method):
    with pytest.raises(WordRnnError, match="compressed in an unusual way"):
        read_path(zipped(tmp_path / name, {"a.txt": PROSE[0]}, method))


def test_a_zip_from_powershell_has_folders(tmp_path):
    files = {"set\\": "", "set\\README.txt": PROSE[0], "set\\train.txt": PROSE[1], "set\\test.txt": PROSE[2]}
    assert read_path(zipped(tmp_path / "a.zip", files)).sources.describe() == "training train.txt; test test.txt"


def test_a_zip_from_macos_has_its_names_however_long(tmp_path, monkeypatch):
    names = ["Козы.txt", "я" * 200 + "1.txt", "я" * 200 + "2.txt"]
    with monkeypatch.context() as patch:  # UTF-8, without the flag that says so
        patch.setattr(zipfile.ZipInfo, "_encodeFilenameFlags", lambda part: (part.filename.encode(), 0))
        path = zipped(tmp_path / "a.zip", dict(zip(names, PROSE, strict=False)))
    splits = read_path(path, layout="prose")
    assert splits.sources.train[0].name == "Козы.txt" and sorted(lines_of(splits)) == sorted(PROSE[:3])


def test_no_file_of_a_zip_is_lost_for_its_name(tmp_path, monkeypatch):
    monkeypatch.setattr(zipfile.ZipInfo, "_encodeFilenameFlags", lambda part: (part.filename.encode("cp932"), 0))
    assert len(read_path(zipped(tmp_path / "a.zip", {"能.txt": PROSE[0], "表.txt": PROSE[1]})).sources.train) == 2
    with pytest.raises(WordRnnError, match="two files named a/b.txt"):
        read_path(zipped(tmp_path / "b.zip", {"a/b.txt": PROSE[0], "a\\b.txt": PROSE[1]}))
