"""Nothing is lost unseen, and what is not language gets a warning."""

import itertools
import re
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.helpers import play, write
from tests.sources.helpers import paragraphs, read_file, read_path, said, sentences

# Each W becomes a word that occurs nowhere else, so a lost one can be told.
PHRASES = st.sampled_from(["W W W W W W.", "W, W W!", "W-W W", "W: W W", "_W_ W", "W_W ^_^", "W <b>W</b>", "W 12 W"])
ODDITIES = st.sampled_from(
    [
        *("<s>W</s>", "<|endoftext|>", "W <a href='W'>W</a>", "W<br>W", "<W W>", "W &amp; W", "W \u200eW W"),
        *("[W](W)", "![W W](W.png)", "[W]: W.org/W", "---", "```", "[Illustration: W]", "<<THIS ELECTRONIC W>>"),
        *("End of Project Gutenberg's W", "*** START OF THE PROJECT GUTENBERG EBOOK W ***", "Produced by W", "W ebook"),
        *("*** END OF THE PROJECT GUTENBERG EBOOK W ***", "W.jpg (W W)", "1/2/24 18:00 W W", ""),
    ]
)
LINES = st.lists(st.one_of(PHRASES, PHRASES, PHRASES, ODDITIES), min_size=6, max_size=40)


def prose(lines):
    blocks = (" ".join(lines[start : start + 9]) for start in range(0, len(lines), 9))
    return "\n\n".join(textwrap.fill(block, 40) for block in blocks)


def marked(*starts):
    return lambda lines: "\n".join(start + line for start, line in zip(itertools.cycle(starts), lines))


KINDS = {
    "prose": prose,
    "verse": marked("", "  ", "", "\n"),
    "list": marked("- ", "1. "),
    "front matter": lambda lines: "---\ntitle: W\n" + "\n".join(lines),
    "diary": marked("01/03/2024 21:30 - ", "01/03/2024 21:30 - Note: ", "01/03/2024 21:30 - "),
    "chat": marked("[00:12] Ann: ", "[00:13] ", "[00:14] Bo: ", ""),
    "table": marked("W,3,", "W\t", "| W | "),
}


@pytest.mark.parametrize("kind", KINDS)
@given(
    lines=LINES,
    name=st.sampled_from(["a.txt", "a.md"]),
    layout=st.sampled_from(["auto", "auto", "prose", "lines", "items", "files"]),
)
def test_every_word_is_learnt_or_counted(cli, tmp_path, kind, lines, name, layout):
    words = ("zq" + "".join(letters) for letters in itertools.product("abcdefgh", repeat=3))
    content = re.sub(r"W(?![A-Z])", lambda _: next(words), "W W W W\n" * (kind != "front matter") + KINDS[kind](lines))
    path = write(tmp_path / name, content)
    result = cli("text", path, "--layout", layout)
    everything = set(re.findall("zq...", content))
    lost = everything - set(re.findall("zq...", result.out))
    note = re.search(r"(warning: )?Leaving out (\d+) words .* --raw keeps them", result.err)
    assert result.status == 0 or "is empty" in result.err
    assert not lost or (note and len(lost) <= int(note[2]))
    if len(lost) > len(re.findall(r"[^\W_]+", content)) / 20:
        assert note[1]
    if lost:
        assert cli("text", path, "--raw").out.split() == content.split()


@pytest.mark.parametrize(("lines", "start"), [(400, "Leaving out 7 words (0."), (4, "warning: Leaving out 7 words")])
def test_a_small_loss_is_a_note_and_a_large_one_a_warning(tmp_path, lines, start):
    content = "\n".join([*sentences(lines), "<a href='one two three four'>Go</a>"])
    assert f"\n{start}" in said(read_file(tmp_path / "a.txt", content))


NOT_LANGUAGE = {
    "xml": '<item id="{0}">\n{1}\n</item>',
    "stamps": "[5/4/2024 9:{0:02} PM] ada\n{1}",
    "transcript": "[00:{0:02}] {1} {1}",
    "written dates": "Ann, [Jan 2, 2024 at 3:{0:02} PM]\n{1}",
    "log": "2024-01-02T10:00:00 level=info id={0} {1}",
    "json": '{{"id": {0}, "text": "{1}"}}',
    "numbers": "{0} 0.25 17 3.5",
    "csv": "{0},yes,no,blue",
    "tex": "\\section{{One}} {1} \\cite{{a}}",
}


@pytest.mark.parametrize("kind", NOT_LANGUAGE)
def test_text_that_is_not_language_gets_one_warning_with_a_line_of_it(tmp_path, kind):
    content = "\n".join(NOT_LANGUAGE[kind].format(*entry) for entry in enumerate(sentences(40)))
    write(tmp_path / "data/a.txt", content)
    write(tmp_path / "data/b.txt", content)
    (example,) = re.findall(r"warning: .* not language.* From a\.txt: (.*)", said(read_path(tmp_path / "data")))
    assert example in content


@pytest.mark.parametrize(
    "content",
    [
        "\n".join(paragraphs()),
        play(),
        "the <unk> rose N <unk>\n" * 30,
        "From 1914-1918 on\n250 g flour\n1/2 cup of milk\nBake at 180 for 20 minutes.\nServe at 7:30.\n" * 9,
        "".join(f"@ann {text} https://t.co/a1B2c3 #day1\n" for text in sentences(30)),
    ],
    ids=["prose", "play", "unknown words", "recipe", "posts"],
)
def test_language_gets_no_warning(tmp_path, content):
    assert "warning" not in said(read_file(tmp_path / "a.txt", content))
