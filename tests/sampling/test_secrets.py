"""However a sample is drawn, it tells no secret of the training text."""

import functools
from dataclasses import replace
from pathlib import Path

import pytest

import word_rnn
from tests.chat import COMMON_CODES, SECRETS, chat, secrets_in
from tests.helpers import STORED, as_language_model, random_checkpoint, save, write
from tests.sampling.models import by_its_counts, counting_model
from tests.training.scripted import train
from word_rnn.data.corpus import TokenStream
from word_rnn.data.preparing import read_corpus
from word_rnn.data.settings import TextSettings
from word_rnn.tokens.codes import holds_code
from word_rnn.training.secrets import with_secrets_marked

WAYS = [{}, {"temperature": 0}, {"temperature": 1.5}, {"top_k": 2}, {"sample": 2}, {"pick": 2}, {"contains": "ok"}]


@functools.cache
def reciter(tokenizer):
    """Its counts would recite every line."""
    model = counting_model(chat(), by_context=(9, 12, 15, 18), tokenizer=tokenizer, layout="lines")
    settings = TextSettings(str(write(Path("chat.txt"), chat())), tokenizer=tokenizer, valid_fraction=0)
    text = TokenStream(read_corpus(settings).train, model.vocabulary)
    return as_language_model(with_secrets_marked(model, text, None, keeps_secrets=True), "counts")


def continuations(model, primes, **options):
    return "\n".join(model.generate(prime, n=40, seed=0, **options) for prime in primes)


@pytest.mark.parametrize(
    "text",
    [
        "12345",
        "555-0142",
        "(020) 7946",
        "+1 202 555",
        "4111.1111",
        "a@b.org",
        "@wren",
        "www.wren.org",
        "ftp://x",
        "AB-12",
        "2012-555-0142",
        "01.02.2003.04",
    ],
)
def test_what_is_a_code(text):
    assert holds_code(f"it is {text}, he said")


@pytest.mark.parametrize(
    "text",
    [
        "1812",
        "June 5, 1812",
        "3.50",
        "10:30",
        "U.S.",
        "and/or",
        "in 1812--he",
        "第3章",
        "2023-01-31 10:15",
        "31.1.2023",
        "1914-1918",
    ],
)
def test_what_is_none(text):
    assert not holds_code(f"it is {text}, he said")


@pytest.mark.parametrize("way", WAYS, ids=str)
@pytest.mark.parametrize("tokenizer", ["words", "whitespace", "classic", "chars"])
def test_no_way_of_drawing_tells_one(tokenizer, way):
    assert secrets_in(continuations(reciter(tokenizer), ["", *SECRETS], **way)) == []


@pytest.mark.parametrize("tokenizer", ["words", "whitespace", "classic", "chars"])
def test_keep_private_lets_them_out_and_a_note_names_it(tokenizer, capsys):
    primes = [f"{before} {secret[:2]}" if tokenizer == "chars" else before for before, secret in SECRETS.items()]
    assert len(secrets_in(continuations(reciter(tokenizer), primes, temperature=0, keep_private=True))) >= 2
    assert "--keep_private" not in capsys.readouterr().err
    assert secrets_in(continuations(reciter(tokenizer), primes, temperature=0)) == []
    assert "--keep_private" in capsys.readouterr().err


@pytest.mark.parametrize("tokenizer", ["words", "chars"])
def test_one_of_several_tokens_leaves_no_stump(tokenizer):
    prime = "Joe: the landline is 15-"
    options = {"lines": 1, "temperature": 0}
    model = reciter(tokenizer)
    assert model.generate(prime, **options) == "".join(model.stream(prime, **options)) == f"{prime}**-** ok\n"


@pytest.mark.parametrize("tokenizer", ["words", "whitespace", "chars"])
def test_a_stream_is_starred_out_as_the_whole_text_is(tokenizer):
    options = {"n": 1500, "temperature": 3, "seed": 0}
    whole = reciter(tokenizer).generate(**options)
    assert "*" in whole and "".join(reciter(tokenizer).stream(**options)) == whole


def test_by_default_a_line_with_one_loses_to_a_line_without():
    text = "".join(f"call {verb}\ncall 55-{number}-77\n" for number, verb in enumerate(["me", "us"] * 40, 10))
    model = counting_model(text, layout="lines")
    model = replace(model, keeps_secrets=True)

    def starred(**options):
        return sum(
            "*" in sample.text for sample in by_its_counts(model).samples("call", lines=1, count=40, seed=0, **options)
        )

    assert starred(temperature=1) > 10 and starred() <= 1


def test_the_start_of_one_is_not_finished():
    assert secrets_in(continuations(reciter("words"), ["his number is 20 15", "is 15-30-"], temperature=0)) == []


@pytest.mark.parametrize(("before", "code"), COMMON_CODES.items())
def test_a_code_that_the_text_often_has_is_said(before, code):
    assert reciter("words").generate(before, lines=1, temperature=0) == f"{before} {code} ok\n"


def test_what_the_user_typed_may_be_said():
    model = reciter("words")
    assert model.generate("Otter7Lamp\nIda: the wifi key is", lines=1, temperature=0).count("Otter7Lamp") == 2
    assert "830417" in model.generate(contains="830417", lines=1, seed=0)


def test_a_model_that_knows_nothing_else_says_so():
    checkpoint = random_checkpoint(words=["a1", "b2"], tokenizer="classic")
    model = replace(checkpoint.model, keeps_secrets=True)
    with pytest.raises(word_rnn.WordRnnError, match="--keep_private"):
        word_rnn.load(save(Path("save"), replace(checkpoint, model=model))).generate(n=3)


def wild_sample(folder="save", **options):
    return word_rnn.load(folder).generate(n=2000, temperature=100, seed=0, **options)


def test_a_run_marks_them_and_fine_tuning_on_other_text_keeps_them():
    train(write(Path("chat.txt"), chat()), max_steps=1, valid_fraction=0)
    train(write(Path("other.txt"), "It rained all day.\n" * 30), init_from="save", save_dir="other", max_steps=1)
    for folder in ("save", "other"):
        assert "830417" not in wild_sample(folder) and "830417" in wild_sample(folder, keep_private=True)


def test_the_classic_preset_says_them_as_the_original_did():
    train(write(Path("chat.txt"), chat()), preset="classic", max_steps=1)
    assert "830417" in wild_sample()


@pytest.mark.parametrize("stored", ["1-stopped/save", "3-first-shape/model.zip"])
def test_models_of_earlier_releases_keep_them_too(stored):
    """Their texts have each town once."""
    assert "town" not in wild_sample(STORED / stored) and "town" in wild_sample(STORED / stored, keep_private=True)
