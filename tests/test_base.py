"""The English base that ships: what it knows, what it must not hold, and how it is reached."""

import json
from pathlib import Path

import pytest

import word_rnn
from base_model.sources import SLURS
from base_model.vocabulary import PERSONAL, RUDE_WORDS
from tests.helpers import SHARED, needs_shared, plan_of, write
from tests.training.scripted import stop_at, train
from word_rnn import WordRnnError
from word_rnn.store.loading import BASES, load_checkpoint

LETTER = """Dear Quillon, the ferry was late again, and I had to wait for an hour in the rain.
We talked about the garden, but Marwick didn't say a word. It is not what you think.
"""
WHO = ("my aunt", "the baker", "a heron", "our neighbour")
DID = ("lost", "found", "painted", "sold")
WHAT = ("a boat", "the gate", "two lamps")
GERMAN = "Der Hund lief in den Garten, und was er dort fand, war so alt wie die Mauer.\n"


@pytest.fixture(scope="module")
def english():
    return word_rnn.load(base="english")


def test_it_is_small_and_holds_no_phrase():
    assert BASES["english"].stat().st_size <= 25_000_000
    assert set(load_checkpoint(BASES["english"])[0].model.facts) == {"word_counts", "times_seen"}


@pytest.mark.parametrize(("pattern", "example"), [(SLURS, "Gipsies"), (RUDE_WORDS, "crap"), (PERSONAL, "@ann")])
def test_it_knows_no_slur_no_obscenity_and_nothing_personal(english, pattern, example):
    assert pattern.search(example)
    assert not [word for word in english.vocabulary if pattern.search(word)]


def test_it_knows_todays_words(english):
    assert {"pizza", "laptop", "wifi", "email", "smartphone"} <= set(english.vocabulary)


def test_with_no_prime_it_writes_prose(english):
    lines = [sample.text.strip() for sample in english.samples(lines=1, count=20, seed=0)]
    assert sum(line.lstrip('"')[0].isupper() and line.rstrip('"')[-1] in ".?!" for line in lines) >= 17


@pytest.mark.parametrize(
    ("good", "bad"),
    [
        ("The children were playing.", "The children was playing."),
        ("She has gone home.", "She has went home."),
        ("He saw those horses.", "He saw those horse."),
        ("“I don’t know,” she said.", "“I know don’t,” she said."),
    ],
)
def test_it_knows_english(english, good, bad):
    right, wrong = english.score([good, bad])
    assert right.logprob > wrong.logprob and not right.unknown


@pytest.mark.parametrize(
    "command",
    ["sample --sentences 1", "predict The", "score a.txt", "eval a.txt", "neighbors king", "rescore a.tsv", "info"],
)
def test_every_command_takes_it(cli, command):
    write(Path("a.txt"), LETTER)
    write(Path("a.tsv"), "a\t-1\tThe king\n")
    result = cli(*command.split(), "--base", "english")
    assert result.status == 0 and result.out
    assert "not allowed with" in cli(*command.split(), "--base", "english", "--save_dir", "mine").err


def test_only_one_model_can_be_named(cli):
    assert "must be english" in cli("sample", "--base", "french").err
    for arguments, cause in [({"base": "french"}, "must be english"), ({"path": "a", "base": "english"}, "not both")]:
        with pytest.raises(WordRnnError, match=cause):
            word_rnn.load(**arguments)


@pytest.mark.parametrize(
    "flag",
    [
        "--rnn_size 8",
        "--model gru",
        "--tokenizer chars",
        "--preset classic",
        "--no_residual",
        "--vocab_size 99",
        "--init_from a",
    ],
)
def test_a_flag_that_contradicts_it_is_named(cli, flag):
    result = cli("train", write(Path("a.txt"), LETTER), "--base", "english", *flag.split())
    assert result.status == 1 and flag.split()[0] in result.err.splitlines()[-1]


