import bz2
import gzip
import io
import lzma
import os
import random
import unicodedata
from types import SimpleNamespace

import pytest

from tests.helpers import write
from tests.sources.helpers import read_file, said
from word_rnn.data.cache import tokenize_files
from word_rnn.data.tokenized import Part
from word_rnn.messages import WordRnnError
from word_rnn.sources import decoding, lines
from word_rnn.sources.decoding import read_text
from word_rnn.sources.lines import read_line_batches
from word_rnn.sources.looks import Looks
from word_rnn.sources.rules import AS_IT_STANDS
from word_rnn.tokens.tokenizers import TOKENIZERS

TEXT = "Él dijo: café, 中文 😀\n\nनमस्ते naïve end\n" * 3
FORMS = {
    **{name: TEXT.encode(name) for name in ("utf-8-sig", "utf-16", "utf-32", "utf-16-le", "utf-16-be", "utf-32-be")},
    "utf-16-be marked": ("\ufeff" + TEXT).encode("utf-16-be"),
    "crlf": TEXT.replace("\n", "\r\n").encode(),
    "cr": TEXT.replace("\n", "\r").encode(),
    "decomposed": unicodedata.normalize("NFD", TEXT).encode(),
    "no final newline": TEXT[:-1].encode(),
    "gz": gzip.compress(TEXT.encode()),
    "bz2": bz2.compress(TEXT.encode("utf-16")),
    "xz": lzma.compress(TEXT.encode()),
}
GERMAN = "Als er früh aufwachte, war die Straße schön und die Bäume blühten vor dem Haus.\n" * 20


def read(tmp_path, content, encoding=None):
    return "".join(read_text(write(tmp_path / "text.txt", content), encoding))


@pytest.mark.parametrize("block_bytes", [44, 1 << 18])
@pytest.mark.parametrize("form", FORMS)
def test_the_same_text_gives_the_same_ids(tmp_path, monkeypatch, form, block_bytes):
    monkeypatch.setattr(decoding, "BLOCK_BYTES", block_bytes)
    paths = [write(tmp_path / name, content) for name, content in (("plain", TEXT), ("other", FORMS[form]))]
    for name in ("words", "whitespace", "chars"):
        plain, other = (
            tokenize_files({path: Part()}, TOKENIZERS[name], None, AS_IT_STANDS, False, Looks()) for path in paths
        )
        assert (other.words, other.mapped().tolist()) == (plain.words, plain.mapped().tolist())


@pytest.mark.parametrize("lead", ["", "plain text\n" * 30_000])
def test_western_text_is_read_with_a_notice(tmp_path, capsys, lead):
    assert read(tmp_path, (lead + GERMAN).encode("latin-1")) == lead + GERMAN
    assert "cp1252" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Ok: Все счастливые семьи похожи друг на друга, а эта совсем другая.\n", "cp1251"),
        ("Ok: żółta łódź płynęła wzdłuż brzegu, a książę się uśmiechnął do nas.\n", "cp1250"),
        ("Ok: český učitel řekl, že dnes bude pěkné počasí a půjdeme ven na louku.\n", "cp1250"),
        ("Ok: çocuk dışarıda oynuyor ve annesi ona doğru yürüyor, hava çok sıcak.\n", "cp1254"),
        ("Ok: 今日はとても良い天気ですから、公園へ散歩に行きましょう。\n", "shift_jis"),
    ],
)
def test_other_encodings_are_read_and_named(tmp_path, capsys, text, encoding):
    assert read(tmp_path, (text * 20).encode(encoding)) == text * 20
    assert "text.txt is not UTF-8: reading it as cp" in capsys.readouterr().err
    assert read(tmp_path, text.encode(encoding), encoding) == text


@pytest.mark.parametrize("lead", ["", "plain text here\n" * 16_384], ids=["at once", "late"])
@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Źrebię śpi wśród łąk, a wąską ścieżką idzie książę z żoną.\n", "iso8859-2"),
        ("Après l’été, nous sommes arrivés près de la forêt, à côté du marché.\n", "mac-roman"),
        ("Вечером мы вернулись домой и долго пили чай на кухне.\n", "cp866"),
    ],
)
def test_older_encodings_are_read_too(tmp_path, text, encoding, lead):
    assert read(tmp_path, (lead + text * 20).encode(encoding)) == lead + text * 20


