"""Web pages, e-books and Word files give their author's words, each once, and nothing else."""

import shutil
import subprocess
from pathlib import Path

import pytest

from tests.helpers import write, zipped
from tests.sources.helpers import lines_of, paragraphs, read_file, read_path, reader_of, said
from word_rnn.messages import WordRnnError
from word_rnn.sources.formats import containers

PROSE = [*paragraphs(), "The café wasn’t “open”—or so… they said."]
BODY = "".join(f"<p><em>{text[:9]}</em>{text[9:]}</p>" for text in PROSE)
PAGE = f"<html><head><style>p {{color: red}}</style></head><body>{BODY}<script>go()</script></body></html>"


@pytest.fixture
def text_of(cli):
    def read(path):
        result = cli("text", path, "--layout", "lines")
        assert result.status == 0, result.err
        return result.out.strip().split("\n\n")

    return read


@pytest.mark.skipif(not shutil.which("pandoc"), reason="pandoc, which writes the files, is not installed")
@pytest.mark.parametrize("ending", ["html", "epub", "docx", "rtf"])
def test_a_document_gives_its_text_in_training_and_later(ending):
    path = Path(f"book.{ending}")
    command = ["pandoc", "--standalone", "--from=html", "--metadata=pagetitle:Book", "--output", path]
    subprocess.run(command, input=PAGE.encode(), check=True, capture_output=True)
    splits = read_path(path)
    assert lines_of(splits) == PROSE
    assert reader_of(splits).join(reader_of(splits).file_tokens(path)).splitlines() == PROSE


def test_a_page(text_of):
    write(Path("other.html"), "<p>a private line</p>")
    page = """<title>Mill</title><nav><nav>Home</nav>About</nav><iframe src="other.html"></iframe>
        <h1>The <b> old</b>\nmill</h1>
        <p>Its 1<sup>st</sup> wheel<sup><a href="#n">[1]</a></sup> turned<img alt="A wheel">.
        <p><q>Go</q> &amp; see<a role="doc-noteref">2</a><br> the light&shy;house<!-- no -->
        <ul><li>rye<li>oats</ul><table><tr><td>March<td>April</table>
        <pre>a\n  b</pre><ruby>雨<rp>(<rt>あめ</ruby>です"""
    expected = ["The old mill", "Its 1st wheel turned.", "“Go” & see\nthe lighthouse", "rye", "oats", "March", "April"]
    assert text_of(write(Path("a.html"), page)) == [*expected, "a\n  b", "雨です"]


@pytest.mark.parametrize(
    ("head", "encoding", "words"),
    [
        ('<meta charset="windows-1250">', "cp1250", "Kruh je pečen."),
        ("<META HTTP-EQUIV=Content-Type CONTENT='text/html; charset=windows-1257'>", "cp1257", "Labai ačiū."),
        ('<?xml version="1.0" encoding="ISO-8859-1"?>', "cp1252", "A “café”."),  # as browsers read it
        ('<meta charset="windows-1250">', "utf-8", "Kruh je pečen."),  # saved again since
        ("", "cp1252", PROSE[-1]),
    ],
)
def test_a_page_is_read_in_its_encoding(text_of, head, encoding, words):
    path = write(Path("a.html"), f"{head}<p>{words}".encode(encoding))
    assert text_of(path) == [words]
    assert ("not UTF-8" in said(read_file(path, f"{head}{BODY[:300]}{words}".encode(encoding)))) == (
        encoding != "utf-8"
    )


@pytest.mark.parametrize("slip", ["<div><nav></div>", "<svg>", "<![ if x ]>", "<a name=x><sup></sup>", "<nav>"])
def test_a_slip_in_a_page_loses_nothing(text_of, slip):
    assert text_of(write(Path("a.html"), f"<p>One.</p>{slip}<p>Two<sup>2</sup>.</p>")) == ["One.", "Two2."]


def test_what_a_page_hides_is_not_read(text_of):
    page = """<body hidden><p aria-hidden="true">One<span style="DISPLAY: none"> secret</span>.</p>
        <div hidden><p>Sign up</div><p hidden="until-found" class="not-hidden">Two.</p></body>"""
    assert text_of(write(Path("a.html"), page)) == ["One.", "Two."]


def test_tags_that_an_author_wrote_stay(text_of):
    assert text_of(write(Path("a.html"), "<p>Use &lt;b&gt;it&lt;/b&gt; so.")) == ["Use <b>it</b> so."]


def test_raw_keeps_the_tags_of_a_page():
    assert lines_of(read_file(Path("a.html"), PAGE, raw=True)) == [PAGE]


def ebook(pages):
    items = "".join(f'<item id="{name}" href="text/{name}%20.html" media-type="text/html"/>' for name in sorted(pages))
    order = "".join(f'<itemref idref="{name}"/>' for name in pages)
    files = {
        "META-INF/container.xml": '<container><rootfile full-path="book/index.opf"/></container>',
        "book/index.opf": f'<package xmlns="opf"><manifest>{items}</manifest><spine>{order}</spine></package>',
    }
    return zipped(Path("a.epub"), files | {f"book/text/{name} .html": page for name, page in pages.items()})


def test_an_ebook_is_read_in_its_order_unless_it_is_locked(text_of, cli):
    assert text_of(ebook({"z": "<title/><p>First é", "a": "<p>Last é".encode("utf-16")})) == ["First é", "Last é"]
    assert "copy-protected" in cli("text", ebook({"a": bytes(range(255, 0, -1))})).err


