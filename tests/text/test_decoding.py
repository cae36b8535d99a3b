import bz2
import gzip
import lzma
import random
import unicodedata

import pytest

from tests.helpers import write
from word_rnn.errors import WordRnnError
from word_rnn.text import decoding
from word_rnn.text.cache import tokenize_files
from word_rnn.text.decoding import read_text
from word_rnn.text.tokenizers import TOKENIZERS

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


@pytest.mark.parametrize("block_bytes", [37, 1 << 18])
@pytest.mark.parametrize("form", FORMS)
def test_the_same_text_gives_the_same_ids(tmp_path, monkeypatch, form, block_bytes):
    monkeypatch.setattr(decoding, "BLOCK_BYTES", block_bytes)
    paths = [write(tmp_path / name, content) for name, content in (("plain", TEXT), ("other", FORMS[form]))]
    for name in ("words", "whitespace", "chars"):
        plain, other = (tokenize_files([path], TOKENIZERS[name], None, tmp_path) for path in paths)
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
def test_other_legacy_text_is_refused_not_garbled(tmp_path, text, encoding):
    with pytest.raises(WordRnnError, match=r"text\.txt .* at byte \d+\..*--input_encoding"):
        read(tmp_path, (text * 20).encode(encoding))
    assert read(tmp_path, text.encode(encoding), encoding) == text


def test_a_stray_byte_in_utf8_is_located(tmp_path):
    good = GERMAN.encode() * 200
    with pytest.raises(WordRnnError, match=f"at byte {len(good)}.*damaged"):
        read(tmp_path, good + b"\xff" + good)


@pytest.mark.parametrize(
    ("content", "named"),
    [
        (b"%PDF-1.7\n1 0 obj", "a PDF"),
        (b"PK\x03\x04word/document.xml", "Word file"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", "Word or other Office"),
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
