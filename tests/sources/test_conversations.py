import json

import pytest

from tests.sources.helpers import lines_of, read_file, said, sentences

SUBTITLES = {
    "a.srt": "1\n00:00:01,000 --> 00:00:02,000\n<i>Who goes</i>\nthere?\n\n"
    "2\n00:00:03,000 --> 00:00:04,000\nIn\n1984\n",
    "tight.srt": "1\n00:00:01,000 --> 00:00:02,000\nWho goes there?\n2\n00:00:03,000 --> 00:00:04,000\nIn 1984\n",
    "a.vtt": "WEBVTT\n\nNOTE a\n\nid\n00:01.000 --> 00:02.000 line:0\n<v Ann>Who goes\nthere?\n\n"
    "00:03.000\t-->\t00:04.000\nIn 1984\n",
    "rolling.vtt": "WEBVTT\n\n00:01.000 --> 00:02.000\n \nWho<00:00:01.100><c> goes there?</c>\n\n"
    "00:02.000 --> 00:02.010\nWho goes there?\n \n\n00:02.010 --> 00:04.000\nWho goes there?\nIn 1984\n",
    "a.ass": "[Events]\nDialogue: 0,0:00:01.00,0:00:02.00,A,,0,0,0,,{\\i1}Who goes\\Nthere?\n"
    "Dialogue: 0,0:00:01.00,0:00:02.00,A,,0,0,0,,{\\p1}m 0 0 l 9 9{\\p0}\n"
    "Dialogue: 0,0:00:03.00,0:00:04.00,A,,0,0,0,,In 1984\n",
}


@pytest.mark.parametrize("name", SUBTITLES)
def test_subtitles_give_what_is_said_once(tmp_path, name):
    assert lines_of(read_file(tmp_path / name, SUBTITLES[name])) == ["Who goes there?", "In 1984"]


def test_repeats_and_brackets_that_are_said_stay(tmp_path):
    lines = ["No.", "No.", "{whispers} If a <b then c > d", *sentences(3)]
    content = "".join(f"00:00:01,000 --> 00:00:02,000\n{line}\n\n" for line in lines)
    assert lines_of(read_file(tmp_path / "a.srt", content)) == lines


ANN = {"from": "Ann", "text": ["at ", {"text": "9:30"}, ": ok\nor later"], "date": "2024-01-09"}
BO = {"from": "Bo", "text": "fine", "date": "2024-01-10"}
CHATS = {
    "ios.txt": "[03/04/21, 9:00:11] Ann: at 9:30: ok\nor later\n[03/04/21, 9:01:56] Bo: \u200eimage omitted\n"
    "[03/04/21, 9:02:00] Bo: fine \u200e<This message was edited>\n",
    "irc.log": "[09:00] <Ann> at 9:30: ok\nor later\n[09:01] <@Bo> fine\n",
    "one.json": json.dumps({"messages": [ANN, BO]}),
    "newest first.json": json.dumps({"messages": [BO, ANN]}),
    "lines.jsonl": f"{json.dumps(BO)}\n{json.dumps(ANN)}\n",
    "account.json": json.dumps({"contacts": [{"name": "Cy Dee"}], "chats": {"list": [{"messages": [ANN, BO]}]}}),
    "numbers.json": json.dumps(
        [{"speaker": "Bo", "start": 10, "said": "fine"}, {"speaker": "Ann", "start": 9.5, "said": ANN["text"]}]
    ),
}


@pytest.mark.parametrize("name", CHATS)
def test_a_chat_keeps_its_speakers_and_its_order(tmp_path, name):
    assert lines_of(read_file(tmp_path / name, CHATS[name])) == ["Ann: at 9:30: ok", "or later", "Bo: fine"]


def test_each_conversation_is_ordered_on_its_own(tmp_path):
    content = json.dumps([{"messages": [BO, ANN]}] * 2)
    assert lines_of(read_file(tmp_path / "a.json", content)) == ["Ann: at 9:30: ok", "or later", "Bo: fine"] * 2


@pytest.mark.parametrize("fields", [{"title": "Rain", "date": 1700000000}, {"date": "2024-01-09"}, {}])
@pytest.mark.parametrize("key", ["author", "role"])
def test_the_authors_of_posts_are_not_speakers(tmp_path, key, fields):
    posts = [{key: "AB"[number % 2], "body": text} | fields for number, text in enumerate(sentences(9))]
    assert sorted(lines_of(read_file(tmp_path / "a.json", json.dumps(posts)))) == sorted(sentences(9))


@pytest.mark.parametrize(
    "stamp",
    [
        "3/4/21, 9:00\u202fAM - ",
        "03.04.21, 09:00 - ",
        "[3.4.2021 klo 9.00.05] ",
        "2021. 4. 3. 오전 9:00 - ",
        "\u200f3\u200f/4\u200f/2021، 9:00 ص - ",
        "[00:12] ",
    ],
)
def test_only_time_stamps_and_attachments_leave_a_chat(tmp_path, stamp):
    kept = ["Bo joined", "Ann: one", "Bo: x.com (the cheap one)", "Ann: three"]
    attachments = ["Bo: <Medien ausgeblendet>", "Bo: IMG-1.jpg (file attached)"]
    typed = "4/4/21 18:00 dinner at mine"
    splits = read_file(tmp_path / "a.txt", "".join(f"{stamp}{line}\n" for line in attachments + kept) + typed)
    assert lines_of(splits) == [*kept, typed]
    assert "6 time stamps" in said(splits) and "Leaving out 9 words" in said(splits)


def test_a_diary_is_no_chat(tmp_path):
    lines = [f"01/03/2024 21:30 - {'' if day % 3 else 'Note: '}{text}" for day, text in enumerate(sentences(12))]
    splits = read_file(tmp_path / "a.txt", "\n".join(lines))
    assert lines_of(splits) == lines and "chat" not in said(splits)