def test_a_run_from_it_says_so_and_resumes(cli, capsys):
    data = write(Path("a.txt"), LETTER * 4)
    summary = train(data, base="english", resume=True, max_steps=3, extensions=[stop_at(1)])
    said = capsys.readouterr().err
    assert "Starting from the English base" in said and "look like English" not in said and "add --base" not in said
    again = train(data, base="english", resume=True)
    assert (summary["base"], again["base"], again["steps"]) == ("english", "english", 3) and again["resumed_from"]
    assert json.loads(cli("info", "--json").out)["base"] == "english"
    assert {"Quillon", "revolver"} <= set(word_rnn.load().vocabulary)


def test_its_layers_learn_slowly_unless_the_text_is_strange_short_or_long():
    def share(text, steps):
        return plan_of(
            data_dir=str(write(Path("a.txt"), text)), base="english", max_steps=steps
        ).settings.layer_rate_share

    assert share(LETTER * 5, 100) < 0.25 < share(GERMAN * 5, 100)
    assert share(LETTER * 5, 10) == 1
    assert share(LETTER * 25_000, 100) > 0.4


def test_a_run_that_is_made_longer_slows_its_layers():
    data = str(write(Path("a.txt"), LETTER * 5))
    train(data, base="english", max_steps=1)
    assert plan_of(resume=True).settings.layer_rate_share == 1
    assert plan_of(resume=True, max_steps=100).settings.layer_rate_share < 0.25


def test_samples_of_a_short_chat_keep_its_tags():
    said = [f"{who.capitalize()} {did} {what}." for who in WHO for did in DID for what in WHAT]
    chat = "\n".join(f"{('Ana', 'Tom')[len(line) % 2]}: {line}" for line in said * 2)
    word_rnn.train(write(Path("a.txt"), chat), base="english", mix="network")
    lines = word_rnn.load().generate(lines=20, seed=0).splitlines()
    assert sum(line.startswith(("Ana: ", "Tom: ")) for line in lines) >= 18


def test_a_word_that_it_lacks_costs_the_same_with_a_curly_apostrophe(english):
    straight, curly = english.score(["It is Quillon's ferry.", "It is Quillon’s ferry."])
    assert straight.unknown == 1 and curly.logprob == pytest.approx(straight.logprob)


def test_other_languages_get_a_warning(capsys):
    train(write(Path("a.txt"), GERMAN * 5), base="english", max_steps=1)
    assert "warning: This text does not look like English" in capsys.readouterr().err


def test_samples_keep_the_form_of_a_few_short_lines():
    lines = [f"{who} {did} {what}" for who in WHO for did in DID for what in WHAT]
    word_rnn.train(write(Path("a.txt"), "\n".join(lines)), base="english", mix="network", layout="lines")
    samples = [sample.text for sample in word_rnn.load().samples(lines=1, count=12, seed=0)]
    assert sum(text[0].islower() and len(text.split()) < 12 for text in samples) >= 9


@pytest.mark.parametrize(("content", "hints"), [(LETTER, 1), (GERMAN, 0)])
def test_a_short_english_text_is_told_of_it_at_the_start_and_at_the_end(capsys, content, hints):
    assert train(write(Path("a.txt"), content * 5), max_steps=1)["base"] is None
    start, end = capsys.readouterr().err.split("A sample:")
    assert start.count("--base english") == end.count("--base english") == hints


@needs_shared
def test_it_judges_real_minimal_pairs(english):
    for path in sorted((SHARED / "data/blimp").glob("*.jsonl")):
        outcomes = [pair.outcome for pair in english.score_table(path, "sentence_good", against="sentence_bad")]
        assert outcomes.count("win") > 0.75 * len(outcomes)


def test_a_rare_spelling_of_the_heros_name_stays_rare():
    lines = [f"Then Collins {did} {what}, and {who} laughed." for who in WHO for did in DID for what in WHAT]
    train(write(Path("a.txt"), "\n".join(["COLLINS came.", *lines])), base="english", max_steps=1, valid_fraction=0)
    state = word_rnn.load(mix="network").start("Then")
    assert state.logprob("Collins") > state.logprob("COLLINS") + 2