@pytest.mark.parametrize(
    "text",
    [
        "Perché la città è più bella di notte, quando non c'è più nessuno?\n",
        "1,The naïve fool laughed.\n2,It was late.\n",
        "BM is für dich\n",
        "don’t\n",
        "the café\n",
    ],
)
def test_a_few_western_accents_are_enough(tmp_path, text):
    assert read(tmp_path, text.encode("cp1252")) == text


def test_western_text_may_have_long_stretches_with_no_accent(tmp_path):
    text = GERMAN + "plain text\n" * 60_000 + GERMAN
    assert read(tmp_path, text.encode("cp1252")) == text


def test_the_notice_is_repeated_when_the_ids_are_cached(tmp_path):
    for name in ("first.txt", "copy.txt"):
        assert f"{name} is not UTF-8" in said(read_file(tmp_path / name, GERMAN.encode("cp1252")))


@pytest.mark.parametrize(
    ("content", "line"),
    [
        (GERMAN.encode() * 200 + b"\xff" + GERMAN.encode(), "4,001"),
        (b"one\r\ntwo \x92\r\n" + GERMAN.encode(), "2"),
        (GERMAN.encode() + "café".encode()[:-1], "21"),
        (b"\x92\n" + b"plain\n" * 50_000 + GERMAN.encode(), "50,002"),
    ],
    ids=["late", "early", "cut", "long before the first accent"],
)
def test_damaged_utf8_is_located_not_garbled(tmp_path, content, line):
    with pytest.raises(WordRnnError, match=rf"text\.txt .* at line {line}\..*--input_encoding"):
        read(tmp_path, content)


@pytest.mark.parametrize("text", ["x" * 256 + "gustar la idea\n", "GIF89a is a format\n", "%PDF-1.4 starts a PDF\n"])
def test_text_that_only_mentions_a_signature_is_read(tmp_path, text):
    assert read(tmp_path, text) == text


@pytest.mark.parametrize(
    ("content", "named"),
    [
        (b"%PDF-1.7\n1 0 obj", "a PDF"),
        (b"{\\rtf1\\ansi Hello}", "RTF"),
        (b"PK\x03\x04\x14\0\0\0word/document.xml", r"a binary file \(application/"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(16), "a binary file"),
        (gzip.compress(b"%PDF-1.4"), "a PDF"),
        (random.Random(0).randbytes(5000), "a binary file"),
        (bytes(5000), "a binary file"),
        (gzip.compress(GERMAN.encode())[:-20], "cut or damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_text_is_named(tmp_path, content, named):
    with pytest.raises(WordRnnError, match=named):
        read(tmp_path, content)


def test_a_named_encoding_yields_to_a_byte_order_mark_and_makes_no_picture_text(tmp_path):
    assert read(tmp_path, TEXT.encode("utf-16"), "cp1252") == read(tmp_path, TEXT.encode("utf-8-sig"), "cp1252") == TEXT
    assert read(tmp_path, "中文".encode("utf-16-le") * 50, "utf-16-le") == "中文" * 50 + "\n"
    with pytest.raises(WordRnnError, match="image/png"):
        read(tmp_path, b"\x89PNG\r\n\x1a\n\0\0\0", "latin-1")


def test_a_pipe_gives_its_lines_at_once_even_if_it_claims_to_be_seekable(monkeypatch):
    class WindowsPipe(io.BufferedReader):
        def seekable(self):
            return True

    reading, writing = os.pipe()
    with WindowsPipe(io.FileIO(reading)) as pipe, open(writing, "wb", buffering=0) as writer:
        monkeypatch.setattr("sys.stdin", SimpleNamespace(buffer=pipe))
        writer.write(b"first\n")
        assert next(read_line_batches("-")) == ["first"]


def test_a_line_one_character_too_long_is_refused_with_its_number(tmp_path, monkeypatch):
    monkeypatch.setattr(lines, "MAX_LINE_CHARACTERS", 10)
    monkeypatch.setattr(decoding, "BLOCK_BYTES", 8)
    assert list(read_line_batches(write(tmp_path / "a.txt", "x" * 10))) == [["x" * 10]]
    with pytest.raises(WordRnnError, match=r"a\.txt has a line of over 10 characters \(line 2\)"):
        list(read_line_batches(write(tmp_path / "a.txt", "short\n" + "x" * 11 + "\n")))
