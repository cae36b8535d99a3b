"""A model's own way of drawing: new, varied, and laid out as its text is."""

import random
from collections import Counter
from dataclasses import replace
from statistics import fmean

import pytest

import word_rnn
from tests.helpers import STORED, TINY, as_language_model
from tests.sampling.models import by_its_counts, counting_model, model, narration, stored, story, texts, verse
from word_rnn.predictors.gate import UNFITTED


def lines_of(samples):
    return [line for sample in samples for line in sample.splitlines()]


def test_the_recent_text_feeds_no_stutter():
    recent_above_all = UNFITTED.to_json() | {"bias": [0] * 6 + [8] * 3}
    stutterer = as_language_model(replace(stored("verse"), mixture=stored("verse").mixture | {"all": recent_above_all}))

    def doubled(**options):
        words = stutterer.generate("Whoa dida", n=150, seed=0, **options).split()
        return sum(word == after for word, after in zip(words, words[1:], strict=False))

    assert doubled(temperature=1) > 10 and doubled() == 0


def test_a_rare_word_is_favoured_only_until_it_has_been_said():
    pets = "We fed the horse.\n\n" * 30 + "We fed the yak.\n\n" * 10
    writer = by_its_counts(counting_model(story() + pets + story()))

    def yaks(said):
        samples = writer.samples(f"{said * 5}We fed the", n=1, count=100, seed=0)
        return sum(sample.text.endswith("yak") for sample in samples)

    assert yaks("Nell hid the red yak. ") < yaks("Nell hid the red boat. ") / 2


def test_a_word_is_doubled_where_the_text_does_that():
    assert "very very" in by_its_counts(counting_model("It is very very good.\n\n" * 99)).generate(n=9, seed=0)


def test_lines_are_new_though_a_chorus_is_likelier(capsys):
    def copied(**options):
        return fmean(line in verse() for line in lines_of(texts("verse", **options)) if line)

    assert copied(temperature=1) > 0.15 and copied() < 0.05
    assert "copied" not in capsys.readouterr().err


def test_the_network_writes_alone_unless_the_counts_are_asked_for():
    def sample(mix):
        return as_language_model(stored("play"), mix).generate(n=40, seed=0)

    assert sample("all") == sample("network") != sample("counts")


def test_a_post_that_is_a_copy_is_written_again():
    """Every attempt at a post that starts with RT is a copy."""
    viral = "RT you must see this one right now"
    posts = [line for line in verse().splitlines() if line] + [viral] * 8000
    poster = by_its_counts(counting_model("\n".join(posts), by_context=(11, 12, 0, 0), layout="items"))
    assert sum(viral in post.text for post in poster.samples(lines=1, count=60, seed=0)) > 6
    assert sum(post.text in posts for post in poster.samples(count=60, seed=0)) <= 1
    assert not any("".join(poster.stream(seed=seed)) in posts for seed in range(10))


def test_a_model_without_counts_notices_what_it_knows_by_heart():
    viral = "you must see this one right now"
    posts = [line for line in verse(100).splitlines() if line] + [viral] * 400
    word_rnn.train(texts=posts, **TINY | {"num_epochs": 4, "learning_rate": 0.03, "mix": "recent"})

    def copies(**options):
        return sum(viral in post.text for post in word_rnn.load().samples(count=60, seed=0, **options))

    assert copies(temperature=1) > 15 and copies() == 0


def test_no_line_comes_three_times():
    for text in texts("verse"):
        assert max(Counter(filter(None, text.splitlines())).values()) < 3


def test_a_text_that_allows_nothing_new_gets_a_note(capsys):
    one_song = counting_model("So fold the map and lose the key\nWe never needed any road\n" * 99, layout="lines")
    assert "fold the map and lose the key" in by_its_counts(one_song).generate(seed=0)
    assert "too small or too uniform" in capsys.readouterr().err