def run(text, format=""):
    return f"<r><rPr>{format}</rPr><t>{text}</t></r>"


@pytest.mark.parametrize("namespace", ["http://schemas.openxmlformats.org/x/main", "http://purl.oclc.org/ooxml/x/main"])
def test_a_word_file(text_of, namespace):
    box = f"<txbxContent><p>{run('Bring gloves.')}</p></txbxContent>"
    contents = '<sdtPr><docPartObj><docPartGallery val="Table of Contents"/></docPartObj></sdtPr>'
    body = f"""
        <sdt>{contents}<sdtContent><p>{run("The old mill 3")}</p></sdtContent></sdt>
        <p><pPr><framePr dropCap="drop"/></pPr>{run("T")}</p>
        <p><pPr><tabs><tab/></tabs></pPr>{run("he old", "<smallCaps/>")}<r><footnoteReference id="1"/></r>
          <del><r><delText> red</delText><br/></r></del><ins>{run(" mill")}</ins><moveFrom>{run(" there")}</moveFrom>
          {run(" secret", "<vanish/>")}
          <r><instrText>HYPERLINK x</instrText><drawing><docPr descr="A mill"/></drawing></r></p>
        <p><r><AlternateContent><Choice>{box}</Choice><Fallback>{box}</Fallback></AlternateContent></r>
          {run("We dug.")}</p>
        <tbl><tr><tc><p>{run("Spring")}</p><p>{run("came.")}</p></tc><tc><sdt><p>{run("Work")}</p></sdt></tc></tr></tbl>
        <p><r><t>well</t><noBreakHyphen/><t>off</t><br/>
          <ruby><rt>{run("あめ")}</rt><rubyBase>{run("雨")}</rubyBase></ruby></r></p>
    """
    link = '<Relationships><Relationship Type="x/{}" Target="{}"/></Relationships>'.format
    files = {
        "_rels/.rels": link("officeDocument", "/word/document2.xml"),
        "word/_rels/document2.xml.rels": link("footnotes", "footnotes.xml"),
        "word/document2.xml": f'<document xmlns="{namespace}"><body>{body}</body></document>',
        "word/footnotes.xml": f'<footnotes xmlns="{namespace}"><p>{run(" Of oak.")}</p></footnotes>',
    }
    expected = ["The old mill", "Bring gloves.", "We dug.", "Spring", "came.", "Work", "well-off\n雨", "Of oak."]
    assert text_of(zipped(Path("a.docx"), files)) == expected


@pytest.mark.parametrize(
    ("rtf", "expected"),
    [
        (rb"\ansicpg1251 \'e4\'e0 " + "нет".encode("cp1251"), ["да нет"]),
        (rb"\ansicpg1252{\fonttbl{\f0\fcharset0 A;}{\f1\fcharset238 B;}}\f0 \'e8 \f1 pe\'e8en", ["è pečen"]),
        (rb"\deff0{\fonttbl{\f0\fcharset204 A;}{\f1\fcharset0 B;}}\'e4\'e0 \f1 \'e8 \plain \'e8", ["да è и"]),
        (rb"\ansicpg932 \'89\'4a", ["雨"]),
        (rb"caf\u233? \u-10179?\u-8694?", ["café 😊"]),
        (rb"A{\footnote Of {\i oak}.} wheel{\deleted  broke}.\par", ["A wheel.", "Of oak."]),
        (rb'{\listtext 1.\tab}{\field{\*\fldinst{HYPERLINK "http://x.example"}}{\fldrslt{\ul Go}}} on', ["Go on"]),
        (rb"\ansicpg1251{\fonttbl{\f0 A;}{\f1\fcharset0 B;}}\f0 \'e4\'e0", ["да"]),
        (b"\\ansicpg932 \\'89J\\'94\r\n\\\\", ["雨能"]),
        (rb"Go \v now \v0 on{\pict\bin2 }}}{\header Page 1}, C:\\cell", ["Go on, C:\\cell"]),
        (rb"Rye\cell Oats\cell\row", ["Rye", "Oats"]),
    ],
)
def test_rtf(text_of, rtf, expected):
    assert text_of(write(Path("a.rtf"), rb"{\rtf1\ansi " + rtf + b"}\r\n\0")) == expected


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.docx", "PK\x03\x04 and no more", "cut short"),
        ("a.docx", {"a.txt": "words"}, "_rels/.rels"),
        ("a.epub", {"META-INF/container.xml": "<container"}, "unclosed token"),
        ("a.rtf", "plain words", "not RTF"),
        ("a.rtf", r"{\rtf1\ansicpg10001 \'89\'4a}", "cp10001"),
        ("a.rtf", r"{\rtf1 First {\b words} and", "cut short"),
        ("a.html", "<img src=a.png>", "is empty"),
        ("a.html", "word " * 500, "limit is 2,000"),
    ],
)
def test_a_document_that_cannot_be_read_is_refused_with_the_cause(monkeypatch, name, content, cause):
    monkeypatch.setattr(containers, "MAX_DOCUMENT_BYTES", 2000)
    with pytest.raises(WordRnnError, match=f"{name} .*{cause}"):
        read_path((zipped if isinstance(content, dict) else write)(Path(name), content))


def test_a_missing_document_is_named():
    reader = reader_of(read_file(Path("a.txt"), "one two three four"))
    with pytest.raises(WordRnnError, match="Cannot read .*gone.docx"):
        list(reader.file_tokens("gone.docx"))