def test_a_few_chinese_characters_are_no_copy(capsys):
    chance = random.Random(0)
    endings = ["".join(chance.choices("山水风月花鸟云雨春秋江海日星", k=8)) for _ in range(300)]
    novel = counting_model("".join(f"他笑着说道我们{ending}。\n\n" for ending in endings), by_context=(11, 9, 0, 0))
    assert by_its_counts(novel).generate(seed=0).count("他笑着说道我们") > 5
    assert "copied" not in capsys.readouterr().err


def test_a_trained_model_of_a_play_starts_with_a_speaker(trained):
    samples = word_rnn.load(trained.save, mix="network").samples(lines=1, count=30, seed=0)
    assert {sample.text for sample in samples} <= {"ANNA:\n", "BEN:\n"}


def test_stanzas_break_as_often_as_in_the_text():
    blank = fmean(not line for line in lines_of(texts("verse", count=24)))
    assert blank == pytest.approx(fmean(not line for line in verse().splitlines()), rel=0.3)


def test_single_sentences_are_narration_as_often_as_in_the_text():
    """Four paragraphs in five open with speech, but only one sentence in four is speech."""
    text = "".join(f"“{line}” {line} {line}\n\n" * 4 + f"{line} {line} {line} {line}\n\n" for line in narration())
    samples = by_its_counts(counting_model(text)).samples(sentences=1, count=200, seed=0)
    assert fmean(sample.text.startswith("“") for sample in samples) == pytest.approx(0.25, abs=0.1)


def test_i_is_no_initial():
    said = by_its_counts(counting_model("So do I. Then Mr. J. Fox came.\n\n" * 99))
    assert said.generate("So", sentences=1, temperature=0) == "So do I."
    assert said.generate("Then", sentences=1, temperature=0) == "Then Mr. J. Fox came."


def test_a_prime_falls_back_to_the_known_case(capsys):
    assert model().generate("nELL", seed=0).removeprefix("nELL") == model().generate("Nell", seed=0).removeprefix(
        "Nell"
    )
    notes = capsys.readouterr().err
    assert "'nELL' as 'Nell'" in notes and "unknown" not in notes


@pytest.mark.parametrize(
    ("options", "hint"),
    [
        ({"stop": r"\n\n"}, "--stop text holds a backslash"),
        ({"stop": "zebra"}, "never came"),
        ({"prime": "Nell saw", "stop": "the", "temperature": 0}, "came at once"),
        ({"n": 10, "lines": 3}, "-n has no effect"),
        ({"sentences": 1, "ban": [".", "!", "?"], "temperature": 1}, "run on"),
        ({"ban": "http*"}, "nothing like 'http*'"),
        ({"pick": 2, "n": 120}, "--no_repeat_ngram"),
    ],
)
def test_a_flag_that_will_disappoint_gets_a_hint(capsys, options, hint):
    model().generate(seed=0, **options)
    assert hint in capsys.readouterr().err


def test_flags_that_work_get_no_hint(capsys):
    model().generate("Nell", stop=".", ban=["king", "bo*"], temperature=1, seed=0)
    model().generate(pick=2, n=60, no_repeat_ngram=4)
    assert not capsys.readouterr().err


@pytest.mark.parametrize(
    ("ban", "gone", "kept"),
    [("@*", "@pal", "* "), ("HTTP*", "http", "@pal"), ("*", "* ", "http"), ("saw *ing", "saw king", "hid king")],
)
def test_a_star_is_a_wildcard_unless_it_stands_alone(ban, gone, kept):
    posts = [f"@pal{n % 7} * I {verb} king https://example.org/{n % 5}" for n in range(99) for verb in ("saw", "hid")]
    poster = by_its_counts(counting_model("\n".join(posts), layout="items"))
    assert gone in poster.generate(n=200, seed=0)
    text = poster.generate(n=1000, seed=0, ban=ban)
    assert gone not in text and kept in text


def test_a_model_of_the_second_format_draws_in_this_way_too():
    earlier = word_rnn.load(STORED / "2-stopped/save")
    assert earlier.generate(n=60, seed=0) != earlier.generate(n=60, seed=0, temperature=1)
